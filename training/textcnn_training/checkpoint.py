"""The checkpoint, `NAME.pt`: tensors and JSON only, so that loading it runs no code."""

import json
import pickle
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from textcnn.bpe import Vocabulary
from textcnn.errors import ModelFileError
from textcnn.manifest import Manifest
from textcnn.output_file import replacing
from textcnn_training.network import TextCNN


@dataclass(frozen=True)
class Checkpoint:
    network: TextCNN
    tokenizer_json: str
    manifest: Manifest


def save_checkpoint(checkpoint: Checkpoint, path: Path) -> None:
    manifest = checkpoint.manifest.to_dict()
    del manifest["parity"], manifest["folded"]
    contents = {
        "format_version": manifest["format_version"],
        "manifest": json.dumps(manifest),
        "tokenizer": checkpoint.tokenizer_json,
        "weights": dict(checkpoint.network.state_dict()),
    }
    save_tensors(contents, path)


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
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise ModelFileError(f"{path}: the checkpoint is damaged ({error}).") from error
    return Checkpoint(network.requires_grad_(False), contents["tokenizer"], manifest)


def save_tensors(contents: dict[str, Any], path: Path) -> None:
    # Given a name instead of a stream, PyTorch would write that name into the file.
    with replacing(path) as temporary, temporary.open("wb") as stream:
        torch.save(contents, stream)


def load_tensors(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise ModelFileError(f"{path}: no such file.")
    try:
        with zipfile.ZipFile(path) as archive:
            if "manifest.json" in archive.namelist():
                raise ModelFileError(f"{path}: a model file. Give its checkpoint, NAME.pt.")
            if archive.testzip():  # PyTorch does not check the sums itself
                raise zipfile.BadZipFile
        contents = torch.load(path, map_location="cpu", weights_only=True)
    except (zipfile.BadZipFile, pickle.UnpicklingError, RuntimeError, EOFError) as error:
        raise ModelFileError(f"{path}: not a textcnn checkpoint, or a damaged one.") from error
    return contents if isinstance(contents, dict) else {}
