"""A linear model on an encoder's vectors, and its self-training on unlabelled texts."""

import math
from dataclasses import dataclass, replace

import torch
from scipy.optimize import brentq
from torch import Tensor
from torch.nn import functional

from textcnn.sequences import Indices
from textcnn_training.objective import Objective
from textcnn_training.progress import phase
from textcnn_training.teachers.teacher import Teacher

_MOST_STEPS = 50
_GUESS_WEIGHT = 0.3  # of an unlabelled row, beside a labelled one
_GUESS_CONFIDENCE = 0.9
_MOST_GUESSES = 20_000


@dataclass(frozen=True)
class Embedded:
    """Rows as an encoder sees them."""

    vectors: Tensor  # [rows, hidden], of length 1
    targets: Tensor  # [rows, labels]
    weights: Tensor

    def __add__(self, other: "Embedded") -> "Embedded":
        return Embedded(
            torch.cat([self.vectors, other.vectors]),
            torch.cat([self.targets, other.targets]),
            torch.cat([self.weights, other.weights]),
        )

    def take(self, rows: Indices) -> "Embedded":
        at = torch.from_numpy(rows)
        return Embedded(self.vectors[at], self.targets[at], self.weights[at])


@dataclass
class Regression(Teacher[Tensor]):
    weight: Tensor  # [hidden, labels]
    bias: Tensor
    name: str = "the frozen encoder"

    def logits(self, batch: Tensor) -> Tensor:
        return batch @ self.weight + self.bias


@phase("fitting a regression")
def fit_regression(
    rows: Embedded, objective: Objective, *, looseness: float, start: Regression | None = None
) -> Regression:
    """`looseness` is scikit-learn's C. Unlike that library's, these targets may be soft."""
    labels, centre = rows.targets.shape[1], rows.vectors.mean(dim=0)
    vectors = rows.vectors - centre  # which converges in far fewer steps
    weight = start.weight.clone() if start else torch.zeros(len(centre), labels)
    bias = start.logits(centre) if start else torch.zeros(labels)
    parameters = [weight.requires_grad_(), bias.requires_grad_()]
    optimizer = torch.optim.LBFGS(
        parameters, max_iter=_MOST_STEPS, history_size=8, line_search_fn="strong_wolfe"
    )

    def loss() -> Tensor:
        optimizer.zero_grad()
        losses = objective.row_losses(vectors @ weight + bias, rows.targets)
        # The bias is held a little too, or a label without rows would send it to infinity.
        penalty = weight.square().sum() / (2 * looseness) + 1e-3 * bias.square().sum()
        total = (losses @ rows.weights + penalty) / len(vectors)
        torch.autograd.backward(total)
        return total

    optimizer.step(loss)  # type: ignore[no-untyped-call]
    return Regression(weight.detach(), (bias - centre @ weight).detach())


def self_trained(
    regression: Regression, rows: Embedded, pool: Tensor, objective: Objective, *, looseness: float
) -> Regression:
    """Fit again, on the rows and on the regression's own sharpened guesses for the pool."""
    pool = pool[:_MOST_GUESSES]
    guessed = with_guesses(rows, pool, confident_scores(regression.logits(pool)))
    refitted = fit_regression(guessed, objective, looseness=looseness, start=regression)
    return replace(refitted, name="the self-trained encoder")


def with_guesses(rows: Embedded, pool: Tensor, scores: Tensor) -> Embedded:
    sharpened = functional.normalize(scores.square(), p=1, dim=1)
    return rows + Embedded(pool, sharpened, torch.full([len(pool)], _GUESS_WEIGHT))


def confident_scores(logits: Tensor) -> Tensor:
    return (logits * factor_for_confidence(logits, _GUESS_CONFIDENCE)).softmax(dim=1)


def factor_for_confidence(logits: Tensor, confidence: float) -> float:
    """Find the factor on logits at which the best label's score has this mean."""
    sample = logits[:4000]

    def excess(log_factor: float) -> float:
        best = (sample * math.exp(log_factor)).softmax(dim=1).amax(dim=1)
        return float(best.mean()) - confidence

    low, high = -6.0, 8.0
    if excess(low) >= 0 or excess(high) <= 0:
        return 1.0
    return math.exp(brentq(excess, low, high, xtol=1e-2))
