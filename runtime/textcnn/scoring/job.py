"""What a scoring run is to do: which input goes to which output."""

import os
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path

from textcnn.errors import InputError
from textcnn.formats.compression import compression_by_name
from textcnn.formats.inputs import Input, files_of
from textcnn.formats.options import ReadOptions
from textcnn.formats.registry import FORMATS, format_by_name
from textcnn.output_file import check_apart, check_writable, file_identity, is_standard_output
from textcnn.scoring.selection import Ranking


def names_a_folder(output: str) -> bool:
    return output.endswith(("/", os.sep)) or Path(output).is_dir()


@dataclass(frozen=True)
class Job:
    inputs: list[Input]
    output: str | None  # None is standard output
    read: ReadOptions
    escape_formulas: bool | None = None
    rejects: Path | None = None
    top_share: Fraction | None = None
    ranking: Ranking | None = None  # with `top_share`
    least_sure: int | None = None

    @property
    def reads_twice(self) -> bool:
        return bool(self.top_share or self.least_sure)

    @cached_property
    def folder(self) -> Path | None:
        """The output folder, when the output mirrors the input's shards."""
        return Path(self.output) if self.output and names_a_folder(self.output) else None

    @cached_property
    def streams(self) -> bool:
        """Tell whether the rows go to standard output, perhaps through a link."""
        return self.output is None or is_standard_output(Path(self.output))

    @cached_property
    def targets(self) -> list[Path | None]:
        """Each input's output."""
        if self.folder:
            return list(_mirrored(self.inputs, self.folder))
        target = Path(self.output) if self.output else None
        if target and target.suffix and not (format_by_name(target) or compression_by_name(target)):
            suffixes = ", ".join(each.suffixes[0] for each in FORMATS.values() if each.suffixes)
            raise InputError(
                f"{target}: cannot tell the format from this name. "
                f"End it with one of {suffixes}, or with / for a folder."
            )
        return [target] * len(self.inputs)

    def check_paths(self, *, model_files: list[Path], resume: bool, force: bool) -> None:
        if resume and (self.streams or not all(input.rereadable for input in self.inputs)):
            raise InputError(
                "--resume needs files: an input that can be read again, and an output given "
                "with -o."
            )
        if self.reads_twice and not all(input.rereadable for input in self.inputs):
            flag = "--keep-top" if self.top_share else "--least-sure"
            raise InputError(f"{flag} reads the input twice. Give files, not a pipe.")
        input_files = files_of(self.inputs)
        outputs = [path for path in (*dict.fromkeys(self.targets), self.rejects) if path]
        check_apart(outputs, inputs=input_files + model_files)
        if self.streams:
            _check_not_fed_back(input_files)
        if self.rejects and is_standard_output(self.rejects):
            raise InputError(f"{self.rejects}: --rejects needs a file. Choose another name.")
        for path in outputs:
            is_in_our_folder = self.folder and path.is_relative_to(self.folder)
            if path.exists() or not is_in_our_folder:  # we make the folders that it lacks
                check_writable(path, force or resume)


def _mirrored(inputs: list[Input], folder: Path) -> list[Path]:
    owners: dict[Path, Input] = {}
    for input in inputs:
        target = folder / input.relative
        if target in owners:
            raise InputError(
                f"{owners[target].name} and {input.name} would both become {target}. "
                "Give their common folder instead."
            )
        owners[target] = input
    return list(owners)


def _check_not_fed_back(input_files: list[Path]) -> None:
    """`>> INPUT` would have the run read its own rows."""
    standard_output = file_identity(1)
    for file in input_files:
        if file_identity(file) == standard_output and file.is_file() and file.stat().st_size:
            raise InputError(f"{file}: is an input, and standard output too. Give a file with -o.")
