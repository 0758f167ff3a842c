"""What a start is."""

from abc import ABC, abstractmethod

from torch import Tensor

from textcnn_training.corpus.corpus import Corpus
from textcnn_training.corpus.folds import Fold
from textcnn_training.network.learner import Learner
from textcnn_training.pretrained.encoder import Encoder


class Start(ABC):
    tokenizer_json: str
    encoder: Encoder | None = None
    encoder_vectors: Tensor | None = None  # [tokens, hidden]: each of our tokens, read alone

    @abstractmethod
    def learner(self, corpus: Corpus, fold: Fold, tuned_vectors: Tensor | None = None) -> Learner:
        """Return a new learner. `tuned_vectors` are a fine-tuned encoder's, for each token."""
