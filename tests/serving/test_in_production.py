"""Several models, several workers, swapping a model under load, and what is counted."""

import json
import os
import signal
import threading
import time
from collections import Counter
from pathlib import Path

import httpx
import pytest
from http_server import serving
from project import PRICES, STRICT, TICKETS, TYPED, altered, refusal, vague_rows
from prometheus_client.parser import text_string_to_metric_families

import textcnn
from textcnn.model import engine_of
from textcnn.serving.metrics import MOST_LABELS, Metrics
from textcnn.serving.models import Served

TEXT = "my card was charged twice"


def digest_of(source):
    return engine_of(textcnn.load(source)).file.digest


def samples(text, name):
    families = text_string_to_metric_families(text)
    found = (each for family in families for each in family.samples if each.name == name)
    return {tuple(value for _, value in sorted(it.labels.items())): it.value for it in found}


def counted(server, name):
    return samples(server.client.get("/metrics").text, f"textcnn_{name}")


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_each_model_is_under_its_name_and_counts_add_up_over_workers():
    texts = [*(row["text"] for row in vague_rows(40)), " "]
    with serving(STRICT, "-m", PRICES, "--workers", 2) as server:
        for text in texts:  # each on a new connection, which either worker may take
            answer = server.client.post(
                "/strict", json={"inputs": text}, headers={"connection": "close"}
            )
            assert answer.headers["x-model-digest"] == digest_of(STRICT)
        assert server.client.post("/prices", json={"inputs": TEXT}).json()[0][0]["label"] == "value"
        assert "/prices" in server.client.post("/", json={"inputs": TEXT}).json()["error"]
        digests = {"strict": digest_of(STRICT), "prices": digest_of(PRICES)}
        assert server.client.get("/health").json()["models"] == digests
        assert set(counted(server, "model_info")) == {(it, name) for name, it in digests.items()}
        labels = Counter(textcnn.load(STRICT).predict(texts[:-1]))
        assert counted(server, "answers_total") == {(it, "strict"): labels[it] for it in labels}
        assert counted(server, "unanswered_total")["strict",] == 1
        assert counted(server, "best_score_count")["strict",] == len(texts)
        server.terminate()
        assert server.wait(30) == 0


def test_two_models_of_one_name_are_refused():
    assert "two models are named" in refusal("serve", "-m", STRICT, "-m", STRICT)


def with_wrong_probes(path):
    probes = json.loads(engine_of(textcnn.load(path)).file.members["probes.json"])
    probes[0]["probabilities"] = [0.5] * len(probes[0]["probabilities"])
    return altered(path, {"probes.json": json.dumps(probes)})


@pytest.mark.parametrize("flags", [("--reload",), ("--workers", 2)], ids=["reload", "SIGHUP"])
def test_a_swap_fails_no_request_and_a_bad_file_leaves_the_old_model(here, flags):
    scores = {digest_of(each): textcnn.load(each).classify(TEXT).score for each in (TICKETS, TYPED)}
    files = [
        TYPED.read_bytes(),
        b"PK\x03\x04 cut",
        with_wrong_probes(TICKETS),
        TICKETS.read_bytes(),
    ]
    Path("live.textcnn").write_bytes(TICKETS.read_bytes())
    answers, is_done = [], threading.Event()

    def keep_asking(url):
        with httpx.Client(trust_env=False) as client:
            while not is_done.wait(0.01):
                answers.append(None)
                answers[-1] = client.post(url, json={"inputs": TEXT})

    with serving("live.textcnn", *flags) as server:
        server.client.get("/health")
        (load := threading.Thread(target=keep_asking, args=[server.url])).start()
        try:
            for swaps, (file, due) in enumerate(
                zip(files, [TYPED] * 3 + [TICKETS], strict=True), 1
            ):
                Path("next").write_bytes(file)
                os.replace("next", "live.textcnn")
                if "--reload" not in flags:
                    server.send_signal(signal.SIGHUP)
                until(lambda swaps=swaps: sum(counted(server, "reloads_total").values()) == swaps)
                assert server.client.get("/health").json()["digest"] == digest_of(due)
        finally:
            is_done.set()
            load.join()
        assert counted(server, "reloads_total") == {("live", "loaded"): 2, ("live", "failed"): 2}
    seen = {(it.headers["x-model-digest"], it.json()[0][0]["score"]) for it in answers}
    assert (digest_of(TYPED), scores[digest_of(TYPED)]) in seen
    assert seen <= scores.items()


def test_a_worker_that_dies_is_replaced_and_none_outlives_the_server():
    with serving(STRICT, "--workers", 2) as server:
        children = Path(f"/proc/{server.pid}/task/{server.pid}/children")
        if not children.exists():
            pytest.skip("this system does not list a process's children")
        until(lambda: len(children.read_text().split()) == 2)
        os.kill(int(children.read_text().split()[0]), signal.SIGKILL)
        assert b"starting another" in server.stdout.readline()
        assert server.client.post("/", json={"inputs": TEXT}).status_code == 200
        server.kill()
        assert server.stdout.read() == b""  # which ends once no worker holds it


def test_an_input_may_be_an_object_with_the_models_columns(here):
    Path("two.textcnn").write_bytes(altered(TICKETS, text_columns=["subject", "body"]))
    with serving("two.textcnn") as server:

        def ask(inputs):
            return server.client.post("/", json={"inputs": inputs}).json()

        objects = [{"id": 7, "body": "late", "subject": "parcel"}, "bill", {"body": "password"}]
        assert ask(objects) == ask(["parcel\nlate", "bill", "password"])
        assert ask({"body": "password"}) == ask("password")
        assert 'reads "subject", "body"' in ask({"id": 7, "words": "late"})["error"]
        assert "position 1" in ask(["a", {"body": ["late"]}])["error"]


def test_thousands_of_labels_are_counted_in_a_bounded_number_of_series():
    metrics = Metrics({"many": Served(engine_of(textcnn.load(STRICT)))})
    metrics.of_models["many"].add([[f"label {at}"] for at in range(3000)], [0.5] * 3000)
    answers = samples(metrics.text().decode(), "textcnn_answers_total")
    assert (len(answers), sum(answers.values())) == (MOST_LABELS + 1, 3000)
