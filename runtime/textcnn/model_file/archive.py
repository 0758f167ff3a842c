"""A `.textcnn` file: a zip of a few members, or the folder that it unzips to."""

import io
import os
import tempfile
import zipfile
import zlib
from pathlib import Path

from textcnn.errors import InputError, ModelFileError
from textcnn.model_file.kernel_index import DEFINING_MEMBERS, INDEX
from textcnn.model_file.manifest import Manifest
from textcnn.storage.output_file import check_writable
from textcnn.storage.remote.local_copies import download
from textcnn.storage.remote.path import Location, RemotePath, location_of

_MEMBERS = (*DEFINING_MEMBERS, INDEX)
_READ_IN_PLACE = ("model.onnx", INDEX)  # by the kernel, which inflates nothing
FROM_BYTES = "the model's bytes"
DEFAULT_MODEL = "sentiment"
SHIPPED_MODELS, _SHIPPED_PREFIX = (DEFAULT_MODEL, "language"), "shipped:"
_FASTTEXT_SIGNATURE = (793712314).to_bytes(4, "little")
MAX_UNPACKED_BYTES = 512 << 20
ModelSource = str | os.PathLike[str] | RemotePath | bytes | bytearray | memoryview


def zip_members(members: dict[str, bytes]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name in _MEMBERS:
            entry = zipfile.ZipInfo(name)  # dated 1980, so that equal models are equal files
            entry.external_attr = 0o644 << 16
            method = zipfile.ZIP_STORED if name in _READ_IN_PLACE else zipfile.ZIP_DEFLATED
            archive.writestr(entry, members[name], method)
    return file.getvalue()


def check_model_output(output: Location, force: bool) -> None:
    if output.suffix != ".textcnn":
        raise InputError(
            f"{output}: a model file's name ends in .textcnn. "
            f"Try -o {output.stem or 'NAME'}.textcnn"
        )
    check_writable(output, force)


def model_paths(source: Location | None) -> list[Location]:
    """List the files that a model is read from."""
    path = path_of(source)
    return [path / member for member in _MEMBERS] if path.is_dir() else [path]


def _member_files(folder: Path) -> list[Path]:
    return [folder / member for member in _MEMBERS if (folder / member).is_file()]


def path_of(source: str | os.PathLike[str] | RemotePath | None) -> Location:
    """A shipped model's name stands for it, if it could mean nothing else."""
    if source is None:
        return _shipped(DEFAULT_MODEL)
    if isinstance(source, RemotePath):
        return source
    spelling = os.fspath(source)
    name = spelling.removeprefix(_SHIPPED_PREFIX)
    if name not in SHIPPED_MODELS:
        return location_of(spelling)
    rivals = (Path(name), Path(f"{name}.textcnn")) if name == spelling else ()
    if own := next(filter(_holds_a_model, rivals), None):
        raise ModelFileError(
            f'"{name}" is both a shipped model and one in this folder. '
            f"Write {_SHIPPED_PREFIX}{name} for the first, or ./{own} for the second."
        )
    return _shipped(name)


def _holds_a_model(path: Path) -> bool:
    if path.is_dir():
        return (path / "manifest.json").is_file() and (path / "model.onnx").is_file()
    return path.is_file() and (path.suffix == ".textcnn" or zipfile.is_zipfile(path))


def _shipped(name: str) -> Path:
    package = Path(__file__).parents[1]
    installed = package / f"{name}.textcnn"
    return installed if installed.exists() else package.parents[1] / "artifacts" / installed.name


def read_model(source: ModelSource | None) -> tuple[str, dict[str, bytes]]:
    """Return a name for messages, and the bytes of each member. None is the default model."""
    if isinstance(source, bytes | bytearray | memoryview):
        return FROM_BYTES, _unzip(FROM_BYTES, io.BytesIO(source))
    path = path_of(source)
    name = str(path)
    try:
        if isinstance(path, Path):
            return name, _members_in(path, name)
        if path.scheme != "hf":
            path = path.looked_up()
            _check_download_size(name, path)
        with tempfile.TemporaryDirectory() as folder:
            return name, _members_in(download(path, Path(folder)), name)
    except OSError as error:
        raise ModelFileError(f"{name}: cannot read the model: {error.strerror}.") from error


def _check_download_size(name: str, remote: RemotePath) -> None:
    if remote.listed and (remote.listed.size or 0) > MAX_UNPACKED_BYTES:
        raise ModelFileError(
            f"{name}: is past the limit of {MAX_UNPACKED_BYTES >> 20} MiB for a model. "
            "Check the name."
        )


def _members_in(path: Path, name: str) -> dict[str, bytes]:
    if path.is_dir():
        files = _member_files(path)
        _check_listing(name, {file.name: file.stat().st_size for file in files})
        return {file.name: file.read_bytes() for file in files}
    with path.open("rb") as stream:
        return _unzip(name, stream)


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
        if "manifest.json" in sizes and not sizes.keys() >= set(DEFINING_MEMBERS):
            # A newer format may have other members, and should be reported as newer.
            Manifest.from_json(_read(archive, "manifest.json", 1 << 24), name)
        _check_listing(name, sizes)
        present = [member for member in _MEMBERS if member in sizes]
        return {member: _read(archive, member, sizes[member]) for member in present}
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
    if missing := [member for member in DEFINING_MEMBERS if member not in sizes]:
        raise ModelFileError(f"{name}: incomplete: {missing[0]} is missing. Export it again.")
    if (total := sum(sizes.values())) > MAX_UNPACKED_BYTES:
        raise ModelFileError(
            f"{name}: unpacks to {total >> 20:,} MiB, past the limit of "
            f"{MAX_UNPACKED_BYTES >> 20} MiB. Train with a smaller vocabulary or embedding."
        )
