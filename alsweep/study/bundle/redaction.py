"""What is taken out of a bundle's files: keys, servers' addresses and this machine's paths."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from alsweep.config.building import TARGET

REMOVED = "<removed>"

_SECRET_NAME = re.compile(
    r"(api.?key|secret|passw(or)?d|credentials?|authorization|(access|api|auth|hf).?token)$", re.I
)
# These words have other meanings in NLP, so the value must look random too.
_DOUBTFUL_NAME, _RANDOM = re.compile(r"(key|token)$", re.I), re.compile(r"(?=.*\d)\S{16,}")
_TRACKING_NAME = re.compile(r"(tracking.uri|DATABRICKS_HOST)$", re.I)
_SHAPES = re.compile(
    r"\b(sk-[\w-]{20,}|hf_[A-Za-z0-9]{30,})|Bearer ([\w.~+/=-]{8,})|://[^/:@\s]*:([^/\s]{4,})@"
)
_NAME_THEN = r"""([\w.-]+)["']?\]?(?:: *str)? *[:=(] *"""
_QUOTED, _BARE = r"""["']([^"'\s]+)["']""", r"""([^"'\s,\]}]+)"""


@dataclass
class Redactor:
    """Removes secrets. It reads all files first, since one may show that a word in another is a
    key.
    """

    places: Mapping[Path, str]  # where each of this machine's paths is in the bundle
    _secrets: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        for name, value in os.environ.items():
            self._judge(name, value)

    def read_settings(self, node: Any) -> None:
        settings = dict(leaves(node))
        for key, value in settings.items():
            owner, _, name = key.rpartition(".")
            is_built_in = str(settings.get(f"{owner}.{TARGET}", "alsweep.")).startswith("alsweep.")
            if isinstance(value, str):
                self._judge(key, value)
                self.read_text(value)
                if value and name == "url" and key.startswith("oracle.") and is_built_in:
                    self._secrets.add(value)

    def read_text(self, text: str, *, is_code: bool = False) -> None:
        for value in (_QUOTED,) if is_code else (_QUOTED, _BARE):
            for match in re.finditer(rf"(?<![\w.-])(?={_NAME_THEN}{value})", text):
                self._judge(*match.groups())
        for groups in _SHAPES.findall(text):
            if not re.search(r"[{*]", secret := "".join(groups)):
                self._secrets.add(secret)

    def without_secrets(self, value: Any) -> Any:
        """The text, or each text in a config, with the secrets removed."""
        if not isinstance(value, str):
            return _mapped(self.without_secrets, value)
        for secret in sorted(self._secrets, key=len, reverse=True):
            if secret in value:
                value = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", REMOVED, value)
        return value

    def cleaned(self, value: Any) -> Any:
        """Without secrets, and with the paths as the bundle has them."""
        if not isinstance(value, str):
            return _mapped(self.cleaned, value)
        value, places = self.without_secrets(value), {Path.home(): "~", **self.places}
        for path in sorted(places, key=lambda path: len(path.parts), reverse=True):
            if path.name and str(path) in value:
                pattern = rf"(?<![\w.-]){re.escape(str(path))}(?![\w.-])"
                value = re.sub(pattern, places[path].replace("\\", r"\\"), value)
        return value

    def _judge(self, name: str, value: str) -> None:
        is_key = _SECRET_NAME.search(name) or (_DOUBTFUL_NAME.search(name) and _RANDOM.match(value))
        if len(value) >= 6 and (_TRACKING_NAME.search(name) or (is_key and "${" not in value)):
            self._secrets.add(value)


def untracked(preset: str) -> str:
    """A YAML file whose tracking address was removed goes back to the default one."""
    return re.sub(rf"""(\buri(?:: *|=))(["']?){REMOVED}\2""", r"\1null", preset)


def unquoted(warning: str) -> str:
    """A warning on the corpus may quote it."""
    return re.sub(r"""(?<!\w)["'].*["'](?!\w)""", "'…'", warning, flags=re.DOTALL)


def leaves(node: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Each plain value of a config, by its dotted key. A list's entries go by their numbers."""
    if not isinstance(node, dict | list):
        yield key, node
        return
    for name, part in node.items() if isinstance(node, dict) else enumerate(node):
        yield from leaves(part, f"{key}.{name}" if key else str(name))


def replaced(node: Any, values: Mapping[str, Any], key: str = "") -> Any:
    """A copy of a config, with other values at these dotted keys."""
    prefix = f"{key}." if key else ""
    if key in values:
        return values[key]
    if isinstance(node, dict):
        return {name: replaced(part, values, f"{prefix}{name}") for name, part in node.items()}
    if isinstance(node, list):
        return [replaced(part, values, f"{prefix}{n}") for n, part in enumerate(node)]
    return node


def _mapped(change: Any, node: Any) -> Any:
    if isinstance(node, dict):
        return {name: change(part) for name, part in node.items()}
    return list(map(change, node)) if isinstance(node, list) else node
