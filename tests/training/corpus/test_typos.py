import numpy as np
import pytest
import toy
from hypothesis import given
from hypothesis import strategies as st
from project import TYPED, tag_rows, ticket_rows

from textcnn.inference.engine import load_engine
from textcnn.tokenizing.native import fastest_tokenizer
from textcnn.tokenizing.vocabulary import Vocabulary
from textcnn_training.corpus.typos import Misspeller, without_accents
from textcnn_training.corpus.vocabulary import learn_vocabulary
from textcnn_training.recipe import TokenizerSettings

VOCABULARY = load_engine(TYPED).file.vocabulary
TOKENIZER = fastest_tokenizer(VOCABULARY)
WORDS = st.lists(st.sampled_from(["refund", "parcel", "my", "7", "!", "好"]), max_size=9)


@given(texts=st.lists(WORDS.map(" ".join), min_size=1, max_size=6), seed=st.integers(0, 99))
def test_only_words_change_and_each_stays_in_its_row(texts, seed):
    tokens, rows = VOCABULARY.tokens, TOKENIZER.encode_batch(texts)

    def all_but_letters(ids):
        return [tokens[id_] for id_ in ids if tokens[id_] in ("<s>", "</s>", "7", "!", "<0xE5>")]

    misspelt = Misspeller(VOCABULARY, TOKENIZER).misspelt(rows, 1.0, np.random.default_rng(seed))
    assert misspelt.lengths.sum() == len(misspelt.ids)
    for row in range(len(texts)):
        assert all_but_letters(misspelt[row]) == all_but_letters(rows[row])


def test_accents_go_missing_only_where_they_are_accents():
    assert list(map(without_accents, ["déjà", "ώρα", "किताब", "น้ำ"])) == [
        "deja",
        "ωρα",
        "किताब",
        "น้ำ",
    ]
    vocabulary = Vocabulary.from_json(
        learn_vocabulary([f"où ou {at}" for at in range(9)], TokenizerSettings())
    )
    tokenizer = fastest_tokenizer(vocabulary)
    rows = Misspeller(vocabulary, tokenizer).misspelt(
        tokenizer.encode_batch(["où"] * 50), 1.0, np.random.default_rng(0)
    )
    assert {vocabulary.tokens[id_] for id_ in rows.ids} == {"où", "ou"}


def test_a_network_that_met_typos_is_surer_of_misspelt_words():
    rows, held_out = ticket_rows(1200), ticket_rows(200, seed=1)
    texts = [" ".join(word[:2] + word[3:] for word in row["text"].split()) for row in held_out]

    def loss(typos):
        checkpoint = toy.fitted(rows, toy.but(toy.recipe(), typos=typos))
        truth = [checkpoint.manifest.labels.index(row["label"]) for row in held_out]
        return float(-toy.scores(checkpoint, texts)[range(len(texts)), truth].log().mean())

    assert loss(typos=0.8) < 0.5 * loss(typos=0.0)


@pytest.mark.parametrize(
    ("rows", "quality", "share"),
    [(ticket_rows, "good", 0.8), (tag_rows, "good", 0.32), (tag_rows, "fast", 0.5)],
)
def test_the_share_of_misspelt_rows_follows_the_task(rows, quality, share, tmp_path, monkeypatch):
    shares, misspelt = set(), Misspeller.misspelt

    def noting_the_share(misspeller, sequences, share, random):
        shares.add(share)
        return misspelt(misspeller, sequences, share, random)

    monkeypatch.setattr(Misspeller, "misspelt", noting_the_share)
    recipe = toy.shrunk(quality, epochs=1)
    encoder = toy.tiny_encoder(tmp_path) if recipe.needs_encoder else None
    toy.fitted(rows(1100), recipe, encoder=encoder)
    assert max(shares) == pytest.approx(share)  # teachers' rows get fewer
