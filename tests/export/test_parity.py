import io
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
import toy
from project import ROOT, TAGS, TICKETS, cli, example, refusal, ticket_rows, write_csv

import textcnn
from textcnn.inference.backends.native import NativeBackend
from textcnn.model import engine_of
from textcnn.model_file import kernel_network
from textcnn.tokenizing.vocabulary import Vocabulary
from textcnn.tokenizing.words import Normalizer
from textcnn_export import model_writer
from textcnn_training.checkpoint import load_checkpoint

CHECKPOINT = TICKETS.with_suffix(".pt")


def ignore_the_mask(graph):
    for node in graph.node:
        node.input[:] = ["ones" if name == "padding_mask" else name for name in node.input]
    one = onnx.numpy_helper.from_array(np.array([1]))
    graph.node.insert(0, onnx.helper.make_node("Shape", ["padding_mask"], ["mask_shape"]))
    graph.node.insert(
        1, onnx.helper.make_node("ConstantOfShape", ["mask_shape"], ["ones"], value=one)
    )


def freeze_the_length(graph):
    for each in graph.input:
        each.type.tensor_type.shape.dim[1].dim_value = 7


def read_only_the_traced_length(graph):
    graph.initializer.extend(
        onnx.numpy_helper.from_array(np.array([value]), f"at{value}") for value in (0, 1, 7)
    )
    for name in ("input_ids", "padding_mask"):
        for node in graph.node:
            node.input[:] = [f"cut_{each}" if each == name else each for each in node.input]
        graph.node.insert(
            0, onnx.helper.make_node("Slice", [name, "at0", "at7", "at1"], [f"cut_{name}"])
        )


def change_one_weight(graph):
    embedding = next(each for each in graph.initializer if each.data_type == onnx.TensorProto.INT8)
    values = onnx.numpy_helper.to_array(embedding).copy()
    values[Vocabulary.from_json(load_checkpoint(CHECKPOINT).tokenizer_json).ids["refund"], 0] ^= 64
    embedding.CopyFrom(onnx.numpy_helper.from_array(values, embedding.name))


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (ignore_the_mask, "Worst case: "),
        (freeze_the_length, "cannot run"),
        (read_only_the_traced_length, "Worst case: "),
        (change_one_weight, "Worst case: "),
    ],
)
def test_a_faulty_graph_fails_and_writes_no_file(here, monkeypatch, fault, message):
    def faulty(*arguments, _fold=model_writer.fold):
        model = _fold(*arguments)
        fault(model.graph)
        return model

    monkeypatch.setattr(model_writer, "fold", faulty)
    error = refusal("export", CHECKPOINT, "-o", "m.textcnn")
    assert "parity check failed" in error
    assert message in error
    assert not list(here.iterdir())


def test_a_tokenizer_that_disagrees_with_the_library_fails(here, monkeypatch):
    real = Vocabulary.from_json
    monkeypatch.setattr(
        Vocabulary,
        "from_json",
        lambda source: replace(real(source), normalizer=Normalizer(lowercase=False)),
    )
    assert "tokenizes" in refusal("export", CHECKPOINT, "-o", "m.textcnn")


@pytest.mark.parametrize("released", [TICKETS, TAGS])
def test_a_format_1_checkpoint_exports_to_the_recorded_scores(here, released):
    write_csv("rows.csv", ticket_rows(5))
    cli("export", released.with_suffix(".pt"), "-o", "m.textcnn", "--check-on", "rows.csv")
    model, expected = (
        textcnn.load("m.textcnn"),
        json.loads(released.with_name("expected.json").read_text()),
    )
    for text, scores in expected[released.stem].items():
        assert model.classify(text).scores == pytest.approx(scores, abs=1e-5)
    old, new = (textcnn.load(each)._engine.manifest for each in (released, "m.textcnn"))
    assert replace(new, parity=None) == replace(old, parity=None, format_version=3)
    assert "your rows" in new.parity.cases


def test_graphs_are_standard_share_a_signature_and_hold_no_path(tmp_path):
    signatures = []
    for folded in (True, False):
        archive = zipfile.ZipFile(
            io.BytesIO(
                model_writer.export_model(
                    load_checkpoint(CHECKPOINT), check_on=[], folded=folded
                ).file
            )
        )
        archive.extractall(tmp_path)
        for name in archive.namelist():
            for path in (ROOT, Path(torch.__file__).parent):
                assert str(path).encode() not in archive.read(name)
            if name.endswith(".onnx"):
                onnx.checker.check_model(graph := onnx.load(tmp_path / name), full_check=True)
                assert {node.domain for node in graph.graph.node} == {""}
        graph = onnx.load_from_string(archive.read("model.onnx")).graph
        signatures.append([(each.name, each.type) for each in (*graph.input, *graph.output)])
    assert signatures[0] == signatures[1]


class Payload:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


def test_bad_checkpoints_are_refused_and_run_no_code(here):
    torch.save({"manifest": Payload()}, "code.pt")
    torch.save({"weights": torch.zeros(1)}, "foreign.pt")
    Path("cut.pt").write_bytes(CHECKPOINT.read_bytes()[:-100])
    contents = torch.load(CHECKPOINT, weights_only=True)
    torch.save(
        contents | {"manifest": json.dumps({"format": "textcnn", "format_version": 5})}, "newer.pt"
    )
    twice = json.loads(contents["manifest"]) | {"labels": ["a", "a", "b"]}
    torch.save(contents | {"manifest": json.dumps(twice)}, "twice.pt")
    torch.save(contents | {"weights": None}, "null.pt")
    messages = {
        "twice.pt": "a label is repeated",
        "null.pt": "damaged",
        "code.pt": "not a textcnn checkpoint",
        "foreign.pt": "a PyTorch file",
        "cut.pt": "damaged",
        "newer.pt": "Upgrade",
        TICKETS: "a model file",
    }
    for name, message in messages.items():
        assert message in refusal("export", name, "-o", "m.textcnn")
    assert not Path("ran").exists()


def test_the_hand_set_network(here):
    example("hand_set")["main"](here)
    pairs, triples = textcnn.load("pairs.textcnn"), textcnn.load("triples.textcnn")
    for text, pooled, logit in [
        ("it is bad, so it is not good at all", [1, 1, 1, 0], -3),
        ("it is good. yes, not bad.", [1, 1, 0, 1], 3),
        ("it is not very bad", [0, 1, 0, 0], -2),
    ]:
        assert (
            engine_of(pairs).backend.pool(engine_of(pairs).tokenizer.encode(text)).pooled.tolist()
            == pooled
        )
        assert pairs._engine.score([text], output="logits")[0].tolist() == [0, logit]
    assert triples._engine.score(["it is not very bad"], output="logits")[0].tolist() == [0, 1]
    why = pairs.explain("it is good. yes, not bad.")
    found = [(why.text[span.start : span.end], span.contribution) for span in why.spans[:3]]
    assert found == [("not bad", 3), ("is good", 2), ("not bad", -2)]


def test_a_fault_in_the_kernel_fails_too(here, monkeypatch):
    def faulty(branch, _real=kernel_network.branch_numbers):
        pooling, width, smoothing = _real(branch)
        return pooling, width, 2 * smoothing

    checkpoint = toy.fitted(ticket_rows(100), toy.shrunk("fast"))
    monkeypatch.setattr(kernel_network, "branch_numbers", faulty)
    with pytest.raises(textcnn.TextCNNError, match="on the native back end"):
        model_writer.export_model(checkpoint, check_on=[])


def test_the_tolerance_grows_with_large_logits_and_still_catches_a_fault(monkeypatch):
    checkpoint = toy.fitted(ticket_rows(100), toy.shrunk("fast"))

    def parity():
        file = model_writer.export_model(checkpoint, check_on=[]).file
        return engine_of(textcnn.load(file)).manifest.parity

    assert parity().tolerance == 1e-4
    checkpoint.network.head.weight.data *= 1e4
    report = parity()
    assert 1e-4 < report.max_difference < report.tolerance

    def faulty(*arguments, _real=NativeBackend.score):
        return _real(*arguments) * np.float32(1.0001)

    monkeypatch.setattr(NativeBackend, "score", faulty)
    with pytest.raises(textcnn.TextCNNError, match="on the native back end"):
        parity()


def test_each_weight_is_stored_once():
    checkpoint = toy.fitted(ticket_rows(100), toy.shrunk("fast"))
    archive = zipfile.ZipFile(io.BytesIO(model_writer.export_model(checkpoint, check_on=[]).file))
    everything = b"".join(map(archive.read, archive.namelist()))
    large = [each for each in checkpoint.network.state_dict().values() if each.nbytes >= 128]
    assert len(large) > 4
    assert [everything.count(each.numpy().tobytes()) for each in large] == [1] * len(large)


def test_a_row_with_letters_newer_than_pythons_unicode_passes(here):
    write_csv("rows.csv", [{"text": "refund \U0001ccd6\U0001e030\U00010d50", "label": "a"}])
    cli("export", CHECKPOINT, "-o", "m.textcnn", "--check-on", "rows.csv")
    assert "your rows" in engine_of(textcnn.load("m.textcnn")).manifest.parity.cases
