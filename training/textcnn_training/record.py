"""What a run is known by: its fingerprint before it, and its manifest after."""

import hashlib
from importlib.metadata import version
from itertools import chain

import numpy as np

import textcnn
from textcnn.data.task import NUMERIC
from textcnn.model_file.provenance import Training
from textcnn_training.corpus.corpus import Corpus
from textcnn_training.corpus.sources import Sources
from textcnn_training.options import TrainingOptions
from textcnn_training.starts.start import Start

_LIBRARIES = ("numpy", "onnx", "onnxruntime", "scikit-learn", "tokenizers", "torch", "transformers")


def fingerprint(sources: Sources, options: TrainingOptions, seed: int) -> str:
    """Sum up all that decides the model, so that only this very run resumes its state."""
    settings = vars(options) | {
        "start_from": options.start_from and options.start_from.manifest,
        "teacher": options.teacher and options.teacher.identity,
        "name": None,
    }
    rest = sources.large_file and sources.large_file.digest
    digest = hashlib.sha256(ascii((settings, seed, rest)).encode())
    columns = [
        column or ()
        for each in filter(None, [sources.examples, sources.valid])
        for column in ([each.task.name], each.texts, each.labels, each.soft_labels, each.weights)
    ]
    for cell in chain(sources.unlabeled, *columns):
        digest.update(ascii(cell).encode())
    return digest.hexdigest()


def training_record(corpus: Corpus, options: TrainingOptions, start: Start, seed: int) -> Training:
    pool = len(corpus.unlabeled) + (len(corpus.taught_valid) if options.has_stand_in else 0)
    return Training(
        rows=corpus.labelled_rows or len(corpus.unlabeled),
        unlabeled_rows=pool if len(corpus.labelled) else 0,
        seed=seed,
        balanced=options.balanced,
        continued=options.start_from is not None,
        encoder=start.encoder_names,
    )


def value_range(
    corpus: Corpus, options: TrainingOptions, taught_values: np.ndarray | None
) -> tuple[float, float] | None:
    """Return the lowest and the highest number that the model has learned from."""
    if corpus.objective.task != NUMERIC:
        return None
    values = corpus.labelled.targets[:, 0].tolist()
    if options.start_from:
        values += options.start_from.manifest.value_range or ()
    if taught_values is not None and len(values) < 2:
        values += taught_values.tolist()
    return min(values), max(values)


def library_versions() -> dict[str, str]:
    return {"textcnn": textcnn.__version__} | {name: version(name) for name in _LIBRARIES}
