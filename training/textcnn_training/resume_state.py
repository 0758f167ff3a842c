"""All that a run has finished, which `NAME.resume` holds so that `--resume` can go on."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor

from textcnn.errors import InputError
from textcnn.model_file.provenance import Epoch
from textcnn.sequences import Sequences
from textcnn_training.data.dataset import TransferSet
from textcnn_training.tensor_file import load_tensors, save_tensors

StateDict = dict[str, Any]  # as PyTorch gives and takes it


@dataclass
class StageState:
    history: list[Epoch] = field(default_factory=list)
    best: StateDict = field(default_factory=dict)  # the weights after the best epoch
    latest: dict[str, StateDict] = field(default_factory=dict)  # weights and optimizers, by part


@dataclass
class ResumeState:
    fingerprint: str = ""  # of the data and the settings
    stages: dict[int, StageState] = field(default_factory=dict)  # by the epochs before each
    transfer_set: TransferSet | None = None
    tensors: dict[str, Tensor] = field(default_factory=dict)  # teachers' and folds' answers

    def save(self, path: Path) -> None:
        stages = {
            before: vars(stage) | {"history": list(map(asdict, stage.history))}
            for before, stage in self.stages.items()
        }
        transfer_set = self.transfer_set and _packed(self.transfer_set)
        save_tensors(vars(self) | {"stages": stages, "transfer_set": transfer_set}, path)

    @classmethod
    def load(cls, path: Path, fingerprint: str) -> Self:
        stored = load_tensors(path)
        if stored.get("fingerprint") != fingerprint:
            raise InputError(
                f"{path}: is from a run with other data or settings. "
                "Repeat that run's command, or start afresh without --resume."
            )
        stages = {
            before: StageState([Epoch(**epoch) for epoch in stage.pop("history")], **stage)
            for before, stage in stored["stages"].items()
        }
        transfer_set = stored["transfer_set"] and _unpacked(stored["transfer_set"])
        return cls(fingerprint, stages, transfer_set, stored["tensors"])


def _packed(transfer_set: TransferSet) -> dict[str, Any]:
    sequences = transfer_set.sequences
    arrays = [torch.tensor(sequences.ids), torch.tensor(sequences.lengths)]
    return vars(transfer_set) | {"sequences": arrays}


def _unpacked(stored: dict[str, Any]) -> TransferSet:
    ids, lengths = stored.pop("sequences")
    return TransferSet(Sequences(ids.numpy(), lengths.numpy()), **stored)
