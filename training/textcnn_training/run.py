"""What surrounds a training run: its seed, its device, its messages, and its state for resuming."""

import os
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from textcnn.cores import usable_cores
from textcnn.errors import InputError
from textcnn_training.resume_state import ResumeState

SECONDS_BETWEEN_SAVES = 120


def choose_device(name: str = "auto") -> torch.device:
    name, gpus = name.strip().lower(), torch.cuda.device_count()
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    known = ["cpu", *["cuda"] * bool(gpus), *(f"cuda:{number}" for number in range(gpus))]
    if name not in known:
        raise InputError(f'PyTorch finds no device "{name}" here. Use auto, {", ".join(known)}.')
    return torch.device(name)


@dataclass
class TrainingRun:
    seed: int = 0
    say: Callable[[str], None] = lambda _: None
    warn: Callable[[str], None] = lambda _: None
    state_path: Path | None = None
    resume: bool = False
    device: torch.device = field(default_factory=choose_device)
    state: ResumeState = field(default_factory=ResumeState)
    _saved_at: float = field(default_factory=time.monotonic)

    def reseed(self, stage: str, number: int = 0) -> np.random.Generator:
        """Start both numpy's and PyTorch's randomness afresh for one stage of the run."""
        random = np.random.default_rng([self.seed, zlib.crc32(stage.encode()), number])
        torch.manual_seed(int(random.integers(2**62)))
        return random

    def save_state(self) -> None:
        if self.state_path:
            self.state.save(self.state_path)
        self._saved_at = time.monotonic()

    @property
    def is_due_to_save(self) -> bool:
        return time.monotonic() - self._saved_at >= SECONDS_BETWEEN_SAVES

    def remembered(self, name: str, compute: Callable[[], Tensor]) -> Tensor:
        """Compute something slow, unless the run that this one resumes did."""
        if name not in self.state.tensors:
            self.state.tensors[name] = compute()
            self.save_state()
        return self.state.tensors[name]

    def aside(self) -> "TrainingRun":
        """Return a quiet run with the same seed, for a network that is not the result."""
        return replace(self, say=lambda _: None, state_path=None, state=ResumeState())

    def _begin(self, fingerprint: str) -> None:
        self.state = ResumeState(fingerprint)
        if self.resume and self.state_path and self.state_path.exists():
            self.state = ResumeState.load(self.state_path, fingerprint)
            self.say(f"resuming from {self.state_path}")

    @contextmanager
    def repeatable(self, fingerprint: str) -> Iterator[None]:
        """Make results depend on the seed alone, and leave the caller's PyTorch as it was.

        With `resume`, the saved state is taken up, if its fingerprint is this one.
        """
        self._begin(fingerprint)
        on_gpu = self.device.type == "cuda"
        before = torch.are_deterministic_algorithms_enabled()
        threads_before = torch.get_num_threads()
        with torch.random.fork_rng([self.device] if on_gpu else []), torch.enable_grad():
            if on_gpu:
                os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
                torch.use_deterministic_algorithms(True, warn_only=True)
            # PyTorch counts the machine's cores, and a container would throttle so many threads.
            is_limited = usable_cores() < threads_before
            if is_limited:
                torch.set_num_threads(usable_cores())
            try:
                yield
            finally:
                if is_limited:
                    torch.set_num_threads(threads_before)
                if on_gpu:
                    torch.use_deterministic_algorithms(before)
