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
_MOST_TOKENS = 512
_LFS_POINTER = b"version https://git-lfs"
_TASKS_ON_PAIRS = ("mnli", "mrpc", "qnli", "qqp", "rte", "stsb", "wnli", "xnli")


class UnreachableError(Exception):
    """A model's file is not in the cache, and the Hub does not say whether it exists."""


def refusal(name: str, problem: str, role: Role = ENCODER) -> InputError:
    return InputError(f'cannot use the {role.noun} "{name}": {problem}. {role.advice}.')


def load_tokenizer(name: str, role: Role = ENCODER) -> Any:
    tokenizer = _from_pretrained("AutoTokenizer", name, role)
    # Without its files, transformers makes one that knows only the special tokens.
    if len(tokenizer) <= len(tokenizer.all_special_tokens) + 1:
        raise refusal(name, "it has no tokenizer files, such as tokenizer.json", role)
    return tokenizer


def token_limit(tokenizer: Any, model: Any) -> int:
    """Return how many tokens of a text a model reads."""
    limits = [_MOST_TOKENS, tokenizer.model_max_length]
    if (positions := getattr(model.config, "max_position_embeddings", -1)) > 0:
        embeddings = getattr(model.base_model, "embeddings", None)
        # RoBERTa and its kin count their positions from after the padding's.
        padding = getattr(getattr(embeddings, "position_embeddings", None), "padding_idx", None)
        limits.append(positions if padding is None else positions - padding - 1)
    return int(min(limits))


def load_model(name: str) -> Any:
    if _from_pretrained("AutoConfig", name, ENCODER).is_encoder_decoder:
        raise refusal(name, "it is an encoder with a decoder, as T5 and BART are")
    model, missing = _load_weights("AutoModel", name, ENCODER)
    # Many sentence encoders leave out BERT's pooler, which we never use.
    if missing := [key for key in missing if not key.startswith("pooler.")]:
        raise refusal(name, f"its files lack {len(missing)} weight(s), such as {missing[0]}")
    return model


def load_classifier(name: str) -> Any:
    _check_classifies_texts(_from_pretrained("AutoConfig", name, TEACHER), name)
    model, missing = _load_weights("AutoModelForSequenceClassification", name, TEACHER)
    if missing:  # which would be random, and label at random
        raise refusal(name, f"it is no trained classifier: its files lack {missing[0]}", TEACHER)
    return model


def _check_classifies_texts(config: Any, name: str) -> None:
    """Other kinds have weights of the same shapes, and would load."""
    kinds = config.architectures or ["ForSequenceClassification"]
    if not any("SequenceClassification" in kind for kind in kinds):
        raise refusal(
            name, f"it is no trained classifier of whole texts, but a {kinds[0]}", TEACHER
        )
    if any("entail" in str(label).lower() for label in config.id2label.values()):
        raise InputError(
            f'cannot use the teacher "{name}": it tells whether one text follows from another, '
            "and has no labels for a text alone. To train from your labels' names, give --labels."
        )
    settings = config.to_dict()
    is_cross_encoder = any(
        key.startswith(("sbert_ce", "sentence_transformers")) for key in settings
    )
    if is_cross_encoder or settings.get("finetuning_task") in _TASKS_ON_PAIRS:
        raise refusal(name, "it scores a pair of texts, not one", TEACHER)


def _load_weights(kind: str, name: str, role: Role) -> tuple[Any, list[str]]:
    """Also return the names of the weights that its files lack."""
    options = {"dtype": torch.float32, "output_loading_info": True, "ignore_mismatched_sizes": True}
    model, loading = _from_pretrained(kind, name, role, **options)
    if mismatched := sorted(key for key, *_ in loading["mismatched_keys"]):
        raise refusal(name, f"its {mismatched[0]} is not of the size that config.json says", role)
    return model, sorted(loading["missing_keys"])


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
            with suppress(Exception):  # the next try says why
                return load(name, trust_remote_code=False, local_files_only=True, **options)
        try:
            return load(name, trust_remote_code=False, **options)
        except MemoryError:
            raise
        except Exception as error:  # each format of weights has errors of its own
            if pointer := _lfs_pointer_in(Path(name)):
                problem = f"its {pointer.name} is only a Git LFS pointer; run `git lfs pull` there"
                raise refusal(name, problem, role) from error
            reason = str(error).strip().partition("\n")[0] or type(error).__name__
            raise InputError(
                f'cannot load the {role.noun} "{name}" ({reason}). Check the name and the '
                f"network, and that its files are whole. {role.advice}."
            ) from error


def _lfs_pointer_in(folder: Path) -> Path | None:
    small = (file for file in folder.glob("*") if file.is_file() and file.stat().st_size < 1024)
    return next((file for file in small if file.read_bytes().startswith(_LFS_POINTER)), None)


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


def tokens_a_batch(device: torch.device) -> int:
    """For a pass without gradients. A CPU wants it in its cache, and a GPU wants much work."""
    return 1024 if device.type == "cpu" else 16384
