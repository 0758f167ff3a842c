"""Replaying a model's probes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textcnn.inference.backends.backend import Backend
from textcnn.model_file.contents import ModelFile
from textcnn.model_file.probes import TOLERANCE, Probes
from textcnn.tokenizing.tokenizer import Tokenizer

_NOT_A_NUMBER = 1e30  # stands for its difference, which JSON could not hold


@dataclass(frozen=True)
class Verification:
    ok: bool
    probes: int
    wrong_ids: int
    max_difference: float
    backends: dict[str, float]  # the largest difference on each


def verify(file: ModelFile, tokenizer: Tokenizer, backends: Sequence[Backend]) -> Verification:
    probes = file.probes
    ids = (tokenizer.encode(text).tolist() for text in probes.texts)
    wrong_ids = sum(found != expected for found, expected in zip(ids, probes.ids, strict=True))
    differences = {each.name: _largest_difference(each, probes) for each in backends}
    largest = max(differences.values())
    return Verification(
        ok=not wrong_ids and largest <= TOLERANCE * file.manifest.scale,
        probes=len(probes.texts),
        wrong_ids=wrong_ids,
        max_difference=largest,
        backends=differences,
    )


def _largest_difference(backend: Backend, probes: Probes) -> float:
    together = backend.score(probes.texts, None, "probabilities")
    alone = np.concatenate([backend.score([text], None, "probabilities") for text in probes.texts])
    found = np.take_along_axis(np.stack([together, alone]), probes.labels[None], axis=2)
    differences = np.abs(found - probes.probabilities)
    return float(np.nan_to_num(differences, nan=_NOT_A_NUMBER).max())
