"""Running `textcnn train`, in a process that can be cancelled, and the models that it has made."""

import json
import re
import shlex
import subprocess
import sys
import threading
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Literal

import textcnn
from textcnn.storage.output_file import write_file
from textcnn.storage.remote.path import Location
from textcnn_labelling.answers import Answers
from textcnn_labelling.background import message_of

_PROGRESS = '{"phase": '


@dataclass
class Training:
    model: Path
    arguments: list[str]
    state: Literal["running", "done", "failed", "cancelled"] = "running"
    phase: str = "starting"
    share: float | None = None  # of that phase
    error: str = ""

    @property
    def command(self) -> str:
        return shlex.join(["textcnn", *self.arguments])

    @property
    def sentence(self) -> str:
        if epoch := re.search(r"epoch (\d+)", self.phase):
            return f"The model is learning, in round {epoch[1]}."
        return f"{self.phase[0].upper()}{self.phase[1:]}."


@dataclass(frozen=True)
class Trained:
    path: Path
    learned_keys: Collection[str] | None  # None if that is not known
    label_names: dict[int, str] = field(default_factory=dict)  # as they were then

    @cached_property
    def model(self) -> textcnn.Model:
        return textcnn.load(self.path.absolute())


class Trainer:
    """Models are numbered, so none replaces an earlier one."""

    def __init__(self, labelled: Path, folder: Path) -> None:
        self._labelled, self._folder, self._lock = labelled, folder, threading.Lock()
        self._process: subprocess.Popen[str] | None = None
        self._watcher: threading.Thread | None = None
        self.latest: Training | None = None
        self.last_model = self._find_last_model()

    @property
    def is_running(self) -> bool:
        return bool(self.latest and self.latest.state == "running")

    def start(self, rows: Path, flags: list[str], answers: Answers) -> None:
        with self._lock:
            model = self._free_name()
            self.latest = Training(
                model, ["train", as_argument(rows), "-o", as_argument(model), *flags]
            )
            self._watcher = threading.Thread(target=self._run, args=[self.latest, answers])
            self._watcher.start()

    def cancel(self) -> None:
        with self._lock:
            if self.latest and self.is_running:
                self.latest.state = "cancelled"
            if self._process:
                self._process.kill()
        if self._watcher:
            self._watcher.join()

    def _free_name(self) -> Path:
        stem = self._labelled.name.split(".")[0]
        names = (self._labelled.with_name(f"{stem}-{number}.textcnn") for number in count(1))
        endings = (".textcnn", ".pt", ".resume")
        return next(it for it in names if not any(it.with_suffix(end).exists() for end in endings))

    def _find_last_model(self) -> Trained | None:
        """A model of format 1's labelling has a page for its record."""
        records = [*self._folder.glob("*.learned"), *self._folder.glob("*.html")]
        for record in sorted(records, key=lambda path: -path.stat().st_mtime_ns):
            if not (path := self._labelled.with_name(f"{record.stem}.textcnn")).exists():
                continue
            if record.suffix == ".html":
                return Trained(path, learned_keys=None)
            stored = json.loads(record.read_bytes())
            return Trained(
                path, set(stored["keys"]), {int(at): it for at, it in stored["labels"].items()}
            )
        return None

    def _run(self, training: Training, answers: Answers) -> None:
        try:
            if is_done := self._succeeds(training):
                self._record(training.model, answers)
            training.model.with_suffix(".resume").unlink(missing_ok=True)
        except OSError as error:
            is_done, training.error = False, message_of(error)
        with self._lock:
            if training.state == "running":
                training.state = "done" if is_done else "failed"

    def _record(self, model: Path, answers: Answers) -> None:
        keys = [
            key for key, it in answers.entries.items() if it.labels is not None and not it.measures
        ]
        names = {at: label.name for at, label in answers.labels.items()}
        record = json.dumps({"keys": keys, "labels": names}).encode()
        write_file(self._folder / f"{model.stem}.learned", record, force=True)
        self.last_model = Trained(model, set(keys), names)

    def _succeeds(self, training: Training) -> bool:
        with self._lock:
            if training.state != "running":
                return False
            self._process = process = subprocess.Popen(
                [
                    sys.executable,
                    "-P",
                    "-m",
                    "textcnn_labelling.training_process",
                    *training.arguments,
                ],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
            )
        with process:
            for line in process.stdout or ():
                if not line.startswith(_PROGRESS):
                    training.error = line.strip().removeprefix("error: ") or training.error
                    continue
                with suppress(ValueError):  # two threads may have written at once
                    training.phase, training.share = json.loads(line).values()
        return not process.returncode


def as_argument(path: Location) -> str:
    """A name that begins with a dash would be a flag."""
    return f"./{path}" if str(path).startswith("-") else str(path)
