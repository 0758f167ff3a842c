import subprocess
from pathlib import Path

import openpyxl
import pytest
from project import HOSTILE, SHIPPED, TAGS, TICKETS, cli

import textcnn

CASES = {
    "two labels": (SHIPPED, "Slow to start, but never dull. =1+1"),
    "three labels": (TICKETS, "hello, the parcel is late, call me"),
    "short": (TICKETS, ""),
    "several labels": (TAGS, f"cannot sign in {HOSTILE[1]}"),
}


def answers(path):
    return {row[0]: row[3] for row in openpyxl.load_workbook(path, data_only=True)["Answer"].values}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Each workbook as written, and in out/ as LibreOffice computes it with no stored results."""
    folder = tmp_path_factory.mktemp("books")
    (folder / "bare").mkdir()
    for name, (model, text) in CASES.items():
        cli("explain", text, "-m", model, "-o", folder / f"{name}.xlsx")
        openpyxl.load_workbook(folder / f"{name}.xlsx").save(folder / "bare" / f"{name}.xlsx")
    for sheet, cell in (("Answer", "C2"), ("Weights", "B2"), ("Tokens", "B2")):
        book = openpyxl.load_workbook(folder / "several labels.xlsx")
        book[sheet][cell].value += 100
        book.save(folder / "bare" / f"changed {sheet}.xlsx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    subprocess.run(
        [
            "soffice",
            profile,
            "--headless",
            "--convert-to",
            "xlsx",
            "--outdir",
            folder / "out",
            *Path(folder, "bare").iterdir(),
        ],
        check=True,
    )
    return folder


@pytest.mark.parametrize("name", CASES)
def test_the_recalculated_workbook_agrees_with_the_runtime(folder, name):
    why = textcnn.load(CASES[name][0]).explain(CASES[name][1])
    assert answers(folder / "bare" / f"{name}.xlsx")["logit"] is None
    for path in (folder / f"{name}.xlsx", folder / "out" / f"{name}.xlsx"):
        assert (answers(path)["logit"], answers(path)["probability"]) == pytest.approx(
            (why.logit, why.score), abs=1e-4
        )


@pytest.mark.parametrize("sheet", ["Answer", "Weights", "Tokens"])
def test_changing_a_weight_changes_the_result(folder, sheet):
    before, after = (
        answers(folder / "out" / f"{name}.xlsx")["logit"]
        for name in ("several labels", f"changed {sheet}")
    )
    assert abs(after - before) > 0.01


def test_a_formula_in_the_text_stays_text(folder):
    book = openpyxl.load_workbook(folder / "several labels.xlsx")
    cells = [cell for sheet in book for cell in sheet["A"] if str(cell.value).startswith("=")]
    assert cells
    assert {cell.data_type for cell in cells} == {"s"}
