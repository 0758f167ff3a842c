import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from project import ROOT, SHIPPED, TAGS, TICKETS, altered, cli, refusal

import textcnn

WHOLE = TICKETS.read_bytes()
MIDDLE = len(WHOLE) // 2
HUGE = [{"width": 200, "filters": 100_000}]


def member(path, name):
    with zipfile.ZipFile(path) as archive:
        return archive.read(name)


def with_external_data():
    """Return head.onnx with one more constant, whose data_location is EXTERNAL."""
    tensor = b"\x42\x01x\x70\x01"
    return member(TICKETS, "head.onnx") + b"\x3a\x07\x2a\x05" + tensor  # merged into the graph


FAULTS = {
    "not a textcnn model": b"text,label\n",
    "truncated": WHOLE[:MIDDLE],
    "the file is damaged": WHOLE[:MIDDLE] + bytes(20) + WHOLE[MIDDLE + 20 :],
    "holds no manifest": altered(TICKETS, {"manifest.json": None}),
    "foreign manifest": altered(TICKETS, format="other"),
    "format 3.*Upgrade": altered(TICKETS, format_version=3),
    "format 4.*Upgrade": altered(TICKETS, {"head.onnx": None}, format_version=4),
    "head.onnx is missing": altered(TICKETS, {"head.onnx": None}),
    "manifest is damaged": altered(TICKETS, thresholds=[0]),
    "a label is repeated": altered(TICKETS, labels=["a", "1", 1]),
    "external data": altered(TICKETS, {"head.onnx": with_external_data()}),
    "tokenizer.json is damaged": altered(TICKETS, {"tokenizer.json": "{}"}),
    "model.onnx is damaged": altered(TICKETS, {"model.onnx": "junk"}),
    "do not fit": altered(TICKETS, {"tokenizer.json": member(SHIPPED, "tokenizer.json")}),
    "folds to a table": altered(TICKETS, branches=HUGE),
    "textcnn export": TICKETS.with_suffix(".pt").read_bytes(),
}


@pytest.mark.parametrize("message", FAULTS)
def test_each_fault_has_its_own_error(message):
    with pytest.raises(textcnn.TextCNNError, match=message):
        textcnn.load(FAULTS[message])


def test_a_file_that_unpacks_past_the_limit_is_refused(tmp_path):
    path = tmp_path / "large.textcnn"
    path.write_bytes(altered(TICKETS, {"explain.onnx": None}))
    with (
        zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("explain.onnx", "w") as stream,
    ):
        for _ in range(513):
            stream.write(bytes(2**20))
    with pytest.raises(textcnn.TextCNNError, match="limit of 512 MiB"):
        textcnn.load(path)


@given(
    at=st.integers(0, len(WHOLE) - 1) | st.integers(len(WHOLE) - 400, len(WHOLE) - 1),
    flip=st.integers(1, 255),
)
def test_a_changed_byte_is_refused_or_harmless(tickets, at, flip):
    try:
        model = textcnn.load(WHOLE[:at] + bytes([WHOLE[at] ^ flip]) + WHOLE[at + 1 :])
    except textcnn.TextCNNError:
        return
    assert model._engine.file.members == tickets._engine.file.members


def test_a_missing_file_is_named():
    with pytest.raises(textcnn.TextCNNError, match=r"nowhere\.textcnn: cannot read"):
        textcnn.load("nowhere.textcnn")


def test_the_unzipped_folder_loads_and_unknown_fields_are_ignored(tickets, tmp_path):
    zipfile.ZipFile(TICKETS).extractall(tmp_path)
    branches = json.loads(member(TICKETS, "manifest.json"))["branches"]
    later = altered(TICKETS, added_later=1, branches=[each | {"note": 1} for each in branches])
    for source in (tmp_path, later):
        assert textcnn.load(source).classify("a refund") == tickets.classify("a refund")


@pytest.mark.parametrize("path", [TICKETS, TAGS])
def test_format_1_files_give_their_recorded_scores(path):
    expected = json.loads((ROOT / "tests/format_1/expected.json").read_text())[path.stem]
    model = textcnn.load(path)
    for text, scores in expected.items():
        assert model.classify(text).scores == pytest.approx(scores, abs=1e-5)


@pytest.mark.parametrize("path", [SHIPPED, TICKETS, TAGS])
def test_verify_passes(path):
    assert json.loads(cli("verify", "-m", path, "--json").stdout)["ok"]


@pytest.mark.parametrize("change", [{"ids": [1, 2]}, {"probabilities": [1, 0, 0]}])
def test_verify_fails_when_a_probe_differs(here, change):
    probes = json.loads(member(TICKETS, "probes.json"))
    probes[3] |= change
    (here / "m.textcnn").write_bytes(altered(TICKETS, {"probes.json": json.dumps(probes)}))
    assert "other answers" in refusal("verify", "-m", "m.textcnn")


def with_each_null(value, path=()):
    """Yield every copy of a JSON value that has one part replaced by null."""
    yield path, None
    if isinstance(value, dict) and path != ("recipe",):
        for key, part in value.items():
            for where, changed in with_each_null(part, (*path, key)):
                yield where, value | {key: changed}
    if isinstance(value, list) and value:
        for where, changed in with_each_null(value[0], (*path, 0)):
            yield where, [changed, *value[1:]]


def test_a_null_is_refused_wherever_a_value_is_needed():
    optional = {("label_column",), ("label_separator",), ("training", "encoder")}
    for where, manifest in with_each_null(json.loads(member(TICKETS, "manifest.json"))):
        if where not in optional:
            with pytest.raises(textcnn.TextCNNError, match="manifest"):
                textcnn.load(altered(TICKETS, {"manifest.json": json.dumps(manifest)}))
