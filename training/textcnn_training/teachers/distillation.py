"""Distillation: the network goes on learning from a blend of itself and other teachers."""

import copy
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from textcnn.sequences import Sequences
from textcnn.task import MULTI_LABEL
from textcnn_training.data.augment import spliced, with_markers, without_markers
from textcnn_training.data.dataset import Dataset, EpochSampler, TransferSet
from textcnn_training.data.label_names import label_words
from textcnn_training.data.tokenized import TokenizedSplit
from textcnn_training.network.learner import Learner, learner_logits
from textcnn_training.optimizing.calibration import best_calibration
from textcnn_training.progress import phase
from textcnn_training.run import TrainingRun
from textcnn_training.teachers.blend import Blend, fit_blend
from textcnn_training.teachers.mentions import MentionTeacher
from textcnn_training.teachers.ngrams import NgramTeacher, SpellingTeacher
from textcnn_training.teachers.teacher import Teacher, ask

# A blend must beat the network by this factor in loss to be worth learning from.
_WORTHWHILE = 0.98
_REAL_SHARE = 0.5  # of the real rows, in an epoch that has splices
_ENOUGH_SPLICES = 30_000
_MOST_TOKENS_FOR_SPELLINGS = 1_500_000  # it takes ten times the memory of the other linear model


class _FrozenStudent(Teacher[Sequences]):
    """The network as it was before distillation, so that it keeps what it knew."""

    name = "the network"

    def __init__(self, learner: Learner, labels: int) -> None:
        self._learner, self._labels = copy.deepcopy(learner), labels

    def logits(self, batch: Sequences) -> Tensor:
        return learner_logits(self._learner, batch, self._labels)


@dataclass(frozen=True)
class _Splicer:
    """Makes new rows in each epoch, and has them labelled by the teachers that read ids."""

    data: TokenizedSplit
    teachers: list[Teacher[Sequences]]
    blend: Blend
    count: int

    def sample(self, random: np.random.Generator) -> Dataset:
        markers = self.data.vocabulary.markers
        real = without_markers(self.data.train.sequences, markers)
        splices = with_markers(spliced(real, self.count, random), markers)
        return _labelled(splices, self.blend.logits(ask(self.teachers, splices)), self.data)


@phase("weighing the teachers")
def plan_distillation(
    student: Learner,
    data: TokenizedSplit,
    *,
    transfer_set: TransferSet | None,
    splices_a_row: float,
    run: TrainingRun,
) -> EpochSampler | None:
    """Return what draws each epoch's rows, or None if no teacher knows more than the student."""
    itself = _FrozenStudent(student, data.train.label_count)
    id_teachers: list[Teacher[Sequences]] = [itself, NgramTeacher(data.train, data.objective)]
    if len(data.train.sequences.ids) <= _MOST_TOKENS_FOR_SPELLINGS:
        tokens = data.vocabulary.tokens
        id_teachers.append(SpellingTeacher(data.train, data.objective, tokens=tokens))
    if data.objective.task == MULTI_LABEL and label_words(data.labels):
        id_teachers.append(MentionTeacher(data))
    valid_logits = ask(id_teachers, data.valid.sequences)
    loss_alone = best_calibration(valid_logits[itself.name], data.valid, data.objective).loss
    id_blend = fit_blend(valid_logits, data.valid, data.objective)
    run.say(f"validation loss {loss_alone:.3f} alone, {id_blend.loss:.3f} with linear models")

    transfer_rows = None
    if transfer_set and len(transfer_set.sequences):
        blend = fit_blend(valid_logits | transfer_set.valid_logits, data.valid, data.objective)
        run.say(
            f"validation loss {blend.loss:.3f} with {' and '.join(transfer_set.logits)} as well"
        )
        if blend.loss < _WORTHWHILE * loss_alone:
            logits = blend.logits(ask(id_teachers, transfer_set.sequences) | transfer_set.logits)
            transfer_rows = _labelled(transfer_set.sequences, logits, data)

    splicer = None
    count = _splice_count(data, splices_a_row, transfer_rows)
    if count and id_blend.loss < _WORTHWHILE * loss_alone:
        splicer = _Splicer(data, teachers=id_teachers, blend=id_blend, count=count)

    def sample_epoch(random: np.random.Generator) -> Dataset:
        order = random.permutation(len(data.train))
        if splicer:
            rows = data.train.take(order[: int(_REAL_SHARE * len(order))]) + splicer.sample(random)
        else:
            rows = data.train.take(order)
        return rows + transfer_rows if transfer_rows else rows

    return sample_epoch if splicer or transfer_rows else None


def _splice_count(data: TokenizedSplit, splices_a_row: float, transfer_rows: Dataset | None) -> int:
    """Splices stand in for transfer texts only where those are fewer than the real ones."""
    real = without_markers(data.train.sequences, data.vocabulary.markers)
    if transfer_rows and len(transfer_rows.sequences.ids) > len(real.ids):
        return 0
    return min(int(splices_a_row * len(real)), max(len(real), _ENOUGH_SPLICES))


def _labelled(sequences: Sequences, logits: Tensor, data: TokenizedSplit) -> Dataset:
    return Dataset.unweighted(sequences, data.objective.scores(logits).numpy())
