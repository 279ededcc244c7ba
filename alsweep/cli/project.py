"""`alsweep project new`, `next` and `status`."""

import json
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from alsweep.cli.output import shown
from alsweep.project.folder import ProjectFolder
from alsweep.project.prose import agreed, estimated, progress
from alsweep.project.status import Status
from alsweep.utils.errors import InputError
from alsweep.utils.wording import counted, points

_ACTIONS_WITH = {
    "--watch": ("watch", ["next"]),
    "--json": ("json", ["status"]),
    "--config-dir": ("config_dir", ["new", "next"]),
    "key=value": ("overrides", ["new", "next"]),
}


def project(arguments: Namespace) -> int:
    for flag, (name, actions) in _ACTIONS_WITH.items():
        if getattr(arguments, name) and arguments.action not in actions:
            raise InputError(f"{flag} is for `alsweep project {actions[-1]}`. Leave it out.")
    folder = _folder(arguments.folder, is_new=arguments.action == "new")
    if arguments.action == "status":
        status = Status.open(folder)
        print(json.dumps(status.as_json(), indent=2) if arguments.json else _text(status))
        return 0

    from alsweep.project.steps import advance, start
    from alsweep.project.watching import further_steps

    act = start if arguments.action == "new" else advance
    step = act(folder, arguments.overrides, arguments.config_dir)
    print(_text(step.status, is_watched=arguments.watch), flush=True)
    for later in further_steps(folder, step) if arguments.watch else ():
        print("", _text(later.status, is_watched=True), sep="\n", flush=True)
    return 0


def _folder(given: Path, *, is_new: bool) -> ProjectFolder:
    folder = ProjectFolder(given.expanduser().resolve())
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
    found, folder = status.assessment, Path(status.folder)
    if found.estimate:
        yield f"Estimate: {estimated(found.estimate)}."
    if found.forecast:
        ahead = (
            f"{points(at.value)} ({points(at.low)} to {points(at.high)}) at {at.labels:,}"
            for at in found.forecast
        )
        yield f"Forecast: {', '.join(ahead)} labels."
    if found.outlook:
        yield found.outlook.reason
    yield from found.notes
    if status.agreement:
        yield f"Agreement: {agreed(status.agreement)}"
    if status.review:
        count = counted(len(status.review), "item")
        yield f"To review: {count}, in {shown(folder / status.review_file)}"
    yield f"Status page: {shown(ProjectFolder(folder).page)}"


def _advice(status: Status, is_watched: bool) -> Iterator[str]:
    folder = shown(Path(status.folder))
    if status.state == "done":
        yield f"Done. {status.message}"
        yield f"To take the model away: alsweep save {folder} -o model"
        return
    yield f"Waiting. {status.message}"
    yield (
        "Watching for answers; Ctrl-C ends this."
        if is_watched
        else f"Next: alsweep project next {folder}"
    )
