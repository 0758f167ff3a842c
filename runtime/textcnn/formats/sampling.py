"""An even sample of a stream of texts, in bounded memory."""

import random
from collections.abc import Iterable
from dataclasses import dataclass

MOST_TEXTS = 100_000
_MOST_CHARACTERS = 16_000  # of each: more than training reads


@dataclass(frozen=True)
class Sample:
    texts: list[str]
    seen: int


def sample_texts(texts: Iterable[str], *, seed: int, most: int = MOST_TEXTS) -> Sample:
    """Reservoir sampling. A stream that fits is kept whole, in its order."""
    chance, seen = random.Random(seed), 0
    kept: list[str] = []
    for seen, text in enumerate(texts, 1):
        if seen <= most:
            kept.append(text[:_MOST_CHARACTERS])
        elif (place := chance.randrange(seen)) < most:
            kept[place] = text[:_MOST_CHARACTERS]
    return Sample(kept, seen)
