"""The vocabulary in a `tokenizer.json`, and the reference encoding of one word."""

import json
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

from textcnn.tokenizing import noise, words
from textcnn.tokenizing.words import Normalizer

PAD, START, END, UNKNOWN = "<pad>", "<s>", "</s>", "<unk>"
BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]
_DROP_INVISIBLE = {"type": "Replace", "pattern": {"Regex": words.INVISIBLE_PATTERN}, "content": ""}
_DROP_NOISE = [
    {"type": "Replace", "pattern": {"Regex": noise.NOISE_PATTERN}, "content": " "},
    {"type": "Replace", "pattern": {"Regex": noise.STRETCH_PATTERN}, "content": ""},
]
_LOWERCASE = {"type": "Lowercase"}
_MARK_ENDS = {"type": "Replace", "pattern": {"Regex": words.WORD_END_PATTERN}, "content": " "}


def _steps(normalizer: Normalizer) -> list[dict[str, Any]]:
    steps: list[dict[str, Any]] = _DROP_NOISE * normalizer.drops_noise
    steps += [_DROP_INVISIBLE] * normalizer.drops_invisible
    steps.append({"type": "NFKC"})
    for letters, new in normalizer.folds:
        steps.append({"type": "Replace", "pattern": {"Regex": f"[{letters}]"}, "content": new})
    if normalizer.lowercase:
        sigma = {"type": "Replace", "pattern": {"String": "ς"}, "content": "\u03c3"}
        steps += [_LOWERCASE, sigma]
    return steps


def _normalizer_of(steps: list[dict[str, Any]]) -> Normalizer:
    folds = tuple(
        (step["pattern"]["Regex"][1:-1], step["content"])
        for step in steps
        if step.get("content")
        and "Regex" in step["pattern"]
        and step not in (_MARK_ENDS, *_DROP_NOISE)
    )
    letters = "".join(letters for letters, _ in folds)
    replacements = "".join(new for _, new in folds)
    # So the order of the steps does not matter, and no letter is a sign of the pattern's own.
    are_apart = len(set(letters)) == len(letters) and set(letters).isdisjoint(replacements)
    are_plain = not any(map(str.isascii, letters)) and replacements.isprintable()
    if not (are_apart and are_plain) or any(not old or len(new) > 2 for old, new in folds):
        raise ValueError('unsupported "normalizer"')
    return Normalizer(_LOWERCASE in steps, _DROP_INVISIBLE in steps, folds, _DROP_NOISE[0] in steps)


def pipeline(
    normalizer: Normalizer, markers: tuple[int, int] | None, *, marks_ends: bool = False
) -> dict[str, Any]:
    """Return all of a `tokenizer.json` but its model: the part that the format fixes."""
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [],
        "normalizer": {
            "type": "Sequence",
            "normalizers": _steps(normalizer) + [_MARK_ENDS] * marks_ends,
        },
        "pre_tokenizer": {
            "type": "Split",
            "pattern": {"Regex": words.MARKED_WORD_PATTERN if marks_ends else words.WORD_PATTERN},
            "behavior": "Removed",
            "invert": True,
        },
        "post_processor": _template(markers) if markers else None,
        "decoder": None,
    }


def _template(markers: tuple[int, int]) -> dict[str, Any]:
    start, end = ({"SpecialToken": {"id": name, "type_id": 0}} for name in (START, END))
    first, second = ({"Sequence": {"id": name, "type_id": 0}} for name in "AB")
    return {
        "type": "TemplateProcessing",
        "single": [start, first, end],
        "pair": [start, first, second, end],
        "special_tokens": {
            name: {"id": name, "ids": [id_], "tokens": [name]}
            for name, id_ in zip((START, END), markers, strict=True)
        },
    }


@dataclass(frozen=True)
class Vocabulary:
    """Tokens and merges. With `unknown` set, words are looked up whole and never split."""

    ids: dict[str, int]
    tokens: list[str]  # in the order of their ids
    merges: dict[int, int]  # left << 32 | right  ->  rank << 32 | merged
    byte_ids: tuple[int, ...]
    unknown: int | None
    normalizer: Normalizer
    markers: tuple[int, int] | None
    marks_ends: bool = False

    @cached_property
    def bare_tokens(self) -> list[str]:
        """The tokens without their marks of a word's end."""
        return [token.removesuffix(" ") for token in self.tokens]

    @classmethod
    def from_json(cls, source: str | bytes) -> Self:
        """Parse a `tokenizer.json`; raise ValueError, KeyError or TypeError if it is not ours."""
        file = json.loads(source)
        model = file["model"]
        ids = model["vocab"]
        steps = file["normalizer"]["normalizers"]
        normalizer, marks_ends = _normalizer_of(steps), _MARK_ENDS in steps
        markers = (ids[START], ids[END]) if file["post_processor"] else None
        for key, expected in pipeline(normalizer, markers, marks_ends=marks_ends).items():
            if file[key] != expected:
                raise ValueError(f'unsupported "{key}"')
        if sorted(ids.values()) != list(range(len(ids))):
            raise ValueError("the token ids have gaps")
        tokens = sorted(ids, key=ids.__getitem__)
        if model["type"] == "WordLevel":
            return cls(ids, tokens, {}, (), ids[UNKNOWN], normalizer, markers, marks_ends)
        merges = {
            ids[left] << 32 | ids[right]: rank << 32 | ids[left + right]
            for rank, (left, right) in enumerate(model["merges"])
        }
        byte_ids = tuple(ids[name] for name in BYTE_TOKENS)
        return cls(ids, tokens, merges, byte_ids, None, normalizer, markers, marks_ends)

    def encode_word(self, word: str) -> list[int]:
        """Return the ids of one normalised word."""
        word = words.with_end_mark(word) if self.marks_ends else word
        if word in self.ids:
            return [self.ids[word]]
        if self.unknown is not None:
            return [self.unknown]
        ids: list[int] = []
        for character in word:
            if character in self.ids:
                ids.append(self.ids[character])
            else:
                ids.extend(self.byte_ids[byte] for byte in character.encode())
        while mergeable := [
            (merge, at)
            for at, (left, right) in enumerate(pairwise(ids))
            if (merge := self.merges.get(left << 32 | right)) is not None
        ]:
            merge, at = min(mergeable)
            ids[at : at + 2] = [merge & 0xFFFFFFFF]
        return ids
