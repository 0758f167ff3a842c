"""Web servers that misbehave. Bytes are joined or skipped only where they are proved the same."""

import json
import socket
import threading
import time
from pathlib import Path

import pytest
from object_store import dropped
from project import TICKETS, cli, read_jsonl, refusal
from werkzeug.wrappers import Response

from textcnn.scoring import run
from textcnn.storage.remote import failures

SCORE = ["score", "-m", TICKETS, "-o", "out.jsonl", "--workers", 1]


def body_of(numbers):
    return "".join(json.dumps({"text": f"row {at:05}"}) + "\n" for at in numbers).encode()


BODY, OTHER = body_of(range(6000)), body_of(range(5999, -1, -1))


def serve(store, answer, head=None):
    """`answer` gets the request, and how many GETs came before it."""
    gets = []

    def stand_in(request):
        if request.method == "HEAD":
            return head or answer(request, 0)
        gets.append(request)
        return answer(request, len(gets) - 1)

    store.stand_in = stand_in
    return f"{store.url}/rows.jsonl"


def scored_texts():
    return body_of(int(row["text"][4:]) for row in read_jsonl("out.jsonl"))


def test_a_length_of_0_for_head_is_not_believed(store):
    cli(*SCORE, serve(store, lambda *_: Response(BODY), head=Response(b"")))
    assert scored_texts() == BODY


@pytest.mark.parametrize("headers", [{}, {"ETag": 'W/"weak"'}])
@pytest.mark.parametrize("later", [BODY, OTHER], ids=["the same", "another"])
def test_without_a_validator_only_the_same_bytes_are_joined(store, later, headers):
    def answer(request, before):
        if not before:
            return dropped(Response(BODY, headers=headers))
        return Response(later, headers=headers).make_conditional(request, True, len(later))

    if later is BODY:
        cli(*SCORE, serve(store, answer))
        assert scored_texts() == BODY
    else:
        assert "rewritten" in refusal(*SCORE, serve(store, answer))
        assert not Path("out.jsonl").exists()


def test_a_part_that_stops_short_is_not_the_end(store):
    def answer(request, _):
        if not request.range:
            return dropped(Response(BODY, headers={"ETag": '"1"'}))
        start = request.range.ranges[0][0]
        part = BODY[start : start + 5000]
        place = f"bytes {start}-{start + len(part) - 1}/{len(BODY)}"
        return Response(part, 206, {"ETag": '"1"', "Content-Range": place})

    cli(*SCORE, serve(store, answer))
    assert scored_texts() == BODY


def test_a_time_that_is_stamped_on_each_reply_is_no_change(store):
    def answer(_, before):
        response = Response(BODY)
        response.last_modified = time.time() + 2 * before - 5
        return response if before else dropped(response)

    cli(*SCORE, serve(store, answer))
    assert scored_texts() == BODY


def test_a_body_without_a_length_is_said_to_be_unchecked(store):
    def reply(listener):
        for _ in range(3):  # HEAD, a GET for the size, and the download
            with listener.accept()[0] as connection:
                is_head = connection.recv(1 << 16).startswith(b"HEAD")
                connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n" + body_of(range(5)) * (not is_head))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=reply, args=[listener], daemon=True).start()
        said = cli(*SCORE, f"http://127.0.0.1:{listener.getsockname()[1]}/rows.jsonl").stderr
    assert "could not be checked" in said


@pytest.mark.parametrize("has_validator", [True, False])
def test_resuming_mixes_no_two_bodies(store, monkeypatch, has_validator):
    monkeypatch.setattr(run, "_SECONDS_BETWEEN_CHECKPOINTS", -1)
    headers, broken = {"ETag": '"1"'} if has_validator else {}, BODY[:-3] + b"..\n"
    url = serve(store, lambda *_: Response(broken, headers=headers))
    refusal(*SCORE, f"{url}?day=mon", "--resume")
    assert b"mon" not in Path(".out.jsonl.progress").read_bytes()
    serve(store, lambda *_: Response(OTHER, headers=headers))
    if has_validator:
        assert "the input changed" in refusal(*SCORE, f"{url}?day=tue", "--resume")
    else:
        assert "starts again" in cli(*SCORE, f"{url}?day=mon", "--resume").stderr
        assert scored_texts() == OTHER


def test_a_server_is_left_alone_for_as_long_as_it_asks(store, monkeypatch):
    pauses = []
    monkeypatch.setattr(failures.time, "sleep", pauses.append)
    busy = Response(status=429, headers={"Retry-After": "30"})
    url = serve(store, lambda _, before: Response(BODY) if before else busy, head=Response(BODY))
    assert "waiting for 30 s" in cli(*SCORE, url).stderr
    assert 30 in pauses


def test_a_loop_of_redirects_is_named(store):
    url = serve(store, lambda asked, _: Response(status=302, headers={"Location": asked.url}))
    assert "redirects without end" in refusal(*SCORE, url)
