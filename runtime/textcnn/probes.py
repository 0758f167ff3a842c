"""Replaying a model's probes: made-up texts, with the ids and scores that they had at export."""

import json
from dataclasses import dataclass

import numpy as np

from textcnn.engine import Engine
from textcnn.errors import ModelFileError

TOLERANCE = 1e-4


@dataclass(frozen=True)
class Verification:
    ok: bool
    probes: int
    wrong_ids: int
    max_difference: float


def verify(engine: Engine) -> Verification:
    try:
        probes = json.loads(engine.members["probes.json"])
        texts = [probe["text"] for probe in probes]
        wrong_ids = sum(
            engine.tokenizer.encode(probe["text"]).tolist() != probe["ids"] for probe in probes
        )
        expected = np.array([probe["probabilities"] for probe in probes])
        alone = np.stack([engine.score_one(text) for text in texts])
        difference = float(np.abs(np.stack([engine.score(texts), alone]) - expected).max())
    except (KeyError, TypeError, ValueError) as error:
        raise ModelFileError(f"{engine.name}: probes.json is damaged ({error}).") from error
    return Verification(
        not wrong_ids and difference <= TOLERANCE, len(probes), wrong_ids, difference
    )
