import base64
import json
import random
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import golden
import pytest
from damaged import FAULTS, files_with_a_wrong_null
from generated import AWKWARD
from node_package import compare_with_python, install_tarball, node
from playwright.sync_api import expect
from project import (
    EXAMPLES,
    FAST,
    PRICES,
    ROOT,
    SHIPPED,
    TAGS,
    TICKETS,
    TYPED,
    altered,
    tag_rows,
    upgraded,
)

import textcnn

_chance = random.Random(0)
ALPHABET = AWKWARD + "abc de!ßＡ한\ufeff"
TEXTS = [row["text"] for row in tag_rows(30)]
TEXTS += ["".join(_chance.choices(ALPHABET, k=size)) for size in range(0, 300, 3)]
TEXTS += ["constructor __proto__", "\ud800", " ".join(TEXTS) * 3, "a " * 4094, "a " * 4096]


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    install_tarball(folder, "typescript@5", "esbuild", "workerd")
    return folder


@pytest.mark.parametrize("path", [SHIPPED, FAST, TYPED, TICKETS, TAGS])
def test_node_gives_pythons_ids_labels_and_scores(app, path):
    result = compare_with_python(app, path, TEXTS)
    assert (result["verified"], result["other_ids"], result["other_labels"]) == (True, 0, 0)
    assert result["max_difference"] < 1e-5
    assert result["backend"] == textcnn.load(path)._engine.backend.name


@pytest.mark.parametrize("model", ["new", "edited"])
def test_node_folds_letters_as_python_does(app, folding_model, model):
    file = folding_model.read_bytes()
    (path := app / "folding.textcnn").write_bytes(file if model == "new" else altered(file))
    result = compare_with_python(app, path, TEXTS)
    assert (result["backend"], result["other_ids"], result["other_labels"]) == ("native", 0, 0)


@pytest.mark.parametrize("rewrite", [Path.read_bytes, upgraded])
def test_node_gives_the_golden_answers(app, tmp_path, rewrite):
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
    for name in expected:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(rewrite(ROOT / name))
    found = node(app, code, root=tmp_path, models=list(expected), texts=golden.TEXTS)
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
        "Upgrade": altered(TICKETS, format_version=5),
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


WORKER = """
import { load } from "textcnn";
import file from "./model.bin";
export default {
  async test() {
    const model = await load(file);
    const text = "A superb film.";
    const [{ label, score }, why] = [await model.classify(text), await model.explain(text)];
    console.log(JSON.stringify([model.backend, label, score, why.phrases(1).length]));
  },
};
"""
WORKERD_CONFIG = """
using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (services = [(name = "main", worker = (
  compatibilityDate = "2025-01-01",
  modules = [
    (name = "worker.js", esModule = embed "worker.js"),
    (name = "kernel.wasm", wasm = embed "kernel.wasm"),
    (name = "model.bin", data = embed "model.bin"),
  ],
))]);
"""


@pytest.mark.parametrize("path", [SHIPPED, FAST])
def test_it_loads_on_cloudflare_workers(app, tmp_path, path):
    """The bundle is made as Wrangler makes it: WebAssembly and data stay modules of their own."""
    (app / "worker.js").write_text(WORKER)
    (app / "model.bin").write_bytes(path.read_bytes())
    flags = [
        "--bundle",
        "--format=esm",
        "--conditions=workerd,worker,browser",
        "--asset-names=[name]",
    ]
    flags += ["--loader:.wasm=copy", "--loader:.bin=copy", f"--outdir={tmp_path}"]
    subprocess.run(["node_modules/.bin/esbuild", "worker.js", *flags], cwd=app, check=True)
    (tmp_path / "config.capnp").write_text(WORKERD_CONFIG)
    command = ["node_modules/.bin/workerd", "test", tmp_path / "config.capnp"]
    printed = subprocess.check_output(command, cwd=app, text=True)
    ours = textcnn.load(path).classify("A superb film.")
    assert json.loads(printed) == ["native", ours.label, pytest.approx(ours.score, abs=1e-5), 1]


def test_the_best_k_are_pythons(app):
    code = """
    import { bestFirst } from "./node_modules/textcnn/src/ranking.js";
    const model = await load(readFileSync(input.model));
    const ranked = [1, 3, 40, 300].map((k) => bestFirst(Float32Array.from(input.scores), k));
    print({ ranked, top: await model.topK(input.texts, 2) });
    """
    scores = _chance.choices(range(30), k=200)
    result = node(app, code, model=FAST, texts=TEXTS, scores=scores)
    order = sorted(range(200), key=lambda at: -scores[at])
    assert result["ranked"] == [order[:k] for k in (1, 3, 40, 300)]
    labels, _ = textcnn.load(FAST).top_k(TEXTS, 2)
    assert [[each["label"] for each in row] for row in result["top"]] == labels.tolist()
