"""Sources to a checkpoint to a checked model: the one chain behind `train` and the estimators."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from textcnn.model_file.archive import read_model
from textcnn.model_file.contents import ModelFile
from textcnn_export.model_writer import Exported, export_model
from textcnn_training.checkpoint import Checkpoint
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
    keep: Callable[[Checkpoint], None] | None = None,
) -> Exported:
    result = fit(sources, options, run)
    manifest = replace(result.checkpoint.manifest, **vars(layout or FileLayout()))
    checkpoint = replace(result.checkpoint, manifest=manifest)
    try:
        exported = export_model(checkpoint, check_on=result.texts_to_check)
    except Exception:
        if keep:  # so that a failed export costs no training
            keep(checkpoint)
        raise
    if keep:
        keep(replace(checkpoint, model_digest=ModelFile(*read_model(exported.file)).digest))
    return exported
