"""The table of file formats. A new one is a module in file_types/, and a line here."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, cast

from textcnn.formats.opening.compression import compression_by_name
from textcnn.storage.remote.path import Location

if TYPE_CHECKING:
    from textcnn.formats.rows.format import FormatModule


@dataclass(frozen=True)
class Format:
    name: str  # as --format takes it
    module_name: str
    suffixes: tuple[str, ...] = ()
    magic: bytes | None = None  # the first bytes of a format that is not text
    written_as: str | None = None  # for one that is only read

    def module(self) -> "FormatModule":
        """Import it only now: some bring a large library, or need an extra."""
        return cast("FormatModule", import_module(f"textcnn.formats.file_types.{self.module_name}"))


FORMATS = {
    format.name: format
    for format in (
        Format("csv", "delimited", (".csv",)),
        Format("tsv", "delimited", (".tsv", ".tab")),
        Format("jsonl", "json_rows", (".jsonl", ".ndjson")),
        Format("json", "json_rows", (".json",)),
        Format("lines", "plain", (".txt",)),
        Format("fasttext", "plain", (".ft",)),
        Format("parquet", "parquet", (".parquet", ".pq"), magic=b"PAR1"),
        Format("xlsx", "xlsx", (".xlsx", ".xlsm"), magic=b"PK\x03\x04"),
        Format("folders", "class_folders", written_as="tsv"),
    )
}


def format_by_name(path: Location) -> str | None:
    bare = path.with_suffix("") if compression_by_name(path) else path
    suffix = bare.suffix.lower()
    return next((name for name, format in FORMATS.items() if suffix in format.suffixes), None)
