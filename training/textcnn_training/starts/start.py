"""What a start is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from torch import Tensor

from textcnn_training.corpus.corpus import Corpus
from textcnn_training.corpus.folds import Fold
from textcnn_training.network.learner import Learner
from textcnn_training.pretrained.encoder import Encoder


class Start(ABC):
    tokenizer_json: str
    encoders: Sequence[Encoder] = ()
    encoder_vectors: Tensor | None = None  # [tokens, hidden]: each of our tokens, read alone

    @property
    def encoder_names(self) -> str | None:
        return " and ".join(each.name for each in self.encoders) or None

    @abstractmethod
    def learner(self, corpus: Corpus, fold: Fold, tuned_vectors: Tensor | None = None) -> Learner:
        """Return a new learner. `tuned_vectors` are a fine-tuned encoder's, for each token."""
