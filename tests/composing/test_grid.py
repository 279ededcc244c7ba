import pytest
from hypothesis import given
from hypothesis import strategies as st

from alsweep.composing.catalogue import Catalogue
from alsweep.composing.grid import parse_overrides, points_of, study_points
from alsweep.composing.scalars import as_declared
from alsweep.utils.errors import InputError

CATALOGUE = Catalogue()


def parsed(*overrides):
    return parse_overrides(overrides, CATALOGUE)


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 5)), min_size=1, max_size=4))
def test_seed_ranges_are_inclusive_and_give_each_seed_once(parts):
    text = ",".join(f"{first}-{first + more}" if more else str(first) for first, more in parts)
    expected = {seed for first, more in parts for seed in range(first, first + more + 1)}
    assert sorted(parsed(f"seed={text}")["seed"]) == sorted(expected)


@given(st.text(max_size=12))
def test_any_text_is_parsed_or_refused_cleanly(text):
    try:
        assert all(points_of(parsed(f"name={text}")))
    except InputError as error:
        assert "name" in str(error)


@pytest.mark.parametrize(
    ("override", "values"),
    [
        ("+k=1,2.5,null,true,'a,b'", [1, 2.5, None, True, "a,b"]),
        ("k=[0.5,1]", [[0.5, 1]]),
        ("k={a:{b:0.1}}", [{"a": {"b": 0.1}}]),
        ("k=range(1,3)", [1, 2]),
        ("k=sort(range(3),reverse=true)", [2, 1, 0]),
        ("k=sort(я,б,1好)", ["1好", "б", "я"]),
        ("strategy.inner=glob(mar*)", ["margin"]),
        ("k=my données (1).csv", ["my données (1).csv"]),
        ("k=sqlite:////tmp/a.db", ["sqlite:////tmp/a.db"]),
        ("learner=glob(bilstm*)", ["bilstm_cnn_crf", "bilstm_crf"]),
    ],
)
def test_values_follow_hydras_grammar(override, values):
    assert as_declared(list(parsed(override).values())) == [values]


@pytest.mark.parametrize("form", ["%s", "shuffle(%s)", "sort(%s)", "int(%s)", "choice(%s)", "1,%s"])
@pytest.mark.parametrize("huge", ["range(0,999999999)", "range(9e9)", "range(1,0,-1e-9)"])
def test_a_huge_range_is_refused_before_its_values_are_listed(form, huge):
    with pytest.raises(InputError, match="over 100,000 runs"):
        parsed(f"seed={form % huge}")


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ([], [("random", "cold"), ("a", "warm"), ("b", "warm")]),
        (["strategy=b,random"], [("b", "warm"), ("random", "cold")]),
        (["strategy=other"], [("other", "warm")]),
        (["start=x"], [("random", "x"), ("a", "x"), ("b", "x")]),
    ],
)
def test_the_command_line_selects_or_overrules_variants(command, expected):
    variants = [parsed("strategy=random", "start=cold"), parsed("strategy=a,b", "start=warm")]
    points = study_points(parsed("seed=0"), [variants], parsed(*command))
    assert [(point["strategy"], point["start"]) for point in points] == expected
