"""Where the classes that released pickles name are now."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

_MOVED = {
    "textcnn.engine": {"Engine": "textcnn.inference.engine:Engine"},
    "textcnn.tracing": {"Trace": "textcnn.explaining.attribution:Attribution"},
    "textcnn.feature_maps": {"Pooling": "textcnn.inference.backends.backend:Pooling"},
    "textcnn.formats.sources": {"ReadOptions": "textcnn.formats.options:ReadOptions"},
    "textcnn.formats.tables": {"AddedColumn": "textcnn.formats.rows.chunks:AddedColumn"},
}


class _MovedModule(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name not in _MOVED[self.__name__]:
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        module, new_name = _MOVED[self.__name__][name].split(":")
        return getattr(import_module(module), new_name)


def register_moved_modules() -> None:
    """Unpickling imports `textcnn` before any module inside it, so this is always in time."""
    for name in _MOVED:
        sys.modules[name] = _MovedModule(name)
