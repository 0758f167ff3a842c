"""One run of the page: the answers, and all that follows when they change."""

import shlex
import threading
import time
from pathlib import Path

from textcnn.data.labels import loose_name
from textcnn.errors import InputError
from textcnn.formats.opening.inputs import Input
from textcnn.formats.rows.column_names import name_key
from textcnn.storage.output_file import write_file
from textcnn_labelling.answers import Answer, Answers, Label
from textcnn_labelling.chore import Chore
from textcnn_labelling.guide import Guide
from textcnn_labelling.measuring import Accuracy, Measure, accuracy, measure
from textcnn_labelling.output import Output, labelled_file
from textcnn_labelling.training import Trainer, as_argument

_LEAST_REST, _REST_FOR_A_SECOND_OF_WRITING = 2, 20  # seconds
_SUGGESTIONS_AT_ONCE = 5000


class Desk:
    def __init__(
        self,
        guide: Guide,
        inputs: list[Input],
        output: Output,
        *,
        folder: Path,
        encoder: str | None,
    ) -> None:
        self.guide, self.pile, self.book, self.output = guide, guide.pile, guide.book, output
        self._inputs, self._folder, self._encoder = inputs, folder, encoder
        columns = list(self.pile.text_columns)
        needs_naming = list(map(name_key, columns)) != ["text"]
        self.trainer = Trainer(output.path, folder, text_columns=columns * needs_naming)
        self._measure: Measure | None = None
        self._accuracy: tuple[Answers, Accuracy | None] | None = None
        self._files_of_training = threading.Lock()  # they stay as they are while it reads them
        self._writing = Chore(self._write_and_rest)
        self.book.on_change = self._follow_up

    @property
    def failure(self) -> str | None:
        return self._writing.failure or self.guide.reading.failure or self.guide.learning.failure

    def close(self) -> None:
        self.trainer.cancel()
        self.guide.stop()
        self._writing.stop()
        self.write_output()

    def is_inherited(self, label: int) -> bool:
        names = self.guide.model.names if self.guide.model else []
        return loose_name(self.book.answers.require(label).name) in map(loose_name, names)

    def describe(self, number: int, label: Label) -> None:
        if label.name != self.book.answers.require(number).name:
            self._check_own(number)
        self.book.describe(number, label)

    def remove(self, label: int, *, into: int | None) -> None:
        self._check_own(label)
        self.book.remove(label, into=into)

    def allow_several(self, several: bool) -> None:
        if self.guide.model:
            raise InputError(f"{self.guide.model.path} settles how many labels a row has.")
        self.book.allow_several(several)

    def accuracy(self) -> Accuracy | None:
        """It is measured again when the answers have changed."""
        answers = self.book.answers
        if not self._accuracy or self._accuracy[0] is not answers:
            self._accuracy = answers, accuracy(self.guide)
        return self._accuracy[1]

    def measured(self) -> Measure:
        if not self._measure or self._measure.answers is not self.book.answers:
            self._measure = measure(self.guide)
        return self._measure

    def train(self) -> None:
        with self._files_of_training:
            if self.trainer.is_running:
                raise InputError("a model is in training already.")
            flags = self._training_flags()
            self.write_output()
            self.trainer.start(flags)

    def _training_flags(self) -> list[str]:
        answers, model = self.book.answers, self.guide.model
        flags = [f"--encoder={self._encoder}"] if self._encoder else []
        counts = answers.texts_of_label
        needs_list = any(each.description or not counts[at] for at, each in answers.labels.items())
        if model:
            flags.append(f"--teacher={model.path}")
        elif len(answers.labels) < 2:
            raise InputError("a model needs two labels. Name a group, or label some rows.")
        elif needs_list and not answers.several:
            lines = [
                f"{each.name}\t{each.description or each.name}\n"
                for each in answers.labels.values()
            ]
            write_file(names := self._folder / "labels.txt", "".join(lines).encode(), force=True)
            flags.append(f"--labels={names}")
        return flags

    def score_command(self, model: Path) -> str:
        inputs = [as_argument(each.path) for each in self._inputs[:3] if each.path]
        scored = f"scored{''.join(self.output.path.suffixes)}"
        flags = ["-m", as_argument(model), "-o", scored]
        return shlex.join(["textcnn", "score", *inputs, *flags])

    def write_output(self, *, force: bool = False) -> None:
        pile, answers = self.pile, self.book.answers
        content = labelled_file(
            self.output.path, pile, answers, suggested=self._suggested(), parts=pile.parts
        )
        self.output.write(content, force=force)

    def _suggested(self) -> dict[int, Answer]:
        suggester, vectors = self.guide.suggester, self.guide.vectors
        ready, suggested = vectors.ready, dict[int, Answer]()
        for start in range(0, len(ready), _SUGGESTIONS_AT_ONCE):
            places = ready[start : start + _SUGGESTIONS_AT_ONCE]
            if suggester:
                answers = suggester.answers(vectors.of_texts[places])
                suggested |= zip(places.tolist(), answers, strict=True)
        return suggested

    def _check_own(self, label: int) -> None:
        if self.guide.model and self.is_inherited(label):
            raise InputError(
                f"{self.guide.model.path} teaches the next model this label, so it must stay."
            )

    def _follow_up(self) -> None:
        self.guide.learning.ask()
        self._writing.ask()

    def _write_and_rest(self) -> None:
        started = time.monotonic()
        with self._files_of_training:
            if self.trainer.is_running:
                self._writing.ask()
            else:
                self.write_output()
        spent = time.monotonic() - started
        self._writing.rest(max(_LEAST_REST, _REST_FOR_A_SECOND_OF_WRITING * spent))
