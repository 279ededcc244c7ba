"""`data=file`: from the records in a user's files to a corpus."""

from alsweep.data.file.source import File

__all__ = ["File"]
