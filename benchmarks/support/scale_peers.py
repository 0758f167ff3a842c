"""The peers of scale.py, each in a process of its own so that its costs can be measured.

python benchmarks scale peer NAME ANSWERS.json
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import fasttext
from sklearn.feature_extraction.text import TfidfVectorizer

from support.data import DataSet
from support.measuring import MODELS
from support.peers import prepared

FASTTEXT_HS = MODELS / "catalogue-hs.bin"
TAG = "__label__"


def numbered(labels: list[list[str]]) -> tuple[list[str], list[list[str]]]:
    names = sorted({label for row in labels for label in row})
    number_of = {name: str(at) for at, name in enumerate(names)}
    return names, [[number_of[label] for label in row] for row in labels]


def omikuji() -> list[list[str]]:
    """Its defaults, on TF-IDF of words and pairs."""
    from omikuji import Model

    data, vectorizer = DataSet("catalogue"), TfidfVectorizer(ngram_range=(1, 2), min_df=2)
    texts, labels = data.read("train")
    names, numbers = numbered(labels)
    features = vectorizer.fit_transform(texts)

    def pairs_of(matrix: Any, row: int) -> list[tuple[int, float]]:
        cells = slice(*matrix.indptr[row : row + 2])
        return sorted(zip(matrix.indices[cells].tolist(), matrix.data[cells].tolist(), strict=True))

    with tempfile.NamedTemporaryFile("w") as file:
        print(*features.shape, len(names), file=file)
        for row, given in enumerate(numbers):
            cells = (f"{column}:{value:.5f}" for column, value in pairs_of(features, row))
            print(",".join(given), *cells, file=file)
        file.flush()
        model = Model.train_on_data(file.name, n_threads=1)
    test = vectorizer.transform(data.read("test")[0])
    answers = (model.predict(pairs_of(test, row), top_k=5) for row in range(test.shape[0]))
    return [[names[label] for label, _ in best] for best in answers]


def trained_fasttext(texts: list[str], labels: list[list[str]], **settings: Any) -> Any:
    with tempfile.NamedTemporaryFile("w") as file:
        for text, given in zip(texts, labels, strict=True):
            print(*(TAG + label for label in given), text, file=file)
        file.flush()
        # In 0.9.3, fewer than 11 threads leave some weights uninitialised.
        return fasttext.train_supervised(file.name, thread=12, verbose=0, **settings)


def fasttext_hs() -> list[list[str]]:
    data = DataSet("catalogue")
    texts, labels = data.read("train")
    names, numbers = numbered(labels)
    model = trained_fasttext(prepared(texts), numbers, loss="hs", dim=100, epoch=30, lr=0.5)
    model.save_model(str(FASTTEXT_HS))
    answers, _ = model.predict(prepared(data.read("test")[0]), k=5)
    return [[names[int(tag.removeprefix(TAG))] for tag in best] for best in answers]


def lowered(texts: list[str]) -> list[str]:
    """`prepared` would cut the words of many scripts at each vowel sign."""
    return [" ".join(text.lower().split()) for text in texts]


def fasttext_subwords() -> dict[str, list[str]]:
    data = DataSet("langid")
    texts, labels = data.read("train")
    model = trained_fasttext(
        lowered(texts), list(zip(labels)), minn=2, maxn=4, dim=16, epoch=5, lr=0.5
    )
    answers = {
        each: model.predict(lowered(data.read(each)[0]))[0] for each in ("test", "test_pairs")
    }
    return {each: [best[0].removeprefix(TAG) for best in tags] for each, tags in answers.items()}


if __name__ == "__main__":
    peers = {peer.__name__: peer for peer in (omikuji, fasttext_hs, fasttext_subwords)}
    Path(sys.argv[2]).write_text(json.dumps(peers[sys.argv[1]]()))
