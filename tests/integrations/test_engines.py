import datetime
import os

import numpy as np
import pyarrow
import pytest
from clusters import local_ray, local_spark
from project import PRICES, TAGS, TICKETS, cli, read_jsonl, tag_rows, write_jsonl

import textcnn
import textcnn.ray
import textcnn.spark

ROWS = [{"id": at, "text": row["text"]} for at, row in enumerate(tag_rows(400))] + [
    {"id": 400, "text": None}
]


def assert_like_the_command(rows, model):
    cli(
        "score",
        write_jsonl("in.jsonl", ROWS),
        "-m",
        model,
        "-o",
        "out.jsonl",
        "--all-scores",
        "--force",
    )
    for row, expected in zip(
        sorted(rows, key=lambda row: row["id"]), read_jsonl("out.jsonl"), strict=True
    ):
        assert list(row) == list(expected)
        assert row.pop("predicted_labels", None) == expected.pop("predicted_labels", None)
        assert row == pytest.approx(expected, abs=1e-5)


def copied(model, folder):
    """The tests delete this copy before any worker could read it."""
    (path := folder / "gone.textcnn").write_bytes(model.read_bytes())
    return path


def assert_other_columns_pass_through_ray(ray):
    scorer, kind = textcnn.ray.Scorer(TICKETS), pyarrow.map_(pyarrow.string(), pyarrow.int64())
    maps = pyarrow.table({"text": ["a", "b"], "tags": pyarrow.array([[("k", 1)], []], kind)})
    ragged = [{"text": "a", "image": np.ones((size, 2))} for size in (1, 3)]
    for data in (ray.data.from_arrow(maps), ray.data.from_items(ragged, override_num_blocks=1)):
        untouched = data.map_batches(lambda batch: batch).take_all()
        for row, expected in zip(data.map_batches(scorer).take_all(), untouched, strict=True):
            np.testing.assert_equal({name: row[name] for name in expected}, dict(expected))
    blocks = ray.data.from_arrow(
        [pyarrow.table({"text": [text]}) for text in ("", "charged twice")]
    )
    scored = blocks.map_batches(scorer).materialize()
    assert len({ray.get(block).schema for block in scored.to_arrow_refs()}) == 1


def test_ray(here):
    def opened_models(batch):
        from textcnn.scoring import adapter

        return {
            "worker": [os.getpid()] * len(adapter._loaded),
            "model": list(map(id, adapter._loaded.values())),
        }

    with local_ray() as ray:
        data = ray.data.from_items(ROWS, override_num_blocks=8)
        for model, batch_format in ((TAGS, "pyarrow"), (PRICES, "pyarrow"), (TICKETS, "numpy")):
            scorer = textcnn.ray.Scorer(path := copied(model, here), all_scores=True)
            path.unlink()
            scored = data.map_batches(scorer, batch_format=batch_format)
            assert_like_the_command(scored.take_all(), model)
        assert_other_columns_pass_through_ray(ray)
        seen = scored.map_batches(opened_models).take_all()
    assert (
        len({tuple(row.values()) for row in seen})
        <= 3 * len({row["worker"] for row in seen})
        < len(seen)
    )


def test_spark(here):
    with local_spark() as session:
        frame = session.createDataFrame(ROWS).repartition(4)
        for model in (TAGS, PRICES, TICKETS):
            scored = textcnn.spark.score(frame, path := copied(model, here), all_scores=True)
            path.unlink()
            assert_like_the_command([row.asDict() for row in scored.collect()], model)
        moment = datetime.datetime(2020, 1, 2, 3, 4)
        odd = session.createDataFrame([("charged twice", moment, 1)], ["a.b", "when", "c`d"])
        [row] = textcnn.spark.score(odd, TICKETS, text_column="a.b").collect()
        assert list(row.asDict().items())[:4] == [
            *odd.first().asDict().items(),
            ("predicted_label", "billing"),
        ]
        with pytest.raises(textcnn.TextCNNError, match="prefix="):
            textcnn.spark.score(scored)
        with pytest.raises(textcnn.TextCNNError, match='no column "body"'):
            textcnn.spark.score(frame, text_column="body")
