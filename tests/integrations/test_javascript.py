import base64
import json
import random
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import golden
import pytest
from damaged import FAULTS, files_with_a_wrong_null
from generated import AWKWARD
from node_package import compare_with_python, install_tarball, node
from playwright.sync_api import expect
from project import EXAMPLES, FAST, PRICES, ROOT, SHIPPED, TAGS, TICKETS, TYPED, altered, tag_rows

import textcnn

_chance = random.Random(0)
ALPHABET = AWKWARD + "abc de!ßＡ한\ufeff"
TEXTS = [row["text"] for row in tag_rows(30)]
TEXTS += ["".join(_chance.choices(ALPHABET, k=size)) for size in range(0, 300, 3)]
TEXTS += ["constructor __proto__", "\ud800", " ".join(TEXTS) * 3, "a " * 4094, "a " * 4096]


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    install_tarball(folder, "typescript@5", "esbuild")
    return folder


@pytest.mark.parametrize("path", [SHIPPED, FAST, TYPED, TICKETS, TAGS])
def test_node_gives_pythons_ids_labels_and_scores(app, path):
    result = compare_with_python(app, path, TEXTS)
    assert (result["verified"], result["other_ids"], result["other_labels"]) == (True, 0, 0)
    assert result["max_difference"] < 1e-5
    assert result["backend"] == textcnn.load(path)._engine.backend.name


def test_node_gives_the_golden_answers(app):
    code = """
    async function answer(model, text) {
      const why = await model.explain(text);
      const { label: explained, score, logit, bias, spans: [{ contribution, filter }] } = why;
      const result = { explained, score, logit, bias, strongest: [contribution, filter] };
      for (const side of ["for", "against"]) {
        const phrases = why.phrases(2, { against: side === "against" });
        result[side] = phrases.map((each) => [text.slice(each.start, each.end), each.contribution]);
      }
      if (model.task === "numeric") return { ...result, scores: await model.predict([text]) };
      const { labels, scores } = await model.classify(text);
      return { ...result, labels, scores: model.labels.map((label) => scores.get(label)) };
    }
    const answers = {};
    for (const name of input.models) {
      const model = await load(readFileSync(`${input.root}/${name}`));
      answers[name] = await Promise.all(input.texts.map((text) => answer(model, text)));
      await model.release();
    }
    print(answers);
    """
    expected = json.loads(golden.PATH.read_text())
    found = node(app, code, root=ROOT, models=list(expected), texts=golden.TEXTS)
    assert not list(golden.differences(found, expected))


def test_node_refuses_the_files_that_python_refuses(app):
    files = FAULTS | files_with_a_wrong_null()
    code = """
    const loaded = [];
    for (const [fault, file] of Object.entries(input.files)) {
      const outcome = await load(Buffer.from(file, "base64")).catch((error) => error);
      if (!(outcome instanceof TextCNNError)) loaded.push(fault);
    }
    print(loaded);
    """
    encoded = {fault: base64.b64encode(file).decode() for fault, file in files.items()}
    assert node(app, code, files=encoded) == []


def test_a_bundle_leaves_onnx_runtime_for_later(app):
    (app / "page.js").write_text('import { load } from "textcnn"; window.load = load;')
    flags = ["--bundle", "--splitting", "--format=esm", "--outdir=bundle", "--metafile=meta.json"]
    subprocess.run(["node_modules/.bin/esbuild", "page.js", *flags], cwd=app, check=True)
    outputs = json.loads((app / "meta.json").read_text())["outputs"]
    imports = outputs["bundle/page.js"]["imports"]
    first = [
        "bundle/page.js",
        *(each["path"] for each in imports if each["kind"] != "dynamic-import"),
    ]
    with_onnx = {name for name, output in outputs.items() if "onnxruntime" in str(output["inputs"])}
    assert with_onnx
    assert with_onnx.isdisjoint(first)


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
        'export const end: number = (await model.explain("a")).phrases(1)[0].end;\n'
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


@pytest.mark.parametrize(
    ("path", "texts"),
    [
        (SHIPPED, {"The film is wonderful.": "wonderful", "<b>It</b> is dull.": "dull"}),
        (TICKETS, {"so, my password": "password"}),
    ],
)
def test_the_page_scores_and_colours_as_one_types(tmp_path, page, path, texts):
    subprocess.run([EXAMPLES / "browser" / "build.sh", tmp_path, path], check=True)
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/"
        page.goto(address)
        expect(page.locator("#text")).to_be_enabled(timeout=60_000)
        for text, reason in texts.items():
            page.fill("#text", "")
            page.locator("#text").press_sequentially(text)
            ours = textcnn.load(path).classify(text)
            expect(page.locator("#answer")).to_have_text(f"{ours.label} ({ours.score:.3f})")
            expect(page.locator("#reasons")).to_have_text(text)
            strongest = page.locator('[data-shade="4"]').first.inner_text()
            assert strongest in reason or reason in strongest
        server.shutdown()
    assert all(url.startswith(address) for url in page.requested)
    assert any("ort" in url for url in page.requested) == (path == TICKETS)


def test_own_thresholds_and_numbers_are_pythons(app):
    path = app / "own.textcnn"
    path.write_bytes(altered(TICKETS, format_version=2, own_thresholds=[0.9, None, 0.2]))
    code = """
    const own = await load(readFileSync(input.own));
    const numeric = await load(readFileSync(input.numeric));
    print({
      answers: (await own.classify(input.texts)).map(({ label, score }) => [label, score]),
      refusal: await numeric.classify("a").catch((error) => error.message),
    });
    """
    result = node(app, code, own=path, numeric=PRICES, texts=TEXTS)
    expected = textcnn.load(path).classify(TEXTS)
    assert result["answers"] == [
        [each.label, pytest.approx(each.score, abs=1e-4)] for each in expected
    ]
    assert "Use predict" in result["refusal"]
