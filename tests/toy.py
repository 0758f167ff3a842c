"""Recipes and models at toy size. These need the train extra."""

import tomllib
from functools import cache

from project import ticket_rows

from textcnn.data.examples import Examples
from textcnn.data.task import MULTI_LABEL, SINGLE_LABEL
from textcnn.tokenizing.native import fastest_tokenizer
from textcnn.tokenizing.vocabulary import Vocabulary
from textcnn_training.corpus.sources import Sources
from textcnn_training.fit import fit
from textcnn_training.network.reference import network_logits
from textcnn_training.options import TrainingOptions
from textcnn_training.recipe import load_recipe, parse_recipe
from textcnn_training.run import TrainingRun

TOML = """
name = "toy"
precision = "int8"
tokenizer = { size = 400, markers = true }
embedding = { dimensions = 16 }
branches = [
    { width = 1, filters = 8 },
    { width = 3, filters = 8 },
    { width = 1, filters = "labels", activation = "none", pooling = "mean", smoothing = 1.0 },
]

[training]
epochs = 3
learning_rate = 0.01
dropout = 0.1
averaging = 0.3
gibberish = 0.2
"""
# Those that the kernel leaves to ONNX Runtime.
OTHER_BRANCHES = [
    {"width": 2, "filters": 4, "pooling": "mean", "smoothing": 0.5},
    {"width": 3, "filters": 4, "depth": 2},
]


def recipe(**changes):
    return parse_recipe(tomllib.loads(TOML) | changes, "toy")


def examples(rows):
    several = any(isinstance(row["label"], list) for row in rows)
    labels = [tuple(row["label"]) if several else (row["label"],) for row in rows]
    return Examples([row["text"] for row in rows], labels, MULTI_LABEL if several else SINGLE_LABEL)


def shrunk(name, epochs=2):
    """Return a shipped recipe with all its parts, at a size that trains in seconds."""
    settings = load_recipe(name).model_dump()
    settings["embedding"]["dimensions"] = 12
    settings["training"] |= {"epochs": epochs, "learning_rate": 0.01}
    settings["branches"] = [branch | {"filters": 6} for branch in settings["branches"]]
    if name in ("good", "best"):
        settings["distillation"] |= {"frozen_tokens": 3000}
    if name == "best":
        settings["distillation"] |= {"encoder_tokens": 3000, "transfer_tokens": 30_000}
    return parse_recipe(settings, name)


def but(recipe, **training):
    return recipe.model_copy(update={"training": recipe.training.but(**training)})


def fitted(rows, recipe, *, valid=None, unlabeled=(), seed=0, run=None, **options):
    """`rows` are dictionaries, or examples."""
    labelled = rows if isinstance(rows, Examples) else examples(rows)
    sources = Sources(labelled, list(unlabeled), valid and examples(valid))
    return fit(sources, TrainingOptions(recipe, **options), run or TrainingRun(seed)).checkpoint


def accuracy(checkpoint, rows):
    best = scores(checkpoint, [row["text"] for row in rows]).argmax(dim=1).tolist()
    labels = checkpoint.manifest.labels
    return sum(labels[at] == row["label"] for at, row in zip(best, rows, strict=True)) / len(rows)


@cache
def checkpoint():
    return fitted(ticket_rows(200), recipe())


def scores(checkpoint, texts):
    sequences = fastest_tokenizer(Vocabulary.from_json(checkpoint.tokenizer_json)).encode_batch(
        texts
    )
    return network_logits(checkpoint.network, sequences).softmax(dim=1)


def tiny_encoder(folder, synonyms=None, positions=1):
    """Save a real BERT with random weights, so that no test needs the network.

    Each key of `synonyms` is a further word, with the embedding of its value. With `positions` at 0
    it reads a bag of words, so that texts which share words lie close together.
    """
    import torch
    import transformers

    words = " ".join(row["text"] for row in ticket_rows(200)).lower().replace(",", "").split()
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ",", *sorted(set(words)), "borrowed"]
    tokens += synonyms or []
    torch.manual_seed(0)
    sizes = {
        "hidden_size": 32,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "intermediate_size": 32,
    }
    model = transformers.BertModel(transformers.BertConfig(vocab_size=len(tokens), **sizes))
    embedding = model.get_input_embeddings().weight.data
    model.embeddings.position_embeddings.weight.data *= positions
    for word, known in (synonyms or {}).items():
        embedding[tokens.index(word)] = embedding[tokens.index(known)]
    model.save_pretrained(folder)
    transformers.BertTokenizer(
        vocab={token: at for at, token in enumerate(tokens)}
    ).save_pretrained(folder)
    return str(folder)
