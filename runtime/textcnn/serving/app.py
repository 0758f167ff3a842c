"""The web application: its routes, and what it counts."""

import time
from importlib import resources

import anyio
import orjson
from fastapi import FastAPI, Request, Response
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from starlette.requests import ClientDisconnect

from textcnn import __version__
from textcnn.errors import InputError
from textcnn.inference.engine import Engine
from textcnn.serving.answers import Answerer, Ranked
from textcnn.serving.requests import MAX_BODY_BYTES, Query, TooLargeError, parse_query, query_schema
from textcnn.system.cores import usable_cores

# Up to these sizes, answering takes less time than handing the work to a thread.
_QUICK_BYTES, _QUICK_SCORES = 16_384, 2000
_SECONDS = (0.0005, 0.002, 0.01, 0.05, 0.25, 1, 5)
_ONLY_OURS = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; connect-src 'self'"
)
_BODY_TOO_LARGE = f"the body is over the limit of {MAX_BODY_BYTES >> 20} MiB. Send less at a time."


class _Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        requests = Counter(
            "textcnn_requests", "Requests to classify.", ["status"], registry=registry
        )
        self.requests = {status: requests.labels(status) for status in (200, 400, 413)}
        self.texts = Counter("textcnn_texts", "Texts classified.", registry=registry)
        self.seconds = Histogram(
            "textcnn_request_seconds", "Time to an answer.", buckets=_SECONDS, registry=registry
        )


class _Service:
    def __init__(self, engine: Engine) -> None:
        self._answerer, self._labels = Answerer(engine), len(engine.manifest.labels)
        self._health = {
            "status": "ok",
            "name": engine.file.model_name,
            "digest": engine.file.digest(),
        }
        self._metrics = _Metrics()
        self._threads = anyio.CapacityLimiter(usable_cores())

    async def classify(self, request: Request) -> Response:
        """Give each text's labels, best first."""
        started = time.perf_counter()
        try:
            content, status = await self._answer(await _body_of(request)), 200
        except InputError as error:
            content = orjson.dumps({"error": str(error)})
            status = 413 if isinstance(error, TooLargeError) else 400
        self._metrics.requests[status].inc()
        self._metrics.seconds.observe(time.perf_counter() - started)
        return Response(content, status, media_type="application/json")

    async def _answer(self, body: bytes) -> bytes:
        query = parse_query(body, self._labels)
        is_quick = len(body) <= _QUICK_BYTES and len(query.texts) * self._labels <= _QUICK_SCORES
        if is_quick and not query.settings.explain:
            content = self._encoded(query)
        else:
            content = await anyio.to_thread.run_sync(self._encoded, query, limiter=self._threads)
        self._metrics.texts.inc(len(query.texts))
        return content

    def _encoded(self, query: Query) -> bytes:
        return orjson.dumps(self._answerer.answer(query))

    async def health(self) -> dict[str, str]:
        """Name the model that is being served."""
        return self._health

    async def metrics(self) -> Response:
        """Give counts and times, for Prometheus."""
        return Response(generate_latest(self._metrics.registry), media_type=CONTENT_TYPE_LATEST)


async def _body_of(request: Request) -> bytes:
    """Stop reading as soon as the body is known to be too large."""
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise TooLargeError(_BODY_TOO_LARGE)
    body = bytearray()
    try:
        async for part in request.stream():
            body += part
            if len(body) > MAX_BODY_BYTES:
                raise TooLargeError(_BODY_TOO_LARGE)
    except ClientDisconnect:
        raise InputError("the body was cut short.") from None
    return bytes(body)


def make_app(engine: Engine) -> FastAPI:
    service = _Service(engine)
    app = FastAPI(title="textcnn", version=__version__, docs_url=None, redoc_url=None)
    # A plain route answers, which spares FastAPI's work on arguments. The next one describes it.
    app.add_route("/", service.classify, ["POST"], include_in_schema=False)
    body = {"required": True, "content": {"application/json": {"schema": query_schema()}}}
    refusals = {400: "`error` names what is wrong.", 413: "`error` names the limit."}
    app.post(
        "/",
        response_model=list[list[Ranked]],
        openapi_extra={"requestBody": body},
        responses={status: {"description": meaning} for status, meaning in refusals.items()},
    )(service.classify)
    app.get("/health")(service.health)
    app.get("/metrics", response_class=Response)(service.metrics)
    app.get("/docs", include_in_schema=False)(_page_to_try_it)
    return app


def _page_to_try_it() -> Response:
    page = resources.files("textcnn.serving").joinpath("docs.html").read_bytes()
    return Response(page, media_type="text/html", headers={"Content-Security-Policy": _ONLY_OURS})
