"""From the names on a command line to inputs: files, shards, class folders, standard input."""

import glob
import os
import re
import sys
from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path
from urllib.parse import unquote

from textcnn.data.labels import listed
from textcnn.errors import InputError, caution
from textcnn.formats.opening.compression import compression_by_name
from textcnn.formats.opening.inputs import Input, Partitions, opened
from textcnn.formats.options import ReadOptions
from textcnn.formats.rows.registry import format_by_name
from textcnn.formats.surveying.detection import detect_format
from textcnn.storage.output_file import file_identity
from textcnn.storage.remote.path import Location, RemotePath, location_of, name_within
from textcnn.storage.remote.urls import WEB

_README = re.compile(r"readme([._-][a-z]{2}([_-][a-z]{2})?)?(\.(md|rst|txt|html))?", re.IGNORECASE)
_NEVER_DATA = ("._", "~$")  # macOS's and Office's notes on the file beside them
_TOOLS_FOLDERS = (".git", ".hg", ".svn", ".cache")
_SPLITS = ("train", "training", "test", "testing", "valid", "validation", "val", "dev", "eval")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_DOCUMENTS_SAMPLED = 3


def find_inputs(
    names: Sequence[str],
    options: ReadOptions,
    is_output: Callable[[Location], bool] = lambda _: False,
) -> list[Input]:
    """`is_output` marks the files of a folder that the command itself wrote on an earlier run."""
    inputs = []
    for name in chain.from_iterable(map(_expanded, names)):
        if name == "-":
            inputs.append(Input(None, Path("stdin")))
            continue
        place, found = _look_up(name)
        if found is None:
            inputs.append(Input.of_file(place))
        else:
            files = [file for file in found if not is_output(file)]
            inputs += _folder_inputs(place, files, options)
    return inputs


def _expanded(name: str) -> list[str]:
    """Windows's shells leave a pattern to the program."""
    is_pattern = sys.platform == "win32" and not os.path.lexists(name)
    return (is_pattern and sorted(glob.glob(name, recursive=True))) or [name]


def _look_up(name: str) -> tuple[Location, Sequence[Location] | None]:
    """Return a file and None, or a folder and its data files."""
    place, skipped = location_of(name), list[Path]()
    files: Sequence[Location] = []
    folder: Location
    if isinstance(place, RemotePath):
        file = place if name.endswith("/") and place.scheme not in WEB else place.looked_up()
        # An empty object may only mark the folder of its name.
        folder, files = (place, []) if file.listed and file.listed.size else place.search()
        if file.listed and not files:
            return file, None
    elif place.is_dir():
        folder, (files, skipped) = place, _files_under(place)
    elif place.exists():
        return place, None
    if not (files or place.exists()):
        raise InputError(f"{place}: no such file or folder.")
    names = {file: name_within(file, folder) for file in files}
    _say_skipped(folder, skipped + [n for n in names.values() if _is_hidden(n) and _may_be_data(n)])
    return folder, [file for file, each in names.items() if not _is_skipped(each)]


def _is_hidden(name: Path) -> bool:
    return name.name.startswith("_") or any(part.startswith(".") for part in name.parts)


def _is_skipped(name: Path) -> bool:
    return (
        _is_hidden(name) or name.name.startswith(_NEVER_DATA) or bool(_README.fullmatch(name.name))
    )


def _may_be_data(name: Path) -> bool:
    is_named_so = format_by_name(name) or compression_by_name(name)
    return bool(is_named_so) and not name.name.startswith(_NEVER_DATA)


def _say_skipped(folder: Location, names: list[Path]) -> None:
    if names:
        caution(
            f"{folder}: skipped {listed(sorted(name.as_posix() for name in names))}, since a name "
            "that begins with . or _ marks unfinished work. To read it, name it, or rename it"
        )


def _files_under(folder: Path) -> tuple[list[Path], list[Path]]:
    """List each file once, by its own name if it has a link's too; and the hidden folders."""
    files: dict[str, Path] = {}
    linked_files: dict[str, Path] = {}
    visited, starts, hidden = set(), [folder], []
    for start in starts:  # grows by the linked folders, which so come after the real ones
        for parent, folders, names in os.walk(start, onerror=_refuse_folder):
            if (identity := file_identity(Path(parent))) in visited:
                folders.clear()
                continue
            visited.add(identity)
            unvisited = {name for name in folders if name.startswith(".")}
            hidden += [Path(parent, name) for name in unvisited.difference(_TOOLS_FOLDERS)]
            folders[:] = sorted(set(folders) - unvisited)
            starts += [link for name in folders if (link := Path(parent, name)).is_symlink()]
            for name in sorted(names):
                file = Path(parent, name)
                # A link can be the only way to a file that is skipped under its own name.
                key = str(file) + "/" if _is_skipped(Path(name)) else os.path.realpath(file)
                (linked_files if file.is_symlink() else files).setdefault(key, file)
    return sorted((linked_files | files).values()), [path.relative_to(folder) for path in hidden]


def _refuse_folder(error: OSError) -> None:
    raise InputError(f"{error.filename}: cannot read the folder: {error.strerror}.")


def _folder_inputs(folder: Location, files: list[Location], options: ReadOptions) -> list[Input]:
    _refuse_sidecars(folder, files)
    nested = [file for file in files if file.parent != folder]
    could_be_classes = options.format is None and (options.needs_labels or nested == files)
    if files and (options.format == "folders" or (could_be_classes and _are_documents(nested))):
        if options.format is None and options.needs_labels:
            _check_class_folders(folder, files)
        return [Input(folder, Path(f"{folder.resolve().name}.tsv"), documents=tuple(files))]
    # Spark and Hive keep unfinished work in folders such as _temporary.
    shards = {file: name_within(file, folder) for file in files}
    work = {file: name for file, name in shards.items() if any(map(_is_work, name.parts))}
    _say_skipped(folder, list(work.values()))
    shards = {file: name for file, name in shards.items() if file not in work}
    if not shards:
        raise InputError(f"{folder}: the folder holds no data files.")
    for file in shards:
        if options.format is None and not _tells_its_format(file):
            raise InputError(
                f"{file}: cannot tell its format from its name. Give --format, or move it."
            )
    partitions = _partitions(list(shards.values()))
    return [Input.of_file(file, name, partitions[name]) for file, name in shards.items()]


def _refuse_sidecars(folder: Location, files: list[Location]) -> None:
    texts = {file.with_suffix("") for file in files if file.suffix == ".txt"}
    beside = {file.with_suffix("") for file in files if file.suffix in (".tsv", ".key", ".ann")}
    if texts and texts == beside:
        raise InputError(
            f"{folder}: has a .txt file for each text, and a sidecar file of the same name for its "
            "labels. That layout is not read. Put the texts and labels in one CSV or JSON Lines "
            "file."
        )


def _is_work(name: str) -> bool:
    return name.startswith("_") and "=" not in name


def _tells_its_format(file: Location) -> bool:
    return bool(format_by_name(file) or compression_by_name(file) or _holds_rows(file))


def _holds_rows(file: Location) -> bool:
    """Tell whether a file's content is beyond doubt of many rows. Prose can pass for a CSV."""
    with opened(Input.of_file(file)) as open_file:
        try:
            return detect_format(open_file, ReadOptions()) in ("jsonl", "parquet", "fasttext")
        except InputError:
            return False


def _are_documents(files: list[Location]) -> bool:
    """Tell whether each of these files is one text."""
    for file in files:
        format = format_by_name(file)
        if format not in ("lines", None) or (format is None and compression_by_name(file)):
            return False
    return bool(files) and not all(map(_holds_rows, files[:_DOCUMENTS_SAMPLED]))


def _check_class_folders(folder: Location, files: list[Location]) -> None:
    names = [name_within(file, folder) for file in files]
    above_classes = {name.parts[0] for name in names if len(name.parts) > 2}
    if splits := sorted(name for name in above_classes if name.lower() in _SPLITS):
        choices = " or ".join(str(folder / split) for split in reversed(splits))
        raise InputError(
            f"{folder}: its folders are splits, each with its own classes. Give {choices}. "
            "If they really are the labels, give --format folders."
        )
    if stray := next((name for name in names if len(name.parts) == 1), None):
        raise InputError(
            f"{folder / stray}: is in no class's folder, so it has no label. "
            "Move it, or give --format folders to skip it."
        )


def _partitions(names: list[Path]) -> dict[Path, Partitions]:
    """Read the columns that folders such as year=2020 stand for; whole numbers if all are."""
    spelled = {
        name: [tuple(map(unquote, part.split("=", 1))) for part in name.parts[:-1] if "=" in part]
        for name in names
    }
    textual = {
        key
        for pairs in spelled.values()
        for key, value in pairs
        if value != _NULL_PARTITION and not re.fullmatch(r"0|-?[1-9][0-9]{0,17}", value)
    }

    def typed(key: str, value: str) -> tuple[str, str | int | None]:
        return key, None if value == _NULL_PARTITION else value if key in textual else int(value)

    return {name: tuple(typed(*pair) for pair in pairs) for name, pairs in spelled.items()}
