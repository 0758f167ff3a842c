"""Every recipe, at toy size, through the real export and runtime."""

import numpy as np
import pytest
import torch
import toy
from project import tag_rows, ticket_rows

import textcnn
from textcnn_export.model_writer import export_model
from textcnn_training.network.reference import network_logits
from textcnn_training.recipe import shipped_names

OWN = {
    "mean pooling": {
        "precision": "float32",
        "branches": [{"width": w, "filters": 8, "pooling": "mean"} for w in (1, 4)],
    },
    "smoothed means": {
        "branches": [
            {"width": w, "filters": 8, "pooling": "mean", "smoothing": 1.0} for w in (1, 4)
        ],
    },
    "stacked": {
        "branches": [
            {"width": 2, "filters": 8, "depth": 3},
            {"width": 2, "filters": 4, "depth": 2, "pooling": "mean"},
        ]
    },
    "multi-label": {},
    "not folded": {},
}


@pytest.mark.parametrize("name", [*shipped_names(), *OWN])
def test_parity_batch_independence_pieces_and_explanations(name, tmp_path):
    recipe = toy.recipe(**OWN[name]) if name in OWN else toy.shrunk(name)
    rows = tag_rows(200) if name == "multi-label" else ticket_rows(200)
    rows = [row for row in rows if row["label"] != "login" or not recipe.one_logit]
    vectors = tmp_path / "vectors.txt"
    words = sorted({word for row in rows for word in row["text"].lower().replace(",", "").split()})
    values = np.random.default_rng(0).normal(size=(len(words), 12)).round(3)
    vectors.write_text(
        "".join(
            f"{word} {' '.join(map(str, row))}\n" for word, row in zip(words, values, strict=True)
        )
    )
    checkpoint = toy.fitted(
        rows,
        recipe,
        encoder=toy.tiny_encoder(tmp_path / "encoder") if recipe.needs_encoder else None,
        vectors=vectors if recipe.embedding.start == "vectors" else None,
    )
    exported = export_model(checkpoint, check_on=[], folded=name != "not folded")
    file, manifest = exported.file, exported.manifest
    assert manifest.validation.micro_f1 > 0.8
    assert str(tmp_path) not in str(manifest)

    model = textcnn.load(file)
    engine, long = model._engine, " ".join(row["text"] for row in rows)
    graphs = textcnn.load(file, backend="onnx")._engine.backend
    native = name in ("fast", "good", "best", "languages", "multi-label")
    assert engine.backend.name == ("native" if native else "onnx")
    texts = ["", "a", "👍 好", rows[1]["text"], long[:150], long * 3]
    expected = network_logits(checkpoint.network, engine.tokenizer.encode_batch(texts))
    np.testing.assert_allclose(engine.score(texts, output="logits"), expected, atol=1e-4)
    for text, in_batch, logits in zip(texts, model.predict_proba(texts), expected, strict=True):
        np.testing.assert_allclose(engine.score([text])[0], in_batch, atol=1e-5)
        in_pieces = graphs.score_in_pieces(
            [engine.tokenizer.encode(text)], "probabilities", size=40
        )
        np.testing.assert_allclose(in_pieces, in_batch, atol=1e-5)
        why = model.explain(text, label=manifest.labels[1])
        logit = logits[1] - logits[0] if len(logits) == 2 else logits[1]
        assert why.bias + sum(span.contribution for span in why.spans) == pytest.approx(
            logit.item(), abs=1e-4
        )
    if recipe.one_logit:
        assert torch.all(expected[:, 0] == 0)
