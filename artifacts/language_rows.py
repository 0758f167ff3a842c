"""The language model's rows: which languages it adds, under which codes, and what is left out."""

import numpy as np
from make_sentiment_model import read
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

# FLORES-200's codes, where lid.176 or ISO 639-1 has another. Twi is a form of Akan.
CODES = {
    "aka": "ak", "ayr": "ay", "bam": "bm", "bho": "bh", "dzo": "dz", "ewe": "ee", "fao": "fo",
    "fij": "fj", "fuv": "ff", "gaz": "om", "hau": "ha", "ibo": "ig", "kas": "ks", "kik": "ki",
    "kin": "rw", "knc": "kr", "kon": "kg", "lim": "li", "lin": "ln", "nya": "ny", "quy": "qu",
    "run": "rn", "sag": "sg", "smo": "sm", "ssw": "ss", "tir": "ti", "twi": "ak", "wol": "wo",
}  # fmt: skip
# On held-out rows these took the most from a far commoner neighbour, or were taken for one another.
LEFT_OUT = {"awa", "azb", "bjn", "dyu", "hne", "li", "ltg", "mag", "pag", "szl", "tpi", "vec"}
# Their other sources are everyday talk, and differ in size. FLORES has the same sentences in each.
OTHER_SOURCES_COUNT = {"id": 0.3, "ms": 0.3, "hr": 0.5, "sr": 0.5, "nn": 0.5, "no": 0.5}


def other_languages(data, split):
    for row in read(data, f"other_languages/{split}"):
        code = row["label"].partition("_")[0]
        yield {"text": row["text"], "label": CODES.get(code, code), "source": "flores"}


def without_indonesian_as_malay(rows):
    """Tatoeba's `ms` is the macrolanguage, and mostly Indonesian. Keep what reads as Malay."""
    is_mixed = [(row["label"], row["source"]) == ("ms", "tatoeba") for row in rows]
    mixed = [row for row, is_so in zip(rows, is_mixed, strict=True) if is_so]
    clear = [row for row, is_so in zip(rows, is_mixed, strict=True) if not is_so]
    pair = [row for row in clear if row["label"] in ("id", "ms")]
    words = CountVectorizer(binary=True).fit_transform(row["text"] for row in pair + mixed)
    is_malay = np.array([row["label"] == "ms" for row in pair] + [False] * len(mixed))
    counted = np.array([row["source"] == "flores" for row in pair + mixed])
    for _ in range(6):
        judge = MultinomialNB(alpha=0.1, fit_prior=False).fit(words[counted], is_malay[counted])
        is_malay[len(pair) :] = judge.predict_proba(words[len(pair) :])[:, 1] > 0.75
        counted[:] = True
    return clear + [row for row, is_so in zip(mixed, is_malay[len(pair) :], strict=True) if is_so]


def training_rows(data, unseen=()):
    added = [
        row for row in other_languages(data, "train") if row["label"] not in {*LEFT_OUT, *unseen}
    ]
    rows = without_indonesian_as_malay(read(data, "langid/train")) + added
    for row in rows:
        row["weight"] = 1 if row["source"] == "flores" else OTHER_SOURCES_COUNT.get(row["label"], 1)
    return rows


def a_third(data):
    """The languages that the second model never sees."""
    return sorted({row["label"] for row in other_languages(data, "test")})[::3]
