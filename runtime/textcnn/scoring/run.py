"""A scoring run from end to end: write chunks in order, checkpoint, and publish."""

import json
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict
from itertools import accumulate
from pathlib import Path

from textcnn.engine import Engine
from textcnn.errors import InputError
from textcnn.formats.writer import Layout
from textcnn.output_file import check_writable
from textcnn.scoring.chunk import Scored
from textcnn.scoring.outputs import PartialFile, StandardOutput, partial_name, publish
from textcnn.scoring.plan import Job, Place, targets_of, tasks_from
from textcnn.scoring.progress_file import Progress, identity_of, progress_path
from textcnn.scoring.workers import scored_in_order

_SECONDS_BETWEEN_CHECKPOINTS = 0.5


class ScoringRun:
    """The progress file never says more than the disk holds, so a run can be killed at will."""

    def __init__(
        self, engine: Engine, job: Job, rejects: Path | None, resume: bool, force: bool
    ) -> None:
        job.options.check(engine.manifest)
        self._engine, self._job, self._rejects_path, self._force = engine, job, rejects, force
        self._targets = targets_of(job)
        self._check_paths(resume)
        self._path = progress_path(job)
        identity = identity_of(engine, job) if self._path else {}
        rejects_file = str(rejects.resolve()) if rejects else None
        self.resumed = bool(resume and self._path and self._path.exists())
        if self._path and self.resumed:
            self.progress = Progress.resumed(self._path, identity, rejects_file)
        else:
            self.progress = Progress(identity, rejects_file=rejects_file)
        self._output: PartialFile | StandardOutput | None = None
        self._rejects: PartialFile | None = None
        self._layout: Layout | None = None
        self._saved_at = time.monotonic()

    def _check_paths(self, resume: bool) -> None:
        job = self._job
        if resume and (job.output is None or not all(source.rereadable for source in job.sources)):
            raise InputError(
                "--resume needs files: an input that can be read again, and an output given with "
                "-o."
            )
        outputs = [*dict.fromkeys(filter(None, self._targets)), *filter(None, [self._rejects_path])]
        taken = {source.path.resolve() for source in job.sources if source.path}
        for path in outputs:
            if path.resolve() in taken:
                raise InputError(
                    f"{path}: is also an input or another output of this run. Choose another name."
                )
            taken.add(path.resolve())
            if job.folder is None or path is self._rejects_path or path.exists():
                in_new_folder = job.folder and path.parent == job.folder and not job.folder.exists()
                if not in_new_folder:
                    check_writable(path, self._force or resume)

    def run(self, workers: int, on_progress: Callable[[int, int], None]) -> Progress:
        """Score everything; `on_progress` gets the input bytes and the rows done so far."""
        progress = self.progress
        before = [0, *accumulate(source.size for source in self._job.sources)]
        # The last written chunk is scored again and dropped: it brings back its output's layout.
        tasks = tasks_from(self._engine, self._job, progress.source, progress.chunk)
        try:
            with closing(scored_in_order(self._engine, tasks, workers)) as results:
                for place, scored in results:
                    if (place.source, place.chunk) > (progress.source, progress.chunk):
                        self._write(place, scored)
                    self._layout = place.layout
                    on_progress(
                        before[place.source] + place.position, progress.rows + progress.filtered
                    )
            self._finish_output()
            if self._rejects_path:
                self._finish_rejects(self._rejects_path)
        except BaseException:
            if self._path and not self._path.exists():
                self._discard()
            raise
        if self._path:
            self._path.unlink(missing_ok=True)
        return progress

    def _write(self, place: Place, scored: Scored) -> None:
        progress = self.progress
        if self._layout and self._targets[place.source] != self._targets[progress.source]:
            self._finish_output()
            progress.sealed, progress.output_bytes, progress.output_rows = False, 0, 0
        if scored.rejected and not self._rejects_path:
            raise scored.rejected[0].error(
                " To set such rows aside and go on, give --rejects FILE."
            )
        output = self._open(place.source, place.layout)
        output.write(
            (place.layout.joint() if scored.rows and progress.output_rows else b"") + scored.data
        )
        if scored.rejected:
            rejects = self._open_rejects()
            rejects.write(
                "".join(json.dumps(asdict(row)) + "\n" for row in scored.rejected).encode()
            )
            progress.rejects_bytes = rejects.size
        progress.source, progress.chunk, progress.output_bytes = (
            place.source,
            place.chunk,
            output.size,
        )
        progress.output_rows += scored.rows
        progress.rows += scored.rows
        progress.filtered += scored.filtered
        progress.rejected += len(scored.rejected)
        progress.counts = dict(Counter(progress.counts) + scored.counts)
        if time.monotonic() - self._saved_at > _SECONDS_BETWEEN_CHECKPOINTS:
            self._checkpoint()

    def _open(self, source: int, layout: Layout) -> PartialFile | StandardOutput:
        if self._output is None:
            target = self._targets[source]
            self._output = (
                PartialFile(target, self.progress.output_bytes)
                if target
                else StandardOutput(layout)
            )
            if self._path and not self.resumed and self.progress.chunk < 0:
                self._path.unlink(missing_ok=True)  # an older run's, which this one replaces
            if not self._output.size:
                self._output.write(layout.opening())
        return self._output

    def _open_rejects(self) -> PartialFile:
        assert self._rejects_path is not None
        self._rejects = self._rejects or PartialFile(
            self._rejects_path, self.progress.rejects_bytes
        )
        return self._rejects

    def _checkpoint(self) -> None:
        for file in (self._output, self._rejects):
            if isinstance(file, PartialFile):
                file.sync()
        if self._path:
            self.progress.save(self._path)
        self._saved_at = time.monotonic()

    def _finish_output(self) -> None:
        assert self._layout is not None
        progress = self.progress
        if not progress.sealed:
            output = self._open(progress.source, self._layout)
            output.write(self._layout.closing())
            progress.sealed = True
            self._checkpoint()
            if isinstance(output, StandardOutput):
                output.finish()
            else:
                output.stream.close()
        self._output = None
        if target := self._targets[progress.source]:
            publish(target, self._layout, self._force)

    def _finish_rejects(self, path: Path) -> None:
        if partial_name(path).exists() or not self.progress.rejected:
            rejects = self._open_rejects()
            rejects.sync()
            rejects.stream.close()
            publish(path, None, self._force)

    def _discard(self) -> None:
        """With no checkpoint there is nothing to resume, so leave nothing behind."""
        for file in (self._output, self._rejects):
            if isinstance(file, PartialFile):
                file.stream.close()
                file.path.unlink(missing_ok=True)
