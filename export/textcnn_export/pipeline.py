"""Sources to a checkpoint to a checked model: the one chain behind `train` and the estimators."""

from dataclasses import dataclass, replace
from pathlib import Path

from textcnn_export.model_writer import Exported, export_model
from textcnn_training.checkpoint import save_checkpoint
from textcnn_training.corpus.sources import Sources
from textcnn_training.fit import fit
from textcnn_training.options import TrainingOptions
from textcnn_training.run import TrainingRun


@dataclass(frozen=True)
class FileLayout:
    """Where the examples stood in their file. The model remembers it, for files like that one."""

    text_columns: tuple[str, ...] = ()
    label_column: str | None = None
    label_separator: str | None = None
    weight_column: str | None = None


def train_and_export(
    sources: Sources,
    options: TrainingOptions,
    *,
    run: TrainingRun,
    layout: FileLayout | None = None,
    checkpoint_path: Path | None = None,
) -> Exported:
    result = fit(sources, options, run)
    manifest = replace(result.checkpoint.manifest, **vars(layout or FileLayout()))
    checkpoint = replace(result.checkpoint, manifest=manifest)
    if checkpoint_path:  # before the export, so that a failed one costs no training
        save_checkpoint(checkpoint, checkpoint_path)
    return export_model(checkpoint, check_on=result.texts_to_check)
