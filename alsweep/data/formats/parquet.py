"""Parquet files."""

from pathlib import Path

from alsweep.data.formats.names import folded
from alsweep.data.formats.record import Contents, Record
from alsweep.utils.errors import InputError, one_line


def read_parquet(path: Path) -> Contents:
    from pyarrow import ArrowException, parquet

    try:
        table = parquet.read_table(path)
    except (ArrowException, OSError) as error:
        message = f"{path} is not a readable Parquet file ({one_line(error)}). Export it again."
        raise InputError(message) from error
    columns = [folded(name) for name in table.column_names]
    rows = enumerate(table.rename_columns(columns).to_pylist(), 1)
    return Contents(path, "Parquet", columns, [Record(path, number, row) for number, row in rows])
