"""The model of `-m`: its labels come first, and its sure answers start the suggestions."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from textcnn.data.labels import label_name, loose_name
from textcnn.data.sequences import Floats, Indices
from textcnn.data.task import MULTI_LABEL, NUMERIC
from textcnn.errors import InputError
from textcnn.formats.labels.label_list import MOST_LABELS
from textcnn.inference.engine import load_engine
from textcnn.storage.output_file import write_file
from textcnn_labelling.answers import Answer, Answers

_COPY = "teacher.textcnn"
_SURE, _MOST_TEXTS_TAUGHT = 0.8, 2000


class OldModel:
    def __init__(self, path: Path) -> None:
        self.path, self._engine = path, load_engine(path)
        self.name = self._engine.file.model_name
        self.manifest = self._engine.manifest
        if self.manifest.task == NUMERIC or len(self.manifest.labels) > MOST_LABELS:
            raise InputError(f"{path}: labelling needs a model of up to {MOST_LABELS:,} labels.")
        self.names = list(map(label_name, self.manifest.labels))
        self.gives_several = self.manifest.task == MULTI_LABEL

    def has(self, name: str) -> bool:
        return loose_name(name) in map(loose_name, self.names)

    def kept_in(self, folder: Path) -> "OldModel":
        """Copy it there, so that a later start needs no -m."""
        file = self._engine.file
        copy = file.written(replace(file.manifest, name=self.name))
        write_file(folder / _COPY, copy, force=True)
        return OldModel(folder / _COPY)

    def sureness(self, texts: list[str], places: Indices) -> Floats:
        return self._engine.top_k([texts[at] for at in places], 1)[1][:, 0]

    def sure_answers(
        self, texts: list[str], places: Indices, answers: Answers
    ) -> dict[int, Answer]:
        places = places[:_MOST_TEXTS_TAUGHT]
        scores = self._engine.score([texts[at] for at in places])
        numbers = np.array([answers.find(name) for name in self.names], object)
        return {
            int(at): tuple(numbers[row >= 0.5])
            for at, row in zip(places, scores, strict=True)
            if row.max() >= _SURE
        }


def old_model_in(folder: Path) -> OldModel | None:
    return OldModel(folder / _COPY) if (folder / _COPY).exists() else None
