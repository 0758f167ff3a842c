"""`--pick`: the rows to label first, for people who prefer a spreadsheet."""

from pathlib import Path

import numpy as np

from textcnn_labelling.answers import Answers
from textcnn_labelling.old_model import OldModel
from textcnn_labelling.output import labelled_file
from textcnn_labelling.picking import FIRST_ROWS, MOST_CONSIDERED, rows_to_label
from textcnn_labelling.pile import Part, Pile
from textcnn_labelling.suggestions import fit_suggester
from textcnn_labelling.vectors import Vectors


def picked_sheet(
    target: Path,
    count: int,
    *,
    pile: Pile,
    answers: Answers,
    vectors: Vectors,
    model: OldModel | None,
) -> tuple[bytes, int]:
    """Return the file, and the number of its rows."""
    by_person = {pile.place_of[key]: answer for key, answer in answers.of_text.items()}
    open_places = np.array([at for at in pile.random_order if at not in by_person], np.int64)
    open_places = open_places[: max(MOST_CONSIDERED, 4 * count)]
    vectors.encode(open_places)
    by_model = model.sure_answers(pile.texts, open_places, answers) if model else {}
    suggester = fit_suggester(answers, vectors, by_person=by_person, by_model=by_model)
    knows_enough = model or len(by_person) >= FIRST_ROWS
    picked = rows_to_label(
        vectors.of_texts, open_places, count, suggester if knows_enough else None
    )

    suggested = {}
    if suggester:
        suggested = dict(zip(picked, suggester.answers(vectors.of_texts[picked]), strict=True))
    rows = {at: (part, row) for part in pile.parts for row, at in enumerate(part.places)}
    parts = [Part(rows[at][0].chunk.take([rows[at][1]]), [at]) for at in picked]
    parts = parts or [Part(pile.parts[0].chunk.take([]), [])]
    return labelled_file(target, pile, answers, suggested=suggested, parts=parts), len(picked)
