"""Opening the labeller that a user names."""

from pathlib import Path

from textcnn.errors import InputError
from textcnn.task import NUMERIC
from textcnn_training.data.labels import MAX_LABELS
from textcnn_training.labellers.fasttext_model import FastTextLabeller
from textcnn_training.labellers.labeller import Labeller
from textcnn_training.labellers.names import NamesLabeller
from textcnn_training.labellers.transformer import TransformerLabeller
from textcnn_training.plan import Plan
from textcnn_training.pretrained.encoder import Encoder, larger_encoder, load_encoder
from textcnn_training.run import TrainingRun

_USUAL_TOKENS = 250_000


def open_names(
    descriptions: dict[str, str],
    texts: list[str],
    *,
    encoder: Encoder | None,
    plan: Plan,
    run: TrainingRun,
) -> Labeller:
    """The names need an encoder even if the recipe has none."""
    settings, encoder = plan.recipe.distillation, encoder or load_encoder(None, texts, run)
    if settings.larger_encoder and not plan.encoder:
        encoder = larger_encoder(encoder, run)
    tokens = settings.frozen_tokens or _USUAL_TOKENS
    return NamesLabeller(descriptions, encoder, tokens=tokens, run=run)


def open_classifier(name: str, *, normalizes: bool, run: TrainingRun) -> Labeller:
    """`name` is a fastText file, or a Hugging Face classifier's name or folder."""
    path = Path(name)
    labeller: Labeller
    if path.is_file():
        labeller = FastTextLabeller(path, normalizes=normalizes, run=run)
    elif path.suffix.lower() in (".bin", ".ftz"):
        raise InputError(f"{name}: no such file.")
    elif normalizes:
        raise InputError("--teacher-normalize is for a fastText teacher. Leave it out.")
    else:
        labeller = TransformerLabeller(name, run)
    count, distinct = len(labeller.labels), len(set(labeller.labels))
    if labeller.task != NUMERIC and not 2 <= count == distinct <= MAX_LABELS:
        raise InputError(
            f"{name}: has {count:,} label(s), {distinct:,} of them different, where a model needs "
            f"2 to {MAX_LABELS:,}, all different. Choose another --teacher."
        )
    return labeller
