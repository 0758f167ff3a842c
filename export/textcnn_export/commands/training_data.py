"""Reading all that `train` learns from."""

from dataclasses import dataclass, replace
from pathlib import Path

from textcnn.data.examples import Examples
from textcnn.formats.examples_reader import LabelledFile, read_examples
from textcnn.formats.labels.sampling import TextSample
from textcnn.formats.listing import find_inputs
from textcnn.formats.opening.inputs import Input, files_of
from textcnn.formats.options import ReadOptions
from textcnn.formats.reader import stream_texts
from textcnn.formats.reading_log import ReadingLog
from textcnn.storage.remote.path import Location
from textcnn_training.progress import phase


@dataclass(frozen=True)
class Inputs:
    train: list[Input]
    valid: list[Input]
    unlabeled: list[Input]

    @property
    def files(self) -> list[Location]:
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
        valid=find_inputs(valid, replace(options, needs_labels=True)),
        unlabeled=find_inputs(unlabeled, replace(options, needs_labels=False)),
    )


@dataclass(frozen=True)
class TrainingData:
    train: LabelledFile
    valid: Examples | None
    unlabeled: list[str]


@phase("reading the rows")
def read_training_data(
    inputs: Inputs, options: ReadOptions, log: ReadingLog, *, seed: int, working_folder: Path
) -> TrainingData:
    """Texts without a label count as unlabelled, in whichever of the inputs they stand."""
    sample = TextSample(seed=seed)
    train = read_examples(
        inputs.train,
        replace(options, purpose="learning"),
        log,
        unlabelled=sample,
        working_folder=working_folder,
    )
    like_train = options
    if train.rows:
        like_train = replace(
            options,
            weight_column=None,
            remembered_text_columns=train.text_columns,
            remembered_label_column=train.label_column,
            remembered_weight_column=options.weight_column or options.remembered_weight_column,
            remembered_labels=options.remembered_labels or tuple(train.label_counts),
            remembered_task=train.task,
        )
    to_validate = replace(like_train, purpose="tuning")
    valid = read_examples(inputs.valid, to_validate, log).examples if inputs.valid else None
    if inputs.unlabeled:
        text_columns = () if train.text_columns else options.text_columns
        texts_alone = replace(like_train, text_columns=text_columns, needs_labels=False)
        sample.add(stream_texts(inputs.unlabeled, texts_alone, log, note=train.marks.note_drawn))
    if sample.seen:
        drawn = f", of which {len(sample.texts):,} are drawn" * (sample.seen > len(sample.texts))
        log.say(f"  {sample.seen:,} texts without a label{drawn}")
    return TrainingData(train, valid, sample.texts_but(train.marks.drawn_texts))
