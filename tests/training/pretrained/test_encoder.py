"""An encoder is used as its own files say, or refused."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import huggingface_hub
import pytest
import torch
import toy
import transformers
from project import ticket_rows
from safetensors.torch import load_file, save_file

from textcnn import TextCNNError
from textcnn_training.pretrained import encoder
from textcnn_training.pretrained.hub import load_model
from textcnn_training.run import TrainingRun

TEXTS = ["charged twice", "the parcel is late, call me"]


@pytest.fixture
def folder(tmp_path):
    return Path(toy.tiny_encoder(tmp_path / "encoder"))


def configure(folder, pooling, *more_modules, **general):
    kinds = {"Transformer": "", "Pooling": "1_Pooling"} | dict.fromkeys(more_modules, "2")
    modules = [
        {"type": f"sentence_transformers.models.{kind}", "path": path}
        for kind, path in kinds.items()
    ]
    files = {
        "modules.json": modules,
        "1_Pooling/config.json": pooling,
        "config_sentence_transformers.json": general,
    }
    (folder / "1_Pooling").mkdir()
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))


def loaded(name, run=None):
    return encoder.load_encoder(str(name), TEXTS, run or TrainingRun(device=torch.device("cpu")))


@pytest.mark.parametrize(
    ("pooling", "prompt", "pool"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, "", lambda h: h[0]),
        ({"pooling_mode": "max"}, "", lambda hidden: hidden.amax(dim=0)),
        ({"pooling_mode_lasttoken": True}, "", lambda hidden: hidden[-1]),
        ({"pooling_mode": "mean"}, "a question ", lambda hidden: hidden.mean(dim=0)),
        ({"pooling_mode": "mean", "include_prompt": False}, "urgent ", lambda h: h[2:].mean(dim=0)),
    ],
)
def test_its_own_pooling_and_prompt_are_honoured(folder, pooling, prompt, pool):
    configure(folder, pooling, "Normalize", prompts={"query": prompt}, default_prompt_name="query")
    ours = loaded(folder)
    for text, vector in zip(TEXTS, ours.embed(TEXTS, ""), strict=True):
        hidden = ours.model(**ours.tokenizer(prompt + text, return_tensors="pt")).last_hidden_state
        torch.testing.assert_close(vector, pool(hidden[0]))


def test_in_bytes_it_gives_nearly_the_same_vectors_on_any_number_of_threads(folder):
    ours = loaded(folder)
    ours = replace(ours, settings=replace(ours.settings, suits_bytes=True))
    texts = [row["text"] for row in ticket_rows(400)]
    exact, rough, threads = ours.embed(texts, ""), [], torch.get_num_threads()
    for count in (3, threads):
        torch.set_num_threads(count)
        rough.append(ours.embed(texts, "", roughly=True))
        assert torch.get_num_threads() == count
    assert torch.equal(*rough)
    assert 0 < (rough[0] - exact).norm() < 0.02 * (exact - exact.mean(dim=0)).norm()
    assert torch.equal(ours.embed(texts, ""), exact)


def with_a_dense_layer(folder):
    configure(folder, {"pooling_mode": "mean"}, "Dense")


def with_a_weighted_mean(folder):
    configure(folder, {"pooling_mode_weightedmean_tokens": True})


def without_a_weight(folder):
    weights = load_file(folder / "model.safetensors")
    del weights["encoder.layer.0.output.dense.weight"]
    save_file(weights, folder / "model.safetensors", {"format": "pt"})


def as_t5(folder):
    sizes = {"d_model": 8, "d_kv": 4, "d_ff": 8, "num_layers": 1, "num_heads": 2, "vocab_size": 99}
    transformers.T5Model(transformers.T5Config(**sizes)).save_pretrained(folder)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (with_a_dense_layer, "a Dense module"),
        (with_a_weighted_mean, "its pooling"),
        (without_a_weight, "lack 1 weight"),
        (as_t5, "with a decoder"),
    ],
)
def test_what_we_would_run_wrongly_is_refused(folder, change, message):
    change(folder)
    with pytest.raises(TextCNNError, match=message):
        loaded(folder)


def test_a_cached_encoder_loads_without_asking_the_hub(folder, tmp_path, monkeypatch):
    cached = tmp_path / "hub" / f"models--{encoder.ENGLISH.replace('/', '--')}"
    shutil.copytree(folder, cached / "snapshots" / ("0" * 40))
    (cached / "refs").mkdir()
    (cached / "refs" / "main").write_text("0" * 40)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(cached.parent))
    asked = []
    for kind in (transformers.AutoConfig, transformers.AutoModel, transformers.AutoTokenizer):

        def record(name, _real=kind.from_pretrained, **options):
            asked.append(options.get("local_files_only"))
            return _real(name, **options)

        monkeypatch.setattr(kind, "from_pretrained", record)
    assert encoder.load_encoder(None, TEXTS, TrainingRun()).name == encoder.ENGLISH
    assert asked
    assert all(asked)


@pytest.mark.parametrize("text", ["இந்த படம் மிகவும் நன்றாக இருந்தது", "วันนี้อากาศดีมาก"])
def test_words_with_vowel_signs_count_against_the_english_encoder(folder, text):
    assert encoder._share_covered(loaded(folder).tokenizer, [f"{text}, thanks"]) < 0.3


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda weights: weights[: len(weights) // 2], "files are whole"),
        (lambda _: b"version https://git-lfs.github.com/spec/v1\nsize 90868376\n", "git lfs pull"),
    ],
)
def test_weights_that_did_not_all_come_get_a_message(tmp_path, spoil, words):
    weights = Path(toy.tiny_encoder(tmp_path), "model.safetensors")
    weights.write_bytes(spoil(weights.read_bytes()))
    with pytest.raises(TextCNNError, match=words):
        load_model(str(tmp_path))
