"""`train --teacher` and `train --labels`, with real, tiny teachers."""

import json
import re
from pathlib import Path

import fasttext
import pytest
import torch
import toy
import transformers
from project import cli, refusal, tag_rows, ticket_rows, write_jsonl

import textcnn
from textcnn_training.pretrained.classifier_choice import open_classifier
from textcnn_training.pretrained.fasttext_classifier import FastTextClassifier
from textcnn_training.run import TrainingRun

TRAIN = ["train", "texts.txt", "-o", "m.textcnn", "--recipe", "toy.toml"]
HELD_OUT = ticket_rows(100, seed=1)


@pytest.fixture(autouse=True)
def files(here, monkeypatch):
    monkeypatch.setattr(FastTextClassifier, "variation_tokens", 5000)
    # A tiny teacher's answers to variations are mostly noise.
    monkeypatch.setattr(
        "textcnn_training.pretrained.transformer_classifier._VARIATION_TOKENS", 1000
    )
    Path("toy.toml").write_text(toy.TOML)
    Path("texts.txt").write_text("".join(row["text"] + "\n" for row in ticket_rows(300)))
    write_jsonl("valid.jsonl", HELD_OUT)


def fasttext_model(rows, **settings):
    """As most are trained: on lower case, with spaced punctuation."""
    with open("fasttext.txt", "w") as file:
        for row in rows:
            labels = row["label"] if isinstance(row["label"], list) else [row["label"]]
            tags = "".join(f"__label__{label} " for label in labels)
            print(tags + row["text"].lower().replace(",", " , "), file=file)
    # With fewer threads, fastText leaves some of its weights uninitialised.
    return fasttext.train_supervised(
        "fasttext.txt", dim=8, epoch=40, lr=0.5, thread=12, verbose=0, **settings
    )


def described():
    return json.loads(cli("info", "-m", "m.textcnn", "--json").stdout)


def test_a_fasttext_teacher_is_copied_judged_and_asked_only_once(monkeypatch):
    fasttext_model(ticket_rows(300)).save_model("old.bin")
    command = [*TRAIN, "--teacher", "old.bin", "--teacher-normalize", "--valid", "valid.jsonl"]
    with monkeypatch.context() as patch:
        patch.setattr("textcnn_export.pipeline.export_model", lambda *_, **__: exit(9))
        cli(*command, status=9)
    monkeypatch.setattr(FastTextClassifier, "logits", None)
    done = cli(*command, "--resume")
    assert "This is not accuracy" in done.stdout
    assert "does not know" not in done.stderr
    teacher = described()["teacher"]
    assert teacher["name"] == "old.bin"
    assert min(teacher["agreement"], teacher["on_validation"]) > 0.9
    assert described()["validation"]["accuracy"] > 0.9


def test_unknown_words_name_the_flag_and_agreement_is_not_stored_as_accuracy():
    model = fasttext_model([row for row in tag_rows(400) if row["label"]], loss="ova")
    model.save_model("tags.bin")
    Path("texts.txt").write_text(Path("texts.txt").read_text().replace("my", "My"))
    assert (
        "give --teacher-normalize, which leaves 0%" in cli(*TRAIN, "--teacher", "tags.bin").stderr
    )
    assert (described()["task"], described()["validation"]) == ("multi-label", {})


@pytest.mark.parametrize("quantized", [False, True])
def test_a_cut_fasttext_file_is_refused_wherever_it_ends(quantized):
    model = fasttext_model(ticket_rows(300), wordNgrams=2, bucket=500)
    if quantized:
        model.quantize(qnorm=True, cutoff=300)
    model.save_model("whole.ftz")
    labeller = open_classifier("whole.ftz", normalizes=True, run=TrainingRun())
    assert labeller.logits(["hello,\ncharged twice"]).argmax() == labeller.labels.index("billing")
    whole = Path("whole.ftz").read_bytes()
    for size in [*range(4, len(whole), 211), len(whole) - 1]:
        Path("cut.ftz").write_bytes(whole[:size])
        with pytest.raises(textcnn.TextCNNError, match="truncated"):
            open_classifier("cut.ftz", normalizes=False, run=TrainingRun())


def transformer(labels, targets, **settings):
    """Save a tiny BERT that has learned these targets for the usual rows."""
    folder = toy.tiny_encoder("teacher")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        folder, id2label=dict(enumerate(labels)), **settings
    )
    batch = tokenizer([row["text"] for row in ticket_rows(200)], padding=True, return_tensors="pt")
    optimizer = torch.optim.Adam(model.parameters(), 0.003)
    model.bert.encoder.layer[0].attention.self.value.weight.data *= 10  # so that words get through
    model.bert.encoder.layer[0].attention.output.dense.weight.data *= 10
    for _ in range(80):
        optimizer.zero_grad()
        (loss := model(**batch, labels=targets).loss).backward()
        optimizer.step()
    assert loss < 0.1
    model.save_pretrained(folder)
    return str(Path(folder).resolve())


NAMES = ["billing", "delivery", "login"]
POSITIONS = torch.tensor([NAMES.index(row["label"]) for row in ticket_rows(200)])


@pytest.mark.parametrize(
    ("task", "labels", "targets", "settings"),
    [
        ("single-label", NAMES, POSITIONS, {}),
        (
            "multi-label",
            NAMES,
            torch.eye(3)[POSITIONS],
            {"problem_type": "multi_label_classification"},
        ),
        ("numeric", ["score"], POSITIONS.float(), {"problem_type": "regression"}),
    ],
)
def test_a_transformer_gives_its_labels_and_its_task(task, labels, targets, settings):
    folder = transformer(labels, targets, **settings)
    Path("toy.toml").write_text(toy.TOML.replace("epochs = 3", "epochs = 8"))
    cli(*TRAIN, "--teacher", folder)
    assert (described()["task"], described()["teacher"]["name"]) == (task, "teacher")
    assert described()["teacher"]["agreement"] > 0.8
    text = next(row["text"] for row in HELD_OUT if row["label"] == "billing")
    [predicted] = textcnn.load("m.textcnn").predict([text])
    expected = {"single-label": "billing", "multi-label": [1, 0, 0], "numeric": 0}[task]
    assert predicted == pytest.approx(expected, abs=0.3)


def test_a_teachers_own_code_never_runs():
    folder = Path(toy.tiny_encoder("teacher"))
    (folder / "own.py").write_text("open('ran', 'w')")
    classes = {"AutoConfig": "own.Config", "AutoModelForSequenceClassification": "own.Model"}
    (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    assert 'cannot load the teacher "teacher"' in refusal(*TRAIN, "--teacher", folder)
    assert not Path("ran").exists()


def test_the_labels_names_and_descriptions_are_enough():
    Path("toy.toml").write_text(toy.TOML + "[distillation]\nfrozen_tokens = 10_000\n")
    problems = {name: {} for name in NAMES}
    rows = [row | {"text": re.split(", ", row["text"])[1]} for row in ticket_rows(400)]
    for row in rows:
        problems[row["label"]][row["text"]] = None
    # An encoder of random weights only sees shared words, so the texts hold few others.
    Path("texts.txt").write_text("".join(f"{row['text']} {at}\n" for at, row in enumerate(rows)))
    write_jsonl("valid.jsonl", rows[:100])
    Path("labels.txt").write_text(
        "".join(f"{name}: {' '.join(problems[name])}\n" for name in NAMES)
    )
    flags = ["--labels", "labels.txt", "--encoder", toy.tiny_encoder("encoder", positions=0)]
    done = cli(*TRAIN, *flags, "--valid", "valid.jsonl")
    assert "3 labels, 3 described" in done.stderr
    assert described()["teacher"]["name"] == "the labels' names"
    assert described()["validation"]["accuracy"] > 0.6


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--teacher", "absent.bin"], 1, "no such file"),
        (["--teacher", "valid.jsonl"], 1, "not a fastText model"),
        (["--teacher", "encoder"], 1, "no trained classifier"),
        (["--teacher", "encoder", "--teacher-normalize"], 1, "for a fastText teacher"),
        (["--teacher-normalize"], 2, "needs --teacher"),
    ],
)
def test_what_cannot_teach_says_why(flags, status, message):
    toy.tiny_encoder("encoder")
    assert message in cli(*TRAIN, *flags, status=status).stderr
    assert not list(Path().glob("m.*"))


def test_a_persons_labels_outrank_the_teachers_and_add_to_them():
    """The teacher takes the texts about passwords for billing, and has no "login"."""
    wrong = [row | {"label": row["label"].replace("login", "billing")} for row in ticket_rows(300)]
    fasttext_model(wrong).save_model("old.bin")
    rows = ticket_rows(300, seed=2)
    write_jsonl("part.jsonl", rows[:90] + [row | {"label": None} for row in rows[90:]])
    said = cli(*TRAIN, "part.jsonl", "--teacher", "old.bin", "--teacher-normalize").stderr
    assert "90 rows to train on" in said
    assert "510 texts without a label" in said
    model = textcnn.load("m.textcnn")
    predicted = model.predict([row["text"] for row in HELD_OUT])
    assert (predicted == [row["label"] for row in HELD_OUT]).mean() > 0.9


def test_a_label_that_only_the_teacher_has_is_kept_and_agreement_is_not_called_accuracy():
    unheard = [{"text": f"zwei {at}", "label": "german"} for at in range(30)]
    fasttext_model(ticket_rows(300) + unheard).save_model("old.bin")
    command = [*TRAIN, "--teacher", "old.bin", "--teacher-normalize", "--force"]
    alone = cli(*command)
    assert 'will not have them: "german"' in alone.stderr
    assert "validation accuracy" not in alone.output
    write_jsonl("part.jsonl", [row for row in ticket_rows(60, seed=2) if row["label"] != "login"])
    cli(*command, "part.jsonl")
    model = textcnn.load("m.textcnn")
    assert sorted(model.classes_) == NAMES
    logins = [row["text"] for row in HELD_OUT if row["label"] == "login"]
    assert (model.predict(logins) == "login").mean() > 0.8


def test_rows_whose_labels_are_not_the_teachers_are_refused():
    fasttext_model(ticket_rows(300)).save_model("old.bin")
    write_jsonl("part.jsonl", [row | {"label": row["label"][0]} for row in ticket_rows(60)])
    assert "give it with --unlabeled" in refusal(*TRAIN, "part.jsonl", "--teacher", "old.bin")


def test_a_file_without_labels_is_told_about_the_list_of_labels():
    assert "--labels" in refusal(*TRAIN)


def saved_teacher(kind, **settings):
    folder = toy.tiny_encoder("teacher")
    kind.from_pretrained(folder, **settings).save_pretrained(folder)
    return folder


def test_one_logit_is_a_probability_unless_a_number_is_asked_for():
    folder = saved_teacher(transformers.AutoModelForSequenceClassification, id2label={0: "spam"})
    as_given, as_number = (
        open_classifier(folder, numeric=numeric, run=TrainingRun()) for numeric in (False, True)
    )
    assert (as_given.task.name != "numeric", as_number.task.name) == (True, "numeric")


@pytest.mark.parametrize(
    ("kind", "labels", "message"),
    [
        (transformers.AutoModelForTokenClassification, ["O", "B-PER"], "of whole texts"),
        (
            transformers.AutoModelForSequenceClassification,
            ["contradiction", "neutral", "entailment"],
            "--labels",
        ),
    ],
)
def test_a_model_of_tokens_or_of_pairs_is_refused(kind, labels, message):
    folder = saved_teacher(kind, id2label=dict(enumerate(labels)))
    assert message in refusal(*TRAIN, "--teacher", folder)


def test_a_folder_without_a_tokenizer_is_refused():
    folder = Path(saved_teacher(transformers.AutoModelForSequenceClassification))
    for file in [*folder.glob("tokenizer*"), *folder.glob("vocab*")]:
        file.unlink()
    assert "tokenizer" in refusal(*TRAIN, "--teacher", folder)


def test_a_fasttext_teacher_with_negative_sampling_scores_each_label_alone():
    fasttext_model(ticket_rows(300), loss="ns").save_model("ns.bin")
    assert open_classifier("ns.bin", run=TrainingRun()).task.name == "multi-label"
