"""The encoder's vector of each text, made a few at a time and kept on disk."""

import hashlib
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch.nn import functional

from textcnn.data.sequences import Flags, Floats, Indices
from textcnn.tokenizing.words import without_surrogates
from textcnn_labelling.pile import KEY_BYTES, Pile
from textcnn_training.pretrained.encoder import Encoder

_LONGEST_READ = 8000  # characters; the encoder reads fewer


class Vectors:
    def __init__(self, pile: Pile, encoder: Encoder, folder: Path | None) -> None:
        self._pile, self._encoder, self._lock = pile, encoder, threading.Lock()
        size = encoder.model.config.hidden_size
        self.of_texts = np.zeros((len(pile), size), np.float32)
        self.is_ready = np.zeros(len(pile), bool)
        self._of_phrases: dict[str, Floats] = {}
        self._record = np.dtype([("key", f"V{KEY_BYTES}"), ("vector", "<f2", size)])
        name = hashlib.sha256(f"{encoder.name} {size}".encode()).hexdigest()[:16]
        self._path = folder and folder / f"{name}.vectors"
        if self._path and self._path.exists():
            self._load(self._path)

    @property
    def ready(self) -> Indices:
        """The texts that have a vector, in the pile's random order."""
        order = self._pile.random_order
        return order[self.is_ready[order]]

    def encode(self, places: Indices) -> None:
        if not len(places := places[~self.is_ready[places]]):
            return
        records = np.empty(len(places), self._record)
        records["key"] = [bytes.fromhex(self._pile.keys[at]) for at in places]
        records["vector"] = self._embedded([self._pile.texts[at] for at in places])
        self.of_texts[places], self.is_ready[places] = records["vector"], True
        if self._path:
            with self._lock, suppress(OSError), self._path.open("ab") as stream:  # only a cache
                stream.truncate(stream.tell() - stream.tell() % self._record.itemsize)
                stream.write(records.tobytes())

    def of_phrases(self, phrases: list[str]) -> Floats:
        if new := [each for each in dict.fromkeys(phrases) if each not in self._of_phrases]:
            self._of_phrases |= zip(new, self._embedded(new), strict=True)
        vectors = np.array([self._of_phrases[each] for each in phrases], np.float32)
        return vectors.reshape(len(phrases), self.of_texts.shape[1])

    def _embedded(self, texts: list[str]) -> Floats:
        texts = [without_surrogates(text[:_LONGEST_READ]) for text in texts]
        with self._lock:  # the tokenizer is not for two threads
            return functional.normalize(self._encoder.embed(texts, "reading the texts")).numpy()

    def _load(self, path: Path) -> None:
        records = np.fromfile(path, self._record, path.stat().st_size // self._record.itemsize)
        places = np.array(
            [self._pile.place_of.get(bytes(key).hex(), -1) for key in records["key"]], int
        )
        self.of_texts[places[places >= 0]] = records["vector"][places >= 0]
        self.is_ready[places[places >= 0]] = True


@dataclass(frozen=True)
class Features:
    """The vectors of one encoder, or of two side by side."""

    parts: tuple[Vectors, ...]
    centres: tuple[Floats, ...] | None = None  # some encoders put all texts close together

    @classmethod
    def centred(cls, vectors: Vectors, places: Indices) -> Self:
        vectors.encode(places)
        return cls((vectors,), (vectors.of_texts[places].mean(axis=0),))

    def __add__(self, other: "Features") -> "Features":
        return Features(self.parts + other.parts, (*(self.centres or ()), *(other.centres or ())))

    @property
    def is_ready(self) -> Flags:
        return np.asarray(np.all([part.is_ready for part in self.parts], axis=0))

    def of_texts(self, places: Indices) -> Floats:
        for part in self.parts:
            part.encode(places)
        return self._joined([part.of_texts[places] for part in self.parts])

    def of_phrases(self, phrases: list[str]) -> Floats:
        return self._joined([part.of_phrases(phrases) for part in self.parts])

    def _joined(self, vectors: list[Floats]) -> Floats:
        if self.centres is None:
            return vectors[0]
        parts = (
            torch.from_numpy(it - centre) for it, centre in zip(vectors, self.centres, strict=True)
        )
        return functional.normalize(torch.cat(list(map(functional.normalize, parts)), 1)).numpy()
