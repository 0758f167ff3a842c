"""Examples to a checkpoint to a checked model: the one chain behind `train` and the estimator."""

from dataclasses import dataclass, replace
from pathlib import Path

from textcnn.examples import Examples
from textcnn_export.model_writer import Exported, export_model
from textcnn_training.checkpoint import save_checkpoint
from textcnn_training.fit import fit
from textcnn_training.fitted import Fitted
from textcnn_training.plan import Plan
from textcnn_training.run import TrainingRun


@dataclass(frozen=True)
class Columns:
    """Where the examples stood in their file. The model remembers it, for files like that one."""

    text_columns: tuple[str, ...] = ()
    label_column: str | None = None
    label_separator: str | None = None


def train_and_export(
    examples: Examples,
    plan: Plan,
    *,
    run: TrainingRun,
    valid: Examples | None = None,
    columns: Columns | None = None,
    checkpoint_path: Path | None = None,
) -> Exported:
    fitted = fit(examples, plan, valid=valid, run=run)
    return export_fitted(fitted, columns=columns, checkpoint_path=checkpoint_path)


def export_fitted(
    fitted: Fitted, *, columns: Columns | None, checkpoint_path: Path | None
) -> Exported:
    manifest = replace(fitted.checkpoint.manifest, **vars(columns or Columns()))
    checkpoint = replace(fitted.checkpoint, manifest=manifest)
    if checkpoint_path:  # before the export, so that a failed one costs no training
        save_checkpoint(checkpoint, checkpoint_path)
    return export_model(checkpoint, check_on=fitted.texts_to_check)
