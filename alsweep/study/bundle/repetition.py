"""`alsweep repeat`: a bundle's runs are made again from their frozen configs, and compared.

The commands that first made them would not do. There may have been several, or none but calls
from Python, and a preset may have changed since.
"""

import math
import platform
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from alsweep import __version__
from alsweep.composing.catalogue import BUILT_IN
from alsweep.composing.configurator import RUN_SETTINGS
from alsweep.composing.frozen import Config, assemble, checked_node, node_layers, parts_of
from alsweep.composing.grid import Axes
from alsweep.composing.ids import identity_of, run_id
from alsweep.composing.scalars import as_declared
from alsweep.config.building import TARGET, locate
from alsweep.config.groups import GROUPS
from alsweep.config.trust import import_from
from alsweep.core.wrappers import in_role
from alsweep.loop.context import RunContext
from alsweep.oracles.human import Human
from alsweep.oracles.models.annotator import CachedAnnotator
from alsweep.storage.records import SCORED_SPLITS, Episode, Identity
from alsweep.storage.run_folder import RunFolder
from alsweep.study.bundle.manifest import InputFile, Manifest
from alsweep.study.bundle.redaction import REMOVED, leaves, replaced
from alsweep.study.planning.plan import Plan, PlannedRun
from alsweep.study.planning.planner import Planner, sweep_options
from alsweep.study.planning.sweep_options import SweepOptions
from alsweep.utils.cache import content_digest
from alsweep.utils.downloads import data_folder
from alsweep.utils.errors import InputError
from alsweep.utils.wording import counted, listed, points

_STUDY = (*RUN_SETTINGS, *GROUPS, "recipe", "identity", "command", "layout", "import_from")
_OF_THE_AUTHOR = {"url": "", "key_variable": None, "answers": None}
_OF_A_SERVER = ("url", "key_variable", "cap", "parallel", "timeout", "retries")
_OF_THIS_MACHINE = (
    *("name", "output_dir", "device", "precision", "threads", "fresh", "tracking", "launcher"),
    *("hydra.launcher", "hydra/launcher"),
)


def of_the_study(config: Config) -> Config:
    """The config without tracking, launcher and callbacks, which belong to the author's site."""
    return {key: value for key, value in config.items() if key in _STUDY}


def without_servers(config: Config) -> Config:
    """A model annotator answers from what the sweep has stored, until it is given a server."""
    values: dict[str, Any] = {}
    for key, node in node_layers(config["oracle"], "oracle"):
        if isinstance(kind := locate(node[TARGET], key), type) and CachedAnnotator in kind.__mro__:
            values |= {f"{key}.{name}": value for name, value in _OF_THE_AUTHOR.items()}
    return replaced(config, values)


def asks_people(parts: Mapping[str, Any]) -> bool:
    return in_role(parts["oracle"], Human) is not None


def differences(one: Identity, other: Identity) -> str:
    """What differs between two identities, in words. Empty if nothing does."""

    def keys(a: Mapping[str, Any], b: Mapping[str, Any]) -> list[str]:
        return [key for key in {**a, **b} if a.get(key) != b.get(key)]

    changed = ["the corpus"] * (one["corpus"] != other["corpus"])
    changed += [f"the code of the {group}" for group in keys(one["code"], other["code"])]
    changed += keys(one["settings"], other["settings"])
    return listed(changed) if changed else ""


@dataclass
class Repetition:
    """Repeats the bundle in the working folder. Plan it inside `Trust.guarding`."""

    manifest: Manifest
    planner: Planner
    command: Axes

    @cached_property
    def pairs(self) -> list[tuple[RunFolder, PlannedRun]]:
        """Each of the author's runs, with the one that repeats it."""
        self._check_command()
        return [(run, self._planned(run, config)) for run, config in self._stored.items()]

    @cached_property
    def plan(self) -> Plan:
        runs = {planned.folder: planned for _, planned in self.pairs}
        for run in runs.values():  # workers get the bundle's folders only if those are trusted
            trusted = [folder for folder in run.config["import_from"] if folder in sys.path]
            run.config["import_from"] = trusted or [str(BUILT_IN)]
        return Plan(self._options, list(runs.values()))

    def checks(self) -> Iterator[str]:
        """A sentence on each input, on the libraries, and on the runs' ids."""
        others = [(run, new) for run, new in self.pairs if run.id != new.folder.id]
        for each, path in self._inputs.items():
            if each.sha256 and content_digest(path) == each.sha256:
                yield f"{each.settings[0]}: {path} has the author's checksum."
            elif each.sha256:
                same = ", but gives the same texts, labels and splits" * each.is_corpus
                yield f"{each.settings[0]}: {path} has another checksum than the author's{same}."
        if not any(each.is_corpus for each in self._inputs):
            yield "The corpus has the author's checksum."
        unlike = [
            f"{name} {_installed(name) or 'is missing'} (the author had {' or '.join(theirs)})"
            for name, theirs in self.manifest.libraries.items()
            if _installed(name) not in theirs
        ]
        if unlike:
            yield f"Libraries that differ, and may round otherwise: {', '.join(unlike)}."
        else:
            yield "Python and the libraries are the author's versions."
        if others:
            cause = differences(others[0][1].config["identity"], others[0][0].identity())
            yield f"Other ids, for {counted(len(others), 'run')}: {cause or 'a path'} changed."
        yield from self.manifest.reasons()

    def begin(self) -> None:
        """Hand the new sweep what the runs cannot work out: paid answers, and seed=auto's note."""
        stored = self.manifest.results
        for file in (*stored.glob("model-answers/*.jsonl"), *stored.glob("shared/settling.json")):
            if not (copy := self._options.folder / file.relative_to(stored)).exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)

    def departures(self) -> dict[str, str]:
        """By its id, how each finished run differs from the author's."""
        found = {
            new.folder.id: _departure(run.episodes(), new.folder.episodes())
            for run, new in self.pairs
        }
        return {id: how for id, how in found.items() if how}

    @cached_property
    def _stored(self) -> dict[RunFolder, Config]:
        configs = {}
        for run in (RunFolder(self.manifest.results / id) for id in self.manifest.runs):
            if not (run.has_config() and run.summary()):
                raise InputError(f"{run.path} is missing or damaged. Unpack the bundle again.")
            config = of_the_study(run.config())
            config["import_from"] = [str(Path(name).absolute()) for name in config["import_from"]]
            import_from(config["import_from"])
            if config["seed"] in self.command.get("seed", [config["seed"]]):
                configs[run] = without_servers(config)
        if not configs:
            raise InputError("The bundle has no run with that seed. Leave seed out.")
        return configs

    @cached_property
    def _given(self) -> dict[str, Any]:
        """The command's settings, but for the seeds."""
        given = {key: values for key, values in self.command.items() if key != "seed"}
        if several := [key for key, values in given.items() if len(values) > 1]:
            raise InputError(f"{several[0]} has several values. Give one.")
        return {key: values[0] for key, values in given.items()}

    def _check_command(self) -> None:
        settings = [pair for config in self._stored.values() for pair in _settings(config)]
        removed = {key for key, value in settings if REMOVED in str(value)}
        of_oracles = (key for key, _ in settings if key.startswith("oracle."))
        known = {key for key in of_oracles if key.rpartition(".")[2] in _OF_A_SERVER} | removed
        known |= {key for each in self.manifest.inputs for key in each.settings}
        if unknown := [key for key in self._given if key not in known and not _is_local(key)]:
            takes = ", ".join([*sorted(known), "seed", *_OF_THIS_MACHINE[:-2]])
            raise InputError(f"With {unknown[0]} it would be another study. repeat takes: {takes}.")
        if missing := sorted(removed - self._given.keys()):
            raise InputError(f"The author's {missing[0]} was secret. Add yours: {missing[0]}=...")

    @cached_property
    def _options(self) -> SweepOptions:
        threads = max(config["threads"] for config in self._stored.values())
        given = {key: value for key, value in self._given.items() if _is_local(key)}
        composer = self.planner.composer
        composition = composer.compose({"name": self.manifest.sweep, "threads": threads} | given)
        composer.check_keys([composition], given)
        options = sweep_options([composition])
        if options.folder.resolve() == self.manifest.results.resolve():
            raise InputError(f"{options.folder} has the author's runs. Choose another output_dir.")
        return options

    @cached_property
    def _inputs(self) -> dict[InputFile, Path]:
        found = {}
        for each in self.manifest.inputs:
            path, key = Path(each.place), each.settings[0]
            if given := self._given.keys() & each.settings:
                key = min(given)
                if sum(key in other.settings for other in self.manifest.inputs) > 1:
                    places = [o.place for o in self.manifest.inputs if key in o.settings]
                    raise InputError(f"{key} stands for several files. Put them at {places}.")
                path = Path(as_declared(self._given[key], Path)).expanduser()
                if not path.exists():
                    raise InputError(f"{key}: there is no file or folder {path}.")
            elif not path.exists() and not (path := data_folder() / path.name).exists():
                is_named = each.is_corpus and path.name in self.manifest.corpora.values()
                raise InputError(
                    f"The bundle came without {each.place}. Put your copy there, or add {key}=PATH."
                    + f" Or fetch it: alsweep data download {path.name}" * is_named
                )
            found[each] = path
        return found

    def _planned(self, run: RunFolder, stored: Config) -> PlannedRun:
        options, config = self._options, self._relocated(stored)
        encoded = self.planner.corpus_in(config["data"])
        if encoded.corpus.fingerprint != stored["identity"]["corpus"]:
            raise InputError(self._other_corpus(run, config, encoded.corpus.sizes))
        if asks_people(parts := parts_of(config)):
            raise InputError(f"{run.id} asks people for labels, and cannot be repeated.")
        summary: Any = run.summary()
        config |= {
            "name": options.name,
            "device": options.device,
            "threads": options.threads if "threads" in self._given else config["threads"],
            "precision": options.precision if "precision" in self._given else summary["precision"],
            "model_commits": summary["model_commits"],
            "identity": identity_of(config, parts, encoded.corpus, run.sweep),
        }
        if summary["ended"] == "episodes":  # a later command may have asked for fewer
            config = replaced(config, {"budget.episodes": summary["episodes"]})
        context = RunContext(assemble(parts_of(config), config), encoded, options.folder)
        folder = RunFolder(options.folder / run_id(config["identity"]))
        return PlannedRun(folder, config, context, options.fresh)

    def _relocated(self, config: Config) -> Config:
        """With this machine's files, and the settings that the command gives."""
        values, settings = as_declared(self._given), dict(_settings(config))
        for each, path in self._inputs.items():
            for key in each.settings:
                values[key] = str(path) if settings.get(key) == each.place else settings.get(key)
        config = config | replaced({group: config[group] for group in GROUPS}, values)
        return config | {group: checked_node(config, group) for group in GROUPS}

    def _other_corpus(self, run: RunFolder, config: Config, sizes: Mapping[str, int]) -> str:
        summary: Any = run.summary()
        name = config["data"].get("path") or f"data={config['identity']['choices']['data']}"
        return (
            f"{name} is not the author's corpus: the checksum of its texts, labels and splits "
            f"differs. It has {counted(sum(sizes.values()), 'item')}, and theirs had "
            f"{sum(summary['corpus']['items'].values()):,}. Ask them for their copy."
        )


def _settings(config: Config) -> Iterator[tuple[str, Any]]:
    return leaves({group: config[group] for group in GROUPS})


def _is_local(key: str) -> bool:
    return any(f"{key}.".startswith(f"{name}.") for name in _OF_THIS_MACHINE)


def _installed(name: str) -> str | None:
    with suppress(PackageNotFoundError):
        own = {"python": platform.python_version(), "alsweep": __version__}
        return own.get(name) or version(name)
    return None


def _departure(theirs: list[Episode], ours: list[Episode]) -> str | None:
    for then, now in zip(theirs, ours, strict=False):
        if _bought(then) != _bought(now):
            how = f"buys other labels from episode {now['episode']} on"
        elif not all(_score_alike(then, now, split) for split in SCORED_SPLITS):
            how = f"scores otherwise from episode {now['episode']} on"
        else:
            continue
        last = [each[-1]["test"] or each[-1]["dev"] for each in (ours, theirs)]
        ends = [points(scores["f1"]) for scores in last if scores]
        return f"{how}, and ends with an F1 of {' against '.join(ends)}" if ends else how
    if len(ours) != len(theirs):
        return f"has {counted(len(ours), 'episode')} against {len(theirs)}"
    return None


def _bought(episode: Episode) -> list[object]:
    return [(query["id"], query["size"], query["answer"]) for query in episode["queries"]]


def _score_alike(then: Any, now: Any, split: str) -> bool:
    return all(math.isclose(score, now[split][name]) for name, score in (then[split] or {}).items())
