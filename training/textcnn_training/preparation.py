"""What a run makes once, before any epoch: the vocabulary, and what pretrained parts give."""

from dataclasses import dataclass, field
from pathlib import Path

import torch
from torch import Tensor

from textcnn.errors import InputError
from textcnn.sequences import Sequences
from textcnn.tokenizer import Tokenizer
from textcnn_training.batches import Lessons
from textcnn_training.checkpoint import Checkpoint
from textcnn_training.distillation import Transfer
from textcnn_training.encoder import Encoder, load_encoder
from textcnn_training.encoder_teacher import EncoderTeacher
from textcnn_training.examples import Examples
from textcnn_training.recipe import Recipe
from textcnn_training.run import Run
from textcnn_training.transfer import transfer_texts
from textcnn_training.vocabulary import learn_vocabulary
from textcnn_training.word_vectors import leading_words, vectors_for


@dataclass(frozen=True)
class Plan:
    """How to train, apart from the rows."""

    recipe: Recipe
    encoder: str | None = None
    vectors: Path | None = None
    start_from: Checkpoint | None = None
    unlabeled: list[str] = field(default_factory=list)
    balanced: bool = False
    target_precision: float | None = None

    def __post_init__(self) -> None:
        recipe, fresh = self.recipe, self.start_from is None
        uses = {
            "--encoder": (self.encoder, fresh and recipe.needs_encoder, "--quality good or best"),
            "--vectors": (
                self.vectors,
                fresh and recipe.embedding.start == "vectors",
                "a recipe such as kim-static",
            ),
            "--unlabeled": (
                self.unlabeled,
                fresh and recipe.distillation.encoder_tokens > 0,
                "--quality best",
            ),
        }
        for flag, (given, used, by) in uses.items():
            if given and not used:
                raise InputError(
                    f"{flag} has no use in this run. Leave it out, or train afresh with {by}."
                )
        if uses["--vectors"][1] and not self.vectors:
            raise InputError(
                f'recipe "{recipe.name}" starts from word vectors. '
                "Give a word2vec or GloVe file with --vectors."
            )
        if self.target_precision is not None and not 0 < self.target_precision < 1:
            raise InputError(
                f"the target precision must be between 0 and 1, not {self.target_precision}."
            )


@dataclass(frozen=True)
class Prepared:
    tokenizer_json: str
    tokenizer: Tokenizer
    start: Tensor  # a row for each token
    encoder: Encoder | None = None
    encoder_vectors: Tensor | None = None


def prepare(texts: list[str], plan: Plan, run: Run) -> Prepared:
    if old := plan.start_from:
        return Prepared(old.tokenizer_json, Tokenizer(old.tokenizer_json), old.network.embedding)
    settings, embedding = plan.recipe.tokenizer, plan.recipe.embedding
    encoder = load_encoder(plan.encoder, texts, run) if plan.recipe.needs_encoder else None
    borrowed = encoder.whole_words() if encoder else []
    if plan.vectors:
        borrowed = leading_words(
            plan.vectors, settings.lowercase, embedding.dimensions, settings.borrow_up_to
        )
    tokenizer_json = learn_vocabulary(texts + plan.unlabeled[:100_000], settings, borrowed)
    tokenizer = Tokenizer(tokenizer_json)
    tokens = tokenizer.vocabulary.tokens
    run.say(
        f"vocabulary: {len(tokens):,} tokens" + (f"; encoder: {encoder.name}" if encoder else "")
    )
    encoder_vectors = encoder.token_vectors(tokens, run) if encoder else None
    run.reseed("embedding")
    if plan.vectors:
        start = vectors_for(plan.vectors, tokenizer.vocabulary, embedding.dimensions, run)
    elif encoder_vectors is not None and embedding.start == "encoder":
        start = encoder_vectors
    else:
        start = torch.randn(len(tokens), embedding.dimensions) * embedding.scale
    return Prepared(tokenizer_json, tokenizer, start, encoder, encoder_vectors)


def prepare_transfer(
    prepared: Prepared, train: Examples, lessons: Lessons, valid: Examples, plan: Plan, run: Run
) -> Transfer | None:
    """Fine-tune the encoder and have it label texts, or take that from an interrupted run."""
    settings = plan.recipe.distillation
    if not settings.encoder_tokens or prepared.encoder is None or prepared.encoder_vectors is None:
        return None
    if run.recall("transfer") is None:
        tokenizer, cost = prepared.tokenizer, prepared.encoder.relative_cost
        budget, words = int(settings.encoder_tokens / cost), int(settings.transfer_tokens / cost)
        texts = transfer_texts(
            train.texts,
            plan.unlabeled,
            words,
            tokenizer.vocabulary,
            prepared.encoder_vectors,
            run.reseed("transfer"),
        )
        sequences = tokenizer.encode_batch(texts, plan.recipe.training.max_tokens)
        teacher = EncoderTeacher(prepared.encoder, lessons.targets.shape[1], run)
        teacher.fit(train.texts, lessons, train.multi_label, budget, len(sequences.ids))
        arrays = (
            sequences.ids,
            sequences.lengths,
            teacher.logits(texts),
            teacher.logits(valid.texts),
            teacher.token_vectors(tokenizer.vocabulary.tokens).half().numpy(),
        )
        run.remember("transfer", [torch.tensor(array) for array in arrays])
    ids, lengths, logits, valid_logits, vectors = run.recall("transfer")
    return Transfer(Sequences(ids.numpy(), lengths.numpy()), logits, valid_logits, vectors.float())
