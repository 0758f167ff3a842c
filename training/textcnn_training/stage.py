"""A stretch of training with one kind of rows and one set of settings."""

from dataclasses import dataclass

from textcnn_training.recipe import EmbeddingSettings, TrainingSettings


@dataclass(frozen=True)
class Stage:
    name: str
    settings: TrainingSettings
    embedding: EmbeddingSettings
    least_rows: int  # an epoch with fewer repeats them
    labelled_passes: float = 1.0  # over the user's rows, in each epoch
    joining_passes: float = 0.0  # more, over those that earlier stages held out
    is_taught: bool = False
    network_teaches: bool = False  # as an earlier stage left it
    splices: int = 0  # in each epoch
    refits_teachers: bool = False  # on all rows; otherwise an ending goes on with the last lesson
    ending: "Stage | None" = None  # takes in the held-out rows, if this is the last stage kept
