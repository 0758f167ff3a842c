"""Recipes: TOML files of settings for the one network and the one loop."""

import math
import tomllib
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from textcnn.errors import InputError
from textcnn.model_file.manifest import Branch, Manifest

Count = Annotated[int, Field(ge=1)]
Share = Annotated[float, Field(ge=0, lt=1)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
_FILTERS_A_STEP, _MOST_FILTERS_FOR_LABELS = 64, 512
_MOST_COUNTED_LABELS = 256
_RELEASED_DEFAULT_CUT = 2048  # which checkpoints of formats 1 and 2 record, though nobody chose it
_SHIPPED = resources.files("textcnn_training") / "recipes"


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class TokenizerSettings(_Section):
    kind: Literal["bpe", "words"] = "bpe"
    size: Annotated[int, Field(ge=300)] = 16000
    min_count: Count = 3
    lowercase: bool = True
    fold_letters: bool = False
    markers: bool = False
    word_ends: bool = False
    drop_noise: bool = False
    borrow_up_to: Annotated[int, Field(ge=0)] = 0


class EmbeddingSettings(_Section):
    dimensions: Count = 128
    start: Literal["random", "encoder", "vectors", "averaging"] = "random"
    update: Literal["trained", "frozen", "both"] = "trained"
    scale: Amount = 0.1
    dropout: Share = 0.0


class BranchSettings(_Section):
    width: Count
    filters: Count | Literal["labels"]
    filters_a_label: Amount = 0.0
    depth: Count = 1
    activation: Literal["relu", "none"] = "relu"
    pooling: Literal["max", "mean"] = "max"
    smoothing: Annotated[float, Field(ge=0, le=100)] = 0.0
    counts: Amount = 0.0
    none_of_these: Share = 0.0

    def starts_from_counts(self, labels: int) -> bool:
        """That takes a filter for each label: any mixing of them loses most of what counts gain."""
        room = _MOST_COUNTED_LABELS if self.filters == "labels" else self.filters
        return bool(self.counts) and labels <= room

    def sized(self, labels: int, mean_length: float) -> Branch:
        # A linear branch can use no more filters than there are labels.
        widest = labels if self.starts_from_counts(labels) else 64
        filters = min(labels, widest) if self.filters == "labels" else self.filters
        for_labels = min(int(self.filters_a_label * labels), _MOST_FILTERS_FOR_LABELS)
        filters = max(filters, for_labels - for_labels % _FILTERS_A_STEP)
        smoothing = math.ceil(self.smoothing * mean_length)
        return Branch(self.width, filters, self.depth, self.activation, self.pooling, smoothing)

    @model_validator(mode="after")
    def _is_a_branch(self) -> Self:
        if not self.sized(2, 1).is_bag and self.counts:
            raise ValueError("counts are for a linear mean of width 1")
        if self.none_of_these and not self.counts:
            raise ValueError("none_of_these needs counts")
        return self


class TrainingSettings(_Section):
    epochs: Count = 30
    patience: Count = 3
    budget: Annotated[int, Field(ge=0)] = 0
    batch_size: Count = 64
    max_tokens: Annotated[int, Field(ge=0)] = 0
    learning_rate: Annotated[float, Field(gt=0, le=1)] = 1e-3
    embedding_rate: Amount = 1.0
    decay: bool = False
    weight_decay: Amount = 0.0
    clip: Amount = 0.0
    max_norm: Amount = 0.0
    dropout: Share = 0.5
    token_dropout: Share = 0.0
    adversarial: Amount = 0.0
    averaging: Share = 0.0
    gibberish: Share = 0.0
    typos: Share = 0.0
    multi_label_typos: Share | None = None
    label_names: bool = False
    length_weight: Share = 0.0

    def but(self, **changes: float | None) -> Self:
        return self.model_copy(update=changes)


class DistillationSettings(_Section):
    spliced: Amount = 0.0
    encoder_tokens: Annotated[int, Field(ge=0)] = 0
    transfer_tokens: Annotated[int, Field(ge=0)] = 0
    frozen_tokens: Annotated[int, Field(ge=0)] = 0
    variation_tokens: Annotated[int, Field(ge=0)] = 0
    larger_encoder: bool = False

    @property
    def asks_encoder(self) -> bool:
        return bool(self.encoder_tokens or self.frozen_tokens)


class Recipe(_Section):
    """Every setting is described in docs/recipes.md."""

    name: str = "custom"
    precision: Literal["float32", "int8"] = "float32"
    one_logit: bool = False
    tokenizer: TokenizerSettings = TokenizerSettings()
    embedding: EmbeddingSettings = EmbeddingSettings()
    branches: Annotated[list[BranchSettings], Field(min_length=1)]
    training: TrainingSettings = TrainingSettings()
    distillation: DistillationSettings = DistillationSettings()
    # Settings like those above, which take their place on such data.
    many_rows: dict[str, Any] | None = None
    many_labels: dict[str, Any] | None = None

    def with_settings(self, changes: dict[str, Any] | None) -> "Recipe":
        settings = self.model_dump(exclude={"many_rows", "many_labels"})
        for name, value in (changes or {}).items():
            is_section = isinstance(settings.get(name), dict) and isinstance(value, dict)
            settings[name] = settings[name] | value if is_section else value
        return Recipe.model_validate(settings)

    @property
    def needs_encoder(self) -> bool:
        return self.embedding.start == "encoder" or self.distillation.asks_encoder

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.precision == "int8" and max(branch.width for branch in self.branches) > 8:
            raise ValueError('precision "int8" is too coarse for a width over 8; use "float32"')
        is_from_scratch = not self.needs_encoder and self.embedding.start != "vectors"
        if self.tokenizer.word_ends and not is_from_scratch:
            raise ValueError("pretrained vectors are of words without marks; turn word_ends off")
        if self.one_logit and any(branch.none_of_these for branch in self.branches):
            raise ValueError("none_of_these needs a logit for each label; turn one_logit off")
        for changes in filter(None, [self.many_rows, self.many_labels]):
            self.with_settings(changes)
        return self


def shipped_names() -> list[str]:
    return sorted(file.name.removesuffix(".toml") for file in _SHIPPED.iterdir())


def recipe_text(name_or_path: str | Path) -> str:
    """Return the TOML of a shipped recipe or of a user's file."""
    if name_or_path in shipped_names():
        return (_SHIPPED / f"{name_or_path}.toml").read_text("utf-8")
    try:
        return Path(name_or_path).read_text("utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(
            f"{name_or_path}: neither a readable UTF-8 file nor a shipped recipe "
            f"({', '.join(shipped_names())})."
        ) from error


def load_recipe(name_or_path: str | Path) -> Recipe:
    try:
        return parse_recipe(tomllib.loads(recipe_text(name_or_path)), str(name_or_path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{name_or_path}: not valid TOML: {error}.") from error


def recipe_of(manifest: Manifest, source: str) -> Recipe:
    """Return the recipe that a model was trained with, to go on with it."""
    recipe = parse_recipe(manifest.recipe, source)
    if manifest.stages is None and recipe.training.max_tokens == _RELEASED_DEFAULT_CUT:
        return recipe.model_copy(update={"training": recipe.training.but(max_tokens=0)})
    return recipe


def parse_recipe(settings: dict[str, Any], source: str) -> Recipe:
    try:
        return Recipe.model_validate(settings)
    except ValidationError as error:
        problems = "; ".join(
            f"{'.'.join(map(str, problem['loc'])) or 'recipe'}: "
            + ("no such setting" if problem["type"] == "extra_forbidden" else problem["msg"])
            + ("" if isinstance(problem["input"], dict) else f" (given {problem['input']!r})")
            for problem in error.errors()
        )
        raise InputError(
            f"{source}: {problems}. `textcnn recipe good` prints an example."
        ) from error
