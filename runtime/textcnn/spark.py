"""Scoring a Spark DataFrame."""

from collections.abc import Iterator, Sequence
from typing import Any

from textcnn.extras import needs_extra
from textcnn.model import Model
from textcnn.model_file.archive import ModelSource
from textcnn.scoring.predictions import ScoreOptions

with needs_extra("spark", "textcnn.spark"):
    from pyspark.sql import DataFrame, types
    from pyspark.sql.pandas.types import to_arrow_schema

    from textcnn.scoring.adapter import ArrowScorer

__all__ = ["score"]
_TYPES = {
    str: types.StringType(),
    int: types.LongType(),
    float: types.DoubleType(),
    bool: types.BooleanType(),
}


def score(
    frame: DataFrame,
    model: Model | ModelSource | None = None,
    *,
    text_column: str | Sequence[str] | None = None,
    all_scores: bool = False,
    min_score: float | None = None,
    max_tokens: int | None = None,
    explain: bool = False,
    prefix: str = "",
) -> DataFrame:
    """Return the frame with the columns of `textcnn score` added.

    The model travels with the job, and each Python worker loads it once. A missing text column
    or a clash of names raises TextCNNError here, before any job runs::

        score(spark.read.parquet("tickets"), "tickets.textcnn").show()
    """
    scorer = ArrowScorer(
        model, text_column, ScoreOptions(all_scores, min_score, max_tokens, explain, prefix)
    )
    scorer.text_columns(to_arrow_schema(frame.schema).empty_table())
    added = [
        types.StructField(
            each.name, types.ArrayType(_TYPES[each.kind]) if each.is_list else _TYPES[each.kind]
        )
        for each in scorer.added
    ]

    def score_batches(batches: Iterator[Any]) -> Iterator[Any]:
        return map(scorer.score, batches)

    return frame.mapInArrow(score_batches, types.StructType([*frame.schema.fields, *added]))
