"""How to train, apart from the rows."""

from dataclasses import dataclass, field
from pathlib import Path

from textcnn.errors import InputError
from textcnn.task import NUMERIC, Task
from textcnn_training.checkpoint import Checkpoint
from textcnn_training.recipe import Recipe


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    encoder: str | None = None
    vectors: Path | None = None
    start_from: Checkpoint | None = None
    unlabeled: list[str] = field(default_factory=list)
    balanced: bool = False
    target_precision: float | None = None
    name: str | None = None

    def __post_init__(self) -> None:
        recipe, fresh = self.recipe, self.start_from is None
        uses_vectors = fresh and recipe.embedding.start == "vectors"
        if self.encoder and not (fresh and recipe.needs_encoder):
            raise _unused("--encoder", used_by="--quality good or best")
        if self.vectors and not uses_vectors:
            raise _unused("--vectors", used_by="a recipe such as kim-static")
        if self.unlabeled and not (fresh and recipe.distillation.asks_encoder):
            raise _unused("--unlabeled", used_by="--quality good or best")
        if uses_vectors and not self.vectors:
            raise InputError(
                f'recipe "{recipe.name}" starts from word vectors. '
                "Give a word2vec or GloVe file with --vectors."
            )
        if self.target_precision is not None and not 0 < self.target_precision < 1:
            raise InputError(
                f"the target precision must be between 0 and 1, not {self.target_precision}."
            )

    @property
    def has_frozen_teacher(self) -> bool:
        return self.start_from is None and self.recipe.distillation.frozen_tokens > 0

    def check_suits(self, task: Task) -> None:
        if task == NUMERIC and (self.balanced or self.target_precision):
            flag = "--balanced" if self.balanced else "--target-precision"
            raise InputError(
                f"{flag} is for labels, and this model predicts a number. Leave it out."
            )


def _unused(flag: str, used_by: str) -> InputError:
    return InputError(
        f"{flag} has no use in this run. Leave it out, or train afresh with {used_by}."
    )
