import json
import re
import resource
import subprocess
import zipfile
from pathlib import Path

import pytest
import toy
from project import (
    COMMAND,
    TICKETS,
    cli,
    read_csv,
    read_jsonl,
    refusal,
    tag_rows,
    ticket_rows,
    write_csv,
    write_jsonl,
)
from reading import records

import textcnn
from textcnn_training.run import TrainingRun

TRAIN = ["train", "rows.csv", "-o", "m.textcnn"]


@pytest.fixture(autouse=True)
def files(here):
    Path("toy.toml").write_text(toy.TOML)
    write_csv("rows.csv", ticket_rows(200))


def test_the_installed_command_trains_a_spreadsheet_as_people_have_it():
    rows = sorted(ticket_rows(300), key=lambda row: row["label"])
    rows = [
        dict(
            zip(("Subject", "Details"), row["text"].split(",", 1), strict=True),
            Queue=f" {row['label']}",
        )
        for row in rows
    ]
    rows += [
        {"Subject": "new", "Details": "unsorted", "Queue": ""},
        {"Subject": "a", "Details": "rare one", "Queue": "Login"},
        {"Subject": "another", "Details": "rare one", "Queue": "sales"},
    ]
    rows.append(rows[0] | {"Queue": "delivery"})
    write_csv("rows.csv", rows, delimiter=";")
    options = [
        "--quality",
        "fast",
        "--text-column",
        "subject",
        "--text-column",
        "details",
        "--balanced",
        "--valid",
        write_csv("valid.csv", [row | {"Subject": "well"} for row in rows[:300:10]]),
    ]
    done = subprocess.run([COMMAND, *TRAIN, *options], capture_output=True, text=True, check=True)
    for warning in (
        "1 texts without a label",
        "Login",
        "one or two rows",
        "conflicting labels",
        "epoch 1:",
    ):
        assert warning in done.stderr
    assert "textcnn predict -m m.textcnn" in done.stdout
    assert sorted(path.name for path in Path().glob("m.*")) == ["m.pt", "m.textcnn"]
    assert textcnn.load("m.textcnn").classes_.tolist() == ["billing", "delivery", "login", "sales"]
    assert (
        json.loads(cli("evaluate", "rows.csv", "-m", "m.textcnn", "--json").stdout)["accuracy"]
        > 0.98
    )


def test_an_interrupted_run_resumes_to_the_very_same_file(monkeypatch):
    cli("train", "rows.csv", "-o", "whole.textcnn", "--recipe", "toy.toml")

    def interrupt(self, *arguments, _real=TrainingRun.save_state):
        _real(self, *arguments)
        if self.state_path and self.state.stages:  # after the folds, and the first epoch
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(TrainingRun, "save_state", interrupt)
        cli(*TRAIN, "--recipe", "toy.toml", status=130)
    assert "other data or settings" in refusal(
        *TRAIN, "--recipe", "toy.toml", "--resume", "--seed", 1
    )
    assert "epoch 1: loss" not in cli(*TRAIN, "--recipe", "toy.toml", "--resume").stderr
    assert Path("m.textcnn").read_bytes() == Path("whole.textcnn").read_bytes()


def test_a_label_separator_makes_a_multi_label_model_that_remembers_it():
    write_csv("rows.csv", [row | {"label": "|".join(row["label"])} for row in tag_rows(400)])
    cli(*TRAIN, "--recipe", "toy.toml", "--label-separator", "|")
    figures = json.loads(cli("evaluate", "rows.csv", "-m", "m.textcnn", "--json").stdout)
    assert (figures["rows"], list(figures["per_label"])) == (400, ["billing", "delivery", "login"])
    assert figures["micro_f1"] > 0.9


def test_continuing_from_a_checkpoint_adds_a_label():
    offers = [
        {"id": "", "text": f"hello, a quote for {count} seats", "label": "a sale"}
        for count in range(40)
    ]
    write_csv("rows.csv", ticket_rows(60, seed=3) + offers)
    cli(*TRAIN, "--from", TICKETS.with_suffix(".pt"))
    model = textcnn.load("m.textcnn")
    assert model.classes_.tolist() == ["billing", "delivery", "login", "a sale"]
    assert model.predict(["a quote for 90 seats", "charged twice"]).tolist() == [
        "a sale",
        "billing",
    ]


def test_a_target_precision_is_measured_out_of_fold_and_stored():
    vague = [
        {"id": "", "text": f"something odd {at}", "label": row["label"]}
        for at, row in enumerate(ticket_rows(100, 1))
    ]
    write_csv("rows.csv", ticket_rows(200) + vague)
    assert (
        "measured on 300 rows"
        in cli(*TRAIN, "--recipe", "toy.toml", "--target-precision", 0.97).stdout
    )
    cli("score", "rows.csv", "-m", "m.textcnn", "-o", "out.jsonl")
    answered = [row["predicted_label"] is not None for row in read_jsonl("out.jsonl")]
    assert sum(answered[:200]) > 190
    assert sum(answered[200:]) < 40


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (ticket_rows(3), [], "only 3 labelled rows"),
        ([row | {"label": "one"} for row in ticket_rows(30)], [], "a single label"),
        (
            ticket_rows(30),
            ["--label-column", "stars"],
            'no column "stars"; found "id", "text", "label"',
        ),
        (ticket_rows(30), ["--label-column", "id"], "labels must repeat"),
        (ticket_rows(30), ["--recipe", "kim-static"], "--vectors"),
        (
            ticket_rows(30),
            ["--quality", "fast", "--unlabeled", "rows.csv"],
            "--quality good or best",
        ),
        (ticket_rows(30), ["--encoder", "./no/such/folder"], "--quality fast"),
    ],
)
def test_what_cannot_train_says_why(rows, options, message):
    write_csv("rows.csv", rows)
    assert message in refusal(*TRAIN, *options)
    assert not list(Path().glob("m.*"))


@pytest.mark.parametrize("existing", ["m.textcnn", "m.pt"])
def test_an_existing_output_needs_force(existing):
    Path(existing).write_text("precious")
    assert f"{existing}: already exists" in refusal(*TRAIN, "--resume")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("epochs =", "epoks =", "training.epoks: no such setting"),
        ("dropout = 0.15", "dropout = 1.5", "training.dropout: Input should be less than 1"),
        ('"mean"', '"median"', "branches.3.pooling"),
        ("width = 3", "width = 30", "float32"),
        ("[training]", "[training", "not valid TOML"),
    ],
)
def test_a_wrong_key_or_value_in_a_printed_recipe_is_named(old, new, message):
    Path("mine.toml").write_text(cli("recipe", "fast").stdout.replace(old, new))
    assert message in refusal(*TRAIN, "--recipe", "mine.toml")


def test_a_column_for_each_label_trains_and_evaluates_without_flags():
    names = ["login", "billing", "delivery"]
    rows = [
        {"text": row["text"]} | {name: int(name in row["label"]) for name in names}
        for row in tag_rows(300)
    ]
    write_csv("rows.csv", rows)
    with open("rows.csv", "a") as file:
        file.write('"a "quoted" word",1,0,0\n')
    flags = [part for name in names for part in ("--label-column", name)]
    assert "line 302" in refusal(*TRAIN, "--recipe", "toy.toml", *flags)
    said = cli(*TRAIN, "--recipe", "toy.toml", *flags, "--rejects", "bad.jsonl").stderr
    assert "300 rows, multi-label" in said
    assert [row["line"] for row in read_jsonl("bad.jsonl")] == [302]
    assert textcnn.load("m.textcnn").classes_.tolist() == names
    evaluated = cli("evaluate", "rows.csv", "-m", "m.textcnn", "--json", "--rejects", "other.jsonl")
    assert json.loads(evaluated.stdout)["micro_f1"] > 0.9


def test_large_integers_stay_apart_as_labels():
    numbers = {"billing": 10**20 + 1, "delivery": 10**20 + 2, "login": 5}
    write_jsonl("rows.jsonl", [row | {"label": numbers[row["label"]]} for row in ticket_rows(200)])
    cli("train", "rows.jsonl", "-o", "m.textcnn", "--recipe", "toy.toml")
    assert textcnn.load("m.textcnn").classes_.tolist() == sorted(numbers.values())
    cli("score", "rows.csv", "-m", "m.textcnn", "-o", "out.parquet")
    assert {row["predicted_label"] for row in records("out.parquet")} == set(
        map(str, numbers.values())
    )


def test_a_full_disk_in_a_checkpoint_gets_a_message():
    full = subprocess.run(
        [COMMAND, *TRAIN, "--recipe", "toy.toml"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
    )
    assert (full.returncode, "Traceback" in full.stderr) == (1, False)
    assert "error: m.resume: File too large. Make room" in full.stderr
    assert sorted(path.name for path in Path().iterdir()) == ["rows.csv", "toy.toml"]


@pytest.mark.all_folds
def test_the_figures_follow_the_weights_and_a_later_run_remembers_them():
    texts = [row["text"] for row in ticket_rows(60)]
    write_csv(
        "rows.csv",
        [
            {"text": text, "label": label, "count": 9 if (label == "yes") == ("my" in text) else 1}
            for text in texts
            for label in ("yes", "no")
        ],
    )
    first = cli(*TRAIN, "--recipe", "toy.toml", "--weight-column", "count")
    assert "no better than" not in first.stderr
    write_csv("new.csv", [row | {"text": f"so {row['text']}"} for row in read_csv("rows.csv")])
    again = cli("train", "new.csv", "-o", "n.textcnn", "--from", "m.pt")
    assert 'weight from "count"' in again.stderr
    for name in ("m.textcnn", "n.textcnn"):
        assert json.loads(cli("info", "-m", name, "--json").stdout)["validation"]["accuracy"] > 0.8


def test_a_secret_that_few_rows_hold_is_in_neither_the_model_nor_the_checkpoint():
    secrets = [
        {"id": "", "text": f"hunterxq hunterxq hunterxq {at}", "label": "login"} for at in "ab"
    ]
    cards = [row | {"text": f"{row['text']} 4111222233334444"} for row in ticket_rows(50, seed=1)]
    write_csv("rows.csv", ticket_rows(100) + secrets * 3 + cards)
    Path("toy.toml").write_text(toy.TOML.replace("size = 400", "size = 4000"))
    cli(*TRAIN, "--recipe", "toy.toml")
    with zipfile.ZipFile("m.textcnn") as model:
        stored = b"".join(map(model.read, model.namelist())) + Path("m.pt").read_bytes()
    assert b"charged" in stored
    assert not re.search(b"hunter|411122|222333|334444", stored)
