"""A branch's sheet: a row for each window, and for each filter its sum and its activation."""

import numpy as np
from xlsxwriter.utility import xl_range, xl_rowcol_to_cell

from textcnn.data.sequences import Doubles
from textcnn.explaining.attribution import Attribution
from textcnn.formats.file_types.xlsx import write_text
from textcnn.reports.workbook.sheets import Block, Book, Filter, FilterCells, WeightsSheet


class BranchSheet:
    def __init__(self, book: Book, why: Attribution, position: int, weights: WeightsSheet) -> None:
        manifest = why.engine.manifest
        self._branch = manifest.branches[position]
        self._first_filter = manifest.filter_ranges[position].start
        self._stored = why.engine.file.weights.branches[position]
        self._windows = self._branch.windows_in(len(why.ids))
        self._weights, self._bold = weights, book.bold
        name = f"Branch {position + 1}, width {self._branch.width}"
        self._sheet = book.add_sheet(name, ["window"], first_width=32)
        self._next_column = 1
        for window in range(self._windows):
            start, end = why.window(window, self._branch.receptive_field)
            write_text(self._sheet, window + 1, 0, why.text[start:end][:200])

    def add_layers(self, tokens: Block, shown: list[int]) -> dict[int, str]:
        """Write every layer, and return the formula that pools each of the shown filters."""
        branch = self._branch
        positions = self._windows + branch.receptive_field - 1
        block = Block(tokens.sheet, tokens.column, tokens.values[:positions])
        for depth in range(branch.depth - 1):
            hidden = [
                self._filter(depth, at, f"layer {depth + 1}, {at}") for at in range(branch.filters)
            ]
            block = self._add_layer(hidden, block)
        last = [
            self._filter(branch.depth - 1, number - self._first_filter, f"filter {number}")
            for number in shown
        ]
        block = self._add_layer(last, block)
        return {number: self._pooling(block.column + at) for at, number in enumerate(shown)}

    def _filter(self, depth: int, at: int, name: str) -> Filter:
        layer, steps = self._stored.layers[depth], self._stored.step
        return Filter(
            name,
            kernel=layer.weight[:, at :: self._branch.filters].T,
            bias=float(layer.bias[at]),
            step=float(steps[at]) if depth == 0 and steps is not None else None,
        )

    def _add_layer(self, filters: list[Filter], inputs: Block) -> Block:
        """Write each filter's sums and then, beside them all, each filter's activations."""
        first_sum = self._next_column
        first_activation = first_sum + len(filters)
        outputs = []
        for at, filter in enumerate(filters):
            sums = self._add_sums(filter, inputs, column=first_sum + at)
            outputs.append(
                self._add_activations(filter, sums, first_sum + at, first_activation + at)
            )
        self._next_column += 2 * len(filters)
        return Block(self._sheet.name, first_activation, np.stack(outputs, axis=1))

    def _add_sums(self, filter: Filter, inputs: Block, column: int) -> Doubles:
        cells, sums = self._weights.add(filter), _window_sums(filter, inputs.values)
        self._sheet.write(0, column, f"{filter.name}: sum", self._bold)
        for window, value in enumerate(sums):
            formula = _sum_formula(cells, inputs, window, rounds=filter.step is not None)
            self._sheet.write_formula(window + 1, column, formula, None, value)
        return sums

    def _add_activations(
        self, filter: Filter, sums: Doubles, sum_column: int, column: int
    ) -> Doubles:
        relu = self._branch.activation == "relu"
        outputs = np.maximum(sums, 0) if relu else sums
        self._sheet.write(0, column, f"{filter.name}: {'ReLU' if relu else 'output'}", self._bold)
        for window, value in enumerate(outputs):
            cell = xl_rowcol_to_cell(window + 1, sum_column)
            formula = f"=MAX({cell},0)" if relu else f"={cell}"
            self._sheet.write_formula(window + 1, column, formula, None, value)
        return outputs

    def _pooling(self, column: int) -> str:
        cells = f"'{self._sheet.name}'!{xl_range(1, column, self._windows, column)}"
        if self._branch.smoothing:
            return f"=SUM({cells})/({self._windows}+{self._branch.smoothing})"
        return f"=MAX({cells})" if self._branch.pooling == "max" else f"=AVERAGE({cells})"


def _window_sums(filter: Filter, inputs: Doubles) -> Doubles:
    windows = len(inputs) - len(filter.kernel) + 1
    terms = np.stack([inputs[at : at + windows] @ row for at, row in enumerate(filter.kernel)])
    if filter.step is not None:
        terms = np.floor(terms + 0.5) * filter.step
    sums: Doubles = terms.sum(axis=0) + filter.bias
    return sums


def _sum_formula(cells: FilterCells, inputs: Block, window: int, rounds: bool) -> str:
    terms = [f"SUMPRODUCT({inputs.row(window + at)},{row})" for at, row in enumerate(cells.kernel)]
    if not rounds:
        return f"={'+'.join(terms)}+{cells.bias}"
    whole_numbers = "+".join(f"INT({term}+0.5)" for term in terms)
    return f"=({whole_numbers})*{cells.step}+{cells.bias}"
