"""fastText's inner module, from which pipelines such as DCLM's and dolma's import."""

import sys
from typing import Any

from textcnn.fasttext import FastTextModel

_FastText = FastTextModel


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    return getattr(sys.modules[FastTextModel.__module__], name)
