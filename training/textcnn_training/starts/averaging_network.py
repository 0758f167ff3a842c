"""A deep averaging network, trained only for the embedding that it leaves behind."""

import torch
from torch import Tensor, nn

from textcnn_training.corpus.corpus import Corpus
from textcnn_training.corpus.dataset import Dataset, shuffled_batches
from textcnn_training.corpus.folds import Fold
from textcnn_training.progress import counted
from textcnn_training.recipe import TrainingSettings
from textcnn_training.run import TrainingRun

_HIDDEN = 768
_DROPOUT = 0.2
_MOST_EPOCHS = 8


def averaging_embedding(
    start: Tensor, corpus: Corpus, fold: Fold, *, settings: TrainingSettings, run: TrainingRun
) -> Tensor:
    """Train until the validation loss first rises, and return the embedding from before that."""
    train, valid = corpus.training_rows(fold), corpus.validation_rows(fold)
    if not len(train):
        return start
    bag = nn.EmbeddingBag(len(start), start.shape[1], mode="mean", _weight=start.clone())
    bag.to(run.device)
    layers = nn.Sequential(
        nn.Dropout(_DROPOUT),
        nn.Linear(start.shape[1], _HIDDEN),
        nn.ReLU(),
        nn.Dropout(_DROPOUT),
        nn.Linear(_HIDDEN, train.label_count),
    ).to(run.device)
    optimizer = torch.optim.AdamW(
        [bag.weight, *layers.parameters()],
        settings.learning_rate,
        weight_decay=settings.weight_decay,
        fused=True,
    )

    def loss_on(rows: Dataset) -> Tensor:
        ids = torch.tensor(rows.sequences.ids, device=run.device).long()
        starts = torch.tensor(rows.sequences.starts, device=run.device)
        targets = torch.tensor(rows.targets, device=run.device)
        return corpus.objective.row_losses(layers(bag(ids, starts)), targets).mean()

    best, lowest = start, float("inf")
    for epoch in range(1, min(_MOST_EPOCHS, settings.epochs) + 1):
        batches = shuffled_batches(
            train.sequences.lengths, settings.batch_size, run.reseed("averaging", epoch)
        )
        layers.train()
        for batch in counted(batches, f"averaging network, epoch {epoch}"):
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
