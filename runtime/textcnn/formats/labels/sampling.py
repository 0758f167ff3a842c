"""An even sample of a stream of texts, in bounded memory."""

import random
from collections.abc import Collection, Iterable

MOST_TEXTS = 100_000
_MOST_CHARACTERS = 16_000  # of each: more than a teacher reads


class TextSample:
    """Reservoir sampling. A stream that fits is kept whole, in its order."""

    def __init__(self, *, seed: int, most: int = MOST_TEXTS) -> None:
        self.texts: list[str] = []
        self.seen = 0
        self._chance, self._most = random.Random(seed), most

    def add(self, texts: Iterable[str]) -> None:
        for text in filter(str.strip, texts):
            self.seen += 1
            if self.seen <= self._most:
                self.texts.append(text[:_MOST_CHARACTERS])
            elif (place := self._chance.randrange(self.seen)) < self._most:
                self.texts[place] = text[:_MOST_CHARACTERS]

    def texts_but(self, withheld: Collection[str]) -> list[str]:
        """Letter case and spacing make no text another."""
        keys = {_key(text[:_MOST_CHARACTERS]) for text in withheld}
        return [text for text in self.texts if _key(text) not in keys] if keys else self.texts


def _key(text: str) -> str:
    return " ".join(text.casefold().split())
