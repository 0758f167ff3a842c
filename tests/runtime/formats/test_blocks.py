"""A large file is read in blocks. Here each shard is one, or part of the last."""

import json
from pathlib import Path

import numpy as np
import pytest
from project import PRICES, TAGS, TICKETS, cli, rated_rows, tag_rows, vague_rows, write_jsonl

from textcnn.data.examples import Examples
from textcnn.data.task import MULTI_LABEL
from textcnn.evaluating import metrics, score_columns
from textcnn.formats.examples_reader import read_examples
from textcnn.formats.listing import find_inputs
from textcnn.formats.options import ReadOptions
from textcnn.formats.reading_log import ReadingLog

pytestmark = pytest.mark.usefixtures("here")


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr("textcnn.formats.examples_reader.ROWS_A_BLOCK", 4)
    monkeypatch.setattr("textcnn.data.sequences._SCORES_AT_ONCE", 50)


def read(*shards, **options):
    for at, cells in enumerate(shards):
        write_jsonl(f"{at}.jsonl", [{"text": "some text", "label": cell} for cell in cells])
    options = ReadOptions(needs_labels=True, **options)
    inputs = find_inputs(["."], options)
    file = read_examples(inputs, options, ReadingLog(), working_folder=Path())
    assert file.block_count > 1
    return file, Examples.joined([block.examples for block in file])


@pytest.mark.usefixtures("small_blocks")
class TestAcrossBlocks:
    def test_spellings_become_the_commonest_of_the_whole_file(self):
        file, examples = read(["Billing"] * 4, ["billing"] * 4, ["billing", "login"] * 2)
        assert file.label_counts == examples.label_counts() == {"billing": 10, "login": 2}

    def test_late_lists_make_every_block_multi_label(self):
        file, _ = read(["a"] * 4, ["b"] * 4, [["a", "b"]] * 4)
        assert {block.examples.task for block in file} == {MULTI_LABEL}

    def test_a_decimal_mark_that_was_shown_holds(self):
        _, examples = read(["0,5"] * 4, ["1,250"] * 4, ["2"] * 4, numeric=True)
        assert examples.values()[[0, 4, 8]].tolist() == [0.5, 1.25, 2]

    def test_a_last_row_with_the_sum_of_all_blocks_is_no_example(self):
        rows = [{"text": "some text", "label": 2}] * 20_000 + [{"text": "sum", "label": 40_000}]
        write_jsonl("z.jsonl", rows)
        file, _ = read(numeric=True)
        assert file.skipped == {"that hold the sum of the others (z.jsonl, line 20001)": 1}

    def test_blocks_without_labels_are_passed_over(self):
        file, examples = read([None] * 4, ["a"] * 4, [None] * 4, ["b"] * 4, ["b"] * 4)
        assert (len(examples), file.skipped.total()) == (12, 8)

    @pytest.mark.parametrize(("early", "late"), [("[a]", "[a, b]"), ("a", {"a": 1, "b": 0})])
    def test_late_rows_show_how_the_early_ones_are_meant(self, early, late):
        assert read([early] * 4, [late] * 4, [late] * 4)[1].labels[0] == ("a",)

    def test_a_row_is_set_aside_or_skipped_once_however_often_the_blocks_are_read(self):
        cells = [1, 2, "three", None]
        for at in range(3):
            write_jsonl(f"{at}.jsonl", [{"text": "a", "label": cell} for cell in cells])
        options, log = ReadOptions(needs_labels=True, numeric=True), ReadingLog(rejects=[])
        file = read_examples(find_inputs(["."], options), options, log, working_folder=Path())
        assert [sum(len(block.examples) for block in file) for _ in range(2)] == [6, 6]
        assert (file.block_count, len(log.rejects), file.skipped.total()) == (3, 3, 3)

    def test_the_working_file_is_never_seen(self):
        file, _ = read(["a"] * 4, ["b"] * 4, ["c"] * 4)
        assert (file.rows, {path.suffix for path in Path().iterdir()}) == (12, {".jsonl"})


def in_shards(rows):
    Path("shards").mkdir()
    for at in range(0, len(rows), 50):
        write_jsonl(
            f"shards/{at:04}.jsonl", [row | {"part": at % 100} for row in rows[at : at + 50]]
        )
    return "shards"


def flat(figures, path=""):
    if not isinstance(figures, dict | list):
        return {path: figures}
    items = figures.items() if isinstance(figures, dict) else enumerate(figures)
    return {
        key: value for name, part in items for key, value in flat(part, f"{path}/{name}").items()
    }


@pytest.mark.parametrize(
    ("model", "rows"), [(TICKETS, vague_rows), (TAGS, tag_rows), (PRICES, rated_rows)]
)
def test_the_figures_and_the_report_do_not_depend_on_the_blocks(model, rows, request):
    command = ["evaluate", in_shards(rows(200)), "-m", model, "--against", model, "--by", "part"]
    whole = json.loads(cli(*command, "--json", "-o", "whole.html").stdout)
    request.getfixturevalue("small_blocks")
    in_blocks = json.loads(cli(*command, "--json", "-o", "blocks.html").stdout)
    assert flat(in_blocks) == pytest.approx(flat(whole))
    assert Path("blocks.html").read_text() == Path("whole.html").read_text()


def test_a_threshold_from_counted_scores_reaches_its_target(small_blocks, monkeypatch):
    monkeypatch.setattr(score_columns, "MOST_KEPT_SCORES", 399)
    data = in_shards(vague_rows(400))
    cli("threshold", data, "-m", TICKETS, "--label", "login", "--recall", 0.9, "-o", "m.textcnn")
    figures = json.loads(cli("evaluate", data, "-m", "m.textcnn", "--json").stdout)
    assert 0.9 <= figures["per_label"]["login"]["recall"] < 0.99


@pytest.mark.parametrize(
    "flags",
    [
        ["--top-k", 2, "--all-scores"],
        ["--keep", "login", "--explain"],
        ["--keep", "login", "--keep-top", "10%"],
        ["--least-sure", 7],
    ],
)
def test_scoring_in_slices_writes_the_same(flags, request):
    write_jsonl("rows.jsonl", [*vague_rows(70), {"text": " "}])
    whole = cli("score", "rows.jsonl", "-m", TICKETS, *flags)
    request.getfixturevalue("small_blocks")
    assert cli("score", "rows.jsonl", "-m", TICKETS, *flags).stdout == whole.stdout != ""


def test_counted_scores_give_nearly_the_figures_of_kept_ones(monkeypatch):
    random = np.random.default_rng(0)
    truth, known = random.random((2, 3000, 3)) < [[[0.2]], [[0.9]]]
    scores = (1 / (1 + np.exp(random.normal(2 - 3 * truth, 2)))).astype(np.float32)
    scores[:2] = [[0], [1]]
    kept = score_columns.score_columns(3000, 3)
    monkeypatch.setattr(score_columns, "MOST_KEPT_SCORES", 3000)
    counted = score_columns.score_columns(3000, 3)
    for columns in (kept, counted):
        for rows in (slice(1000), slice(1000, None)):
            columns.add(scores[rows], truth[rows], known[rows])
    for column in (0, 2, slice(None)):
        exact, near = (metrics.ranking_figures(each.claims(column)) for each in (kept, counted))
        assert exact != near == pytest.approx(exact, abs=0.005)
