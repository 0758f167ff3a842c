import gzip
import io
import re
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
from project import cli, read_jsonl, refusal
from reading import examples_in, records, saved

ROWS = '{"text": "one"}\n{"text": "two"}\n'


def scored_texts(folder):
    cli("score", folder, "-o", "out.jsonl", "--force")
    return [row["text"] for row in read_jsonl("out.jsonl")]


def test_splits_are_not_taken_for_classes(here):
    for name in ("train/good/1.txt", "train/bad/1.txt", "test/good/1.txt"):
        saved(f"reviews/{name}", "a text")
    assert "Give reviews/train or reviews/test" in refusal("evaluate", "reviews")
    assert examples_in("reviews/train").examples.labels == [("bad",), ("good",)]


def test_a_stray_file_beside_the_classes_is_named(here):
    for name in ("good/1.txt", "_other/1.txt", "sources.txt"):
        saved(f"reviews/{name}", "a text")
    assert "reviews/sources.txt: is in no class's folder" in refusal("evaluate", "reviews")
    assert examples_in("reviews", format="folders").examples.labels == [("_other",), ("good",)]


@pytest.mark.parametrize(
    ("name", "content"),
    [("2023.gz", gzip.compress(ROWS.encode(), mtime=0)), ("part-0", ROWS), ("a.txt", ROWS)],
)
def test_a_shard_without_a_telling_name_is_not_one_text(here, name, content):
    saved(f"dump/comments/{name}", content)
    assert scored_texts("dump") == ["one", "two"]


def as_parquet():
    pyarrow.parquet.write_table(pyarrow.table({"text": ["one", "two"]}), data := io.BytesIO())
    return data.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.parquet", as_parquet()), ("a.jsonl", ROWS), ("a.csv", "text\none\ntwo\n")],
)
@pytest.mark.parametrize("output", ["out.csv", "out.jsonl", "out.parquet"])
def test_partitions_become_columns_and_unfinished_work_is_skipped(here, name, content, output):
    for folder in ("year=2020/city=New%20York", "year=2021/city=Oslo", "_temporary"):
        saved(f"in/{folder}/{name}", content)
    cli("score", "in", "-o", output)
    found = [(int(row["year"]), row["city"]) for row in records(output)]
    assert found == [(2020, "New York")] * 2 + [(2021, "Oslo")] * 2
    cli("score", "in", "-o", "mirror/")
    assert "year" not in records(f"mirror/year=2021/city=Oslo/{name}")[0]


def test_links_give_no_file_twice(here):
    saved("in/real/a.jsonl", ROWS)
    saved("elsewhere/b.jsonl", '{"text": "three"}\n')
    for link, target in {
        "alias": "real",
        "real/up": "..",
        "a.jsonl": "real/a.jsonl",
        "z": "../elsewhere",
    }.items():
        Path("in", link).symlink_to(target)
    assert scored_texts("in") == ["one", "two", "three"]


def test_only_real_readmes_are_skipped_in_silence(here):
    read, unread = ["a.csv", "readme_feedback.csv"], ["_2024.csv", "_archive/b.csv", ".old.csv"]
    for name in [*read, *unread, ".trash/c.csv", "README.md", "readme.txt", "_SUCCESS", "._a.csv"]:
        saved(f"in/{name}", f"text\nfrom {name}\n")
    done = cli("score", "in")
    assert [line.split(",")[0] for line in done.stdout.splitlines()[1:]] == [
        f"from {n}" for n in read
    ]
    named = re.findall(r'"([^"]*)"', "".join(re.findall("skipped .*", done.stderr)))
    assert set(named) == {*unread, ".trash"}
