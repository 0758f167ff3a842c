"""Values of any type, spelled for a format that holds only text."""

import base64
import json
from typing import Any

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def cell_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bool | list | dict):
        return json_text(value)
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)


def json_text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=cell_text)


def escape_formula(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would run. A signed number stays a number."""
    if not (text.startswith(_FORMULA_STARTS) or text.lstrip().startswith("=")):
        return text
    return text if text[0] in "+-" and text[1:].replace(".", "", 1).isdigit() else "'" + text
