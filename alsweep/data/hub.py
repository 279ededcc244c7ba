"""`data=hub`: a data set of the Hugging Face Hub, or a folder in its layout."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from alsweep.config.fields import NameOrFolder
from alsweep.core.corpus import SPLITS, Corpus
from alsweep.data.file.assembly import Assembly
from alsweep.data.formats.binary import arrow_contents
from alsweep.data.formats.layout import Found, Part
from alsweep.data.formats.names import SPLIT_NAMES, split_named
from alsweep.data.spool import BATCH
from alsweep.utils.errors import InputError, one_line, suggest


@dataclass(frozen=True)
class Hub(Assembly):
    name: NameOrFolder
    config: str | None = None
    revision: str | None = None
    splits: dict[Literal["train", "dev", "test", "reserve"], str] | None = None

    def load(self) -> Corpus:
        found = self._load_splits()
        chosen = self._chosen(list(found))
        parts = []
        for split, name in chosen.items():
            table, features = found[name].with_format("arrow")[:], found[name].features.to_dict()
            if not len(table):
                raise InputError(f"The split {name} of {self.name} is empty. Set data.splits.")
            path, batches = Path(self.name, name), table.to_batches(BATCH)
            contents = arrow_contents(path, "Hugging Face", table.column_names, batches, features)
            parts.append(Part(contents, split if len(chosen) > 1 else None))
        unused = (name for name in found if name not in chosen.values())
        passed_over = Counter({f"rows of the split {name}": len(found[name]) for name in unused})
        return self.corpus_of(Found(self.name, parts, passed_over))

    def _load_splits(self) -> dict[str, Any]:
        try:
            import datasets
        except ImportError as error:
            raise InputError("data=hub needs a library: pip install 'alsweep[hub]'") from error

        saved = any(Path(self.name, file).exists() for file in ("dataset_dict.json", "state.json"))
        if saved and (self.config or self.revision):
            raise InputError(f"{self.name} has no configs or revisions. Leave those settings out.")
        try:
            if saved:
                loaded = datasets.load_from_disk(self.name)
            else:
                loaded = datasets.load_dataset(self.name, self.config, revision=self.revision)
        except Exception as error:  # it passes on whatever the network and its readers raise
            raise InputError(
                f"Cannot load the data set {self.name} ({one_line(error)}). "
                "Check data.name and data.config, and the connection to the Hub."
            ) from error
        return dict(loaded) if isinstance(loaded, dict) else {"train": loaded}

    def _chosen(self, names: list[str]) -> dict[str, str]:
        """The data set's name for each of our splits."""
        if self.splits:
            for name in set(self.splits.values()) - set(names):
                raise InputError(f"{self.name} has no split '{name}'. {suggest(name, names)}")
            pairs = [(SPLIT_NAMES[split], name) for split, name in self.splits.items()]
        elif len(names) == 1:
            pairs = [("pool", names[0])]
        else:
            pairs = [(split, name) for name in names if (split := split_named(name))]
        chosen = dict(pairs)
        if "pool" not in chosen or len(chosen) < len(pairs):
            raise InputError(
                f"{self.name} has the splits {', '.join(names)}. Say which to use, "
                f"as in 'data.splits={{train:{names[0]},test:{names[-1]}}}'."
            )
        return {split: chosen[split] for split in SPLITS if split in chosen}
