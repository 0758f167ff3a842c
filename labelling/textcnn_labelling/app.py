"""The page's routes. A change is on disk before its route answers."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Body, FastAPI, Query, Request
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field

from textcnn.errors import InputError, TextCNNError
from textcnn_labelling import views
from textcnn_labelling.answers import Label
from textcnn_labelling.chore import message_of
from textcnn_labelling.desk import Desk
from textcnn_labelling.guard import Guard
from textcnn_labelling.views import Json

_PAGE = Path(__file__).with_name("page")
Start = Annotated[int, Query(ge=0)]


class GivenAnswer(BaseModel):
    keys: list[str]
    labels: list[int] = []
    names: list[str] = []  # of further labels, which may be new
    blind: bool = False


class GivenLabel(BaseModel):
    name: str
    description: Annotated[str, Field(max_length=2000)] = ""


def make_app(desk: Desk, *, port: int, token: str) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.add_middleware(Guard, port=port, token=token)
    for routes in (_looking, _changing, _training):
        app.include_router(routes(desk), prefix="/api")
    app.mount("/page", StaticFiles(directory=_PAGE))

    @app.get("/")
    def index() -> FileResponse:
        return FileResponse(_PAGE / "index.html")

    @app.exception_handler(TextCNNError)
    @app.exception_handler(OSError)
    def refuse(_: Request, error: Exception) -> JSONResponse:
        return JSONResponse(
            {"error": message_of(error)}, 507 if isinstance(error, OSError) else 409
        )

    return app


def _place_of(desk: Desk, key: str) -> int:
    if key not in desk.pile.place_of:
        raise InputError("that text is not in this pile. Load the page again.")
    return desk.pile.place_of[key]


def _looking(desk: Desk) -> APIRouter:
    routes = APIRouter()

    @routes.get("/state")
    def state() -> Json:
        return views.state(desk)

    @routes.get("/groups")
    def groups() -> list[Json]:
        return views.groups(desk)

    @routes.get("/next")
    def next_row(blind: bool = False) -> Json | None:
        return views.next_row(desk, is_blind=blind)

    @routes.get("/search")
    def search(query: str, by_meaning: bool = False, start: Start = 0) -> Json:
        find = views.with_meaning if by_meaning else views.with_words
        return views.page_of(desk, find(desk, query), start)

    @routes.get("/like")
    def like(key: str, start: Start = 0) -> Json:
        return views.page_of(desk, views.like(desk, _place_of(desk, key)), start)

    @routes.get("/labels/{label}/rows")
    def rows(label: int, start: Start = 0) -> Json:
        return views.page_of(desk, views.with_label(desk, label), start)

    @routes.get("/progress")
    def progress() -> Json:
        return views.progress(desk)

    @routes.get("/accuracy")
    def accuracy() -> Json:
        return views.accuracy(desk)

    return routes


def _changing(desk: Desk) -> APIRouter:
    """Each gives the new state."""
    routes = APIRouter()

    @routes.post("/answers")
    def answer(given: GivenAnswer) -> Json:
        places = [_place_of(desk, key) for key in given.keys]
        is_blind = given.blind and places == [desk.guide.next_blind_row()]
        desk.book.answer(given.keys, given.labels, names=given.names, is_blind=is_blind)
        return views.state(desk)

    @routes.post("/skips")
    def skip(key: Annotated[str, Body(embed=True)]) -> Json:
        _place_of(desk, key)
        desk.book.skip(key)
        return views.state(desk)

    @routes.post("/undo")
    def undo(change: Annotated[int, Body(embed=True)]) -> Json:
        keys = desk.book.undo(change)
        desk.guide.ask_first(
            [desk.pile.place_of[key] for key in keys[:1] if key in desk.pile.place_of]
        )
        return views.state(desk)

    @routes.put("/labels/{label}")
    def describe(label: int, given: GivenLabel) -> Json:
        desk.describe(label, Label(given.name, given.description))
        return views.state(desk)

    @routes.delete("/labels/{label}")
    def remove(label: int, into: int | None = None) -> Json:
        desk.remove(label, into=into)
        return views.state(desk)

    @routes.put("/several")
    def allow_several(several: Annotated[bool, Body(embed=True)]) -> Json:
        desk.allow_several(several)
        return views.state(desk)

    return routes


def _training(desk: Desk) -> APIRouter:
    routes = APIRouter()

    @routes.get("/training")
    def training() -> Json:
        return views.training(desk)

    @routes.post("/training")
    def train() -> Json:
        desk.train()
        return views.training(desk)

    @routes.delete("/training")
    def cancel() -> Json:
        desk.trainer.cancel()
        return views.training(desk)

    @routes.post("/trial")
    def trial(text: Annotated[str, Body(embed=True)]) -> Json:
        return views.trial(desk, text)

    @routes.get("/report")
    def report() -> str:
        model = desk.trainer.last_model
        return desk.trainer.report_of(model).read_text("utf-8") if model else ""

    return routes
