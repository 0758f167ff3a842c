"""A linear model on an encoder's vectors."""

from dataclasses import dataclass

import torch
from torch import Tensor

from textcnn_training.objective import Objective
from textcnn_training.progress import phase

_MOST_STEPS = 50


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


@dataclass(frozen=True)
class Regression:
    weight: Tensor  # [hidden, labels]
    bias: Tensor

    def logits(self, vectors: Tensor) -> Tensor:
        return vectors @ self.weight + self.bias


@phase("fitting a regression")
def fit_regression(
    rows: Embedded, objective: Objective, *, penalty: float, start: Regression | None = None
) -> Regression:
    """`penalty` is the L2 penalty, 1 / C in scikit-learn, whose targets cannot be soft."""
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
        size = penalty * weight.square().sum() / 2 + 1e-3 * bias.square().sum()
        total = (losses @ rows.weights + size) / len(vectors)
        torch.autograd.backward(total)
        return total

    optimizer.step(loss)  # type: ignore[no-untyped-call]
    return Regression(weight.detach(), (bias - centre @ weight).detach())
