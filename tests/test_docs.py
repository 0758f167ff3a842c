"""The manual's `console` and `python` examples run here."""

import doctest
import io
import re
import runpy
import shlex
import shutil
from contextlib import redirect_stdout
from unittest.mock import patch

import pytest
from project import EXAMPLES, ROOT, cli

import textcnn
import textcnn.fasttext
from textcnn_training import recipe

PAGES = [ROOT / "README.md", *sorted([*ROOT.glob("docs/*.md"), *ROOT.glob("artifacts/*.md")])]
BLOCK = re.compile(r"^```(console|python)\n(.*?)^```", re.M | re.S)


def script(*arguments):
    """Run it in this process, which has imported PyTorch already."""
    with patch("sys.argv", list(arguments)), redirect_stdout(io.StringIO()) as printed:
        runpy.run_path(arguments[0], run_name="__main__")
    return printed.getvalue()


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_examples_run_and_print_what_they_show(here, page):
    shutil.copytree(EXAMPLES, "examples")
    scope = {}
    for language, code in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(code, scope)
            continue
        for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", code, re.M):
            program, *arguments = shlex.split(command, comments=True)
            printed = cli(*arguments).stdout if program == "textcnn" else script(*arguments)
            assert shown.split() == printed.split()[: len(shown.split())], command


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"


@pytest.mark.parametrize("module", [textcnn, textcnn.model, textcnn.fasttext])
def test_docstring_examples(module):
    result = doctest.testmod(module)
    assert result.attempted
    assert not result.failed


def test_every_recipe_setting_is_documented():
    page = (ROOT / "docs/recipes.md").read_text()
    for section in recipe._Section.__subclasses__():
        for name in section.model_fields:
            assert re.search(rf"`\[*{name}\]*`", page), name
