"""An S3 server on loopback, which also stands for a web server and the Hub, and can misbehave."""

import hashlib
import threading
from contextlib import contextmanager

from moto.server import create_backend_app
from werkzeug.serving import WSGIRequestHandler, make_server
from werkzeug.wrappers import Request, Response

COMMIT = "a" * 40


class _Quiet(WSGIRequestHandler):
    def log(self, *_):
        pass


class Store:
    def __init__(self):
        self.s3, self.url = create_backend_app("s3"), ""
        self.reset()

    def reset(self):
        self.pages = {}  # by path, for the web and the Hub
        self.gives_ranges = True
        self.requests = []
        self.fault = lambda request, response: response
        self.stand_in = lambda request: None  # answers for another kind of store

    def __call__(self, environ, start_response):
        request = Request(environ)
        self.requests.append((request.method, request.path))
        if response := self.stand_in(request):
            pass
        elif request.path.startswith("/web/") or "/resolve/" in request.path:
            response = self._page(request)
        else:
            response = Response.from_app(self.s3, environ, buffered=True)
        return self.fault(request, response)(environ, start_response)

    def _page(self, request):
        if (content := self.pages.get(request.path)) is None:
            return Response(status=404, headers={"X-Error-Code": "EntryNotFound"})
        response = Response(content, headers={"X-Repo-Commit": COMMIT})
        response.set_etag(hashlib.sha256(content).hexdigest())
        return response.make_conditional(request, self.gives_ranges, len(content))


def dropped(response):
    """Promise the whole body, and hang up half way."""
    body = response.get_data()
    cut = Response(iter([body[: len(body) // 2]]), response.status, response.headers)
    cut.headers["Connection"] = "close"
    return cut


def shortened(response):
    """Send half of the body, as if that were all."""
    response.set_data(response.get_data()[: response.content_length // 2])
    return response


@contextmanager
def running_store():
    store = Store()
    server = make_server("127.0.0.1", 0, store, threaded=True, request_handler=_Quiet)
    store.url = f"http://127.0.0.1:{server.port}"
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield store
    finally:
        server.shutdown()
