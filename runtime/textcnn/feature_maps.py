"""Running `explain.onnx`: a text's feature maps, and the windows that win the pooling."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from textcnn.engine import Engine
from textcnn.pieces import cut_pieces, overlap_of
from textcnn.sequences import Floats, Ids, Indices


@dataclass(frozen=True)
class Pooling:
    """For every filter of every branch, in order: its pooled value, and its strongest window."""

    pooled: NDArray[np.float64]
    highest: NDArray[np.float64]
    winners: Indices  # the window's first token


def graph_outputs(engine: Engine, ids: Ids, names: list[str]) -> list[Floats]:
    """Return outputs of `explain.onnx`, weights among them, for ids that fit in one piece."""
    feed = {
        "input_ids": ids.astype(np.int64)[None],
        "padding_mask": np.ones((1, len(ids)), np.int64),
    }
    return list(engine.explainer().run(names, feed))


def stored_weights(engine: Engine, *names: str) -> list[Floats]:
    return graph_outputs(engine, np.zeros(1, np.int32), list(names))


def feature_maps(engine: Engine, ids: Ids) -> Iterator[list[Floats]]:
    """Yield, piece by piece, each branch's [windows, filters]: every counted window, once."""
    branches = engine.manifest.branches
    overlap = overlap_of(branches)
    names = [f"branch{position}.feature_map" for position in range(len(branches))]
    for number, piece in enumerate(cut_pieces([ids], overlap)):
        maps = []
        for branch, feature_map in zip(branches, graph_outputs(engine, piece, names), strict=True):
            field = branch.receptive_field
            last = len(piece) - field if len(piece) >= field else len(piece)
            maps.append(feature_map[0, overlap + 1 - field if number else 0 : last + 1])
        yield maps


def pool_windows(engine: Engine, ids: Ids) -> Pooling:
    branches = engine.manifest.branches
    filters = [branch.filters for branch in branches]
    highest, total = np.full(sum(filters), -np.inf), np.zeros(sum(filters))
    winners, seen = np.zeros(sum(filters), np.int64), np.zeros(sum(filters), np.int64)
    for maps in feature_maps(engine, ids):
        top = np.concatenate([each.max(axis=0) for each in maps])
        where = np.concatenate([each.argmax(axis=0) for each in maps])
        winners = np.where(top > highest, seen + where, winners)
        highest = np.maximum(highest, top)
        total += np.concatenate([each.sum(axis=0, dtype=np.float64) for each in maps])
        seen += np.repeat([len(each) for each in maps], filters)
    is_mean = np.repeat([branch.pooling == "mean" for branch in branches], filters)
    smoothing = np.repeat([branch.smoothing for branch in branches], filters)
    return Pooling(np.where(is_mean, total / (seen + smoothing), highest), highest, winners)
