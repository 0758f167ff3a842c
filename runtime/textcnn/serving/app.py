"""The web application: its routes."""

import time
from collections.abc import Mapping
from importlib import resources
from typing import Any
from urllib.parse import quote

import anyio
import orjson
from fastapi import FastAPI, Request, Response
from prometheus_client import (
    CONTENT_TYPE_LATEST,
)
from starlette.requests import ClientDisconnect

from textcnn import __version__
from textcnn.data.labels import listed
from textcnn.errors import InputError
from textcnn.serving.answers import Ranked
from textcnn.serving.metrics import Metrics
from textcnn.serving.models import Served
from textcnn.serving.requests import MAX_BODY_BYTES, TooLargeError, parse_query, query_schema
from textcnn.system.cores import usable_cores
from textcnn.tokenizing.words import without_surrogates

# Up to these sizes, answering takes less time than handing the work to a thread.
_QUICK_BYTES, _QUICK_SCORES = 16_384, 2000
_ONLY_OURS = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; connect-src 'self'"
)
_BODY_TOO_LARGE = f"the body is over the limit of {MAX_BODY_BYTES >> 20} MiB. Send less at a time."


class _Service:
    def __init__(self, served: Mapping[str, Served], metrics: Metrics) -> None:
        self._served, self._metrics = served, metrics
        self._only_name = next(iter(served)) if len(served) == 1 else ""
        self._threads = anyio.CapacityLimiter(usable_cores())

    async def classify(self, request: Request) -> Response:
        """Give each text's labels, best first."""
        started, name = time.perf_counter(), request.path_params.get("name", self._only_name)
        headers: list[tuple[bytes, bytes]] = []
        try:
            body = await _body_of(request)
            if served := self._served.get(name):
                headers = served.headers
                content, status = await self._answer(body, served, name), 200
            else:
                paths = listed([f"/{each}" for each in self._served])
                content, status = orjson.dumps({"error": f"no model is here. Use {paths}."}), 404
        except InputError as error:
            content = orjson.dumps({"error": without_surrogates(str(error))})
            status = 413 if isinstance(error, TooLargeError) else 400
        self._metrics.requests[status].inc()
        self._metrics.seconds.observe(time.perf_counter() - started)
        response = Response(content, status, media_type="application/json")
        response.raw_headers += headers
        return response

    async def _answer(self, body: bytes, served: Served, name: str) -> bytes:
        manifest = served.engine.manifest
        query, texts = parse_query(body, manifest)

        def encoded() -> bytes:
            return orjson.dumps(
                served.answerer.answer(texts, query, self._metrics.of_models[name].add)
            )

        is_quick = len(body) <= _QUICK_BYTES and len(texts) * len(manifest.labels) <= _QUICK_SCORES
        if is_quick and not query.settings.explain:
            content = encoded()
        else:
            content = await anyio.to_thread.run_sync(encoded, limiter=self._threads)
        self._metrics.texts.inc(len(texts))
        return content

    async def health(self) -> dict[str, Any]:
        """Name the models that are being served."""
        digests = {name: served.digest for name, served in self._served.items()}
        if name := self._only_name:
            return {"status": "ok", "name": name, "digest": digests[name]}
        return {"status": "ok", "models": digests}

    async def metrics(self) -> Response:
        """Give counts and times, for Prometheus."""
        return Response(self._metrics.text(), media_type=CONTENT_TYPE_LATEST)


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


def make_app(served: Mapping[str, Served], metrics: Metrics) -> FastAPI:
    service = _Service(served, metrics)
    app = FastAPI(title="textcnn", version=__version__, docs_url=None, redoc_url=None)
    # Plain routes answer, which spares FastAPI's work on arguments. The next ones describe them.
    for path in ("/", "/{name:path}"):
        app.add_route(path, service.classify, ["POST"], include_in_schema=False)
    body = {"required": True, "content": {"application/json": {"schema": query_schema()}}}
    refusals = {400: "`error` names what is wrong.", 413: "`error` names the limit."}
    for path in ["/"] if len(served) == 1 else [f"/{quote(name)}" for name in served]:
        app.post(
            path,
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
