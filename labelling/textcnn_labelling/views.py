"""What the page shows, as plain data. page/api.js has the same shapes."""

from collections.abc import Iterable
from dataclasses import asdict
from itertools import islice
from typing import Any

import numpy as np

import textcnn
from textcnn.data.labels import label_name
from textcnn.data.sequences import Floats, Indices
from textcnn.errors import InputError
from textcnn.tokenizing.words import without_surrogates
from textcnn_labelling.desk import Desk
from textcnn_labelling.groups import Group

Json = dict[str, Any]
ROWS_A_PAGE = 25
_SUGGESTIONS, _LONGEST_ALONE, _LONGEST_LISTED = 9, 50_000, 1500


def state(desk: Desk) -> Json:
    answers, guide, pile = desk.book.answers, desk.guide, desk.pile
    counts = answers.texts_of_label
    labels = [
        asdict(label) | {"id": at, "rows": counts[at]} for at, label in answers.labels.items()
    ]
    return {
        "output": str(desk.output.path),
        "texts": len(pile),
        "answered": len(answers.of_text),
        "measured": len(answers.blind),
        "encoded": int(guide.vectors.is_ready.sum()),
        "grouped": sum(len(group.places) for group in guide.groups),
        "learning": guide.learning.is_busy,
        "several": answers.several,
        "labels": sorted(labels, key=lambda label: str(label["name"]).casefold()),
        "model": guide.model and str(guide.model.path),
        "undo": desk.book.last_change,
        "failure": desk.failure,
    }


def row(desk: Desk, place: int, longest: int = _LONGEST_LISTED) -> Json:
    text, answer = desk.pile.texts[place], desk.book.answers.of_text.get(desk.pile.keys[place])
    return {
        "key": desk.pile.keys[place],
        "text": without_surrogates(text[:longest]) + "…" * (len(text) > longest),
        "copies": int(desk.pile.copies[place]),
        "labels": answer,
    }


def next_row(desk: Desk, *, is_blind: bool) -> Json | None:
    guide = desk.guide
    place = guide.next_blind_row() if is_blind else guide.next_row()
    if place is None:
        return None
    suggested, suggester = [], guide.suggester
    if suggester and not is_blind and guide.vectors.is_ready[place]:
        [scores] = suggester.scores(guide.vectors.of_texts[[place]])
        ranked = (suggester.labels[at] for at in np.argsort(-scores, kind="stable"))
        suggested = [label for label in ranked if label in desk.book.answers.labels]
    return row(desk, place, _LONGEST_ALONE) | {"suggested": suggested[:_SUGGESTIONS]}


def groups(desk: Desk) -> list[Json]:
    """The largest come first or, with a model, those that it is least sure of."""
    pile, model, found = desk.pile, desk.guide.model, desk.guide.groups
    grouped = sum(len(group.places) for group in found)
    rows_for_each = len(pile) / max(grouped, 1)

    def shown(group: Group) -> Json:
        sureness = model and float(model.sureness(pile.texts, group.places).mean())
        return {
            "size": round(
                pile.copies[group.places].sum() * (rows_for_each if grouped < len(pile) else 1)
            ),
            "phrases": group.phrases,
            "sureness": sureness,
            "rows": [row(desk, int(at)) for at in group.places[:ROWS_A_PAGE]],
        }

    return sorted(map(shown, found), key=lambda each: (each["sureness"] or 0, -each["size"]))


def page_of(desk: Desk, places: Iterable[int], start: int) -> Json:
    some = list(islice(places, start, start + ROWS_A_PAGE + 1))
    return {"rows": [row(desk, at) for at in some[:ROWS_A_PAGE]], "more": len(some) > ROWS_A_PAGE}


def with_words(desk: Desk, query: str) -> Iterable[int]:
    words, texts = query.casefold().split(), map(str.casefold, desk.pile.texts)
    return (at for at, text in enumerate(texts) if all(word in text for word in words))


def with_meaning(desk: Desk, query: str) -> Iterable[int]:
    vectors = desk.guide.vectors
    return _nearest(desk, vectors.of_phrases([query])[0], vectors.ready)


def like(desk: Desk, place: int) -> Iterable[int]:
    """That text, and then the most similar ones without an answer."""
    vectors = desk.guide.vectors
    vectors.encode(np.array([place]))
    others = _nearest(desk, vectors.of_texts[place], desk.guide.open_places())
    return [place, *(at for at in others if at != place)]


def with_label(desk: Desk, label: int) -> Iterable[int]:
    """The latest answers come first."""
    answered = desk.guide.by_person(desk.book.answers)
    return reversed([at for at, answer in answered.items() if label in answer])


def _nearest(desk: Desk, vector: Floats, places: Indices) -> list[int]:
    closeness = (desk.guide.vectors.of_texts @ vector)[places]
    return list(places[np.argsort(-closeness, kind="stable")].tolist())


def progress(desk: Desk) -> Json:
    measured = desk.measured()
    disagreeing = islice(measured.disagreements.items(), 4 * ROWS_A_PAGE)
    return {
        "recall": measured.recall,
        "disagreements": [row(desk, at) | {"suggested": it} for at, it in disagreeing],
    }


def accuracy(desk: Desk) -> Json:
    found = desk.accuracy()
    return {"accuracy": found and asdict(found)}


def training(desk: Desk) -> Json:
    latest, model = desk.trainer.latest, desk.trainer.last_model
    return {
        "run": latest
        and {"state": latest.state, "command": latest.command, "lines": list(latest.lines)},
        "model": model and {"path": str(model), "command": desk.score_command(model)},
    }


def trial(desk: Desk, text: str) -> Json:
    if not (path := desk.trainer.last_model):
        raise InputError("there is no model yet. Train one first.")
    model = textcnn.load(path)
    prediction, why = model.classify(text), model.explain(text)
    return {
        "labels": list(map(label_name, prediction.labels)),
        "scores": [[label_name(label), it] for label, it in islice(prediction.scores.items(), 5)],
        "phrases": [text[span.start : span.end] for span in why.phrases()],
    }
