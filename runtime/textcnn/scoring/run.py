"""A scoring run from end to end: write chunks in order, checkpoint, and publish."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path

from textcnn.errors import InputError
from textcnn.formats.reading_log import ReadingLog
from textcnn.formats.rows.chunks import SET_ASIDE, rejects_lines
from textcnn.formats.rows.format import BaseWriter
from textcnn.scoring.first_pass import FirstPass
from textcnn.scoring.hand_off import Asking
from textcnn.scoring.job import Job
from textcnn.scoring.outputs import PartialFile, StandardOutput, publish
from textcnn.scoring.panel import Panel
from textcnn.scoring.plan import Plan, Step
from textcnn.scoring.progress_file import Progress, ProgressFile, identity_of
from textcnn.scoring.selection import rows_in_chunk
from textcnn.scoring.uploads import Uploads
from textcnn.scoring.work_item import Scored, WorkItem, score_chunk
from textcnn.scoring.workers import results_in_order
from textcnn.storage.output_file import beside, locked, taken_meanwhile
from textcnn.storage.remote.path import Location, RemotePath

_SECONDS_BETWEEN_CHECKPOINTS = 0.5


@dataclass(frozen=True)
class RunOptions:
    """How to run a job. None of this changes its output."""

    workers: int
    resume: bool
    force: bool
    log: ReadingLog
    on_progress: Callable[[int, int], None]  # gets the input bytes and the rows done so far
    asking: Asking | None = None


def run_job(panel: Panel, job: Job, options: RunOptions) -> Progress:
    with _outputs_locked(job):
        return _ScoringRun(panel, job, options).run()


@contextmanager
def _outputs_locked(job: Job) -> Iterator[None]:
    with ExitStack() as stack:
        if isinstance(job.folder, Path) and not job.folder.exists():
            job.folder.mkdir(parents=True, exist_ok=True)
            stack.callback(_remove_if_empty, job.folder)
        if job.claim:
            stack.enter_context(locked(job.claim))
        if job.rejects:
            stack.enter_context(locked(job.rejects))
        yield


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


class _ScoringRun:
    """The progress file never says more than the disk holds, so a run can be killed at will."""

    def __init__(self, panel: Panel, job: Job, options: RunOptions) -> None:
        self._panel, self._job, self._options = panel, job, options
        self._plan = Plan(job, panel, options.log)
        self._file = ProgressFile(job) if job.claim else None
        identity = identity_of(panel, job) if self._file else {}
        rejects_file = str(job.rejects.resolve()) if job.rejects else None
        resumed = self._file.read(identity, rejects_file) if self._file and options.resume else None
        self._resumed = resumed is not None
        self._progress = resumed or Progress(identity, rejects_file=rejects_file)
        self._output: PartialFile | StandardOutput | None = None
        self._rejects: PartialFile | None = None
        self._writer = (
            self._plan.stored_writer(resumed.layout) if resumed and resumed.layout else None
        )
        self._shard_lock = ExitStack()
        remote_copy = self._file and self._file.remote_copy
        self._uploads = Uploads(remote_copy, force=options.force) if remote_copy else None
        self._elsewhere: dict[Location, Location] = {}  # outputs whose names were taken
        self._bytes_before = [0, *accumulate(input.size for input in job.inputs)]
        self._saved_at = time.monotonic()

    def run(self) -> Progress:
        self._options.log.count_files(self._job.inputs)
        try:
            with self._shard_lock, self._uploads or nullcontext():
                self._read_all_first()
                for target in self._missing_outputs():
                    self._write_again(target)
                self._score_the_rest()
                self._finish_output()
            self._finish_rejects()
        except BaseException:
            if not (self._file and self._file.path.exists()):
                self._discard()
            raise
        if self._file:
            self._file.remove()
        if self._elsewhere:
            raise taken_meanwhile(self._elsewhere)
        return self._progress

    def _read_all_first(self) -> None:
        job, progress = self._job, self._progress
        first_pass = FirstPass(
            self._panel, job, self._plan, workers=self._options.workers, on_chunk=self._show
        )
        if job.top_share and progress.cut is None:
            progress.cut = first_pass.find_cut()
        if job.least_sure and progress.picked is None:
            progress.picked = first_pass.pick_least_sure()
        if (asking := self._options.asking) and job.claim:
            hand_off = asking.ask(first_pass.rows_to_ask(), job.claim)
            self._panel = replace(self._panel, hand_off=hand_off)

    def _selecting(self, item: WorkItem) -> WorkItem:
        picked = self._progress.picked
        rows = None if picked is None else rows_in_chunk(picked, item.position)
        return replace(item, cut=self._progress.cut, picked=rows)

    def _show(self, step: Step, rows: int) -> None:
        self._options.on_progress(self._bytes_before[step.input] + step.position, rows)

    def _scored(self, planned: Iterator[tuple[Step, WorkItem]]) -> Iterator[tuple[Step, Scored]]:
        workers = self._options.workers
        items = ((step, self._selecting(item)) for step, item in planned)
        with closing(results_in_order(score_chunk, self._panel, items, workers)) as results:
            yield from results

    def _score_the_rest(self) -> None:
        progress = self._progress
        inputs = range(progress.input, len(self._job.inputs))
        planned = self._plan.work_items(inputs, progress.chunk + 1, self._writer)
        for step, scored in self._scored(planned):
            self._write(step, scored)
            self._writer = step.writer
            self._show(step, progress.rows + progress.filtered)

    def _missing_outputs(self) -> list[Location]:
        """List the outputs that were finished earlier, and are gone or not uploaded."""
        targets, current = self._job.targets, self._job.targets[self._progress.input]
        finished = [each for each in targets[: self._progress.input] if each and each != current]
        if current and self._progress.sealed and not beside(current, "partial").exists():
            finished.append(current)
        present = set(self._job.existing(finished))
        return [
            each for each in finished if each not in present or beside(each, "partial").exists()
        ]

    def _write_again(self, target: Location) -> None:
        """Its rows are counted already, and its rejects written."""
        targets = self._job.targets
        first = targets.index(target)
        self._lock_shard(target)
        output, has_rows = PartialFile(target, 0, ending="again"), False
        for step, scored in self._scored(
            self._plan.work_items(range(first, first + targets.count(target)))
        ):
            writer = step.writer
            output.write(writer.opening() if (step.input, step.chunk) == (first, 0) else b"")
            output.write((writer.joint() if scored.rows and has_rows else b"") + scored.data)
            has_rows |= scored.rows > 0
        output.write(writer.closing())
        output.sync()
        output.close()
        self._publish(output.path, target, writer)
        beside(target, "partial").unlink(missing_ok=True)
        self._shard_lock.close()

    def _write(self, step: Step, scored: Scored) -> None:
        progress, targets = self._progress, self._job.targets
        if self._writer and targets[step.input] != targets[progress.input]:
            self._finish_output()
            progress.begin_output()
        if scored.rejected and not self._job.rejects:
            raise scored.rejected[0].error(SET_ASIDE)
        if progress.output_rows + scored.rows > step.writer.most_rows:
            self._give_up(step.writer.too_many_rows())
        output = self._open(step.input, step.writer)
        joint = step.writer.joint() if scored.rows and progress.output_rows else b""
        output.write(joint + scored.data)
        if scored.rejected:
            rejects = self._open_rejects()
            rejects.write(rejects_lines(scored.rejected))
            progress.rejects_bytes = rejects.size
        progress.record(step, scored, output_bytes=output.size)
        if time.monotonic() - self._saved_at > _SECONDS_BETWEEN_CHECKPOINTS:
            self._checkpoint()

    def _give_up(self, error: InputError) -> None:
        """Resuming could only fail again, so leave nothing to resume."""
        if self._file:
            self._file.remove()
        raise error

    def _open(self, input: int, writer: BaseWriter) -> PartialFile | StandardOutput:
        if self._output:
            return self._output
        target = self._job.targets[input]
        if target is None or self._job.streams:
            self._output = StandardOutput(writer)
        else:
            self._lock_shard(target)
            self._output = PartialFile(target, self._progress.output_bytes)
        if self._file and not self._resumed and self._progress.chunk < 0:
            self._file.remove()  # an older run's, which this one replaces
        if not self._output.size:
            self._output.write(writer.opening())
        return self._output

    def _lock_shard(self, target: Location | None) -> None:
        """Keep away a run that writes this one file, and take over a killed run's lock file."""
        if target and self._job.folder:
            self._shard_lock.enter_context(locked(target))

    def _open_rejects(self) -> PartialFile:
        assert self._job.rejects is not None
        self._rejects = self._rejects or PartialFile(
            self._job.rejects, self._progress.rejects_bytes
        )
        return self._rejects

    def _checkpoint(self) -> None:
        for file in (self._output, self._rejects):
            if isinstance(file, PartialFile):
                file.sync()
        if self._file:
            self._file.write(self._progress)
        self._saved_at = time.monotonic()

    def _finish_output(self) -> None:
        progress, writer = self._progress, self._writer
        assert writer is not None
        target = self._job.targets[progress.input]
        if progress.sealed:  # by the run that this one resumes
            self._lock_shard(target)
        else:
            output = self._open(progress.input, writer)
            output.write(writer.closing())
            progress.sealed = True
            self._checkpoint()
            output.close()
        self._output = None
        if self._uploads and isinstance(target, RemotePath):
            self._uploads.add(target, writer, progress=progress.to_json())
        elif target and not self._job.streams:
            self._publish(beside(target, "partial"), target, writer)
        self._shard_lock.close()

    def _publish(self, partial: Path, target: Location, writer: BaseWriter | None) -> None:
        is_shard, force = bool(writer and self._job.folder), self._options.force
        place = publish(partial, target, writer=writer, force=force, is_shard=is_shard)
        if place != target:
            self._elsewhere[target] = place

    def _finish_rejects(self) -> None:
        path = self._job.rejects
        if path and (beside(path, "partial").exists() or not self._progress.rejected):
            rejects = self._open_rejects()
            rejects.sync()
            rejects.close()
            self._publish(rejects.path, path, writer=None)

    def _discard(self) -> None:
        """With no checkpoint there is nothing to resume, so leave nothing behind."""
        for file in (self._output, self._rejects):
            if isinstance(file, PartialFile):
                file.close()
                file.path.unlink(missing_ok=True)
