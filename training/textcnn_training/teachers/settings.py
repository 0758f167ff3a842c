"""Who teaches in a run, and from how much."""

from dataclasses import dataclass

from textcnn.data.labels import find_label, label_name
from textcnn.data.task import MULTI_LABEL, NUMERIC, SINGLE_LABEL
from textcnn_training.corpus.corpus import Corpus
from textcnn_training.corpus.folds import Fold
from textcnn_training.corpus.label_names import label_words
from textcnn_training.options import TrainingOptions

FEWEST_TEXTS = 20  # for a stand-in to label
_FEWEST_TO_SELF_TRAIN = 100
_NAMES_BUDGET = 375_000  # for a recipe that gives the encoder none


@dataclass(frozen=True)
class TeachingSettings:
    """An encoder's budgets are in tokens of the default one. One that is slower gets fewer."""

    folds: tuple[Fold, ...] = ()  # whose held-out rows weigh the teachers
    ngrams: bool = False
    spellings: bool = False
    mentions: bool = False
    frozen_tokens: int = 0  # of labelled rows
    self_trains: bool = False
    fine_tuned_tokens: int = 0
    larger_encoder: bool = False
    transfer_tokens: int = 0  # of unlabelled texts and variations
    variation_tokens: int = 0  # the most of those for variations
    words: bool = False  # the vocabulary's words are labelled, each as a text

    @property
    def asks_encoder(self) -> bool:
        return bool(self.frozen_tokens or self.fine_tuned_tokens)


def choose_teachers(
    corpus: Corpus, options: TrainingOptions, folds: tuple[Fold, ...], *, has_few_rows: bool
) -> TeachingSettings:
    recipe, task, classifier = options.recipe.distillation, corpus.objective.task, options.teacher
    frozen_tokens = recipe.frozen_tokens or (_NAMES_BUDGET if options.descriptions else 0)
    transfer_tokens = recipe.transfer_tokens or frozen_tokens
    variation_tokens = recipe.variation_tokens or transfer_tokens
    if classifier:
        variation_tokens = classifier.variation_tokens
        transfer_tokens = classifier.most_tokens + variation_tokens
        names = map(label_name, corpus.labels)
        knows_all = task == NUMERIC or None not in (
            find_label(classifier.labels, each) for each in names
        )
        frozen_tokens = 0 if knows_all and not options.descriptions else frozen_tokens
    fine_tuned_tokens = 0 if has_few_rows or classifier else recipe.encoder_tokens

    has_linear_models = bool(recipe.spliced or frozen_tokens or fine_tuned_tokens or classifier)
    has_all_of_them = has_linear_models and not has_few_rows
    fewest_texts = FEWEST_TEXTS if options.descriptions else _FEWEST_TO_SELF_TRAIN
    return TeachingSettings(
        folds,
        ngrams=has_linear_models,
        spellings=has_all_of_them and not corpus.is_large,
        mentions=has_all_of_them and task == MULTI_LABEL and bool(label_words(corpus.labels)),
        frozen_tokens=frozen_tokens,
        self_trains=task == SINGLE_LABEL and len(corpus.unlabeled) >= fewest_texts,
        fine_tuned_tokens=fine_tuned_tokens,
        larger_encoder=recipe.larger_encoder and has_few_rows and not options.encoder,
        transfer_tokens=transfer_tokens,
        variation_tokens=variation_tokens,
        words=bool(classifier and classifier.knows_other_words and not frozen_tokens),
    )
