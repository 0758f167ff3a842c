"""Groups of similar texts, and the phrases that tell each from the others."""

import math
import warnings
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from sklearn.cluster import KMeans

from textcnn.data.sequences import Floats, Indices
from textcnn.tokenizing.words import WORD, is_letter, normalize

_MOST_GROUPS, _TEXTS_A_GROUP = 100, 15
_PHRASES, _CHARACTERS_READ = 4, 1000


@dataclass(frozen=True)
class Group:
    places: Indices  # the most typical first
    phrases: list[str]


def clusters(vectors: Floats, places: Indices, count: int) -> list[Indices]:
    """Return the places in each k-means cluster, nearest its centre first; the largest first."""
    if len(places) <= count:
        return list(places.reshape(-1, 1))
    with warnings.catch_warnings(action="ignore"):  # about texts with equal vectors
        means = KMeans(count, n_init=1, max_iter=25, random_state=0).fit(vectors[places])
    offsets = vectors[places] - means.cluster_centers_[means.labels_]
    order = np.argsort(np.square(offsets).sum(axis=1), kind="stable")
    found = (places[order[means.labels_[order] == each]] for each in range(count))
    return sorted(filter(len, found), key=len, reverse=True)


def find_groups(texts: list[str], vectors: Floats, places: Indices) -> list[Group]:
    found = clusters(vectors, places, min(len(places) // _TEXTS_A_GROUP + 2, _MOST_GROUPS))
    counts = [Counter(each for at in own for each in _phrases_in(texts[at])) for own in found]
    in_all = Counter[str]()
    for own in counts:
        in_all.update(own)
    return [
        Group(members, _telling(own, in_all, share=len(members) / len(places)))
        for members, own in zip(found, counts, strict=True)
    ]


def _phrases_in(text: str) -> set[str]:
    words = WORD.findall(normalize(text[:_CHARACTERS_READ]))
    words = [word if word[0].isalpha() else "" for word in words]
    pairs = (
        left + " " * is_letter(left[-1]) + right
        for left, right in pairwise(words)
        if left and right
    )
    return {*(word for word in words if len(word) > 2), *pairs}


def _telling(own: Counter[str], in_all: Counter[str], *, share: float) -> list[str]:
    def strength(phrase: str) -> tuple[float, str]:
        lift = own[phrase] / (share * (in_all[phrase] + 2))
        return own[phrase] * math.log(lift), phrase

    chosen: list[str] = []
    for phrase in sorted(own, key=strength, reverse=True)[: 10 * _PHRASES]:
        if not any(phrase in other or other in phrase for other in chosen):
            chosen.append(phrase)
    return chosen[:_PHRASES]
