"""Going on from a checkpoint keeps what it knew."""

import pytest
import toy
from project import tag_rows, ticket_rows

from textcnn import TextCNNError

OFFERS = [
    {"text": f"hello, a quote for {count} seats, thanks", "label": "sales"} for count in range(20)
]
UNSEEN = ticket_rows(200, seed=1)


def test_rows_of_a_new_label_alone_leave_the_old_labels_in_place():
    old = toy.checkpoint()
    new = toy.fitted(OFFERS, toy.recipe(), start_from=old)
    assert toy.accuracy(new, UNSEEN) > toy.accuracy(old, UNSEEN) - 0.05
    assert toy.accuracy(new, [{"text": "a quote for 90 seats", "label": "sales"}]) == 1


def test_a_file_that_never_mentions_an_old_tag_does_not_deny_it():
    old = toy.fitted(tag_rows(300), toy.recipe())
    rows = [
        row | {"label": [tag for tag in row["label"] if tag != "login"]} for row in tag_rows(200, 1)
    ]
    new = toy.fitted(rows, toy.recipe(), start_from=old)
    assert new.manifest.thresholds[2] == old.manifest.thresholds[2]
    logins = [row for row in UNSEEN if row["label"] == "login"]
    assert toy.accuracy(new, logins) > 0.9


def test_other_names_for_the_old_labels_are_refused():
    renamed = [row | {"label": f"queue {len(row['label'])}"} for row in ticket_rows(60, seed=2)]
    with pytest.raises(TextCNNError, match="look like other names"):
        toy.fitted(renamed, toy.recipe(), start_from=toy.checkpoint())
