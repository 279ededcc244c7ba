"""`alsweep export`, `alsweep predict` and `alsweep save`."""

import logging
from argparse import Namespace
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from alsweep.cli.output import shown
from alsweep.composing.assembly import import_from
from alsweep.core.tasks import Task
from alsweep.data.file.spool import spooled
from alsweep.data.writing import as_json_lines, csv_rows
from alsweep.project.folder import ProjectFolder, run_of
from alsweep.saving import saving
from alsweep.saving.card import card_of
from alsweep.saving.folder import ModelFolder
from alsweep.saving.loading import load_model
from alsweep.saving.refit import Refit, reading_of
from alsweep.storage.run_folder import find_runs
from alsweep.study.runs.products import Products
from alsweep.utils.errors import InputError
from alsweep.utils.files import read_json, replacing
from alsweep.utils.progress import progress
from alsweep.utils.wording import counted

log = logging.getLogger(__name__)


def export(arguments: Namespace) -> int:
    products = _products(arguments.run)
    _check_output(arguments.output, products.task, products.inputs)
    write_records(products.exported(), arguments.output)
    return 0


def predict(arguments: Namespace) -> int:
    if ModelFolder(arguments.run).exists():
        import_from([str(Path.cwd())] if arguments.trust else [])
        predictor = load_model(arguments.run, trust=arguments.trust)
        reading, inputs = predictor.reading, [arguments.run]
    else:
        products, predictor = _products(arguments.run), None
        reading, inputs = reading_of(products), products.inputs
    _check_output(arguments.output, reading.task, [arguments.file, *inputs])
    read = reading.file_items(arguments.file, arguments.text_column)
    with spooled(progress("Reading", read, bar_format="{desc}: {n:,} texts")) as items:
        if not len(items):
            raise InputError(f"{arguments.file} has no text. Name its column with --text-column.")
        predictor = predictor or Refit.of(products).predictor  # not before the file is known to do
        write_records(predictor.records(progress("Labelling", items)), arguments.output)
    return 0


def save(arguments: Namespace) -> int:
    folder = ModelFolder(arguments.output)
    folder.check_vacant(overwrite=arguments.overwrite)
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


def _check_output(output: Path | None, task: Task, inputs: Sequence[Path]) -> None:
    if output is None:
        return
    suffixes = [".jsonl"] + [".csv"] * (not task.labels_words)
    if output.suffix.lower() not in suffixes:
        raise InputError(f"The output's name must end in {' or '.join(suffixes)}.")
    if output.exists() and any(output.resolve().is_relative_to(path.resolve()) for path in inputs):
        raise InputError(f"{output} is one of the inputs. Write to another file.")


def write_records(records: Iterable[Mapping[str, object]], output: Path | None) -> None:
    """One by one. A file appears only when it is whole."""
    if output is None:
        for record in records:
            print(as_json_lines([record]), end="")
        return
    is_csv, count = output.suffix.lower() == ".csv", 0
    with replacing(output) as file:
        for count, record in enumerate(records, 1):
            if is_csv and count == 1:
                file.write(("\ufeff" + csv_rows([record.keys()])).encode())
            file.write(
                (csv_rows([record.values()]) if is_csv else as_json_lines([record])).encode()
            )
    log.info("Wrote %s to %s.", counted(count, "item"), shown(output))
