"""Files of tensors and plain values, which load without running any code."""

import io
import pickle
import zipfile
from pathlib import Path
from typing import Any

import torch

from textcnn.errors import ModelFileError


def tensor_bytes(contents: dict[str, Any]) -> memoryview:
    # In memory: PyTorch writes a file's name into it, and hides a full disk in its own error.
    stream = io.BytesIO()
    torch.save(contents, stream)
    return stream.getbuffer()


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
