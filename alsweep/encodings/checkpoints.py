"""A Hugging Face model at one commit, found and loaded without the network where it is here.

A model that would load wrongly, or only by running its own code, is refused here.
"""

import logging
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from alsweep.utils.cache import content_digest
from alsweep.utils.errors import InputError, one_line
from alsweep.utils.files import read_json

log = logging.getLogger(__name__)

T = TypeVar("T")
Commits: TypeAlias = Mapping[str, str]  # by `Checkpoint.asked_as`

_WITHOUT_DOWNLOAD = (
    "To encode without a download, use recipe=paper for documents, or encoding=hashing for tagging."
)
_OWN_CODE = (
    "It needs code from its own repository, which alsweep never runs. Choose a model that the "
    "transformers library supports, or load this one in an encoding of your own."
)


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
        with _explaining(name, revision):
            if not (file := _from_hub(name, "config.json", revision)):
                raise OSError("It has no config.json.")
        return cls(name, file.parent.name, asked_as)

    @property
    def key(self) -> str:
        """What identifies its weights in the cache."""
        return self.title if self.commit else content_digest(Path(self.name))

    @property
    def title(self) -> str:
        return f"{self.name}@{self.commit}" if self.commit else Path(self.name).name

    @property
    def is_static(self) -> bool:
        """Whether it is only a table of vectors for pieces, as model2vec makes them."""
        if "model_type" in (config := self.settings() or {}):
            return config["model_type"] == "model2vec"
        return "StaticEmbedding" in str(self.settings("modules.json"))

    def settings(self, file_name: str = "config.json") -> Any:
        """What one of its JSON files holds, or None if it has no such file."""
        file = self._file(file_name)
        return file and read_json(file)

    def licence(self) -> str | None:
        from huggingface_hub import metadata_load
        from yaml import YAMLError

        with suppress(InputError, ValueError, YAMLError):
            if (card := self._file("README.md")) and (stated := metadata_load(card)):
                return stated.get("license_name") or stated.get("license")
        return None

    def load(self, loader: Callable[..., T], **options: Any) -> T:
        """`loader` takes the arguments of `from_pretrained`."""
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        options |= {"revision": self.commit, "trust_remote_code": False}
        own_class = str((self.settings() or {}).get("auto_map", {}).get("AutoModel", ""))
        if own_class and not hasattr(transformers, own_class.rpartition(".")[2]):
            raise self.refusal(_OWN_CODE)  # the library might take one of its own in silence
        with _explaining(self.name, self.commit):
            try:  # otherwise the library asks the hub even about files that are here
                return loader(self.name, **options | {"local_files_only": True})
            except Exception as error:  # each missing file fails in a way of its own
                if not self.commit or _needs_own_code(error):
                    raise
            _require_hub(self.name, self.commit)
            log.info("Downloading files of %s.", self.name)
            return loader(self.name, **options)

    def model(self, kind: Any, *, unread: tuple[str, ...] = (), **options: Any) -> Any:
        """A model of a `transformers` class. It may lack only the parts named in `unread`.

        The library would draw any missing weight at random, and go on.
        """
        model, report = self.load(
            kind.from_pretrained, output_loading_info=True, ignore_mismatched_sizes=True, **options
        )
        drawn = [*report["missing_keys"], *(name for name, *_ in report["mismatched_keys"])]
        if drawn := sorted(name for name in drawn if set(unread).isdisjoint(name.split("."))):
            raise self.refusal(
                f"Its files lack {len(drawn)} of the weights that a {type(model).__name__} needs, "
                f"such as {drawn[0]}, or hold them under other names or shapes. They would be "
                "random. Choose another model, or save this one's encoder with save_pretrained."
            )
        return model

    def refusal(self, reason: str) -> InputError:
        return _refusal(self.name, None, reason)

    def _file(self, name: str) -> Path | None:
        if self.commit:
            with _explaining(self.name, self.commit):
                return _from_hub(self.name, name, self.commit)
        return file if (file := Path(self.name, name)).is_file() else None


def _from_hub(model: str, name: str, revision: str | None) -> Path | None:
    """The model's file, downloaded if need be, or None if it has none. The cache remembers both."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    if (file := try_to_load_from_cache(model, name, revision=revision)) is None:
        _require_hub(model, revision)
        with suppress(RemoteEntryNotFoundError):
            file = hf_hub_download(model, name, revision=revision)
    return Path(file) if isinstance(file, str) else None


def _require_hub(model: str, revision: str | None) -> None:
    """Fail at once if the hub is out of reach. The library would retry for up to six minutes."""
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url
    from huggingface_hub.errors import HfHubHTTPError, RepositoryNotFoundError

    url = hf_hub_url(model, "config.json", revision=revision)
    try:
        get_hf_file_metadata(url, timeout=constants.HF_HUB_ETAG_TIMEOUT)
    except RepositoryNotFoundError:  # or gated
        raise
    except HfHubHTTPError:
        return  # it answers, and the download will say what is wrong
    except Exception as error:  # their classes depend on the hub's HTTP library
        reason = "HF_HUB_OFFLINE is set" if constants.HF_HUB_OFFLINE else one_line(error)
        raise _refusal(
            model,
            revision,
            f"It is not on this machine, and {constants.ENDPOINT} cannot be reached ({reason}).\n"
            f"{_WITHOUT_DOWNLOAD}",
        ) from error


@contextmanager
def _explaining(name: str, revision: str | None) -> Iterator[None]:
    """The libraries raise errors of many kinds for a model that they cannot load."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise _refusal(name, revision, _reason(error, name)) from error


def _reason(error: Exception, name: str) -> str:
    from huggingface_hub.errors import GatedRepoError, RepositoryNotFoundError

    causes = (error, error.__cause__)
    if any(isinstance(cause, GatedRepoError) for cause in causes):
        return (
            f"It is gated. Accept its terms at https://huggingface.co/{name}, and then log in "
            "with `hf auth login` or set HF_TOKEN."
        )
    if any(isinstance(cause, RepositoryNotFoundError) for cause in causes):
        return (
            "There is no such folder, and no public model of that name. Check the spelling; for "
            "a private model, log in with `hf auth login`."
        )
    if _needs_own_code(error):
        return _OWN_CODE
    said = str(error).strip().partition("\n")[0]
    return (
        f"{said}\nGive a name from huggingface.co or a folder with a saved model. "
        f"{_WITHOUT_DOWNLOAD}"
    )


def _needs_own_code(error: Exception) -> bool:
    return "trust_remote_code" in str(error)


def _refusal(name: str, revision: str | None, reason: str) -> InputError:
    at = f" at revision {revision}" if revision else ""
    return InputError(f"Cannot load the model '{name}'{at}: {reason}")
