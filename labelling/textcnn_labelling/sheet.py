"""`--pick`: the rows to label first, for people who prefer a spreadsheet."""

from pathlib import Path

import numpy as np

from textcnn_labelling.adviser import Adviser
from textcnn_labelling.answers import Answers
from textcnn_labelling.labelled_file import labelled_file
from textcnn_labelling.picking import MOST_CONSIDERED


def picked_sheet(target: Path, count: int, adviser: Adviser, answers: Answers) -> tuple[bytes, int]:
    """Return the file, and the number of its rows."""
    pile = adviser.pile
    open_places = adviser.open_places(answers, pile.random_order)[: max(MOST_CONSIDERED, 4 * count)]
    adviser.read_all(answers, open_places)
    suggester = adviser.suggester(answers)
    picked = adviser.rows_to_label(answers, suggester, open_places, count)
    suggested = suggester.answers(np.array(picked, np.int64)) if suggester else {}
    parts = [part.take([row]) for part, row in map(pile.first_rows.__getitem__, picked)]
    return labelled_file(target, pile, answers, suggested=suggested, parts=parts), len(picked)
