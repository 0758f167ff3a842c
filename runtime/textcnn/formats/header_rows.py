"""Telling a header's further rows from data. Survey tools write two or three."""

import re

from textcnn.formats.column_names import name_key

Row = list[str]
_MOST_FURTHER_ROWS = 2
_NUMBER_OR_DATE = re.compile(r"[-+]?\d[\d\s:.,/+TZ-]*([AP]M)?", re.ASCII | re.IGNORECASE)
_MISSING = {"na", "n/a", "nan", "none", "null", "unknown", "missing"}
_SURVEY_MONKEY = {"response", "openendedresponse", "other(pleasespecify)"}
_QUALTRICS = '{"ImportId"'


def further_header_rows(header: Row, below: list[Row]) -> int:
    """Count the rows under a header that belong to it."""
    for count, row in enumerate(below[:_MOST_FURTHER_ROWS], 1):
        if row and all(cell.startswith(_QUALTRICS) for cell in row):
            return count
    for count in range(_MOST_FURTHER_ROWS, 0, -1):
        rows, data = below[:count], below[count:]
        if data and all(_is_header_row(row, header, data) for row in rows):
            return count
    return 0


def _is_header_row(row: Row, header: Row, data: list[Row]) -> bool:
    """It has no number or date where all the data have one, and two signs of being titles."""
    signs, has_typed_column = 0, False
    for at, (title, cell) in enumerate(zip(header, row, strict=False)):
        values = [each[at].strip() for each in data if at < len(each) and each[at].strip()]
        if len(values) == len(data) and all(map(_NUMBER_OR_DATE.fullmatch, values)):
            if _NUMBER_OR_DATE.fullmatch(cell.strip()) or _NUMBER_OR_DATE.fullmatch(title.strip()):
                return False
            has_typed_column = True
            signs += _is_words(cell)
        if cell.strip() and cell.strip() not in values:
            signs += name_key(cell) == name_key(title)
            signs += 2 * (name_key(cell) in _SURVEY_MONKEY)
    return has_typed_column and signs >= 2


def _is_words(cell: str) -> bool:
    has_letters, has_digits = any(map(str.isalpha, cell)), any(map(str.isdigit, cell))
    return has_letters and not has_digits and cell.strip().lower() not in _MISSING
