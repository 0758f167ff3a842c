"""Loading from the Hugging Face Hub or a folder: the cache first, and never a model's own code."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from textcnn.errors import InputError


@dataclass(frozen=True)
class Role:
    """What a model is loaded for, as messages say it."""

    noun: str
    advice: str


ENCODER = Role("encoder", "Choose another with --encoder, or train offline with --quality fast")
TEACHER = Role(
    "teacher", "Give --teacher a sequence classifier's name or folder, or a fastText file"
)


class UnreachableError(Exception):
    """A model's file is not in the cache, and the Hub does not say whether it exists."""


def refusal(name: str, problem: str, role: Role = ENCODER) -> InputError:
    return InputError(f'cannot use the {role.noun} "{name}": {problem}. {role.advice}.')


def load_tokenizer(name: str, role: Role = ENCODER) -> Any:
    return _from_pretrained("AutoTokenizer", name, role)


def load_model(name: str) -> Any:
    if _from_pretrained("AutoConfig", name, ENCODER).is_encoder_decoder:
        raise refusal(name, "it is an encoder with a decoder, as T5 and BART are")
    model, loading = _from_pretrained(
        "AutoModel", name, ENCODER, dtype=torch.float32, output_loading_info=True
    )
    # Many sentence encoders leave out BERT's pooler, which we never use.
    if missing := sorted(key for key in loading["missing_keys"] if not key.startswith("pooler.")):
        raise refusal(name, f"its files lack {len(missing)} weight(s), such as {missing[0]}")
    return model


def load_classifier(name: str) -> Any:
    kind = "AutoModelForSequenceClassification"
    model, loading = _from_pretrained(
        kind, name, TEACHER, dtype=torch.float32, output_loading_info=True
    )
    if missing := sorted(loading["missing_keys"]):  # which would be random, and label at random
        raise refusal(name, f"it is no trained classifier: its files lack {missing[0]}", TEACHER)
    return model


def read_json(name: str, file: str) -> Any:
    """Return a model's JSON file, or None if it has no such file; or raise UnreachableError."""
    path = Path(name, file) if Path(name).is_dir() else _cached_or_downloaded(name, file)
    try:
        return json.loads(path.read_bytes()) if path and path.is_file() else None
    except ValueError as error:
        raise refusal(name, f"its {file} is damaged ({error})") from error


def _cached_or_downloaded(name: str, file: str) -> Path | None:
    import huggingface_hub as hub
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    # The cache also remembers that a file does not exist.
    if (cached := hub.try_to_load_from_cache(name, file)) is not None:
        return Path(cached) if isinstance(cached, str) else None
    try:
        # One brief try first: with no network, a download goes on trying for minutes.
        hub.get_hf_file_metadata(hub.hf_hub_url(name, file), timeout=3)
        return Path(hub.hf_hub_download(name, file))
    except Exception as error:  # the network's errors share no base class
        if isinstance(error, EntryNotFoundError) and not isinstance(error, LocalEntryNotFoundError):
            return None
        raise UnreachableError(file) from error


def _from_pretrained(kind: str, name: str, role: Role, **options: Any) -> Any:
    import transformers

    load = getattr(transformers, kind).from_pretrained
    with _quietly():
        if _is_cached(kind, name):
            with suppress(OSError, ValueError):
                return load(name, trust_remote_code=False, local_files_only=True, **options)
        try:
            return load(name, trust_remote_code=False, **options)
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(
                f'cannot load the {role.noun} "{name}" ({str(error).splitlines()[0]}). '
                f"Check the name and the network. {role.advice}."
            ) from error


def _is_cached(kind: str, name: str) -> bool:
    """With only a model's configuration at hand, transformers would make an empty tokenizer."""
    from huggingface_hub import try_to_load_from_cache

    if kind != "AutoTokenizer":
        return True  # or else loading it fails at once
    vocabularies = ("tokenizer.json", "vocab.txt", "vocab.json", "sentencepiece.bpe.model")
    with suppress(ValueError):  # a folder, or no name at all
        return any(isinstance(try_to_load_from_cache(name, file), str) for file in vocabularies)
    return False


@contextmanager
def _quietly() -> Iterator[None]:
    import transformers

    logging: Any = transformers.utils.logging
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
