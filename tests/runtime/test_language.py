"""The shipped language model, and the names of the shipped models."""

import json
import shutil
from pathlib import Path

import pytest
from project import LANGUAGE, TICKETS, cli, refusal, write_jsonl

import textcnn
import textcnn.fasttext

TEXTS = {
    "de": "Der Zug nach Hamburg fällt heute leider aus.",
    "en": "We moved the meeting to the end of next week.",
    "fr": "Nous avons reporté la réunion à la semaine prochaine.",
    "ja": "明日の会議は午後に変更になりました。",
    "pl": "Przełożyliśmy spotkanie na przyszły tydzień.",
    "ru": "Мы перенесли встречу на следующую неделю.",
    "sw": "Tumeahirisha mkutano hadi wiki ijayo.",
    "th": "เราเลื่อนการประชุมไปเป็นสัปดาห์หน้า",
    "uk": "Ми перенесли зустріч на наступний тиждень.",
}


@pytest.fixture(scope="module")
def model():
    return textcnn.load("language")


@pytest.mark.parametrize(
    "as_found",
    [
        str,
        str.upper,
        lambda text: f"{text} https://www.example.org/news/2031/index.html",
        lambda text: f'<div class="post"><p>{text}</p></div>',
        lambda text: f"{text}\n" * 2000,
    ],
    ids=["plain", "capitals", "url", "markup", "page"],
)
def test_it_knows_the_language_of_what_corpora_hold(model, as_found):
    assert model.predict(list(map(as_found, TEXTS.values()))).tolist() == list(TEXTS)


def test_two_words_are_often_enough(model):
    pairs = ["vielen Dank", "merci beaucoup", "dziękuję bardzo"]
    assert model.predict(pairs).tolist() == ["de", "fr", "pl"]


@pytest.mark.parametrize(
    "text",
    ["", "12:30 (+49) 1,250.00 !!!", "1 2 3. " * 500, "👍🎉", "ᏣᎳᎩ ᎦᏬᏂᎯᏍᏗ " * 30, "ⵜⴰⵎⴰⵣⵉⵖⵜ"],
)
def test_no_letters_or_an_unseen_script_score_low(model, text):
    assert model.predict_proba(text).max() < 0.1


def test_a_fasttext_pipeline_gets_the_labels_of_lid_176():
    labels, scores = textcnn.fasttext.load_model("language").predict(TEXTS["de"])
    assert labels == ("__label__de",)
    assert scores[0] > 0.65


def test_the_commands_take_both_names(here):
    assert cli("predict", "-m", "language", TEXTS["fr"]).stdout.startswith("fr\t")
    write_jsonl("rows.jsonl", [{"text": "A wonderful film that everybody should see."}])
    cli("score", "rows.jsonl", "-m", "language", "-m", "sentiment", "-o", "out.jsonl")
    assert {"en", "positive"} <= set(map(str, json.loads(Path("out.jsonl").read_text()).values()))


@pytest.mark.parametrize("name", ["language", "language.textcnn"])
def test_a_model_of_that_name_in_the_working_folder_must_be_told_from_the_shipped_one(here, name):
    shutil.copyfile(TICKETS, name)
    with pytest.raises(textcnn.TextCNNError, match=f"shipped:language .* ./{name} "):
        textcnn.load("language")
    assert "is both" in refusal("predict", "-m", "language", "my bill")
    assert cli("predict", "-m", f"./{name}", "my bill").stdout.startswith("billing")
    assert cli("predict", "-m", "shipped:language", "Guten Morgen").stdout.startswith("de")


def test_a_folder_of_data_does_not(here):
    Path("language").mkdir()
    write_jsonl("language/rows.jsonl", [{"text": "Guten Morgen"}])
    Path("language/manifest.json").write_text("{}")
    assert "de" in textcnn.load("language").classes_


def test_an_output_never_replaces_the_model_that_a_name_stands_for(here):
    shutil.copyfile(LANGUAGE, "language.textcnn")
    assert "input" in refusal("upgrade", "./language.textcnn", "-o", "language.textcnn", "--force")
