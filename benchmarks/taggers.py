"""An epoch with its dev scoring: against release 1, the best product, and plain PyTorch."""

from collections.abc import Iterator

import numpy as np
import torch

from alsweep.core.inputs import Examples
from alsweep.utils.hardware import chosen_precision
from benchmarks import plain_tagger as plain
from benchmarks.epoch import epoch, planned, pool_and_dev
from benchmarks.measuring import (
    Row,
    Work,
    best_product,
    elsewhere,
    release_1,
    seconds,
    side_by_side,
)

# The vectors' values do not change the time, so they are hashed, at BERT's and MiniLM's widths.
OVERRIDES = "data=aurc encoding=hashing encoding.dim={} learner={}"
STRIDE = 11  # the BiLSTMs get six batches of the pool, and as large a share of the dev set


def rows() -> Iterator[Row]:
    for kind in ("bilstm_crf", "bilstm_cnn_crf"):
        yield from _of_bilstm(kind)
    overrides = OVERRIDES.format(768, "lin_crf")
    train, dev = pool_and_dev(planned(overrides).context, 1)
    ours, theirs = side_by_side(epoch(overrides, 1, "float32"), _plain("lin_crf", train, dev)[1])
    work = f"`lin_crf` epoch, {len(train):,} sentences"
    yield _faster(work, ours, "plain PyTorch", theirs, "30")


def _of_bilstm(kind: str) -> Iterator[Row]:
    overrides, auto = OVERRIDES.format(384, kind), chosen_precision("auto", "cpu")
    train, dev = pool_and_dev(planned(overrides).context, STRIDE)
    works = {each: epoch(overrides, STRIDE, each) for each in (auto, "float32")}
    with elsewhere(release_1(), epoch, overrides, STRIDE, None) as released:
        before, *times = side_by_side(released, *works.values(), rounds=5)
    model, plain_epoch = _plain(kind, train, dev)
    for precision, time in zip(works, times, strict=True):
        work = f"`{kind}` epoch, {len(train)} sentences, {precision}"
        yield _faster(work, time, "release 1", before, "2" if precision == "bfloat16" else "1")
        rate, best = _operations(model, train, dev) / time / 1e9, best_product(precision) / 1e9
        against = f"the best product {best:.0f} GFLOP/s"
        yield Row("the same", f"{rate:.0f} GFLOP/s", against, f"{rate / best:.0%} of it", "50%")
    yield _faster("the same", time, "plain PyTorch", seconds(plain_epoch), "1.8")


def _faster(work: str, ours: float, rival: str, theirs: float, target: str) -> Row:
    ratio = f"{theirs / ours:.2f} times as fast"
    return Row(work, f"{ours:.2f} s", f"{rival} {theirs:.2f} s", ratio, target)


def _plain(kind: str, train: Examples, dev: Examples) -> tuple[plain.Tagger, Work]:
    model = plain.Tagger(kind, train.inputs.dim, 3)
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)
    plain_train, plain_dev = plain_sentences(train), plain_sentences(dev)
    plain.train_epoch(model, optimizer, plain_train[:64])

    def work() -> None:
        plain.train_epoch(model, optimizer, plain_train)
        plain.macro_f1(model, plain_dev)

    return model, work


def plain_sentences(examples: Examples) -> list[plain.Sentence]:
    singles = (examples.subset(np.array([place])) for place in range(len(examples)))
    return [
        plain.Sentence(
            list(one.inputs.texts.words(0)), torch.tensor(one.inputs.rows), torch.tensor(one.labels)
        )
        for one in singles
    ]


def _operations(model: plain.Tagger, train: Examples, dev: Examples) -> int:
    """The multiplications and additions in the LSTM's products. All else counts as none."""
    weights = sum(weight.numel() for weight in model.lstm.parameters() if weight.ndim == 2)
    frozen = 2 * model.lstm.weight_ih_l0.shape[0] * train.inputs.dim  # word vectors get no gradient
    return 2 * (len(train.labels) * (3 * weights - frozen) + len(dev.labels) * weights)
