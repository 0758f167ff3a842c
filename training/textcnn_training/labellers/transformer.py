"""A Hugging Face sequence classifier as the labeller."""

import time
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from textcnn.sequences import batches_by_length
from textcnn.task import MULTI_LABEL, NUMERIC, SINGLE_LABEL, VALUE
from textcnn.tokenizing.words import without_surrogates
from textcnn_training.labellers.labeller import Labeller
from textcnn_training.pretrained.encoder import fast_arithmetic, relative_cost
from textcnn_training.pretrained.hub import TEACHER, load_classifier, load_tokenizer, refusal
from textcnn_training.progress import counted
from textcnn_training.run import TrainingRun

_MOST_TOKENS = 512
_VARIATION_TOKENS = 1_600_000
_SECONDS_TO_ESTIMATE = 10


class TransformerLabeller(Labeller):
    most_tokens = 3_000_000
    knows_other_words = True

    def __init__(self, name: str, run: TrainingRun) -> None:
        self._model = load_classifier(name).to(run.device).eval()
        self._tokenizer, self._run = load_tokenizer(name, TEACHER), run
        config = self._model.config
        # A folder's path is not for the model file.
        self.name = Path(name).resolve().name if Path(name).is_dir() else name
        self.labels = tuple(str(config.id2label[at]) for at in range(config.num_labels))
        if config.problem_type == "multi_label_classification":
            self.task = MULTI_LABEL
        elif config.num_labels == 1:
            self.task, self.labels = NUMERIC, (VALUE,)
        elif config.problem_type == "regression":
            raise refusal(name, "it predicts several numbers, and a model here one", TEACHER)
        else:
            self.task = SINGLE_LABEL
        weights = [float(each.detach().flatten()[:4096].sum()) for each in self._model.parameters()]
        self.identity = ascii((self.name, self.labels, weights))
        self.variation_tokens = int(_VARIATION_TOKENS / relative_cost(config))

    @torch.no_grad()
    def logits(self, batch: list[str]) -> Tensor:
        rows, run = self._input_ids(batch), self._run
        lengths = np.array([len(row) for row in rows])
        # Without a padding token, a model finds a text's end only in a batch of one.
        pads = self._model.config.pad_token_id is not None
        batches = list(batches_by_length(lengths, tokens=1024 if pads else 1))
        logits = torch.empty(len(rows), len(self.labels))
        started, done, has_estimated = time.perf_counter(), 0, False
        for rows_at in counted(batches, "the teacher labels texts"):
            logits[torch.from_numpy(rows_at)] = self._classify([rows[at] for at in rows_at])
            done += lengths[rows_at].sum()
            seconds = time.perf_counter() - started
            if seconds > _SECONDS_TO_ESTIMATE and not has_estimated:
                run.say(f"that will take about {seconds * lengths.sum() / done / 60:.0f} minute(s)")
                has_estimated = True
        return logits

    def _input_ids(self, texts: list[str]) -> list[list[int]]:
        """A long text is cut at its end, as the teacher's own users cut it."""
        positions = getattr(self._model.config, "max_position_embeddings", _MOST_TOKENS)
        limit = min(_MOST_TOKENS, self._tokenizer.model_max_length, positions)
        texts = list(map(without_surrogates, texts))
        return list(self._tokenizer(texts, truncation=True, max_length=limit).input_ids)

    def _classify(self, rows: list[list[int]]) -> Tensor:
        device = self._run.device
        padded = torch.nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], True, -1)
        mask = padded.to(device) >= 0
        input_ids = torch.where(mask, padded.to(device), self._model.config.pad_token_id or 0)
        with fast_arithmetic(device):
            logits: Tensor = self._model(input_ids=input_ids, attention_mask=mask.long()).logits
        return logits.float().cpu()
