"""What surrounds a training run: its seed, its device, its messages, and its state for resuming."""

import os
import re
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from textcnn.errors import InputError, TextCNNError, caution
from textcnn.system.cores import usable_cores
from textcnn_training.resume_state import ResumeState

SECONDS_BETWEEN_SAVES = 120
_NO_MEMORY = re.compile(
    "can't allocate memory|not enough memory|out of memory"
)  # as PyTorch says it


def choose_device(name: str = "auto") -> torch.device:
    name, gpus = name.strip().lower(), torch.cuda.device_count()
    known = ["cpu", *["cuda"] * bool(gpus), *(f"cuda:{number}" for number in range(gpus))]
    if name not in ["auto", *known]:
        raise InputError(f'PyTorch finds no device "{name}" here. Use auto, {", ".join(known)}.')
    if name == "cpu" or not gpus:
        return torch.device("cpu")
    gpu = torch.device("cuda" if name == "auto" else name)
    if not (problem := _why_unusable(gpu)):
        return gpu
    if name != "auto":
        raise InputError(f"this PyTorch cannot compute on {name} ({problem}). Give --device cpu.")
    caution(f"this PyTorch cannot compute on the GPU ({problem}), so the CPU trains")
    return torch.device("cpu")


def _why_unusable(gpu: torch.device) -> str | None:
    """PyTorch offers a GPU even if it has no kernels for one so old."""
    os.environ.setdefault(
        "CUBLAS_WORKSPACE_CONFIG", ":4096:8"
    )  # which counts only before its first use
    try:
        square = torch.ones(2, 2, device=gpu)
        (square @ square).sum().item()
    except (RuntimeError, AssertionError) as error:
        return str(error).partition("\n")[0]
    return None


@contextmanager
def _memory_errors_explained(device: torch.device) -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        is_of_the_gpu = isinstance(error, torch.OutOfMemoryError) and device.type == "cuda"
        if not (is_of_the_gpu or isinstance(error, MemoryError) or _NO_MEMORY.search(str(error))):
            raise
        where, advice = (
            ("the GPU", "--device cpu") if is_of_the_gpu else ("this machine", "--quality fast")
        )
        raise TextCNNError(
            f"training ran out of memory on {where}. Close other programs and repeat the command "
            f"with --resume, or train with --max-tokens 512 or {advice}."
        ) from error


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
        warned_only = torch.is_deterministic_algorithms_warn_only_enabled()
        threads_before = torch.get_num_threads()
        with torch.random.fork_rng([self.device] if on_gpu else []), torch.enable_grad():
            if on_gpu:
                torch.use_deterministic_algorithms(True, warn_only=True)
            # PyTorch counts the machine's cores, and a container would throttle so many threads.
            is_limited = usable_cores() < threads_before
            if is_limited:
                torch.set_num_threads(usable_cores())
            try:
                with _memory_errors_explained(self.device):
                    yield
            finally:
                if is_limited:
                    torch.set_num_threads(threads_before)
                if on_gpu:
                    torch.use_deterministic_algorithms(before, warn_only=warned_only)
