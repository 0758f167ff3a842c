"""A blank text gets no label, through any door, and keeps its probabilities."""

import json
import sys

import numpy as np
import pandas
import pyarrow
import pytest
from project import FAST, PRICES, STRICT, TAGS, altered, cli

import textcnn

WHITE_SPACE = "".join(filter(str.isspace, map(chr, range(sys.maxunicode))))
TEXTS = ["", " \t\n", WHITE_SPACE, WHITE_SPACE + "my card was charged twice"]


@pytest.mark.parametrize("holder", [list, tuple, pandas.Series, pyarrow.array])
@pytest.mark.parametrize("path", [FAST, STRICT])
def test_it_has_no_label(path, holder):
    model, texts = textcnn.load(path), holder(TEXTS)
    assert [each.label for each in model.classify(texts)] == [None, None, None, "billing"]
    assert model.predict(texts, min_score=0).tolist() == [None, None, None, "billing"]
    assert model.predict_proba(texts).sum(axis=1) == pytest.approx(1)


def test_nor_a_tag_nor_a_number():
    tags = textcnn.load(altered(TAGS, thresholds=[0, 0, 0]))
    assert tags.predict(TEXTS).sum(axis=1).tolist() == [0, 0, 0, 3]
    assert np.isnan(textcnn.load(PRICES).predict(TEXTS)).tolist() == [True, True, True, False]


def test_nor_in_the_command():
    for more in ([], ["--top-k", 2]):
        assert cli("predict", " ", *more).stdout.startswith("(no label)")
    assert json.loads(cli("predict", "", "--json").stdout)["label"] is None
    assert json.loads(cli("predict", "", "--json", "-m", PRICES).stdout) == {"value": None}
