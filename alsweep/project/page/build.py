"""What the page is filled with."""

import math
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from alsweep.pages.frame import filled
from alsweep.project import certificate, prose
from alsweep.project.status import Assessment, Forecast, Status
from alsweep.utils.wording import counted, points

STYLE = Path(__file__).with_name("status.css")  # with the colours and type of the screen too
_MOST_TO_REVIEW = 30  # the file has them all


def status_page(status: Status) -> str:
    """A file that needs no other."""
    return filled(
        Path(__file__).with_name("status.html.jinja"),
        **_content(status),
        title=Path(status.folder).name,
        style=STYLE.read_text(encoding="utf-8"),
        # The page may be passed on, and the project moved.
        message=status.message.replace(f"{status.folder}/", "").split("\n"),
        review=status.review[:_MOST_TO_REVIEW],
        time=f"{datetime.now().astimezone():%Y-%m-%d %H:%M %Z}",
    )


def status_sections(status: Status) -> str:
    """The part of the page that the screen shows. It has none of the project's texts or paths."""
    return filled(Path(__file__).with_name("sections.html.jinja"), **_content(status))


def _content(status: Status) -> dict[str, Any]:
    found = status.assessment
    words = {"prose": prose, "certificate": certificate, "counted": counted, "points": points}
    return {"status": status, "found": found, "chart": _Chart.of(found), **words}


@dataclass(frozen=True)
class _Chart:
    """The estimate, and the forecast that goes on from it, in an SVG of 440 by 200."""

    known: list[Forecast]
    ticks: range  # of the score, in points

    @classmethod
    def of(cls, found: Assessment) -> "_Chart | None":
        if not ((now := found.estimate) and found.forecast):
            return None
        known = [Forecast(found.assessed_at, now.value, now.low, now.high), *found.forecast]
        low, high = 100 * min(at.low for at in known), 100 * max(at.high for at in known)
        step = 5 if high - low < 20 else 10 if high - low < 50 else 20
        bottom = min(step * math.floor(low / step), 100 - step)
        return cls(known, range(bottom, max(math.ceil(high), bottom + 1) + step, step))

    def x(self, labels: int) -> float:
        """Each doubling is as wide as the others."""
        first, last = self.known[0].labels, self.known[-1].labels
        return round(60 + 350 * math.log(labels / first) / math.log(last / first), 1)

    def y(self, score: float) -> float:
        return round(
            160 - 150 * (100 * score - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 1
        )

    def line(self, of: str, order: int = 1) -> str:
        return " ".join(
            f"{self.x(at.labels)},{self.y(getattr(at, of))}" for at in self.known[::order]
        )
