"""A stretch of training with one kind of rows and one set of settings."""

from dataclasses import dataclass

from textcnn_training.recipe import EmbeddingSettings, TrainingSettings


@dataclass(frozen=True)
class Stage:
    name: str
    settings: TrainingSettings
    embedding: EmbeddingSettings
    least_rows: int  # an epoch with fewer repeats them
    labelled_passes: int = 1  # over the user's rows, in each epoch
    joining_passes: int = 0  # more, over those that earlier stages held out
    is_taught: bool = False
    network_teaches: bool = False  # as an earlier stage left it
    splices: int = 0  # in each epoch
    closing_rows: int = 0  # true ones, which it ends on
    ending: "Stage | None" = None  # takes in the held-out rows, if this is the last stage kept

    @property
    def closing(self) -> "Stage":
        """Made-up texts are not quite like real ones, and a few slow steps make up for that."""
        rate = self.settings.learning_rate / 20
        settings = self.settings.but(epochs=1, learning_rate=rate, batch_size=64)
        return Stage(f"true rows after {self.name}", settings, self.embedding, self.closing_rows)
