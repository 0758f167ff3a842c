"""The JavaScript runtime as its users get it: packed, and installed in another folder."""

import json
import subprocess

import numpy as np
from project import ROOT

import textcnn

PRELUDE = """
import { readFileSync } from "node:fs";
import { load, TextCNNError } from "textcnn";
const input = JSON.parse(readFileSync(0, "utf8"));
const print = (value) => console.log(JSON.stringify(value));
"""
COMPARE = """
import { openEngine } from "./node_modules/textcnn/src/engine.js";
const bytes = readFileSync(input.model);
const [model, { tokenizer }] = [await load(bytes), await openEngine(bytes)];
const answers = (await model.classify(input.texts)).map((answer, at) => ({
  ids: [...tokenizer.encode(input.texts[at], Infinity)],
  labels: answer.labels,
  scores: model.labels.map((label) => answer.scores.get(label)),
}));
print({ answers, backend: model.backend, verified: (await model.verify()).ok });
"""


def install_tarball(folder, *more):
    npm = ["npm", "--silent", "--no-audit", "--no-fund"]
    tarball = subprocess.check_output([*npm, "pack", ROOT / "runtime/js"], cwd=folder, text=True)
    (folder / "package.json").write_text('{"type": "module"}')
    subprocess.run([*npm, "install", f"./{tarball.strip()}", *more], cwd=folder, check=True)


def node(folder, code, **values):
    (folder / "script.js").write_text(PRELUDE + code)
    return json.loads(
        subprocess.check_output(
            ["node", "script.js"], cwd=folder, input=json.dumps(values, default=str), text=True
        )
    )


def compare_with_python(folder, path, texts):
    theirs, model = node(folder, COMPARE, model=path, texts=texts), textcnn.load(path)
    answers, encode = theirs["answers"], model._engine.tokenizer.encode
    return {
        "texts": len(texts),
        "backend": theirs["backend"],
        "verified": theirs["verified"],
        "other_ids": sum(
            answer["ids"] != encode(text).tolist()
            for answer, text in zip(answers, texts, strict=True)
        ),
        "other_labels": sum(
            answer["labels"] != ours.labels
            for answer, ours in zip(answers, model.classify(texts), strict=True)
        ),
        "max_difference": float(
            np.abs([answer["scores"] for answer in answers] - model.predict_proba(texts)).max()
        ),
    }
