"""What a run starts from: the encoder, the vocabulary, and a vector for each token."""

from dataclasses import dataclass

import torch
from torch import Tensor

from textcnn.tokenizing.vocabulary import Vocabulary
from textcnn_training.data.vocabulary import learn_vocabulary
from textcnn_training.plan import Plan
from textcnn_training.pretrained.encoder import Encoder, load_encoder
from textcnn_training.pretrained.word_vectors import leading_words, vectors_for
from textcnn_training.run import TrainingRun

_MOST_UNLABELED_FOR_VOCABULARY = 100_000
_FEWEST_FOR_A_VOCABULARY = 5000  # fewer texts lack many of a language's words


@dataclass(frozen=True)
class Start:
    vectors: Tensor  # a row for each token: the encoder's vectors, or else the embedding itself
    encoder: Encoder | None = None
    encoder_vectors: Tensor | None = None


def choose_encoder(texts: list[str], plan: Plan, run: TrainingRun) -> Encoder | None:
    needed = plan.recipe.needs_encoder and plan.start_from is None
    return load_encoder(plan.encoder, texts, run) if needed else None


def choose_vocabulary(texts: list[str], plan: Plan, encoder: Encoder | None) -> str:
    """Return a `tokenizer.json`: the checkpoint's, or one learned, with words borrowed."""
    if plan.start_from:
        return plan.start_from.tokenizer_json
    settings = plan.recipe.tokenizer
    borrowed = encoder.whole_words() if encoder else []
    if plan.vectors:
        dimensions = plan.recipe.embedding.dimensions
        borrowed = leading_words(
            plan.vectors, settings.lowercase, dimensions, settings.borrow_up_to
        )
    texts = texts + plan.unlabeled[:_MOST_UNLABELED_FOR_VOCABULARY]
    if encoder and len(texts) < _FEWEST_FOR_A_VOCABULARY:
        texts = texts + encoder.pieces_like(texts) * settings.min_count
    return learn_vocabulary(texts, settings, borrowed)


def choose_start(
    vocabulary: Vocabulary, *, plan: Plan, encoder: Encoder | None, run: TrainingRun
) -> Start:
    if plan.start_from:
        return Start(plan.start_from.network.embedding)
    settings, tokens = plan.recipe.embedding, vocabulary.tokens
    run.say(
        f"vocabulary: {len(tokens):,} tokens" + (f"; encoder: {encoder.name}" if encoder else "")
    )
    encoder_vectors = encoder.token_vectors(tokens) if encoder else None
    run.reseed("embedding")
    if plan.vectors:
        vectors = vectors_for(plan.vectors, vocabulary, settings.dimensions, run)
    elif encoder_vectors is not None and settings.start == "encoder":
        vectors = encoder_vectors
    else:
        vectors = torch.randn(len(tokens), settings.dimensions) * settings.scale
    return Start(vectors, encoder, encoder_vectors)
