"""`score --ask` against `transformers serve`, with a real chat model."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from project import TICKETS, cli, read_jsonl, write_jsonl

CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def endpoint():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    program = Path(sys.executable).with_name("transformers")
    command = [
        program,
        "serve",
        CHAT_MODEL,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--device",
        "cpu",
    ]
    settings = os.environ | {"HF_HUB_OFFLINE": "0", "HF_HUB_DISABLE_TELEMETRY": "1"}
    with subprocess.Popen(command, env=settings) as server:
        try:
            while socket.socket().connect_ex(("127.0.0.1", port)):
                assert server.poll() is None
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def test_its_replies_become_labels_of_the_list_or_are_counted(here, endpoint):
    write_jsonl(
        "texts.jsonl", [{"text": it} for it in ("I was charged twice", "My parcel is late")]
    )
    flags = ("-m", TICKETS, "--min-score", 1, "--ask", CHAT_MODEL, "--endpoint", endpoint)
    said = cli("score", "texts.jsonl", *flags, "-o", "out.jsonl").stderr
    labels = [row["chat_label"] for row in read_jsonl("out.jsonl")]
    assert set(labels) <= {"billing", "delivery", "login", "other", None}
    assert f"2 call(s), of which {labels.count(None)} got a refusal" in said
    assert "; 0 tokens in" not in said
