"""Errors that a user can cause, and mend, and warnings from deep inside a step."""

import warnings


class TextCNNError(Exception):
    """Base of every error that comes from a user's input, file or settings."""


class InputError(TextCNNError, ValueError):
    """A text, a data file or an option cannot be used as it is."""


class ModelFileError(TextCNNError):
    """A model file or checkpoint is missing, damaged, foreign, too new or too large."""


class MissingExtraError(TextCNNError, ImportError):
    """A feature needs a package that only an extra installs."""


class OutputTakenError(InputError):
    """An output's name was taken while it was being made. The message says where it is instead."""


class TextCNNWarning(UserWarning):
    """Something was left out, or could not be checked. The commands print it as a line."""


def caution(message: str) -> None:
    warnings.warn(message, TextCNNWarning, stacklevel=2)
