"""What a labeller is."""

from textcnn.labels import Label
from textcnn.task import Task
from textcnn_training.teachers.teacher import Teacher


class Labeller(Teacher[list[str]]):
    """A teacher that brings its own labels and task. Its logits are calibrated as it sees fit."""

    labels: tuple[Label, ...]
    task: Task
    identity: str  # changes whenever its answers would
    most_tokens: int  # of the user's texts that it is asked about
    variation_tokens: int
    knows_other_words = False  # than those of the texts, so that it is worth asking about each

    def prepare(self, texts: list[str]) -> None:
        """Look at the user's texts, before any is labelled."""
