"""The page's routes. A change is on disk before its route answers."""

from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Body, FastAPI, HTTPException, Request
from fastapi.responses import FileResponse, JSONResponse
from pydantic import BaseModel, Field

from textcnn.data.texts import MAX_TEXT_BYTES
from textcnn.errors import InputError, TextCNNError
from textcnn.reports.rendering import render_page
from textcnn.tokenizing.words import without_surrogates
from textcnn_labelling import views
from textcnn_labelling.answers import Label
from textcnn_labelling.background import message_of
from textcnn_labelling.editing import Done
from textcnn_labelling.guard import Guard
from textcnn_labelling.labelling import Labelling
from textcnn_labelling.views import Json

_PAGE = Path(__file__).with_name("page")
# Stated, since Windows takes them from its registry, where they can be wrong.
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
_MOST_ROWS_AT_ONCE = 1000


class GivenAnswer(BaseModel):
    seen: dict[str, tuple[int, ...] | None]  # each text's key, and its labels as they were shown
    labels: list[int] = []
    names: list[str] = []  # of further labels, which may be new
    blind: bool = False


class GivenLabel(BaseModel):
    name: str
    description: Annotated[str, Field(max_length=2000)] = ""
    seen: Label


class GivenRemoval(BaseModel):
    into: int | None = None
    seen_name: str
    seen_rows: int


def make_app(labelling: Labelling, *, port: int, token: str) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.add_middleware(Guard, port=port, token=token)
    for routes in (_looking, _changing, _training):
        app.include_router(routes(labelling), prefix="/api")
    files = {path.name: path for path in _PAGE.iterdir() if path.suffix in _TYPES}

    @app.get("/")
    @app.get("/page/{name}")
    def page(name: str = "index.html") -> FileResponse:
        if name not in files:
            raise HTTPException(404)
        return FileResponse(files[name], media_type=_TYPES[files[name].suffix])

    @app.exception_handler(TextCNNError)
    @app.exception_handler(OSError)
    def refuse(_: Request, error: Exception) -> JSONResponse:
        status = 507 if isinstance(error, OSError) else 409
        return JSONResponse({"error": without_surrogates(message_of(error))}, status)

    return app


def _place_of(labelling: Labelling, key: str) -> int:
    if key not in labelling.pile.place_of:
        raise InputError("that text is not in this pile. Load the page again.")
    return labelling.pile.place_of[key]


def _looking(labelling: Labelling) -> APIRouter:
    routes = APIRouter()

    @routes.get("/state")
    def state() -> Json:
        return views.state(labelling)

    @routes.get("/groups")
    def groups() -> list[Json]:
        return views.groups(labelling)

    @routes.get("/next")
    def next_row(blind: bool = False) -> Json | None:
        return views.next_row(labelling, is_blind=blind)

    @routes.post("/rows")
    def rows(
        keys: Annotated[list[str], Body(embed=True, max_length=_MOST_ROWS_AT_ONCE)],
    ) -> list[Json]:
        return [views.row(labelling, _place_of(labelling, key)) for key in keys]

    @routes.get("/rows/{key}")
    def whole_row(key: str) -> Json:
        place = _place_of(labelling, key)
        suggested = views.likeliest_labels(labelling, place)
        return views.row(labelling, place, MAX_TEXT_BYTES) | {"suggested": suggested}

    @routes.get("/search")
    def search(query: str, by_meaning: bool = False) -> Json:
        find = views.with_meaning if by_meaning else views.with_words
        return views.found(labelling, find(labelling, query))

    @routes.get("/like")
    def like(key: str) -> Json:
        return views.found(labelling, views.like(labelling, _place_of(labelling, key)))

    @routes.get("/labels/{label}/rows")
    def with_label(label: int) -> Json:
        return views.found(labelling, views.with_label(labelling, label))

    @routes.get("/lists/{kind}")
    def of_kind(kind: Literal["measuring", "model-labelled", "conflicts"]) -> Json:
        return views.found(labelling, views.of_kind(labelling, kind))

    @routes.get("/doubts")
    def doubts() -> Json:
        return views.doubts(labelling)

    @routes.get("/accuracy")
    def accuracy() -> Json:
        return views.accuracy(labelling)

    return routes


def _changing(labelling: Labelling) -> APIRouter:
    """Each gives the change's number, a sentence about it, and the new state."""
    routes, editor = APIRouter(), labelling.editor

    def told(done: Done) -> Json:
        said = without_surrogates(done.said)
        return {"change": done.change, "said": said, "state": views.state(labelling)}

    @routes.post("/answers")
    def answer(given: GivenAnswer) -> Json:
        places = [_place_of(labelling, key) for key in given.seen]
        measures = given.blind and places == [labelling.guide.next_blind_row()]
        return told(editor.answer(given.seen, given.labels, names=given.names, measures=measures))

    @routes.post("/skips")
    def skip(key: Annotated[str, Body(embed=True)]) -> Json:
        _place_of(labelling, key)
        return told(editor.skip(key))

    @routes.post("/undo")
    def undo(change: Annotated[int, Body(embed=True)]) -> Json:
        number, made = labelling.log.undo(change)
        place_of = labelling.pile.place_of
        labelling.guide.ask_first(
            [place_of[it] for it in islice(made.entries, 1) if it in place_of]
        )
        return told(Done(number, ""))

    @routes.put("/labels/{label}")
    def describe(label: int, given: GivenLabel) -> Json:
        return told(editor.describe(label, Label(given.name, given.description), seen=given.seen))

    @routes.post("/labels/{label}/removal")
    def remove(label: int, given: GivenRemoval) -> Json:
        return told(editor.remove(label, **given.model_dump()))

    @routes.put("/several")
    def allow_several(several: Annotated[bool, Body(embed=True)]) -> Json:
        return told(editor.allow_several(several))

    return routes


def _training(labelling: Labelling) -> APIRouter:
    routes = APIRouter()

    @routes.get("/training")
    def training() -> Json:
        return views.training(labelling)

    @routes.post("/training")
    def train() -> Json:
        labelling.train()
        return views.training(labelling)

    @routes.delete("/training")
    def cancel() -> Json:
        labelling.trainer.cancel()
        return views.training(labelling)

    @routes.post("/trial")
    def trial(text: Annotated[str, Body(embed=True)]) -> Json:
        return views.trial(labelling, text)

    @routes.get("/report")
    def report() -> str:
        if not (found := labelling.report()):
            raise InputError("the report needs rows that measure. Answer some under Measure.")
        return render_page(found._repr_html_(), title="The report")

    return routes
