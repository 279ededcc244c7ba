"""`alsweep export` and `alsweep predict`."""

import logging
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from alsweep.cli.output import shown
from alsweep.core.items import Item
from alsweep.core.tasks import Task
from alsweep.data.file import read_unlabelled
from alsweep.data.writing import as_csv, as_json_lines
from alsweep.projects.folder import run_of
from alsweep.results.folder import find_runs
from alsweep.runs.products import Products
from alsweep.utils.errors import InputError
from alsweep.utils.storage import write_atomically

log = logging.getLogger(__name__)


def export(arguments: Namespace) -> int:
    products = _products(arguments.run)
    _check_output(arguments.output, products, [])
    write_items(products.labelled_items(), products.task, arguments.output)
    return 0


def predict(arguments: Namespace) -> int:
    products = _products(arguments.run)
    _check_output(arguments.output, products, [arguments.file])
    trained_on = products.config["data"].get("text_column")
    column = arguments.text_column or (trained_on if isinstance(trained_on, list) else None)
    items = read_unlabelled(arguments.file, products.task, column)
    if not items:
        raise InputError(f"{arguments.file} has no text. Name its column with --text-column.")
    write_items(products.predicted(items), products.task, arguments.output)
    return 0


def _products(folder: Path) -> Products:
    runs = [run] if (run := run_of(folder)) else find_runs(folder)
    if len(runs) != 1:
        example = f", such as {shown(runs[0].path)}" if runs else ""
        raise InputError(
            f"{folder} holds {len(runs) or 'no'} runs. Name one run's folder{example}."
        )
    return Products(runs[0])


def _check_output(output: Path | None, products: Products, inputs: Sequence[Path]) -> None:
    if output is None:
        return
    suffixes = [".jsonl"] + [".csv"] * (not products.task.labels_words)
    if output.suffix.lower() not in suffixes:
        raise InputError(f"The output's name must end in {' or '.join(suffixes)}.")
    read = [*inputs, *filter(None, [products.config["data"].get("path")])]
    if output.exists() and any(output.resolve().is_relative_to(Path(p).resolve()) for p in read):
        raise InputError(f"{output} is one of the inputs. Write to another file.")


def write_items(items: Sequence[Item], task: Task, output: Path | None) -> None:
    records = [task.record(item) for item in items]
    if output is None:
        print(as_json_lines(records), end="")
        return
    if output.suffix.lower() == ".csv":
        write_atomically(output, "\ufeff" + as_csv(list(records[0]), map(dict.values, records)))
    else:
        write_atomically(output, as_json_lines(records))
    log.info("Wrote %d items to %s.", len(items), shown(output))
