"""Normalising a text and splitting it into words, as the model format fixes them."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from textcnn.tokenizing.noise import without_noise

MAX_WORD = 64
BLOCK = 8192

# Explicit ranges, because \w and \s differ between regex engines and Unicode versions.
_SPACE = "\\x00-\\x20\\x7f-\xa0\u1680\u2000-\u200b\u2028\u2029\u202f\u205f\u3000\ufeff"
_LETTER = (
    "0-9A-Za-z\xc0-\xd6\xd8-\xf6\xf8-\u0588\u058b-\u060b\u060e-\u061a\u0620-\u06d3\u06d5-\u0963"
    "\u0966-\u135f\u1369-\u167f\u1681-\u1fff\u2c00-\u2dff\u3041-\u30fa\u30fc-\u30ff"
    "\ua000-\ud7a3\U00010000-\U0001efff"
)
WORD_PATTERN = f"[{_LETTER}]{{1,{MAX_WORD}}}|[^{_SPACE}]"
WORD = re.compile(WORD_PATTERN)
# Some vocabularies tell a word's last token from the same letters within a word, by a space.
WORD_END_PATTERN = f"(?<=[{_LETTER}])(?![{_LETTER}])"
MARKED_WORD_PATTERN = f"[{_LETTER}]{{{MAX_WORD}}}|[{_LETTER}]+ |[^{_SPACE}]"
# Soft hyphens, zero-width spaces, word joiners and direction marks. Not U+200C and U+200D, which
# change the meaning of Persian, Indic scripts and emoji.
INVISIBLE_PATTERN = "[\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff]"
_INVISIBLE = re.compile(INVISIBLE_PATTERN)
_SURROGATE = re.compile("[\ud800-\udfff]")


def without_surrogates(text: str) -> str:
    """Replace lone surrogates, which no encoding can hold, by U+FFFD."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def without_invisible(text: str) -> str:
    return text if text.isascii() else _INVISIBLE.sub("", text)


@dataclass(frozen=True)
class Normalizer:
    """NFKC and, if asked, a lower-casing that ignores a letter's place in its word."""

    lowercase: bool = True
    drops_invisible: bool = True  # from format 2 on
    folds: tuple[tuple[str, str], ...] = ()  # some letters, and what stands for each of them
    drops_noise: bool = False  # from format 4 on; see `cleaned`

    def cleaned(self, text: str) -> str:
        """This needs the whole text, so it comes first. Parts of the result can be normalised."""
        return without_noise(text) if self.drops_noise else text

    @cached_property
    def folded_letters(self) -> dict[int, str]:
        return {ord(letter): new for letters, new in self.folds for letter in letters}

    def __call__(self, text: str) -> str:
        if not text.isascii():
            text = without_invisible(text) if self.drops_invisible else text
            text = unicodedata.normalize("NFKC", without_surrogates(text))
            text = text.translate(self.folded_letters) if self.folds else text
        return text.lower().replace("ς", "\u03c3") if self.lowercase else text

    def joins_previous(self, character: str) -> bool:
        """Tell whether normalising may merge or swap this character with the one before it."""
        if self.drops_invisible and _INVISIBLE.match(character):
            return True  # since what follows it may
        first = unicodedata.normalize("NFKD", character)[0]
        return (
            unicodedata.category(first)[0] == "M"
            or "\u1160" <= first <= "\u11ff"  # Hangul vowels and finals
            or first == "\U00016d67"  # the one other letter that composes
        )

    def blocks(self, text: str) -> Iterator[str]:
        """Normalise a long text in blocks that split into the same words as the whole would.

        NFKC can make a text 18 times longer, so the whole is never held at once.
        """
        text = self.cleaned(text)
        text = without_invisible(text) if self.drops_invisible else text
        start, carried = 0, ""
        while start < len(text):
            end = start + BLOCK
            if end >= len(text):
                yield carried + self(text[start:])
                return
            cuts = range(end, end - MAX_WORD, -1)
            end = next((at for at in cuts if not self.joins_previous(text[at])), end)
            block = carried + self(text[start:end])
            cut = _last_word_start(block)
            yield block[:cut]
            start, carried = end, block[cut:]


normalize = Normalizer()  # for comparing texts, whatever the model


@lru_cache(4096)
def is_letter(character: str) -> bool:
    """Tell whether the character continues a word, rather than standing alone or separating."""
    return WORD.fullmatch(character * 2) is not None


def with_end_mark(word: str) -> str:
    """A word of the greatest length may be a part of a longer one, and gets none."""
    return f"{word} " if len(word) < MAX_WORD and is_letter(word[0]) else word


def _last_word_start(block: str) -> int:
    # Splitting may restart after any space; without one, it has to count from the beginning.
    start = block.rfind(" ") + 1
    if not is_letter(block[-1]):
        return len(block)
    return len(block) - len(WORD.findall(block, start)[-1])
