"""A teacher of tags: a text that mentions a tag's name is likely to have that tag."""

import numpy as np
import torch
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from torch import Tensor

from textcnn_training.corpus.augment import without_markers
from textcnn_training.corpus.corpus import Corpus
from textcnn_training.corpus.dataset import Dataset
from textcnn_training.corpus.label_names import label_words
from textcnn_training.teachers.ngrams import token_counts
from textcnn_training.teachers.teacher import Teacher

# The cosine of two tokens' letters: below the first they differ, and above the second they match.
_UNLIKE, _ALIKE = 0.5, 0.7
_ROWS_THAT_HALVE = 20  # a mention's weight, since a tag's own rows come to teach the same
_MENTION_TO_LOGIT = 3  # roughly; blending fits the rest


class MentionTeacher(Teacher):
    """One rule for all tags, so it holds for one with too few rows to learn it from."""

    name = "mentions of the labels"

    def __init__(self, train: Dataset, corpus: Corpus) -> None:
        tokens, words = corpus.vocabulary.bare_tokens, label_words(corpus.labels)
        name_rows = corpus.encode([words.get(at, "") for at in range(len(corpus.labels))])
        names = without_markers(name_rows.sequences, corpus.vocabulary.markers)
        in_names = np.unique(names.ids)

        spellings = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), use_idf=False)
        letters = spellings.fit_transform(tokens).astype(np.float32)
        self._likeness = letters @ letters[in_names].T  # [tokens, tokens in names]
        self._likeness.data = np.interp(self._likeness.data, [_UNLIKE, _ALIKE], [0, 1])
        self._likeness.eliminate_zeros()

        shares = sparse.diags(1 / np.maximum(names.lengths, 1)) @ token_counts(names, len(tokens))
        self._shares_of_names = shares[:, in_names].T  # [tokens in names, labels]
        self._weights = _MENTION_TO_LOGIT / (1 + train.rows_of_label / _ROWS_THAT_HALVE)

    def logits(self, rows: Dataset) -> Tensor:
        counts = token_counts(rows.sequences, self._likeness.shape[0])
        found = (counts @ self._likeness).minimum(1)
        covered = (found @ self._shares_of_names).astype(np.float32).toarray()  # [rows, labels]
        mentioned = np.maximum(2 * covered - 1, 0)  # "olive" alone is no mention of "olive oil"
        return torch.from_numpy(mentioned * self._weights).float()
