"""A Hugging Face sequence classifier as a teacher."""

import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from textcnn.data.labels import Label
from textcnn.data.sequences import Indices
from textcnn.data.task import MULTI_LABEL, NUMERIC, SINGLE_LABEL, VALUE, Task
from textcnn.tokenizing.words import without_surrogates
from textcnn_training.network.arithmetic import fast_arithmetic
from textcnn_training.pretrained.classifier import Classifier
from textcnn_training.pretrained.encoder import relative_cost
from textcnn_training.pretrained.hub import (
    TEACHER,
    load_classifier,
    load_tokenizer,
    refusal,
    token_limit,
    tokens_a_batch,
)
from textcnn_training.progress import counted
from textcnn_training.run import TrainingRun

_VARIATION_TOKENS = 1_600_000
_SECONDS_TO_ESTIMATE = 10


class TransformerClassifier(Classifier):
    most_tokens = 3_000_000
    knows_other_words = True

    def __init__(self, name: str, *, numeric: bool, run: TrainingRun) -> None:
        self._model = load_classifier(name).to(run.device).eval()
        self._tokenizer, self._run = load_tokenizer(name, TEACHER), run
        config = self._model.config
        # A folder's path is not for the model file.
        self.name = Path(name).resolve().name if Path(name).is_dir() else name
        self.task = _task_of(config, name, numeric=numeric)
        names: list[Label] = [str(config.id2label[at]) for at in range(config.num_labels)]
        self.labels = (VALUE,) if self.task == NUMERIC else tuple(names)
        weights = [float(each.detach().flatten()[:4096].sum()) for each in self._model.parameters()]
        self.identity = ascii((self.name, self.labels, weights))
        self.variation_tokens = int(_VARIATION_TOKENS / relative_cost(config))

    @torch.no_grad()
    def logits(self, texts: list[str]) -> Tensor:
        inputs, run = self._inputs(texts), self._run
        lengths = np.array([len(row) for row in inputs["input_ids"]])
        # Without a padding token, some models take only one text at a time.
        tokens = 1 if self._model.config.pad_token_id is None else tokens_a_batch(run.device)
        logits = torch.empty(len(texts), len(self.labels))
        started, done, has_estimated = time.perf_counter(), 0, False
        for rows in counted(_unpadded_batches(lengths, tokens), "the teacher labels texts"):
            batch = {
                name: torch.tensor([column[at] for at in rows], device=run.device)
                for name, column in inputs.items()
            }
            with fast_arithmetic(run.device):
                logits[torch.from_numpy(rows)] = self._model(**batch).logits.float().cpu()
            done += lengths[rows].sum()
            seconds = time.perf_counter() - started
            if seconds > _SECONDS_TO_ESTIMATE and not has_estimated:
                run.say(f"that will take about {seconds * lengths.sum() / done / 60:.0f} minute(s)")
                has_estimated = True
        return logits

    def _inputs(self, texts: list[str]) -> Any:
        """A long text is cut at its end, as the teacher's own users cut it."""
        return self._tokenizer(
            list(map(without_surrogates, texts)),
            truncation=True,
            max_length=token_limit(self._tokenizer, self._model),
            split_special_tokens=True,  # "</s>" in a text is text
        )


def _task_of(config: Any, name: str, *, numeric: bool) -> Task:
    """As the text-classification pipeline has it: a lone logit goes through a sigmoid."""
    is_regression = config.problem_type == "regression"
    if config.num_labels == 1:
        return NUMERIC if is_regression or numeric else MULTI_LABEL
    if is_regression:
        raise refusal(name, "it predicts several numbers, and a model here one", TEACHER)
    return MULTI_LABEL if config.problem_type == "multi_label_classification" else SINGLE_LABEL


def _unpadded_batches(lengths: Indices, tokens: int) -> list[Indices]:
    """Group texts of one length. Models differ in where they expect padding."""
    batches: list[Indices] = []
    for length in np.unique(lengths)[::-1].tolist():
        rows = np.flatnonzero(lengths == length)
        batches += np.array_split(rows, -(-len(rows) // max(tokens // length, 1)))
    return batches
