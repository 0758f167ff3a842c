"""The installed `textcnn serve`, on a port of loopback."""

import json
import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from http_server import serving
from project import PRICES, STRICT, cli, python, refusal, vague_rows

import textcnn
from textcnn.serving.connections import MAX_CONNECTIONS, MAX_HEAD_BYTES
from textcnn.serving.requests import MAX_BODY_BYTES, MAX_TEXTS

MODEL = textcnn.load(STRICT)
TEXT = "my card was charged twice"


@pytest.fixture(scope="module")
def server():
    with serving(STRICT) as process:
        yield process


def ask(server, inputs, **parameters):
    return server.client.post("/", json={"inputs": inputs, "parameters": parameters})


def begin_request(server, header):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=30)
    connection.sendall(f"POST / HTTP/1.1\r\nHost: here\r\n{header}\r\n\r\n".encode())
    return connection


def test_hugging_faces_client_gets_the_models_scores(server):
    code = f"""
import json, os
os.environ |= {{"HF_HUB_OFFLINE": "0", "NO_PROXY": "127.0.0.1", "HF_ENDPOINT": {server.url!r}}}
from huggingface_hub import InferenceClient
answer = InferenceClient({server.url!r}).text_classification({TEXT!r}, top_k=2)
print(json.dumps({{each.label: each.score for each in answer}}))
"""
    best_two = dict(list(MODEL.classify(TEXT).scores.items())[:2])
    assert json.loads(python("-c", code).stdout) == pytest.approx(best_two)


@pytest.mark.parametrize("count", [0, 40, 1000])
def test_many_texts_are_ranked_and_decided_as_the_model_does(server, count):
    texts = [row["text"] for row in vague_rows(count)]
    for ranked, expected in zip(ask(server, texts).json(), MODEL.classify(texts), strict=True):
        assert [(each["label"], each["score"]) for each in ranked] == list(expected.scores.items())
        assert [each["label"] for each in ranked if each["chosen"]] == expected.labels


def test_explanations_and_other_functions_on_request(server):
    [[best, second, _]] = ask(server, TEXT, explain=True).json()
    [phrase] = MODEL.explain(TEXT, label=best["label"]).phrases(1)
    assert best["phrases"][0]["text"] == TEXT[phrase.start : phrase.end]
    assert "phrases" not in second
    scores = {
        function: ask(server, TEXT, function_to_apply=function).json()[0][0]["score"]
        for function in ("none", "softmax", "sigmoid")
    }
    logit = MODEL.explain(TEXT, label=best["label"]).logit
    expected = {"none": logit, "softmax": best["score"], "sigmoid": 1 / (1 + 2.718282**-logit)}
    assert scores == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        (b"plain words", 400, "Invalid JSON"),
        (b'{"inputs": "\xff"}', 400, "Invalid JSON"),
        (b"[" * 5000, 400, "Invalid JSON"),
        ({"text": "a"}, 400, "inputs: Field required"),
        ({"inputs": ["a", 7]}, 400, "inputs.1: Input should be a valid string"),
        ({"inputs": "a", "parameters": {"top_k": 0}}, 400, "parameters.top_k"),
        ({"inputs": "a", "parameters": {"topk": 1}}, 400, "parameters.topk"),
        ({"inputs": [""] * (MAX_TEXTS + 1)}, 413, "Send fewer"),
        ({"inputs": [""] * 101, "parameters": {"explain": True}}, 413, "explanations"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_is_told_its_cause(server, body, status, message):
    response = server.client.post(
        "/", content=body if isinstance(body, bytes) else json.dumps(body)
    )
    assert (response.status_code, message in response.json()["error"]) == (status, True)


def test_a_large_body_is_refused_before_it_ends(server):
    with begin_request(server, f"Content-Length: {MAX_BODY_BYTES + 1}") as connection:
        assert b" 413 " in connection.recv(100)
    with begin_request(server, "Transfer-Encoding: chunked") as connection:
        connection.sendall(b"%x\r\n%s\r\n" % (MAX_BODY_BYTES + 1, b" " * (MAX_BODY_BYTES + 1)))
        assert b" 413 " in connection.recv(100)


def test_health_metrics_and_the_openapi_page(server):
    def texts_counted():
        return float(re.search(r"^textcnn_texts_total (.*)", get("/metrics").text, re.M)[1])

    get, described = server.client.get, json.loads(cli("info", "-m", STRICT, "--json").stdout)
    assert get("/health").json() == {
        "status": "ok",
        "name": "strict",
        "digest": described["digest"],
    }
    before = texts_counted()
    ask(server, ["a", "b"])
    assert texts_counted() == before + 2
    assert "openapi.json" in get("/docs").text
    assert not re.search("https?:|src=", get("/docs").text)
    assert "default-src 'none'" in get("/docs").headers["content-security-policy"]
    assert "top_k" in json.dumps(get("/openapi.json").json()["paths"]["/"]["post"]["requestBody"])


def test_health_answers_while_a_request_is_being_scored(monkeypatch):
    from threading import Event

    from fastapi.testclient import TestClient

    from textcnn.inference.engine import load_engine
    from textcnn.serving.app import make_app
    from textcnn.serving.metrics import Metrics
    from textcnn.serving.models import Served

    engine, scoring, may_end = load_engine(STRICT), Event(), Event()

    def held_up(*arguments, real=engine.score):
        scoring.set()
        assert may_end.wait(30)
        return real(*arguments)

    monkeypatch.setattr(engine, "score", held_up)
    served = {"strict": Served(engine)}
    with TestClient(make_app(served, Metrics(served))) as client, ThreadPoolExecutor() as pool:
        long_request = pool.submit(client.post, "/", json={"inputs": "word " * 10_000})
        assert scoring.wait(30)
        assert client.get("/health").status_code == 200
        may_end.set()
        assert long_request.result().status_code == 200


def test_on_sigterm_it_finishes_what_it_has_and_it_never_logs_a_text():
    body = b'{"inputs": "the room was superb, secret"}'
    with serving(PRICES) as process:
        process.client.post("/?secret", content=b"secret")
        with begin_request(process, f"Content-Length: {len(body)}\r\nExpect: 100-continue") as link:
            assert b" 100 " in link.recv(100)
            process.terminate()
            time.sleep(0.5)
            link.sendall(body)
            answer = link.makefile("rb").read()
        [[value]] = json.loads(answer.split(b"\r\n\r\n")[1])
        [expected] = textcnn.load(PRICES).predict([json.loads(body)["inputs"]])
        assert (value["label"], value["score"]) == ("value", expected)
        assert (process.wait(30), process.stdout.read()) == (0, b"")


def test_a_port_in_use_is_named(server):
    assert "Choose another --host or --port" in refusal("serve", "--port", server.port)


def test_the_pipelines_options_work_and_half_an_emoji_is_a_text(server):
    assert ask(server, TEXT, truncation=True).status_code == 200
    assert len(ask(server, TEXT, return_all_scores=False).json()[0]) == 1
    raw = server.client.post("/", json={"inputs": TEXT, "raw_scores": True}).json()
    assert raw == ask(server, TEXT, function_to_apply="none").json()
    assert len(server.client.post("/", content=rb'{"inputs": ["a \ud83d", "b"]}').json()) == 2


def test_the_models_answer_is_there_whatever_top_k(server):
    texts = [row["text"] for row in vague_rows(1000)]
    predictions = MODEL.classify(texts)
    assert any(each.label not in (None, next(iter(each.scores))) for each in predictions)
    for ranked, expected in zip(ask(server, texts, top_k=1).json(), predictions, strict=True):
        assert [each["label"] for each in ranked if each["chosen"]] == expected.labels


def test_a_million_items_that_are_no_texts_get_one_short_answer(server):
    response = server.client.post("/", content=b'{"inputs": [' + b"1," * 10**6 + b"1]}")
    assert response.status_code in (400, 413)
    assert len(response.content) < 300


def test_a_stalled_request_is_timed_out_and_does_not_spoil_the_stop():
    with serving(STRICT) as process, begin_request(process, "Content-Length: 99") as stalled:
        time.sleep(0.5)
        process.terminate()
        assert b" 408 " in stalled.recv(100)
        assert (process.wait(30), process.stdout.read()) == (0, b"")


def test_one_connection_too_many_is_told_the_limit():
    with serving(STRICT) as process, ExitStack() as stack:
        for _ in range(MAX_CONNECTIONS + 1):
            last = stack.enter_context(socket.create_connection(("127.0.0.1", process.port), 30))
        assert b" 503 " in last.recv(100)


def test_a_blank_text_has_no_answer(server):
    [labels] = ask(server, " ").json()
    assert [each["chosen"] for each in labels] == [False] * 3


def test_headers_have_a_limit_and_a_body_does_not_count_towards_it(server):
    with begin_request(server, f"X-Padding: {'x' * MAX_HEAD_BYTES}") as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 431")
    for _ in range(3):
        padding = {"X-Padding": "x" * (MAX_HEAD_BYTES // 2)}
        text = "my bill " * MAX_HEAD_BYTES
        assert server.client.post("/", json={"inputs": text}, headers=padding).status_code == 200
