"""Google's and Azure's stores in their emulators, and the Hub in a fake. All are on loopback."""

import base64
import gzip
import json
import socket
import subprocess
from pathlib import Path

import pytest
from hub import REPOSITORY, Hub
from project import COMMAND, TICKETS, cli, python, ticket_rows, write_jsonl
from werkzeug.wrappers import Response

SCORE = ["score", "-m", str(TICKETS), "--workers", "1"]
NAMES = ["a.jsonl", "b.jsonl", "old/c.jsonl"]


@pytest.fixture
def files(store):
    """The shards of the folder `in`, where `whole` is that folder scored."""
    Path("in/old").mkdir(parents=True)
    for seed, name in enumerate(NAMES):
        write_jsonl(f"in/{name}", ticket_rows(50, seed))
    cli(*SCORE, "in", "-o", "whole/")
    return {name: Path("in", name).read_bytes() for name in NAMES}


def command(*arguments):
    """Each client reads its settings once, so each run is a process."""
    return subprocess.run([COMMAND, *SCORE, *arguments], capture_output=True, text=True)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def check_round_trip(scheme, set_up):
    put = f"import fsspec; fs = fsspec.filesystem('{scheme}'); {set_up}"
    python("-c", put + "".join(f"; fs.put_file('in/{each}', 'box/in/{each}')" for each in NAMES))
    done = command(f"{scheme}://box/in/", "-o", f"{scheme}://box/out/")
    assert done.returncode == 0, done.stderr
    python("-c", f"import fsspec; fsspec.filesystem('{scheme}').get('box/out/', 'out/', True)")
    assert scored("out") == scored("whole")


def scored(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*.*")}


@pytest.fixture
def google(monkeypatch):
    monkeypatch.setenv("FSSPEC_GS", json.dumps({"token": "anon", "project": "tests"}))
    monkeypatch.setenv("GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT", "false")  # which needs gRPC
    return lambda url: monkeypatch.setenv("STORAGE_EMULATOR_HOST", url)


def test_googles_emulator(files, google):
    from gcp_storage_emulator.server import create_server

    server = create_server("127.0.0.1", port := free_port(), in_memory=True, default_bucket="box")
    server.start()
    try:
        google(f"http://127.0.0.1:{port}")
        check_round_trip("gs", "pass")
    finally:
        server.stop()


def test_what_googles_emulator_lacks(files, store, google):
    """A bucket whose settings are closed, an object that is stored packed, and a refusal."""
    packed = gzip.compress(files["a.jsonl"])
    details = {"bucket": "box", "name": "a.jsonl", "size": str(len(packed)), "etag": "1"}

    def as_google(request):
        if request.path.endswith("/b/box") or "closed" in request.url:
            return Response(json.dumps({"error": {"message": "no"}}), 403)
        if request.args.get("alt") == "media":
            return Response(packed, headers={"Content-Encoding": "gzip"})
        if request.path.endswith("/o/a.jsonl"):
            return Response(json.dumps(details | {"contentEncoding": "gzip"}))
        if request.method == "POST":
            Path("sent").write_bytes(request.data)
            return Response(json.dumps(details))
        return Response("{}", 200 if request.path.endswith("/o") else 404)

    store.stand_in = as_google
    google(store.url)
    done = command("gs://box/a.jsonl", "-o", "gs://box/out.jsonl")
    assert done.returncode == 0, done.stderr
    assert Path("whole/a.jsonl").read_bytes() in Path("sent").read_bytes()
    assert "access is refused" in command("gs://box/closed.jsonl").stderr


def test_azures_emulator(files, monkeypatch):
    subprocess.run(
        ["npm", "install", "--silent", "--no-audit", "--prefix", "az", "azurite@3"], check=True
    )
    key, port = base64.b64encode(b"tests").decode(), free_port()
    monkeypatch.setenv("AZURITE_ACCOUNTS", f"tests:{key}")
    account = f"AccountName=tests;AccountKey={key};BlobEndpoint=http://127.0.0.1:{port}/tests"
    monkeypatch.setenv(
        "AZURE_STORAGE_CONNECTION_STRING", f"DefaultEndpointsProtocol=http;{account}"
    )
    flags = ["--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "--silent"]
    azurite = ["az/node_modules/.bin/azurite-blob", f"--blobPort={port}", *flags]
    with subprocess.Popen(azurite, stdout=subprocess.PIPE, text=True) as server:
        try:
            next(line for line in server.stdout if "listens" in line)
            markers = "fs.pipe_file('box/in/old', b''); fs.pipe_file('box/in', b'')"
            check_round_trip("az", f"fs.mkdir('box'); {markers}")
        finally:
            server.kill()


@pytest.mark.parametrize("root", [f"hf://models/{REPOSITORY}", f"hf://datasets/{REPOSITORY}"])
def test_the_hub_gets_few_requests_and_one_commit_for_all_the_shards(files, store, root):
    store.stand_in = hub = Hub({f"in/{name}": content for name, content in files.items()})
    done = command(f"{root}/in", "-o", f"{root}/out/")
    assert done.returncode == 0, done.stderr
    written = {Path(name[4:]): data for name, data in hub.files.items() if name.startswith("out/")}
    assert written == scored("whole")
    assert hub.commits == 2  # the second takes the run's progress away
    assert sum("/tree/main/in" in path for _, path in store.requests) <= 2
    assert sum("/resolve/" in path for _, path in store.requests) <= 2 * len(NAMES)


def test_a_file_that_comes_to_the_hub_at_the_last_moment_stays(files, store):
    hub = Hub({"README.md": b""})

    def forestall(request):
        if "/commit/" in request.path and not hub.commits:
            hub.files["out.jsonl"], hub.commits = b"another's", 1
        return hub(request)

    store.stand_in = forestall
    assert "kept as" in command("in/a.jsonl", "-o", f"hf://{REPOSITORY}/out.jsonl").stderr
    assert hub.files["out.jsonl"] == b"another's"
    assert hub.files["out-2.jsonl"] == Path("whole/a.jsonl").read_bytes()
