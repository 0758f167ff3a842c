"""Scoring a Spark DataFrame."""

from collections.abc import Iterator, Sequence
from typing import Any

from textcnn.formats.rows.chunks import AddedColumn
from textcnn.model import Model
from textcnn.model_file.archive import ModelSource
from textcnn.scoring.predictions import ScoreOptions
from textcnn.system.extras import needs_extra

with needs_extra("spark", "textcnn.spark"):
    import pyarrow
    from pyspark.sql import DataFrame, types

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
    top_k: int | None = None,
) -> DataFrame:
    """Return the frame with the columns of `textcnn score` added.

    The model travels with the job, and each Python worker loads it once. A missing text column
    or a clash of names raises TextCNNError here, before any job runs::

        score(spark.read.parquet("tickets"), "tickets.textcnn").show()
    """
    options = ScoreOptions(all_scores, min_score, max_tokens, explain, prefix, top_k=top_k)
    scorer, names = ArrowScorer(model, text_column, options), frame.columns
    scorer.text_columns(pyarrow.schema(_outline(frame.schema)).empty_table())
    added = [types.StructField(column.name, _spark_type(column)) for column in scorer.added]

    def score_batches(batches: Iterator[Any]) -> Iterator[Any]:
        for batch in batches:
            yield scorer.score(pyarrow.record_batch(batch.columns, names=names))

    # mapInArrow would take a name such as "a.b" for a path.
    numbered = frame.toDF(*(f"column_{at}" for at in range(len(names))))
    return numbered.mapInArrow(score_batches, types.StructType([*frame.schema.fields, *added]))


def _spark_type(column: AddedColumn) -> Any:
    return types.ArrayType(_TYPES[column.kind]) if column.is_list else _TYPES[column.kind]


def _outline(kind: Any) -> Any:
    """Return a type's names and nesting, which is all that finding a column needs."""
    if isinstance(kind, types.StructType):
        return pyarrow.struct([(field.name, _outline(field.dataType)) for field in kind.fields])
    if isinstance(kind, types.ArrayType):
        return pyarrow.list_(_outline(kind.elementType))
    return pyarrow.string()
