"""Reading all the rows once, for the filters that compare a row with all the others."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial

from textcnn.formats.rows.chunks import SET_ASIDE
from textcnn.scoring import hand_off
from textcnn.scoring.job import Job
from textcnn.scoring.least_sure import choose_rows
from textcnn.scoring.panel import Panel
from textcnn.scoring.plan import Plan, Step
from textcnn.scoring.selection import Cut, Position
from textcnn.scoring.top_share import find_cut
from textcnn.scoring.work_item import Surveyed, WorkItem, doubt_chunk, hand_off_chunk, rank_chunk
from textcnn.scoring.workers import results_in_order


class FirstPass:
    def __init__(
        self,
        panel: Panel,
        job: Job,
        plan: Plan,
        *,
        workers: int,
        on_chunk: Callable[[Step, int], None],
    ) -> None:
        """`on_chunk` gets each step, with the rows read so far."""
        self._panel, self._job, self._plan = panel, job, plan
        self._workers, self._on_chunk = workers, on_chunk

    def find_cut(self) -> Cut:
        assert self._job.top_share is not None
        scored = (
            ([step.input, step.chunk], each.scores)
            for step, each in self._survey(rank_chunk)
            if each.scores is not None
        )
        return find_cut(scored, self._job.top_share)

    def pick_least_sure(self) -> list[Position]:
        wanted, labels = self._job.least_sure, len(self._panel.members[0].engine.manifest.labels)
        assert wanted is not None
        surveyed = self._survey(partial(doubt_chunk, wanted=wanted))
        batches = (each.candidates or [] for _, each in surveyed)
        return choose_rows(batches, wanted=wanted, labels=labels)

    def rows_to_ask(self) -> Iterator[tuple[int, list[hand_off.Candidate]]]:
        return ((each.rows, each.to_ask) for _, each in self._survey(hand_off_chunk))

    def _survey(
        self, work: Callable[[Panel, WorkItem], Surveyed]
    ) -> Iterator[tuple[Step, Surveyed]]:
        items, rows = self._plan.work_items(range(len(self._job.inputs))), 0
        with closing(results_in_order(work, self._panel, items, self._workers)) as results:
            for step, surveyed in results:
                if surveyed.rejected and not self._job.rejects:
                    raise min(surveyed.rejected, key=lambda row: row.line).error(SET_ASIDE)
                rows += surveyed.rows
                self._on_chunk(step, rows)
                yield step, surveyed
