"""Replaying a model's probes: made-up texts, with the ids and scores that they had at export."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textcnn.backends.backend import Backend
from textcnn.errors import ModelFileError
from textcnn.model_file.archive import ModelFile
from textcnn.tokenizing.tokenizer import Tokenizer

TOLERANCE = 1e-4
_NOT_A_NUMBER = 1e30  # stands for its difference, which JSON could not hold


@dataclass(frozen=True)
class Verification:
    ok: bool
    probes: int
    wrong_ids: int
    max_difference: float
    backends: dict[str, float]  # the largest difference on each


def verify(file: ModelFile, tokenizer: Tokenizer, backends: Sequence[Backend]) -> Verification:
    try:
        probes = json.loads(file.members["probes.json"])
        texts = [probe["text"] for probe in probes]
        wrong_ids = sum(tokenizer.encode(each["text"]).tolist() != each["ids"] for each in probes)
        expected = np.array([probe["probabilities"] for probe in probes])
        differences = {each.name: _largest_difference(each, texts, expected) for each in backends}
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise ModelFileError(f"{file.name}: probes.json is damaged ({error}).") from error
    largest = max(differences.values())
    return Verification(
        ok=not wrong_ids and largest <= TOLERANCE * file.manifest.scale,
        probes=len(probes),
        wrong_ids=wrong_ids,
        max_difference=largest,
        backends=differences,
    )


def _largest_difference(backend: Backend, texts: list[str], expected: np.ndarray) -> float:
    together = backend.score(texts, None, "probabilities")
    alone = np.concatenate([backend.score([text], None, "probabilities") for text in texts])
    differences = np.abs(np.stack([together, alone]) - expected)
    return float(np.nan_to_num(differences, nan=_NOT_A_NUMBER).max())
