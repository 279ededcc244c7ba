"""`alsweep bundle`: which files go in, and in what form.

Only what is named here is packed. A sweep's logs, job scripts, batch files and report stay
behind, since they hold texts, addresses and paths.
"""

import json
import logging
import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import yaml

from alsweep.composing.frozen import Config, component, parts_of
from alsweep.composing.ids import identity_of, targets_in
from alsweep.config.groups import GROUPS
from alsweep.config.trust import Trust, import_from
from alsweep.core.corpus import Corpus
from alsweep.core.wrappers import layers
from alsweep.oracles.models.annotator import CachedAnnotator
from alsweep.storage.migrations.outdated import why_outdated
from alsweep.storage.records import Summary
from alsweep.storage.run_folder import RunFolder, find_runs
from alsweep.study.bundle.manifest import (
    MANIFEST,
    README,
    REQUIREMENTS,
    RESULTS,
    InputFile,
    Manifest,
    readme,
)
from alsweep.study.bundle.own_files import OwnFiles, inputs_of
from alsweep.study.bundle.redaction import REMOVED, Redactor, replaced, unquoted, untracked
from alsweep.study.bundle.repetition import asks_people, differences, of_the_study, without_servers
from alsweep.study.planning.planner import Planner
from alsweep.study.runs.state import is_done
from alsweep.utils.cache import content_digest
from alsweep.utils.errors import InputError, one_line
from alsweep.utils.files import replacing
from alsweep.utils.wording import counted, listed

log = logging.getLogger(__name__)

_OF_A_RUN = ("episodes.jsonl", "predictions.jsonl", "annotators.json")
_SHARED = ("full-data-*", "held-out-*", "clusters-*", "settling", "citations")
_NO_LIBRARIES = ("processor", "gpu", "commit")
_KEY_FILE = re.compile(r"(\b|_)(keys?|tokens?|secrets?|password|credentials?|auth)(\b|_)")
_UNREAD = "the author's server would not read the text"
_SMALL = 1_000_000  # bytes of an input that is packed unasked
_TEXTS_SOUGHT = 5000


def write_bundle(sweep: Path, output: Path, *, with_corpus: bool, trust: bool) -> "Bundle":
    with Trust(find_runs(sweep)[0].sweep, trust).guarding():
        bundle = Bundle(find_runs(sweep), with_corpus)
        files = bundle.files
    with (
        replacing(output) as stream,
        ZipFile(stream, "w", ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        for name, content in sorted(files.items()):
            if isinstance(content, Path):
                archive.write(content, name)
            else:
                archive.writestr(name, content.encode(errors="surrogateescape"))
    return bundle


@dataclass
class Bundle:
    found: Sequence[RunFolder]
    with_corpus: bool

    def __post_init__(self) -> None:
        self._planner = Planner()
        self._corpora: dict[str, Corpus] = {}
        self.runs = list(filter(_is_finished, self.found))
        if not self.runs:
            raise InputError(f"{self.found[0].sweep} has no finished run. Let one finish first.")
        self._reasons = {run.id: why for run in self.runs if (why := self._obstacle(run))}
        if len(self._reasons) == len(self.runs):
            reason = self._reasons[self.runs[0].id]
            raise InputError(f"None of these runs could be repeated from a bundle: {reason}")
        repeated = (run for run in self.runs if run.id not in self._reasons)
        self._configs = {run: without_servers(run.config()) for run in repeated}
        self.own = OwnFiles(list(self._configs.values()))

    @cached_property
    def files(self) -> dict[str, str | Path]:
        """By its name in the archive, each one's text or the file to copy."""
        own, redactor = self.own, self._redactor
        files: dict[str, str | Path] = {}
        for run in (*self._replayed, *self.runs):
            files |= self._files_of(run)
        files |= self._model_answers()
        for path, each in zip(own.inputs, self.manifest.inputs, strict=True):
            if each.is_packed and not find_runs(path):
                files |= self._input(path, each)
        for file in own.presets:
            files[own.place_of(file)] = untracked(redactor.cleaned(_text(file)))
        for file in own.modules:  # any other change would change the runs' ids
            files[own.place_of(file)] = redactor.without_secrets(_text(file))
        commands = dict.fromkeys(redactor.cleaned(run.config().get("command")) for run in self.runs)
        modules = list(map(own.place_of, own.modules))
        return files | {
            MANIFEST: self.manifest.as_json(),
            README: readme(self.manifest, modules, list(filter(None, commands))),
            REQUIREMENTS: self.manifest.requirements(),
        }

    @cached_property
    def manifest(self) -> Manifest:
        stranger = Trust(Path.cwd(), is_given=True)  # for whom nothing here is their own
        for name, target in self.own.targets.items():
            stranger.imported(name, lambda target=target: target)  # type: ignore[misc]
        identities = [config["identity"] for config in self._configs.values()]
        return Manifest(
            sweep=self.runs[0].sweep.resolve().name,
            command=shlex.join(["alsweep", "repeat", *["--trust"] * bool(stranger.used_for)]),
            runs=[run.id for run in self._configs],
            not_repeated=self._redactor.cleaned(self._reasons),
            corpora={each["corpus"]: each["choices"]["data"] for each in identities},
            inputs=[self._described(path, keys) for path, keys in self.own.inputs.items()],
            libraries=self._libraries(),
        )

    def warnings(self) -> Iterator[str]:
        if left_out := len(self.found) - len(self.runs):
            yield f"{counted(left_out, 'unfinished run')} stayed out."
        yield from self.manifest.reasons()
        texts = {name: text for name, text in self.files.items() if isinstance(text, str)}
        code = list(map(self.own.place_of, self.own.modules))
        if names := [name for name in code if REMOVED in texts[name]]:
            yield f"A key or address was taken out of {listed(names)}. Others must put in theirs."
        if names := [name for name in code if self._quotes(texts[name]) and not self.with_corpus]:
            yield f"The code in {listed(names)} quotes the corpus."
        home = f"{Path.home()}/"  # in a container, a user without a name has /
        if names := [name for name, text in texts.items() if home != "//" and home in text]:
            yield f"Your home folder's path stays in {listed(names)}, as the runs depend on it."

    def _obstacle(self, run: RunFolder) -> str | None:
        """Why the files and the code that are here would not give this run again."""
        config = run.config()
        if any(name.startswith("__main__.") for name in targets_in(config)):
            return "a notebook or a script defined one of its classes. Move that to a module."
        import_from(config["import_from"])
        try:
            corpus = self._planner.corpus_in(config["data"]).corpus
            if asks_people(parts := parts_of(config)):
                return "people gave its labels. Share them with `alsweep export`."
            identity = identity_of(config, parts, corpus, run.sweep)
        except InputError as error:
            return one_line(error)
        if outdated := why_outdated(run, corpus):
            return f"an earlier alsweep made it, and {outdated}."
        if changed := differences(identity, config["identity"]):
            return f"{changed} changed after it ran. Restore that, or repeat the sweep's command."
        if any(item.id == item.text for item in corpus.items) and not self.with_corpus:
            raise InputError(
                "The items' ids are their texts, so the results would give the corpus away. "
                "Add --with-corpus, or make the runs with another data.id_column."
            )
        self._corpora[corpus.fingerprint] = corpus
        return None

    @cached_property
    def _replayed(self) -> list[RunFolder]:
        return [run for path in self.own.inputs for run in find_runs(path) if _is_finished(run)]

    @cached_property
    def _redactor(self) -> Redactor:
        redactor = Redactor(self.own.places)
        for run in (*self.runs, *self._replayed):
            redactor.read_settings(run.config())
        for file in self.own.presets:
            redactor.read_text(_text(file))
            with suppress(yaml.YAMLError):
                settings = yaml.load(file.read_bytes(), yaml.BaseLoader)
                redactor.read_settings(settings)
                redactor.read_settings({file.parent.name: settings})
        for file in self.own.modules:
            redactor.read_text(_text(file), is_code=True)
        return redactor

    def _files_of(self, run: RunFolder) -> dict[str, str | Path]:
        sweep = f"{RESULTS}/{run.sweep.resolve().name}"
        shared = (file for name in _SHARED for file in run.sweep.glob(f"shared/{name}.json"))
        own = (run.path / name for name in _OF_A_RUN if (run.path / name).exists())
        config = yaml.safe_dump(self._config(run), sort_keys=False, allow_unicode=True)
        return {
            **{f"{sweep}/shared/{file.name}": file for file in shared},
            **{f"{sweep}/{run.id}/{file.name}": file for file in own},
            f"{sweep}/{run.id}/config.yaml": config,
            f"{sweep}/{run.id}/summary.json": json.dumps(self._summary(run), ensure_ascii=False),
        }

    def _config(self, run: RunFolder) -> Config:
        """With paths that hold in the bundle's folder."""
        config = of_the_study(self._configs.get(run) or run.config())
        cleaned: Config = self._redactor.cleaned(config) | {"import_from": self.own.import_from}
        if run not in self._configs:
            return cleaned
        places = {key: self.own.places[path] for key, path in inputs_of(config).items()}
        nodes = replaced({group: config[group] for group in GROUPS}, places)
        return cleaned | self._redactor.without_secrets(nodes)

    def _summary(self, run: RunFolder) -> Summary:
        summary: Any = run.summary()
        notes = summary["corpus"]["notes"]
        if not self.with_corpus:
            notes[:] = [unquoted(note) if note.startswith("Warning") else note for note in notes]
        return self._redactor.cleaned(summary | {"host": ""})

    def _model_answers(self) -> dict[str, str]:
        """So that nobody pays for them again. A server's refusal may quote the text, so it becomes
        a plain abstention.
        """
        oracles = {repr(run.config()["oracle"]): run.config() for run in self._configs}
        each = (layer for c in oracles.values() for layer in layers(component(c, "oracle")))
        caches = [x.cache(self.runs[0].sweep) for x in each if isinstance(x, CachedAnnotator)]
        packed: dict[str, str] = defaultdict(str)
        for cache in {cache.file: cache for cache in caches}.values():
            replies = (
                replace(r, fault=_UNREAD, is_unread=False) if r.is_unread else r for r in cache
            )
            place = self.manifest.results / "model-answers" / cache.file.name
            packed[place.as_posix()] += "".join(f"{json.dumps(asdict(r))}\n" for r in replies)
        return packed

    def _described(self, path: Path, settings: list[str]) -> InputFile:
        place = self.own.places[path]
        if (is_sweep := bool(find_runs(path))) or any(map(_KEY_FILE.search, settings)):
            return InputFile(tuple(settings), place, None, is_sweep)
        is_corpus = any(setting.startswith("data.") for setting in settings)
        is_packed = self.with_corpus or (not is_corpus and self._is_harmless(path))
        return InputFile(tuple(settings), place, content_digest(path), is_packed)

    def _is_harmless(self, path: Path) -> bool:
        """Whether it is a small text file, such as guidelines, with no text of the corpus."""
        if not path.is_file() or path.stat().st_size > _SMALL:
            return False
        with suppress(UnicodeError):
            text = path.read_text("utf-8")
            self._redactor.read_text(text)
            has_secrets = self._redactor.without_secrets(text) != text
            return not ("\0" in text or has_secrets or self._quotes(text))
        return False

    def _input(self, path: Path, described: InputFile) -> dict[str, Path]:
        """Hidden files are no part of it, nor of its checksum."""
        names = [file.relative_to(path) for file in (path, *path.rglob("*")) if file.is_file()]
        visible = (name for name in names if not any(p.startswith(".") for p in name.parts))
        return {Path(described.place, name).as_posix(): path / name for name in visible}

    def _quotes(self, content: str) -> bool:
        """Whether it has the start of one of an even sample of the corpus's texts."""
        texts = [text for corpus in self._corpora.values() for text in corpus.texts.strings]
        sample = texts[:: 1 + len(texts) // _TEXTS_SOUGHT]
        return any(text[:40] in content for text in sample if len(text) >= 12)

    def _libraries(self) -> dict[str, list[str]]:
        """The versions that the runs recorded, the commonest first."""
        found: dict[str, Counter[str]] = defaultdict(Counter)
        for summary in filter(None, (run.summary() for run in self._configs)):
            recorded = {"alsweep": summary["version"], **summary.get("environment", {})}
            for name, version in recorded.items():
                if version and name not in _NO_LIBRARIES:
                    found[name][version] += 1
        versions = {name: [each for each, _ in found[name].most_common()] for name in found}
        return {name: [version] for name, version in self.own.libraries.items()} | versions


def _is_finished(run: RunFolder) -> bool:
    return run.has_config() and is_done(run, run.config())


def _text(file: Path) -> str:
    """From which the same bytes can be had back."""
    return file.read_bytes().decode(errors="surrogateescape")
