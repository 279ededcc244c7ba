from dataclasses import replace
from html import unescape

import pytest

from alsweep.project.agreement import AnnotatorAgreement
from alsweep.project.page import status_page, status_sections
from alsweep.project.status import (
    Annotator,
    Assessment,
    Forecast,
    LabelScore,
    Outlook,
    ReviewRow,
    ScoreEstimate,
    Status,
)
from tests.browsing import fresh_browser
from tests.helpers import write

HOSTILE = "</li><script>alert(1)</script><img src=x> {{ 7*7 }} " + "w" * 90
STATUS = Status(
    folder="/somewhere/<i>reviews",
    task="multilabel",
    state="waiting",
    message=f"Open /somewhere/<i>reviews/labels/batch-005.csv\n  {HOSTILE}",
    pool=2000,
    labelled=256,
    existing=6,
    model_labelled=0,
    skipped=2,
    spent=252,
    total=400,
    unit="items",
    price=None,
    price_unit=None,
    labels=[HOSTILE, "good"],
    annotators=[],
    goal=None,
    assessment=Assessment(
        256,
        ScoreEstimate("micro_f1", 0.741, 0.64, 0.82, 77, is_random=True),
        [Forecast(512, 0.77, 0.67, 0.85), Forecast(1024, 0.79, 0.68, 0.88)],
        Outlook("maybe", "More labels may be worth buying."),
        [LabelScore(HOSTILE, 3, None), LabelScore("good", 253, 0.755)],
        notes=[HOSTILE],
    ),
    agreement=AnnotatorAgreement(0.7, 25, 21, ("a1", HOSTILE)),
    review=[ReviewRow(HOSTILE, HOSTILE, HOSTILE, HOSTILE, HOSTILE)] * 31,
    review_file="labels/review/review.csv",
)


def test_the_page_gives_every_finding_and_text_stays_text():
    page = status_page(STATUS)
    assert "<script" not in page and "<i>" not in page and "/somewhere" not in page
    for finding in (
        "256 of 2,000 items (6 existing); 2 skipped",
        "micro-F1 on new text is about 74 (95% interval 64 to 82)",
        "68.0 to 88.0",
        "may be worth buying",
        "75.5",
        "31 items, of which these are the first 30",
        "alpha is 0.70, which is fair; 21 of 25",
        HOSTILE,
    ):
        assert finding in unescape(page)


def test_the_screen_gets_the_same_sections_without_texts_and_with_labels_in_words():
    status = replace(
        STATUS, label_names={"good": "all is well"}, annotators=[Annotator("a1", 9, 4.2)]
    )
    sections = status_sections(replace(status, review=[ReviewRow("1", "a secret", "", "", "")]))
    assert sections in status_page(status)
    assert "all is well" in sections and ">good<" not in sections and "4.2" in sections
    assert "a secret" not in sections and "batch-005" not in sections


def test_a_page_with_nothing_to_show_says_so():
    bare = replace(STATUS, assessment=Assessment(), agreement=None, review=[], total=None)
    page = status_page(bare)
    assert "No estimate yet" in page and "Nothing is in doubt" in page and "<svg" not in page


@pytest.mark.browser
@pytest.mark.parametrize("width", [1200, 390])
def test_the_page_stands_alone_and_fits(tmp_path, width):
    address = write(tmp_path / "status.html", status_page(STATUS)).as_uri()
    with fresh_browser(width) as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        assert [url for url in requests if not url.startswith("data:")] == [address]
        assert page.locator("#review bdi").first.inner_text() == HOSTILE
        assert page.locator(".chart .band").bounding_box()["height"] > 50
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        boxes = [part.bounding_box() for part in page.locator("td, svg").all()]
        assert max(box["x"] + box["width"] for box in boxes) <= width
