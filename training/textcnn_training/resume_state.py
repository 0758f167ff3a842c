"""All that a run has finished, which `NAME.resume` holds so that `--resume` can go on."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from torch import Tensor

from textcnn.errors import InputError
from textcnn.model_file.provenance import Epoch
from textcnn.storage.output_file import write_file
from textcnn_training.tensor_file import load_tensors, tensor_bytes

StateDict = dict[str, Any]  # as PyTorch gives and takes it


@dataclass
class StageState:
    history: list[Epoch] = field(default_factory=list)
    best: StateDict = field(default_factory=dict)  # the weights after the best epoch
    latest: dict[str, StateDict] = field(default_factory=dict)  # weights and optimizers, by part
    parts_done: int = 0  # of the epoch that is under way
    loss_of_parts: float = 0.0  # the sum of their means
    steps_done: int = 0  # of the part that is under way
    loss_of_steps: float = 0.0  # their sum


@dataclass
class ResumeState:
    fingerprint: str = ""  # of the data and the settings
    stages: dict[str, StageState] = field(default_factory=dict)  # by name
    tensors: dict[str, Tensor] = field(default_factory=dict)  # teachers' and folds' answers

    def save(self, path: Path) -> None:
        stages = {
            name: vars(stage) | {"history": list(map(asdict, stage.history))}
            for name, stage in self.stages.items()
        }
        write_file(path, tensor_bytes(vars(self) | {"stages": stages}), force=True)

    @classmethod
    def load(cls, path: Path, fingerprint: str) -> Self:
        stored = load_tensors(path)
        if stored.get("fingerprint") != fingerprint:
            raise InputError(
                f"{path}: is from a run with other data or settings. "
                "Repeat that run's command, or start afresh without --resume."
            )
        stages = {
            name: StageState([Epoch(**epoch) for epoch in stage.pop("history")], **stage)
            for name, stage in stored["stages"].items()
        }
        return cls(fingerprint, stages, stored["tensors"])
