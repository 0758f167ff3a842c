"""`kernel.bin`: all that the kernel needs of the other members, which define it."""

import zlib

import numpy as np

from textcnn.data.labels import Label, label_name
from textcnn.data.named_arrays import Array, Named, int32s, strings, unpack
from textcnn.data.task import TASKS
from textcnn.model_file.manifest import Manifest
from textcnn.model_file.probes import TOLERANCE, Probes

INDEX = "kernel.bin"
DEFINING_MEMBERS = (
    "manifest.json",
    "tokenizer.json",
    "model.onnx",
    "head.onnx",
    "explain.onnx",
    "probes.json",
)
_STRING, _NUMBER, _BOOLEAN = range(3)
_LONGEST_PROBE = 2000  # characters; the C library replays these whenever it opens the model
_MOST_PROBES = 256


def checksums(members: dict[str, bytes]) -> Array:
    sums = [zlib.crc32(members[name]) for name in DEFINING_MEMBERS]
    return np.array(sums, np.uint32).view(np.int32)


def has_current_index(members: dict[str, bytes]) -> bool:
    """An old file has none, and in a file that was edited it is stale."""
    stored = unpack(members.get(INDEX, b""), "checksums")
    return stored is not None and np.array_equal(stored, checksums(members))


def stored_shortlists(members: dict[str, bytes]) -> Array | None:
    """They alone cannot be made again from the other members, and hold while the graph does."""
    index, graph = members.get(INDEX, b""), DEFINING_MEMBERS.index("model.onnx")
    shortlists, stored = unpack(index, "shortlists"), unpack(index, "checksums")
    if shortlists is None or stored is None or len(stored) != len(DEFINING_MEMBERS):
        return None
    return shortlists if stored[graph] == checksums(members)[graph] else None


def coverage_arrays(why_not: str) -> list[Named]:
    return [("not_covered", np.frombuffer(why_not.encode(), np.uint8))]


def why_not_covered(index: bytes) -> str:
    """Return "" if the kernel covers the network."""
    reason = unpack(index, "not_covered")
    return "" if reason is None else reason.tobytes().decode(errors="replace")


def label_arrays(manifest: Manifest) -> list[Named]:
    return [
        ("task", int32s(list(TASKS).index(manifest.task.name))),
        *strings("label", map(label_name, manifest.labels)),
        ("label.types", int32s(list(map(_type_of, manifest.labels)))),
        ("thresholds", np.array(manifest.thresholds, np.float64)),
        ("own_thresholds", np.array(manifest.own_thresholds or (), np.float64)),  # None is NaN
        *[("none_of_these", int32s(1))] * manifest.none_of_these,
    ]


def _type_of(label: Label) -> int:
    if isinstance(label, str):
        return _STRING
    return _BOOLEAN if isinstance(label, bool) else _NUMBER


def probe_arrays(probes: Probes, manifest: Manifest) -> list[Named]:
    short = [at for at, text in enumerate(probes.texts) if len(text) <= _LONGEST_PROBE]
    rows = short[:_MOST_PROBES]
    return [
        *strings("probe", (probes.texts[row] for row in rows)),
        ("probe.labels", int32s(probes.labels[rows])),
        ("probe.scores", probes.probabilities[rows].astype(np.float32)),
        ("probe.tolerance", np.array(TOLERANCE * manifest.scale, np.float32)),
    ]
