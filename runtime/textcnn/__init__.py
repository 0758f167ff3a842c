"""Text classification with a folded TextCNN, on a CPU, without torch.

The public interface is `__all__`, here and in `ray`, `spark`, `fasttext` and `datatrove`.

>>> load().classify("A wonderful film.").label
'positive'
"""

from importlib import import_module
from typing import Any

from textcnn.errors import TextCNNError
from textcnn.explanation import Explanation
from textcnn.model import Model, load
from textcnn.prediction import Prediction
from textcnn.released_names import register_moved_modules
from textcnn.system.extras import needs_extra

__version__ = "0.4.0"
# The estimators are public too; they are left out so that `import *` works without torch.
__all__ = ["Explanation", "Model", "Prediction", "TextCNNError", "load"]

register_moved_modules()
for _public in (Explanation, Model, Prediction, TextCNNError):
    _public.__module__ = __name__  # pickles name it so, wherever its code may move


def __getattr__(name: str) -> Any:
    if name not in ("TextCNNClassifier", "TextCNNRegressor"):
        raise AttributeError(f"module 'textcnn' has no attribute {name!r}")
    with needs_extra("train", name):
        return getattr(import_module("textcnn_export.estimator"), name)
