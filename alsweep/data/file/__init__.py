"""`data=file`: from the records in a user's files to rows, and from those to a corpus."""

from alsweep.data.file.assembly import Rows
from alsweep.data.file.rows import Row
from alsweep.data.file.source import File

__all__ = ["File", "Row", "Rows"]
