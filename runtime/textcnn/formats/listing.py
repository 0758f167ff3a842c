"""From the names on a command line to inputs: files, shards, class folders, standard input."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import unquote

from textcnn.errors import InputError
from textcnn.formats.compression import compression_by_name
from textcnn.formats.detection import detect_format
from textcnn.formats.inputs import Input, Partitions, opened
from textcnn.formats.options import ReadOptions
from textcnn.formats.registry import format_by_name
from textcnn.output_file import file_identity
from textcnn.remote.path import Location, RemotePath, location_of, name_within

_NOT_DATA = (".", "_", "~$", "readme")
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
    for name in names:
        if name == "-":
            inputs.append(Input(None, Path("stdin")))
            continue
        place, found = _look_up(location_of(name))
        if found is None:
            inputs.append(Input.of_file(place))
        else:
            files = [file for file in found if not is_output(file)]
            inputs += _folder_inputs(place, files, options)
    return inputs


def _look_up(place: Location) -> tuple[Location, Sequence[Location] | None]:
    """Return a file and None, or a folder and its data files."""
    if isinstance(place, RemotePath):
        if (file := place.looked_up()).listed:
            return file, None
        folder, files = place.search()
        if files:
            return folder, [file for file in files if _may_be_data(name_within(file, folder))]
    elif place.exists():
        return place, _data_files(place) if place.is_dir() else None
    raise InputError(f"{place}: no such file or folder.")


def _may_be_data(name: Path) -> bool:
    is_hidden = any(part.startswith(".") for part in name.parts)
    return not (is_hidden or name.name.lower().startswith(_NOT_DATA))


def _data_files(folder: Path) -> list[Path]:
    """List each file under a folder once, by its own name if it has both that and a link's."""
    files: dict[str, Path] = {}
    linked_files: dict[str, Path] = {}
    visited, starts = set(), [folder]
    for start in starts:  # grows by the linked folders, which so come after the real ones
        for parent, folders, names in os.walk(start, onerror=_refuse_folder):
            if (identity := file_identity(Path(parent))) in visited:
                folders.clear()
                continue
            visited.add(identity)
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            starts += [link for name in folders if (link := Path(parent, name)).is_symlink()]
            for name in sorted(names):
                if _may_be_data(Path(name)):
                    file = Path(parent, name)
                    found = linked_files if file.is_symlink() else files
                    found.setdefault(os.path.realpath(file), file)
    return sorted((linked_files | files).values())


def _refuse_folder(error: OSError) -> None:
    raise InputError(f"{error.filename}: cannot read the folder: {error.strerror}.")


def _folder_inputs(folder: Location, files: list[Location], options: ReadOptions) -> list[Input]:
    nested = [file for file in files if file.parent != folder]
    could_be_classes = options.format is None and (options.needs_labels or nested == files)
    if files and (options.format == "folders" or (could_be_classes and _are_documents(nested))):
        if options.format is None and options.needs_labels:
            _check_class_folders(folder, files)
        return [Input(folder, Path(f"{folder.resolve().name}.tsv"), documents=tuple(files))]
    # Spark and Hive keep unfinished work in folders such as _temporary.
    shards = {file: name_within(file, folder) for file in files}
    shards = {file: name for file, name in shards.items() if not any(map(_is_work, name.parts))}
    if not shards:
        raise InputError(f"{folder}: the folder holds no data files.")
    for file in shards:
        if options.format is None and not _tells_its_format(file):
            raise InputError(
                f"{file}: cannot tell its format from its name. Give --format, or move it."
            )
    partitions = _partitions(list(shards.values()))
    return [Input.of_file(file, name, partitions[name]) for file, name in shards.items()]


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
