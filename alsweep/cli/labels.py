"""`alsweep export`, `alsweep predict` and `alsweep save`."""

import logging
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from alsweep.cli.output import shown
from alsweep.composing.assembly import import_from
from alsweep.composing.grammar import values_of
from alsweep.config.building import TARGET, build
from alsweep.data.file import File
from alsweep.data.spool import Spool
from alsweep.data.writing import Records, check_suffix, print_records, write_records
from alsweep.project.folder import ProjectFolder, run_of
from alsweep.saving import saving
from alsweep.saving.card import card_of
from alsweep.saving.folder import ModelFolder
from alsweep.saving.loading import load_model
from alsweep.saving.refit import Refit, reading_of
from alsweep.saving.serving import copy_model
from alsweep.storage.run_folder import find_runs
from alsweep.study.runs.products import Products
from alsweep.utils.errors import InputError
from alsweep.utils.files import read_json
from alsweep.utils.progress import progress
from alsweep.utils.wording import counted

log = logging.getLogger(__name__)

_READING = [
    *("data.format", "data.encoding", "data.quote"),
    *("data.text_column", "data.topic_column", "data.sentence_column"),
]


def export(arguments: Namespace) -> int:
    products = _products(arguments.run)
    _check_output(arguments.output, products.inputs)
    _write(products.exported(), arguments.output)
    return 0


def predict(arguments: Namespace) -> int:
    if ModelFolder(arguments.run).exists():
        import_from([str(Path.cwd())] if arguments.trust else [])
        predictor = load_model(arguments.run, trust=arguments.trust)
        reading, inputs = predictor.reading, [arguments.run]
    else:
        products, predictor = _products(arguments.run), None
        reading, inputs = reading_of(products), products.inputs
    _check_output(arguments.output, [arguments.file, *inputs])
    read = reading.file_rows(_file_of(arguments))
    rows = Spool(progress("Reading", read, bar_format="{desc}: {n:,} texts"))
    if not any(row.item for row in rows):
        raise InputError(f"{arguments.file} has no text. Name its column with --text-column.")
    predictor = predictor or Refit.of(products).predictor  # not before the file is known to do
    _write(predictor.records(progress("Labelling", rows)), arguments.output)
    return 0


def save(arguments: Namespace) -> int:
    folder = ModelFolder(arguments.output)
    folder.check_vacant(overwrite=arguments.overwrite)
    if (saved := ModelFolder(arguments.run)).exists():
        copy_model(saved, folder, overwrite=arguments.overwrite)
        log.info("Saved the model to %s, with this version of alsweep.", shown(folder.path))
        return 0
    refit = Refit.of(_products(arguments.run))
    project = ProjectFolder(refit.products.run.sweep)
    status = read_json(project.status) if project.exists() else None
    card = card_of(refit, status and status["estimate"])
    saving.save(refit, card, folder, overwrite=arguments.overwrite)
    log.info("Saved the model to %s. Its card is %s.", shown(folder.path), shown(folder.card))
    return 0


def _products(folder: Path) -> Products:
    if ModelFolder(folder).exists():
        raise InputError(f"{folder} is a saved model. Name the run or project that it came from.")
    runs = [run] if (run := run_of(folder)) else find_runs(folder)
    if len(runs) != 1:
        example = f", such as {shown(runs[0].path)}" if runs else ""
        raise InputError(
            f"{folder} holds {len(runs) or 'no'} runs. Name one run's folder{example}."
        )
    return Products(runs[0])


def _file_of(arguments: Namespace) -> File:
    """The file to label, with the settings that say how to read it."""
    node = {"path": str(arguments.file), "text_column": arguments.text_column}
    for override in arguments.overrides:
        key, _, text = override.partition("=")
        if key not in _READING or len(values := values_of(key, text, [])) != 1:
            raise InputError(f"predict cannot take {override}. It takes: {', '.join(_READING)}.")
        node[key.removeprefix("data.")] = values[0]
    return build({TARGET: "alsweep.data.file.File", **node}, "data")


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
