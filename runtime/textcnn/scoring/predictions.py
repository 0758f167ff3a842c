"""The columns that scoring adds to rows. The command, Ray and Spark all get them here."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from textcnn.engine import Engine
from textcnn.errors import InputError
from textcnn.explaining.attribution import attribute
from textcnn.formats.chunks import AddedColumn
from textcnn.labels import label_name, require_label
from textcnn.model_file.manifest import Manifest
from textcnn.prediction import thresholds_for
from textcnn.sequences import Flags, Floats
from textcnn.task import MULTI_LABEL
from textcnn.texts import check_max_tokens

NO_LABEL, NO_TEXT = "(no label)", "(no text)"
_DECIMALS = 6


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
        thresholds_for(manifest, self.min_score)
        check_max_tokens(self.max_tokens)
        for label in self.keep + self.drop:
            require_label(manifest.labels, label)


@dataclass(frozen=True)
class Predictions:
    values: list[list[Any]]  # for each added column, a value for each kept row
    kept: list[int] | None  # None when no filter was asked for
    counts: Counter[str]  # of the kept rows, by label


def added_columns(manifest: Manifest, options: ScoreOptions) -> list[AddedColumn]:
    kinds = {type(label) for label in manifest.labels}
    kind = kinds.pop() if len(kinds) == 1 else str
    columns = [AddedColumn("predicted_label", kind), AddedColumn("predicted_score", float)]
    if manifest.task == MULTI_LABEL:
        columns.append(AddedColumn("predicted_labels", kind, is_list=True))
    if options.explain:
        columns.append(AddedColumn("predicted_because", str))
    if options.all_scores:
        columns += [AddedColumn(f"score_{label_name(label)}", float) for label in manifest.labels]
    return [AddedColumn(options.prefix + each.name, each.kind, each.is_list) for each in columns]


def refuse_clash(
    existing: list[str], added: Sequence[AddedColumn], where: str, option: str = "--prefix"
) -> None:
    if clash := [column.name for column in added if column.name in existing]:
        raise InputError(
            f'{where}: already has a column "{clash[0]}". '
            f'Give the new columns other names with {option}, such as "new_".'
        )


def predict_columns(engine: Engine, texts: list[str], options: ScoreOptions) -> Predictions:
    """Score checked texts. A blank one gets None in every column."""
    manifest = engine.manifest
    has_text = np.array([bool(text) and not text.isspace() for text in texts], bool)
    scores = engine.score(texts, options.max_tokens)
    thresholds = thresholds_for(manifest, options.min_score)
    chosen = manifest.task.decide(scores, thresholds) & has_text[:, None]
    kept = _filtered(manifest, options, scores, chosen, has_text)
    if kept is not None:
        texts = [texts[row] for row in kept]
        scores, chosen, has_text = scores[kept], chosen[kept], has_text[kept]

    as_text = added_columns(manifest, options)[0].kind is str
    labels = np.array(
        [label_name(each) if as_text else each for each in manifest.labels] + [None], object
    )
    answered = chosen.any(axis=1)
    best = np.where(answered, np.where(chosen, scores, -1).argmax(axis=1), -1)
    values = [labels[best].tolist(), _rounded(scores.max(axis=1))]
    if manifest.task == MULTI_LABEL:
        ranked = np.argsort(np.where(chosen, -scores, 1), axis=1, kind="stable")
        values.append(
            [
                labels[row[:count]].tolist()
                for row, count in zip(ranked, chosen.sum(axis=1), strict=True)
            ]
        )
    if options.explain:
        values.append(
            [
                _because(engine, text, at, options)
                for text, at in zip(texts, best.tolist(), strict=True)
            ]
        )
    if options.all_scores:
        values += _rounded(scores.T)
    for row in np.flatnonzero(~has_text).tolist():
        for column in values:
            column[row] = None

    counts = Counter(
        dict(zip(map(label_name, manifest.labels), chosen.sum(axis=0).tolist(), strict=True))
    )
    counts.update({NO_LABEL: int((has_text & ~answered).sum()), NO_TEXT: int((~has_text).sum())})
    return Predictions(values, kept, +counts)


def _rounded(scores: Floats) -> list[Any]:
    return list(scores.astype(np.float64).round(_DECIMALS).tolist())


def _filtered(
    manifest: Manifest, options: ScoreOptions, scores: Floats, chosen: Flags, has_text: Flags
) -> list[int] | None:
    if not options.keep and not options.drop:
        return None
    # With a minimum score, a label counts whenever it reaches it, even if another is better.
    matches = (
        chosen
        if options.min_score is None
        else (scores >= np.float64(options.min_score)) & has_text[:, None]
    )
    keep, drop = (
        [require_label(manifest.labels, label) for label in each]
        for each in (options.keep, options.drop)
    )
    stays = ~matches[:, drop].any(axis=1)
    if keep:
        stays &= matches[:, keep].any(axis=1)
    return list(np.flatnonzero(stays).tolist())


def _because(engine: Engine, text: str, label: int, options: ScoreOptions) -> str | None:
    if label < 0:
        return None
    why = attribute(
        engine, text, label=engine.manifest.labels[label], max_tokens=options.max_tokens
    )
    return " | ".join(map(why.words_of, why.phrases()))
