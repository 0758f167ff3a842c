"""What the workbook's sheets share: their look, the tokens, and the weights."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from xlsxwriter.utility import xl_range, xl_range_abs

from textcnn.data.sequences import Doubles, Floats
from textcnn.explaining.attribution import Attribution
from textcnn.formats.file_types.xlsx import write_text

_FIRST_WEIGHT = 4  # column in the Weights sheet, after name, bias, step and offset


class Book:
    def __init__(self, workbook: Any) -> None:
        self._workbook = workbook
        self.bold = workbook.add_format({"bold": True})
        self.editable = workbook.add_format({"font_color": "#1552b5"})

    def add_sheet(self, name: str, titles: list[str], first_width: int) -> Any:
        sheet = self._workbook.add_worksheet(name)
        sheet.write_row(0, 0, titles, self.bold)
        sheet.set_column(0, 0, first_width)
        sheet.set_column(1, 400, 14)
        sheet.freeze_panes(1, 1)
        return sheet


@dataclass(frozen=True)
class Block:
    """Cells that a layer reads: a row for each position, from the sheet's second row."""

    sheet: str
    column: int
    values: Doubles

    def row(self, position: int) -> str:
        last = self.column + self.values.shape[1] - 1
        return f"'{self.sheet}'!{xl_range(position + 1, self.column, position + 1, last)}"


def add_tokens(book: Book, why: Attribution) -> Block:
    padding = max(branch.receptive_field for branch in why.engine.manifest.branches)
    embedded = why.engine.backend.embed(why.ids).astype(np.float64)
    embedded = np.pad(embedded, ((0, padding), (0, 0)))
    dimensions = [f"dimension {at + 1}" for at in range(embedded.shape[1])]
    sheet = book.add_sheet("Tokens", ["token", *dimensions], first_width=24)
    for position, vector in enumerate(embedded.tolist()):
        write_text(sheet, position + 1, 0, why.token_text(position) or "(padding)")
        sheet.write_row(position + 1, 1, vector, book.editable)
    return Block("Tokens", 1, embedded)


@dataclass(frozen=True)
class Filter:
    name: str
    kernel: Floats  # [width, inputs]
    bias: float
    step: float | None  # when its terms are rounded


@dataclass(frozen=True)
class FilterCells:
    """Where the Weights sheet holds a filter."""

    kernel: list[str]  # a range for each offset
    bias: str
    step: str


class WeightsSheet:
    def __init__(self, book: Book) -> None:
        titles = ["filter", "bias", "step", "offset", "a weight for each dimension"]
        self._sheet = book.add_sheet("Weights", titles, first_width=24)
        self._editable = book.editable
        self._next_row = 1

    def add(self, filter: Filter) -> FilterCells:
        top, last_column = self._next_row, _FIRST_WEIGHT + filter.kernel.shape[1] - 1
        self._sheet.write(top, 0, filter.name)
        self._sheet.write_row(top, 1, [filter.bias, filter.step], self._editable)
        ranges = []
        for offset, weights in enumerate(filter.kernel.tolist()):
            row = top + offset
            self._sheet.write(row, _FIRST_WEIGHT - 1, offset)
            self._sheet.write_row(row, _FIRST_WEIGHT, weights, self._editable)
            ranges.append(f"Weights!{xl_range_abs(row, _FIRST_WEIGHT, row, last_column)}")
        self._next_row += len(ranges)
        return FilterCells(ranges, bias=f"Weights!$B${top + 1}", step=f"Weights!$C${top + 1}")
