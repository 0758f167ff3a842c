"""From a checkpoint to the bytes of a model file that has passed the parity check."""

from dataclasses import dataclass, replace

from textcnn.model_file.contents import ModelFile, check_table_size, manifest_json
from textcnn.model_file.manifest import Manifest
from textcnn.model_file.probes import Probes
from textcnn.tokenizing.vocabulary import Vocabulary
from textcnn_export.graphs.fold import fold, head_graph
from textcnn_export.graphs.trace import plain_graph, trace
from textcnn_export.parity import Reference, check_parity
from textcnn_export.parity_texts import OTHER_SCRIPTS, TextMaker
from textcnn_export.shortlists import with_shortlists
from textcnn_training.checkpoint import Checkpoint
from textcnn_training.network.quantization import head_in_bytes
from textcnn_training.objective import activated
from textcnn_training.progress import phase


@dataclass(frozen=True)
class Exported:
    file: bytes
    manifest: Manifest


@phase("exporting, and checking against PyTorch")
def export_model(checkpoint: Checkpoint, *, check_on: list[str], folded: bool = True) -> Exported:
    """Raise ParityError if the file disagrees with PyTorch, on our texts or on `check_on`."""
    network = checkpoint.network
    manifest = replace(
        checkpoint.manifest, folded=folded, format_version=checkpoint.manifest.written_format
    )
    if folded:
        check_table_size("the model", len(network.embedding), manifest)
    traced = trace(network, manifest.activation)
    graph = fold(network, manifest.activation) if folded else plain_graph(traced)
    reference = Reference(checkpoint)
    members = {
        "manifest.json": manifest_json(manifest),
        "tokenizer.json": checkpoint.tokenizer_json.encode(),
        "model.onnx": graph.SerializeToString(),
        "head.onnx": head_graph(network, manifest.activation).SerializeToString(),
        "explain.onnx": traced.SerializeToString(),
        "probes.json": _probes(checkpoint, reference).to_json(),
    }
    file = ModelFile("the model", members)
    manifest = replace(manifest, parity=check_parity(file, reference, check_on))
    if head_in_bytes(network):
        file, search = with_shortlists(file, network, check_on)
        manifest = replace(manifest, search=search)
    return Exported(file.written(manifest), manifest)


def _probes(checkpoint: Checkpoint, reference: Reference) -> Probes:
    maker = TextMaker(Vocabulary.from_json(checkpoint.tokenizer_json))
    texts = [*map(maker.words, (0, 1, 2, 3, 5, 20, 100)), *OTHER_SCRIPTS, maker.several_pieces()]
    sequences = reference.encode(texts)
    scores = activated(reference.logits(sequences), checkpoint.manifest.activation)
    ids = [sequences[row].tolist() for row in range(len(texts))]
    return Probes.of(texts, ids, scores.double().numpy())
