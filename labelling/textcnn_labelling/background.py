"""Work in the background, which is done again whenever it is asked for."""

import threading
from collections.abc import Callable

from textcnn.errors import TextCNNError


class BackgroundJob:
    """Requests that come while it works are all served by its next turn."""

    def __init__(self, work: Callable[[], None]) -> None:
        self._work, self._changed = work, threading.Condition()
        self._is_wanted = self._is_working = self._is_stopped = False
        self.failure: str | None = None  # of its last turn
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    @property
    def is_busy(self) -> bool:
        return self._is_wanted or self._is_working

    def ask(self) -> None:
        with self._changed:
            self._is_wanted = True
            self._changed.notify_all()

    def rest(self, seconds: float) -> None:
        """For the work itself to call. It ends early if the job is stopped."""
        with self._changed:
            self._changed.wait_for(lambda: self._is_stopped, seconds)

    def stop(self) -> None:
        """Let the present turn finish, and start no other."""
        with self._changed:
            self._is_stopped = True
            self._changed.notify_all()
        self._thread.join()

    def _serve(self) -> None:
        while self._next_turn():
            try:
                self._work()
                self.failure = None
            except Exception as error:  # the page shows it, and the answers are still saved
                self.failure = message_of(error)

    def _next_turn(self) -> bool:
        with self._changed:
            self._is_working = False
            self._changed.wait_for(lambda: self._is_wanted or self._is_stopped)
            self._is_working, self._is_wanted = True, False
            return not self._is_stopped


def message_of(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"{error.filename or 'a file'}: {error.strerror}. Mend that, and try again."
    return str(error) if isinstance(error, TextCNNError) else repr(error)
