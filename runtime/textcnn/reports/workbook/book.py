"""The whole workbook, and its first sheet: from the pooled values to the probability."""

import io
from typing import Any

import numpy as np

from textcnn.data.labels import label_name
from textcnn.data.task import NUMERIC, SINGLE_LABEL, VALUE
from textcnn.errors import InputError
from textcnn.explaining.attribution import Attribution
from textcnn.formats.file_types.xlsx import new_workbook, write_text
from textcnn.reports.workbook.branch import BranchSheet
from textcnn.reports.workbook.sheets import Book, WeightsSheet, add_tokens

MAX_TOKENS = 1000
_MOST_FILTERS = 12
_INVITATION = "Blue numbers are the model's own. Change one, and the rest follows."


def explanation_workbook(why: Attribution) -> bytes:
    if len(why.ids) > MAX_TOKENS + 2:
        raise InputError(
            f"the text has {len(why.ids):,} tokens, and a workbook holds {MAX_TOKENS:,}. "
            f"Give --max-tokens {MAX_TOKENS}."
        )
    strongest = np.argsort(-np.abs(why.contributions), kind="stable")[:_MOST_FILTERS].tolist()
    file = io.BytesIO()
    with new_workbook(file, in_memory=True) as workbook:
        book = Book(workbook)
        titles = ["filter", "pooled", "weight", "contribution"]
        answer = book.add_sheet("Answer", titles, first_width=44)
        tokens = add_tokens(book, why)
        weights = WeightsSheet(book)
        pooling: dict[int, str] = {}
        for position, filters in enumerate(why.engine.manifest.filter_ranges):
            if shown := sorted(at for at in strongest if filters.start <= at < filters.stop):
                pooling |= BranchSheet(book, why, position, weights).add_layers(tokens, shown)
        logit_row = _add_contributions(book, answer, why, pooling)
        is_numeric = why.engine.manifest.task == NUMERIC
        answer.write(logit_row, 0, VALUE if is_numeric else "logit", book.bold)
        answer.write_formula(logit_row, 3, f"=SUM(D2:D{logit_row})", book.bold, why.logit)
        if not is_numeric:
            _add_probability(book, answer, why, logit_row)
        answer.write(logit_row + 6, 0, _INVITATION)
    return file.getvalue()


def _add_contributions(book: Book, sheet: Any, why: Attribution, pooling: dict[int, str]) -> int:
    """Write all that adds up to the logit, and return the next free row."""
    for row, (number, formula) in enumerate(pooling.items(), 1):
        sheet.write(row, 0, f"filter {number}")
        sheet.write_formula(row, 1, formula, None, why.pooling.pooled[number])
        sheet.write(row, 2, why.weights[number], book.editable)
        sheet.write_formula(row, 3, f"=B{row + 1}*C{row + 1}", None, why.contributions[number])
    others = np.delete(why.contributions, list(pooling))
    fixed = {f"the other {len(others)} filters": others.sum()} if len(others) else {}
    fixed["bias"] = why.bias
    for row, (name, value) in enumerate(fixed.items(), len(pooling) + 1):
        sheet.write(row, 0, name)
        sheet.write(row, 3, value, book.editable)
    return len(pooling) + len(fixed) + 1


def _add_probability(book: Book, sheet: Any, why: Attribution, row: int) -> None:
    rivals = _rival_logit(why)
    rivals_cell = "" if rivals is None else f"D{row + 5}"
    sheet.write(row + 1, 0, "probability", book.bold)
    sheet.write_formula(row + 1, 3, f"=1/(1+EXP({rivals_cell}-D{row + 1}))", book.bold, why.score)
    sheet.write(row + 2, 0, "label")
    write_text(sheet, row + 2, 3, label_name(why.label_value))
    if rivals is not None:
        sheet.write_row(row + 4, 0, ["the other labels' logits (log-sum-exp)", None, None, rivals])


def _rival_logit(why: Attribution) -> float | None:
    """A softmax over more than two labels also needs the others; they are held fixed."""
    manifest = why.engine.manifest
    is_margin = manifest.activation == "softmax" and len(manifest.labels) == 2
    if manifest.task != SINGLE_LABEL or is_margin:
        return None
    logits = why.engine.backend.score_ids(why.ids, "logits")
    logits = np.append(logits, [0.0] * manifest.none_of_these)
    return float(np.logaddexp.reduce(np.delete(logits, why.label)))
