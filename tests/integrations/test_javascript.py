import random
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from node_package import compare_with_python, install_tarball, node
from playwright.sync_api import expect
from project import EXAMPLES, SHIPPED, TAGS, TICKETS, altered, tag_rows

import textcnn

_chance = random.Random(0)
ALPHABET = "abc de'!ΣςİßéeＡﬁ…好ｶﾞ한👍\u0301\u200b\xa0\x85\x00\n"
TEXTS = [row["text"] for row in tag_rows(30)]
TEXTS += ["".join(_chance.choices(ALPHABET, k=size)) for size in range(0, 300, 3)]
TEXTS += ["constructor __proto__", "\ud800", " ".join(TEXTS) * 3, "a " * 4094, "a " * 4096]


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    install_tarball(folder, "typescript@5")
    return folder


@pytest.mark.parametrize("path", [SHIPPED, TICKETS, TAGS])
def test_node_gives_pythons_ids_labels_and_scores(app, path):
    result = compare_with_python(app, path, TEXTS)
    assert (result["verified"], result["other_ids"], result["other_labels"]) == (True, 0, 0)
    assert result["max_difference"] < 1e-4


def test_options_and_errors(app, tickets):
    whole = TICKETS.read_bytes()
    files = {
        "not a textcnn model": b"text",
        "Upgrade": altered(TICKETS, format_version=3),
        "truncated or damaged": whole[:5000],
        "bad checksum": whole.replace(whole[14:18], b"\0\0\0\0"),
    }
    code = """
    const reason = (call) => call.then(() => "", (e) => e instanceof TextCNNError && e.message);
    const model = await load(readFileSync(input.model));
    const huge = "好".repeat(6e6);
    print({
      refused: (await model.classify("zzz", { minScore: 0.99 })).label,
      cut: (await model.classify(input.text, { maxTokens: 3 })).score,
      texts: [await reason(model.classify(["a", 7])), await reason(model.classify(huge))],
      files: await Promise.all(input.files.map((bytes) => reason(load(Uint8Array.from(bytes))))),
    });
    """
    result = node(app, code, model=TICKETS, text=TEXTS[1], files=list(map(list, files.values())))
    assert result["refused"] is None
    assert result["cut"] == pytest.approx(tickets.classify(TEXTS[1], max_tokens=3).score, abs=1e-5)
    for expected, message in zip(
        ["position 1", "16 MiB", *files], result["texts"] + result["files"], strict=True
    ):
        assert expected in message


def test_the_types_accept_right_use_and_reject_wrong_use(app):
    (app / "use.ts").write_text(
        'import { load } from "textcnn";\n'
        'const model = await load(new URL("file:///m.textcnn"));\n'
        'export const score: number = (await model.classify("a")).score + (await '
        'model.classify(["a"]))[0].score;\n'
        "// @ts-expect-error\nawait model.classify(7);\n"
    )
    subprocess.run(
        [
            "node_modules/.bin/tsc",
            "--strict",
            "--noEmit",
            "--module",
            "nodenext",
            "--target",
            "es2022",
            "use.ts",
        ],
        cwd=app,
        check=True,
    )


def test_the_page_scores_as_one_types_from_a_static_server(tmp_path, page):
    subprocess.run([EXAMPLES / "browser" / "build.sh", tmp_path], check=True)
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/"
        page.goto(address)
        expect(page.locator("#text")).to_be_enabled(timeout=60_000)
        for text in ("A wonderful film.", "A dull mess."):
            page.fill("#text", "")
            page.locator("#text").press_sequentially(text)
            ours = textcnn.load().classify(text)
            expect(page.locator("#answer")).to_have_text(f"{ours.label} ({ours.score:.3f})")
        server.shutdown()
    assert all(url.startswith(address) for url in page.requested)
