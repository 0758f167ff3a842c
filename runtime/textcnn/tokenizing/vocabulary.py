"""The vocabulary in a `tokenizer.json`, and the reference encoding of one word."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

from textcnn.tokenizing import words

PAD, START, END, UNKNOWN = "<pad>", "<s>", "</s>", "<unk>"
BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]
_DROP_INVISIBLE = {"type": "Replace", "pattern": {"Regex": words.INVISIBLE_PATTERN}, "content": ""}
_LOWERCASE = {"type": "Lowercase"}


def pipeline(
    lowercase: bool, markers: tuple[int, int] | None, *, drops_invisible: bool = True
) -> dict[str, Any]:
    """Return all of a `tokenizer.json` but its model: the part that the format fixes."""
    steps: list[dict[str, Any]] = [_DROP_INVISIBLE] if drops_invisible else []
    steps.append({"type": "NFKC"})
    if lowercase:
        sigma = {"type": "Replace", "pattern": {"String": "ς"}, "content": "\u03c3"}
        steps += [_LOWERCASE, sigma]
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [],
        "normalizer": {"type": "Sequence", "normalizers": steps},
        "pre_tokenizer": {
            "type": "Split",
            "pattern": {"Regex": words.WORD_PATTERN},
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
    lowercase: bool
    markers: tuple[int, int] | None
    drops_invisible: bool  # from format 2 on

    @classmethod
    def from_json(cls, source: str | bytes) -> Self:
        """Parse a `tokenizer.json`; raise ValueError, KeyError or TypeError if it is not ours."""
        file = json.loads(source)
        model = file["model"]
        ids = model["vocab"]
        steps = file["normalizer"]["normalizers"]
        lowercase, drops_invisible = _LOWERCASE in steps, _DROP_INVISIBLE in steps
        markers = (ids[START], ids[END]) if file["post_processor"] else None
        for key, expected in pipeline(lowercase, markers, drops_invisible=drops_invisible).items():
            if file[key] != expected:
                raise ValueError(f'unsupported "{key}"')
        if sorted(ids.values()) != list(range(len(ids))):
            raise ValueError("the token ids have gaps")
        tokens = sorted(ids, key=ids.__getitem__)
        if model["type"] == "WordLevel":
            return cls(ids, tokens, {}, (), ids[UNKNOWN], lowercase, markers, drops_invisible)
        merges = {
            ids[left] << 32 | ids[right]: rank << 32 | ids[left + right]
            for rank, (left, right) in enumerate(model["merges"])
        }
        byte_ids = tuple(ids[name] for name in BYTE_TOKENS)
        return cls(ids, tokens, merges, byte_ids, None, lowercase, markers, drops_invisible)

    @property
    def format_version(self) -> int:
        return 2 if self.drops_invisible else 1

    def normalize(self, text: str) -> str:
        return words.normalize(text, self.lowercase, drops_invisible=self.drops_invisible)

    def normalized_blocks(self, text: str) -> Iterator[str]:
        return words.normalized_blocks(text, self.lowercase, drops_invisible=self.drops_invisible)

    def joins_previous(self, character: str) -> bool:
        return words.joins_previous(character, drops_invisible=self.drops_invisible)

    def encode_word(self, word: str) -> list[int]:
        """Return the ids of one normalised word."""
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
