import gc
import os
import tempfile
from contextlib import ExitStack
from unittest.mock import patch

import pytest
from hypothesis import settings
from project import ROOT, TAGS, TICKETS

import textcnn

gc.set_threshold(100_000)  # as the command does: PyTorch makes each collection slow
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("CUDA_VISIBLE_DEVICES", "")  # a GPU draws other random numbers
os.environ["HF_HUB_OFFLINE"] = "1"
for _name in [name for name in os.environ if name.startswith("OPENAI_")]:
    del os.environ[_name]  # no test may reach a real account
_cache = tempfile.TemporaryDirectory()
os.environ["HF_ASSETS_CACHE"] = _cache.name
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
WITHOUT_TRAINING = ("runtime", "serving", "kernel", "integrations")
ONE_FOLD = {
    "holding_out._ROWS_FOR_FIGURES": 1,
    "holding_out._ROWS_FOR_TAG_THRESHOLDS": 1,
    "schedule._ROWS_FOR_A_BLEND": 1,
    "stage_plans._LEAST_ROWS_AN_EPOCH": 300,
    "stage_plans._LEAST_ROWS_A_LESSON": 8000,
}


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


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """A small file trains a network for each of five folds. Only some tests are about that."""
    folder = item.path.relative_to(ROOT / "tests").parts[0]
    if folder in WITHOUT_TRAINING or item.get_closest_marker("all_folds"):
        return (yield)
    with ExitStack() as patches:
        for name, value in ONE_FOLD.items():
            patches.enter_context(patch(f"textcnn_training.{name}", value))
        return (yield)
