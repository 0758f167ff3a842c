"""A connection that cannot be held for ever. uvicorn times out only those that are idle."""

import asyncio
import math

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_CONNECTIONS = 500
MAX_HEAD_BYTES = 64 << 10  # of a request's line and headers
SECONDS_OF_SILENCE = 10.0  # while a client sends a request, or takes an answer
SECONDS_TO_SEND = 60.0  # a whole request, however steadily
SECONDS_ONCE_STOPPING = 20.0
_SECONDS_BETWEEN_LOOKS = 1.0


def _bare_answer(status: str, error: str) -> bytes:
    body = f'{{"error":"{error}"}}'
    headers = f"content-type: application/json\r\ncontent-length: {len(body)}\r\nconnection: close"
    return f"HTTP/1.1 {status}\r\n{headers}\r\n\r\n{body}".encode()


_TOO_SLOW = _bare_answer("408 Request Timeout", "the request took too long to arrive.")
_HEAD_TOO_LARGE = _bare_answer(
    "431 Request Header Fields Too Large", f"the limit for headers is {MAX_HEAD_BYTES >> 10} KiB."
)
_TOO_MANY = _bare_answer("503 Service Unavailable", f"the limit is {MAX_CONNECTIONS} connections.")


class WatchedConnection(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._heard_at = self._waiting_since = self.loop.time()
        self._stops_at, self._unsent = math.inf, 0
        self._is_in_head, self._head_bytes = True, 0
        self._watch = self.loop.call_later(_SECONDS_BETWEEN_LOOKS, self._look)
        if len(self.connections) > MAX_CONNECTIONS:
            transport.write(_TOO_MANY)
            transport.close()

    def connection_lost(self, exc: Exception | None) -> None:
        self._watch.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._heard_at = self.loop.time()
        # A head gets only the room that it has left, so a body that follows is not counted.
        room = MAX_HEAD_BYTES - self._head_bytes if self._is_in_head else len(data)
        self._head_bytes += min(room, len(data)) * self._is_in_head
        super().data_received(data[:room])
        if self.transport.is_closing():
            return
        if self._head_bytes >= MAX_HEAD_BYTES:
            self.transport.write(_HEAD_TOO_LARGE)
            self.transport.close()
        elif len(data) > room:
            self.data_received(data[room:])

    def on_headers_complete(self) -> None:
        self._is_in_head, self._head_bytes = False, 0
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._is_in_head = True
        super().on_message_complete()

    def on_response_complete(self) -> None:
        self._heard_at = self._waiting_since = self.loop.time()
        super().on_response_complete()

    def shutdown(self) -> None:
        self._stops_at = self.loop.time() + SECONDS_ONCE_STOPPING
        super().shutdown()

    def _look(self) -> None:
        now, unsent = self.loop.time(), self.transport.get_write_buffer_size()
        is_our_turn = self.cycle and not (self.cycle.more_body or self.cycle.response_complete)
        if unsent != self._unsent or (is_our_turn and not unsent):
            self._heard_at = self._waiting_since = now
        self._unsent = unsent
        deadlines = self._heard_at + SECONDS_OF_SILENCE, self._waiting_since + SECONDS_TO_SEND
        if now < min(*deadlines, self._stops_at) or (is_our_turn and not unsent):
            self._watch = self.loop.call_later(_SECONDS_BETWEEN_LOOKS, self._look)
            return
        if not unsent:
            self.transport.write(_TOO_SLOW)
        self.transport.abort()
