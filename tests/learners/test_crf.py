from itertools import pairwise, product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from torch.nn.utils.rnn import pad_sequence
from torchcrf import CRF

from alsweep.core.tasks import UNKNOWN
from alsweep.learners.crf_kernels import forward_backward, viterbi
from alsweep.learners.network import crf_loss, table_of
from alsweep.utils.arrays import bounds_of

SEEDS = st.integers(0, 2**31)


@given(st.lists(st.integers(1, 4), min_size=1, max_size=3), st.integers(1, 3), SEEDS)
def test_marginals_and_best_paths_equal_enumeration(lengths, tags, seed):
    rng, bounds = np.random.default_rng(seed), bounds_of(np.array(lengths))
    emissions, table = 3 * rng.normal(size=(sum(lengths), tags)), rng.normal(size=(tags + 2, tags))
    marginals, log_partitions, _ = forward_backward(emissions, bounds, table)
    best, best_scores = viterbi(emissions, bounds, table)
    for sentence, (start, end) in enumerate(pairwise(bounds)):
        paths = np.array(list(product(range(tags), repeat=end - start)))
        scores = emissions[np.arange(start, end), paths].sum(axis=1)
        scores += table[paths[:, :-1], paths[:, 1:]].sum(axis=1)
        scores += table[-2, paths[:, 0]] + table[-1, paths[:, -1]]
        chances = np.exp(scores - logsumexp(scores))
        assert log_partitions[sentence] == pytest.approx(logsumexp(scores))
        assert marginals[start:end] == pytest.approx(np.tensordot(chances, np.eye(tags)[paths], 1))
        assert best[start:end].tolist() == paths[scores.argmax()].tolist()
        assert best_scores[sentence] == pytest.approx(scores.max())


@given(st.lists(st.integers(1, 4), min_size=1, max_size=3), st.integers(1, 3), SEEDS)
def test_the_loss_of_partly_known_tags_and_its_gradients_equal_enumeration(lengths, tags, seed):
    torch.manual_seed(seed)
    crf = CRF(tags).double()
    for parameter in crf.parameters():
        parameter.data.normal_()
    emissions = (5 * torch.randn(sum(lengths), tags, dtype=torch.double)).requires_grad_()
    gold = torch.randint(UNKNOWN, tags, (sum(lengths),))

    enumerated = 0
    for words, known in zip(emissions.split(lengths), gold.split(lengths), strict=True):
        paths = torch.tensor(list(product(range(tags), repeat=len(words))))
        scores = words[torch.arange(len(words)), paths].sum(1)
        scores = scores + crf.transitions[paths[:, :-1], paths[:, 1:]].sum(1)
        scores = scores + crf.start_transitions[paths[:, 0]] + crf.end_transitions[paths[:, -1]]
        agrees = ((paths == known) | (known == UNKNOWN)).all(1)
        enumerated += (scores.logsumexp(0) - scores[agrees].logsumexp(0)) / len(lengths)

    ours = crf_loss(crf, emissions, np.array(lengths), gold.numpy())
    torch.testing.assert_close(ours, enumerated)
    inputs = [emissions, *crf.parameters()]
    torch.testing.assert_close(*(torch.autograd.grad(loss, inputs) for loss in (ours, enumerated)))


@given(st.lists(st.sampled_from([1, 2, 7, 50]), min_size=1, max_size=5), SEEDS)
def test_loss_gradients_and_decoding_equal_pytorch_crfs(lengths, seed):
    torch.manual_seed(seed)
    crf = CRF(4, batch_first=True).double()
    for parameter in crf.parameters():
        parameter.data.normal_()
    emissions = (20 * torch.randn(sum(lengths), 4, dtype=torch.double)).requires_grad_()
    gold = torch.randint(4, (sum(lengths),))
    padded = [pad_sequence(t.split(lengths), batch_first=True) for t in (emissions, gold)]
    mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]

    theirs = -crf(*padded, mask, reduction="mean")
    ours = crf_loss(crf, emissions, np.array(lengths), gold.numpy())
    torch.testing.assert_close(ours, theirs)
    inputs = [emissions, *crf.parameters()]
    gradients = (
        torch.autograd.grad(loss, inputs, materialize_grads=True) for loss in (ours, theirs)
    )
    torch.testing.assert_close(*gradients)
    arrays = (
        emissions.detach().numpy(),
        bounds_of(np.array(lengths)),
        table_of(crf).detach().numpy(),
    )
    assert viterbi(*arrays)[0].tolist() == np.concatenate(crf.decode(padded[0], mask)).tolist()
