"""What the Ray and Spark adapters share: a picklable scorer of columns."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from textcnn.errors import InputError
from textcnn.formats.options import ReadOptions
from textcnn.formats.rows.arrow_chunks import ArrowChunk, with_columns
from textcnn.formats.surveying.columns import take_texts, text_columns
from textcnn.inference.backends.choice import BackendChoice
from textcnn.inference.engine import Engine, load_engine
from textcnn.model import Model, engine_of
from textcnn.model_file.archive import ModelSource
from textcnn.scoring.predictions import ScoredTexts, ScoreOptions, added_columns, refuse_clash

# A worker is sent the scorer again with each task, but opens each model once.
_loaded: dict[tuple[str, BackendChoice, int], Engine] = {}
_MOST_MODELS_LOADED = 4


class ArrowScorer:
    """Carries the model's bytes, so that workers need no shared file."""

    def __init__(
        self,
        model: Model | ModelSource | None,
        text_column: str | Sequence[str] | None,
        options: ScoreOptions,
    ) -> None:
        engine = engine_of(model) if isinstance(model, Model) else load_engine(model)
        options.check(engine.manifest)
        self._name, self._members, self._digest = (
            engine.file.name,
            engine.file.members,
            engine.file.digest,
        )
        self._backend, self._threads = engine.backend_choice, engine.threads
        given = (text_column,) if isinstance(text_column, str) else tuple(text_column or ())
        self._describe(engine, given, options)

    def _describe(self, engine: Engine, given: tuple[str, ...], options: ScoreOptions) -> None:
        self._read = ReadOptions(text_columns=given).for_model(engine.manifest)
        self._options = options
        self.added = added_columns(engine.manifest, options)

    def __getstate__(self) -> dict[str, Any]:
        return {
            "engine": (self._name, self._members, self._backend, self._threads),
            "digest": self._digest,
            "text_columns": self._read.text_columns,
            "options": asdict(self._options),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_members" in state:  # as the first two releases pickled it
            state = _in_todays_form(state)
        self._name, self._members, self._backend, self._threads = state["engine"]
        self._digest = state["digest"]
        self._describe(self._engine(), state["text_columns"], ScoreOptions(**state["options"]))

    def _engine(self) -> Engine:
        key = self._digest, self._backend, self._threads
        if key not in _loaded:
            if len(_loaded) >= _MOST_MODELS_LOADED:
                _loaded.clear()
            _loaded[key] = Engine(self._name, self._members, self._backend, self._threads)
        return _loaded[key]

    def text_columns(self, arrow: Any) -> tuple[str, ...]:
        """Check a table's columns, and return those that hold the text."""
        refuse_clash(arrow.column_names, self.added, "the data", "prefix=")
        try:
            return text_columns(ArrowChunk("the data", "parquet", [], arrow), self._read)
        except InputError as error:
            raise InputError(str(error).replace("--text-column", "text_column=")) from None

    def score(self, arrow: Any) -> Any:
        """Return an Arrow table or record batch with the added columns."""
        chunk = ArrowChunk("a batch", "parquet", range(1, len(arrow) + 1), arrow)
        texts = take_texts(chunk, self.text_columns(arrow))
        if chunk.rejected:
            raise chunk.rejected[0].error()
        values = ScoredTexts(self._engine(), texts, self._options).predictions().values
        return with_columns(arrow, self.added, values)


def _in_todays_form(old: dict[str, Any]) -> dict[str, Any]:
    engine = old["_name"], old["_members"], old.get("_backend", "auto"), old.get("_threads", 1)
    described = {"text_columns": old["_read"].text_columns, "options": vars(old["_options"])}
    return {"engine": engine, "digest": old["_digest"], **described}
