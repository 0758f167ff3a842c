"""The columns that scoring adds to rows. The command, Ray and Spark all get them here."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textcnn.engine import Engine
from textcnn.errors import InputError
from textcnn.explaining.attribution import attribute
from textcnn.formats.chunks import AddedColumn, pick
from textcnn.labels import fits_64_bits, label_name, require_label
from textcnn.model_file.manifest import Manifest
from textcnn.prediction import decimals_for, thresholds_for
from textcnn.sequences import Flags, Floats
from textcnn.task import MULTI_LABEL, NUMERIC, VALUE
from textcnn.texts import Texts, check_max_tokens, have_text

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

    def check(self, manifest: Manifest) -> None:
        is_filter = bool(self.keep or self.drop)
        if manifest.task != NUMERIC or not is_filter:
            thresholds_for(manifest, self.min_score)
        elif self.min_score is None or not np.isfinite(self.min_score):
            raise InputError(
                f"this model predicts a number. Give the cut: --keep {VALUE} --min-score X."
            )
        check_max_tokens(self.max_tokens)
        for label in self.keep + self.drop:
            require_label(manifest.labels, label)


@dataclass(frozen=True)
class Predictions:
    values: list[list[Any]]  # for each added column, a value for each kept row
    kept: list[int] | None  # None when no filter was asked for
    counts: Counter[str]  # of the kept rows, by label


def added_columns(manifest: Manifest, options: ScoreOptions) -> list[AddedColumn]:
    if manifest.task == NUMERIC:
        columns = [AddedColumn("predicted_value", float)]
    else:
        columns = _label_columns(manifest)
    if options.explain:
        columns.append(AddedColumn("predicted_because", str))
    if options.all_scores and manifest.task != NUMERIC:
        columns += [AddedColumn(f"score_{label_name(label)}", float) for label in manifest.labels]
    return [AddedColumn(options.prefix + each.name, each.kind, each.is_list) for each in columns]


def _label_columns(manifest: Manifest) -> list[AddedColumn]:
    kinds = {type(label) for label in manifest.labels}
    kind = kinds.pop() if len(kinds) == 1 and all(map(fits_64_bits, manifest.labels)) else str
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


def predict_columns(engine: Engine, texts: Texts, options: ScoreOptions) -> Predictions:
    """Score checked texts. A blank one gets None in every column."""
    manifest = engine.manifest
    has_text = have_text(texts)
    scores = engine.score(texts, options.max_tokens)
    is_numeric = manifest.task == NUMERIC
    thresholds = () if is_numeric else thresholds_for(manifest, options.min_score)
    chosen = has_text[:, None]
    if not is_numeric:
        chosen = chosen & manifest.task.decide(scores, thresholds)
    kept = _filtered(manifest, options, scores=scores, chosen=chosen, has_text=has_text)
    if kept is not None:
        scores, chosen, has_text = scores[kept], chosen[kept], has_text[kept]

    labels = _label_values(manifest)
    answered = chosen.any(axis=1)
    best = np.where(answered, np.where(chosen, scores, -1).argmax(axis=1), -1)
    values = [] if is_numeric else [labels[best].tolist()]
    values.append(_to_decimals(scores.max(axis=1), manifest))
    if manifest.task == MULTI_LABEL:
        best_first, _ = manifest.task.answers(scores, thresholds, labels.tolist())
        values.append(best_first)
    if options.explain:
        kept_texts = list(texts) if kept is None else pick(list(texts), kept)
        reasons = map(partial(_because, engine, options), kept_texts, best.tolist())
        values.append(list(reasons))
    if options.all_scores and not is_numeric:
        values += _to_decimals(scores.T, manifest)
    for row in np.flatnonzero(~has_text).tolist():
        for column in values:
            column[row] = None

    counts = dict(zip(map(label_name, manifest.labels), chosen.sum(axis=0).tolist(), strict=True))
    counts = {} if is_numeric else counts
    counts |= {NO_LABEL: int((has_text & ~answered).sum()), NO_TEXT: int((~has_text).sum())}
    return Predictions(values, kept, +Counter(counts))


def _label_values(manifest: Manifest) -> NDArray[Any]:
    """Return the labels as their column holds them, and then None."""
    as_text = _label_columns(manifest)[0].kind is str
    labels = [label_name(label) if as_text else label for label in manifest.labels]
    return np.array([*labels, None], object)


def _to_decimals(scores: Floats, manifest: Manifest) -> list[Any]:
    return list(scores.astype(np.float64).round(decimals_for(manifest)).tolist())


def _filtered(
    manifest: Manifest, options: ScoreOptions, *, scores: Floats, chosen: Flags, has_text: Flags
) -> list[int] | None:
    if not options.keep and not options.drop:
        return None
    matches = chosen
    if options.min_score is not None:  # a label then counts even if another is better
        matches = (scores >= np.float64(options.min_score)) & has_text[:, None]
    keep = [require_label(manifest.labels, label) for label in options.keep]
    drop = [require_label(manifest.labels, label) for label in options.drop]
    stays = ~matches[:, drop].any(axis=1)
    if keep:
        stays &= matches[:, keep].any(axis=1)
    return list(np.flatnonzero(stays).tolist())


def _because(engine: Engine, options: ScoreOptions, text: str, label: int) -> str | None:
    if label < 0:
        return None
    why = attribute(
        engine, text, label=engine.manifest.labels[label], max_tokens=options.max_tokens
    )
    return " | ".join(map(why.words_of, why.phrases()))
