"""Damaged model files, which every runtime must refuse."""

import json
import zipfile
from io import BytesIO

from project import FAST, SHIPPED, TICKETS, altered, upgraded

WHOLE = TICKETS.read_bytes()
_MIDDLE = len(WHOLE) // 2
_MAY_BE_NULL = {("label_column",), ("label_separator",), ("training", "encoder")}


def member(path, name):
    with zipfile.ZipFile(path) as archive:
        return archive.read(name)


def _with_external_data():
    """Return head.onnx with one more constant, whose data_location is EXTERNAL."""
    tensor = b"\x42\x01x\x70\x01"
    return member(TICKETS, "head.onnx") + b"\x3a\x07\x2a\x05" + tensor  # merged into the graph


def _with_tokenizer(old, new):
    return altered(FAST, {"tokenizer.json": member(FAST, "tokenizer.json").replace(old, new)})


# By what Python says of each.
FAULTS = {
    "not a textcnn model": b"text,label\n",
    "fastText model.*--teacher": b"\xba\x16\x4f\x2f\x0c\0\0\0",
    "truncated": WHOLE[:_MIDDLE],
    "the file is damaged": WHOLE[:_MIDDLE] + bytes(20) + WHOLE[_MIDDLE + 20 :],
    "holds no manifest": altered(TICKETS, {"manifest.json": None}),
    "foreign manifest": altered(TICKETS, format="other"),
    "format 7.*Upgrade": altered(TICKETS, format_version=7),
    "format 5.*Upgrade": altered(TICKETS, {"head.onnx": None}, format_version=5),
    "head.onnx is missing": altered(TICKETS, {"head.onnx": None}),
    "explain.onnx is missing": altered(TICKETS, {"explain.onnx": None}),
    "manifest is damaged": altered(TICKETS, thresholds=[0]),
    "between 0 and 1": altered(TICKETS, thresholds=[0, 0, 2]),
    "unknown task": altered(TICKETS, task="ranking"),
    "own_thresholds needs": altered(TICKETS, own_thresholds=[0.5]),
    "a value_range": altered(TICKETS, task="numeric"),
    "a label is repeated": altered(TICKETS, labels=["a", "1", 1]),
    "external data": altered(TICKETS, {"head.onnx": _with_external_data()}),
    "tokenizer.json is damaged": altered(TICKETS, {"tokenizer.json": "{}"}),
    'unsupported "normalizer"': _with_tokenizer(b'"NFKC"', b'"NFD"'),
    "ids have gaps": _with_tokenizer(b'"<pad>": 0', b'"<pad>": 1'),
    "model.onnx is damaged": altered(TICKETS, {"model.onnx": "junk"}),
    "do not fit": altered(TICKETS, {"tokenizer.json": member(SHIPPED, "tokenizer.json")}),
    "do not fit its manifest": altered(FAST, labels=["a", "b"], thresholds=[0, 0]),
    "folds to a table": altered(TICKETS, branches=[{"width": 200, "filters": 100_000}]),
    "textcnn export": TICKETS.with_suffix(".pt").read_bytes(),
}


def _flipped_within(file, name):
    data = member(BytesIO(file), name)
    at = file.index(data) + len(data) // 2
    return file[:at] + bytes([file[at] ^ 1]) + file[at + 1 :]


def _with_other_lender(name):
    graph = member(BytesIO(_NEW_TICKETS), "head.onnx").replace(b"model.onnx", name)
    return altered(_NEW_TICKETS, {"head.onnx": graph})


_NEW, _NEW_TICKETS = upgraded(FAST), upgraded(TICKETS)
FAULTS |= {
    "is truncated": _NEW[:-30],
    "CRC.*model.onnx": _flipped_within(_NEW, "model.onnx"),
    "CRC.*kernel.bin": _flipped_within(_NEW, "kernel.bin"),
    "format 6.*Upgrade": altered(_NEW, format_version=6),
    "probes.json is missing": altered(_NEW, {"probes.json": None}),
    "threshold must be": altered(_NEW, thresholds=[0, 0, 2]),
    r"tokenizer\.json is damaged": altered(_NEW, {"tokenizer.json": "{}"}),
    r"model\.onnx is damaged": altered(_NEW, {"model.onnx": "junk"}),
    "only its own members": _with_other_lender(b"other.onnx"),
}


def _with_each_null(value, path=()):
    """Yield every copy of a JSON value that has one part replaced by null."""
    yield path, None
    if isinstance(value, dict) and path != ("recipe",):
        for key, part in value.items():
            for where, changed in _with_each_null(part, (*path, key)):
                yield where, value | {key: changed}
    if isinstance(value, list) and value:
        for where, changed in _with_each_null(value[0], (*path, 0)):
            yield where, [changed, *value[1:]]


def files_with_a_wrong_null():
    manifests = _with_each_null(json.loads(member(TICKETS, "manifest.json")))
    return {
        str(where): altered(TICKETS, {"manifest.json": json.dumps(manifest)})
        for where, manifest in manifests
        if where not in _MAY_BE_NULL
    }
