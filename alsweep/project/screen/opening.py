"""From what `alsweep label` was given to an open project, or to the questions that make one."""

import logging
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString

from alsweep.config.building import build
from alsweep.core.corpus import check_size
from alsweep.core.tasks import TaskName
from alsweep.data.file import File
from alsweep.data.file.rows import Doubts
from alsweep.data.formats.record import Contents, as_text
from alsweep.project.folder import ProjectFolder
from alsweep.project.project import Project
from alsweep.project.settings import Settings, Setup
from alsweep.project.steps import starting
from alsweep.utils.errors import InputError

log = logging.getLogger(__name__)

_ROWS_SAMPLED, _EXAMPLES, _MOST_VALUES = 2000, 3, 200


@dataclass(frozen=True)
class Opening:
    path: Path  # a project's folder, or the user's texts
    overrides: Sequence[str] = ()
    config_dirs: Sequence[Path] = ()
    trust: bool = False

    @cached_property
    def folder(self) -> ProjectFolder:
        """For texts.csv it is texts-project, unless that belongs to another file."""
        if (given := ProjectFolder.at(self.path)).exists():
            return given
        if not self.path.exists():
            raise InputError(f"{self.path} does not exist. Name a file of texts, or a project.")
        file = self._file
        usual = ProjectFolder.at(file.with_name(f"{file.stem}-project"))
        if usual.exists() and file.name not in (path.name for path in _files_of(usual)):
            return ProjectFolder.at(file.with_name(f"{file.name}-project"))
        return usual

    def project(self) -> Project | None:
        """None if someone has to answer the `questions` first. Nothing is encoded."""
        if self.folder.exists():
            return self._reopened()
        if self._setup.data.get("labels"):
            return self._created([])
        if self.questions["label_column"]:
            try:
                return self._created([])
            except InputError as error:
                log.warning("Warning: %s", error)
                self.questions["problem"] = str(error)
        return None

    @cached_property
    def questions(self) -> dict[str, Any]:
        """The file's columns with some of their cells, and what the answers seem to be."""
        source: File = build(self._setup.data, "data")
        files = [part.contents for part in source.found_in([source.path]).parts]
        guesses = {"task": source.task, "text_column": None, "label_column": None}
        try:
            reader = source.readers(files, Doubts())[0]
            files[0] = reader.contents  # with any columns that the settings make
            guesses = {key: getattr(reader, key) for key in guesses}
        except InputError:
            pass  # if the answers do not mend it, making the project tells of it
        else:
            check_size(len(reader.contents.records), self._file.name)
        columns = [_described(files[0], column) for column in files[0].columns]
        columns = [column for column in columns if column["examples"]] or columns
        rows = sum(len(file.records) for file in files)
        goal = self._setup.settings.point.get("goal", "model")
        return {"file": self._file.name, "rows": rows, "columns": columns, "goal": goal, **guesses}

    def answered(
        self,
        task: TaskName,
        labels: Sequence[str],
        text_column: str,
        label_column: str,
        goal: str | None,
    ) -> Project:
        """An empty `label_column` stands for none."""
        listed = ",".join(map(_literal, labels))
        answers = [f"data.task={task}", f"data.labels=[{listed}]"]
        for key, column in {"text_column": text_column, "label_column": label_column}.items():
            if column != (self.questions[key] or ""):
                answers.append(f"data.{key}={_literal(column)}")
        if goal not in (None, self.questions["goal"]):
            answers.append(f"goal={goal}")
        return self._created(answers)

    def _created(self, answers: Sequence[str]) -> Project:
        log.info("Making the project %s.", self.folder.path)
        with starting(self.folder) as is_begun:
            if is_begun:
                raise InputError("Another command has made the project. Start this one again.")
            return Project.create(self.folder, [*self._overrides, *answers], self.config_dirs)

    def _reopened(self) -> Project:
        """The command that made the project can be repeated, whatever has changed since."""
        project = Project(self.folder, trust=self.trust)
        remembered = project.setup.settings.lines.values()
        new = [override for override in self.overrides if override not in remembered]
        if self._file != self.folder.path:
            is_reading = any(override.startswith("data.") for override in new)
            if is_reading or self._file not in _files_of(self.folder):
                new.insert(0, self._overrides[0])
        with self.folder.turn():
            project.store.check()
            project.change(new, self.config_dirs, encode=False)
            project.checked()
        project.close()  # with its copy of the texts, which the server does not need
        return Project(self.folder, trust=self.trust)

    @property
    def _file(self) -> Path:
        return self.path.expanduser().resolve()

    @property
    def _overrides(self) -> list[str]:
        return [f"data.path={_literal(str(self._file))}", *self.overrides]

    @cached_property
    def _setup(self) -> Setup:
        if any(override.startswith(("data=", "data.path=")) for override in self.overrides):
            raise InputError(
                f"The texts come from {self.path}. For other or further sources, make the project "
                "with `alsweep project new`, and give `alsweep label` its folder."
            )
        given = (self._overrides, self.config_dirs)
        return Setup.of(self.folder.path, Settings.default(), *given, trust=True)


def _literal(text: str) -> str:
    """As a value of an override in which nothing has a meaning to Hydra."""
    parts = text.split("${")
    parts[:-1] = [part + "\\" * (len(part) - len(part.rstrip("\\"))) for part in parts[:-1]]
    return QuotedString("\\${".join(parts), Quote.single).with_quotes()


def _files_of(folder: ProjectFolder) -> list[Path]:
    with closing(folder.open_store()) as store:
        return [folder.path / path for (path,) in store.sql("SELECT path FROM files")]


def _described(contents: Contents, column: str) -> dict[str, Any]:
    """`values` are all that it has, if they are few enough to be labels."""
    cells = [record.fields.get(column) for record in islice(contents.records, _ROWS_SAMPLED)]
    texts = [" ".join(map(as_text, c)) if isinstance(c, list) else as_text(c) for c in cells]
    texts = list(filter(None, texts))
    values = sorted(set(texts))
    is_short = len(values) <= _MOST_VALUES and max(map(len, chain(values, [""]))) <= 60
    return {
        "name": column,
        "examples": [text[:300] for text in texts[:_EXAMPLES]],
        "values": values if is_short and len(values) < len(texts) else [],
    }
