"""A new network: its embedding is random, or comes from an encoder or from word vectors."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from textcnn.data.task import SINGLE_LABEL
from textcnn.tokenizing.vocabulary import Vocabulary
from textcnn_training.corpus.corpus import Corpus
from textcnn_training.corpus.folds import Fold
from textcnn_training.corpus.sources import Sources
from textcnn_training.corpus.vocabulary import learn_vocabulary, normalizer_for
from textcnn_training.network.learner import Learner
from textcnn_training.options import TrainingOptions
from textcnn_training.pretrained.encoder import load_encoders, token_vectors
from textcnn_training.pretrained.word_vectors import leading_words, vectors_for
from textcnn_training.run import TrainingRun
from textcnn_training.starts.averaging_network import averaging_embedding
from textcnn_training.starts.counts import start_from_counts
from textcnn_training.starts.label_start import fresh_label_vectors
from textcnn_training.starts.start import Start

_FEW_ROWS, _FEW_TOKENS, _DETOUR_WIDTH = 3000, 1_000_000, 192
_COMPONENTS, _COMPONENTS_FOR_LITTLE_TEXT = 256, 640


class FreshStart(Start):
    def __init__(self, sources: Sources, options: TrainingOptions, run: TrainingRun) -> None:
        self._recipe, self._run = options.recipe, run
        texts = sources.examples.texts + sources.unlabeled
        if options.needs_encoder:
            self.encoders = load_encoders(options.encoder, texts, run)
        lender = self.encoders[0] if self._recipe.needs_encoder else None
        settings, dimensions = self._recipe.tokenizer, self._recipe.embedding.dimensions
        borrowed = lender.whole_words() if lender else []
        if options.vectors:
            most = settings.borrow_up_to
            borrowed = leading_words(options.vectors, normalizer_for(settings), dimensions, most)
        pieces = lender.pieces_like(texts) if lender else []
        self.tokenizer_json = learn_vocabulary(
            sources.texts_for_a_vocabulary(settings.size),
            settings,
            borrowed=borrowed,
            pieces=pieces,
        )

        vocabulary = Vocabulary.from_json(self.tokenizer_json)
        run.say(f"vocabulary: {len(vocabulary.ids):,} tokens")
        if lender:
            run.say(f"encoder: {self.encoder_names}")
            self.encoder_vectors = token_vectors(self.encoders, vocabulary.tokens)
        run.reseed("embedding")
        if options.vectors:
            self._vectors = vectors_for(options.vectors, vocabulary, dimensions, run)
        elif self.encoder_vectors is not None and self._recipe.embedding.start == "encoder":
            self._vectors = self.encoder_vectors
        else:
            self._vectors = torch.randn(len(vocabulary.ids), dimensions)
            self._vectors *= self._recipe.embedding.scale

    def learner(self, corpus: Corpus, fold: Fold, tuned_vectors: Tensor | None = None) -> Learner:
        recipe, objective, labels = self._recipe, corpus.objective, len(corpus.labels)
        self._run.reseed("start")
        own, pretrained, projection = self._embedding(corpus, fold, tuned_vectors)
        lengths = np.append(corpus.labelled.sequences.lengths, corpus.unlabeled.sequences.lengths)
        branches = [branch.sized(labels, float(lengths.mean())) for branch in recipe.branches]
        has_one_logit = recipe.one_logit and labels == 2 and objective.task == SINGLE_LABEL
        learner = Learner(
            own,
            branches,
            logits=1 if has_one_logit or corpus.has_many_labels else labels,
            pretrained=pretrained,
            projection=projection,
            mean_gain=float(np.median(lengths) + 1) ** 0.25,
        )
        if projection is not None and _has_little_text(corpus):
            learner.detour = _detour(*projection.shape)
        rows = corpus.training_rows(fold)
        if corpus.has_many_labels:
            learner.label_vectors = fresh_label_vectors(learner, corpus)
        elif len(rows) and (bias := objective.starting_bias(rows.targets)) is not None:
            learner.network.head.bias.data = bias
        counted = [each for each in recipe.branches if each.starts_from_counts(labels)]
        if counted and len(rows) and objective.task == SINGLE_LABEL and not has_one_logit:
            position = recipe.branches.index(counted[0])
            start_from_counts(learner, position, corpus, rows=rows, settings=counted[0])
        return learner

    def _embedding(
        self, corpus: Corpus, fold: Fold, tuned_vectors: Tensor | None
    ) -> tuple[Tensor, Tensor | None, Tensor | None]:
        """Return a learner's own vectors, its pretrained ones, and their projection."""
        settings, vectors = self._recipe.embedding, self._vectors.clone()
        if settings.start == "averaging" and not corpus.has_many_labels:
            vectors = averaging_embedding(
                vectors, corpus, fold, settings=self._recipe.training, run=self._run
            )
        if settings.start != "encoder":
            # Two channels under the same filters are one channel that holds their sum.
            return vectors, vectors.clone() if settings.update == "both" else None, None
        if tuned_vectors is not None:
            # Fine-tuned vectors carry the task to words that no row has; the others keep the rest.
            both = [functional.normalize(vectors), functional.normalize(tuned_vectors)]
            vectors = torch.cat(both, dim=1)
        kept = _COMPONENTS_FOR_LITTLE_TEXT if _has_little_text(corpus) else _COMPONENTS
        pretrained = _principal_components(vectors, kept, settings.dimensions) * settings.scale
        projection = torch.eye(pretrained.shape[1], settings.dimensions)
        if settings.update == "frozen":
            return pretrained @ projection, None, None
        return torch.zeros(len(vectors), settings.dimensions), pretrained, projection


def _has_little_text(corpus: Corpus) -> bool:
    """Nearly all words are then known only by their pretrained vectors, so those count more."""
    tokens = corpus.labelled_tokens + len(corpus.unlabeled.sequences.ids)
    return corpus.labelled_rows < _FEW_ROWS and tokens < _FEW_TOKENS


def _detour(components: int, dimensions: int) -> nn.Module:
    """A hidden layer, which adds nothing at first. It is folded into the embedding in the end."""
    hidden = nn.Linear(components, _DETOUR_WIDTH, bias=False)
    output = nn.Linear(_DETOUR_WIDTH, dimensions, bias=False)
    nn.init.normal_(hidden.weight, std=components**-0.5)
    nn.init.zeros_(output.weight)
    return nn.Sequential(hidden, nn.ReLU(), output)


def _principal_components(vectors: Tensor, count: int, dimensions: int) -> Tensor:
    """Centre, rotate and half-whiten, so that the first `dimensions` have unit size on average."""
    centred = functional.normalize(vectors, dim=1)
    centred = centred - centred.mean(dim=0)
    variances, axes = torch.linalg.eigh(centred.T @ centred / len(centred))
    kept = max(count, dimensions)
    variances, axes = variances.flip(0)[:kept].clamp(min=1e-8), axes.flip(1)[:, :kept]
    components: Tensor = centred @ axes / variances**0.25
    return components / components[:, :dimensions].std()
