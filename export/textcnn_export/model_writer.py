"""From a checkpoint to the bytes of a model file that has passed the parity check."""

import io
import json
import zipfile
from dataclasses import replace

from textcnn.bpe import Vocabulary
from textcnn.manifest import Manifest
from textcnn.model_file import MEMBERS, check_table_size
from textcnn_export.fold import fold, head_graph
from textcnn_export.made_up import OTHER_SCRIPTS, TextMaker
from textcnn_export.parity import Reference, check_parity
from textcnn_export.trace import plain_graph, trace
from textcnn_training.calibration import probabilities
from textcnn_training.checkpoint import Checkpoint


def export_model(
    checkpoint: Checkpoint, check_on: list[str], folded: bool = True
) -> tuple[bytes, Manifest]:
    """Return the file and its manifest; raise ParityError if it disagrees with PyTorch."""
    network, manifest = checkpoint.network, replace(checkpoint.manifest, folded=folded)
    if folded:
        check_table_size("the model", len(network.embedding), manifest)
    traced = trace(network, manifest.multi_label)
    graph = fold(network, manifest.multi_label) if folded else plain_graph(traced)
    reference = Reference(checkpoint)
    members = {
        "tokenizer.json": checkpoint.tokenizer_json.encode(),
        "model.onnx": graph.SerializeToString(),
        "head.onnx": head_graph(network, manifest.multi_label).SerializeToString(),
        "explain.onnx": traced.SerializeToString(),
        "probes.json": _probes(checkpoint, reference),
    }
    report = check_parity(zipped(manifest, members), reference, check_on)
    manifest = replace(manifest, parity=report)
    return zipped(manifest, members), manifest


def zipped(manifest: Manifest, members: dict[str, bytes]) -> bytes:
    members = members | {"manifest.json": json.dumps(manifest.to_dict(), indent=1).encode()}
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name in MEMBERS:
            entry = zipfile.ZipInfo(name)  # dated 1980, so that equal models are equal files
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, members[name], zipfile.ZIP_DEFLATED)
    return file.getvalue()


def _probes(checkpoint: Checkpoint, reference: Reference) -> bytes:
    maker = TextMaker(Vocabulary.from_json(checkpoint.tokenizer_json))
    texts = [*map(maker.words, (0, 1, 2, 3, 5, 20, 100)), *OTHER_SCRIPTS, maker.several_pieces()]
    sequences = reference.encode(texts)
    scores = probabilities(reference.logits(sequences), checkpoint.manifest.multi_label).tolist()
    probes = [
        {"text": text, "ids": sequences[row].tolist(), "probabilities": scores[row]}
        for row, text in enumerate(texts)
    ]
    return json.dumps(probes).encode()
