"""A tag with hardly any rows is learned from its name."""

import numpy as np
import pytest
import toy

from textcnn_training.corpus.corpus import tokenize
from textcnn_training.corpus.sources import Sources
from textcnn_training.corpus.vocabulary import learn_vocabulary
from textcnn_training.objective import BinaryCrossEntropy
from textcnn_training.recipe import TokenizerSettings, load_recipe
from textcnn_training.teachers.mentions import MentionTeacher

LABELS = ("bread", "olive-oil", "tomatoes", 7, "other")
ROWS = [{"text": f"a loaf of {at} bread", "label": ["bread"]} for at in range(60)] + [
    {
        "text": f"tomato and {at} other tomatoes in {at} 7 kinds of {at} olive oil",
        "label": list(LABELS[1:]),
    }
    for at in range(3)
]


@pytest.fixture(scope="module", params=[True, False], ids=["markers", "no markers"])
def mentions(request):
    examples = toy.examples(ROWS)
    data = tokenize(
        Sources(examples),
        LABELS,
        descriptions={},
        objective=BinaryCrossEntropy(),
        tokenizer_json=learn_vocabulary(examples.texts, TokenizerSettings(markers=request.param)),
        max_tokens=100,
        balanced=False,
        random=np.random.default_rng(0),
    )
    teacher = MentionTeacher(data.labelled, data)

    def of(text):
        logits = teacher.logits(data.encode([text]))[0].tolist()
        return {label: logit for label, logit in zip(LABELS, logits, strict=True) if logit}

    return of


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("Bread in olive oil", {"bread", "olive-oil"}),
        ("a tomato", {"tomatoes"}),
        ("an olive, and an olive", set()),
        ("7 other kinds", set()),
        ("", set()),
    ],
)
def test_a_mention_holds_the_whole_name_in_any_inflection(mentions, text, tags):
    assert set(mentions(text)) == tags


def test_a_mention_counts_once_and_most_for_a_rare_tag(mentions):
    logits = mentions("bread and tomatoes")
    assert logits["tomatoes"] > 3 * logits["bread"]
    assert mentions("bread and tomatoes and tomatoes") == logits


@pytest.mark.parametrize(("labels", "filters"), [(2, 64), (150, 64), (400, 256), (5000, 512)])
def test_hundreds_of_labels_get_more_filters(labels, filters):
    words = load_recipe("good").branches[0]
    assert words.sized(labels, mean_length=10).filters == filters
