"""People who work in Label Studio."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

from alsweep.config.settings import NotInId
from alsweep.core.corpus import Corpus
from alsweep.core.preflight import Preflight
from alsweep.oracles.human import Human
from alsweep.oracles.human.channels import Channel
from alsweep.utils.errors import InputError

if TYPE_CHECKING:
    from alsweep.oracles.label_studio.client import Client


@dataclass(frozen=True)
class LabelStudio(Human):
    url: Annotated[str, NotInId()] = ""

    def check(self, preflight: Preflight) -> None:
        """A wrong address or token is refused before the pool is encoded for the first batch."""
        self._check_url()
        super().check(preflight)
        if not self.ledger(preflight.folder).batches:
            self._client().call("GET", "current-user/whoami")

    def channel(self, corpus: Corpus, folder: Path) -> Channel:
        from alsweep.oracles.label_studio.channel import Server

        return Server(self._client(), corpus, folder)

    def _client(self) -> "Client":
        from alsweep.oracles.label_studio.client import client_for

        return client_for(self.url.rstrip("/"))

    def _check_url(self) -> None:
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
