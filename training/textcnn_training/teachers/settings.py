"""Who teaches in a run, and from how much."""

from dataclasses import dataclass

from textcnn_training.corpus.folds import Fold


@dataclass(frozen=True)
class TeachingSettings:
    """An encoder's budgets are in tokens of the default one. One that is slower gets fewer."""

    # The folds that weigh the teachers. With None the network teaches too, and its own fold does.
    folds: tuple[Fold, ...] | None = None
    ngrams: bool = False
    spellings: bool = False
    mentions: bool = False
    frozen_tokens: int = 0  # of labelled rows
    self_trains: bool = False
    fine_tuned_tokens: int = 0
    larger_encoder: bool = False
    pool_tokens: int = 0  # of unlabelled texts
    variation_tokens: int = 0
    total_tokens: int = 0  # of both
    reworded_share: float = 0.0
    words: bool = False  # the vocabulary's words are labelled, each as a text
    recalled_a_label: int = 0

    @property
    def asks_encoder(self) -> bool:
        return bool(self.frozen_tokens or self.fine_tuned_tokens)
