"""The rows that teach most: at first one of each kind, and later the kinds that are in doubt."""

import numpy as np

from textcnn.data.sequences import Floats, Indices
from textcnn_labelling.groups import clusters
from textcnn_labelling.suggestions import Suggester

FIRST_ROWS, ROWS_A_ROUND = 100, 25
MOST_CONSIDERED = 10_000
_CANDIDATES_A_ROW = 20


def rows_to_label(
    vectors: Floats, open_places: Indices, count: int, suggester: Suggester | None
) -> list[int]:
    """`open_places` are in random order. Without a suggester, the rows are just the most varied."""
    candidates = open_places[: max(MOST_CONSIDERED, 4 * count)]
    if suggester and len(candidates):
        least_sure = np.argsort(suggester.margins(candidates), kind="stable")
        candidates = candidates[least_sure[: _CANDIDATES_A_ROW * count]]
    centres = [int(members[0]) for members in clusters(vectors, candidates, count)]
    return list(dict.fromkeys([*centres, *candidates[: 2 * count].tolist()]))[:count]
