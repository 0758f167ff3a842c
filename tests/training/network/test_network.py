from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from textcnn.data.sequences import Sequences
from textcnn.model_file.manifest import Branch
from textcnn_training.network.learner import Learner, learner_logits
from textcnn_training.network.quantization import dequantize, quantize
from textcnn_training.network.reference import network_logits
from textcnn_training.network.token_batch import TokenBatch

BRANCHES = st.lists(
    st.builds(
        lambda width, filters, depth, kind, pooling: Branch(width, filters, depth, kind, *pooling),
        st.integers(1, 4),
        st.integers(1, 3),
        st.integers(1, 2),
        st.sampled_from(["relu", "none"]),
        st.sampled_from([("max", 0), ("mean", 0), ("mean", 7)]),
    ),
    min_size=1,
    max_size=3,
)
ROWS = st.lists(st.lists(st.integers(1, 19), max_size=10), min_size=1, max_size=4)


def random_learner(branches):
    torch.manual_seed(0)
    learner = Learner(
        torch.randn(20, 5), branches, 3, torch.randn(20, 4), torch.randn(4, 5), mean_gain=2
    )
    for weights in learner.network.parameters():
        weights.data.normal_(std=0.4)
    return learner


def sequences(rows):
    return Sequences.of([np.array(row, np.int32) for row in rows])


def by_the_rule(network, row):
    """The mask rule, window by window, with PyTorch's own convolution."""
    pooled = []
    for filters in network.branches:
        branch, field = filters.branch, filters.branch.receptive_field
        values = torch.cat(
            [network.embedding[torch.tensor(row, dtype=int)], torch.zeros(field, 5)]
        ).T
        for layer in filters.layers:
            kernel = layer.weight.view(-1, branch.width, branch.filters).permute(2, 0, 1)
            values = filters.activate(torch.nn.functional.conv1d(values, kernel, layer.bias))
        counted = values[:, : len(row) - field + 1 if len(row) >= field else len(row) + 1]
        mean = counted.sum(dim=1) / (counted.shape[1] + branch.smoothing)
        pooled.append(counted.amax(dim=1) if branch.pooling == "max" else mean)
    return network.head(torch.cat(pooled))


@given(branches=BRANCHES, rows=ROWS)
def test_the_network_and_its_folded_training_form_follow_the_mask_rule(branches, rows):
    learner = random_learner(branches)
    network = learner.finished(3)
    expected = torch.stack([by_the_rule(network, row) for row in rows])
    for logits in (
        network_logits(network, sequences(rows)),
        learner_logits(learner, sequences(rows), 3),
    ):
        torch.testing.assert_close(logits, expected, atol=1e-4, rtol=0)


@given(branches=BRANCHES, rows=ROWS)
def test_the_folded_form_has_the_networks_gradients(branches, rows):
    learner = random_learner(branches)
    network = learner.finished(3).requires_grad_()
    network.embedding.requires_grad_()
    torch.stack([by_the_rule(network, row) for row in rows]).sin().sum().backward()

    input_ids, padding_mask = sequences([*rows, [1]]).padded(np.arange(len(rows)))
    batch = TokenBatch(input_ids * padding_mask, padding_mask.sum(axis=1), 20, "cpu")
    vectors = learner.embed(batch.tokens).detach().requires_grad_()
    learner.logits(learner.pooled(vectors, batch), 3).sin().sum().backward()
    close = partial(torch.testing.assert_close, atol=1e-3, rtol=1e-3)
    for ours, theirs in zip(learner.network.branches, network.branches, strict=True):
        close(ours.layers[0].weight.grad, theirs.layers[0].weight.grad)
    # Where equal windows tie, the gradient may go to either, but their tokens are the same.
    close(vectors.grad[1:], network.embedding.grad[batch.tokens[1:]])


@given(branches=BRANCHES)
def test_rounded_terms_are_exact_in_float32(branches):
    network = quantize(random_learner(branches).finished(3))
    for filters in network.branches:
        weight = filters.layers[0].weight
        assert torch.equal(
            (network.embedding.float() @ weight).double(),
            network.embedding.double() @ weight.double(),
        )


@pytest.mark.parametrize("convert", [quantize, lambda network: dequantize(quantize(network), 0.1)])
def test_rounding_and_undoing_it_keep_the_logits_close(convert):
    network, rows = (
        random_learner([Branch(2, 3), Branch(1, 2, pooling="mean")]).finished(3),
        sequences([[1, 5, 9, 2], [7]]),
    )
    torch.testing.assert_close(
        network_logits(convert(network), rows), network_logits(network, rows), atol=0.1, rtol=0
    )
