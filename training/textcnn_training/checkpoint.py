"""The checkpoint, `NAME.pt`: tensors and JSON only, so that loading it runs no code."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path

import torch

from textcnn.errors import ModelFileError
from textcnn.model_file.manifest import Manifest
from textcnn.tokenizing.vocabulary import Vocabulary
from textcnn_training.corpus.learned_rows import LearnedRows
from textcnn_training.network.reference import TextCNN
from textcnn_training.tensor_file import load_tensors, tensor_bytes


@dataclass(frozen=True)
class Checkpoint:
    network: TextCNN
    tokenizer_json: str
    manifest: Manifest
    learned: LearnedRows = field(default_factory=LearnedRows)  # which no model file holds
    model_digest: str | None = None  # of the model that was trained with it


def checkpoint_bytes(checkpoint: Checkpoint) -> memoryview:
    manifest = replace(
        checkpoint.manifest, format_version=checkpoint.manifest.written_format
    ).to_dict()
    del manifest["parity"], manifest["folded"]
    contents = {
        "format_version": manifest["format_version"],
        "manifest": json.dumps(manifest),
        "tokenizer": checkpoint.tokenizer_json,
        "weights": dict(checkpoint.network.state_dict()),
        "learned_rows": torch.from_numpy(checkpoint.learned.checksums),
        "knows_all_learned_rows": checkpoint.learned.are_all_known,
        "model_digest": checkpoint.model_digest or "",
    }
    return tensor_bytes(contents)


def load_checkpoint(path: Path) -> Checkpoint:
    contents = load_tensors(path)
    if "manifest" not in contents:
        raise ModelFileError(f"{path}: a PyTorch file, but not a textcnn checkpoint.")
    try:
        manifest = Manifest.from_json(contents["manifest"], str(path))
        weights = contents["weights"]
        if len(Vocabulary.from_json(contents["tokenizer"]).ids) != len(weights["embedding"]):
            raise ValueError("the vocabulary and the embedding differ in size")
        network = TextCNN(weights["embedding"], manifest.branches, len(manifest.labels))
        for position, filters in enumerate(network.branches):
            filters.step = weights.get(f"branch{position}.step")
        network.load_state_dict(weights)
        checksums = contents.get("learned_rows", torch.empty(0)).int().flatten().numpy()
        learned = LearnedRows(checksums, contents.get("knows_all_learned_rows") is True)
    except (AttributeError, IndexError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise ModelFileError(f"{path}: the checkpoint is damaged ({error}).") from error
    digest = str(contents.get("model_digest", "")) or None
    network.requires_grad_(False)
    return Checkpoint(network, contents["tokenizer"], manifest, learned, digest)
