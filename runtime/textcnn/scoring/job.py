"""What a scoring run is to do: which input goes to which output."""

import os
import re
import zlib
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from textcnn.errors import InputError
from textcnn.formats.opening.compression import compression_by_name
from textcnn.formats.opening.inputs import Input, files_of, size_and_version
from textcnn.formats.options import ReadOptions
from textcnn.formats.rows.registry import FORMATS, format_by_name
from textcnn.scoring.earlier_outputs import first_rejected_file
from textcnn.scoring.selection import Ranking
from textcnn.storage.output_file import (
    check_apart,
    check_replaceable,
    check_store,
    check_writable,
    file_identity,
    is_standard_output,
)
from textcnn.storage.remote.path import Location, RemotePath, lies_in, location_of

_NUMBER = re.compile(r"([0-9]{1,18})")


def names_a_folder(output: str) -> bool:
    if output.endswith(("/", os.sep)):
        return True
    place = location_of(output)
    return place.is_dir() if isinstance(place, Path) else not place.suffix


class Shard(NamedTuple):
    """One job's share of the files."""

    number: int = 1  # from 1
    jobs: int = 1

    def takes(self, name: Path) -> bool:
        """The name alone decides, so jobs agree whatever other files come and go.

        Its numbers count, so that part-1, part-2 and so on are dealt out evenly.
        """
        pieces = _NUMBER.split(name.as_posix())
        words, numbers = "/".join(pieces[::2]), map(int, pieces[1::2])
        return (zlib.crc32(os.fsencode(words)) + sum(numbers)) % self.jobs == self.number - 1


_WHOLE = Shard()


@dataclass(frozen=True)
class Job:
    all_inputs: list[Input]  # of all shards
    output: str | None  # None is standard output
    read: ReadOptions
    escape_formulas: bool | None = None
    rejects: Location | None = None
    top_share: Fraction | None = None
    ranking: Ranking | None = None  # with `top_share`
    least_sure: int | None = None
    shard: Shard = _WHOLE

    @cached_property
    def inputs(self) -> list[Input]:
        return [input for input in self.all_inputs if self.shard.takes(input.relative)]

    @property
    def reads_twice(self) -> bool:
        return bool(self.top_share or self.least_sure)

    @cached_property
    def folder(self) -> Location | None:
        """The output folder, when the output mirrors the input's shards."""
        return location_of(self.output) if self.output and names_a_folder(self.output) else None

    @cached_property
    def claim(self) -> Location | None:
        """What the run's lock and its progress file are named for."""
        if self.output is None or self.streams:
            return None
        share = "" if self.shard == _WHOLE else f"-{self.shard.number}-of-{self.shard.jobs}"
        return self.folder / f"textcnn{share}" if self.folder else location_of(self.output)

    @cached_property
    def streams(self) -> bool:
        """Tell whether the rows go to standard output, perhaps through a link."""
        return self.output is None or is_standard_output(location_of(self.output))

    @cached_property
    def targets(self) -> list[Location | None]:
        """Each input's output."""
        if self.folder:
            _check_names_differ(self.all_inputs, self.folder)
            return [self.folder / input.relative for input in self.inputs]
        target = location_of(self.output) if self.output else None
        if target and target.suffix and not (format_by_name(target) or compression_by_name(target)):
            suffixes = ", ".join(each.suffixes[0] for each in FORMATS.values() if each.suffixes)
            raise InputError(
                f"{target}: cannot tell the format from this name. "
                f"End it with one of {suffixes}, or with / for a folder."
            )
        return [target] * len(self.inputs)

    def check_paths(self, *, model_files: list[Location], resume: bool, force: bool) -> None:
        if resume and (self.streams or not all(input.rereadable for input in self.inputs)):
            raise InputError(
                "--resume needs files: an input that can be read again, and an output given "
                "with -o."
            )
        if self.reads_twice and not all(input.rereadable for input in self.inputs):
            flag = "--keep-top" if self.top_share else "--least-sure"
            raise InputError(f"{flag} reads the input twice. Give files, not a pipe.")
        if self.shard != _WHOLE:
            self._check_shard()
        input_files = files_of(self.all_inputs)
        outputs = [path for path in (*dict.fromkeys(self.targets), self.rejects) if path]
        check_apart(outputs, inputs=input_files + model_files)
        if self.streams:
            _check_not_fed_back(input_files)
        if self.rejects and is_standard_output(self.rejects):
            raise InputError(f"{self.rejects}: --rejects needs a file. Choose another name.")
        in_folder = {path for path in outputs if self.folder and lies_in(path, self.folder)}
        if isinstance(self.folder, RemotePath):
            check_store(self.folder)
        for path in outputs:
            if path not in in_folder:
                check_writable(path, force or resume)
        for path in self.existing([path for path in outputs if path in in_folder]):
            check_replaceable(path, force or resume)

    def _check_shard(self) -> None:
        if not all(input.rereadable for input in self.all_inputs):
            raise InputError("--shard takes a share of the files. Give files, not a pipe.")
        if not (self.folder or self.streams):
            raise InputError(
                f"{self.output}: with --shard, each job would replace the last one's file. "
                "Give a folder, as -o NAME/."
            )
        others = {input.name for input in self.all_inputs} - {input.name for input in self.inputs}
        if self.rejects and first_rejected_file(self.rejects) in others:
            raise InputError(
                f"{self.rejects}: holds the rows that another job set aside. "
                "Give each job its own --rejects."
            )

    def existing(self, outputs: list[Location]) -> list[Location]:
        """Pick those that are there. A store lists a thousand in the time that it finds one."""
        if outputs and isinstance(self.folder, RemotePath):
            listed = set(self.folder.files())
            return [path for path in outputs if path in listed]
        return [path for path in outputs if path.exists()]


def _check_names_differ(inputs: list[Input], folder: Location) -> None:
    owners: dict[Location, Input] = {}
    for input in inputs:
        target = folder / input.relative
        if target in owners:
            raise InputError(
                f"{owners[target].name} and {input.name} would both become {target}. "
                "Give their common folder instead."
            )
        owners[target] = input


def _check_not_fed_back(input_files: list[Location]) -> None:
    """`>> INPUT` would have the run read its own rows."""
    standard_output = file_identity(1)
    for file in input_files:
        if file_identity(file) == standard_output and size_and_version(file)[0]:
            raise InputError(f"{file}: is an input, and standard output too. Give a file with -o.")
