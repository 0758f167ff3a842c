import os
import shutil

import pytest
import toy
from languages import make_library
from object_store import running_store
from playwright.sync_api import sync_playwright
from project import tag_rows

from textcnn.storage.remote import failures, readers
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


@pytest.fixture(scope="module")
def store_server():
    with running_store() as store:
        yield store


@pytest.fixture
def store(store_server, here, monkeypatch):
    """No client may look beyond loopback, for credentials or anything else."""
    server = store_server
    server.reset()
    for name in [
        name
        for name in os.environ
        if name.startswith(("AWS_", "HF_", "FSSPEC_", "AZURE_", "GOOGLE_"))
    ]:
        monkeypatch.delenv(name)
    settings = {
        "AWS_ENDPOINT_URL": server.url,
        "AWS_ACCESS_KEY_ID": "tests",
        "AWS_SECRET_ACCESS_KEY": "hush-hush",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "HF_ENDPOINT": server.url,
        "HF_HOME": str(here / "hub"),
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "XDG_CACHE_HOME": str(here / "cache"),
        "no_proxy": "127.0.0.1",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(failures, "_PAUSES", (0,) * len(failures._PAUSES))
    monkeypatch.setattr(readers, "_FIRST_BLOCK", 1 << 12)
    return server
