"""Handing the rows that a model gives no label to a chat model, with a random share of all.

A first pass finds those rows, and all the asking is done before any row is written. So writing
stays a pure function of a chunk and the replies.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from textcnn.data.labels import label_finder, loose_name
from textcnn.data.sequences import Doubles
from textcnn.data.task import MULTI_LABEL
from textcnn.evaluating.binomial import shows_rate_below
from textcnn.formats.rows.chunks import AddedColumn
from textcnn.formats.rows.column_names import ANSWERED_BY, CHAT_LABEL, DRAWN
from textcnn.inference.engine import Engine
from textcnn.model_file.manifest import Manifest
from textcnn.scoring.predictions import NO_LABEL, Predictions, labels_as_written
from textcnn.storage.journal import Journal
from textcnn.storage.output_file import beside
from textcnn.storage.remote.path import Location
from textcnn.storage.spool import Spool

if TYPE_CHECKING:
    from textcnn.chat import ChatModel, Reply

RANDOM_SHARE, MOST_RANDOM_ROWS = 0.05, 2000


class Candidate(NamedTuple):
    """A row that is handed off, or may be drawn."""

    text: str
    chance: float  # it is drawn if this is below the share
    labels: list[str]  # the model's own answer


def chances_of(position: list[int], rows: int) -> Doubles:
    """A row's place alone decides, so neither its text nor its score does."""
    return np.random.default_rng(position).random(rows)


def key_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]


@dataclass(frozen=True)
class HandOff:
    """What writing needs. Before the first pass it has no share, and no replies."""

    chat_name: str
    question: str  # a digest of that name and of the instructions
    share: float = 0.0
    replies: dict[str, "Reply"] = field(default_factory=dict, repr=False)

    @staticmethod
    def columns(manifest: Manifest, prefix: str) -> list[AddedColumn]:
        return [
            AddedColumn(prefix + CHAT_LABEL, str, is_list=manifest.task == MULTI_LABEL),
            AddedColumn(prefix + ANSWERED_BY, str),
            AddedColumn(prefix + DRAWN, bool),
        ]

    def completed(
        self, own: Predictions, engine: Engine, *, texts: list[str], chances: Doubles
    ) -> Predictions:
        """Put the chat model's answers where the model gave none, and add the three columns."""
        manifest, counts = engine.manifest, own.counts.copy()
        several, written = manifest.task == MULTI_LABEL, labels_as_written(manifest)
        find, labels, scores = label_finder(manifest.labels), own.values[0], own.values[1]
        added: list[list[Any]] = [[], [], []]
        for row, (text, chance) in enumerate(zip(texts, chances.tolist(), strict=True)):
            is_drawn = chance < self.share and bool(text.strip())
            by = engine.file.model_name if labels[row] is not None else None
            reply = self.replies.get(key_of(text)) if is_drawn or not by else None
            if reply is not None and not by:
                by = f"{self.chat_name} (model-labelled)"
                # A column of numbers cannot hold "other".
                given = [
                    name if (at := find(name)) is None else written[at]
                    for name in reply
                    if isinstance(written[0], str) or find(name) is not None
                ]
                labels[row], scores[row] = next(iter(given), None), None
                if several:
                    own.values[2][row] = given
                counts.update(reply)
                counts[NO_LABEL] -= bool(reply)
            cell = reply if several or reply is None else reply[0]
            for column, value in zip(added, (cell, by, is_drawn), strict=True):
                column.append(value)
        return Predictions(own.values + added, +counts)


class Asking:
    """The replies are kept beside the output, also after the run, so that none is paid twice."""

    def __init__(self, chat: "ChatModel", manifest: Manifest, say: Callable[[str], None]) -> None:
        self._chat, self._manifest, self._say = chat, manifest, say
        self.hand_off = HandOff(chat.name, question=key_of(f"{chat.name}\n{chat.instructions}"))
        self.closing_lines: list[str] = []

    def ask(self, surveyed: Iterable[tuple[int, list[Candidate]]], claim: Location) -> HandOff:
        """`surveyed` holds each chunk's number of rows with a text, and its candidates."""
        path, question = beside(claim, "asked"), self.hand_off.question
        candidates, rows = Spool[list[Candidate]](path.parent), 0
        for count, some in surveyed:
            candidates.append(some)
            rows += count
        share = min(RANDOM_SHARE, MOST_RANDOM_ROWS / max(rows, 1))
        journal = Journal(path, "textcnn-replies", 1)
        replies = {it["key"]: it["reply"] for it in journal.stored if it["question"] == question}

        def unasked() -> Iterator[str]:
            seen = set(replies)
            for each in chain.from_iterable(candidates):
                if (each.chance < share or not each.labels) and key_of(each.text) not in seen:
                    seen.add(key_of(each.text))
                    yield each.text

        def keep(text: str, reply: "Reply") -> None:
            journal.append({"question": question, "key": key_of(text), "reply": reply})
            replies[key_of(text)] = reply
            bar.update()

        from tqdm import tqdm

        chat, earlier, count = self._chat, len(replies), sum(1 for _ in unasked())
        self._say(f"sending {count:,} text(s) to {chat.name} at {chat.address}")
        with tqdm(total=count, unit="text", leave=False, disable=None) as bar:
            chat.ask(unasked(), keep)
        self.closing_lines = [
            f"{chat.name}: {chat.usage}" + f"; {earlier:,} replies of earlier runs" * bool(earlier),
            f"{max(rows - len(replies), 0):,} call(s) saved, of {rows:,} rows",
        ]
        drawn = (each for each in chain.from_iterable(candidates) if each.chance < share)
        self.closing_lines += self._verdict([(it.labels, replies[key_of(it.text)]) for it in drawn])
        return replace(self.hand_off, share=share, replies=replies)

    def _verdict(self, drawn: list[tuple[list[str], "Reply"]]) -> list[str]:
        promise = self._manifest.promise
        counts_all = not promise or promise.figure == "agreement"
        agreeing = [
            not own or set(map(loose_name, own)) == set(map(loose_name, reply))
            for own, reply in drawn
            if reply is not None and (own or counts_all)
        ]
        if not agreeing:
            return []
        right, rows = sum(agreeing), len(agreeing)
        figure = promise.figure if promise else "agreement"
        lines = [f"{figure} on {rows:,} random rows: {right / rows:.1%}"]
        if promise and shows_rate_below(promise.share, errors=right, rows=rows):
            lines.append(
                f"warning: that contradicts the promise of {promise.share:.1%}. Train on this "
                "output too, and run `textcnn threshold` on it"
            )
        return lines
