"""`alsweep export`, `alsweep predict` and `alsweep save`."""

import logging
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from alsweep.cli.output import shown
from alsweep.composing.grammar import values_of
from alsweep.config.building import TARGET, build
from alsweep.data.file import File
from alsweep.data.file.unlabelled import Reading
from alsweep.data.spool import Spool
from alsweep.data.writing import Records, check_suffix, print_records, write_records
from alsweep.project.exporting import ProjectLabels
from alsweep.project.folder import ProjectFolder
from alsweep.project.project import open_project
from alsweep.saving import saving
from alsweep.saving.loading import load_model
from alsweep.saving.model_folder import ModelFolder
from alsweep.saving.placement import Placement
from alsweep.saving.predictor import Predictor
from alsweep.saving.serving import copy_model
from alsweep.saving.trained import Trained
from alsweep.storage.run_folder import find_runs
from alsweep.study.runs.run_labels import RunLabels
from alsweep.utils.errors import InputError
from alsweep.utils.progress_bar import progress
from alsweep.utils.wording import counted

log = logging.getLogger(__name__)

_READING = [
    *("data.format", "data.encoding", "data.quote"),
    *("data.text_column", "data.topic_column", "data.sentence_column"),
    *("data.guess_column", "data.guess_confidence_column"),
]
_PLACEMENT = ["device", "precision"]


def export(arguments: Namespace) -> int:
    with _labels_in(arguments, Placement()) as labels:
        _check_output(arguments.output, labels.inputs)
        _write(labels.all_rows() if arguments.all else labels.exported(), arguments.output)
    return 0


def predict(arguments: Namespace) -> int:
    settings = _settings(arguments, "predict", [*_READING, *_PLACEMENT])
    placement = Placement(**{key: settings.pop(key) for key in _PLACEMENT if key in settings})
    node = {"path": str(arguments.file), "text_column": arguments.text_column} | settings
    file = build({TARGET: "alsweep.data.file.File", **node}, "data")
    if ModelFolder(arguments.run).exists():
        predictor = load_model(arguments.run, trust=arguments.trust, **placement.given)
        _predict(arguments, file, predictor.reading, [arguments.run], lambda: predictor)
        return 0
    with _labels_in(arguments, placement) as labels:
        _predict(arguments, file, labels.reading, labels.inputs, lambda: _trained(labels).predictor)
    return 0


def save(arguments: Namespace) -> int:
    folder = ModelFolder(arguments.output)
    folder.check_vacant(overwrite=arguments.overwrite)
    placement = Placement(**_settings(arguments, "save", _PLACEMENT))
    if (saved := ModelFolder(arguments.run)).exists():
        if placement.given:
            raise InputError(
                f"{saved.path} is only copied. Give {min(placement.given)} where you use the model."
            )
        copy_model(saved, folder, overwrite=arguments.overwrite)
        log.info("Saved the model to %s, with this version of alsweep.", shown(folder.path))
        return 0
    with _labels_in(arguments, placement) as labels:
        saving.save(_trained(labels), folder, overwrite=arguments.overwrite)
    log.info("Saved the model to %s. Its card is %s.", shown(folder.path), shown(folder.card))
    return 0


def _trained(labels: ProjectLabels | RunLabels) -> Trained:
    trained = labels.trained()
    if trained.departure:
        log.warning(
            "Warning: %s Its device, precision or libraries differ from the run's.",
            trained.departure,
        )
    return trained


def _predict(
    arguments: Namespace,
    file: File,
    reading: Reading,
    inputs: Sequence[Path],
    model: Callable[[], Predictor],
) -> None:
    """The model is not fitted before the file is known to do."""
    _check_output(arguments.output, [arguments.file, *inputs])
    read = reading.file_rows(file)
    rows = Spool(progress("Reading", read, bar_format="{desc}: {n:,} texts"))
    if not any(row.item for row in rows):
        raise InputError(f"{arguments.file} has no text. Name its column with --text-column.")
    _write(model().records(progress("Labelling", rows)), arguments.output)


@contextmanager
def _labels_in(arguments: Namespace, placement: Placement) -> Iterator[ProjectLabels | RunLabels]:
    folder = arguments.run
    if ModelFolder(folder).exists():
        raise InputError(f"{folder} is a saved model. Name the run or project that it came from.")
    if ProjectFolder.at(folder).exists():
        with closing(open_project(folder, trust=arguments.trust)) as project:
            yield ProjectLabels(project, placement)
        return
    if len(runs := find_runs(folder)) != 1:
        example = f", such as {shown(runs[0].path)}" if runs else ""
        raise InputError(
            f"{folder} holds {len(runs) or 'no'} runs. Name one run's folder{example}."
        )
    yield RunLabels(runs[0], placement, trust=arguments.trust)


def _settings(arguments: Namespace, command: str, known: Sequence[str]) -> dict[str, Any]:
    settings = {}
    for override in arguments.overrides:
        key, _, text = override.partition("=")
        if key not in known or len(values := values_of(key, text, [])) != 1:
            raise InputError(f"{command} cannot take {override}. It takes: {', '.join(known)}.")
        settings[key.removeprefix("data.")] = values[0]
    return settings


def _check_output(output: Path | None, inputs: Sequence[Path]) -> None:
    if output is None:
        return
    check_suffix(output)
    if output.exists() and any(output.resolve().is_relative_to(path.resolve()) for path in inputs):
        raise InputError(f"{output} is one of the inputs. Write to another file.")


def _write(records: Records, output: Path | None) -> None:
    if output:
        log.info("Wrote %s to %s.", counted(write_records(records, output), "row"), shown(output))
    else:
        print_records(records)
