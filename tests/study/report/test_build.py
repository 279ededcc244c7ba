import csv
import re
import shutil

import pytest
from markupsafe import escape
from scipy import stats

from alsweep.study.report.report_folder import write_report
from alsweep.study.report.report_options import ReportOptions
from tests.study.report.sweeps import write_rich_sweep, write_run, write_variant

HOSTILE = ["<script>document.title='x'</script>", "=cmd|' /C calc'!A0", r"$\nope{$", "_漢字\x07"]


def rows(file):
    with file.open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines))


@pytest.fixture(scope="module")
def hostile_report(tmp_path_factory):
    """Made after the sweep has moved."""
    root = tmp_path_factory.mktemp("hostile")
    write_rich_sweep(root / "cluster", ["random", *HOSTILE], HOSTILE)
    sweep = (root / "cluster").rename(root / "<i>laptop")
    write_report(sweep, ReportOptions())
    return sweep / "report"


@pytest.fixture(scope="module")
def plain_report(tmp_path_factory):
    sweep = tmp_path_factory.mktemp("plain")
    write_variant(sweep, [0, 0.01, 0.02])
    write_variant(sweep, [0.02, 0.05, 0.035], strategy="atlas")
    (sweep / "report/figures").mkdir(parents=True)
    (sweep / "report/figures/stale.png").touch()
    (sweep / "report/notes.txt").touch()
    return sweep / "report", write_report(sweep, ReportOptions())


def test_comparisons_csv_holds_fractions(plain_report):
    (row,) = rows(plain_report[0] / "comparisons.csv")
    expected = stats.ttest_rel([0.02, 0.05, 0.035], [0, 0.01, 0.02])
    numbers = [float(row[key]) for key in ("difference", "low", "high", "p_adjusted")]
    assert numbers == pytest.approx([0.025, *expected.confidence_interval(), expected.pvalue])
    keys = ("variant", "baseline", "strategy", "metric", "split", "axis", "seeds", "verdict")
    assert " ".join(row[key] for key in keys) == "atlas random atlas f1 test items 3 inconclusive"


def test_curves_csv_holds_the_mean_curve(plain_report):
    curve = [row for row in rows(plain_report[0] / "curves.csv") if row["variant"] == "random"]
    assert [float(row["x"]) for row in curve] == [10, 20, 30]
    assert [float(row["mean"]) for row in curve] == pytest.approx([0.31, 0.51, 0.56])


def test_a_threshold_that_is_not_reached_is_shown_as_such(plain_report):
    report, lines = plain_report
    atlas = [row for row in rows(report / "thresholds.csv") if row["variant"] == "atlas"]
    # Its seeds end at .57, .60 and .585; the targets are .54, .57, .594 and .60.
    assert [(row["crossing"], row["low"], row["high"], row["reached_by"]) for row in atlas] == [
        ("30.0", "", "", "3"),  # three seeds are too few to resample
        ("30.0", "", "", "3"),
        ("> 30", "", "", "1"),
        ("> 30", "", "", "1"),
    ]
    assert "atlas 30 (3/3) 30 (3/3) > 30 (1/3) > 30 (1/3)" in " ".join(" ".join(lines).split())
    assert "reached by 1 of 3 seeds" in (report / "index.html").read_text()
    assert lines[-1].endswith(str(report / "index.html"))


def test_old_figures_go_and_the_users_files_stay(plain_report):
    assert not (plain_report[0] / "figures/stale.png").exists()
    assert (plain_report[0] / "notes.txt").exists()


@pytest.mark.slow
def test_every_figure_is_written_and_every_link_leads_to_a_file(hostile_report):
    names = "curves curves-by-variant budgets differences pairs labels topics lengths prefixes"
    names += " clusters-1 time"
    expected = {f"{name}.{kind}" for name in names.split() for kind in ("png", "pdf")}
    assert {file.name for file in (hostile_report / "figures").iterdir()} == expected
    links = re.findall(r'href="([^#"]+)"', (hostile_report / "index.html").read_text())
    files = {str(file.relative_to(hostile_report)) for file in hostile_report.rglob("*.*")}
    assert set(links) == files - {"index.html"}


@pytest.mark.slow
def test_names_and_labels_stay_text(hostile_report):
    page = (hostile_report / "index.html").read_text()
    assert "<script" not in page and "<i>" not in page
    assert escape(HOSTILE[0]) in page
    for file in hostile_report.rglob("*.csv"):
        cells = [cell for row in rows(file) for cell in row.values()]
        assert any(HOSTILE[1] in cell for cell in cells)
        assert not any(cell.startswith("=") for cell in cells)
    assert all(r"\nope" not in file.read_text() for file in hostile_report.rglob("*.tex"))


def test_thin_results_share_one_report(tmp_path):
    write_run(tmp_path, 0, [0.3], data="single", corpus="a", summary={"clusters": "gone.json"})
    write_run(tmp_path, 0, [0.3], data="broken", corpus="b", summary={"status": "failed"})
    unlabelled = {"lengths": {"10": 1}, "labels": {}, "topics": {}}
    write_run(tmp_path, 0, [0], data="../human", corpus="c", splits=[], full=None, pool=unlabelled)
    write_report(tmp_path, ReportOptions())
    report = tmp_path / "report"
    assert sorted(path.name for path in (report / "figures").iterdir()) == ["1-human", "3-single"]
    assert "gone.json is missing" in (report / "index.html").read_text()
    assert (report / "comparisons.csv").read_text().startswith("corpus,variant,strategy")


@pytest.mark.browser
@pytest.mark.parametrize("width", [1200, 390])
def test_the_page_stands_alone_in_a_browser(hostile_report, tmp_path, width):
    from playwright.sync_api import sync_playwright

    alone = shutil.copy(hostile_report / "index.html", tmp_path)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--disable-background-networking", "--disable-component-update"],
        )
        page = browser.new_page(viewport={"width": width, "height": 800})
        requests, complaints = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(f"file://{alone}")
        assert (requests, complaints) == ([f"file://{alone}"], [])
        assert page.title() == "<i>laptop: alsweep report"
        assert page.locator("h2").first.inner_text() == "Verdict"
        assert HOSTILE[0] in page.locator("#verdict").inner_text()
        assert (
            page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 11
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        page.locator("summary").first.click()
        assert page.locator("details table").first.is_visible()
