"""What surrounds a training run: its seed, its device, its messages, and its state for resuming."""

import os
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from tqdm import tqdm

from textcnn.errors import InputError
from textcnn_training.checkpoint import load_tensors, save_tensors

Item = TypeVar("Item")


def _best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@dataclass
class Run:
    seed: int = 0
    say: Callable[[str], None] = lambda _: None
    warn: Callable[[str], None] = lambda _: None
    show_progress: bool = False
    state_path: Path | None = None
    device: torch.device = field(default_factory=_best_device)
    state: dict[str, Any] = field(default_factory=dict)

    def progress(self, items: Sequence[Item], title: str) -> Iterable[Item]:
        return tqdm(items, desc=title, leave=False) if self.show_progress else items

    def reseed(self, stage: str, number: int = 0) -> np.random.Generator:
        """Start both numpy's and PyTorch's randomness afresh for one stage of the run."""
        random = np.random.default_rng([self.seed, zlib.crc32(stage.encode()), number])
        torch.manual_seed(int(random.integers(2**62)))
        return random

    def begin(self, fingerprint: str, resume: bool) -> None:
        """Take up the saved state, if asked to and if it is this very run's."""
        self.state = {"fingerprint": fingerprint}
        if not (resume and self.state_path and self.state_path.exists()):
            return
        self.state = load_tensors(self.state_path)
        if self.state.get("fingerprint") != fingerprint:
            raise InputError(
                f"{self.state_path}: is from a run with other data or settings. "
                "Repeat that run's command, or start afresh without --resume."
            )
        self.say(f"resuming from {self.state_path}")

    def recall(self, key: str) -> Any:
        return self.state.get(key)

    def remember(self, key: str, value: Any) -> None:
        self.state[key] = value
        if self.state_path:
            save_tensors(self.state, self.state_path)

    @contextmanager
    def repeatable(self) -> Iterator[None]:
        """Make results depend on the seed alone, and leave the caller's PyTorch as it was."""
        on_gpu = self.device.type == "cuda"
        before = torch.are_deterministic_algorithms_enabled()
        with torch.random.fork_rng([self.device] if on_gpu else []), torch.enable_grad():
            if on_gpu:
                os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
                torch.use_deterministic_algorithms(True, warn_only=True)
            try:
                yield
            finally:
                if on_gpu:
                    torch.use_deterministic_algorithms(before)
