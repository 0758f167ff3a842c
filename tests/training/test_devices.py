"""Training on a second device, without a GPU: meta tensors have a place, but no values."""

from functools import partial

import pytest
import torch
import toy
from project import refusal, tag_rows, ticket_rows, write_jsonl
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from textcnn import TextCNNError
from textcnn_training.loop import trainer
from textcnn_training.run import TrainingRun, choose_device

aten = torch.ops.aten
META = torch.device("meta")


class LikeAGpu(TorchDispatchMode):
    """Refuses to mix devices, as CUDA does, and makes up whatever is read back."""

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
        if not any(each.is_meta for each in tensors):
            return operator(*args, **kwargs)
        if operator is aten._local_scalar_dense.default:
            return args[0].new_ones((), device="cpu").item()
        if operator is aten._to_copy.default and kwargs.get("device", META) != META:
            return torch.rand(args[0].shape).to(kwargs.get("dtype") or args[0].dtype)
        if operator is aten.copy_.default:
            return args[0]
        indexes_by_cpu = (
            operator in (aten.index.Tensor, aten.index_put_.default) and args[0].is_meta
        )
        if not indexes_by_cpu:
            assert all(each.is_meta or not each.ndim for each in tensors), (
                f"{operator} mixes devices"
            )
        return operator(*args, **kwargs)


@pytest.fixture
def fit_elsewhere(monkeypatch):
    # The fused optimizer has no version for meta tensors.
    unfused = partial(lambda real, *args, fused, **rest: real(*args, **rest), torch.optim.AdamW)
    monkeypatch.setattr(torch.optim, "AdamW", unfused)

    def fitted(rows, recipe, **plan):
        recipe, run = toy.but(recipe, epochs=1, batch_size=512), TrainingRun(device=META)
        with LikeAGpu():
            return toy.fitted(rows(1000), recipe, valid=rows(30, seed=1), run=run, **plan)

    return fitted


@pytest.mark.parametrize(
    ("name", "rows"), [("fast", tag_rows), ("best", ticket_rows), ("zero-to-hero", ticket_rows)]
)
def test_no_tensor_is_left_on_the_wrong_device(fit_elsewhere, tmp_path, name, rows):
    encoder = toy.tiny_encoder(tmp_path) if name == "best" else None
    checkpoint = fit_elsewhere(rows, toy.shrunk(name), encoder=encoder)
    assert {each.device.type for each in checkpoint.network.state_dict().values()} == {"cpu"}


def test_nor_is_one_in_the_other_kinds_of_branch(fit_elsewhere):
    checkpoint = fit_elsewhere(ticket_rows, toy.recipe(branches=toy.OTHER_BRANCHES))
    assert checkpoint.network.head.weight.device.type == "cpu"


def test_a_misplaced_tensor_would_be_noticed(fit_elsewhere, monkeypatch):
    real = trainer.TokenBatch
    monkeypatch.setattr(trainer, "TokenBatch", lambda *arguments: real(*arguments[:-1], "cpu"))
    with pytest.raises(AssertionError, match="mixes devices"):
        fit_elsewhere(ticket_rows, toy.recipe())


def test_a_device_that_is_not_there_is_named(here):
    rows = write_jsonl("rows.jsonl", ticket_rows(20))
    assert 'no device "cuda:99"' in refusal("train", rows, "-o", "m.textcnn", "--device", "CUDA:99")


def test_a_gpu_that_cannot_compute_is_passed_over_or_refused(monkeypatch):
    def without_kernels(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nmore")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", without_kernels)
    with pytest.warns(UserWarning, match="no kernel image is available.*the CPU trains"):
        assert choose_device("auto").type == "cpu"
    with pytest.raises(TextCNNError, match="Give --device cpu"):
        choose_device("cuda:0")


def test_running_out_of_memory_gets_a_message():
    with pytest.raises(TextCNNError, match="out of memory"), TrainingRun().repeatable(""):
        torch.empty(2**60, dtype=torch.uint8)
