"""A corpus beyond the limit is refused before its rows are read closely, stored or encoded."""

from pathlib import Path

import pytest

from alsweep.core import corpus
from tests.project.playing import LABELS, SMALL, documents, status, write_table, write_texts

TRUTH = documents(31)
REFUSAL = "There are 31 texts in {}, and alsweep supports 30 at most. Use a random sample."


@pytest.fixture(autouse=True)
def low_limit(monkeypatch):
    monkeypatch.setattr(corpus, "MOST_TEXTS", 30)


@pytest.mark.parametrize(
    "command",
    [
        "data=file data.path=texts.csv encoding=hashing",
        f"project new p data.path=texts.csv {SMALL}",
        f"label texts.csv {LABELS} --no-browser",
        "label texts.csv --no-browser",
    ],
)
def test_a_file_is_refused_once_its_rows_are_counted(cli, here, monkeypatch, command):
    write_table(here / "texts.csv", TRUTH.items(), ("text", "label"))
    monkeypatch.delattr("alsweep.data.file.assembly._Census")
    printed = cli(command, status=2).replace(f"{here}/", "")
    assert REFUSAL.format("texts.csv") in printed
    assert [path.name for path in here.iterdir()] == ["texts.csv"]


def test_any_other_source_is_refused_too(cli):
    assert "texts in the corpus, and alsweep supports 30" in cli("data=demo_documents", status=2)


def test_a_project_counts_each_of_its_files_once_and_stays_as_it_was(cli):
    texts = list(TRUTH)
    write_texts("first.txt", texts[:20])
    cli(f"project new p data.path=first.txt {SMALL}")
    write_texts("first.txt", texts[:30])
    assert "Took in 10 new texts" in cli("project next p")
    before = status(cli, "p"), Path("p/settings.txt").read_text()
    write_texts("second.txt", texts[30:])
    printed = cli("project next p data.path=second.txt", status=2)
    assert REFUSAL.format("the project's files together") in printed
    assert (status(cli, "p"), Path("p/settings.txt").read_text()) == before
