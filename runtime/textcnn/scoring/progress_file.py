"""What a run has safely written, kept beside its output so that `--resume` can go on from there."""

import hashlib
import json
from collections import Counter
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from textcnn import __version__
from textcnn.errors import InputError, caution
from textcnn.formats.opening.inputs import Input, size_and_version
from textcnn.formats.rows.format import layout_to_json
from textcnn.scoring.job import Job
from textcnn.scoring.panel import Panel
from textcnn.scoring.plan import Step
from textcnn.scoring.selection import Cut, Position
from textcnn.scoring.work_item import Scored
from textcnn.storage.output_file import beside, replace_file
from textcnn.storage.remote.path import RemotePath, full_name


@dataclass
class Progress:
    identity: dict[str, str]
    input: int = 0  # with `chunk`, the last one that is written
    chunk: int = -1
    output_bytes: int = 0
    output_rows: int = 0
    layout: dict[str, Any] | None = None  # of the current output
    sealed: bool = False  # the current output lacks only its final name
    rejects_file: str | None = None
    rejects_bytes: int = 0
    rows: int = 0
    filtered: int = 0
    rejected: int = 0
    escaped: int = 0
    counts: dict[str, int] = field(default_factory=dict)
    unsure: list[list[int]] = field(default_factory=list)
    # What a first pass found.
    cut: Cut | None = None
    picked: list[Position] | None = None

    def to_json(self) -> bytes:
        return json.dumps(asdict(self)).encode()

    def begin_output(self) -> None:
        self.sealed, self.output_bytes, self.output_rows, self.layout = False, 0, 0, None

    def record(self, step: Step, scored: Scored, *, output_bytes: int) -> None:
        self.input, self.chunk, self.output_bytes = step.input, step.chunk, output_bytes
        if not self.layout:
            self.layout = layout_to_json(step.writer.layout)
        self.output_rows += scored.rows
        self.rows += scored.rows
        self.filtered += scored.filtered
        self.rejected += len(scored.rejected)
        self.escaped += scored.escaped
        self.counts = dict(Counter(self.counts) + scored.counts)
        before = self.unsure or [[0, 0]] * len(scored.unsure)
        self.unsure = np.add(before, scored.unsure).tolist()


class ProgressFile:
    """A remote folder gets a copy after each shard, from which another machine can go on."""

    def __init__(self, job: Job) -> None:
        assert job.claim is not None
        self.path = beside(job.claim, "progress")
        self._unproved = next((input.name for input in job.inputs if input.version == ""), None)
        self._rejects = job.rejects and beside(job.rejects, "partial")
        self.remote_copy = (
            job.folder / self.path.name if isinstance(job.folder, RemotePath) else None
        )

    def write(self, progress: Progress) -> None:
        draft = self.path.with_name(self.path.name + ".new")
        draft.write_bytes(progress.to_json())
        replace_file(draft, self.path)

    def remove(self) -> None:
        if self.remote_copy and self.remote_copy.exists():
            with suppress(PermissionError):  # a writer need not be let to delete
                self.remote_copy.remove()
        self.path.unlink(missing_ok=True)

    def read(self, identity: dict[str, str], rejects_file: str | None) -> Progress | None:
        """Return that of the stopped run, if there is one."""
        path = next(
            (each for each in (self.path, self.remote_copy) if each and each.exists()), None
        )
        if path is None:
            return None
        try:
            with path.open("rb") as stream:
                progress = Progress(**json.load(stream))
            if isinstance(progress.cut, dict):
                progress.cut = Cut(**progress.cut)
        except (TypeError, ValueError) as error:
            raise InputError(f"{path}: is damaged. Start again without --resume.") from error
        changed = [what for what in identity if identity[what] != progress.identity.get(what)]
        # A run that stopped at a bad row may go on with --rejects added.
        if progress.rejected and progress.rejects_file != rejects_file:
            changed.append("--rejects file")
        if changed:
            raise InputError(
                f"cannot resume: the {' and the '.join(changed)} changed since the run stopped. "
                "Repeat its command as it was, or start again without --resume."
            )
        if path == self.remote_copy and progress.rejected and not self._has_rejects:
            return None  # those rows are on the other machine, and only a new run finds them again
        if self._unproved:
            caution(
                f"{self._unproved}: nothing proves that it is as it was when the run stopped, "
                "so the run starts again"
            )
            return None
        progress.rejects_file = rejects_file
        return progress

    @property
    def _has_rejects(self) -> bool:
        return bool(self._rejects and self._rejects.exists())


def identity_of(panel: Panel, job: Job) -> dict[str, str]:
    """Sum up all that decides the output."""
    engines = [member.engine for member in panel.members]
    models = [(member.options, member.engine.backend.name) for member in panel.members]
    filters = job.top_share, job.ranking, job.least_sure, panel.hand_off
    described = {
        "input": [_describe(input) for input in job.inputs],
        "options": (job.read, models, filters, job.escape_formulas),
        "model": [engine.file.digest for engine in engines],
    }
    digests = {
        what: hashlib.sha256(ascii(value).encode()).hexdigest() for what, value in described.items()
    }
    return digests | {"textcnn version": __version__}


def _describe(input: Input) -> list[tuple[str, int, int | str]]:
    files = input.files if input.rereadable else ()
    # A link's query is a part of what it is. Only a digest of this is kept.
    return [(full_name(file), *size_and_version(file)) for file in files]
