"""For naive Bayes: how often each label has each token, and how often a text of none has it."""

import string
import unicodedata

import numpy as np
from scipy import sparse

from textcnn.data.sequences import Doubles, Indices
from textcnn_training.corpus.corpus import Corpus

_DISCOUNT = 0.5  # of a row: a token that a label has had once may well be a stray
_UNSEEN = 0.08  # what a token counts that an average label has never had
_USUAL_SCRIPT = 0.2  # of a label's tokens
_EVEN_SHARE = 0.25
_JUNK_TEXTS = 10_000
# How much a token tells of source code, or of a letter that no row has, in nats.
_SIGNS_OF_CODE = {"{}": 12.0, "_=\\": 8.0, "[];<>": 5.0, "*|": 4.5, "()+#$": 3.0}
_FIRST_BYTES_OF_LETTERS = {f"<0x{byte:X}>": 8.0 for byte in (*range(0xC3, 0xE2), 0xEA)}


def scripts_of(tokens: list[str]) -> Indices:
    """Number the tokens' scripts. Japanese mixes three, which so count as one."""
    names = (unicodedata.name(token[0], "").split(" ")[0] for token in tokens)
    scripts = ["CJK" if name.startswith(("HIRAGANA", "KATAKANA")) else name for name in names]
    return np.unique(scripts, return_inverse=True)[1]


def label_shares(counts: Doubles, scripts: Indices, *, discount: float = _DISCOUNT) -> Doubles:
    """Return [tokens, labels]. A label that is written in two scripts is as likely in each."""
    totals = counts.sum(axis=0).clip(min=1)
    in_script = _by_script(counts, scripts)
    rivals = np.where(in_script > _USUAL_SCRIPT * totals, in_script, totals)
    shares: Doubles = (counts - discount).clip(min=0) / rivals[scripts]
    return shares + _UNSEEN / float(np.median(totals))


def none_logarithms(counts: Doubles, scripts: Indices, corpus: Corpus, *, bar: float) -> Doubles:
    """Return each token's log-share in texts of none of the labels.

    Such a text is like a mixture of all labels, or like any other in its script, or junk. To beat
    it, the median label must keep `bar` of its lead over that mixture. Others may lose as much.
    """
    shares = label_shares(counts, scripts)
    mixture = shares.mean(axis=1)
    # One row less, as for a text that was not counted.
    unseen_leads = np.log(label_shares(counts, scripts, discount=1 + _DISCOUNT) / mixture[:, None])
    leads = (unseen_leads * counts).sum(axis=0) / counts.sum(axis=0).clip(min=1)
    usual = max(float(np.median(leads)), 0.0)
    bonuses = leads - (1 - bar) * usual
    like_labels = mixture * np.exp(shares @ bonuses / shares.sum(axis=1))

    even = _EVEN_SHARE / np.bincount(scripts)[scripts]
    junk = _junk_shares(corpus)
    is_latin = scripts == np.bincount(scripts, junk).argmax()
    others = np.where(is_latin, junk, even)
    # Among few labels, whose leads are small, those two would swallow their own texts.
    return np.asarray(np.log(like_labels + others * min(usual / 2.5, 1.0) ** 2))


def signs_of_none(tokens: list[str]) -> Doubles:
    nats = {sign: nat for signs, nat in _SIGNS_OF_CODE.items() for sign in signs}
    nats |= _FIRST_BYTES_OF_LETTERS
    return np.array([nats.get(token, 0.0) for token in tokens])


def _by_script(counts: Doubles, scripts: Indices) -> Doubles:
    tokens = np.arange(len(scripts))
    return np.asarray(sparse.csr_array((np.ones(len(scripts)), (scripts, tokens))) @ counts)


def _junk_shares(corpus: Corpus) -> Doubles:
    """Tokenize words that are struck at random, on some of a keyboard's letters."""
    random, letters = np.random.default_rng(0), np.array(list(string.ascii_lowercase))
    texts = []
    for count in random.integers(4, len(letters) + 1, _JUNK_TEXTS):
        keys = np.append(random.permutation(letters)[:count], [" "] * (count // 5 + 1))
        texts.append("".join(random.choice(keys, 40)))
    ids = corpus.tokenizer.encode_batch(texts).ids
    return np.bincount(ids, minlength=len(corpus.vocabulary.tokens)) / len(ids)
