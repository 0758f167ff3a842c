import numpy as np
import pytest
import toy
from project import ticket_rows

from textcnn import TextCNNError
from textcnn.tokenizing.native import fastest_tokenizer
from textcnn.tokenizing.vocabulary import Vocabulary
from textcnn.tokenizing.words import Normalizer
from textcnn_training.corpus.sources import Sources
from textcnn_training.corpus.vocabulary import tokenizer_json
from textcnn_training.options import TrainingOptions
from textcnn_training.pretrained import encoder
from textcnn_training.pretrained.word_vectors import vectors_for
from textcnn_training.run import TrainingRun
from textcnn_training.starts.fresh import FreshStart
from textcnn_training.teachers.variations import make_variations

VECTORS = {"Good": [9, 9], "good": [1, 2], "BAD": [3, 4], "other": [5, 6]}
GLOVE = "".join(f"{word} {x} {y}\n" for word, (x, y) in VECTORS.items()).encode()
BINARY = b"4 2\n" + b"".join(
    word.encode() + b" " + np.array(row, "<f4").tobytes() + b"\n" for word, row in VECTORS.items()
)


@pytest.mark.parametrize("content", [GLOVE, b"4 2\r\n" + GLOVE.replace(b"\n", b" \r\n"), BINARY])
def test_word2vec_and_glove_files(tmp_path, content):
    (path := tmp_path / "vectors").write_bytes(content)
    vocabulary = Vocabulary.from_json(
        tokenizer_json(["good", "bad"], None, Normalizer(True), False)
    )
    assert vectors_for(path, vocabulary, 2, TrainingRun())[-2:].tolist() == [[1, 2], [3, 4]]
    with pytest.raises(TextCNNError, match="2 dimensions, where the recipe has 300"):
        vectors_for(path, vocabulary, 300, TrainingRun())


def test_the_encoder_lends_words_and_text_that_it_covers_badly_is_noticed(tmp_path):
    recipe = toy.recipe(
        tokenizer={"borrow_up_to": 1000}, embedding={"start": "encoder", "dimensions": 8}
    )
    texts = [row["text"] for row in ticket_rows(50)]
    options = TrainingOptions(recipe, encoder=toy.tiny_encoder(tmp_path))
    start = FreshStart(Sources(toy.examples(ticket_rows(50)), [], None), options, TrainingRun())
    loaded, vocabulary = start.encoders[0], Vocabulary.from_json(start.tokenizer_json)
    assert "borrowed" in vocabulary.ids
    assert encoder._share_covered(loaded.tokenizer, texts) == 1
    assert encoder._share_covered(loaded.tokenizer, ["das Paket ist spät", "很好"]) == 0
    made = make_variations(
        texts,
        budget=500,
        vocabulary=vocabulary,
        tokenizer=fastest_tokenizer(vocabulary),
        vectors=loaded.token_vectors(vocabulary.tokens),
        random=np.random.default_rng(0),
    ).texts
    assert len(made) > 20
    assert not set(made) & set(map(str.lower, texts))


SYNONYMS = {"reimbursement": "refund", "shipment": "parcel", "passphrase": "password"}


@pytest.mark.parametrize("quality", ["good", "best"])
def test_a_word_that_only_the_encoder_knows_is_understood(tmp_path, quality):
    labels = {"refund": "billing", "parcel": "delivery", "password": "login"}
    sentences = [row["text"].split(", ") for row in ticket_rows(50)]
    rows = [
        {"text": f"{opening}, my {word}, {closing}", "label": label}
        for opening, _, closing in sentences
        for word, label in labels.items()
    ]
    folder = toy.tiny_encoder(tmp_path, synonyms=SYNONYMS)
    checkpoint = toy.fitted(rows, toy.shrunk(quality, epochs=6), encoder=folder)
    scores = toy.scores(checkpoint, [f"hello, my {word}, thanks" for word in SYNONYMS])
    assert scores.diagonal().min() > 0.5
