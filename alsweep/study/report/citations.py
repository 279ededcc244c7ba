"""The papers behind a variant's components.

A component of a user's brings its own BibTeX: as `_citation_` in its YAML file, or as its class's
attribute `citation`. That is stored with the sweep, so that a report imports none of their code.

The built-in ones are in `references.bib`. The comment before each entry lists the `_target_`s and
the pretrained models that it is cited for, so another `encoding.model` is never miscited.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from alsweep.config.building import CITATION, TARGET, locate
from alsweep.config.groups import GROUPS
from alsweep.storage.factors import method_key
from alsweep.study.report.variants import Run
from alsweep.utils.errors import InputError
from alsweep.utils.files import read_json, write_json


class Reference(NamedTuple):
    key: str
    label: str  # such as "Ash et al., 2020"
    bibtex: str


def store_citations(sweep: Path, configs: Iterable[Mapping[str, Any]]) -> None:
    """Whenever a sweep's command is given, so that one can be added after its runs are done."""
    before = read_json(_file(sweep)) or {}
    by_method = {method_key(config["identity"]): config for config in configs}
    after = before | {
        key: {group: own for group in GROUPS if (own := list(_own(config[group], group)))}
        for key, config in by_method.items()
    }
    if (after := {key: own for key, own in after.items() if own}) != before:
        write_json(_file(sweep), after)


def references(run: Run, group: str) -> list[Reference]:
    """The papers behind the run's component of this group, and behind all that it wraps."""
    values = [value for node in _nodes(run.config.get(group)) for value in node.values()]
    stored = (read_json(_file(run.folder.sweep)) or {}).get(method_key(run.config["identity"]), {})
    return [
        *(each for text in stored.get(group, ()) for each in _parsed(text, group)),
        *(each for each, names in built_in().items() if any(name in values for name in names)),
    ]


@cache
def built_in() -> dict[Reference, list[str]]:
    """Each with what it is cited for."""
    from bibtexparser.entrypoint import parse_string
    from bibtexparser.model import Entry, ImplicitComment

    text = Path(__file__).with_name("references.bib").read_text(encoding="utf-8")
    return {
        _reference(entry): comment.comment.replace("%", "").split()
        for comment, entry in pairwise(parse_string(text).blocks)
        if isinstance(comment, ImplicitComment) and isinstance(entry, Entry)
    }


def _own(component: Any, group: str) -> Iterator[str]:
    for node in _nodes(component):
        of_class = TARGET in node and getattr(locate(node[TARGET], group), "citation", None)
        if text := node.get(CITATION) or of_class:
            _parsed(str(text), group)  # a fault shows before anything is run
            yield str(text)


def _nodes(value: Any) -> Iterator[Mapping[str, Any]]:
    if isinstance(value, Mapping):
        yield value
        value = list(value.values())
    for part in value if isinstance(value, list) else ():
        yield from _nodes(part)


def _parsed(text: str, group: str) -> list[Reference]:
    from bibtexparser.entrypoint import parse_string

    library = parse_string(text)
    is_whole = all(
        re.fullmatch(r"[\w:./+-]+", entry.key) and {"author", "year"} <= _fields(entry).keys()
        for entry in library.entries
    )
    if library.failed_blocks or not library.entries or not is_whole:
        raise InputError(
            f"The citation of this {group} must be BibTeX with a key, an author and a year, as in "
            "'@misc{doe2025, author={Doe, Jo}, title={A Method}, year={2025}}'."
        )
    return [_reference(entry) for entry in library.entries]


def _reference(entry: Any) -> Reference:
    from bibtexparser.middlewares.names import (
        parse_single_name_into_parts,
        split_multiple_persons_names,
    )
    from pylatexenc.latex2text import LatexNodes2Text

    fields = _fields(entry)
    people = split_multiple_persons_names(fields["author"])
    names = (parse_single_name_into_parts(person, strict=False) for person in people[:2])
    surnames = [LatexNodes2Text().latex_to_text(" ".join(each.von + each.last)) for each in names]
    who = f"{surnames[0]} et al." if people[2:] or "others" in people else " and ".join(surnames)
    return Reference(entry.key, f"{who}, {fields['year']}", entry.raw)


def _fields(entry: Any) -> dict[str, str]:
    return {field.key.lower(): field.value for field in entry.fields}


def _file(sweep: Path) -> Path:
    return sweep / "shared" / "citations.json"
