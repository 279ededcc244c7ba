"""What a run's page leads to: its config, its log and the sweep's report."""

from pathlib import Path
from typing import Any

from alsweep.storage.run_folder import RunFolder
from alsweep.utils.files import digest

_DESCRIPTION, _AS_WRITTEN = "mlflow.note.content", "alsweep.description"
REPORT = "report/index.html"


def files_of(run: RunFolder) -> list[Path]:
    return [run.path / "config.yaml", run.log]


def link_to(shown: Any, artifact: str) -> str:
    """Within the UI, and so right at any address."""
    return f"#/experiments/{shown.info.experiment_id}/runs/{shown.info.run_id}/artifacts/{artifact}"


def description_tags(shown: Any, run: RunFolder, report_link: str | None) -> dict[str, str]:
    """None once a user has written, changed or removed the description."""
    present, written = (shown.data.tags.get(tag) for tag in (_DESCRIPTION, _AS_WRITTEN))
    if written != (present and digest(present)[:8]):
        return {}
    config, log = (link_to(shown, file.name) for file in files_of(run))
    report = (
        f"[the sweep's report]({report_link})."
        if report_link
        else "the sweep's report after `alsweep report` and `alsweep sync`."
    )
    text = f"See [its config]({config}), [its log]({log}), and {report}"
    return {_DESCRIPTION: text, _AS_WRITTEN: digest(text)[:8]}
