"""Formats that we know of and do not read. Taken for plain lines, they would score as nonsense."""

import re

from textcnn.errors import InputError
from textcnn.formats.opening.compression import compression_by_name
from textcnn.storage.remote.path import Location

# Each one's suffixes, and a pattern of its first characters.
_FORMATS = {
    "ARFF": (".arff", r"(%.*\s+)*+@relation\s"),
    "an Arrow file": (".arrow .feather", r"ARROW1"),
    "Avro": (".avro", r"Obj\x01"),
    "CoNLL": (".conll .conllu", r"-DOCSTART-|# (sent_id|newdoc|global\.columns)\b"),
    "a document": (".doc .docx .odt .pdf .rtf", r"%PDF-\d|\{\\rtf"),
    "HDF5": (".h5 .hdf5", ""),
    "HTML": (".htm .html", r"<!doctype html|<html[ >]"),
    "LIBSVM": (".libsvm .svm .svmlight", ""),
    "mail": (".eml .mbox", r"From \S+ +\w{3} \w{3} +\d+ \d\d:|Return-Path: <"),
    "a numpy or pickle file": (".npy .npz .pickle .pkl", ""),
    "ORC": (".orc", ""),
    "a spreadsheet other than xlsx": (".numbers .ods .xls .xlsb", ""),
    "an SQL dump": (".sql", r"-- MySQL dump|--\s+-- PostgreSQL database dump|PRAGMA foreign_keys="),
    "an SQLite database": (".db .sqlite .sqlite3", r"SQLite format 3\x00"),
    "a statistics package's file": (".dta .rda .rdata .rds .sas7bdat .sav", ""),
    "subtitles": (".srt .vtt", r"WEBVTT\s"),
    "an archive": (".7z .rar .tar .tgz .zip", ""),
    "TFRecord": (".tfrecord .tfrecords", ""),
    "TOML": (".toml", ""),
    "Vowpal Wabbit's format": (".vw", ""),
    "WARC": (".warc .wet", r"WARC/\d\.\d"),
    "XML": (".xml", r"<\?xml\s"),
    "YAML": (".yaml .yml", r"%YAML \d"),
}


def refuse_by_content(head: str, source: str) -> None:
    for name, (_, pattern) in _FORMATS.items():
        if pattern and re.match(pattern, head.lstrip(), re.IGNORECASE):
            raise _refusal(name, source)


def refuse_by_name(path: Location | None) -> None:
    if path is None:
        return
    suffix = (path.with_suffix("") if compression_by_name(path) else path).suffix.lower()
    for name, (suffixes, _) in _FORMATS.items():
        if suffix in suffixes.split():
            raise _refusal(name, str(path))


def _refusal(name: str, source: str) -> InputError:
    return InputError(
        f"{source}: this is {name}, which is not read. Convert it to CSV, JSON Lines, Parquet or "
        "xlsx or, if each line really is one text, give --format lines."
    )
