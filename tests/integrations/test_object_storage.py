"""Inputs, outputs and models behind URLs, against servers on loopback."""

import gzip
import itertools
import json
import re
import shutil
import subprocess
import threading
import time
from pathlib import Path

import pandas
import pytest
import s3fs
from object_store import COMMIT, dropped, shortened
from project import COMMAND, TICKETS, cli, python, refusal, ticket_rows, write_jsonl
from werkzeug.wrappers import Response

import textcnn

SCORE = ["score", "-m", str(TICKETS)]
SECRET = "hush-hush"
_buckets = (f"bucket-{number}" for number in itertools.count())


@pytest.fixture
def s3(store):
    return s3fs.S3FileSystem(skip_instance_cache=True, use_listings_cache=False)


@pytest.fixture
def bucket(s3):
    """It has the folder `in`, as the working folder does, where `whole` is that folder scored."""
    Path("in/year=2020").mkdir(parents=True)
    write_jsonl("in/a.jsonl", ticket_rows(3000))
    Path("in/b.jsonl.gz").write_bytes(gzip.compress(Path("in/a.jsonl").read_bytes()))
    pandas.DataFrame(ticket_rows(3000, 1)).to_parquet("in/year=2020/c.parquet", row_group_size=500)
    pandas.DataFrame(ticket_rows(500, 2)).to_csv("in/d.csv", index=False)
    Path("in/_SUCCESS").touch()
    cli(*SCORE, "in", "-o", "whole/", "--workers", 1)
    s3.mkdir(name := next(_buckets))
    s3.put("in/", f"{name}/in/", recursive=True)
    return f"s3://{name}"


def local(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def remote(s3, folder):
    prefix = folder.removeprefix("s3://") + "/"
    return {name.removeprefix(prefix): s3.cat_file(name) for name in s3.find(folder)}


def rows_of(*inputs):
    cli(*SCORE, *inputs, "-o", "rows.jsonl", "--force", "--workers", 1)
    return Path("rows.jsonl").read_bytes()


def test_a_remote_folder_gives_the_files_that_a_local_one_does(s3, bucket):
    s3.put_file(str(TICKETS), f"{bucket}/tickets.textcnn")
    arguments = ["score", f"{bucket}/in", "-m", f"{bucket}/tickets.textcnn", "-o", f"{bucket}/out"]
    subprocess.run([COMMAND, *arguments, "--workers", "2"], check=True)
    assert remote(s3, f"{bucket}/out") == local("whole")
    assert not local("cache")
    assert "already exists" in refusal(*arguments)
    assert "also an input" in refusal(*SCORE, f"{bucket}/in", "-o", f"{bucket}/in/", "--force")


def test_a_pattern_picks_files_and_an_earlier_output_is_no_input(s3, bucket):
    assert rows_of(f"{bucket}/in/*.jsonl*") == rows_of("in/a.jsonl", "in/b.jsonl.gz")
    for _ in range(2):
        cli(*SCORE, f"{bucket}/in", "-o", f"{bucket}/in/scored/", "--force", "--workers", 1)
    assert remote(s3, f"{bucket}/in/scored") == local("whole")


def test_a_listing_of_several_pages_is_read_to_its_end(s3, bucket, store, monkeypatch):
    monkeypatch.setenv("MOTO_S3_DEFAULT_MAX_KEYS", "2")
    store.requests.clear()
    assert rows_of(f"{bucket}/in/") == rows_of("in")
    assert store.requests.count(("GET", f"/{bucket[5:]}")) >= 3  # five files, two to a page


@pytest.mark.parametrize("spoil", [dropped, shortened])
def test_a_spoiled_answer_is_asked_for_again(bucket, store, spoil):
    spoiled = set()

    def once_for_each(request, response):
        asked = request.path, request.headers.get("Range")
        if response.status_code != 206 or asked in spoiled:
            return response
        spoiled.add(asked)
        return spoil(response)

    store.fault = once_for_each
    assert rows_of(f"{bucket}/in") == rows_of("in")
    assert len(spoiled) > 4


def test_a_read_that_stays_short_is_no_end_of_file(s3, bucket, store):
    store.fault = lambda _, answer: shortened(answer) if answer.status_code == 206 else answer
    assert "keeps failing" in refusal(*SCORE, f"{bucket}/in/a.jsonl", "-o", f"{bucket}/out.jsonl")
    assert not s3.exists(f"{bucket}/out.jsonl")


def test_an_input_that_is_replaced_meanwhile_is_refused(s3, bucket, store):
    def replace_it(request, response):
        if response.status_code == 206:
            store.reset()
            s3.pipe_file(request.path, Path("in/a.jsonl").read_bytes().replace(b"my", b"ME"))
        return response

    store.fault = replace_it
    assert "rewritten" in refusal(*SCORE, f"{bucket}/in/a.jsonl", "-o", "out.jsonl")
    assert not Path("out.jsonl").exists()


def wait_for_progress(s3, folder, *, shards):
    for _ in range(1200):
        progress = remote(s3, folder).get(".textcnn.progress")
        if progress and json.loads(progress)["input"] + 1 == shards:
            return
        time.sleep(0.05)
    raise TimeoutError


@pytest.mark.parametrize("on_another_machine", [False, True])
def test_a_killed_run_shows_only_whole_shards_and_resumes_after_them(
    s3, bucket, store, on_another_machine
):
    command = [COMMAND, *SCORE, f"{bucket}/in", "-o", f"{bucket}/out/", "--resume"]
    has_come, is_killed = threading.Event(), threading.Event()

    def stall_at_the_last(request, response):
        if request.path.endswith("in/year=2020/c.parquet") and request.method == "GET":
            has_come.set()
            is_killed.wait()
        return response

    store.fault = stall_at_the_last
    with subprocess.Popen([*command, "--workers", "1"]) as run:
        assert has_come.wait(120)
        wait_for_progress(s3, f"{bucket}/out", shards=2)
        run.kill()
    is_killed.set()
    shown = remote(s3, f"{bucket}/out")
    progress = shown.pop(".textcnn.progress")
    assert shown == {name: local("whole")[name] for name in ("a.jsonl", "b.jsonl.gz")}
    assert SECRET.encode() not in progress + b"".join(local("cache").values())

    if on_another_machine:
        shutil.rmtree("cache")
    store.reset()
    subprocess.run(command, check=True)
    written = {Path(path).name for method, path in store.requests if method == "PUT"}
    assert written == {"d.csv", "c.parquet", ".textcnn.progress"}
    assert remote(s3, f"{bucket}/out") == local("whole")


def test_rows_set_aside_on_a_lost_machine_are_found_again(s3, bucket, store):
    s3.pipe_file(f"{bucket}/in/0.jsonl", b'{"text": "my bill"}\nbroken\n')
    arguments = [*SCORE, f"{bucket}/in", "-o", f"{bucket}/out/", "--resume", "--workers", 1]
    arguments += ["--rejects", f"{bucket}/bad.jsonl"]
    store.fault = lambda asked, answer: (
        Response(status=403) if asked.method == "GET" and "in/d.csv" in asked.path else answer
    )
    refusal(*arguments)
    shutil.rmtree("cache")
    store.reset()
    cli(*arguments)
    assert json.loads(s3.cat_file(f"{bucket}/bad.jsonl"))["content"] == "broken"


def test_an_upload_that_breaks_off_leaves_no_object_and_is_resumed(s3, bucket, store):
    write_jsonl("large.jsonl", [{"text": "my bill", "more": "x" * (1 << 20)}] * 20)
    arguments = [*SCORE, "large.jsonl", "-o", f"{bucket}/out.jsonl", "--resume", "--workers", 1]
    store.fault = lambda asked, answer: (
        Response(status=403) if asked.args.get("partNumber") == "2" else answer
    )
    assert "access is refused" in refusal(*arguments)
    assert not s3.exists(f"{bucket}/out.jsonl")
    store.reset()
    cli(*arguments)
    assert s3.cat_file(f"{bucket}/out.jsonl") == rows_of("large.jsonl")


def test_a_shard_whose_upload_failed_still_replaces_the_old_one(s3, bucket, store):
    s3.pipe_file(f"{bucket}/out/a.jsonl", b"old")
    arguments = [*SCORE, f"{bucket}/in", "-o", f"{bucket}/out/", "--force", "--resume"]

    def refuse_it(request, response):
        if (request.method, Path(request.path).name) != ("PUT", "a.jsonl"):
            return response
        store.reset()
        s3.pipe_file(request.path, b"old")
        return Response(status=403)

    store.fault = refuse_it
    assert "access is refused" in refusal(*arguments, "--workers", 1)
    cli(*arguments, "--workers", 1)
    assert remote(s3, f"{bucket}/out") == local("whole")
    assert not local("cache")


def test_jobs_share_a_remote_folder(s3, bucket):
    for number in (1, 2, 3):
        cli(
            *SCORE, f"{bucket}/in", "-o", f"{bucket}/out/", "--shard", f"{number}/3", "--workers", 1
        )
    assert remote(s3, f"{bucket}/out") == local("whole")


def test_what_is_missing_or_refused_is_named(bucket, store):
    assert f"{bucket}/none: no such file or folder" in refusal(*SCORE, f"{bucket}/none")
    assert "s3://nowhere: it is not there" in refusal(*SCORE, "in", "-o", "s3://nowhere/out/")
    with pytest.raises(textcnn.TextCNNError, match="it is not there"):
        textcnn.load(f"{bucket}/none.textcnn")
    store.fault = lambda *_: Response(status=403)
    assert "access is refused. Check the AWS_" in refusal(*SCORE, f"{bucket}/in/a.jsonl")


def test_the_other_commands_read_and_write_urls(s3, bucket):
    data, model = f"{bucket}/in/d.csv", f"{bucket}/models/m.textcnn"
    cli("train", data, "-o", model, "--from", TICKETS.with_suffix(".pt"))
    cli("export", f"{bucket}/models/m.pt", "-o", f"{bucket}/models/again.textcnn")
    report = cli("evaluate", data, "-m", model, "-o", f"{bucket}/models/report.html", "--json")
    assert json.loads(report.stdout)["accuracy"] > 0.9
    assert set(remote(s3, f"{bucket}/models")) == {
        "m.textcnn",
        "m.pt",
        "again.textcnn",
        "report.html",
    }
    assert not local("cache")


@pytest.mark.parametrize("gives_ranges", [True, False])
@pytest.mark.parametrize("name", ["a.jsonl", "year=2020/c.parquet"])
def test_a_download_goes_on_after_a_drop(bucket, store, name, gives_ranges):
    store.pages[f"/web/{name}"], store.gives_ranges = Path("in", name).read_bytes(), gives_ranges
    drops = [dropped, dropped]
    store.fault = lambda asked, answer: (
        drops.pop()(answer) if drops and asked.method == "GET" else answer
    )
    assert rows_of(f"{store.url}/web/{name}?signature={SECRET}") == rows_of(f"in/{name}")
    assert not drops


@pytest.mark.parametrize(
    ("status", "words"),
    [(200, "not valid JSON"), (403, "refused"), (404, "no such"), (500, "HTTP 500")],
)
def test_a_links_secrets_stay_out_of_messages_and_files(store, status, words):
    store.pages["/web/a.jsonl"] = b'{"text": "my bill"}\nbroken\n'
    store.fault = lambda _, answer: answer if status == 200 else Response(status=status)
    url = store.url.replace("//", f"//me:{SECRET}@") + f"/web/a.jsonl?token={SECRET}"
    message = refusal(*SCORE, url, "-o", "out.jsonl")
    assert words in message
    assert f"{store.url}/web/a.jsonl" in message
    assert SECRET not in message
    if status == 200:
        cli(*SCORE, url, "-o", "out.jsonl", "--rejects", "bad.jsonl")
        assert SECRET.encode() not in b"".join(local(".").values())


def test_a_model_of_the_hub_comes_from_its_cache_the_second_time(store):
    for revision in ("v1", COMMIT):
        store.pages[f"/team/models/resolve/{revision}/new/m.textcnn"] = TICKETS.read_bytes()
    code = "import textcnn; print(textcnn.load('hf://team/models@{}/new/m.textcnn').classes_)"
    assert "billing" in python("-c", code.format("v1")).stdout
    store.reset()
    assert "billing" in python("-c", code.format(COMMIT)).stdout
    assert not store.requests
    missing = [COMMAND, "info", "-m", "hf://team/models/none.textcnn"]
    assert "it is not there" in subprocess.run(missing, capture_output=True, text=True).stderr


def test_an_empty_object_that_marks_a_folder_is_no_file(s3, bucket):
    for marker in ("in", "in/year=2020"):
        s3.pipe_file(f"{bucket}/{marker}", b"")
    assert rows_of(f"{bucket}/in/") == rows_of(f"{bucket}/in") == rows_of("in")


def test_a_pattern_takes_the_folders_that_it_matches_and_a_name_comes_before_it(s3, bucket):
    assert rows_of(f"{bucket}/in/*") == rows_of("in")
    s3.put_file("in/a.jsonl", f"{bucket}/br[1]/a.jsonl")
    assert rows_of(f"{bucket}/br[1]/") == rows_of("in/a.jsonl")


def test_a_store_that_ignores_ranges_is_told_from_a_bad_connection(bucket, store):
    whole = Path("in/a.jsonl").read_bytes()
    store.fault = lambda _, answer: Response(whole) if answer.status_code == 206 else answer
    assert "ignores Range" in refusal(*SCORE, f"{bucket}/in/a.jsonl")


@pytest.mark.parametrize("output", ["out.jsonl", "out/"])
def test_a_key_that_another_job_writes_at_the_last_moment_stays(s3, bucket, store, output):
    key = f"{bucket}/{output}" + "a.jsonl" * output.endswith("/")

    def forestall(request):
        if request.method == "PUT":
            store.reset()
            s3.pipe_file(key, b"another's")

    store.stand_in = forestall
    said = refusal(*SCORE, "in/a.jsonl", "-o", f"{bucket}/{output}", "--workers", 1)
    assert s3.cat_file(key) == b"another's"
    kept = re.search(r"kept as (.*?)\. ", said)[1]
    assert (s3.cat_file(kept) if "://" in kept else Path(kept).read_bytes()) == rows_of(
        "in/a.jsonl"
    )
