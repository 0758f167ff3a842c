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
    ["", "12:30 (+49) 1,250.00 !!!", "1 2 3. " * 500, "👍🎉", "ᏣᎳᎩ ᎦᏬᏂᎯᏍᏗ " * 30, "ᐃᓄᒃᑎᑐᑦ"],
)
def test_no_letters_or_an_unseen_script_score_low(model, text):
    assert model.predict_proba(text).max() < 0.1
    assert model.classify(text).label is None


@pytest.mark.parametrize(
    "text",
    [
        "jkhsdf kjhwer xcvkjh sdlkfj wqpoei zxmcnv",
        "dGhpcyBpcyBub3QgYSBsYW5ndWFnZSBhdCBhbGw=",
        "while (next < end) { total += weights[next++]; }",
        "aap kaise hain, mujhe kal daftar jaana hai lekin gaadi kharab ho gayi",
        "Yma an gath ow koska war an gador ryb an tan.",
        f"{TEXTS['en']} {TEXTS['ru']}",
        f"{TEXTS['pl']} {TEXTS['fr']} " * 20,
    ],
    ids=["junk", "base64", "code", "romanised", "Cornish", "two scripts", "a mixed page"],
)
def test_what_it_does_not_know_fails_the_usual_filter(model, text):
    assert model.predict_proba(text).max() < 0.65


def test_both_languages_of_a_page_are_its_best_two(model):
    assert set(model.top_k(f"{TEXTS['en']} {TEXTS['de']}", 2)[0][0]) == {"en", "de"}


@pytest.mark.parametrize(
    "noise",
    [
        "https://shop.example.org/kitchen/steel-water-bottle?sort=newest",
        "3f8b2c1e-7a4d-4e9b 09:00-12:30 / 18.50 #### someone@example.org",
        '<style>p{margin:0cm;color:black}</style><span class="first line">&nbsp;</span>',
    ],
)
def test_noise_neither_decides_nor_dilutes(model, noise):
    texts = list(TEXTS.values())
    noisy = [f"{text} {noise}" for text in texts]
    assert model.predict_proba(noisy).tolist() == model.predict_proba(texts).tolist()


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Uvek sam želeo da vidim gde reka izvire, ali nisam imao vremena.", "sr"),
        ("Биз учрашувни кейинги ҳафтага кўчирдик.", "uz"),
        ("Kami sudah memesan tiket kereta untuk besok pagi.", "id"),
        ("Mun dage taron zuwa mako mai zuwa saboda ruwan sama.", "ha"),
        ("thaaaaanks for the loooovely present", "en"),
    ],
)
def test_other_scripts_close_pairs_and_added_languages_pass_it(model, text, code):
    assert model.classify(text, min_score=0.65).label == code


def test_the_file_carries_its_credit_and_licence():
    stored = json.loads(cli("info", "-m", "language", "--json").stdout)
    assert stored["licence"].startswith("CC BY-SA 4.0")
    assert all(name in stored["credit"] for name in ("Common Voice", "Tatoeba", "FLORES-200"))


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
