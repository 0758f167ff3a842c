"""The closing words of `train` and `export`."""

import shlex

import click

from textcnn.data.task import NUMERIC
from textcnn.evaluating.metrics import wilson_interval
from textcnn.evaluating.numeric import spearman_interval
from textcnn.model_file.manifest import Manifest
from textcnn.model_file.provenance import TargetPrecision, Taught, Validation
from textcnn.reports.figure_tables import interval_text
from textcnn.reports.terminal import printable
from textcnn.storage.remote.path import Location

_FEWEST_ROWS_TO_KNOW = 100  # with fewer, an accuracy can be 10 points off


def print_summary(manifest: Manifest, output: Location, *, size: int) -> None:
    lines = []
    if manifest.training and manifest.training.encoder:
        lines.append(f"encoder: {manifest.training.encoder}")
    if valid := manifest.validation:
        lines += _validation_lines(valid)
    if teacher := manifest.teacher:
        lines += _teacher_lines(teacher, manifest)
    if parity := manifest.parity:
        worst = f"{parity.max_difference:.1e} at worst"
        lines.append(f"parity with PyTorch: {worst}, on {parity.texts:,} texts")
    if search := manifest.search:
        kind = (
            "approximate, by shortlists"
            if search.approximate
            else "exact, since shortlists do too poorly"
        )
        lines.append(
            f"the search for the best labels is {kind}: they find {search.agreement:.1%} of the "
            f"best five, with scores off by {search.score_error:.4f}"
        )
    lines.append(f"wrote {output} ({size / 1e6:.1f} MB). Try:")
    lines.append(f'  textcnn predict -m {shlex.quote(str(output))} "a text of your own"')
    click.echo(printable("\n".join(lines), keep="\n"))


def _validation_lines(valid: Validation) -> list[str]:
    if valid.spearman is not None:
        low, high = spearman_interval(valid.spearman, valid.rows)
        figures = (
            f"Spearman {valid.spearman:.3f} (95% interval {low:.3f} to {high:.3f}), "
            f"mean absolute error {valid.mae:.4g}"
        )
    elif valid.precision_at_1 is not None:
        low, high = wilson_interval(valid.precision_at_1, valid.rows)
        figures = (
            f"the best label applies to {valid.precision_at_1:.1%} (95% interval {low:.1%} to "
            f"{high:.1%}), micro F1 {valid.micro_f1:.1%}"
        )
    else:
        low, high = wilson_interval(valid.accuracy or 0.0, valid.rows)
        figures = (
            f"accuracy {valid.accuracy:.1%} (95% interval {low:.1%} to {high:.1%}), "
            f"macro F1 {valid.macro_f1:.1%}, calibration error {valid.calibration_error:.3f}"
        )
    method = f"cross-validation on {valid.folds} folds" if valid.folds else "validation"
    lines = [f"{method}, {valid.rows:,} rows: {figures}"]
    if valid.baseline_accuracy is not None and valid.precision_at_1 is None:
        lines.append(f"always giving the commonest answer: accuracy {valid.baseline_accuracy:.1%}")
    if valid.rows < _FEWEST_ROWS_TO_KNOW:
        lines.append(
            f"{valid.rows} rows are too few to know how good the model is. "
            f"Label {_FEWEST_ROWS_TO_KNOW} or more before you rely on it"
        )
    if target := valid.target_precision:
        lines.append(f"{_target_outcome(target)} (measured on {target.rows:,} rows)")
    return lines


def _teacher_lines(teacher: Taught, manifest: Manifest) -> list[str]:
    is_numeric, texts = manifest.task == NUMERIC, f"{teacher.held_out_texts:,} held-out texts"
    spelling = "Spearman {:.3f}" if is_numeric else "{:.1%}"
    lines = [
        f"teacher: {teacher.name}",
        f"agreement with the teacher: {spelling.format(teacher.agreement)} on {texts}. "
        "This is not accuracy: the teacher can be wrong",
    ]
    if teacher.on_validation is None:
        return [*lines, "to measure both, label some rows, or give labelled ones with --valid"]
    figure = ("" if is_numeric else "accuracy ") + spelling.format(teacher.on_validation)
    return [*lines, f"the teacher on the validation rows: {figure}"]


def _target_outcome(target: TargetPrecision) -> str:
    bounds = f" (95% interval {interval_text(target.interval)})" if target.interval else ""
    if target.reached:
        return (
            f"precision {target.precision:.1%}{bounds}: the threshold {target.threshold:.3f} is "
            f"stored, and still answers {target.answered:.1%} of texts"
        )
    return (
        f"precision {target.target:.1%} is out of reach; "
        f"the best is {target.precision:.1%}{bounds}, so no threshold for it is stored"
    )
