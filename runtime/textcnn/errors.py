"""Errors that a user can cause, and mend."""


class TextCNNError(Exception):
    """Base of every error that comes from a user's input, file or settings."""


class InputError(TextCNNError, ValueError):
    """A text, a data file or an option cannot be used as it is."""


class ModelFileError(TextCNNError):
    """A model file or checkpoint is missing, damaged, foreign, too new or too large."""


class MissingExtraError(TextCNNError, ImportError):
    """A feature needs a package that only an extra installs."""
