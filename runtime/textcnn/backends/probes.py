"""Replaying a model's probes: made-up texts, with the ids and scores that they had at export."""

import json
from dataclasses import dataclass

import numpy as np

from textcnn.backends.backend import Backend
from textcnn.errors import ModelFileError
from textcnn.model_file.archive import ModelFile
from textcnn.tokenizing.tokenizer import Tokenizer

TOLERANCE = 1e-4


@dataclass(frozen=True)
class Verification:
    ok: bool
    probes: int
    wrong_ids: int
    max_difference: float


def verify(file: ModelFile, tokenizer: Tokenizer, backend: Backend) -> Verification:
    try:
        probes = json.loads(file.members["probes.json"])
        texts = [probe["text"] for probe in probes]
        wrong_ids = sum(
            tokenizer.encode(probe["text"]).tolist() != probe["ids"] for probe in probes
        )
        expected = np.array([probe["probabilities"] for probe in probes])
        together = backend.score(texts, None, "probabilities")
        alone = np.concatenate([backend.score([text], None, "probabilities") for text in texts])
        difference = float(np.abs(np.stack([together, alone]) - expected).max())
    except (KeyError, TypeError, ValueError) as error:
        raise ModelFileError(f"{file.name}: probes.json is damaged ({error}).") from error
    ok = not wrong_ids and difference <= TOLERANCE
    return Verification(ok, probes=len(probes), wrong_ids=wrong_ids, max_difference=difference)
