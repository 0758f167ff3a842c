"""A tag with hardly any rows is learned from its name."""

import pytest
import toy

from textcnn_training.data.splitting import Split
from textcnn_training.data.tokenized import tokenize
from textcnn_training.data.vocabulary import learn_vocabulary
from textcnn_training.recipe import TokenizerSettings, load_recipe
from textcnn_training.teachers.mentions import MentionTeacher

LABELS = ("bread", "olive-oil", "tomatoes", 7, "other")
ROWS = [{"text": "a loaf of bread", "label": ["bread"]}] * 60 + [
    {"text": "tomato and other tomatoes in 7 kinds of olive oil", "label": list(LABELS[1:])}
] * 2


@pytest.fixture(scope="module", params=[True, False], ids=["markers", "no markers"])
def mentions(request):
    examples = toy.examples(ROWS)
    data = tokenize(
        Split(examples, examples),
        LABELS,
        tokenizer_json=learn_vocabulary(examples.texts, TokenizerSettings(markers=request.param)),
        max_tokens=100,
        balanced=False,
    )
    teacher = MentionTeacher(data)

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
