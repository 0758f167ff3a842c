"""An OpenAI-compatible server on loopback, which replays answers and fails as real ones do."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(content, finish_reason="stop", **message):
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content, **message},
    }
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 5}}


def failure(status, message="", **error):
    return status, {"error": {"message": message, **error}}


def answering(truth):
    def reply(text, _request):
        key = "labels" if isinstance(truth[text], list) else "label"
        return completion(json.dumps({key: truth[text]}))

    return reply


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        with suppress(ValueError, OSError):  # the client may have been killed
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            text = request["messages"][-1]["content"]
            self.server.requests.append(request | {"key": self.headers["authorization"]})
            status, body = self.server.reply(text, request)
            self.server.paid += [text] * (status == 200)
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.send_header("retry-after-ms", "1")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextmanager
def chat_server(reply):
    """`reply` maps a text and its request to a status and a body."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.reply, server.requests, server.paid = reply, [], []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.flags = ("--ask", "replay", "--endpoint", server.url)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
