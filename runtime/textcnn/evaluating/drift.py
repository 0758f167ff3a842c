"""How two models' answers differ on texts that nobody has labelled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from textcnn.data.examples import Place
from textcnn.data.labels import label_finder, label_name
from textcnn.data.sequences import row_slices
from textcnn.data.task import NUMERIC
from textcnn.errors import InputError
from textcnn.inference.engine import Engine
from textcnn.prediction import thresholds_for

_EXAMPLES = 3
_MOST_CHANGES = 10_000  # kinds of them; further kinds count in the total alone
_NO_LABEL = "(none)"


@dataclass(frozen=True)
class Example:
    text: str
    place: str


@dataclass
class ChangedAnswer:
    old: str
    new: str
    rows: int = 0
    examples: list[Example] = field(default_factory=list)


@dataclass(frozen=True)
class DriftFigures:
    """The fields are the keys of `evaluate --json`."""

    name: str
    digest: str
    against: dict[str, str]
    rows: int
    changed_rows: int
    changed: float
    changes: list[ChangedAnswer]  # the commonest first


class Drift:
    """A number's answer is the tenth of the old model's range in which it lies."""

    def __init__(
        self, new: Engine, old: Engine, *, min_score: float | None, max_tokens: int | None
    ) -> None:
        self._new, self._old, self._min_score, self._max_tokens = new, old, min_score, max_tokens
        self._changes: dict[tuple[str, str], ChangedAnswer] = {}
        self._rows = self._changed = 0

    def add(self, new_texts: list[str], old_texts: list[str], places: Sequence[Place]) -> None:
        """Each model gets the texts of its own columns."""
        answers = self._answers(self._old, old_texts), self._answers(self._new, new_texts)
        for text, place, before, after in zip(new_texts, places, *answers, strict=True):
            if not text.strip():
                continue
            self._rows += 1
            if before != after:
                self._note(before, after, Example(text, str(place)))

    def _note(self, before: str, after: str, example: Example) -> None:
        self._changed += 1
        if (before, after) in self._changes or len(self._changes) < _MOST_CHANGES:
            change = self._changes.setdefault((before, after), ChangedAnswer(before, after))
            change.rows += 1
            change.examples = [*change.examples, example][:_EXAMPLES]

    def _answers(self, engine: Engine, texts: list[str]) -> Iterator[str]:
        manifest, spelt = engine.manifest, label_finder(self._new.manifest.labels)
        names = [
            label_name(label if (at := spelt(label)) is None else self._new.manifest.labels[at])
            for label in manifest.labels
        ]
        thresholds = thresholds_for(manifest, self._min_score)
        for rows in row_slices(len(texts), len(names)):
            decision = engine.decide(texts[rows], self._max_tokens, thresholds)
            if manifest.task == NUMERIC:
                yield from map(self._tenth, decision.scores[:, 0].tolist())
            else:
                yield from (", ".join(sorted(row)) or _NO_LABEL for row in decision.named(names))

    def _tenth(self, number: float) -> str:
        low, high = self._old.manifest.value_range or ()
        step = (high - low) / 10 or 1
        start = low + step * ((number - low) // step)
        return f"{start:.4g} to {start + step:.4g}"

    def figures(self) -> DriftFigures:
        if not self._rows:
            raise InputError("no rows with a text.")
        return DriftFigures(
            self._new.file.model_name,
            self._new.file.digest,
            against={"name": self._old.file.model_name, "digest": self._old.file.digest},
            rows=self._rows,
            changed_rows=self._changed,
            changed=self._changed / self._rows,
            changes=sorted(self._changes.values(), key=lambda change: -change.rows),
        )
