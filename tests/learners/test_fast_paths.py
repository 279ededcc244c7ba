"""Our taggers against the plain PyTorch ones that speed is measured against."""

import numpy as np
import pytest
import torch
from torch.nn.utils.rnn import pad_sequence

from alsweep.core.model import Training
from alsweep.core.scoring import Scorer
from alsweep.learners.dropout import dropped
from alsweep.learners.lstm import Packing, product, step_forward
from alsweep.learners.network import Architecture, Network, NetworkModel
from alsweep.learners.taggers import BilstmCnnCrf, BilstmCrf, LinCrf
from alsweep.learners.tensors import dropout
from benchmarks.plain_tagger import Sentence, Tagger
from tests.helpers import random_sentences

BATCH = random_sentences([3, 50, 1, 7, 7])
LEARNERS = {"lin_crf": LinCrf(), "bilstm_crf": BilstmCrf(), "bilstm_cnn_crf": BilstmCnnCrf()}


def training():
    return Training(None, Scorer("abc"), np.random.default_rng(0))


def plain_sentences(batch, rows):
    splits = batch.inputs.positions.tolist()
    parts = torch.tensor(rows).split(splits), torch.tensor(batch.labels).split(splits)
    return [Sentence(list(w), *both) for w, *both in zip(batch.inputs.texts, *parts, strict=True)]


def plain_loss(plain, sentences):
    scores, mask = plain(sentences)
    tags = pad_sequence([sentence.tags for sentence in sentences], batch_first=True)
    return -plain.crf(scores, tags, mask, reduction="mean")


def twins(kind):
    """The two networks with equal weights, and their parameters in the same order."""
    ours, plain = Network(Architecture(dropout=0.3), 6, 3), Tagger(kind, 6, 3).eval()
    if kind != "lin_crf":
        ours = LEARNERS[kind].trainer(6, training()).network
    with torch.no_grad():
        for mine, theirs in zip(ours.parameters(), plain.parameters(), strict=True):
            assert mine.shape == theirs.shape
            theirs.copy_(mine)
    # The plain CNN also pools over padding; a word at a time it has none.
    plain.spell = lambda batch, lengths: pad_sequence(
        [
            torch.cat(
                [Tagger.spell(plain, [Sentence([w], 0, 0)], torch.tensor([1]))[0] for w in s.words]
            )
            for s in batch
        ],
        batch_first=True,
    )
    return ours, plain


@pytest.fixture(params=["the CPU's code", "the GPU's code"])
def either_code(request, monkeypatch):
    """The branches for a GPU are plain torch, so the CPU can run them too."""
    if "GPU" in request.param:
        monkeypatch.setattr(torch.Tensor, "is_cpu", False, raising=False)


@pytest.mark.parametrize("kind", LEARNERS)
def test_the_network_equals_the_plain_one_in_loss_gradients_and_decoding(kind, either_code):
    ours, plain = twins(kind)
    sentences = plain_sentences(BATCH, BATCH.inputs.rows)
    losses = ours.loss(BATCH, None), plain_loss(plain, sentences)
    torch.testing.assert_close(*losses)
    gradients = [
        torch.autograd.grad(x, n.parameters()) for x, n in zip(losses, (ours, plain), strict=True)
    ]
    torch.testing.assert_close(*gradients, atol=2e-5, rtol=1e-3)
    paths = plain.crf.decode(*plain(sentences))
    assert NetworkModel(ours).predict(BATCH.inputs).tolist() == np.concatenate(paths).tolist()


@pytest.mark.parametrize("kind", ["bilstm_crf", "bilstm_cnn_crf"])
def test_bfloat16_changes_the_loss_and_each_gradient_by_its_rounding_alone(kind):
    network, results = twins(kind)[0], []
    for network.precision in ("float32", "bfloat16", "bfloat16"):
        loss = network.loss(BATCH, np.random.default_rng(0))
        results.append([loss, *torch.autograd.grad(loss, network.parameters())])
    for exact, rounded, again in zip(*results, strict=True):
        assert (rounded - exact).norm() < 0.01 * exact.norm()
        assert torch.equal(rounded, again)
    assert not torch.equal(results[0][1], results[1][1])


@pytest.mark.parametrize("shape", [(1, 1, 1), (70, 33, 5)])
def test_a_product_in_bfloat16_rounds_its_operands_and_its_result(shape):
    rng = np.random.default_rng(0)
    left, right = (rng.standard_normal(shape[i : i + 2], np.float32) for i in (0, 1))
    exact = torch.mm(*(torch.tensor(each).bfloat16().double() for each in (left, right)))
    found = product(np.asfortranarray(left), right, "bfloat16")
    np.testing.assert_allclose(found, exact, rtol=2**-8, atol=1e-5)


def test_dropout_passes_gradients_through_the_mask_that_it_applied(either_code):
    values = torch.randn(50, 8, requires_grad=True)
    kept = dropout(values, 0.5, np.random.default_rng(0))
    kept.sum().backward()
    assert set(values.grad.unique().tolist()) == {0, 2}
    assert torch.equal(kept, values * values.grad)


def test_a_sentences_vector_is_the_top_layers_last_states():
    ours, plain = twins("bilstm_crf")
    vectors = NetworkModel(ours).embed(BATCH.inputs)
    for vector, sentence in zip(vectors, plain_sentences(BATCH, BATCH.inputs.rows), strict=True):
        last = plain.lstm(sentence.vectors)[1][0][-2:]
        np.testing.assert_allclose(vector, last.detach().flatten(), atol=1e-5)


@pytest.mark.slow
def test_the_compiled_linear_tagger_trains_as_the_plain_one_under_the_same_dropout():
    ours, plain = LinCrf(lr=0.01).trainer(6, training()), Tagger("lin_crf", 6, 3).eval()
    crf = plain.crf

    def plain_parameters(part=lambda parameter: parameter.data):
        table = [crf.transitions, crf.start_transitions, crf.end_transitions]
        return [
            part(plain.linear.weight),
            part(plain.linear.bias),
            torch.vstack([*map(part, table)]),
        ]

    for mine, theirs in zip(ours.parameters, plain_parameters(), strict=True):
        mine[...] = theirs
    optimizer = torch.optim.Adam(plain.parameters(), lr=0.01)
    for key in range(5):
        optimizer.zero_grad()
        plain_loss(plain, plain_sentences(BATCH, dropped(BATCH.inputs.rows, 0.3, key))).backward()
        gradients = ours.gradients(BATCH, key)
        for mine, theirs in zip(gradients, plain_parameters(lambda p: p.grad), strict=True):
            np.testing.assert_allclose(mine, theirs, atol=1e-4)
        ours.optimizer.step(gradients)
        optimizer.step()
    for mine, theirs in zip(ours.parameters, plain_parameters(), strict=True):
        np.testing.assert_allclose(mine, theirs, atol=1e-5)


@pytest.mark.parametrize("rate", [0.0, 0.3, 0.5])
def test_dropout_has_its_rate_keeps_the_mean_and_shows_no_pattern(rate):
    masks = dropped(np.ones((2000, 768), np.float32), rate, key=2**31 - 5)
    assert (masks == 0).mean() == pytest.approx(rate, abs=0.002)
    assert masks.mean() == pytest.approx(1, abs=0.004)
    if rate:
        assert (masks == 0).mean(axis=0).std() == pytest.approx(
            (rate * (1 - rate) / 2000) ** 0.5, rel=0.1
        )
        for lag in (1, 2, 768):
            assert abs(np.corrcoef(masks.ravel()[lag:], masks.ravel()[:-lag])[0, 1]) < 0.004


def test_packing_is_torchs():
    lengths = np.array([2, 5, 1, 3])
    words = torch.arange(11).split(lengths.tolist())
    theirs = torch.nn.utils.rnn.pack_sequence(words, enforce_sorted=False)
    packing = Packing.of(lengths)
    assert packing.packed.tolist() == theirs.data.tolist()
    assert packing.step_sizes.tolist() == theirs.batch_sizes.tolist()
    assert packing.packed[packing.unpacked].tolist() == list(range(11))


def test_the_compiled_activations_equal_torchs_far_into_saturation():
    sums = (
        np.linspace(-40, 40, 4000, dtype=np.float32).reshape(1, -1).repeat(4, axis=0).reshape(1, -1)
    )
    gates, states = sums.copy(), np.zeros((4, 1, 4000), np.float32)
    step_forward(gates, np.zeros_like(sums), np.zeros_like(sums[0]), *states)
    values = torch.tensor(sums[0, :4000])
    expected = torch.cat([values.sigmoid(), values.sigmoid(), values.tanh(), values.sigmoid()])
    np.testing.assert_allclose(gates[0], expected, atol=1e-6)
