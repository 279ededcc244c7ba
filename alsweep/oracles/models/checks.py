"""Settings of `oracle=llm` that are refused before anything is sent or stored."""

from collections.abc import Mapping
from typing import Any

from pydantic import HttpUrl, TypeAdapter, ValidationError

from alsweep.oracles.models.prompts import LIMITS
from alsweep.utils.errors import InputError

_OURS = ("model", "messages", "stream", "n")


def check_url(url: str) -> None:
    """No message quotes the address, since it may hold a secret."""
    try:
        parts = TypeAdapter(HttpUrl).validate_python(url)
    except ValidationError:
        raise InputError(
            "Give oracle.url, the address of a chat server, such as http://localhost:8080/v1. "
            "The texts are sent there."
        ) from None
    if parts.username or parts.password or parts.query or parts.fragment:
        raise InputError(
            "oracle.url is stored with the results, so it may hold no user, password or query. "
            "Put the key in the environment variable OPENAI_API_KEY."
        )


def check_changes(changes: Mapping[str, Any]) -> None:
    if taken := [name for name in _OURS if name in changes]:
        raise InputError(f"oracle.request cannot change the field {taken[0]}. Leave it out.")
    limits = [changes[name] for name in LIMITS if changes.get(name) is not None]
    has_none = not limits and "max_tokens" in changes
    if has_none or any(type(limit) is not int or limit < 1 for limit in limits):
        raise InputError(
            "A reply needs a limit, or its price has none. In oracle.request, give "
            f"{' or '.join(LIMITS)} a whole number."
        )
