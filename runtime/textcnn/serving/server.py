"""Listening, and stopping without dropping a request."""

import signal
import socket

import uvicorn
from fastapi import FastAPI

from textcnn.errors import InputError
from textcnn.serving.connections import WatchedConnection

_SECONDS_TO_FINISH = 25  # container platforms usually allow 30


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        raise InputError(
            f"cannot listen on {host}, port {port}: {error}. Choose another --host or --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def run_server(app: FastAPI, listener: socket.socket) -> None:
    """Serve until a signal stops it. There is no access log, since a URL can hold a text."""
    config = uvicorn.Config(
        app,
        http=WatchedConnection,
        ws="none",
        access_log=False,
        log_level="warning",
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    server = uvicorn.Server(config)
    # Once it has finished, uvicorn passes the signal on to this handler, and the exit status is 0.
    signal.signal(signal.SIGTERM, server.handle_exit)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, server.handle_exit)
    server.run([listener])
