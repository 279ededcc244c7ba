"""The values of one override, in Hydra's grammar and in any script."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Override, QuotedString, RangeSweep
from hydra.errors import HydraException

from alsweep.composing.scalars import RawScalar, with_raw_text
from alsweep.utils.errors import InputError

MAX_RUNS = 100_000

# The grammar knows only ASCII, so other characters pass through it as words like _u00597d.
_ESCAPE = re.compile(r"_u([0-9a-f]{6})")
_FOREIGN = re.compile(r"[^\x00-\x7f]|_(?=u[0-9a-f]{6})")
_FOREIGN_OR_WORD = re.compile(r"[^\x00-\x7f]|\w")


class Globbed(str):
    """An option that only a pattern brought in."""


def values_of(key: str, text: str, options: Sequence[str]) -> list[Any]:
    """`options` are what a glob chooses from."""
    if text in ("'", '"'):  # what a shell leaves of data.quote="'"
        return [text]
    try:
        override = _parsed(text, _FOREIGN)
    except HydraException as error:
        if isinstance(error.__cause__, InputError):
            raise error.__cause__ from None
        if text.startswith(("[", "{", "'", '"')) or "," in text:
            cause = _unescaped(str(error).splitlines()[0])
            raise InputError(
                f"Cannot read {key}={text}: {cause}. Check quotes and brackets."
            ) from None
        return [text]  # such as a file name with brackets, which the grammar lacks
    if override.is_interval_sweep():
        raise InputError(f"{key}={text}: a grid needs a list of values, as in {key}=1,2,3.")
    if isinstance(glob := override.value(), Glob):
        glob = Glob(_unescaped(glob.include), _unescaped(glob.exclude))
        return [name if name in glob.include else Globbed(name) for name in glob.filter([*options])]
    listed = choice[1] if (choice := re.fullmatch(r"choice\((.*)\)", text)) else text
    if "(" in listed:  # what a function computes was never typed
        return _values(override)
    return with_raw_text(_values(override), _values(_parsed(listed, _FOREIGN_OR_WORD)))


def written(value: Any) -> str:
    """The value as it would be written on the command line."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{written(k)}:{written(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return f"[{','.join(map(written, value))}]"
    if isinstance(value, RawScalar):
        return value.text
    if isinstance(value, bool | None):
        return "null" if value is None else str(value).lower()
    is_bare = re.fullmatch(r"([\w/.:@%+*?|-]|\$\{[^}]*\})+", str(value))
    return str(value) if is_bare else repr(str(value))


def check_size(runs: float) -> None:
    if runs > MAX_RUNS:
        raise InputError(f"This grid has over {MAX_RUNS:,} runs. Split it, or check its ranges.")


def _parsed(text: str, to_escape: re.Pattern[str]) -> Override:
    escaped = to_escape.sub(lambda character: f"_u{ord(character[0]):06x}", text)
    return _parser().parse_override(f"key={escaped}")


@cache
def _parser() -> OverridesParser:
    """Hydra's parser, which here refuses a huge range before `shuffle` can list its values."""
    parser = OverridesParser.create()
    hydras_range = parser.functions.functions["range"]

    def checked_range(*arguments: float) -> RangeSweep:
        sweep = hydras_range(*arguments)
        check_size((sweep.stop - sweep.start) / sweep.step)
        return sweep

    parser.functions.functions["range"] = checked_range
    return parser


def _values(override: Override) -> list[Any]:
    is_sweep = override.is_sweep_override()
    return _unescaped(list(override.sweep_iterator()) if is_sweep else [override.value()])


def _unescaped(value: Any) -> Any:
    if isinstance(value, dict):
        return {_unescaped(key): _unescaped(part) for key, part in value.items()}
    if isinstance(value, list):
        return [_unescaped(part) for part in value]
    if isinstance(value, QuotedString):
        value = value.text
    if isinstance(value, str):
        return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), value)
    return value
