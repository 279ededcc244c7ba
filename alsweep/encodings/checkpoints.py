"""A Hugging Face model at one commit, found and loaded without the network where it is here."""

import logging
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from alsweep.utils.cache import content_digest
from alsweep.utils.errors import InputError

log = logging.getLogger(__name__)

T = TypeVar("T")
Commits: TypeAlias = Mapping[str, str]  # by `Checkpoint.asked_as`


@dataclass(frozen=True)
class Checkpoint:
    name: str
    commit: str | None  # None for a folder
    asked_as: str  # the name, with any revision

    @classmethod
    def of(
        cls, name: str, revision: str | None = None, kept: Commits | None = None
    ) -> "Checkpoint":
        """The commit in `kept`, or else the one last downloaded. Failing both, the hub's."""
        if Path(name).exists():
            return cls(name, None, name)
        asked_as = f"{name}@{revision}" if revision else name
        revision = (kept or {}).get(asked_as, revision)
        if revision and re.fullmatch(r"[0-9a-f]{40}", revision):
            return cls(name, revision, asked_as)
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        with _advising(name, revision):
            file = try_to_load_from_cache(name, "config.json", revision=revision)
            if not isinstance(file, str):
                file = hf_hub_download(name, "config.json", revision=revision)
        return cls(name, Path(file).parent.name, asked_as)

    @property
    def key(self) -> str:
        return f"{self.name}@{self.commit}" if self.commit else content_digest(Path(self.name))

    def load(self, loader: Callable[..., T], **options: Any) -> T:
        """From the files that are here if it can, since the library would still ask the hub."""
        if self.commit:
            with suppress(InputError):
                return self.fetch(loader, local_files_only=True, **options)
            log.info("Downloading files of %s.", self.name)
        return self.fetch(loader, **options)

    def fetch(self, loader: Callable[..., T], **options: Any) -> T:
        """`loader` takes the arguments of `from_pretrained`."""
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        with _advising(self.name, self.commit):
            return loader(self.name, revision=self.commit, **options)


@contextmanager
def _advising(name: str, revision: str | None) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        at = f" at revision {revision}" if revision else ""
        raise InputError(
            f"Cannot load the model '{name}'{at}: {str(error).strip().splitlines()[0]}\n"
            "Give a name from huggingface.co or a folder with a saved model. "
            "Without a network, encoding=hashing needs no download."
        ) from error
