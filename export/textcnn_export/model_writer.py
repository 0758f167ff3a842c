"""From a checkpoint to the bytes of a model file that has passed the parity check."""

import json
from dataclasses import dataclass, replace

from textcnn.model_file.archive import check_table_size, zip_model
from textcnn.model_file.manifest import Manifest
from textcnn.tokenizing.vocabulary import Vocabulary
from textcnn_export.graphs.fold import fold, head_graph
from textcnn_export.graphs.trace import plain_graph, trace
from textcnn_export.parity import Reference, check_parity
from textcnn_export.parity_texts import OTHER_SCRIPTS, TextMaker
from textcnn_training.checkpoint import Checkpoint
from textcnn_training.objective import objective_of
from textcnn_training.progress import phase


@dataclass(frozen=True)
class Exported:
    file: bytes
    manifest: Manifest


@phase("exporting, and checking against PyTorch")
def export_model(checkpoint: Checkpoint, *, check_on: list[str], folded: bool = True) -> Exported:
    """Raise ParityError if the file disagrees with PyTorch, on our texts or on `check_on`."""
    network, manifest = checkpoint.network, replace(checkpoint.versioned_manifest(), folded=folded)
    if folded:
        check_table_size("the model", len(network.embedding), manifest)
    traced = trace(network, manifest.task)
    graph = fold(network, manifest.task) if folded else plain_graph(traced)
    reference = Reference(checkpoint)
    members = {
        "tokenizer.json": checkpoint.tokenizer_json.encode(),
        "model.onnx": graph.SerializeToString(),
        "head.onnx": head_graph(network, manifest.task).SerializeToString(),
        "explain.onnx": traced.SerializeToString(),
        "probes.json": _probes(checkpoint, reference),
    }
    parity = check_parity(zip_model(manifest, members), reference, check_on)
    manifest = replace(manifest, parity=parity)
    return Exported(zip_model(manifest, members), manifest)


def _probes(checkpoint: Checkpoint, reference: Reference) -> bytes:
    maker = TextMaker(Vocabulary.from_json(checkpoint.tokenizer_json))
    texts = [*map(maker.words, (0, 1, 2, 3, 5, 20, 100)), *OTHER_SCRIPTS, maker.several_pieces()]
    sequences = reference.encode(texts)
    scores = objective_of(checkpoint.manifest.task).scores(reference.logits(sequences)).tolist()
    probes = [
        {"text": text, "ids": sequences[row].tolist(), "probabilities": scores[row]}
        for row, text in enumerate(texts)
    ]
    return json.dumps(probes).encode()
