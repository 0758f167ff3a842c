"""Misspelling rows afresh in each epoch, so that a word's pieces learn what the word means."""

import string
import unicodedata

import numpy as np

from textcnn.data.sequences import Indices, Sequences
from textcnn.tokenizing.tokenizer import Tokenizer
from textcnn.tokenizing.vocabulary import Vocabulary
from textcnn_training.corpus.augment import without_markers
from textcnn_training.corpus.vocabulary import is_a_word

_SHORTEST_WORD = 3
_MOST_WORDS = 0.6  # the share of its words that the most careless row gets wrong
_MOST_SLIPS_A_ROW = 12  # on average; a long text keeps enough right words in any case
_WITHOUT_ACCENTS = 0.3  # of the misspelt rows


def without_accents(word: str) -> str:
    """Only the accents of Latin, Greek and Cyrillic; in other scripts a mark is a letter."""
    parts = unicodedata.normalize("NFD", word)
    return "".join(part for part in parts if not "\u0300" <= part <= "\u036f")


def slipped(word: str, kind: float, place: float, pick: float) -> str:
    """Make one slip of the fingers. The three numbers, each from 0 to 1, choose it."""
    at = int(place * len(word))
    letters = string.ascii_lowercase if word.isascii() else word
    before, letter, after = word[:at], word[at], word[at + 1 :]
    stray = letters[int(pick * len(letters))]
    if kind < 0.22:
        return before + after
    if kind < 0.42:
        return before + 2 * letter + after
    if kind < 0.64:
        return before + after[0] + letter + after[1:] if after else word[:-2] + letter + word[-2]
    if kind < 0.9:
        return before + stray + after
    return before + letter + (stray if kind < 0.97 else " ") + after


class Misspeller:
    """Works on ids, so that it also serves splices and the rows that a teacher labelled."""

    def __init__(self, vocabulary: Vocabulary, tokenizer: Tokenizer) -> None:
        self._tokenizer, self._tokens = tokenizer, vocabulary.bare_tokens
        self._markers = vocabulary.markers
        words = [token if is_a_word(token) else "" for token in self._tokens]
        self._can_slip = np.array([len(word) >= _SHORTEST_WORD for word in words])
        self._has_accent = np.array(
            [without_accents(word) != unicodedata.normalize("NFD", word) for word in words]
        )

    def misspelt(self, rows: Sequences, share: float, random: np.random.Generator) -> Sequences:
        """Return the same rows, with mistakes in this share of them."""
        is_careless = random.random(len(rows)) < share
        most = np.minimum(_MOST_WORDS, 2 * _MOST_SLIPS_A_ROW / np.maximum(rows.lengths, 1))
        chances = np.repeat(is_careless * most * random.uniform(0.2, 1, len(rows)), rows.lengths)
        slips = self._can_slip[rows.ids] & (random.random(len(rows.ids), np.float32) < chances)
        omits_accents = is_careless & (random.random(len(rows)) < _WITHOUT_ACCENTS)
        bare = self._has_accent[rows.ids] & np.repeat(omits_accents, rows.lengths) & ~slips

        draws = random.random((int(slips.sum()), 3)).tolist()
        slipping = zip(rows.ids[slips].tolist(), draws, strict=True)
        words = [slipped(self._tokens[id_], *draw) for id_, draw in slipping]
        words += [without_accents(self._tokens[id_]) for id_ in rows.ids[bare].tolist()]
        markers = self._markers
        pieces = without_markers(self._tokenizer.encode_batch(words), markers)
        places = np.concatenate([np.flatnonzero(slips), np.flatnonzero(bare)])
        return _replaced(rows, places, pieces)


def _replaced(rows: Sequences, places: Indices, pieces: Sequences) -> Sequences:
    """Put several ids in the place of one, at each of these places of the flat array."""
    is_kept, before = np.ones(len(rows.ids), bool), np.repeat(places, pieces.lengths)
    is_kept[places] = False
    ids = np.insert(rows.ids, before, pieces.ids)[np.insert(is_kept, before, True)]
    row_of_place = np.searchsorted(rows.starts, places, side="right") - 1
    added = np.bincount(row_of_place, pieces.lengths - 1, len(rows)).astype(np.int64)
    return Sequences(ids, rows.lengths + added)
