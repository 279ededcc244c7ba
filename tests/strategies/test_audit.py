from dataclasses import replace

import numpy as np
import pytest

from alsweep.budgets.options import Items
from alsweep.core.items import random_keys
from alsweep.encodings.encoded_corpus import EncodedCorpus
from alsweep.loop.journal import answers_in
from alsweep.strategies.audit import Audit
from alsweep.strategies.random import Random
from alsweep.strategies.uncertainty import Margin
from alsweep.utils.errors import InputError
from tests.helpers import DOCUMENTS, Coordinates, context_of, corpus_of_points, history_of, plan

POINTS = np.random.default_rng(0).normal(size=(120, 2))
CORPUS = corpus_of_points(POINTS)


def played(budget, inner=None, share=0.3):
    strategy, start = Audit(inner or Margin(), share), Audit(Random(), share)
    context = context_of(
        CORPUS, encoding=Coordinates(), budget=budget, strategy=strategy, warm_start=start
    )
    return context, np.array([a.query.item for a in answers_in(history_of(context), CORPUS)])


def test_a_lot_depends_on_the_name_and_the_seed_alone():
    names = [str(n) for n in range(4000)]
    drawn = random_keys(names, 0)
    assert np.array_equal(random_keys(names[::-7], 0), drawn[::-7])
    assert abs(np.corrcoef(drawn, random_keys(names, 1))[0, 1]) < 0.05
    assert np.histogram(drawn, 4, (0, 1))[0] == pytest.approx(1000, abs=90)


@pytest.mark.parametrize("batch", [1, 10])
def test_the_share_holds_in_batches_of_any_size_and_follows_the_lots(batch):
    context, asked = played(Items(10, batch, total=30))
    by_lot = np.argsort(random_keys(CORPUS.id_of, 0))
    assert set(asked[context.is_audit[asked]]) == set(by_lot[:9])
    assert [context.desk.is_audit(item) for item in by_lot[[0, -1]]] == [True, False]


def test_the_audits_labels_have_no_say_in_what_else_is_asked():
    context, asked = played(Items(20, 10, 4))
    labels = ["a" if context.is_audit[n] else "ab"[n % 2] for n in range(120)]
    changed = replace(context, encoded_corpus=EncodedCorpus(corpus_of_points(POINTS, labels)))
    assert [a.query.item for a in answers_in(history_of(changed), CORPUS)] == asked.tolist()


@pytest.mark.parametrize("share", [0.05, 0.9, 1])
def test_the_whole_pool_is_asked_in_full_batches_whichever_kind_runs_out(share):
    context, asked = played(Items(40, 40, 3), Random(), share)
    assert sorted(asked) == list(context.corpus.ids("pool"))


def test_the_setting_wraps_the_warm_start_too_and_changes_the_id():
    plain, audited = plan(f"{DOCUMENTS} strategy=margin strategy.audit=null,0.25").runs
    assert plain.folder.id == plan(f"{DOCUMENTS} strategy=margin").runs[0].folder.id
    assert audited.folder.id != plain.folder.id
    assert audited.context.components.strategy == Audit(Margin(), 0.25)
    assert audited.context.components.warm_start == Audit(Random(), 0.25)
    assert not plain.context.is_audit.any()


@pytest.mark.parametrize("share", [0, 30])
def test_a_share_out_of_range_is_refused(share):
    with pytest.raises(InputError, match=f"strategy.audit={share}"):
        plan(f"{DOCUMENTS} strategy.audit={share}")
