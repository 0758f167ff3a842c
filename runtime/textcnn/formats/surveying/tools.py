"""The rules for other tools' exports. Each holds only for a file with that tool's signature."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from textcnn.formats.options import ReadOptions
from textcnn.formats.rows.chunks import Chunk
from textcnn.formats.rows.column_names import name_key
from textcnn.formats.rows.paths import first_step, followed, parsed

Row = list[str]
_ROWS_LOOKED_AT = 100
_NOT_SUBMITTED = ("discarded", "draft")


@dataclass(frozen=True)
class Tool:
    name: str
    has_signature: Callable[[Chunk], bool] = lambda _: False
    text: str | None = None  # its path, where no column has a usual name
    label: str | None = None
    # A label column's values, less those that the person took back.
    standing: Callable[[Chunk, str, list[Any]], list[Any]] = lambda _, __, values: values
    # How many rows of titles follow the header, given that and the rows below it.
    more_titles: Callable[[Row, list[Row]], int] = lambda _, __: 0


def _has(path: str) -> Callable[[Chunk], bool]:
    column, *steps = path.split(".")
    return lambda chunk: any(
        followed(value, steps) not in (None, []) for value in chunk.column(column)[:_ROWS_LOOKED_AT]
    )


def _accepted(chunk: Chunk, _: str, values: list[Any]) -> list[Any]:
    pairs = zip(values, chunk.column("answer"), strict=True)
    return [
        None if answer in ("reject", "ignore") and value != answer else value
        for value, answer in pairs
    ]


def _not_withdrawn(chunk: Chunk, column: str, values: list[Any]) -> list[Any]:
    """Follow the path again, past the annotations that were cancelled or never submitted."""
    if not (found := first_step(column.split("."), chunk.columns)):
        return values
    pruned = (followed(_pruned(parsed(each)), found[1]) for each in chunk.exact_column(found[0]))
    return [
        None if now == [] != before else now for now, before in zip(pruned, values, strict=True)
    ]


def _pruned(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _pruned(each) for key, each in value.items()}
    if not isinstance(value, list):
        return value
    return [
        each
        for each in value
        if not (followed(each, ["was_cancelled"]) or followed(each, ["status"]) in _NOT_SUBMITTED)
    ]


def _submitted(chunk: Chunk, column: str, values: list[Any]) -> list[Any]:
    """Argilla has a response from each person. Where those agree, that is the label."""
    if f"{column}.status" not in chunk.columns:
        return _not_withdrawn(chunk, column, values)
    labels = []
    for row in zip(values, chunk.column(f"{column}.status"), strict=True):
        pairs = zip(
            *(each if isinstance(each, list) else [each] for each in map(parsed, row)), strict=False
        )
        given = [response for response, status in pairs if status not in _NOT_SUBMITTED]
        labels.append(given[0] if given and given.count(given[0]) == len(given) else given or None)
    return labels


def _is_argillas(chunk: Chunk) -> bool:
    nested = (
        _has(f"{name}.*.user_id") for name in chunk.columns[:_ROWS_LOOKED_AT] if "." not in name
    )
    is_flat = any(name.endswith(".responses.status") for name in chunk.columns)
    return is_flat or _has("responses.*.*.user_id")(chunk) or any(has(chunk) for has in nested)


def _qualtrics_titles(header: Row, below: list[Row]) -> int:
    """Older exports lack the row of ids, and their second row spells out these two names."""
    for count, row in enumerate(below[:2], 1):
        if all(cell.startswith('{"ImportId"') for cell in row):
            return count
    second = set(map(name_key, below[0] if below and below[0] != header else ()))
    return int({"startdate", "enddate"} <= second)


def _survey_monkey_titles(header: Row, below: list[Row]) -> int:
    second = set(map(name_key, below[0] if below else ()))
    is_named = not {"respondentid", "collectorid"}.isdisjoint(map(name_key, header))
    return int(
        "openendedresponse" in second or (is_named and "" in second and not below[0][0].strip())
    )


TOOLS = {
    "prodigy": Tool(
        "Prodigy",
        lambda chunk: "_task_hash" in chunk.columns or "_input_hash" in chunk.columns,
        standing=_accepted,
    ),
    "label-studio": Tool(
        "Label Studio",
        lambda chunk: _has("data.text")(chunk) or _has("annotations.*.was_cancelled")(chunk),
        text="data.text",
        standing=_not_withdrawn,
    ),
    "chat": Tool(
        "chat log",
        _has("messages.*.role"),
        text="messages.role=user.*.content",
        label="messages.role=assistant.-1.content",
    ),
    "argilla": Tool("Argilla", _is_argillas, standing=_submitted),
    "qualtrics": Tool("Qualtrics", more_titles=_qualtrics_titles),
    "surveymonkey": Tool("SurveyMonkey", more_titles=_survey_monkey_titles),
    "none": (NO_TOOL := Tool("")),
}


def tool_of(chunk: Chunk, options: ReadOptions) -> Tool:
    if options.tool:
        return TOOLS[options.tool]
    return next((tool for tool in TOOLS.values() if tool.has_signature(chunk)), NO_TOOL)


def more_rows_of_titles(header: Row, below: list[Row], options: ReadOptions) -> int:
    if options.header_rows:
        return options.header_rows - 1
    tools = [TOOLS[options.tool]] if options.tool else TOOLS.values()
    return max(tool.more_titles(header, below) for tool in tools)
