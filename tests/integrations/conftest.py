import os
import shutil

import pytest
import toy
from languages import make_library
from playwright.sync_api import sync_playwright
from project import tag_rows

from textcnn_export.model_writer import export_model

QUIET = [
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        program = os.environ.get("CHROMIUM") or shutil.which("chromium")
        assert program, "install Chromium, or name it in CHROMIUM"
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def page(browser):
    """A tab that records its requests, and fails the test on any script error or dialog."""
    page, trouble = browser.new_page(viewport={"width": 1150, "height": 800}), []
    page.requested = []
    page.on("request", lambda request: page.requested.append(request.url))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    yield page
    page.close()
    assert not trouble


@pytest.fixture(scope="session")
def folding_model(tmp_path_factory):
    """A new model, with several labels a row, and odd names for them."""
    names = {"billing": 'bil"l\\ing', "delivery": "🚚", "login": "log\tin"}
    rows = [row | {"label": list(map(names.get, row["label"]))} for row in tag_rows(300)]
    path = tmp_path_factory.mktemp("models") / "tags.textcnn"
    path.write_bytes(export_model(toy.fitted(rows, toy.shrunk("fast")), check_on=[]).file)
    return path


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    return make_library(tmp_path_factory.mktemp("library"))


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """Gives a path for a model's bytes."""

    def save(file):
        path = tmp_path_factory.mktemp("saved") / "model.textcnn"
        path.write_bytes(file)
        return path

    return save
