"""The columns that scoring adds to rows. The command, Ray and Spark all get them here."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from textcnn.data.labels import Label, fits_64_bits, label_name, require_label
from textcnn.data.sequences import Flags, Floats, Indices, pick, row_slices
from textcnn.data.task import MULTI_LABEL, NUMERIC, VALUE
from textcnn.data.texts import Texts, check_max_tokens, have_text
from textcnn.deciding.decision import Decision
from textcnn.deciding.ranking import best_first, check_top_k
from textcnn.errors import InputError
from textcnn.explaining.attribution import phrases_of_each
from textcnn.formats.rows.chunks import AddedColumn
from textcnn.inference.engine import Engine
from textcnn.model_file.manifest import Manifest
from textcnn.prediction import decimals_for, thresholds_for

NO_LABEL, NO_TEXT = "(no label)", "(no text)"


@dataclass(frozen=True)
class ScoreOptions:
    all_scores: bool = False
    min_score: float | None = None
    max_tokens: int | None = None
    explain: bool = False
    prefix: str = ""
    keep: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    top_k: int | None = None
    keep_unsure: bool = False

    @property
    def filters(self) -> bool:
        return bool(self.keep or self.drop or self.keep_unsure)

    def check(self, manifest: Manifest) -> None:
        is_filter = self.filters
        if manifest.task != NUMERIC or not is_filter:
            thresholds_for(manifest, self.min_score)
        elif self.min_score is None or not np.isfinite(self.min_score):
            raise InputError(
                f"this model predicts a number. Give the cut: --keep {VALUE} --min-score X."
            )
        check_max_tokens(self.max_tokens)
        if self.top_k is not None:
            check_top_k(self.top_k)
        for label in self.keep + self.drop:
            require_label(manifest.labels, label)


@dataclass(frozen=True)
class Predictions:
    values: list[list[Any]]  # for each added column, a value for each kept row
    counts: Counter[str]  # of the kept rows, by label


def added_columns(manifest: Manifest, options: ScoreOptions) -> list[AddedColumn]:
    if manifest.task == NUMERIC:
        columns = [AddedColumn("predicted_value", float)]
    else:
        columns = _label_columns(manifest)
    if options.explain:
        columns.append(AddedColumn("predicted_because", str))
    if options.top_k and manifest.task != NUMERIC:
        columns.append(AddedColumn("top_labels", _kind_of_labels(manifest), is_list=True))
        columns.append(AddedColumn("top_scores", float, is_list=True))
    if options.all_scores and manifest.task != NUMERIC:
        columns += [AddedColumn(f"score_{label_name(label)}", float) for label in manifest.labels]
    return [AddedColumn(options.prefix + each.name, each.kind, each.is_list) for each in columns]


def _kind_of_labels(manifest: Manifest) -> type:
    kinds = {type(label) for label in manifest.labels}
    return kinds.pop() if len(kinds) == 1 and all(map(fits_64_bits, manifest.labels)) else str


def labels_as_written(manifest: Manifest) -> list[Label]:
    as_text = _kind_of_labels(manifest) is str
    return [label_name(label) if as_text else label for label in manifest.labels]


def _label_columns(manifest: Manifest) -> list[AddedColumn]:
    kind = _kind_of_labels(manifest)
    columns = [AddedColumn("predicted_label", kind), AddedColumn("predicted_score", float)]
    if manifest.task == MULTI_LABEL:
        columns.append(AddedColumn("predicted_labels", kind, is_list=True))
    return columns


def refuse_clash(
    existing: list[str], added: Sequence[AddedColumn], where: str, option: str = "--prefix"
) -> None:
    taken = set(existing)
    if clash := [column.name for column in added if column.name in taken]:
        raise InputError(
            f'{where}: already has a column "{clash[0]}". '
            f'Give the new columns other names with {option}, such as "new_".'
        )


class ScoredTexts:
    """One model's answers for checked texts. If their scores are too many, none are kept."""

    def __init__(self, engine: Engine, texts: Texts, options: ScoreOptions) -> None:
        self._engine, self._texts, self._options = engine, texts, options
        self._cuts = row_slices(len(texts), len(engine.manifest.labels))
        labels = np.array([*labels_as_written(engine.manifest), None], object)
        self._scored = partial(_Slice, engine, options=options, labels=labels)
        self._whole = self._scored(texts) if len(self._cuts) == 1 else None

    def _slices(self) -> Iterator["_Slice"]:
        for rows in self._cuts:
            yield self._whole or self._scored(self._texts[rows])

    def scores_of(self, label: int) -> Floats:
        """A blank text has NaN."""
        parts = [np.where(each.has_text, each.scores[:, label], np.nan) for each in self._slices()]
        return np.concatenate(parts)

    def unsure(self) -> tuple[int, int]:
        """Count the texts that it is unsure of, and all. Too many scores are not made again."""
        validation, whole = self._engine.manifest.validation, self._whole
        if not (whole and validation and validation.unsure_below):
            return 0, 0
        is_unsure = whole.scores.max(axis=1) < validation.unsure_below
        return int((is_unsure & whole.has_text).sum()), int(whole.has_text.sum())

    def pass_filters(self) -> Flags:
        return np.concatenate([each.pass_filters() for each in self._slices()])

    def predictions(self, kept: list[int] | None = None) -> Predictions:
        """Return the columns for some rows, or for all. A blank text gets None in each."""
        if self._whole:
            return self._whole.predictions(kept)
        if kept is not None:
            texts = pick(list(self._texts), kept)
            return ScoredTexts(self._engine, texts, self._options).predictions()
        parts = [each.predictions(None) for each in self._slices()]
        columns = zip(*(part.values for part in parts), strict=True)
        counts = sum((part.counts for part in parts), Counter[str]())
        return Predictions([list(chain(*column)) for column in columns], counts)


class _Slice:
    """The scores of some texts, and the labels that those give."""

    def __init__(
        self, engine: Engine, texts: Texts, *, options: ScoreOptions, labels: np.ndarray
    ) -> None:
        """`labels` are as they are written, with None after them."""
        self._engine, self._manifest, self._labels = engine, engine.manifest, labels
        self._texts, self._options = texts, options
        self.has_text = have_text(texts)
        is_numeric = self._manifest.task == NUMERIC  # whose minimum score only filters
        thresholds = None if is_numeric else thresholds_for(self._manifest, options.min_score)
        self._decision = engine.decide(texts, options.max_tokens, thresholds)
        self.scores = self._decision.scores

    def pass_filters(self) -> Flags:
        labels, options, matches = self._manifest.labels, self._options, self._decision.chosen
        if options.min_score is not None:  # a label then counts even if another is better
            matches = (self.scores >= np.float64(options.min_score)) & self.has_text[:, None]
        keep = [require_label(labels, label) for label in options.keep]
        drop = [require_label(labels, label) for label in options.drop]
        stays = np.asarray(~matches[:, drop].any(axis=1))
        if options.keep_unsure:
            stays &= self._decision.first < 0
        return stays & matches[:, keep].any(axis=1) if keep else stays

    def predictions(self, kept: list[int] | None) -> Predictions:
        manifest, options = self._manifest, self._options
        rows = slice(None) if kept is None else kept
        decision, has_text = self._decision.of_rows(rows), self.has_text[rows]
        scores, best, answered = decision.scores, decision.first, decision.first >= 0
        values = self._answers(decision)
        if options.explain:
            texts = list(self._texts) if kept is None else pick(list(self._texts), kept)
            values.append(_because(self._engine, texts, best, options.max_tokens))
        if options.top_k and manifest.task != NUMERIC:
            top = best_first(scores, options.top_k)
            values.append(self._labels[top].tolist())
            values.append(_to_decimals(np.take_along_axis(scores, top, axis=1), manifest))
        if options.all_scores and manifest.task != NUMERIC:
            values += _to_decimals(scores.T, manifest)
        for row in np.flatnonzero(~has_text).tolist():
            for column in values:
                column[row] = None

        counts = {NO_LABEL: int((has_text & ~answered).sum()), NO_TEXT: int((~has_text).sum())}
        if manifest.task != NUMERIC:
            labels, rows_of_label = np.unique(decision.given_labels, return_counts=True)
            names = [label_name(manifest.labels[at]) for at in labels]
            counts |= zip(names, rows_of_label.tolist(), strict=True)
        return Predictions(values, +Counter(counts))

    def _answers(self, decision: Decision) -> list[list[Any]]:
        scores = _to_decimals(decision.reported_scores, self._manifest)
        if self._manifest.task == NUMERIC:
            return [scores]
        values = [self._labels[decision.first].tolist(), scores]
        if self._manifest.task == MULTI_LABEL:
            values.append(decision.named(self._labels.tolist()))
        return values


def _to_decimals(scores: Floats, manifest: Manifest) -> list[Any]:
    return list(scores.astype(np.float64).round(decimals_for(manifest)).tolist())


def _because(
    engine: Engine, texts: list[str], labels: Indices, max_tokens: int | None
) -> list[Any]:
    because: list[str | None] = [None] * len(texts)
    rows = np.flatnonzero(labels >= 0).tolist()
    found = phrases_of_each(engine, pick(texts, rows), labels[rows].tolist(), max_tokens=max_tokens)
    for row, phrases in zip(rows, found, strict=True):
        because[row] = " | ".join(
            [" ".join(texts[row][start:end].split()) for start, end, _ in phrases]
        )
    return because
