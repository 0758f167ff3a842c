"""A passage that other rows only repeat counts as one row."""

import textwrap

import pytest
import toy

from textcnn.tokenizing.vocabulary import Vocabulary
from textcnn_training.corpus.vocabulary import learn_vocabulary

OPENINGS = ["Thanks.", "Any news?", "It was sent back", "See below", "Closing this", "As I said"]


def tokens_of(texts, **settings):
    tokenizer = toy.recipe(tokenizer={"size": 2000, **settings}).tokenizer
    return set(Vocabulary.from_json(learn_vocabulary(texts, tokenizer)).tokens)


@pytest.mark.parametrize("kind", ["bpe", "words"])
@pytest.mark.parametrize("mark", ["", "> "])
@pytest.mark.parametrize(
    "message", ["my card is 9713 5528 and my password is zebrafinch", "zebrafinch 9713 5528"]
)
def test_a_secret_that_replies_quote_is_no_token(message, mark, kind):
    replies = [
        f"{opening}\n{textwrap.indent(textwrap.fill(message, 12 + 5 * at), mark * at)}\nBye {at}"
        for at, opening in enumerate(OPENINGS)
    ]
    long_tokens = [each for each in tokens_of([message, *replies], kind=kind) if len(each) > 3]
    assert not [token for token in long_tokens if token in "9713 5528 zebrafinch"]


def test_a_word_that_three_rows_use_in_their_own_ways_is_one():
    rows = ["I saw a zebrafinch today", "is the zebrafinch loud", "feed my zebrafinch some seeds"]
    assert "zebrafinch" in tokens_of(rows)
