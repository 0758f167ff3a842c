"""Running `textcnn train` on the labelled file, in a process that can be cancelled."""

import shlex
import subprocess
import sys
import threading
from collections import deque
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Literal

from textcnn.storage.remote.path import Location

_LINES_KEPT = 200


@dataclass
class Training:
    model: Path
    arguments: list[str]
    state: Literal["running", "done", "failed", "cancelled"] = "running"
    lines: deque[str] = field(default_factory=lambda: deque(maxlen=_LINES_KEPT))

    @property
    def command(self) -> str:
        return shlex.join(["textcnn", *self.arguments])


class Trainer:
    """Models are numbered, so none replaces an earlier one."""

    def __init__(self, labelled: Path, folder: Path, *, text_columns: list[str]) -> None:
        self._labelled, self._folder, self._lock = labelled, folder, threading.Lock()
        self.reading_flags = [f"--text-column={name}" for name in text_columns]
        self._process: subprocess.Popen[str] | None = None
        self._watcher: threading.Thread | None = None
        self.latest: Training | None = None

    @property
    def is_running(self) -> bool:
        return bool(self.latest and self.latest.state == "running")

    @property
    def last_model(self) -> Path | None:
        reports = sorted(self._folder.glob("*.html"), key=lambda path: path.stat().st_mtime_ns)
        models = [self._labelled.with_name(f"{each.stem}.textcnn") for each in reports]
        return next(filter(Path.exists, reversed(models)), None)

    def report_of(self, model: Path) -> Path:
        return self._folder / f"{model.stem}.html"

    def start(self, flags: list[str]) -> None:
        with self._lock:
            model = self._free_name()
            arguments = ["train", as_argument(self._labelled), "-o", as_argument(model)]
            self.latest = Training(model, [*arguments, *self.reading_flags, *flags])
            self._watcher = threading.Thread(target=self._run, args=[self.latest])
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

    def _run(self, training: Training) -> None:
        model, report = as_argument(training.model), as_argument(self.report_of(training.model))
        evaluate = ["evaluate", as_argument(self._labelled), "-m", model, "-o", report, "--force"]
        is_done = self._succeeds(training.arguments, training, training.lines)
        said = deque[str](maxlen=1)
        if is_done and not self._succeeds([*evaluate, *self.reading_flags], training, said):
            training.lines += said
            is_done = False
        training.model.with_suffix(".resume").unlink(missing_ok=True)
        with self._lock:
            if training.state == "running":
                training.state = "done" if is_done else "failed"

    def _succeeds(self, arguments: list[str], training: Training, lines: deque[str]) -> bool:
        with self._lock:
            if training.state != "running":
                return False
            self._process = process = subprocess.Popen(
                [sys.executable, "-P", "-m", "textcnn", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
            )
        with process:
            for line in process.stdout or ():
                lines.append(line.rstrip())
        return not process.returncode


def as_argument(path: Location) -> str:
    """A name that begins with a dash would be a flag."""
    return f"./{path}" if str(path).startswith("-") else str(path)
