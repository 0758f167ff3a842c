"""Recipes and models at toy size. These need the train extra."""

import tomllib
from functools import cache

from project import ticket_rows

from textcnn_training.examples import Examples
from textcnn_training.fit import fit
from textcnn_training.preparation import Plan
from textcnn_training.recipe import parse_recipe
from textcnn_training.run import Run

TOML = """
name = "toy"
precision = "int8"
tokenizer = { size = 400, markers = true }
embedding = { dimensions = 16 }
branches = [
    { width = 1, filters = 8 },
    { width = 3, filters = 8 },
    { width = 2, filters = 4, pooling = "mean", smoothing = 0.5 },
    { width = 3, filters = 4, depth = 2 },
    { width = 1, filters = "labels", activation = "none", pooling = "mean", smoothing = 1.0 },
]

[training]
epochs = 3
learning_rate = 0.01
dropout = 0.1
adversarial = 0.05
averaging = 0.3
gibberish = 0.2
"""


def recipe(**changes):
    return parse_recipe(tomllib.loads(TOML) | changes, "toy")


def examples(rows):
    several = isinstance(rows[0]["label"], list)
    labels = [tuple(row["label"]) if several else (row["label"],) for row in rows]
    return Examples([row["text"] for row in rows], labels, several)


@cache
def checkpoint():
    return fit(examples(ticket_rows(200)), None, Plan(recipe()), Run())[0]


def tiny_encoder(folder):
    """Save a real BERT with random weights, so that no test needs the network."""
    import torch
    import transformers

    words = " ".join(row["text"] for row in ticket_rows(200)).lower().replace(",", "").split()
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ",", *sorted(set(words)), "borrowed"]
    torch.manual_seed(0)
    sizes = {
        "hidden_size": 32,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "intermediate_size": 32,
    }
    transformers.BertModel(
        transformers.BertConfig(vocab_size=len(tokens), **sizes)
    ).save_pretrained(folder)
    transformers.BertTokenizer(
        vocab={token: at for at, token in enumerate(tokens)}
    ).save_pretrained(folder)
    return str(folder)
