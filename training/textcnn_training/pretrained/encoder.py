"""The pretrained sentence encoder, which only training uses."""

import hashlib
import io
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from textcnn.data.sequences import Indices, batches_by_length
from textcnn.storage.output_file import write_file
from textcnn.tokenizing.words import WORD, normalize
from textcnn_training.corpus.vocabulary import is_a_word
from textcnn_training.network.arithmetic import fast_arithmetic
from textcnn_training.pretrained.byte_layers import in_bytes
from textcnn_training.pretrained.encoder_settings import (
    EncoderSettings,
    default_settings,
    read_settings,
)
from textcnn_training.pretrained.hub import (
    UnreachableError,
    load_model,
    load_tokenizer,
    token_limit,
    tokens_a_batch,
)
from textcnn_training.progress import counted, phase
from textcnn_training.run import TrainingRun

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
FOR_OPINIONS = "intfloat/e5-small-v2"
LARGER_ENGLISH = "sentence-transformers/all-mpnet-base-v2"
# Known, which spares asking the Hub. A long review often ends with its verdict.
_SETTINGS = {
    ENGLISH: EncoderSettings(max_tokens=256, keeps_end=True, suits_bytes=True),
    MULTILINGUAL: EncoderSettings(max_tokens=128, keeps_end=True, suits_bytes=True),
    FOR_OPINIONS: EncoderSettings(max_tokens=256, keeps_end=True, suits_bytes=True),
    LARGER_ENGLISH: EncoderSettings(max_tokens=256, keeps_end=True),
}
# A larger vocabulary is multilingual, and most of its words are of no use to any one task.
_LARGEST_LENDER = 60_000
_MOST_PIECES_LENT = 4000
_LEAST_COVERED = 0.7


@dataclass(frozen=True)
class Encoder:
    name: str
    tokenizer: Any
    model: Any
    settings: EncoderSettings

    @property
    def relative_cost(self) -> float:
        """How much more a token costs than in the default encoder, for which budgets are set."""
        return relative_cost(self.model.config)

    def input_ids(self, texts: list[str]) -> list[list[int]]:
        """Return the encoder's own ids, as many as it reads of each text."""
        settings, limit = self.settings, token_limit(self.tokenizer, self.model)
        limit = min(limit, settings.max_tokens or limit)
        prepared = [settings.prepared(text) for text in texts]
        if not settings.keeps_end:
            return list(self.tokenizer(prepared, truncation=True, max_length=limit).input_ids)
        half, rows = limit // 2, self.tokenizer(prepared, verbose=False).input_ids
        return [ids if len(ids) <= limit else ids[:half] + ids[-half:] for ids in rows]

    def pooled(self, rows: list[list[int]]) -> Tensor:
        """Return the last layer, pooled over each row's tokens, [rows, hidden]."""
        padded = torch.nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], True, -1)
        input_ids = padded.to(self.model.device)
        mask = input_ids >= 0
        hidden = self.model(
            input_ids=input_ids * mask, attention_mask=mask.long()
        ).last_hidden_state
        if self.settings.prompt and not self.settings.pools_prompt:
            prompt_tokens = len(self.tokenizer(self.settings.prompt).input_ids) - 1  # less its end
            mask = mask & (torch.arange(mask.shape[1], device=mask.device) >= prompt_tokens)
        return self.settings.pool(hidden, mask)

    def embed(self, texts: list[str], title: str, *, roughly: bool = False) -> Tensor:
        """A regression does as well on rough vectors, which take a fraction of the time."""
        rows, device = self.input_ids(texts) if texts else [], self.model.device
        vectors = torch.empty(len(rows), self.model.config.hidden_size)
        lengths = np.array([len(row) for row in rows])
        batches = list(batches_by_length(lengths, tokens_a_batch(device)))
        takes_bytes = roughly and self.settings.suits_bytes and device.type == "cpu"

        @torch.no_grad()
        def read(batch: Indices) -> Tensor:
            with fast_arithmetic(device, enabled=roughly and not takes_bytes):
                return self.pooled([rows[at] for at in batch]).float().cpu()

        with in_bytes(self.model) if takes_bytes else nullcontext() as threads:
            results = threads.map(read, batches) if threads else map(read, batches)
            for batch, pooled in zip(counted(batches, title), results, strict=True):
                vectors[torch.from_numpy(batch)] = pooled
        return vectors

    def whole_words(self) -> list[str]:
        """List the words that are one token for the encoder and for us, in the encoder's order."""
        vocabulary = self.tokenizer.get_vocab()
        if len(vocabulary) > _LARGEST_LENDER:
            return []
        tokens = sorted(vocabulary, key=vocabulary.get)
        words = (
            normalize(self.tokenizer.convert_tokens_to_string([each]).strip()) for each in tokens
        )
        return list(dict.fromkeys(word for word in words if len(word) > 1 and WORD.fullmatch(word)))

    def pieces_like(self, texts: list[str]) -> list[str]:
        """List a multilingual encoder's commonest pieces in the texts' script, if not Latin."""
        vocabulary, sample = self.tokenizer.get_vocab(), " ".join(text[:2000] for text in texts)
        if len(vocabulary) <= _LARGEST_LENDER or 2 * sum(map(str.isascii, sample)) > len(sample):
            return []
        pairs = {pair for pair in pairwise(normalize(sample)) if not "".join(pair).isascii()}
        pieces = (token.lstrip("▁#").lower() for token in sorted(vocabulary, key=vocabulary.get))
        alike = (piece for piece in pieces if len(piece) > 2 and pairs.issuperset(pairwise(piece)))
        return list(islice(filter(WORD.fullmatch, alike), _MOST_PIECES_LENT))

    def token_vectors(self, tokens: list[str]) -> Tensor:
        """Return the encoder's vector for each of our tokens, read as a text of its own."""
        words = self.whole_words()
        rest = sorted(set(tokens) - set(words))
        vectors = torch.cat([self._word_vectors(words), self.embed(rest, "embedding tokens")])
        position = {token: at for at, token in enumerate(words + rest)}
        return vectors[[position[token] for token in tokens]]

    def _word_vectors(self, words: list[str]) -> Tensor:
        """Embed the encoder's own words, once for each encoder: it is much of a small job."""
        from huggingface_hub import constants

        digest = hashlib.sha256("\n".join(words).encode())
        digest.update(ascii(self.settings).encode())
        for weights in self.model.state_dict().values():
            digest.update(weights.flatten()[:4096].cpu().numpy().tobytes())
        path = Path(constants.HF_ASSETS_CACHE, "textcnn", f"{digest.hexdigest()[:32]}.npy")
        if path.exists():
            return torch.from_numpy(np.load(path)).float()
        vectors = self.embed(words, "embedding the encoder's words").half()
        stored = io.BytesIO()
        np.save(stored, vectors.numpy())
        with suppress(OSError):  # a read-only home only costs time
            path.parent.mkdir(parents=True, exist_ok=True)
            write_file(path, stored.getvalue(), force=True)
        return vectors.float()


def relative_cost(config: Any) -> float:
    return max(float(config.num_hidden_layers * config.hidden_size**2) / (6 * 384**2), 1.0)


def larger_encoder(encoder: Encoder, run: TrainingRun) -> Encoder:
    """Only the English default has a larger sibling that we have measured."""
    return load_encoder(LARGER_ENGLISH, [], run) if encoder.name == ENGLISH else encoder


def load_encoders(name: str | None, texts: list[str], run: TrainingRun) -> list[Encoder]:
    first = load_encoder(name, texts, run)
    partner = None if name else partner_of(first)
    return [first, load_encoder(partner, [], run)] if partner else [first]


def partner_of(default: Encoder) -> str | None:
    """The English default knows topics and intents, and its partner knows opinions."""
    return FOR_OPINIONS if default.name == ENGLISH else None


def token_vectors(encoders: Sequence[Encoder], tokens: list[str]) -> Tensor:
    """Put the encoders' vectors side by side, so that each counts alike."""
    parts = [functional.normalize(each.token_vectors(tokens)) for each in encoders]
    centred = [part - part.mean(dim=0) for part in parts]
    return torch.cat([part / part.norm(dim=1).mean() for part in centred], dim=1)


@phase("loading the encoder")
def load_encoder(name: str | None, texts: list[str], run: TrainingRun) -> Encoder:
    """Load the named encoder, or the default that suits the texts."""
    if name is None:
        covered = _share_covered(load_tokenizer(ENGLISH), texts)
        name = ENGLISH if covered >= _LEAST_COVERED else MULTILINGUAL
    model = load_model(name).to(run.device).eval()
    # A folder's path is not for the model file.
    shown = Path(name).resolve().name if Path(name).is_dir() else name
    return Encoder(shown, load_tokenizer(name), model, _settings_of(name, model.config, run))


def _settings_of(name: str, config: Any, run: TrainingRun) -> EncoderSettings:
    try:
        return _SETTINGS.get(name) or read_settings(name) or default_settings(config)
    except UnreachableError as error:
        run.warn(f"cannot fetch the encoder's {error}, so it gets the usual pooling and no prompt")
        return default_settings(config)


def _share_covered(tokenizer: Any, texts: list[str]) -> float:
    """Return the share of a sample's letters that are in words the tokenizer knows whole."""
    sample = " ".join(text[:500] for text in texts[:: max(len(texts) // 1000, 1)])
    words = [word for word in WORD.findall(normalize(sample)) if is_a_word(word)]
    known = tokenizer.get_vocab()
    covered = sum(len(word) for word in words if word in known and word.isascii())
    return covered / sum(map(len, words)) if words else 1.0
