import re
from dataclasses import dataclass

import pytest
from sklearn.naive_bayes import MultinomialNB

import alsweep
from tests.helpers import ROOT

QUICK = {"data": "demo_documents", "budget.episodes": 3, "tracking.enabled": False}


@dataclass(frozen=True)
class Shortest:
    sign: int = -1

    def select(self, pool, allowance, rng):
        return allowance.fill(pool.ranked_by(self.sign * pool.lengths))


def test_runs_take_names_or_objects_and_come_back_as_a_table(here):
    named = alsweep.run(QUICK, strategy="margin", seed=4)
    assert named[["strategy", "seed", "labeled"]].values.tolist() == [
        ["margin", 4, n] for n in (20, 40, 60)
    ]
    short, long = (
        alsweep.run(QUICK, strategy=Shortest(sign), learner=MultinomialNB()) for sign in (-1, 1)
    )
    assert short["tokens"].iloc[-1] < long["tokens"].iloc[-1]

    results = alsweep.load_results("multirun/default")
    assert results.groupby("strategy").size().to_dict() == {"margin": 3, "shortest": 6}
    assert results["test_f1"].between(0, 1).all() and results["full_data_test_f1"].notna().all()


@dataclass(frozen=True)
class NamedLikeOurs(Shortest):
    sizes: int = 1
    check: int = 1
    votes: int = 3
    pending: int = 1
    identity: int = 1
    picks_first_batch: bool = True

    def answer(self, queries, desk):
        return [desk.gold(query.item) for query in queries]


def test_a_users_settings_may_have_the_names_of_private_hooks(here):
    plain = alsweep.run(QUICK, strategy=Shortest())
    named = alsweep.run(QUICK, strategy=NamedLikeOurs(), oracle=NamedLikeOurs())
    columns = ["labeled", "tokens", "cost", "test_f1"]
    assert named[columns].equals(plain[columns])


def test_bad_settings_raise_the_public_error(here):
    with pytest.raises(alsweep.InputError, match="Did you mean 'margin'"):
        alsweep.run(QUICK, strategy="margni")
    with pytest.raises(alsweep.InputError, match="no runs"):
        alsweep.load_results("nowhere")


def test_every_public_name_exists():
    assert [getattr(alsweep, name).__name__ for name in alsweep.__all__] == alsweep.__all__


def test_the_manual_lists_members_of_every_public_class_and_they_exist():
    manual = (ROOT / "docs/extending.md").read_text()
    listed = dict(re.findall(r"^\| `([A-Z]\w+)` \| (.*)", manual, re.MULTILINE))
    assert listed.keys() == {name for name in alsweep.__all__ if name[0].isupper()} - {"InputError"}
    for name, members in listed.items():
        kind = getattr(alsweep, name)
        assert set(re.findall(r"`([a-z_]+)", members)) <= {*dir(kind), *kind.__annotations__}
