"""What a user asks: a file, and overrides that narrow or change the comparison."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from hydra.core.override_parser.types import Quote, QuotedString

from alsweep.composing.catalogue import Catalogue
from alsweep.composing.grid import Axes, parse_overrides
from alsweep.storage.factors import group_of
from alsweep.study.planning.planner import Planner
from alsweep.utils.errors import InputError

SAMPLING = ("warm_start", "strategy")
METHOD = ("recipe", "learner", "encoding", *SAMPLING)  # the groups in which candidates differ

_REFUSED = {
    "data": "FILE is the corpus",
    "data.path": "FILE is the corpus",
    "experiment": "it chooses its own grid",
    "settle.baseline": "every candidate is compared with the leader",
}


@dataclass(frozen=True)
class AdviceRequest:
    file: Path
    overrides: Sequence[str] = ()
    config_dirs: Sequence[Path] = ()

    def __post_init__(self) -> None:
        for key, values in self.given.items():
            if key in _REFUSED:
                raise InputError(f"alsweep advise takes no {key}=, since {_REFUSED[key]}.")
            if len(values) > 1 and group_of(key) not in (*METHOD, "seed"):
                raise InputError(
                    f"{key} has several values, but alsweep advise compares only "
                    f"{', '.join(METHOD)}. Give it one, or write {key}=[a,b] if you mean one list."
                )

    @cached_property
    def planner(self) -> Planner:
        return Planner(Catalogue(self.config_dirs))

    @cached_property
    def given(self) -> Axes:
        return self.parsed(self.overrides)

    @property
    def stem(self) -> str:
        """The file's name, as part of a folder's."""
        return "-".join(re.findall(r"\w+", self.file.resolve().stem))[:50] or "sample"

    @property
    def path_override(self) -> str:
        """Whatever the file's name holds, Hydra and OmegaConf read it as that name."""
        path = re.sub(r"(\\*)\$\{", r"\1\1\\${", str(self.file))
        is_plain = re.fullmatch(r"[\w./-]+", path) and path != "null"
        return f"data.path={path if is_plain else QuotedString(path, Quote.double).with_quotes()}"

    def parsed(self, overrides: Sequence[str]) -> Axes:
        return parse_overrides(overrides, self.planner.catalogue)
