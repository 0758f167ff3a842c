import json
import zipfile

import pytest
from damaged import FAULTS, WHOLE, files_with_a_wrong_null, member
from hypothesis import given
from hypothesis import strategies as st
from project import ROOT, SHIPPED, TAGS, TICKETS, altered, cli, refusal

import textcnn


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


def test_a_null_is_refused_wherever_a_value_is_needed():
    for file in files_with_a_wrong_null().values():
        with pytest.raises(textcnn.TextCNNError, match="manifest"):
            textcnn.load(file)
