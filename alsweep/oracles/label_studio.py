"""`oracle=label_studio`: people who work in Label Studio."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar
from urllib.parse import urlsplit

from alsweep.config.fields import NotInId
from alsweep.core.preflight import Preflight
from alsweep.oracles.human import Human
from alsweep.storage.store import Store
from alsweep.utils.errors import InputError

if TYPE_CHECKING:
    from alsweep.channels.batch_files import Channel
    from alsweep.channels.label_studio.client import Client


@dataclass(frozen=True)
class LabelStudio(Human):
    provides: ClassVar = ()  # it cannot show which part of a sentence to judge

    url: Annotated[str, NotInId()] = ""
    owner: Annotated[str | None, NotInId()] = None

    def check(self, preflight: Preflight) -> None:
        """A wrong address or token is refused before the pool is encoded for the first batch."""
        super().check(preflight)
        client = self._client()
        if not (self.batch_folder(preflight.folder) / "kept" / "label-studio.json").exists():
            client.call("GET", "current-user/whoami")

    def channel(self, store: Store, folder: Path) -> "Channel":
        from alsweep.channels.label_studio.channel import Server

        return Server(self._client(), store, folder, self.suggestions, self.owner or "")

    def _client(self) -> "Client":
        from alsweep.channels.label_studio.client import client_for

        parts = urlsplit(self.url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise InputError(
                "Set oracle.url to the address of your Label Studio, with http:// or https://. "
                "The texts are sent there, so there is no default."
            )
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise InputError(
                "oracle.url is stored, so it may hold no password or query. Give the server's "
                "address alone, and put your token in LABEL_STUDIO_API_KEY."
            )
        return client_for(self.url.rstrip("/"))
