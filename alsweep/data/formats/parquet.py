"""Parquet files, with the names that Hugging Face stores for labels that are numbers."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from alsweep.data.formats.names import folded
from alsweep.data.formats.record import Contents, Record
from alsweep.utils.errors import InputError, one_line


def read_parquet(path: Path) -> Contents:
    from pyarrow import parquet

    with _as_damage(path):
        table = parquet.read_table(path)
        described = json.loads((table.schema.metadata or {}).get(b"huggingface", "{}"))
        return table_contents(path, "Parquet", table, described.get("info", {}).get("features", {}))


def parquet_pieces(path: Path, rows: int) -> Iterator[Contents]:
    from pyarrow import parquet

    first_row = 1
    with _as_damage(path), parquet.ParquetFile(path, buffer_size=1 << 16, pre_buffer=False) as file:
        for batch in file.iter_batches(rows):
            yield table_contents(path, "Parquet", batch, {}, first_row)
            first_row += len(batch)


@contextmanager
def _as_damage(path: Path) -> Iterator[None]:
    from pyarrow import ArrowException

    try:
        yield
    except (ArrowException, OSError, ValueError) as error:
        message = f"{path} is not a readable Parquet file ({one_line(error)}). Export it again."
        raise InputError(message) from error


def table_contents(
    path: Path, kind: str, table: Any, features: Mapping[str, Any], first_row: int = 1
) -> Contents:
    """An Arrow table, whose `features` are described as the datasets library does it."""
    columns = [folded(name) for name in table.column_names]
    rows = enumerate(table.rename_columns(columns).to_pylist(), first_row)
    records = [Record(path, number, row) for number, row in rows]
    names = {folded(name): found for name, one in features.items() if (found := _class_names(one))}
    return Contents(path, kind, columns, records, class_names=names)


def _class_names(feature: Any) -> list[str]:
    match feature:
        case {"_type": "ClassLabel", "names": list(names)}:
            return names
        case {"feature": inner} | [inner]:  # a list of labels
            return _class_names(inner)
    return []
