"""The classifiers that people try first, beside fastText: an SVM on TF-IDF, model2vec, MiniLM."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from support.data import DataSet, Rows
from support.measuring import MODELS

Predict = Callable[[list[str]], Any]
TOKEN = r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+|[^\w\s]"
_tokens = re.compile(TOKEN).findall


def prepared(texts: list[str]) -> list[str]:
    """Do the lower-casing and splitting that fastText leaves to its user."""
    return [" ".join(_tokens(text.lower())) for text in texts]


def tuning_split(data: DataSet) -> tuple[Rows, Rows]:
    texts, labels = data.read("train")
    if data.path("dev").exists():
        return (texts, labels), data.read("dev")
    strata = labels if data.figure == "accuracy" else None
    parts = train_test_split(texts, labels, test_size=0.1, random_state=0, stratify=strata)
    return (parts[0], parts[2]), (parts[1], parts[3])


def tfidf(characters: bool) -> Any:
    words = TfidfVectorizer(token_pattern=TOKEN, ngram_range=(1, 2), sublinear_tf=True)
    grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True, min_df=2)
    return make_union(words, grams) if characters else words


def svm_cell(data: DataSet) -> dict[str, Any]:
    """Choose C on validation rows, then train on all rows and score the test."""
    if data.figure != "accuracy":
        return multi_label_svm_cell(data)
    (texts, labels), valid = tuning_split(data)
    test = data.read("test")
    vectorizer = tfidf(characters=data.folder != "imdb")
    features, held_out = vectorizer.fit_transform(texts), vectorizer.transform(valid[0])
    best = max(
        (0.1, 0.3, 1.0),
        key=lambda c: LinearSVC(C=c, tol=1e-2).fit(features, labels).score(held_out, valid[1]),
    )
    texts, labels = data.read("train")
    svm = LinearSVC(C=best, tol=1e-2).fit(vectorizer.fit_transform(texts), labels)
    return {"score": float(svm.score(vectorizer.transform(test[0]), test[1])), "C": best}


def multi_label_svm_cell(data: DataSet) -> dict[str, Any]:
    """Validation rows choose a cut for each label or, for micro F1, one for all."""
    train, valid = tuning_split(data)
    vectorizer, binarizer = (
        tfidf(characters=True).fit(train[0]),
        MultiLabelBinarizer().fit(train[1]),
    )
    (features, truth), *judged = (
        (vectorizer.transform(texts), binarizer.transform(labels).T)
        for texts, labels in (train, valid, data.read("test"))
    )
    is_micro = data.figure == "micro_f1"
    strength = 0.5 if is_micro else 0.1
    svms = [LinearSVC(C=strength, tol=1e-2).fit(features, column) for column in truth]
    tables = []
    for rows, true in judged:
        tables += [np.array([svm.decision_function(rows) for svm in svms]), true]
    cuts = np.linspace(-1, 0.5, 31)
    return {"score": f1_at_best_cuts(tables, cuts, is_micro=is_micro), "C": strength}


def f1_at_best_cuts(tables: list[Any], cuts: Any, *, is_micro: bool) -> float:
    """`tables` are [labels, rows]: validation scores and truth, then the same of the test."""
    groups = [[table.ravel() for table in tables]] if is_micro else zip(*tables, strict=True)
    scores = []
    for valid_scores, valid_truth, test_scores, test_truth in groups:
        cut = max(cuts, key=lambda at: f1_score(valid_truth, valid_scores > at))
        scores.append(f1_score(test_truth, test_scores > cut))
    return float(np.mean(scores))


def naive_bayes_cell(data: DataSet) -> dict[str, Any]:
    """On character 1- to 4-grams: the usual baseline for telling languages apart."""
    grams = CountVectorizer(analyzer="char_wb", ngram_range=(1, 4), dtype=np.float32)
    model = make_pipeline(grams, MultinomialNB(alpha=0.01)).fit(*data.read("train"))
    return {"score": float(model.score(*data.read("test")))}


def svm(rows: Rows, characters: bool) -> Predict:
    return make_pipeline(tfidf(characters), LinearSVC(tol=0.1)).fit(*rows).decision_function


def model2vec(warm_on: list[str]) -> Predict:
    """Its embedding alone, of the usual 256 dimensions, and cut at its own 512 tokens."""
    from model2vec import StaticModel
    from model2vec.distill import distill

    if not (folder := MODELS / "model2vec").exists():
        distill("sentence-transformers/all-MiniLM-L6-v2", pca_dims=256).save_pretrained(folder)
    model = StaticModel.from_pretrained(folder)
    model.encode(warm_on, use_multiprocessing=False)
    return lambda texts: model.encode(texts, use_multiprocessing=False)


def minilm() -> Predict:
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    from textcnn.inference.backends.session import open_session

    tokenizer = Tokenizer.from_file(hf_hub_download("Xenova/all-MiniLM-L6-v2", "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(256)  # the model's own limit, which is in its favour here
    graph = Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")).read_bytes()
    session = open_session(graph, "MiniLM")

    def embed(text: str) -> Any:
        ids = np.array([tokenizer.encode(text).ids])
        feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        return session.run(None, feed)[0].mean(axis=1)

    return lambda texts: list(map(embed, texts))
