"""Which contenders a sample gets, and on how much of it."""

import logging
from pathlib import Path

import pytest

from alsweep.study.advice import forecast
from alsweep.study.advice.contenders import field_for
from alsweep.study.advice.question import Question
from alsweep.study.advice.sample import Sample
from alsweep.study.launching.local import Local
from tests.helpers import write


def question(text, count=120, *overrides):
    write("a.tsv", "text\tlabel\n" + "".join(f"{text} {n}\tc{n % 2}\n" for n in range(count)))
    return Question(Path("a.tsv"), overrides)


@pytest.mark.parametrize(
    ("text", "recipes"),
    [
        ("The room was clean, but it had no window.", ["quick", "strong"]),
        ("Das Zimmer war sauber, hatte aber kein Fenster.", ["multilingual"]),
        ("stainless steel kettle 1.7l", ["quick", "strong"]),
        ("房间很干净，但是没有窗户。", ["multilingual"]),
        ("Номер чистый, но без окна.", ["multilingual"]),
    ],
)
def test_recipes_follow_the_language(here, text, recipes):
    assert Sample.of(question(text)).recipes == recipes


def test_a_large_sample_is_cut_unless_the_user_splits_it(here):
    sizes = Sample.of(question("a text", 6000)).corpus.sizes
    assert sizes == {"pool": 3000, "dev": 1000, "test": 1000, "reserve": 1000}
    assert Sample.of(question("a text", 6000, "data.test=0.7")).corpus.sizes["reserve"] == 0


@pytest.mark.parametrize(
    ("words", "overrides", "recipes"),
    [
        (10, (), {"quick", "strong"}),
        (3000, (), {"quick"}),
        (3000, ("settle.minutes=60",), {"quick", "strong"}),
    ],
)
def test_a_recipe_is_left_out_only_if_there_is_no_time_for_it(
    here, monkeypatch, caplog, words, overrides, recipes
):
    monkeypatch.setattr(forecast, "usable_cores", lambda: 2)
    caplog.set_level(logging.INFO, "alsweep")
    asked = question("it is " * words, 120, "device=cpu", "settle.max_seeds=2", *overrides)
    field = forecast.fitted_to_machine(field_for(asked, Sample.of(asked)), Local(2), may_drop=True)
    assert {active.settings["recipe"] for _, active in field.pairs} == recipes
    assert ("no time for recipe=strong" in caplog.text) == ("strong" not in recipes)
    assert "On 2 cores it takes about" in caplog.text


def test_overrides_change_the_recipes_and_never_the_baseline(here):
    overrides = ("recipe=quick", "strategy=margin,herding", "strategy.sharpness=2", "seed=0")
    asked = question("it is", 120, "encoding=hashing", *overrides)
    assert [each.name for each in field_for(asked, Sample.of(asked)).contenders] == [
        "recipe=paper",
        "recipe=quick encoding=hashing warm_start=random strategy=random",
        "recipe=quick encoding=hashing strategy=margin",
        "recipe=quick encoding=hashing strategy=herding strategy.sharpness=2",
    ]
