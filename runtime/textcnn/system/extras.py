"""Importing what only an extra installs."""

from collections.abc import Iterator
from contextlib import contextmanager

from textcnn.errors import MissingExtraError


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'{purpose} needs the "{extra}" extra ({error.name} is not installed). '
            f'In a clone of textcnn, run: pip install ".[{extra}]"'
        ) from error
