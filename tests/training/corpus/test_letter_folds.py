import pytest
import tokenizers
from project import ticket_rows

from textcnn.tokenizing.native import fastest_tokenizer
from textcnn.tokenizing.vocabulary import Vocabulary
from textcnn_training.corpus.vocabulary import learn_vocabulary
from textcnn_training.recipe import TokenizerSettings, load_recipe

TWO_WAYS = [
    ("عال\u06cc \u06a9تاب ۱۴", "عال\u064a \u0643تاب ١٤"),
    ("\u0623حمد مدرس\u0629", "\u0627حمد مدرس\u0647"),
    ("iyi kırmızı", "İYİ KIRMIZI"),
    ("știință", "ŞTIINŢĂ"),
    ("ёлка", "ЕЛКА"),
    ("οδός", "ΟΔΟΣ"),
    ("Straße", "STRASSE"),
    ("cœur", "COEUR"),
    ("м\u02bcясо don\u2019t", "м'ясо don't"),
]
TEXTS = [row["text"] for row in ticket_rows(50)] + [
    f"{at} {one}" for at in range(3) for one, _ in TWO_WAYS
]


def encoders(settings):
    learned = learn_vocabulary(TEXTS, settings)
    ours = fastest_tokenizer(Vocabulary.from_json(learned))
    library = tokenizers.Tokenizer.from_str(learned)
    return (lambda text: ours.encode(text).tolist()), (lambda text: library.encode(text).ids)


@pytest.mark.parametrize("quality", ["fast", "good", "best"])
def test_both_ways_of_typing_give_the_same_ids(quality):
    ours, library = encoders(load_recipe(quality).tokenizer)
    for one, other in TWO_WAYS:
        assert ours(one) == ours(other) == library(one) == library(other)


def test_a_recipe_can_keep_them_apart():
    ours, _ = encoders(TokenizerSettings(fold_letters=False))
    assert all(ours(one) != ours(other) for one, other in TWO_WAYS)
