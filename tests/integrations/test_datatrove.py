import gzip
import json
from pathlib import Path

import pytest
from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.writers import JsonlWriter
from project import PRICES, SHIPPED, write_jsonl

import textcnn
from textcnn.datatrove import TextCNNFilter

GOOD, BAD = "A wonderful,\nsuperb film.", "A dull mess."


def written(folder):
    files = sorted(Path(folder).glob("*.gz"))
    return [
        json.loads(line)
        for file in files
        for line in gzip.decompress(file.read_bytes()).splitlines()
    ]


def filtered(texts, step, **options):
    Path("in").mkdir()
    for at, text in enumerate(texts):
        write_jsonl(f"in/{at}.jsonl", [{"id": str(at), "text": text}])
    source, target, logs = (str(Path(name).resolve()) for name in ("in", "out", "logs"))
    steps = [JsonlReader(source), step, JsonlWriter(target)]
    LocalPipelineExecutor(steps, logging_dir=logs, **options).run()
    return written("out")


def test_two_workers_keep_annotate_and_set_aside(here):
    step = TextCNNFilter(SHIPPED, ("positive", 0.7), exclusion_writer=JsonlWriter("excluded"))
    [kept] = filtered([GOOD, BAD], step, tasks=2, workers=2, start_method="spawn")
    assert kept["text"] == GOOD
    assert kept["metadata"]["__label__positive"] == pytest.approx(
        textcnn.load().classify(GOOD).score
    )
    assert [row["text"] for row in written("excluded")] == [BAD]


@pytest.mark.parametrize(
    ("model", "options", "texts", "expected"),
    [
        (SHIPPED, {"remove_labels": [("positive", 0.7)]}, [GOOD, BAD], [BAD]),
        (SHIPPED, {}, [GOOD, BAD], [GOOD, BAD]),
        (
            SHIPPED,
            {"keep_labels": ("negative", 0.7), "filter_mode": "PARAGRAPH"},
            [f"Superb.\n{BAD}"],
            [BAD],
        ),
        (
            PRICES,
            {"keep_labels": ("value", 3000)},
            ["the stay was poor", "the stay was superb"],
            ["the stay was superb"],
        ),
    ],
)
def test_the_arguments_of_the_fasttext_filter(here, model, options, texts, expected):
    assert [row["text"] for row in filtered(texts, TextCNNFilter(model, **options))] == expected


def test_a_label_that_the_model_lacks_stops_the_pipeline(here):
    with pytest.raises(textcnn.TextCNNError, match='no label "hq"'):
        filtered([GOOD], TextCNNFilter(SHIPPED, keep_labels=("hq", 0.5)))


def test_the_language_model_does_the_job_of_the_language_filter(here):
    step = TextCNNFilter("language", ("en", 0.65), False, save_best_as="language")
    [kept] = filtered(["The shop opens again on Monday.", "Der Laden öffnet am Montag."], step)
    assert kept["metadata"]["language"] == "en"
    assert kept["metadata"]["language_score"] > 0.65
