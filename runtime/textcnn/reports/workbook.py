"""The forward pass as a workbook of live formulas."""

from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from xlsxwriter.utility import xl_range, xl_range_abs, xl_rowcol_to_cell

from textcnn.errors import InputError
from textcnn.feature_maps import graph_outputs, stored_weights
from textcnn.formats.xlsx import new_workbook, write_text
from textcnn.labels import label_name
from textcnn.manifest import Branch
from textcnn.tracing import Trace

MAX_TOKENS = 1000
_MOST_FILTERS = 12
_FIRST_WEIGHT = 4  # column in the Weights sheet, after name, bias, step and offset


@dataclass(frozen=True)
class _Block:
    """Cells that a layer reads: a row for each position, from the sheet's second row."""

    sheet: str
    column: int
    values: NDArray[np.float64]

    def row(self, position: int) -> str:
        last = self.column + self.values.shape[1] - 1
        return f"'{self.sheet}'!{xl_range(position + 1, self.column, position + 1, last)}"


class _Book:
    def __init__(self, book: Any, trace: Trace) -> None:
        self.book, self.trace = book, trace
        self.bold = book.add_format({"bold": True})
        self.editable = book.add_format({"font_color": "#1552b5"})
        self.answer = self.sheet("Answer", ["filter", "pooled", "weight", "contribution"], 44)
        self.embedded = self._tokens()
        self.weights = self.sheet(
            "Weights", ["filter", "bias", "step", "offset", "a weight for each dimension"], 24
        )
        self.weight_rows = 1

    def sheet(self, name: str, titles: list[str], first_width: int) -> Any:
        sheet = self.book.add_worksheet(name)
        sheet.write_row(0, 0, titles, self.bold)
        sheet.set_column(0, 0, first_width)
        sheet.set_column(1, 400, 14)
        sheet.freeze_panes(1, 1)
        return sheet

    def _tokens(self) -> _Block:
        trace = self.trace
        padding = max(branch.receptive_field for branch in trace.engine.manifest.branches)
        embedded = graph_outputs(trace.engine, trace.ids, ["embedded"])[0][0]
        embedded = np.pad(embedded, ((0, padding), (0, 0))).astype(np.float64)
        sheet = self.sheet(
            "Tokens", ["token", *(f"dimension {at + 1}" for at in range(embedded.shape[1]))], 24
        )
        for position, vector in enumerate(embedded.tolist()):
            start, end = trace.window(position, 1)
            name = (
                trace.engine.tokenizer.vocabulary.tokens[trace.ids[position]]
                if position < len(trace.ids)
                else "(padding)"
            )
            write_text(sheet, position + 1, 0, trace.text[start:end] or name)
            sheet.write_row(position + 1, 1, vector, self.editable)
        return _Block("Tokens", 1, embedded)

    def add_branch(self, position: int, branch: Branch, first: int, shown: list[int]) -> list[str]:
        """Write a branch's sheet, and return the formula that pools each shown filter."""
        field, tokens = branch.receptive_field, len(self.trace.ids)
        windows = (tokens - field if tokens >= field else tokens) + 1
        sheet = self.sheet(f"Branch {position + 1}, width {branch.width}", ["window"], 32)
        for window in range(windows):
            start, end = self.trace.window(window, field)
            write_text(sheet, window + 1, 0, self.trace.text[start:end][:200])
        block = _Block("Tokens", 1, self.embedded.values[: windows + field - 1])
        column = 1
        for depth in range(branch.depth):
            last = depth == branch.depth - 1
            names = {
                at: f"filter {first + at}" if last else f"layer {depth + 1}, {at}"
                for at in (shown if last else range(branch.filters))
            }
            block = self._add_layer(sheet, column, f"branch{position}", depth, branch, names, block)
            column += 2 * len(names)
        formula = "=MAX({})" if branch.pooling == "max" else "=AVERAGE({})"
        if branch.smoothing:
            formula = f"=SUM({{}})/({windows}+{branch.smoothing})"
        columns = range(block.column, block.column + len(shown))
        return [formula.format(f"'{sheet.name}'!{xl_range(1, at, windows, at)}") for at in columns]

    def _add_layer(
        self,
        sheet: Any,
        column: int,
        prefix: str,
        depth: int,
        branch: Branch,
        names: dict[int, str],
        inputs: _Block,
    ) -> _Block:
        """Write each filter's sums and then, beside them all, each filter's activations."""
        engine, width = self.trace.engine, branch.width
        weight, bias = stored_weights(
            engine, f"{prefix}.layer{depth}.weight", f"{prefix}.layer{depth}.bias"
        )
        rounds = depth == 0 and any(
            each.name == f"{prefix}.step" for each in engine.explainer().get_outputs()
        )
        steps = stored_weights(engine, f"{prefix}.step")[0] if rounds else np.ones(branch.filters)
        windows = len(inputs.values) - width + 1
        outputs = np.empty((windows, len(names)))
        for place, (number, name) in enumerate(names.items()):
            kernel = weight[:, number :: branch.filters].T  # [width, dimensions]
            top = self._add_weights(
                name, float(bias[number]), float(steps[number]) if rounds else None, kernel.tolist()
            )
            last = _FIRST_WEIGHT + kernel.shape[1] - 1
            kernels = [
                f"Weights!{xl_range_abs(top + at, _FIRST_WEIGHT, top + at, last)}"
                for at in range(width)
            ]
            terms = np.stack([inputs.values[at : at + windows] @ kernel[at] for at in range(width)])
            sums = (np.floor(terms + 0.5) if rounds else terms).sum(axis=0) * steps[number] + bias[
                number
            ]
            outputs[:, place] = np.maximum(sums, 0) if branch.activation == "relu" else sums
            left, right = column + place, column + len(names) + place
            sheet.write(0, left, f"{name}: sum", self.bold)
            sheet.write(
                0,
                right,
                f"{name}: {'ReLU' if branch.activation == 'relu' else 'output'}",
                self.bold,
            )
            for window in range(windows):
                products = [
                    f"SUMPRODUCT({inputs.row(window + at)},{kernels[at]})" for at in range(width)
                ]
                total = (
                    f"({'+'.join(f'INT({each}+0.5)' for each in products)})*Weights!$C${top + 1}"
                    if rounds
                    else "+".join(products)
                )
                sheet.write_formula(
                    window + 1, left, f"={total}+Weights!$B${top + 1}", None, sums[window]
                )
                cell = xl_rowcol_to_cell(window + 1, left)
                sheet.write_formula(
                    window + 1,
                    right,
                    f"=MAX({cell},0)" if branch.activation == "relu" else f"={cell}",
                    None,
                    outputs[window, place],
                )
        return _Block(sheet.name, column + len(names), outputs)

    def _add_weights(
        self, name: str, bias: float, step: float | None, kernel: list[list[float]]
    ) -> int:
        top = self.weight_rows
        self.weights.write(top, 0, name)
        self.weights.write_row(top, 1, [bias, step], self.editable)
        for offset, row in enumerate(kernel):
            self.weights.write(top + offset, _FIRST_WEIGHT - 1, offset)
            self.weights.write_row(top + offset, _FIRST_WEIGHT, row, self.editable)
        self.weight_rows += len(kernel)
        return top

    def add_answer(self, pooling: dict[int, str]) -> None:
        trace, sheet = self.trace, self.answer
        contributions = trace.pooling.pooled * trace.weights
        for row, (number, formula) in enumerate(pooling.items(), 1):
            sheet.write(row, 0, f"filter {number}")
            sheet.write_formula(row, 1, formula, None, trace.pooling.pooled[number])
            sheet.write(row, 2, trace.weights[number], self.editable)
            sheet.write_formula(row, 3, f"=B{row + 1}*C{row + 1}", None, contributions[number])
        fixed = {"bias": trace.bias}
        if rest := len(contributions) - len(pooling):
            fixed = {
                f"the other {rest} filters": np.delete(contributions, list(pooling)).sum()
            } | fixed
        row = len(pooling) + 1
        for name, value in fixed.items():
            sheet.write(row, 0, name)
            sheet.write(row, 3, value, self.editable)
            row += 1
        logit, rivals = trace.bias + contributions.sum(), self._rivals()
        sheet.write(row, 0, "logit", self.bold)
        sheet.write_formula(row, 3, f"=SUM(D2:D{row})", self.bold, logit)
        sheet.write(row + 1, 0, "probability", self.bold)
        less = "" if rivals is None else f"D{row + 5}"
        sheet.write_formula(row + 1, 3, f"=1/(1+EXP({less}-D{row + 1}))", self.bold, trace.score)
        sheet.write(row + 2, 0, "label")
        write_text(sheet, row + 2, 3, label_name(trace.engine.manifest.labels[trace.label]))
        if rivals is not None:
            sheet.write_row(
                row + 4, 0, ["the other labels' logits (log-sum-exp)", None, None, rivals]
            )
        sheet.write(
            row + 6, 0, "Blue numbers are the model's own. Change one, and the rest follows."
        )

    def _rivals(self) -> float | None:
        """A softmax over more than two labels also needs the others; they are held fixed."""
        engine = self.trace.engine
        if engine.manifest.multi_label or len(engine.manifest.labels) == 2:
            return None
        return float(
            np.logaddexp.reduce(
                np.delete(engine.graph.one(self.trace.ids, "logits"), self.trace.label)
            )
        )


def write_workbook(trace: Trace, stream: IO[bytes]) -> None:
    if len(trace.ids) > MAX_TOKENS + 2:
        raise InputError(
            f"the text has {len(trace.ids):,} tokens, and a workbook holds {MAX_TOKENS:,}. "
            f"Give --max-tokens {MAX_TOKENS}."
        )
    strongest = np.argsort(-np.abs(trace.pooling.pooled * trace.weights), kind="stable")[
        :_MOST_FILTERS
    ]
    with new_workbook(stream) as workbook:
        book, pooling, first = _Book(workbook, trace), dict[int, str](), 0
        for position, branch in enumerate(trace.engine.manifest.branches):
            numbers = sorted(
                int(number) for number in strongest if first <= number < first + branch.filters
            )
            if numbers:
                pooling |= zip(
                    numbers,
                    book.add_branch(
                        position, branch, first, [number - first for number in numbers]
                    ),
                    strict=True,
                )
            first += branch.filters
        book.add_answer(pooling)
