"""In every format, each record is accounted for, wherever blocks and chunks are cut."""

import json
import tempfile
from pathlib import Path
from unittest.mock import patch

import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reading import saved, workbook

from textcnn import TextCNNError
from textcnn.data.examples import Examples
from textcnn.formats.examples_reader import read_examples
from textcnn.formats.labels.sampling import TextSample
from textcnn.formats.listing import find_inputs
from textcnn.formats.options import ReadOptions
from textcnn.formats.reading_log import ReadingLog

TABLES = ["csv", "tsv", "jsonl", "json", "parquet", "xlsx"]
TEXTS = st.sampled_from(["one two", "six", " "])
NAMES = ["a", "b", "Billing", "billing", "NO_LABEL", ""]
KINDS = {  # each has its cells, and its options
    "names": (NAMES, {"missing": ("NO_LABEL",)}),
    "listed": (NAMES, {"only_labels": ("a", "billing")}),
    "separated": (["a;b", "a", ""], {"label_separator": ";"}),
    "lists": (['["a", "b"]', "[a]", "[a, b]", "a", "[]", '["', ""], {}),
    "objects": (['{"a": 1, "b": 0}', '{"a": 0.5, "b": 0.5}', '{"a": 3}', "a", ""], {}),
    "numbers": (["1,250", "0,5", "1.250", "2", "x", ""], {"numeric": True, "totals": "skip"}),
    "ticks": (["1", "", "", "0", "maybe"], {"label_columns": ("label", "more")}),
}


@st.composite
def tables(draw, kinds):
    cells, options = KINDS[draw(st.sampled_from(kinds))]
    row = st.fixed_dictionaries(
        {"id": st.just("x"), "text": TEXTS}
        | dict.fromkeys(["label", "more"], st.sampled_from(cells))
    )
    return draw(st.lists(row, min_size=1, max_size=9)), options


def write(rows, path):
    frame, format = pandas.DataFrame(rows), path.suffix[1:]
    if format == "folders":
        for at, row in enumerate(rows):
            saved(path / (row["label"] or "c") / f"{at}.txt", row["text"])
        return
    content = {
        "csv": lambda: frame.to_csv(index=False),
        "tsv": lambda: frame.to_csv(index=False, sep="\t"),
        "jsonl": lambda: "".join(json.dumps(row) + "\n" for row in rows),
        "json": lambda: json.dumps({"rows": rows}, indent=1),
        "parquet": frame.to_parquet,
        "xlsx": lambda: workbook([list(frame), *frame.to_numpy().tolist()]),
        "ft": lambda: "".join(f"__label__{row['label'] or 'c'} {row['text']}\n" for row in rows),
    }
    saved(path, content[format]())


def outcome(rows, options, format, *, size):
    """`size` is that of a block, and of a chunk."""
    options, log, pool = ReadOptions(**options), ReadingLog(rejects=[]), TextSample(seed=0)
    with (
        tempfile.TemporaryDirectory() as folder,
        patch("textcnn.formats.examples_reader.ROWS_A_BLOCK", size),
    ):
        write(rows, path := Path(folder, f"a.{format}"))
        patches = [patch(f"textcnn.formats.{each}.CHUNK_ROWS", size) for each in CHUNKERS]
        [each.start() for each in patches]
        try:
            file = read_examples(
                find_inputs([str(path)], options),
                options,
                log,
                unlabelled=pool,
                working_folder=Path(folder),
            )
        except TextCNNError as error:
            return str(error).replace(folder, "")
        finally:
            patch.stopall()
        examples = Examples.joined([block.examples for block in file])
    assert len(rows) == file.rows + pool.seen + len(log.rejects) + file.skipped.total()
    return (
        examples.texts,
        examples.labels,
        examples.soft_labels,
        file.task,
        sorted(row.line for row in log.rejects),
    )


CHUNKERS = ["rows.chunks", "rows.text_lines", "file_types.json_rows", "file_types.parquet"]


@pytest.mark.parametrize("format", [*TABLES, "ft", "folders"])
@settings(max_examples=30)
@given(st.data())
def test_records_add_up_and_no_result_depends_on_the_cuts(format, data):
    rows, options = data.draw(tables(list(KINDS) if format in TABLES else ["names", "listed"]))
    whole = outcome(rows, options, format, size=1000)
    assert outcome(rows, options, format, size=data.draw(st.integers(2, 4))) == whole
