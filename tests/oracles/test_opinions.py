from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alsweep.oracles.ledger import Ledger
from alsweep.oracles.opinions import SKIP, Opinion, current, in_dispute

SAID = st.sampled_from([("a",), ("b",), SKIP])
NAMES = st.sampled_from(["ana", "bo", "cy"])


def ledger_of(opinions):
    ledger = Ledger(Path())
    for opinion in opinions:
        ledger.hear("item", opinion)
    return ledger


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("batch-002.csv", "annotator"),
        ("Copy of batch-002 (1).xlsx", "annotator"),
        ("batch-002-second.csv", "second"),
        ("ana_batch_3.csv", "ana"),
        ("batch-003-Ana.csv", "ana"),
        ("1f3c.zip/admin.jsonl", "admin"),
    ],
)
def test_a_file_that_names_nobody_is_one_persons(file, name):
    assert Opinion(SKIP, file).annotator == name


@given(st.lists(st.tuples(NAMES, SAID), min_size=1, max_size=8), st.randoms())
def test_each_persons_newest_holds_in_whatever_order_exports_are_read(edits, rng):
    exports = [
        Opinion(said, f"export-{day}.json", name, datetime(2026, 1, day, tzinfo=UTC))
        for day, (name, said) in enumerate(edits, start=1)
    ]
    history = ledger_of(rng.sample(exports, len(exports))).opinions["item"]
    assert {opinion.by: opinion.said for opinion in current(history)} == dict(edits)


@given(st.dictionaries(st.tuples(NAMES, st.integers(1, 3), st.booleans()), SAID, min_size=1))
def test_reading_the_same_files_again_changes_nothing(files):
    opinions = [
        Opinion(said, f"batch-{number}-{name}.csv", is_final=is_final)
        for (name, number, is_final), said in files.items()
    ]
    assert ledger_of(opinions * 2) == ledger_of(opinions)


def test_the_majority_holds_until_a_reviewer_decides():
    votes = [Opinion((said,), by=name) for name, said in {"ana": "a", "bo": "b", "cy": "b"}.items()]
    assert ledger_of(votes[:2]).answers["item"] == ("a",)
    assert ledger_of(votes).answers["item"] == ("b",) and in_dispute(votes) == votes

    reviewed = [*votes, Opinion(("a",), is_final=True)]
    assert ledger_of(reviewed).answers["item"] == ("a",) and not in_dispute(reviewed)
    objected = [*reviewed, Opinion(("c",), by="bo")]
    assert ledger_of(objected).answers["item"] == ("a",) and in_dispute(objected)
