"""URLs, as far as no server is needed."""

import io
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from project import cli, python, refusal, write_jsonl

from textcnn.storage.remote import readers
from textcnn.storage.remote.urls import without_secrets


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://me:word@host/a.csv?sig=1/2#x", "https://host/a.csv"),
        ("https://token@host:8080/a@b.csv", "https://host:8080/a@b.csv"),
        ("https://host:8080/a@b.csv", "https://host:8080/a@b.csv"),
        ("s3://key:se/cr+et@bucket/a.csv", "s3://bucket/a.csv"),
        ("az://box/a.csv?sv=1&sig=a/b", "az://box/a.csv"),
        ("s3://bucket/part-?/year=2020/a.csv", "s3://bucket/part-?/year=2020/a.csv"),
        ("hf://team/models@v1/m.textcnn", "hf://team/models@v1/m.textcnn"),
    ],
)
def test_a_url_is_shown_without_its_secrets(url, shown):
    assert without_secrets(url) == shown


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["score", "s3://key:hush@bucket/a.csv"], "leave the credentials out"),
        (["predict", "x", "-m", "ftp://me:hush@127.0.0.1/m.textcnn"], "one of s3://, gs://"),
        (["score", "a.jsonl", "-o", "https://127.0.0.1/a.csv?key=hush"], "can only be read"),
        (["label", "a.jsonl", "-o", "https://127.0.0.1/a.csv?key=hush"], "not a URL"),
    ],
)
def test_a_url_that_cannot_work_is_refused(here, arguments, words):
    write_jsonl("a.jsonl", [{"text": "fine"}])
    result = cli(*arguments, status=2 if "label" in arguments else 1)
    assert words in result.stderr
    assert "hush" not in result.stderr


@pytest.mark.parametrize(("scheme", "package"), [("s3", "s3fs"), ("gs", "gcsfs"), ("az", "adlfs")])
def test_a_missing_client_names_the_extra(monkeypatch, scheme, package):
    monkeypatch.setitem(sys.modules, package, None)
    assert 'needs the "remote" extra' in refusal("score", f"{scheme}://bucket/a.csv")


def test_a_local_run_imports_no_client():
    code = "import sys, textcnn; textcnn.load().classify('fine'); print(*sys.modules)"
    assert not {"fsspec", "aiohttp", "huggingface_hub", "socket"} & set(
        python("-c", code).stdout.split()
    )


@given(
    content=st.binary(max_size=300),
    steps=st.lists(st.tuples(st.none() | st.integers(0, 320), st.integers(0, 90)), max_size=20),
)
def test_reading_by_ranges_is_reading_a_file(content, steps):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(readers, "_FIRST_BLOCK", 3)
        patch.setattr(readers, "_LARGEST_BLOCK", 40)
        ranged = readers.ObjectReader(lambda start, end: content[start:end], len(content))
        with io.BufferedReader(ranged, 2) as ours:
            theirs = io.BytesIO(content)
            for place, size in steps:
                if place is not None:
                    assert ours.seek(place) == theirs.seek(place)
                assert ours.read(size) == theirs.read(size)
            assert ours.read() == theirs.read()
