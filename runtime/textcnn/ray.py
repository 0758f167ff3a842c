"""Scoring with Ray Data."""

from collections.abc import Sequence
from typing import Any

from textcnn.model import Model
from textcnn.model_file.archive import ModelSource
from textcnn.scoring.predictions import ScoreOptions
from textcnn.system.extras import needs_extra

with needs_extra("ray", "textcnn.ray"):
    import pyarrow

    from textcnn.scoring.adapter import ArrowScorer

__all__ = ["Scorer"]


class Scorer:
    """A function for `Dataset.map_batches` that adds the columns of `textcnn score`.

    It takes the model along to the workers, and each loads it once. Batches may be in any of
    Ray's formats; "pyarrow" is the fastest, and keeps every type::

        dataset.map_batches(Scorer("tickets.textcnn"), batch_format="pyarrow")
    """

    def __init__(
        self,
        model: Model | ModelSource | None = None,
        *,
        text_column: str | Sequence[str] | None = None,
        all_scores: bool = False,
        min_score: float | None = None,
        max_tokens: int | None = None,
        explain: bool = False,
        prefix: str = "",
        top_k: int | None = None,
    ) -> None:
        options = ScoreOptions(all_scores, min_score, max_tokens, explain, prefix, top_k=top_k)
        self._scorer = ArrowScorer(model, text_column, options)

    def __getstate__(self) -> dict[str, Any]:
        return self._scorer.__getstate__()

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_scorer" in state:  # as the first two releases pickled it
            self._scorer = state["_scorer"]
        else:
            self._scorer = ArrowScorer.__new__(ArrowScorer)
            self._scorer.__setstate__(state)

    def __call__(self, batch: Any) -> Any:
        if not isinstance(batch, pyarrow.Table):
            from ray.data.block import BlockAccessor

            # Ray's own conversion, so that the columns come out as from any other function.
            batch = BlockAccessor.for_block(BlockAccessor.batch_to_block(batch)).to_arrow()
        return self._scorer.score(batch)
