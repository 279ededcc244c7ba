from dataclasses import dataclass

import pytest
from sklearn.naive_bayes import MultinomialNB

import alsweep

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


def test_bad_settings_raise_the_public_error(here):
    with pytest.raises(alsweep.InputError, match="Did you mean 'margin'"):
        alsweep.run(QUICK, strategy="margni")
    with pytest.raises(alsweep.InputError, match="no runs"):
        alsweep.load_results("nowhere")


def test_every_public_name_exists():
    assert [getattr(alsweep, name).__name__ for name in alsweep.__all__] == alsweep.__all__
