"""A `.textcnn` file: a zip of a few members, or the folder that it unzips to."""

import hashlib
import io
import json
import os
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from numpy.typing import NDArray

from textcnn.errors import InputError, ModelFileError
from textcnn.model_file.manifest import Manifest
from textcnn.model_file.onnx_graph import graph_constants
from textcnn.output_file import check_writable
from textcnn.tokenizing.vocabulary import Vocabulary

MEMBERS = (
    "manifest.json",
    "tokenizer.json",
    "model.onnx",
    "head.onnx",
    "explain.onnx",
    "probes.json",
)
_GRAPHS = [member for member in MEMBERS if member.endswith(".onnx")]
_FROM_BYTES = "the model's bytes"
_FASTTEXT_SIGNATURE = (793712314).to_bytes(4, "little")
MAX_UNPACKED_BYTES = 512 << 20
MAX_TABLE_BYTES = 1 << 30
ModelSource = str | os.PathLike[str] | bytes | bytearray | memoryview


@dataclass(frozen=True)
class ModelFile:
    """A file's members, with its manifest, vocabulary and graphs parsed and checked."""

    name: str  # for messages
    members: dict[str, bytes]
    manifest: Manifest
    vocabulary: Vocabulary
    constants: dict[str, dict[str, NDArray[Any]]]  # the tensors of each graph

    @classmethod
    def from_members(cls, name: str, members: dict[str, bytes]) -> Self:
        manifest = Manifest.from_json(members["manifest.json"], name)
        try:
            vocabulary = Vocabulary.from_json(members["tokenizer.json"])
        except (AttributeError, KeyError, TypeError, ValueError, RecursionError) as error:
            raise ModelFileError(f"{name}: tokenizer.json is damaged ({error}).") from error
        if manifest.folded:
            check_table_size(name, len(vocabulary.ids), manifest)
        constants = {graph: _constants_of(members[graph], f"{name}: {graph}") for graph in _GRAPHS}
        return cls(name, members, manifest, vocabulary, constants)

    def digest(self) -> str:
        return hashlib.sha256(b"".join(self.members.values())).hexdigest()

    @property
    def model_name(self) -> str:
        """The name that it was given in training, or else its file's."""
        file_name = "model" if self.name == _FROM_BYTES else Path(os.path.abspath(self.name)).name
        return self.manifest.name or file_name.removesuffix(".textcnn") or "model"

    def identified(self) -> str:
        return f"{self.model_name}, digest {self.digest()[:12]}"


def _constants_of(graph: bytes, name: str) -> dict[str, NDArray[Any]]:
    try:
        return graph_constants(graph)
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise ModelFileError(f"{name} is damaged ({error}). Export the model again.") from error


def zip_members(members: dict[str, bytes]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name in MEMBERS:
            entry = zipfile.ZipInfo(name)  # dated 1980, so that equal models are equal files
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, members[name], zipfile.ZIP_DEFLATED)
    return file.getvalue()


def zip_model(manifest: Manifest, members: dict[str, bytes]) -> bytes:
    manifest_json = json.dumps(manifest.to_dict(), indent=1).encode()
    return zip_members(members | {"manifest.json": manifest_json})


def check_model_output(output: Path, force: bool) -> None:
    if output.suffix != ".textcnn":
        raise InputError(
            f"{output}: a model file's name ends in .textcnn. "
            f"Try -o {output.stem or 'NAME'}.textcnn"
        )
    check_writable(output, force)


def model_paths(source: Path | None) -> list[Path]:
    """List the files that a model is read from."""
    path = source or shipped_model()
    return [path / member for member in MEMBERS] if path.is_dir() else [path]


def shipped_model() -> Path:
    package = Path(__file__).parents[1]
    installed = package / "sentiment.textcnn"
    return installed if installed.exists() else package.parents[1] / "artifacts" / installed.name


def read_model(source: ModelSource | None) -> tuple[str, dict[str, bytes]]:
    """Return a name for messages, and the bytes of each member. None is the shipped model."""
    source = shipped_model() if source is None else source
    if isinstance(source, bytes | bytearray | memoryview):
        return _FROM_BYTES, _unzip(_FROM_BYTES, io.BytesIO(source))
    path, name = Path(source), os.fspath(source)
    try:
        if path.is_dir():
            files = [path / member for member in MEMBERS]
            _check_listing(
                name, {file.name: file.stat().st_size for file in files if file.is_file()}
            )
            return name, {file.name: file.read_bytes() for file in files}
        with path.open("rb") as stream:
            return name, _unzip(name, stream)
    except OSError as error:
        raise ModelFileError(f"{name}: cannot read the model: {error.strerror}.") from error


def _unzip(name: str, stream: io.BufferedIOBase) -> dict[str, bytes]:
    signature = stream.read(4)
    if signature == _FASTTEXT_SIGNATURE:
        raise ModelFileError(
            f"{name}: a fastText model. Teach a textcnn model with it: "
            "`textcnn train TEXTS --teacher FILE -o NAME.textcnn`, where TEXTS need no labels."
        )
    if signature != b"PK\x03\x04":
        raise ModelFileError(f"{name}: not a textcnn model. `textcnn train` writes one.")
    try:
        archive = zipfile.ZipFile(stream)
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise ModelFileError(
            f"{name}: the file is truncated. Copy or download it again."
        ) from error
    try:
        sizes = {entry.filename: entry.file_size for entry in archive.infolist()}
        if any(member.endswith("/data.pkl") for member in sizes):
            raise ModelFileError(f"{name}: a checkpoint, not a model. Run `textcnn export` on it.")
        if "manifest.json" in sizes and not sizes.keys() >= set(MEMBERS):
            # A newer format may have other members, and should be reported as newer.
            Manifest.from_json(_read(archive, "manifest.json", 1 << 24), name)
        _check_listing(name, sizes)
        return {member: _read(archive, member, sizes[member]) for member in MEMBERS}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError) as error:
        raise ModelFileError(f"{name}: the file is damaged ({error}). Copy it again.") from error


def _read(archive: zipfile.ZipFile, member: str, size: int) -> bytes:
    # Only deflate inflates no further than it is asked to.
    if archive.getinfo(member).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile(f"{member} has an unknown compression")
    with archive.open(member) as stream:
        return stream.read(size + 1)


def _check_listing(name: str, sizes: dict[str, int]) -> None:
    if "manifest.json" not in sizes:
        raise ModelFileError(f"{name}: not a textcnn model: it holds no manifest.json.")
    if missing := [member for member in MEMBERS if member not in sizes]:
        raise ModelFileError(f"{name}: incomplete: {missing[0]} is missing. Export it again.")
    if (total := sum(sizes.values())) > MAX_UNPACKED_BYTES:
        raise ModelFileError(
            f"{name}: unpacks to {total >> 20:,} MiB, past the limit of "
            f"{MAX_UNPACKED_BYTES >> 20} MiB. Train with a smaller vocabulary or embedding."
        )


def check_table_size(name: str, tokens: int, manifest: Manifest) -> None:
    """Refuse a model whose look-up table, built in float32 at load, would be too large."""
    size = 4 * tokens * sum(branch.width * branch.filters for branch in manifest.branches)
    if size > MAX_TABLE_BYTES:
        raise ModelFileError(
            f"{name}: folds to a table of {size >> 20:,} MiB, past the limit of "
            f"{MAX_TABLE_BYTES >> 20:,} MiB. Export it with --no-fold, or use fewer filters."
        )
