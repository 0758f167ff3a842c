import json
import zipfile
from io import BytesIO
from pathlib import Path

import golden
import numpy as np
import onnxruntime
import pytest
from damaged import member
from hypothesis import given
from hypothesis import strategies as st
from project import FAST, TICKETS, altered, cli, python, refusal, upgraded

import textcnn
from textcnn.model_file.probes import Probes
from textcnn.model_file.protobuf import Field, fields_of, message_of
from textcnn.tokenizing.vocabulary import Vocabulary

NEW = upgraded(FAST)


@pytest.mark.parametrize("backend", ["auto", "onnx"])
@pytest.mark.parametrize("path", golden.MODELS)
def test_an_upgraded_model_gives_the_same_answers(here, path, backend):
    cli("upgrade", path, "-o", "new.textcnn")
    old, new = (textcnn.load(each, backend=backend) for each in (path, "new.textcnn"))
    assert [golden.answer(new, text) for text in golden.TEXTS] == [
        golden.answer(old, text) for text in golden.TEXTS
    ]
    before, after = (json.loads(member(each, "manifest.json")) for each in (path, "new.textcnn"))
    assert after == before | {"format_version": max(before["format_version"], 3)}
    assert cli("verify", "-m", "new.textcnn").stdout.startswith("ok")


def test_upgrading_needs_no_torch_and_changes_nothing_twice(here):
    code = f"""
import sys
sys.modules.update(torch=None, onnx=None)
from textcnn.cli.main import main
main(["upgrade", {str(FAST)!r}, "-o", "new.textcnn"])
"""
    python("-c", code)
    assert upgraded("new.textcnn") == Path("new.textcnn").read_bytes() == NEW


def test_upgrading_never_writes_over_its_input_nor_a_model_that_fails_its_probes(here):
    Path("old.textcnn").write_bytes(altered(FAST, task="multi-label", branches=[]))
    assert "old.textcnn" in refusal("upgrade", "old.textcnn", "-o", "old.textcnn", "--force")
    probes = [
        each | {"probabilities": [1, 0, 0]} for each in json.loads(member(FAST, "probes.json"))
    ]
    Path("old.textcnn").write_bytes(altered(FAST, {"probes.json": json.dumps(probes)}))
    assert "its probes' scores" in refusal("upgrade", "old.textcnn", "-o", "new.textcnn")
    assert not Path("new.textcnn").exists()


def test_a_new_file_is_opened_without_parsing_its_vocabulary(monkeypatch):
    monkeypatch.setattr(Vocabulary, "from_json", None)
    assert textcnn.load(NEW).classify("a refund") == textcnn.load(NEW).classify(["a refund"])[0]
    with pytest.raises(textcnn.TextCNNError):
        textcnn.load(FAST)


def test_the_json_members_outrank_a_stale_index_and_verify_tells(here):
    Path("m.textcnn").write_bytes(altered(NEW, labels=["a", "b", "c"], thresholds=[0, 0, 1]))
    assert textcnn.load("m.textcnn").classify("login").label is None
    assert "textcnn upgrade" in refusal("verify", "-m", "m.textcnn")
    cli("upgrade", "m.textcnn", "-o", "mended.textcnn")
    cli("verify", "-m", "mended.textcnn")


def test_verify_catches_an_index_that_only_claims_to_be_current(here):
    members = {name: member(BytesIO(NEW), name) for name in ("manifest.json", "kernel.bin")}
    members["kernel.bin"] = members["kernel.bin"].replace(b"billingdelivery", b"deliverybilling")
    Path("m.textcnn").write_bytes(altered(NEW, members))
    assert "kernel.bin does not agree" in refusal("verify", "-m", "m.textcnn")


def test_the_unzipped_graphs_find_their_weights_in_onnx_runtime_alone(tmp_path):
    zipfile.ZipFile(BytesIO(upgraded(TICKETS))).extractall(tmp_path)
    feed = {"input_ids": [[300, 301, 302]], "padding_mask": [[1, 1, 1]]}
    model, head, explaining = (
        onnxruntime.InferenceSession(tmp_path / f"{name}.onnx")
        for name in ("model", "head", "explain")
    )
    logits, pooled = model.run(["logits", "pooled"], feed)
    np.testing.assert_allclose(head.run(["logits"], {"pooled": pooled})[0], logits, atol=1e-6)
    np.testing.assert_allclose(explaining.run(["logits"], feed)[0], logits, atol=1e-5)
    assert (tmp_path / "head.onnx").stat().st_size < 500


def test_probes_keep_only_their_best_labels():
    scores = np.random.default_rng(0).random((2, 5000))
    stored = Probes.of(["a", "b"], [[1], [2]], scores).best_labels().to_json()
    probes = Probes.from_json(stored, label_count=5000)
    assert len(stored) < 1000
    assert np.array_equal(np.take_along_axis(scores, probes.labels, 1), probes.probabilities)
    assert np.array_equal(probes.probabilities.max(axis=1), scores.max(axis=1))


_NUMBERS = st.integers(1, 2**29 - 1)
_FIELDS = st.builds(Field.of_number, _NUMBERS, st.integers(0, 2**64 - 1)) | st.builds(
    Field, _NUMBERS, st.binary(max_size=300), st.just(2)
)


@given(fields=st.lists(_FIELDS))
def test_a_message_is_read_as_it_was_written(fields):
    assert list(fields_of(message_of(fields))) == fields
