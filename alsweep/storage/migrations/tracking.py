"""MLflow databases that earlier releases wrote."""

from pathlib import Path


def is_unused_artifact_folder(folder: Path) -> bool:
    """The first release stored no artifacts, and left MLflow's default location in place."""
    return folder.parent.name == "mlruns" and not folder.exists()
