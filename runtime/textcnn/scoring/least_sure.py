"""The rows most worth labelling next: unsure, spread over the labels, and unlike one another."""

import math
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from textcnn.data.sequences import Doubles, Floats
from textcnn.data.task import SINGLE_LABEL
from textcnn.model_file.manifest import Manifest
from textcnn.scoring.selection import Position
from textcnn.tokenizing.words import WORD, normalize

MOST_ROWS = 100_000
_CANDIDATES_A_ROW = 10
_FEWEST_CANDIDATES = 2000
_NEAR_COPY = 0.6  # the share of their parts that two texts have in common
_MOST_CHARACTERS = 1000
_DIGITS = re.compile(r"\d+")
# MinHash: texts that agree on all the hashes of some band are compared in full.
_BANDS, _BAND_SIZE = 20, 3
_MULTIPLIERS = np.array(
    [zlib.crc32(bytes([at])) | 1 for at in range(_BANDS * _BAND_SIZE)], np.uint32
)


@dataclass(frozen=True, order=True)
class Candidate:
    margin: float
    position: Position
    label: int = field(compare=False)
    text: str = field(compare=False)  # what is left of it for comparing


def margins(scores: Floats, manifest: Manifest) -> Doubles:
    """Tell how far each row's scores are from giving another answer."""
    if manifest.task != SINGLE_LABEL:
        return np.asarray(np.abs(scores - np.array(manifest.thresholds)).min(axis=1))
    own = np.array(manifest.own_thresholds or [None] * len(manifest.labels), np.float64)
    has_own = ~np.isnan(own)
    to_own = np.abs(scores[:, has_own] - own[has_own]).min(axis=1, initial=1)
    rivals = np.sort(scores[:, ~has_own], axis=1)
    between = rivals[:, -1] - rivals[:, -2] if rivals.shape[1] > 1 else 1
    return np.asarray(np.minimum(to_own, between))


def candidates_for(wanted: int) -> int:
    return max(_CANDIDATES_A_ROW * wanted, _FEWEST_CANDIDATES)


def comparable(text: str) -> str:
    """Texts that differ only in their numbers, case or punctuation are copies."""
    words = WORD.findall(normalize(_DIGITS.sub("0", text[:_MOST_CHARACTERS])))
    return " ".join([word for word in words if word[0].isalnum()] or words)


def choose_rows(batches: Iterable[list[Candidate]], *, wanted: int, labels: int) -> list[Position]:
    """Return the chosen rows in the input's order; fewer, if the candidates are near-copies."""
    candidates = _least_sure(batches, candidates_for(wanted))
    chosen, of_label, seen = list[Position](), Counter[int](), _NearCopies()
    for most_a_label in (math.ceil(2 * wanted / labels), wanted):
        passed_over = []
        for each in candidates:
            if len(chosen) == wanted:
                break
            if of_label[each.label] >= most_a_label:
                passed_over.append(each)
            elif seen.admit(each.text):
                chosen.append(each.position)
                of_label[each.label] += 1
        candidates = passed_over
    return sorted(chosen)


def _least_sure(batches: Iterable[list[Candidate]], most: int) -> list[Candidate]:
    """Copies count once, so that a flood of one text cannot crowd out the rest."""
    by_text: dict[str, Candidate] = {}
    for batch in batches:
        for each in batch:
            by_text[each.text] = min(each, by_text.get(each.text, each))
        if len(by_text) > 2 * most:
            by_text = {each.text: each for each in sorted(by_text.values())[:most]}
    return sorted(by_text.values())[:most]


class _NearCopies:
    def __init__(self) -> None:
        self._buckets: dict[bytes, list[set[int]]] = defaultdict(list)

    def admit(self, text: str) -> bool:
        """Remember a text, unless it is a near-copy of one that was admitted."""
        runs = (text[at : at + 4] for at in range(max(len(text) - 3, 1)))  # of letters: any script
        parts = {zlib.crc32(run.encode()) for run in runs}
        hashes = (np.fromiter(parts, np.uint32)[:, None] * _MULTIPLIERS).min(axis=0)
        bands = [self._buckets[band.tobytes()] for band in hashes.reshape(_BANDS, _BAND_SIZE)]
        for other in {id(each): each for band in bands for each in band[-50:]}.values():
            if len(parts & other) >= _NEAR_COPY * len(parts | other):
                return False
        for band in bands:
            band.append(parts)
        return True
