"""Which spellings are one label."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from alsweep.data.formats.names import tidy

_WHOLE_NUMBER = re.compile(r"([+-]?\d+)(?:\.0+|,00?)?(?:E\+0+)?", re.IGNORECASE)
_FULL_STOP = re.compile(r"(?<=\w)\.$")


def whole_number(text: str) -> str | None:
    """1 for 1.0, as spreadsheets and pandas write it."""
    return match[1] if (match := _WHOLE_NUMBER.fullmatch(text)) else None


def plain_form(label: str) -> str:
    label = tidy(label)
    return whole_number(label) or label


def likeness(label: str) -> str:
    """The same for spellings that differ in case, spaces, a full stop or a number's form."""
    label = plain_form(label)
    return label.removeprefix("+") if whole_number(label) else _FULL_STOP.sub("", label.casefold())


def kept_apart(declared: Sequence[str]) -> list[str]:
    """Declared labels, tidied unless that would merge any."""
    tidied = list(map(tidy, declared))
    return tidied if len(set(tidied)) == len(set(declared)) else list(declared)


class Vocabulary:
    """Known labels, found however they are spelled."""

    def __init__(self, labels: Iterable[str]) -> None:
        self._alike: dict[str, list[str]] = defaultdict(list)
        for label in dict.fromkeys(labels):
            self._alike[likeness(label)].append(label)

    def matches(self, label: str) -> list[str]:
        """The one that is spelled so, or else all that are alike."""
        alike = self._alike.get(likeness(label), [])
        return [known for known in (label.strip(), tidy(label)) if known in alike][:1] or alike

    @classmethod
    def commonest(cls, uses: Counter[str]) -> "Vocabulary":
        """Of the spellings that are alike, the one that is used most."""
        plain: Counter[str] = Counter()
        for label, count in uses.items():
            plain[plain_form(label)] += count
        signed = {label for label in plain if whole_number(label) and label[0] == "+"}
        ranked = sorted(plain, key=lambda label: (label not in signed, plain[label], label))
        return cls({likeness(label): label for label in ranked}.values())
