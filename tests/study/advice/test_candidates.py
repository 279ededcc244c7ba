"""Which candidates a sample gets, and on how much of it."""

import logging
from pathlib import Path

import pytest

from alsweep.study.advice.candidates import candidates_for
from alsweep.study.advice.request import AdviceRequest
from alsweep.study.advice.sample import Sample
from tests.helpers import write


def request(text, count=120, *overrides):
    write("a.tsv", "text\tlabel\n" + "".join(f"{text} {n}\tc{n % 2}\n" for n in range(count)))
    return AdviceRequest(Path("a.tsv"), overrides)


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
    assert Sample.of(request(text)).recipes() == recipes


def test_a_large_sample_is_cut_unless_the_user_splits_it(here):
    sizes = Sample.of(request("a text", 6000)).corpus.sizes
    assert sizes == {"pool": 3000, "dev": 1000, "test": 1000, "reserve": 1000}
    assert Sample.of(request("a text", 6000, "data.test=0.7")).corpus.sizes["reserve"] == 0


def test_the_slow_recipe_is_left_out_for_long_texts_unless_it_is_named(here, caplog):
    caplog.set_level(logging.INFO, "alsweep")
    for overrides, recipes in [((), {"quick"}), (("recipe=quick,strong",), {"quick", "strong"})]:
        caplog.clear()
        asked = request("it is " * 1500, 120, "seed=0", *overrides)
        pairs = candidates_for(asked, Sample.of(asked)).pairs
        assert {active.settings["recipe"] for _, active in pairs} == recipes
        assert ("add recipe=quick,strong" in caplog.text) == (not overrides)


def test_overrides_change_the_recipes_and_never_the_baseline(here):
    overrides = ("recipe=quick", "strategy=margin,herding", "strategy.sharpness=2", "seed=0")
    asked = request("it is", 120, "encoding=hashing", *overrides)
    assert [each.name for each in candidates_for(asked, Sample.of(asked)).all] == [
        "recipe=paper",
        "recipe=quick encoding=hashing warm_start=random strategy=random",
        "recipe=quick encoding=hashing strategy=margin",
        "recipe=quick encoding=hashing strategy=herding strategy.sharpness=2",
    ]
