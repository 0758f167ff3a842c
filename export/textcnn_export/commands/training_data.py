"""Reading all that `train` learns from."""

from dataclasses import dataclass, replace
from pathlib import Path

from textcnn.examples import Examples
from textcnn.formats.examples_reader import read_examples, stream_texts
from textcnn.formats.inputs import Input, files_of
from textcnn.formats.listing import find_inputs
from textcnn.formats.options import ReadOptions
from textcnn.formats.reading_log import ReadingLog
from textcnn.formats.sampling import sample_texts
from textcnn.labels import Label
from textcnn.task import NUMERIC, Task
from textcnn_training.progress import phase


@dataclass(frozen=True)
class Inputs:
    train: list[Input]
    valid: list[Input]
    unlabeled: list[Input]

    @property
    def files(self) -> list[Path]:
        return files_of(self.train + self.valid + self.unlabeled)


def find_training_inputs(
    options: ReadOptions,
    *,
    train: tuple[str, ...],
    valid: tuple[str, ...],
    unlabeled: tuple[str, ...],
) -> Inputs:
    return Inputs(
        train=find_inputs(train, options),
        valid=find_inputs(valid, options),
        unlabeled=find_inputs(unlabeled, replace(options, needs_labels=False)),
    )


@dataclass(frozen=True)
class Rows:
    train: Examples
    valid: Examples | None
    unlabeled: list[str]
    text_columns: tuple[str, ...]
    label_column: str | None


@phase("reading the rows")
def read_labelled(inputs: Inputs, options: ReadOptions, log: ReadingLog, *, seed: int) -> Rows:
    train = read_examples(inputs.train, options, log)
    like_train = replace(
        options,
        weight_column=None,
        remembered_text_columns=train.text_columns,
        remembered_label_column=train.label_column,
        remembered_labels=tuple(train.examples.label_counts()),
        remembered_task=train.examples.task,
    )
    valid = read_examples(inputs.valid, like_train, log).examples if inputs.valid else None
    texts_alone = replace(like_train, text_columns=())
    unlabeled = read_unlabelled(inputs, texts_alone, log, seed=seed)
    return Rows(train.examples, valid, unlabeled, train.text_columns, train.label_column)


def read_valid_for(
    inputs: Inputs, options: ReadOptions, log: ReadingLog, *, labels: tuple[Label, ...], task: Task
) -> Examples | None:
    """Read the validation rows of a model that a teacher gives its labels."""
    like_teacher = replace(
        options, numeric=task == NUMERIC, remembered_labels=labels, remembered_task=task
    )
    return read_examples(inputs.valid, like_teacher, log).examples if inputs.valid else None


@phase("reading the texts")
def read_unlabelled(
    inputs: Inputs, options: ReadOptions, log: ReadingLog, *, seed: int
) -> list[str]:
    if not inputs.unlabeled:
        return []
    sample = sample_texts(
        stream_texts(inputs.unlabeled, replace(options, needs_labels=False), log), seed=seed
    )
    drawn = f", of which {len(sample.texts):,} are drawn" * (sample.seen > len(sample.texts))
    log.say(f"  {sample.seen:,} texts, read without labels{drawn}")
    return sample.texts
