"""A teacher that knows more is learned from, and one that does not is dropped."""

import numpy as np
import pytest
import torch
import toy
from project import rated_rows, ticket_rows

from textcnn.data.examples import Examples
from textcnn.data.sequences import Sequences
from textcnn.data.task import NUMERIC
from textcnn_training.corpus.dataset import Dataset
from textcnn_training.objective import CrossEntropy
from textcnn_training.pretrained.encoder import load_encoder
from textcnn_training.run import TrainingRun
from textcnn_training.teachers import ngrams, roster
from textcnn_training.teachers.fine_tuned import FineTunedEncoder
from textcnn_training.teachers.teacher import Teacher

LABELS = ["billing", "delivery", "login"]
# No training row has these words. The teacher, the transfer texts and the validation rows do.
NEW_WORDS = {"overdraft": "billing", "postman": "delivery", "username": "login"}
NEW_ROWS = [
    {"text": "{0}, my {word}, {2}".format(*row["text"].split(", "), word=word), "label": label}
    for row in ticket_rows(40, seed=1)
    for word, label in NEW_WORDS.items()
]


class StandIn(Teacher):
    """Takes the fine-tuned encoder's place, and needs no fitting."""

    name = "a stand-in"

    reads_text = True

    def __init__(self, *_, **__):
        self.known = {row["text"]: row["label"] for row in NEW_ROWS + ticket_rows(300, seed=2)}

    def token_vectors(self, tokens):
        return torch.ones(len(tokens), 4)


class Expert(StandIn):
    def logits(self, batch):
        return 5.0 * torch.tensor(
            [[self.fits(text, each) for each in LABELS] for text in batch.texts]
        )

    def fits(self, text, label):
        has_its_word = any(word in text for word, its in NEW_WORDS.items() if its == label)
        return has_its_word or self.known.get(text) == label


class Noise(StandIn):
    def logits(self, batch):
        return 5 * torch.randn(len(batch), 3, generator=torch.Generator().manual_seed(0))


def taught_by(teacher, folder):
    distillation = {"encoder_tokens": 1000, "transfer_tokens": 1500}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(roster, "FineTunedEncoder", teacher)
        patch.setattr(roster, "NgramTeacher", Silent)
        patch.setattr(roster, "SpellingTeacher", Silent)
        return toy.fitted(
            ticket_rows(200),
            toy.recipe(distillation=distillation),
            valid=NEW_ROWS[90:] * 5 + ticket_rows(300, seed=2),
            unlabeled=[row["text"] for row in NEW_ROWS[:90]],
            encoder=toy.tiny_encoder(folder),
        )


class Silent(Teacher):
    """Leaves the teacher under test as the only one."""

    name = "nothing"

    def __init__(self, *_, **__):
        pass

    def logits(self, batch):
        return torch.zeros(len(batch), 3)


def scores_of_new_words(checkpoint):
    return toy.scores(checkpoint, [f"hello, my {word}, thanks" for word in NEW_WORDS]).diagonal()


def test_a_good_teacher_teaches_what_no_row_holds(tmp_path):
    checkpoint = taught_by(Expert, tmp_path)
    assert len(checkpoint.manifest.history) == 6  # two stages
    assert scores_of_new_words(checkpoint).min() > 0.8


def test_a_teacher_of_noise_is_dropped(tmp_path):
    checkpoint = taught_by(Noise, tmp_path)
    assert len(checkpoint.manifest.history) == 3
    assert scores_of_new_words(checkpoint).min() < 0.5


def rows_of_weak_hints(count, seed):
    """Each of many words leans a little to a label, which suits a linear model."""
    random = np.random.default_rng(seed)
    words = np.array([f"{a}{b}{c}" for a in "bdfgklmnpr" for b in "aeiou" for c in "stvz"])
    leaning = np.where(np.arange(len(words)) % 2, 0.65, 0.35) / (len(words) / 2)
    chances = {"odd": leaning, "even": leaning[::-1]}
    return [
        {"text": " ".join(random.choice(words, 60, p=chances[label])), "label": label}
        for label in ["odd", "even"] * (count // 2)
    ]


def test_good_learns_from_the_n_gram_teacher_where_that_knows_more(tmp_path):
    recipe = toy.shrunk("good", epochs=3)
    n_grams_alone = recipe.distillation.model_copy(update={"frozen_tokens": 0})
    no_linear_branch = recipe.branches[:3]
    recipe = recipe.model_copy(update={"branches": no_linear_branch, "distillation": n_grams_alone})
    history = toy.fitted(
        rows_of_weak_hints(300, seed=0),
        recipe,
        valid=rows_of_weak_hints(400, seed=1),
        encoder=toy.tiny_encoder(tmp_path),
    ).manifest.history
    alone, taught = (
        min(epoch.valid_loss for epoch in stage) for stage in (history[:3], history[3:])
    )
    assert taught < 0.9 * alone


def test_a_numeric_student_is_taught_for_a_set_time_and_gains():
    rows = rated_rows(1200)
    examples = Examples([row["text"] for row in rows], [(row["label"],) for row in rows], NUMERIC)
    recipe = toy.but(toy.recipe(distillation={"spliced": 1.0}), epochs=7, learning_rate=1e-4)
    manifest = toy.fitted(examples, recipe).manifest
    losses = [epoch.valid_loss for epoch in manifest.history]
    assert len(losses) == 7 + 4
    assert losses[-1] < 0.5 * min(losses[:7])


def test_fine_tuning_learns_and_leaves_the_encoder_as_it_was(tmp_path):
    def dataset(rows):
        lengths = Sequences.of([np.zeros(10, np.int32)] * len(rows))
        targets = np.eye(3, dtype=np.float32)[[LABELS.index(row["label"]) for row in rows]]
        return Dataset.unlabelled(lengths, [row["text"] for row in rows]).labelled_as(targets)

    run, unseen = TrainingRun(), dataset(ticket_rows(200, seed=1))
    encoder = load_encoder(toy.tiny_encoder(tmp_path), [], run)
    before = encoder.embed(["my parcel"], "")
    teacher = FineTunedEncoder(
        dataset(ticket_rows(3000)),
        CrossEntropy(),
        encoder=encoder,
        budget=150_000,
        to_label=0,
        run=run,
    )
    assert CrossEntropy().accuracy(teacher.logits(unseen), torch.tensor(unseen.targets)) > 0.9
    assert not torch.allclose(teacher.token_vectors(["my parcel"]), before, atol=0.01)
    assert torch.equal(encoder.embed(["my parcel"], ""), before)


@pytest.mark.parametrize("most_to_spell", [10**6, 0])
def test_the_tf_idf_teacher_learns_with_letters_and_past_them(monkeypatch, most_to_spell):
    monkeypatch.setattr(ngrams, "_MOST_TOKENS_TO_SPELL", most_to_spell)
    monkeypatch.setattr(ngrams, "_TOKENS_AT_ONCE", 50)
    tokens, truth = ["late", "later", "paid", "the"], np.arange(40) % 2
    sequences = Sequences.of([np.array([3, 2 * label, 3], np.int32) for label in truth])
    rows = Dataset.unlabelled(sequences).labelled_as(np.eye(2, dtype=np.float32)[truth])
    teacher = ngrams.SpellingTeacher(rows, CrossEntropy(), tokens=tokens)
    assert teacher.logits(rows).argmax(dim=1).tolist() == truth.tolist()
    [unseen] = teacher.logits(Dataset.unlabelled(Sequences.of([np.array([1], np.int32)])))
    assert (unseen[0] > unseen[1] + 1) == bool(most_to_spell)
