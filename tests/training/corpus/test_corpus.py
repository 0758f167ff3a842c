import json
from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from project import ticket_rows

from textcnn.data.examples import Examples
from textcnn.data.sequences import Sequences
from textcnn.tokenizing.native import fastest_tokenizer
from textcnn.tokenizing.vocabulary import Vocabulary
from textcnn_training.corpus import augment
from textcnn_training.corpus.folds import deal_folds
from textcnn_training.corpus.learned_rows import text_key
from textcnn_training.corpus.vocabulary import learn_vocabulary
from textcnn_training.recipe import TokenizerSettings


def test_a_vocabulary_is_repeatable_and_spells_what_it_never_saw():
    texts, settings = [row["text"] for row in ticket_rows(100)], TokenizerSettings(size=330)
    learned = learn_vocabulary(texts, settings)
    assert learned == learn_vocabulary(texts[::-1], settings)
    assert len(json.loads(learned)["model"]["vocab"]) == 330
    tokenizer = fastest_tokenizer(vocabulary := Vocabulary.from_json(learned))
    assert [vocabulary.tokens[id_] for id_ in tokenizer.encode("é")] == [
        "<0xC3>",
        "<0xA9>",
    ]


def test_the_split_is_stratified_and_keeps_duplicates_together():
    texts = [f"Text {at % 500}" if at < 500 else f"text  {at % 500}" for at in range(1000)] + [
        "rare"
    ]
    labels = [("a",) if at % 5 else ("b",) for at in range(1000)] + [("c",)]
    examples = Examples(texts, labels)
    held_out = deal_folds(examples, 10, np.random.default_rng(0), too_few=2)[0].held_out
    train, valid = (
        examples.take(np.delete(np.arange(len(texts)), held_out)),
        examples.take(held_out),
    )
    assert Counter(valid.labels) == {("a",): 80, ("b",): 20}
    assert not set(map(text_key, train.texts)) & set(map(text_key, valid.texts))


@given(rows=st.lists(st.lists(st.integers(4, 9), max_size=5), min_size=1, max_size=5))
def test_markers_go_around_each_row_and_come_off_again(rows):
    bare = Sequences.of([np.array(row, np.int32) for row in rows])
    marked = augment.with_markers(bare, (1, 2))
    assert [marked[at].tolist() for at in range(len(rows))] == [[1, *row, 2] for row in rows]
    assert augment.without_markers(marked, (1, 2)).ids.tolist() == bare.ids.tolist()
