"""A deep averaging network, trained only for the embedding that it leaves behind."""

import torch
from torch import Tensor, nn

from textcnn.sequences import Sequences
from textcnn_training.batches import Lessons, shuffled_batches
from textcnn_training.calibration import row_losses
from textcnn_training.recipe import Recipe
from textcnn_training.run import Run

_HIDDEN = 768
_DROPOUT = 0.2
_MOST_EPOCHS = 8


def averaging_embedding(
    start: Tensor, train: Lessons, valid: Lessons, recipe: Recipe, multi_label: bool, run: Run
) -> Tensor:
    """Train until the validation loss first rises, and return the embedding from before that."""
    bag = nn.EmbeddingBag(len(start), start.shape[1], mode="mean", _weight=start.clone()).to(
        run.device
    )
    layers = nn.Sequential(
        nn.Dropout(_DROPOUT),
        nn.Linear(start.shape[1], _HIDDEN),
        nn.ReLU(),
        nn.Dropout(_DROPOUT),
        nn.Linear(_HIDDEN, train.targets.shape[1]),
    ).to(run.device)
    settings = recipe.training
    optimizer = torch.optim.AdamW(
        [bag.weight, *layers.parameters()],
        settings.learning_rate,
        weight_decay=settings.weight_decay,
        fused=True,
    )

    def loss_on(lessons: Lessons) -> Tensor:
        rows: Sequences = lessons.sequences
        ids, starts, targets = (
            torch.tensor(each, device=run.device)
            for each in (rows.ids, rows.starts, lessons.targets)
        )
        return row_losses(layers(bag(ids.long(), starts)), targets, multi_label).mean()

    best, lowest = start, float("inf")
    for epoch in range(1, min(_MOST_EPOCHS, settings.epochs) + 1):
        batches = shuffled_batches(
            train.sequences.lengths, settings.batch_size, run.reseed("averaging", epoch)
        )
        layers.train()
        for batch in run.progress(batches, f"averaging network, epoch {epoch}"):
            optimizer.zero_grad()
            torch.autograd.backward(loss_on(train.take(batch)))
            optimizer.step()
        layers.eval()
        loss = loss_on(valid).item()
        run.say(f"averaging network, epoch {epoch}: validation loss {loss:.3f}")
        if loss >= lowest:
            break
        best, lowest = bag.weight.detach().cpu().clone(), loss
    return best
