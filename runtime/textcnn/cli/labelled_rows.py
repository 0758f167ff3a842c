"""Labelled rows for a model to be measured on, a few at a time."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from textcnn.data.sequences import row_slices
from textcnn.formats.examples_reader import LabelledFile, read_examples
from textcnn.formats.labels.blocks import LabelledBlock
from textcnn.formats.opening.inputs import Input
from textcnn.formats.options import ReadOptions
from textcnn.formats.reading_log import ReadingLog
from textcnn.inference.engine import Engine


def read_for_measuring(
    inputs: Sequence[Input],
    options: ReadOptions,
    log: ReadingLog,
    *,
    engine: Engine,
    old_engine: Engine | None = None,
    group_by: str | None = None,
) -> LabelledFile:
    return read_examples(
        inputs,
        options.for_model(engine.manifest),
        log,
        group_by=group_by,
        other_columns=old_engine.manifest.text_columns if old_engine else (),
        working_folder=Path(tempfile.gettempdir()),
    )


def in_slices(file: LabelledFile, labels: int) -> Iterator[LabelledBlock]:
    for block in file:
        for rows in row_slices(len(block.examples), labels):
            examples = block.examples.take(range(len(block.examples))[rows])
            yield LabelledBlock(examples, block.groups[rows], [], block.other_texts[rows])
