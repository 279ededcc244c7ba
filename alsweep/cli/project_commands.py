"""`alsweep project`."""

import json
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from alsweep.cli.output import shown
from alsweep.project import relabelling
from alsweep.project.certificate import goal_lines
from alsweep.project.folder import ProjectFolder
from alsweep.project.prose import agreed, estimated, progress
from alsweep.project.status import Status
from alsweep.storage.store import Store
from alsweep.utils.errors import InputError
from alsweep.utils.terminal import printable
from alsweep.utils.wording import counted, points

_ACTIONS_WITH = {
    "--watch": ("watch", ["next"]),
    "--new-batch": ("new_batch", ["next"]),
    "--trust": ("trust", ["next"]),
    "--json": ("json", ["status"]),
    "--undo": ("undo", ["relabel"]),
    "--ask-again": ("ask_again", ["relabel"]),
    "--config-dir": ("config_dir", ["new", "next"]),
    "key=value": ("overrides", ["relabel", "annotators", "new", "next"]),
}


def project(arguments: Namespace) -> int:
    for flag, (name, actions) in _ACTIONS_WITH.items():
        if getattr(arguments, name) and arguments.action not in actions:
            raise InputError(f"{flag} is for `alsweep project {actions[-1]}`. Leave it out.")
    folder = _folder(arguments.folder, is_new=arguments.action == "new")
    if arguments.action in ("new", "next"):
        _step(folder, arguments)
        return 0
    with closing(folder.open_store()) as store:
        if arguments.action == "status":
            status = Status.of(store)
            print(json.dumps(status.as_json(), indent=2) if arguments.json else _text(status))
        else:
            (_relabel if arguments.action == "relabel" else _annotators)(store, arguments)
    return 0


def _step(folder: ProjectFolder, arguments: Namespace) -> None:
    from alsweep.project.project import Project
    from alsweep.project.steps import advance, further_steps, start

    if arguments.action == "new":
        opened, status = start(folder, arguments.overrides, arguments.config_dir)
    else:
        opened = Project(folder, trust=arguments.trust)
        status = advance(
            opened, arguments.overrides, arguments.config_dir, new_batch=arguments.new_batch
        )
    with closing(opened):
        print(_text(status, is_watched=arguments.watch), flush=True)
        for later in further_steps(opened) if arguments.watch else ():
            print("", _text(later, is_watched=True), sep="\n", flush=True)


def _relabel(store: Store, arguments: Namespace) -> None:
    if arguments.undo == bool(arguments.overrides or arguments.ask_again):
        raise InputError("Give OLD=NEW for each label to rename, or --ask-again LABEL, or --undo.")
    with store.transaction():
        count = relabelling.undo_relabelling(store) if arguments.undo else 0
        if arguments.overrides:
            relabelling.relabel(store, _pairs(arguments.overrides, store.scheme.names))
        count += relabelling.ask_again(store, arguments.ask_again)
    print(f"The labels are now: {', '.join(store.scheme.names)}.")
    if count:
        print(f"{counted(count, 'item')} will be asked about again.")
    print(f"Next: alsweep project next {shown(store.file.parent)}")


def _annotators(store: Store, arguments: Namespace) -> None:
    if arguments.overrides:
        relabelling.join_annotators(store, _pairs(arguments.overrides, []))
    for annotator in Status.of(store).annotators:
        others = [old for old, new in store.aliases.items() if new == annotator.name]
        also = f" (also as {', '.join(others)})" * bool(others)
        print(printable(f"{annotator.name}{also}: {counted(annotator.answers, 'answer')}"))


def _pairs(words: Sequence[str], known: Sequence[str]) -> dict[str, str]:
    """A known name may itself hold an equals sign."""
    pairs = {}
    for word in words:
        if "=" not in word:
            raise InputError(f"'{word}' is not of the form OLD=NEW.")
        fitting = (name for name in known if word.startswith(f"{name}="))
        if (old := max(fitting, key=len, default=word.partition("=")[0])) in pairs:
            raise InputError(f"'{old}' is given twice. To split a label, see --ask-again.")
        pairs[old] = word[len(old) + 1 :]
    return pairs


def _folder(given: Path, *, is_new: bool) -> ProjectFolder:
    folder = ProjectFolder.at(given)
    if folder.exists():
        return folder
    if not is_new:
        raise InputError(f"{given} is no project. Start one with `alsweep project new`.")
    if "=" in str(given).partition("/")[0]:
        raise InputError(f"Name the folder first, as in `alsweep project new DIR {given}`.")
    return folder


def _text(status: Status, *, is_watched: bool = False) -> str:
    return "\n".join([*progress(status), *_findings(status), "", *_advice(status, is_watched)])


def _findings(status: Status) -> Iterator[str]:
    found, folder = status.assessment, ProjectFolder(Path(status.folder))
    if found.estimate:
        yield f"{estimated(found.estimate)}."
    for split, scores in found.scores.items():
        yield f"On the {split} set: F1 {points(scores['f1'])}."
    if found.forecast and not status.goal:
        ahead = (
            f"{points(at.value)} ({points(at.low)} to {points(at.high)}) at {at.labels:,}"
            for at in found.forecast
        )
        yield f"Forecast: {', '.join(ahead)} labels."
    if found.outlook and not status.goal:
        yield found.outlook.reason
    yield from found.notes
    yield from map(printable, goal_lines(status.goal)) if status.goal else ()
    if status.agreement:
        yield f"Agreement: {agreed(status.agreement)}"
    if status.review:
        count = counted(len(status.review), "item")
        yield f"To review: {count}, in {shown(folder.path / status.review_file)}"
    if status.goal and status.goal.met and folder.certificate.exists():
        yield f"Certificate: {shown(folder.certificate)}"
    if folder.page.exists():
        yield f"Status page: {shown(folder.page)}"


def _advice(status: Status, is_watched: bool) -> Iterator[str]:
    folder = shown(Path(status.folder))
    if status.state == "done":
        yield f"Done. {status.message}"
        yield f"To take every row away, labelled: alsweep export {folder} --all -o labelled.csv"
        yield f"To take the model away: alsweep save {folder} -o model"
        return
    yield f"Waiting. {status.message}"
    yield (
        "Watching for answers; Ctrl-C ends this."
        if is_watched
        else f"Next: alsweep project next {folder}"
    )
