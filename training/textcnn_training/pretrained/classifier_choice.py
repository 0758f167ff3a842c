"""Opening the classifier that `--teacher` names."""

from textcnn.data.task import NUMERIC
from textcnn.errors import InputError
from textcnn.model_file.archive import path_of
from textcnn.storage.remote.path import RemotePath, location_of
from textcnn_training.corpus.sparse_targets import MOST_DENSE_LABELS
from textcnn_training.pretrained.classifier import Classifier
from textcnn_training.pretrained.fasttext_classifier import FastTextClassifier
from textcnn_training.pretrained.own_classifier import OwnClassifier
from textcnn_training.pretrained.transformer_classifier import TransformerClassifier
from textcnn_training.run import TrainingRun


def open_classifier(
    name: str, *, normalizes: bool = False, numeric: bool = False, run: TrainingRun
) -> Classifier:
    """`name` is a model of ours, a fastText file, or a Hugging Face classifier's name or folder."""
    path = location_of(name)
    classifier: Classifier
    is_ours = path.suffix == ".textcnn" or path_of(name) != path
    if is_ours and not normalizes:
        classifier = OwnClassifier(name)
    elif isinstance(path, RemotePath):
        raise InputError(f"{path}: only a .textcnn teacher is read from a URL. Download it first.")
    elif path.is_file() and not is_ours:
        classifier = FastTextClassifier(path, normalizes=normalizes)
    elif path.suffix.lower() in (".bin", ".ftz"):
        raise InputError(f"{name}: no such file.")
    elif normalizes:
        raise InputError("--teacher-normalize is for a fastText teacher. Leave it out.")
    else:
        classifier = TransformerClassifier(name, numeric=numeric, run=run)
    if numeric and classifier.task != NUMERIC:
        raise InputError(f"{path}: gives labels, not a number. Leave out --numeric.")
    count, distinct = len(classifier.labels), len(set(classifier.labels))
    if not count == distinct <= MOST_DENSE_LABELS:
        raise InputError(
            f"{path}: has {count:,} labels, {distinct:,} of them different, where a model takes up "
            f"to {MOST_DENSE_LABELS:,}, all different. Choose another --teacher."
        )
    return classifier
