"""A TextCNN small enough to set by hand, run through the real export and runtime.

    python examples/hand_set.py FOLDER

It builds a checkpoint from the project's internals, which may change between releases.
"""

import sys
from pathlib import Path

import torch

import textcnn
from textcnn.data.task import SINGLE_LABEL
from textcnn.model_file.manifest import Branch, Manifest
from textcnn.tokenizing.words import Normalizer
from textcnn_export.model_writer import export_model
from textcnn_training.checkpoint import Checkpoint, checkpoint_bytes, load_checkpoint
from textcnn_training.corpus.vocabulary import RESERVED, tokenizer_json
from textcnn_training.network.reference import TextCNN

# The two dimensions are sentiment and negation. Any other word is (0, 0).
WORDS = {"good": (1, 0), "bad": (-1, 0), "not": (0, 1)}
SENTIMENT, OPPOSITE, NEGATION, NOTHING = (1, 0), (-1, 0), (0, 1), (0, 0)

# Each filter: what it looks for at each place in its window, its bias, its weight in the logit.
PAIRS = [
    ([NOTHING, SENTIMENT], 0, 2),  # good
    ([NOTHING, OPPOSITE], 0, -2),  # bad
    ([NEGATION, SENTIMENT], -1, -3),  # not good
    ([NEGATION, OPPOSITE], -1, 3),  # not bad
]
# A window of two cannot see both ends of "not very bad". One of three can.
TRIPLES = [
    ([NEGATION, NOTHING, SENTIMENT], -1, -3),
    ([NEGATION, NOTHING, OPPOSITE], -1, 3),
]


def hand_set(*groups):
    branches = tuple(Branch(width=len(group[0][0]), filters=len(group)) for group in groups)
    embedding = torch.tensor([NOTHING] * len(RESERVED) + list(WORDS.values())).float()
    network = TextCNN(embedding, branches, labels=2).requires_grad_(False)
    for filters, group in zip(network.branches, groups, strict=True):
        windows, biases, _ = zip(*group, strict=True)
        kernel = torch.tensor(windows).float()  # [filters, width, dimensions]
        filters.layers[0].weight.copy_(kernel.permute(2, 1, 0).flatten(1))
        filters.layers[0].bias.copy_(torch.tensor(biases))
    network.head.weight[0], network.head.bias[:] = 0, 0  # one logit z, as the pair [0, z]
    network.head.weight[1] = torch.tensor([weight for group in groups for *_, weight in group])
    vocabulary = tokenizer_json(list(WORDS), merges=None, normalizer=Normalizer(), markers=False)
    manifest = Manifest(("negative", "positive"), SINGLE_LABEL, (0.0, 0.0), branches)
    return Checkpoint(network, vocabulary, manifest)


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name, groups in {"pairs": [PAIRS], "triples": [PAIRS, TRIPLES]}.items():
        (folder / f"{name}.pt").write_bytes(checkpoint_bytes(hand_set(*groups)))
        model_file = export_model(load_checkpoint(folder / f"{name}.pt"), check_on=[]).file
        (folder / f"{name}.textcnn").write_bytes(model_file)
        model = textcnn.load(model_file)
        for text in (
            "it is bad, so it is not good at all",
            "it is good. yes, not bad.",
            "it is not very bad",
        ):
            print(f"{name}: logit {model.explain(text, label='positive').logit:+.0f} for {text!r}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
