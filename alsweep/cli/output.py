"""What several commands print alike."""

import os
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from alsweep.storage.run_folder import RunFolder
from alsweep.study.runs.state import State
from alsweep.utils.terminal import aligned
from alsweep.utils.wording import counted


def shown(path: Path) -> str:
    """The path, relative if it is inside the working folder, and quoted for a shell."""
    inside = path.absolute().is_relative_to(Path.cwd())
    return shlex.quote(os.path.relpath(path) if inside else str(path))


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    print(*aligned([header, *rows], text_columns=2), sep="\n")


def print_states(states: Mapping[RunFolder, State]) -> None:
    """A table of the runs, then the cause of each one that is not well."""
    header = ["run", "state", "episodes", "labelled", "dev F1", "test F1", "full F1", "to 90%"]
    print_table(header, [[run.id, state.name, *_figures(run)] for run, state in states.items()])
    counts = Counter(state.name for state in states.values())
    print(", ".join(f"{count} {name}" for name, count in counts.items()) + ".")
    queued = Counter(state.cause for state in states.values() if state.name == "queued")
    for cause, count in queued.items():
        if cause:
            print(f"{count} queued: {cause}")
    alike: dict[tuple[str, str], list[RunFolder]] = {}
    for run, state in states.items():
        if state.cause and state.name != "queued":
            alike.setdefault((state.name, state.cause), []).append(run)
    for (name, cause), (run, *others) in alike.items():
        too = f" (like {counted(len(others), 'other run')})" * bool(others)
        print(f"\n{run.id}{too} {'is ' * (name == 'waiting')}{name}: {cause}")
        if (log := states[run].log) and log.exists():
            print(f"  log: {shown(log)}")


def _figures(run: RunFolder) -> list[object]:
    """The last two are on the test set: the full-data score, and the labels to 90% of it."""
    if not (history := run.episodes()):
        return [0, 0, "", "", "", ""]
    last, summary = history[-1], run.summary()
    full = ((summary and summary["full_data"]) or {}).get("test")
    needed = ((summary and summary["samples_to"]) or {}).get("test")
    scores = [f"{s['f1']:.3f}" if s else "" for s in (last["dev"], last["test"], full)]
    threshold = (needed["90"] or f"> {last['labeled']}") if needed else ""
    return [len(history), last["labeled"], *scores, threshold]
