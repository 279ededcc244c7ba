"""Any sequence of what people do gives the labels that a simple model of the rules gives."""

import os
import shutil
import tempfile
from collections import Counter
from contextlib import suppress
from itertools import count
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from alsweep.channels.batch_files import BatchFiles
from alsweep.channels.exchange import Exchange
from alsweep.project import relabelling
from alsweep.project.exporting import labelled_rows
from alsweep.project.folder import ProjectFolder
from alsweep.project.project import Project
from alsweep.storage.database import Database
from alsweep.utils.errors import InputError
from tests.project.playing import SMALL, documents, write_table

IDS = st.sampled_from(["R0", "R1", "R2"])
PEOPLE = st.sampled_from(["a1", "a2", "a3"])
CHOICE = st.integers(0, 4)  # one of today's labels, or a skip


class Killed(BaseException):
    pass


class Teamwork(RuleBasedStateMachine):
    """The model keeps each label as the set of first labels that it stands for."""

    template = Path()

    def __init__(self):
        super().__init__()
        self.scratch, self.numbers = Path(tempfile.mkdtemp()), count()
        self.project = None
        self.open_a_copy(self.template)
        self.names = {name: name for name in "abcd"}  # by first label, its name now
        self.undoable = []
        self.opinions = {}  # by id and person, a first label or None
        self.decisions = {}
        self.files = {}  # by path and id, the name in the cell

    def teardown(self):
        self.project.close()
        shutil.rmtree(self.scratch)

    def open_a_copy(self, folder):
        copy = shutil.copytree(
            folder, self.scratch / str(next(self.numbers)), copy_function=shutil.copyfile
        )
        if self.project:
            self.project.close()
        self.project = Project(ProjectFolder(copy))

    def said(self, choice):
        """A first label, and what it is called now."""
        first = [*"abcd", None][choice]
        return first, self.names.get(first, "skip")

    def read_files(self):
        store, folder = self.project.store, self.project.folder.path / "labels"
        exchange = Exchange(store, folder, BatchFiles(store, folder))
        exchange.receive()

    def write_cell(self, file, id, name):
        """Whether the cell changed."""
        cells = self.files.setdefault(file, {})
        is_new, cells[id] = cells.get(id) != name, name
        path = self.project.folder.path / "labels" / file
        write_table(path, cells.items(), ["id", "label"])
        os.utime(path, (0, 1000 - next(self.numbers) % 1000))  # ever older
        return is_new

    def hear(self, id, person, first):
        before = self.opinions.setdefault(id, {}).get(person, "nothing")
        if before == "nothing" or self.names.get(before) != self.names.get(first):
            self.opinions[id][person] = first
            self.undoable.clear()  # what undoing then asks again is tested by itself

    @rule(id=IDS, person=PEOPLE, choice=CHOICE)
    def tell(self, id, person, choice):
        first, name = self.said(choice)
        self.project.tell({id: name}, person)
        self.hear(id, person, first)

    @rule(id=IDS, person=PEOPLE)
    def withdraw(self, id, person):
        if person in self.opinions.get(id, {}):
            self.project.withdraw([id], person)
            del self.opinions[id][person]
        else:
            with pytest.raises(InputError):
                self.project.withdraw([id], person)

    @rule(id=IDS, person=st.sampled_from(["f1", "f2"]), choice=CHOICE, deaths=st.integers(0, 12))
    def edit_a_file_and_get_killed(self, id, person, choice, deaths):
        first, name = self.said(choice)
        is_new = self.write_cell(f"batch-001-{person}.csv", id, name)
        statements, sql = count(), Database.sql

        def sql_or_die(store, statement, *values):
            if next(statements) == 3 * deaths + 1:
                raise Killed
            return sql(store, statement, *values)

        with suppress(Killed), patch.object(Database, "sql", sql_or_die):
            self.read_files()
        self.read_files()
        if is_new:
            self.hear(id, person, first)

    @rule(id=IDS, choice=CHOICE)
    def review(self, id, choice):
        first, name = self.said(choice)
        before = self.decisions.get(id, "nothing")
        is_new = self.write_cell("review/decisions.csv", id, name)
        self.read_files()
        if is_new and (before == "nothing" or self.names.get(before) != self.names.get(first)):
            self.decisions[id] = first
        self.undoable.clear()

    @rule(name=st.sampled_from(["batch-001-f1.csv", "batch-001-f2.csv"]))
    def a_file_comes_again(self, name):
        if (file := self.project.folder.path / "labels" / name).exists():
            renamed = {
                row: self.names.get(self.opinions[row].get(name[10:12]), "skip")
                for row in self.files[name]
            }
            write_table(
                file.with_stem(f"{file.stem} ({next(self.numbers)})"),
                renamed.items(),
                ["id", "label"],
            )
        self.read_files()

    @rule(old=st.sampled_from("abcd"), new=st.sampled_from("abcdxy"))
    def relabel(self, old, new):
        names = {first: new if now == self.names[old] else now for first, now in self.names.items()}
        if len(set(names.values())) > 1:
            self.project.relabel({self.names[old]: new})
            self.undoable.append(self.names)
            self.names = names

    @precondition(lambda self: self.undoable)
    @rule()
    def undo(self):
        assert relabelling.undo_relabelling(self.project.store) == 0
        self.names = self.undoable.pop()

    @rule()
    def copy_the_folder(self):
        self.open_a_copy(self.project.folder.path)
        self.read_files()

    @invariant()
    def the_labels_are_those_of_the_rules(self):
        wanted = {}
        for id, by_person in self.opinions.items():
            votes = Counter(self.names[first] for first in by_person.values() if first)
            wanted[id] = max(votes, key=votes.get, default=None)
        wanted |= {id: self.names.get(first) for id, first in self.decisions.items()}
        found = {}
        with suppress(InputError):  # when there is no label
            found = {row["id"]: row["label"] for row in labelled_rows(self.project.store)}
        assert found == {id: label for id, label in wanted.items() if label}
        assert set(self.project.store.scheme.names) == set(self.names.values())


def test_any_sequence_gives_the_labels_of_the_rules(cli, here):
    write_table(
        "rows.csv", [(f"R{n}", text) for n, text in enumerate(documents(3))], ["id", "text"]
    )
    cli(f"project new p data.path=rows.csv {SMALL} data.labels=[a,b,c,d]")
    Teamwork.template = here / "p"
    examples = int(os.environ.get("RULES_EXAMPLES", 40))
    run_state_machine_as_test(
        Teamwork, settings=settings(max_examples=examples, stateful_step_count=25)
    )
