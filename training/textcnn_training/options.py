"""What a user sets for a run, apart from its rows."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from textcnn.data.task import NUMERIC, Task
from textcnn.errors import InputError
from textcnn_training.checkpoint import Checkpoint
from textcnn_training.corpus.learned_rows import LearnedRows
from textcnn_training.pretrained.classifier import Classifier
from textcnn_training.recipe import Recipe


@dataclass(frozen=True)
class TrainingOptions:
    recipe: Recipe
    descriptions: dict[str, str] = field(default_factory=dict)  # of `--labels`, by name
    teacher: Classifier | None = None
    start_from: Checkpoint | None = None
    encoder: str | None = None
    vectors: Path | None = None
    max_tokens: int | None = None
    balanced: bool = False
    min_label_rows: int = 1
    target_precision: float | None = None
    name: str | None = None
    is_audit: bool = False  # every row is scored out of fold, and the model itself is of no use

    def __post_init__(self) -> None:
        uses_vectors = not self.start_from and self.recipe.embedding.start == "vectors"
        if self.start_from and self.has_stand_in:
            raise InputError("--from has its own labels and teacher. Give neither beside it.")
        if self.encoder and not self.needs_encoder:
            raise unused("--encoder", used_by="--quality good or best")
        if self.vectors and not uses_vectors:
            raise unused("--vectors", used_by="a recipe such as kim-static")
        if uses_vectors and not self.vectors:
            raise InputError(
                f'recipe "{self.recipe.name}" starts from word vectors. '
                "Give a word2vec or GloVe file with --vectors."
            )
        if self.target_precision is not None and not 0 < self.target_precision < 1:
            raise InputError(
                f"the target precision must be between 0 and 1, not {self.target_precision}."
            )

    def with_checkpoint_choices(self) -> Self:
        """Keep what the user chose for the checkpoint, unless they now choose otherwise."""
        if not self.start_from:
            return self
        old = self.start_from.manifest
        target = old.validation and old.validation.target_precision
        return replace(
            self,
            max_tokens=self.max_tokens
            or (old.stages[0].settings.get("max_tokens") if old.stages else None),
            balanced=self.balanced or bool(old.training and old.training.balanced),
            target_precision=self.target_precision or (target.target if target else None),
            name=self.name or old.name,
        )

    @property
    def has_stand_in(self) -> bool:
        """Tell whether something can label texts before any person has."""
        return bool(self.descriptions or self.teacher)

    @property
    def learned_before(self) -> LearnedRows:
        return self.start_from.learned if self.start_from else LearnedRows()

    @property
    def needs_encoder(self) -> bool:
        return not self.start_from and (self.recipe.needs_encoder or bool(self.descriptions))

    @property
    def learns_from_unlabelled(self) -> bool:
        return bool(self.has_stand_in or self.start_from or self.recipe.distillation.asks_encoder)

    @property
    def token_limit(self) -> int | None:
        return self.max_tokens or self.recipe.training.max_tokens or None

    def check_suits(self, task: Task) -> None:
        for_labels = {
            "--balanced": self.balanced,
            "--min-label-rows": self.min_label_rows > 1,
            "--target-precision": self.target_precision,
            "--labels": self.descriptions,
        }
        if task == NUMERIC and (flag := next(filter(for_labels.get, for_labels), None)):
            raise InputError(
                f"{flag} is for labels, and this model predicts a number. Leave it out."
            )


def unused(flag: str, used_by: str) -> InputError:
    return InputError(
        f"{flag} has no use in this run. Leave it out, or train afresh with {used_by}."
    )
