"""What the page shows, as plain data. page/api.js has the same shapes."""

import re
from collections.abc import Callable, Iterable
from dataclasses import asdict
from itertools import islice
from typing import Any

import numpy as np

from textcnn.data.labels import label_name
from textcnn.data.sequences import Floats, Indices
from textcnn.errors import InputError
from textcnn.formats.rows.cells import cell_text
from textcnn.formats.rows.column_names import name_key
from textcnn.model import engine_of
from textcnn.tokenizing.words import without_surrogates
from textcnn_labelling.groups import Group
from textcnn_labelling.labelling import Labelling
from textcnn_labelling.measuring import measuring_keys
from textcnn_labelling.picking import MOST_CONSIDERED
from textcnn_labelling.pile import Pile

Json = dict[str, Any]
_SUGGESTIONS, _LONGEST_ALONE, _LONGEST_LISTED = 9, 50_000, 1500
_MOST_FIELDS, _LONGEST_FIELD = 20, 300
# Columns that could give an answer away.
_ANSWERS = re.compile("label|predicted|suggested|^score|topscores|answeredby")
_APOSTROPHES = str.maketrans("’‘ʼ´", "''''")


def state(labelling: Labelling) -> Json:
    answers, guide, pile = labelling.log.answers, labelling.guide, labelling.pile
    counts, model = pile.rows_of_labels(answers), labelling.adviser.model
    labels = [
        asdict(label)
        | {"id": at, "rows": counts[at], "inherited": bool(model and model.has(label.name))}
        for at, label in answers.labels.items()
    ]
    return {
        "output": str(labelling.output.path),
        "rows": int(pile.copies.sum()),
        "answered": sum(pile.rows_of[key] for key, _ in pile.standing(answers)),
        "measured": len(measuring_keys(answers)),
        "texts": len(pile),
        "encoded": int(guide.vectors.is_ready.sum()),
        "grouped": sum(len(group.places) for group in guide.groups),
        "learning": guide.learning.is_busy,
        "several": answers.several,
        "labels": sorted(labels, key=lambda label: str(label["name"]).casefold()),
        "model": model and model.name,
        "failure": labelling.failure,
        "notice": labelling.output.notice,
    }


def row(labelling: Labelling, place: int, longest: int = _LONGEST_LISTED) -> Json:
    pile, answers = labelling.pile, labelling.log.answers
    text, key = pile.texts[place], pile.keys[place]
    rivals = pile.rivals_of[key] if pile.is_in_conflict(answers, key) else []
    return {
        "key": key,
        "text": without_surrogates(text[:longest]),
        "isCut": len(text) > longest,
        "fields": _other_fields(pile, place),
        "copies": int(pile.copies[place]),
        "labels": answers[key].labels,
        "chatModel": answers[key].chat_model,
        "rivals": [{"labels": answers[it].labels or [], "rows": pile.rows_of[it]} for it in rivals],
    }


def _other_fields(pile: Pile, place: int) -> list[tuple[str, str]]:
    part, at = pile.first_rows[place]
    chunk, taken = part.chunk.take([at]), (*pile.text_columns, pile.label_column)
    names = [it for it in chunk.columns if it not in taken and not _ANSWERS.search(name_key(it))]
    cells = ((name, cell_text(chunk.column(name)[0]).strip()) for name in names)
    shown = islice(((name, cell) for name, cell in cells if cell), _MOST_FIELDS)
    return [(without_surrogates(name), without_surrogates(_cut(cell))) for name, cell in shown]


def _cut(cell: str) -> str:
    return cell[:_LONGEST_FIELD] + "…" * (len(cell) > _LONGEST_FIELD)


def next_row(labelling: Labelling, *, is_blind: bool) -> Json | None:
    guide = labelling.guide
    place = guide.next_blind_row() if is_blind else guide.next_row()
    if place is None:
        return None
    suggested = [] if is_blind else likeliest_labels(labelling, place)
    return row(labelling, place, _LONGEST_ALONE) | {"suggested": suggested}


def likeliest_labels(labelling: Labelling, place: int) -> list[int]:
    answers, suggester = labelling.log.answers, labelling.guide.suggester
    is_ready = suggester and suggester.features.is_ready[place]
    if not (suggester and is_ready) or answers[labelling.pile.keys[place]].measures:
        return []
    [scores] = suggester.scores(np.array([place]))
    ranked = (suggester.labels[at] for at in np.argsort(-scores, kind="stable"))
    return [label for label in ranked if label in answers.labels][:_SUGGESTIONS]


def groups(labelling: Labelling) -> list[Json]:
    """The largest come first or, with a model, those that it is least sure of."""
    pile, model, found = labelling.pile, labelling.adviser.model, labelling.guide.groups
    answers = labelling.log.answers
    rows_for_each = pile.copies.sum() / max(sum(pile.copies[it.places].sum() for it in found), 1)

    def shown(group: Group) -> Json:
        places = group.places.tolist()
        return {
            "size": round(pile.copies[places].sum() * rows_for_each),
            "answered": sum(pile.copies.item(at) for at in places if not pile.is_open(answers, at)),
            "phrases": group.phrases,
            "sureness": model and float(model.sureness(pile.texts, group.places).mean()),
            "examples": [without_surrogates(pile.texts[at][:_LONGEST_FIELD]) for at in places[:3]],
            "keys": [pile.keys[at] for at in places],
        }

    return sorted(map(shown, found), key=lambda each: (each["sureness"] or 0, -each["size"]))


def found(labelling: Labelling, places: Iterable[int]) -> Json:
    """The page fetches the rows themselves a few at a time."""
    pile, listed = labelling.pile, list(places)
    return {
        "keys": [pile.keys[at] for at in listed[:MOST_CONSIDERED]],
        "rows": int(pile.copies[listed].sum()),
    }


def with_words(labelling: Labelling, query: str) -> Iterable[int]:
    words, texts = _plain(query).split(), map(_plain, labelling.pile.texts)
    return (at for at, text in enumerate(texts) if all(word in text for word in words))


def _plain(text: str) -> str:
    return (text if text.isascii() else text.translate(_APOSTROPHES)).casefold()


def with_meaning(labelling: Labelling, query: str) -> Iterable[int]:
    vectors = labelling.guide.vectors
    return _nearest(labelling, vectors.of_phrases([query])[0], vectors.ready)


def like(labelling: Labelling, place: int) -> Iterable[int]:
    """That text, and then the most similar ones without an answer."""
    vectors = labelling.guide.vectors
    vectors.encode(np.array([place]))
    open_places = labelling.adviser.open_places(labelling.log.answers, vectors.ready)
    return [
        place,
        *(at for at in _nearest(labelling, vectors.of_texts[place], open_places) if at != place),
    ]


def with_label(labelling: Labelling, label: int) -> Iterable[int]:
    standing = labelling.pile.standing(labelling.log.answers)
    return _latest_first(labelling, [key for key, answer in standing if label in answer])


def of_kind(labelling: Labelling, kind: str) -> Iterable[int]:
    answers, pile = labelling.log.answers, labelling.pile
    fits: Callable[[str], object] = {
        "measuring": lambda key: answers[key].measures,
        "model-labelled": lambda key: answers[key].chat_model and answers[key].labels is not None,
        "conflicts": lambda key: pile.is_in_conflict(answers, key.partition(":")[0]),
    }[kind]
    return _latest_first(labelling, list(filter(fits, answers.entries)))


def _latest_first(labelling: Labelling, keys: list[str]) -> Iterable[int]:
    return dict.fromkeys(labelling.pile.place_of[key.partition(":")[0]] for key in reversed(keys))


def _nearest(labelling: Labelling, vector: Floats, places: Indices) -> list[int]:
    closeness = (labelling.guide.vectors.of_texts @ vector)[places]
    return list(places[np.argsort(-closeness, kind="stable")].tolist())


def doubts(labelling: Labelling) -> Json:
    found_doubts, keys = labelling.doubts(), labelling.pile.keys
    suggested = {keys[at]: answer for at, answer in found_doubts.disagreements.items()}
    return {"recall": found_doubts.recall, "suggested": suggested}


def accuracy(labelling: Labelling) -> Json:
    model, report = labelling.judged_model, labelling.report()
    shown = report and {
        "rows": report.rows,
        "share": report.accuracy,
        "interval": report.accuracy_interval,
    }
    return {"model": model and engine_of(model.model).file.model_name, "accuracy": shown}


def training(labelling: Labelling) -> Json:
    latest, trained = labelling.trainer.latest, labelling.trainer.last_model
    run = latest and {
        "state": latest.state,
        "command": latest.command,
        "sentence": latest.error if latest.state == "failed" else latest.sentence,
        "share": latest.share,
    }
    model = trained and {
        "path": str(trained.path),
        "command": labelling.score_command(trained.path),
    }
    return {"run": run, "model": model}


def trial(labelling: Labelling, text: str) -> Json:
    if not (trained := labelling.trainer.last_model):
        raise InputError("there is no model yet. Train one first.")
    prediction, why = trained.model.classify(text), trained.model.explain(text)
    return {
        "labels": list(map(label_name, prediction.labels)),
        "scores": [[label_name(label), it] for label, it in islice(prediction.scores.items(), 5)],
        "phrases": [without_surrogates(span.text) for span in why.phrases()],
    }
