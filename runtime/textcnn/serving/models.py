"""The models that are served, and swapping one for a newer file."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from textcnn.errors import InputError, ModelFileError
from textcnn.inference.backends.choice import BackendChoice
from textcnn.inference.backends.probes import verify
from textcnn.inference.engine import Engine, load_engine
from textcnn.model_file.archive import model_paths
from textcnn.serving.answers import Answerer
from textcnn.storage.remote.path import Location

_SECONDS_BETWEEN_LOOKS = 0.25
_Signature = list[tuple[int, ...]]


class Served:
    """One version of a model. A request takes one of these, and so never sees a mixture."""

    def __init__(self, engine: Engine) -> None:
        self.engine, self.answerer, self.digest = engine, Answerer(engine), engine.file.digest
        self.headers = [(b"x-model-digest", self.digest.encode())]


def load_checked(source: Location | None, backend: BackendChoice) -> Engine:
    engine = load_engine(source, backend=backend)
    if not verify(engine.file, engine.tokenizer, [engine.backend]).ok:
        raise ModelFileError(
            f"{engine.file.name}: it does not give its probes' scores. Copy or export it again."
        )
    return engine


class ModelFiles:
    """A model keeps the name that it had at the start, whatever a later file is called."""

    def __init__(
        self, sources: Sequence[Location | None], backend: BackendChoice, *, follows_files: bool
    ) -> None:
        self._backend, self._follows_files = backend, follows_files
        self._sources, self._loaded = dict[str, Location | None](), dict[str, _Signature]()
        self.served: dict[str, Served] = {}
        self.is_asked = False  # a signal's handler sets it, and so may take no lock
        for source in sources:
            signature, engine = self._signature(source), load_checked(source, backend)
            if (name := engine.file.model_name) in self.served:
                raise InputError(
                    f'two models are named "{name}". Rename a file or, if the name is stored in '
                    "it, train with another --name."
                )
            self._sources[name], self._loaded[name] = source, signature
            self.served[name] = Served(engine)
        self._seen = dict(self._loaded)

    def wait_and_reload(self, say: Callable[[str], None]) -> Iterator[tuple[str, Engine | None]]:
        """Swap in the models that are due. Yield each one's name, and None if its file failed."""
        time.sleep(_SECONDS_BETWEEN_LOOKS)
        is_asked = self.is_asked
        if is_asked:
            self.is_asked = False
        for name, source in self._sources.items():
            # A file that is still changing is being written.
            before, self._seen[name] = self._seen[name], self._signature(source)
            if is_asked or before == self._seen[name] != self._loaded[name]:
                self._loaded[name] = self._seen[name]
                yield name, self._reloaded(name, say)

    def _reloaded(self, name: str, say: Callable[[str], None]) -> Engine | None:
        try:
            engine = load_checked(self._sources[name], self._backend)
        except Exception as error:  # whatever is wrong with a file, the old model goes on
            say(f"still serving {name}, digest {self.served[name].digest[:12]}: {error}")
            return None
        self.served[name] = Served(engine)
        say(f"now serving {name}, digest {self.served[name].digest[:12]}")
        return engine

    def _signature(self, source: Location | None) -> _Signature:
        signature: _Signature = []
        for path in model_paths(source) if self._follows_files else ():
            with suppress(OSError):
                status = os.stat(str(path))
                signature.append(
                    (status.st_ino, status.st_size, status.st_ctime_ns, status.st_mtime_ns)
                )
        return signature
