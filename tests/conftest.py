import os
import tempfile

import pytest
from hypothesis import settings
from project import TAGS, TICKETS

import textcnn

os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ["HF_HUB_OFFLINE"] = "1"
_cache = tempfile.TemporaryDirectory()
os.environ["HF_ASSETS_CACHE"] = _cache.name
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def tickets():
    return textcnn.load(TICKETS)


@pytest.fixture(scope="session")
def tags():
    return textcnn.load(TAGS)


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
