"""Choosing a model's back end."""

from contextlib import suppress
from typing import Literal, get_args

from textcnn.errors import InputError, MissingExtraError, ModelFileError
from textcnn.inference.backends.backend import Backend
from textcnn.inference.backends.native import NativeBackend
from textcnn.inference.backends.onnx import OnnxBackend
from textcnn.inference.backends.probes import verify
from textcnn.model_file.contents import ModelFile
from textcnn.model_file.kernel_network import NotCoveredError
from textcnn.tokenizing.tokenizer import Tokenizer

BackendChoice = Literal["auto", "native", "onnx"]
BACKEND_CHOICES = get_args(BackendChoice)


def open_backend(file: ModelFile, tokenizer: Tokenizer, choice: BackendChoice) -> Backend:
    if choice not in BACKEND_CHOICES:
        raise InputError(f'backend must be "auto", "native" or "onnx"; it is {choice!r}.')
    if choice == "onnx":
        return OnnxBackend(file, tokenizer)
    try:
        return _proven_native(file, tokenizer)
    except NotCoveredError as reason:
        if choice == "native":
            raise ModelFileError(
                f"{file.name}: the native back end cannot run it: {reason}. "
                'Use the back end "auto" or "onnx".'
            ) from reason
        try:
            return OnnxBackend(file, tokenizer)
        except MissingExtraError as error:
            raise MissingExtraError(f"The kernel cannot run it: {reason}. So {error}") from error


def _proven_native(file: ModelFile, tokenizer: Tokenizer) -> NativeBackend:
    """The kernel reads the graph's weights, not its operators. The probes show the rest."""
    native = NativeBackend(file, tokenizer)
    with suppress(ModelFileError):
        if verify(file, tokenizer, [native]).ok:
            return native
    raise NotCoveredError("it does not give the scores of the model's probes")


def why_not_native(file: ModelFile, tokenizer: Tokenizer) -> str | None:
    try:
        _proven_native(file, tokenizer)
    except NotCoveredError as reason:
        return str(reason)
    return None


def every_backend(file: ModelFile, tokenizer: Tokenizer) -> list[Backend]:
    """Open all that can run the model here, right or wrong, so that each can be checked."""
    backends: list[Backend] = []
    with suppress(NotCoveredError):
        backends.append(NativeBackend(file, tokenizer))
    try:
        backends.append(OnnxBackend(file, tokenizer))
    except MissingExtraError:
        if not backends:
            raise
    return backends
