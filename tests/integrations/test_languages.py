"""C, Go and Java give Python's answers, and refuse what it refuses."""

import json
import random
import subprocess
import zipfile
from io import BytesIO

import golden
import numpy as np
import pytest
from damaged import FAULTS, member
from generated import AWKWARD
from languages import c_driver, go_driver, java_driver, manual_block
from project import (
    COUNTS,
    FAST,
    PRICES,
    ROOT,
    SHIPPED,
    STRICT,
    TICKETS,
    TYPED,
    altered,
    tag_rows,
    upgraded,
)

import textcnn

_chance = random.Random(0)
TEXTS = [row["text"] for row in tag_rows(300)]
TEXTS += ["".join(_chance.choices(AWKWARD + "abc de!ßＡ한", k=size)) for size in range(0, 120, 3)]
TEXTS += ["a\0refund 👍 don't", "\ud800 not good", "it is " * 3000 + "superb"]


@pytest.fixture(scope="module")
def c(tmp_path_factory, library):
    return c_driver(tmp_path_factory.mktemp("c"), library)


@pytest.fixture(scope="module")
def go(tmp_path_factory):
    return go_driver(tmp_path_factory.mktemp("go"))


@pytest.fixture(scope="module")
def java(tmp_path_factory):
    return java_driver(tmp_path_factory.mktemp("java"))


@pytest.fixture(params=["c", "go", "java"])
def driver(request):
    return request.getfixturevalue(request.param)


def test_the_manuals_go_example(go):
    imports = 'import ("fmt"; "log"; textcnn "textcnn/go")'
    (go.folder / "example").mkdir()
    code = f"package main\n{imports}\nfunc main() {{\n{manual_block('go')}}}"
    (go.folder / "example/main.go").write_text(code)
    subprocess.run(["go", "build", "-o", "a", "./example"], cwd=go.folder, check=True)
    assert subprocess.check_output(go.folder / "a", cwd=ROOT) == b"positive\n"


def test_the_manuals_java_example(java):
    main = f"public static void main(String[] a) throws Exception {{ {manual_block('java')} }}"
    source, jar = java.folder / "Example.java", java.folder / "textcnn.jar"
    source.write_text(f"import java.nio.file.*; import textcnn.*; class Example {{ {main} }}")
    assert subprocess.check_output(["java", "-cp", jar, source], cwd=ROOT) == b"positive\n"


@pytest.mark.parametrize("path", [FAST, TYPED, STRICT, PRICES, COUNTS])
def test_the_golden_answers(driver, saved, path):
    name, labels = path.relative_to(ROOT).as_posix(), textcnn.load(path).classes_.tolist()
    rows = driver.answers(saved(upgraded(path)), golden.TEXTS)
    found, expected = [], []
    for row, answer in zip(rows, json.loads(golden.PATH.read_text())[name], strict=True):
        row["labels"] = [labels[at] for at in row.get("labels", [])]
        shared = row.keys() & answer.keys()
        assert shared >= {"scores", "for", "against"}
        found.append({key: row[key] for key in shared})
        expected.append({key: answer[key] for key in shared})
    assert not list(golden.differences({name: found}, {name: expected}))


def pythons_answer(model, text):
    labels, prediction = model.classes_.tolist(), model.classify(text)
    answer = golden.answer(model, text)
    return {key: answer[key] for key in ("scores", "for", "against")} | {
        "labels": list(map(labels.index, prediction.labels)),
        "labels_score": prediction.score,
        "top": list(map(labels.index, prediction.scores))[:2],
        "top_score": max(prediction.scores.values()),
    }


@pytest.mark.parametrize("kind", ["two labels", "several a row", "thresholds"])
def test_pythons_answers(driver, saved, folding_model, kind):
    strict = altered(FAST, thresholds=[0.6] * 3, own_thresholds=[0.7, None, 0.3])
    paths = {
        "two labels": SHIPPED,
        "several a row": folding_model,
        "thresholds": saved(upgraded(strict)),
    }
    model = textcnn.load(paths[kind])
    expected = [pythons_answer(model, text) for text in TEXTS]
    assert not list(golden.differences(driver.answers(paths[kind], TEXTS), expected))
    counts = {len(each["labels"]) for each in expected}
    assert counts >= {"two labels": {0, 1}, "several a row": {0, 1, 2}, "thresholds": {0, 1}}[kind]


def with_wrong_probes():
    probes = json.loads(member(FAST, "probes.json"))
    probes[3]["probabilities"] = np.roll(probes[3]["probabilities"], 1).tolist()
    return upgraded(altered(FAST, {"probes.json": json.dumps(probes)}))


def compressed_again():
    result = BytesIO()
    with zipfile.ZipFile(SHIPPED) as old, zipfile.ZipFile(result, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, old.read(name))
    return result.getvalue()


REASONS = {
    "earlier format. Rewrite it with `textcnn upgrade": FAST.read_bytes(),
    "changed after export": altered(upgraded(FAST), thresholds=[0, 0, 1]),
    "compressed again": compressed_again(),
    "because it takes a mean other than": upgraded(TICKETS),
    "because it was exported with --no-fold": upgraded(altered(FAST, folded=False)),
    "its probes' scores": with_wrong_probes(),
    "not a textcnn model": b"",
}


@pytest.mark.parametrize("reason", REASONS)
def test_a_refusal_gives_its_reason(driver, saved, reason):
    done = driver.run(path := saved(REASONS[reason]), ["a"], "score")
    assert (done.returncode, done.stdout) == (1, "")
    assert reason in done.stderr
    assert str(path) in done.stderr


def test_damaged_files_are_refused(driver, saved):
    for fault, file in FAULTS.items():
        done = driver.run(path := saved(file), ["a"], "score")
        assert (done.returncode, str(path) in done.stderr) == (1, True), fault


def test_a_text_past_the_limit_is_refused(driver):
    done = driver.run(SHIPPED, ["a", "好" * (2**24 // 3 + 1)], "score")
    assert done.returncode == 1
    assert "16 MiB" in done.stderr
