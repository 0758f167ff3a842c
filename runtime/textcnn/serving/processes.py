"""Serving from one process or several. The first one alone reads the model files."""

import multiprocessing
import os
import signal
import socket
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from textcnn.inference.engine import Engine
from textcnn.serving.app import make_app
from textcnn.serving.metrics import Metrics
from textcnn.serving.models import ModelFiles, Served
from textcnn.serving.server import run_server

Say = Callable[[str], None]


def serve_models(files: ModelFiles, listener: socket.socket, *, workers: int, say: Say) -> None:
    """Serve until a signal stops it. SIGHUP has the files read anew."""
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, lambda *_: setattr(files, "is_asked", True))
    if workers > 1:
        with tempfile.TemporaryDirectory() as folder:
            _Supervisor(files, Metrics(files.served, folder), listener, say).run(workers)
        return
    metrics = Metrics(files.served)

    def keep_reloading() -> None:
        while True:
            for name, engine in files.wait_and_reload(say):
                metrics.count_reload(name, has_loaded=bool(engine))

    threading.Thread(target=keep_reloading, daemon=True).start()
    run_server(make_app(files.served, metrics), listener)


class _Supervisor:
    """It sends each worker the very model that it has checked, and replaces a worker that dies."""

    def __init__(
        self, files: ModelFiles, metrics: Metrics, listener: socket.socket, say: Say
    ) -> None:
        self._files, self._metrics, self._listener, self._say = files, metrics, listener, say
        self._workers: dict[BaseProcess, Connection] = {}
        self._is_stopping = False

    def run(self, workers: int) -> None:
        signal.signal(signal.SIGTERM, lambda *_: setattr(self, "_is_stopping", True))
        try:
            while not self._is_stopping:
                self._forget_the_dead()
                while len(self._workers) < workers:
                    self._start_worker()
                for name, engine in self._files.wait_and_reload(self._say):
                    self._hand_out(name, engine)
        finally:
            self._listener.close()
            for worker in self._workers:
                worker.terminate()
            for worker in self._workers:
                worker.join()

    def _forget_the_dead(self) -> None:
        for worker in [each for each in self._workers if not each.is_alive()]:
            self._workers.pop(worker).close()
            self._say(f"a worker ended with status {worker.exitcode}; starting another")

    def _hand_out(self, name: str, engine: Engine | None) -> None:
        for pipe in self._workers.values() if engine else ():
            with suppress(OSError, EOFError):  # it has died, and the next one starts with this
                pipe.send((name, engine))
                pipe.recv()
        self._metrics.count_reload(name, has_loaded=bool(engine))

    def _start_worker(self) -> None:
        ours, theirs = multiprocessing.Pipe()
        worker = multiprocessing.get_context("fork").Process(target=self._work, args=[theirs, ours])
        worker.start()
        theirs.close()
        self._workers[worker] = ours

    def _work(self, pipe: Connection, other_end: Connection) -> None:
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        for inherited in (other_end, *self._workers.values()):
            inherited.close()
        threading.Thread(target=self._take_models, args=[pipe], daemon=True).start()
        with suppress(KeyboardInterrupt):
            run_server(make_app(self._files.served, self._metrics), self._listener)

    def _take_models(self, pipe: Connection) -> None:
        try:
            while True:
                name, engine = pipe.recv()
                self._files.served[name] = Served(engine)
                pipe.send(name)
        except (EOFError, OSError):  # the supervisor was killed
            os.kill(os.getpid(), signal.SIGTERM)
