"""Answers that every runtime must give, for the frozen models. Running this writes golden.json."""

import json
import math
from dataclasses import astuple
from pathlib import Path

from project import (
    COUNTS,
    FAST,
    FORMAT_3,
    LETTERS,
    PRICES,
    ROOT,
    STRICT,
    TAGS,
    TICKETS,
    TONGUES,
    TYPED,
)

import textcnn

PATH = Path(__file__).with_name("golden.json")
MODELS = [FAST, TICKETS, TAGS, TYPED, STRICT, PRICES]
MODELS += [LETTERS, COUNTS, FORMAT_3 / "tags.textcnn", FORMAT_3 / "prices.textcnn", TONGUES]
TEXTS = [
    "",
    "login",
    "👍🏽 I can't log in, and my CARD was charged twice… ﬁx it",
    "\ufeffthe par\xadcel never ar\u2060rived \u200fat the cafe\xad\u0301, 好 \ud800",
    "the room was superb on day 7",
    "well " * 4090 + "my parcel is late, " + "so " * 30 + "refund me",
]


def answer(model, text):
    why = model.explain(text)
    result = {"explained": why.label, "score": why.score, "logit": why.logit, "bias": why.bias}
    result["strongest"] = astuple(why.spans[0])[2:4]
    for side, against in (("for", False), ("against", True)):
        phrases = why.phrases(2, against=against)
        result[side] = [[text[each.start : each.end], each.contribution] for each in phrases]
    if why.label == "value":
        [value] = model.predict([text]).tolist()
        return result | {"scores": [None if math.isnan(value) else value]}
    return result | {
        "labels": model.classify(text).labels,
        "scores": model.predict_proba([text])[0].tolist(),
    }


def answers(backend="auto"):
    models = {path: textcnn.load(path, backend=backend) for path in MODELS}
    return {
        path.relative_to(ROOT).as_posix(): [answer(model, text) for text in TEXTS]
        for path, model in models.items()
    }


def differences(found, expected, where="", scale=1):
    """Yield each place where two JSON values differ by more than rounding."""
    if isinstance(expected, dict) and found.keys() == expected.keys():
        for key in expected:
            numbers = 5000 if "prices" in key else scale
            yield from differences(found[key], expected[key], f"{where}/{key}", numbers)
    elif isinstance(expected, list) and len(found) == len(expected):
        for at, pair in enumerate(zip(found, expected, strict=True)):
            yield from differences(*pair, f"{where}/{at}", scale)
    elif isinstance(expected, float) and found is not None:
        if not abs(found - expected) <= 1e-5 * max(scale, abs(expected)):
            yield where, found, expected
    elif found != expected:
        yield where, found, expected


if __name__ == "__main__":
    PATH.write_text(json.dumps(answers()) + "\n")
