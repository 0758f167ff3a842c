"""One run of the page: the answers, and all that follows when they change."""

import shlex
import threading
import time
from itertools import count
from pathlib import Path

import numpy as np

from textcnn.errors import InputError
from textcnn.formats.opening.inputs import Input
from textcnn.formats.rows.column_names import TITLE_NAMES, name_key
from textcnn.reports.in_memory import Report
from textcnn.storage.output_file import write_file
from textcnn_labelling.adviser import Adviser
from textcnn_labelling.answer_log import AnswerLog
from textcnn_labelling.answers import Answers
from textcnn_labelling.background import BackgroundJob
from textcnn_labelling.editing import Editor
from textcnn_labelling.guide import Guide
from textcnn_labelling.labelled_file import label_column_of, labelled_file
from textcnn_labelling.measuring import Doubts, doubts_of, report_on
from textcnn_labelling.output import Output
from textcnn_labelling.pile import Pile
from textcnn_labelling.suggestions import Suggester
from textcnn_labelling.training import Trained, Trainer, as_argument

_LEAST_REST, _REST_FOR_A_SECOND_OF_WRITING = 2, 20  # seconds


class Labelling:
    def __init__(
        self,
        adviser: Adviser,
        log: AnswerLog,
        output: Output,
        *,
        inputs: list[Input],
        folder: Path,
        encoder: str | None,
    ) -> None:
        self.adviser, self.pile, self.log, self.output = adviser, adviser.pile, log, output
        self._inputs, self._folder, self._encoder = inputs, folder, encoder
        self.guide, self.editor = Guide(adviser, log), Editor(log, self.pile, adviser.model)
        self.trainer, self._starting = Trainer(output.path, folder), threading.Lock()
        self._old_model = Trained(adviser.model.path, learned_keys=()) if adviser.model else None
        self._doubts: Doubts | None = None
        self._writing = BackgroundJob(self._write_and_rest)
        log.on_change = self._follow_up

    @property
    def failure(self) -> str | None:
        return self._writing.failure or self.guide.reading.failure or self.guide.learning.failure

    @property
    def judged_model(self) -> Trained | None:
        return self.trainer.last_model or self._old_model

    def close(self) -> None:
        self.trainer.cancel()
        self.guide.stop()
        self._writing.stop()
        self.write_output()

    def doubts(self) -> Doubts:
        if not self._doubts or self._doubts.answers is not self.log.answers:
            self._doubts = doubts_of(self.adviser, self.log.answers)
        return self._doubts

    def report(self) -> Report | None:
        model = self.judged_model
        return report_on(model, self.pile, self.log.answers) if model else None

    def train(self) -> None:
        """It reads a copy of the output, in which the measuring rows are marked to be left out."""
        with self._starting:
            if self.trainer.is_running:
                raise InputError("a model is in training already.")
            pile, answers = self.pile, self.log.answers
            flags, rows = (
                self._training_flags(answers),
                self._folder / f"training-{self.output.path.name}",
            )
            content = labelled_file(
                rows, pile, answers, suggested={}, parts=pile.parts, marks_measuring_rows=True
            )
            write_file(rows, content, force=True)
            self.trainer.start(rows, flags, answers)

    def _training_flags(self, answers: Answers) -> list[str]:
        flags = reading_flags(self.pile) + [f"--encoder={self._encoder}"] * bool(self._encoder)
        entries = (it for it in answers.entries.values() if not (it.measures or it.drawn_rows))
        learned = {label for entry in entries for label in entry.labels or ()}
        needs_list = any(it.description or at not in learned for at, it in answers.labels.items())
        if model := self.adviser.model:
            flags.append(f"--teacher={model.path}")
            # `train` would take as many new labels for the old ones, spelt otherwise.
            is_all_new = not any(model.has(answers.labels[at].name) for at in learned)
            needs_list = is_all_new and len(learned) == len(model.names)
        if len(answers.labels) < 2:
            raise InputError("a model needs two labels. Name a group, or label some rows.")
        if needs_list and not answers.several:
            lines = [f"{it.name}\t{it.description or it.name}\n" for it in answers.labels.values()]
            write_file(names := self._folder / "labels.txt", "".join(lines).encode(), force=True)
            flags.append(f"--labels={names}")
        return flags

    def score_command(self, model: Path) -> str:
        inputs = [as_argument(each.path) for each in self._inputs if each.path]
        endings = "".join(self.output.path.suffixes)
        names = (Path(f"scored{f'-{number}' * (number > 1)}{endings}") for number in count(1))
        scored = next(name for name in names if not name.exists())
        return shlex.join(
            ["textcnn", "score", *inputs, "-m", as_argument(model), "-o", str(scored)]
        )

    def write_output(self, *, force: bool = False) -> None:
        write_outputs(self.output, self.adviser, self.guide.suggester, force=force)

    def _follow_up(self) -> None:
        self.guide.learning.ask()
        self._writing.ask()

    def _write_and_rest(self) -> None:
        started = time.monotonic()
        self.write_output()
        spent = time.monotonic() - started
        self._writing.rest(max(_LEAST_REST, _REST_FOR_A_SECOND_OF_WRITING * spent))


def write_outputs(
    output: Output, adviser: Adviser, suggester: Suggester | None, *, force: bool
) -> None:
    pile = adviser.pile

    def content_of(answers: Answers) -> bytes:
        fitted = suggester or adviser.suggester(answers)
        suggested = fitted.answers(np.flatnonzero(fitted.features.is_ready)) if fitted else {}
        return labelled_file(output.path, pile, answers, suggested=suggested, parts=pile.parts)

    output.write(content_of, force=force)


def reading_flags(pile: Pile) -> list[str]:
    """Return what `train` needs to read the output as the page read the input."""
    has_title = any(name_key(name) in TITLE_NAMES for name in pile.parts[0].chunk.columns)
    needs_naming = has_title or list(map(name_key, pile.text_columns)) != ["text"]
    flags = [f"--text-column={name}" for name in pile.text_columns if needs_naming]
    label_column = label_column_of(pile)
    return flags + [f"--label-column={label_column}"] * (label_column != "label")
