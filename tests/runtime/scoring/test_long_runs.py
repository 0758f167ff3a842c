import gzip
import itertools
import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from project import COMMAND, TAGS, TICKETS, cli, read_jsonl, refusal, ticket_rows, write_jsonl
from reading import records

from textcnn.formats.file_types import xlsx
from textcnn.formats.rows import text_lines
from textcnn.scoring import run

SCORE = ["score", "-m", str(TICKETS)]


def contents(folder):
    return {
        path.relative_to(folder): path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.is_file()
    }


@pytest.fixture
def shards(here, monkeypatch):
    """Three shards of several small chunks, each with a bad row; a checkpoint at every chunk."""
    monkeypatch.setattr(text_lines, "CHUNK_ROWS", 4)
    monkeypatch.setattr(run, "_SECONDS_BETWEEN_CHECKPOINTS", -1)
    Path("in").mkdir()
    for number in range(3):
        with open(write_jsonl(f"in/{number}.jsonl", ticket_rows(9, number)), "a") as shard:
            shard.write("broken\n")
    Path("whole").mkdir()


class Crash(BaseException):
    pass


def crash_at(step, patch):
    """Stop the run just after its nth write, rename or removal."""
    steps = itertools.count(1)
    for owner, name in [(run.PartialFile, "write"), (Path, "replace"), (Path, "unlink")]:
        real = getattr(owner, name)

        def counted(*arguments, _real=real, **options):
            result = _real(*arguments, **options)
            if next(steps) == step:
                raise Crash
            return result

        patch.setattr(owner, name, counted)


@pytest.mark.parametrize(
    "output", ["out.jsonl", "out.json", "out.csv.gz", "out.parquet", "shards/"]
)
def test_a_crash_after_any_step_resumes_to_the_same_files(shards, output):
    def arguments(folder):
        return [
            *SCORE,
            "in",
            "-o",
            f"{folder}/{output}",
            "--rejects",
            f"{folder}/bad.jsonl",
            "--workers",
            1,
            "--resume",
        ]

    summary = cli(*arguments("whole")).stderr
    for step in itertools.count(1):
        shutil.rmtree("broken", ignore_errors=True)
        Path("broken").mkdir()
        try:
            with pytest.MonkeyPatch.context() as patch:
                crash_at(step, patch)
                cli(*arguments("broken"))
            break
        except Crash:
            named = {path: data for path, data in contents("broken").items() if path.name[0] != "."}
            assert named.items() <= contents("whole").items()
        assert cli(*arguments("broken")).stderr == summary.replace("whole", "broken")
        assert contents("broken") == contents("whole"), step
    assert step > 20


@pytest.mark.parametrize("change", ["input", "model", "options"])
def test_resume_refuses_when_something_changed(shards, change):
    arguments = [*SCORE, "in", "-o", "out.jsonl", "--workers", 1, "--resume"]
    assert "line 10" in refusal(*arguments)
    if change == "input":
        write_jsonl("in/2.jsonl", ticket_rows(2))
    extra = {"model": ["-m", TAGS], "options": ["--all-scores"]}.get(change, [])
    assert f"the {change} changed" in refusal(*arguments, *extra)


def test_a_run_stopped_by_a_bad_row_goes_on_with_rejects(shards):
    refusal(*SCORE, "in", "-o", "out.jsonl", "--workers", 1)
    cli(*SCORE, "in", "-o", "out.jsonl", "--workers", 1, "--resume", "--rejects", "bad.jsonl")
    assert (len(read_jsonl("out.jsonl")), len(read_jsonl("bad.jsonl"))) == (27, 3)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A file that takes a few seconds, and its unbroken output."""
    folder = tmp_path_factory.mktemp("large")
    source = write_jsonl(folder / "in.jsonl", ticket_rows(5000) * 20)
    cli(*SCORE, source, "-o", folder / "out.jsonl.gz", "--workers", 1)
    return [COMMAND, *SCORE, str(source), "-o", "out.jsonl.gz", "--workers", "2", "--resume"], (
        folder / "out.jsonl.gz"
    ).read_bytes()


def a_worker_of(process):
    """The youngest child: the oldest may be Python's resource tracker."""
    return int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()[-1])


STOPS = {
    "ctrl-c": (lambda process: os.killpg(process.pid, signal.SIGINT), 130, "--resume"),
    "sigkill": (lambda process: process.kill(), -signal.SIGKILL, ""),
    "dead worker": (
        lambda process: os.kill(a_worker_of(process), signal.SIGKILL),
        1,
        "a worker died",
    ),
}


@pytest.mark.parametrize("how", STOPS)
def test_a_stopped_process_resumes_to_one_workers_bytes(here, large, how):
    (command, expected), (stop, status, message) = large, STOPS[how]
    process = subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell's background job ignores Ctrl-C, and passes that on.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    partial = Path(".out.jsonl.gz.partial")
    while not (partial.exists() and partial.stat().st_size > len(expected) // 3):
        assert process.poll() is None
        time.sleep(0.005)
    stop(process)
    _, errors = process.communicate(timeout=120)  # it returns only once the workers are gone too
    assert (process.returncode, Path("out.jsonl.gz").exists()) == (status, False)
    assert message in errors
    assert "Traceback" not in errors
    subprocess.run(command, check=True)
    assert contents(here) == {Path("out.jsonl.gz"): expected}
    assert gzip.decompress(expected).count(b"\n") == 100_000


def test_a_full_disk_stops_cleanly_and_resumes(here, large):
    command, expected = large
    limit = (len(expected) // 2,) * 2
    full = subprocess.run(
        command,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit),
    )
    assert (full.returncode, Path("out.jsonl.gz").exists()) == (1, False)
    assert "Make room" in full.stderr
    subprocess.run(command, check=True)
    assert contents(here) == {Path("out.jsonl.gz"): expected}


def test_a_closed_pipe_ends_quietly(large):
    process = subprocess.Popen(large[0][:5], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert b"predicted_label" in process.stdout.readline()
    process.stdout.close()
    assert (process.stderr.read().count(b"\n"), process.wait()) == (1, 0)  # only how it reads


def stopped_in_the_last_shard(*arguments):
    Path("in/0.jsonl").write_text(Path("in/0.jsonl").read_text().replace("broken\n", ""))
    Path("in/1.jsonl").write_text(Path("in/1.jsonl").read_text().replace("broken\n", ""))
    refusal(*arguments)


def test_a_finished_shard_that_is_deleted_is_scored_again(shards):
    arguments = [*SCORE, "in", "--workers", 1, "--resume", "-o"]
    stopped_in_the_last_shard(*arguments, "out/")
    Path("out/0.jsonl").unlink()
    assert "27 rows written" in cli(*arguments, "out/", "--rejects", "bad.jsonl").stderr
    cli(*arguments, "whole/", "--rejects", "also.jsonl")
    assert contents("out") == contents("whole")


@pytest.mark.parametrize("is_published", [False, True])
def test_a_run_killed_as_it_publishes_a_shard_leaves_no_lock_after_resuming(
    shards, monkeypatch, is_published
):
    arguments = [*SCORE, "in", "--workers", 1, "--resume", "--rejects", "bad.jsonl", "-o"]

    def publish(*given, _real=run.publish, **options):
        if is_published:
            _real(*given, **options)
        shutil.copytree("out", "as_killed")  # before any clean-up can run
        raise Crash

    with monkeypatch.context() as patch:
        patch.setattr(run, "publish", publish)
        with pytest.raises(Crash):
            cli(*arguments, "out/")
    shutil.rmtree("out")
    Path("as_killed").rename("out")
    cli(*arguments, "out/")
    assert sorted(os.listdir("out")) == ["0.jsonl", "1.jsonl", "2.jsonl"]


def test_an_input_that_is_cut_short_during_the_run_is_an_error(here, monkeypatch):
    source = Path(write_jsonl("in.jsonl", ticket_rows(40_000)))
    whole_lines = source.read_bytes().index(b"\n", 2_500_000) + 1
    real = run.PartialFile.write
    monkeypatch.setattr(
        run.PartialFile, "write", lambda *given: (os.truncate(source, whole_lines), real(*given))
    )
    assert "in.jsonl: was cut short" in refusal(*SCORE, source, "-o", "out.jsonl", "--workers", 1)
    assert not Path("out.jsonl").exists()


def test_a_second_run_is_refused_while_the_first_converts(here, monkeypatch):
    arguments, seen = (
        [*SCORE, write_jsonl("in.jsonl", ticket_rows(9)), "-o", "out.xlsx", "--force"],
        [],
    )

    def convert(*given, _real=xlsx.Writer.convert):
        seen.append(subprocess.run([COMMAND, *arguments], capture_output=True, text=True))
        _real(*given)

    monkeypatch.setattr(xlsx.Writer, "convert", convert)
    cli(*arguments)
    assert (seen[0].returncode, "another run is writing it" in seen[0].stderr) == (1, True)
    assert len(records("out.xlsx")) == 9


@pytest.mark.parametrize("rows", [1, 2000], ids=["in the archive", "in the sheet"])
def test_a_full_disk_in_a_workbook_gets_a_message(here, rows):
    write_jsonl("in.jsonl", ticket_rows(rows))
    full = subprocess.run(
        [COMMAND, *SCORE, "in.jsonl", "-o", "out.xlsx"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3000 + 150 * rows,) * 2),
    )
    assert (full.returncode, Path("out.xlsx").exists()) == (1, False)
    assert "Make room" in full.stderr
    assert "Traceback" not in full.stderr
