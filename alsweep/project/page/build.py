"""What the page is filled with."""

from datetime import datetime
from pathlib import Path

from alsweep.pages.frame import filled
from alsweep.pages.tables import NONE, Table
from alsweep.project import prose
from alsweep.project.status import Assessment, Status
from alsweep.utils.wording import counted, points

_MOST_TO_REVIEW = 30  # the file has them all


def status_page(status: Status) -> str:
    found = status.assessment
    return filled(
        Path(__file__).with_name("status.html.jinja"),
        title=Path(status.folder).name,
        status=status,
        found=found,
        prose=prose,
        counted=counted,
        # The page may be passed on, and the project moved.
        message=status.message.replace(f"{status.folder}/", "").split("\n"),
        figure=_figure(status),
        forecast=_forecast_table(found),
        labels=_label_table(found),
        review=status.review[:_MOST_TO_REVIEW],
        time=f"{datetime.now().astimezone():%Y-%m-%d %H:%M %Z}",
    )


def _figure(status: Status) -> bytes | None:
    found = status.assessment
    if not (found.estimate and found.forecast):
        return None
    from alsweep.project.page.figure import forecast_figure

    return forecast_figure(status.labelled, found.estimate, found.forecast)


def _forecast_table(found: Assessment) -> Table:
    rows = [
        [f"{at.labels:,}", points(at.value), f"{points(at.low)} to {points(at.high)}"]
        for at in found.forecast
    ]
    metric = prose.metric_name(found.estimate) if found.estimate else "score"
    return Table("forecast", "", ["labels in all", metric, "95% band"], rows)


def _label_table(found: Assessment) -> Table:
    scores = sorted(found.label_scores, key=lambda score: -score.count)
    rows = [[s.label, f"{s.count:,}", NONE if s.f1 is None else points(s.f1)] for s in scores]
    return Table("labels", "", ["label", "count", "F1"], rows)
