"""For each token, the labels that it makes likely: a search for the best few scores only those."""

import numpy as np
import torch

from textcnn.data.sequences import Ids, Sequences
from textcnn.inference.backends.backend import Backend
from textcnn.inference.backends.choice import open_backend
from textcnn.model_file.contents import ModelFile
from textcnn.model_file.provenance import Search
from textcnn_training.corpus.augment import with_markers
from textcnn_training.network.reference import TextCNN, network_logits

_LENGTH = 48
# Of the logits of an empty text. Without this, common labels would fill every list.
_PRIOR_TAKEN_OFF = 0.5
_LOGITS_AT_ONCE = 2**24
_PLACES, _FEWEST_TEXTS, _MOST_TEXTS = 5, 200, 2000
_LEAST_AGREEMENT, _MOST_SCORE_ERROR = 0.95, 0.005


def with_shortlists(
    file: ModelFile, network: TextCNN, texts: list[str]
) -> tuple[ModelFile, Search | None]:
    """Give the file as it is, unless the shortlists are shown to do well on these texts."""
    if len(texts) < _FEWEST_TEXTS:
        return file, None
    listed = ModelFile(file.name, file.members, _shortlists(network, file.vocabulary.markers))
    kernel = open_backend(listed, listed.fastest_tokenizer(), "auto")
    if kernel.name != "native":
        return file, None
    search = _compared(kernel, texts[:: -(-len(texts) // _MOST_TEXTS)])
    return listed if search.approximate else file, search


def _shortlists(network: TextCNN, markers: tuple[int, int] | None) -> Ids:
    """A token's are the best labels for a text of that token alone."""
    lists, at_once = [], _LOGITS_AT_ONCE // network.head.out_features
    empty = Sequences(np.zeros(0, np.int32), np.zeros(1, np.int64))
    prior = network_logits(network, with_markers(empty, markers))
    for start in range(0, len(network.embedding), at_once):
        tokens = np.arange(start, min(start + at_once, len(network.embedding)), dtype=np.int32)
        alone = Sequences(tokens, np.ones(len(tokens), np.int64))
        logits = network_logits(network, with_markers(alone, markers))
        lists.append(logits.sub_(prior, alpha=_PRIOR_TAKEN_OFF).topk(_LENGTH).indices)
    return torch.cat(lists).to(torch.int32).numpy()


def _compared(kernel: Backend, texts: list[str]) -> Search:
    found, found_scores = kernel.top_k(texts, _PLACES, None)
    best, best_scores = Backend.top_k(kernel, texts, _PLACES, None)  # which scores all labels
    agreement = float((best[:, :, None] == found[:, None, :]).any(axis=2).mean())
    score_error = float(np.abs(found_scores - best_scores).mean())
    is_good = agreement >= _LEAST_AGREEMENT and score_error <= _MOST_SCORE_ERROR
    return Search(is_good, len(texts), round(agreement, 4), round(score_error, 5))
