"""Several annotators, and the file in which doubts are settled."""

from pathlib import Path

import pytest

from tests.project.playing import (
    LABELS,
    OTHER,
    SMALL,
    answer,
    asked,
    batches,
    documents,
    exported,
    fill,
    rows_of,
    status,
    write_table,
    write_texts,
)

TRUTH = documents(40)
REVIEW, SECOND = Path("p/labels/review/review.csv"), Path("p/labels/batch-001-second.csv")


def texts_in(file):
    return [row["text"] for row in rows_of(file)]


@pytest.fixture
def disputed(cli):
    """The second person has contradicted the first on the four items that they share."""
    write_texts("texts.txt", TRUTH)
    assert SECOND.name in cli(f"project new p data.path=texts.txt {SMALL} oracle.overlap=0.5")
    answer("p", TRUTH)
    fill(SECOND, {text: OTHER[label] for text, label in TRUTH.items()})
    assert "To review: 4 items" in cli("project next p")
    return texts_in(SECOND)


def test_every_disagreement_goes_to_review_and_work_goes_on(cli, disputed):
    assert sorted(texts_in(REVIEW)) == sorted(disputed) and len(batches("p")) == 2
    assert exported(cli, "p").items() <= TRUTH.items()
    agreement = status(cli, "p")["agreement"]
    assert (agreement["items"], agreement["agreed"]) == (4, 0) and agreement["alpha"] <= 0


def test_a_reviewer_may_settle_some_now_and_some_later(cli, disputed):
    overruled, confirmed, *others = disputed
    fill(REVIEW, {overruled: OTHER[TRUTH[overruled]], confirmed: TRUTH[confirmed]})
    cli("project next p")
    assert sorted(texts_in(REVIEW)) == sorted(others)
    fill(REVIEW, dict.fromkeys(others, "skip"))
    cli("project next p")
    assert not REVIEW.exists() and status(cli, "p")["skipped"] == 2
    assert exported(cli, "p")[overruled] == OTHER[TRUTH[overruled]]
    assert status(cli, "p")["agreement"]["agreed"] == 0


def test_a_review_file_that_was_open_while_it_was_rewritten_still_counts(cli, disputed):
    in_the_spreadsheet = REVIEW.read_bytes()
    answer("p", TRUTH)
    fill(Path("p/labels/batch-002-second.csv"), {t: OTHER[of] for t, of in TRUTH.items()})
    cli("project next p")
    added = set(texts_in(REVIEW)) - set(disputed)
    REVIEW.write_bytes(in_the_spreadsheet)
    fill(REVIEW, TRUTH)
    cli("project next p")
    assert added and set(texts_in(REVIEW)) == added


def test_an_edit_in_the_wrong_column_of_the_review_file_is_pointed_out(cli, disputed):
    rows = rows_of(REVIEW)
    rows[0]["current"] = OTHER[rows[0]["current"]]
    write_table(REVIEW, map(dict.values, rows), header=rows[0])
    assert "no decision under 'label'" in cli("project next p")
    assert rows_of(REVIEW) == rows


@pytest.mark.slow
def test_a_small_share_holds_over_small_batches(cli):
    write_texts("texts.txt", TRUTH)
    sizes = "budget.initial=4 budget.batch=4"
    cli(f"project new p data.path=texts.txt {LABELS} {sizes} oracle.overlap=0.1")
    for _ in range(4):
        answer("p", TRUTH)
        cli("project next p")
    shared = [text for file in Path("p/labels").glob("*-second.csv") for text in texts_in(file)]
    assert len(shared) == 2 and set(shared) < set(asked("p"))


@pytest.mark.slow
def test_a_wrong_label_is_put_up_for_review_once(cli):
    truth = documents(150)
    wrong, confirmed = list(truth)[:2]
    flipped = {text: OTHER[truth[text]] for text in (wrong, confirmed)}
    write_table("all.csv", (truth | flipped).items())
    cli("project new p data.path=all.csv encoding=hashing")
    doubts = {row["text"]: row["suggestion"] for row in rows_of(REVIEW)[:2]}
    assert doubts == {text: truth[text] for text in flipped}
    fill(REVIEW, flipped | {wrong: truth[wrong]})
    cli("project next p")
    assert exported(cli, "p") == truth | {confirmed: flipped[confirmed]}
    assert not flipped.keys() & {doubt["text"] for doubt in status(cli, "p")["review"]}
