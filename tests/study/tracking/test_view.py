import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from statistics import mean

import pytest

from alsweep.pages.canvas import WIDTH
from alsweep.storage.run_folder import find_runs
from alsweep.study.tracking.location import uri_for
from alsweep.study.tracking.mlflow_store import open_client
from alsweep.study.tracking.view import save_view
from tests.browsing import fresh_browser
from tests.helpers import DOCUMENTS, start, wait_for
from tests.study.tracking.records import VIEW, mirrored, store_run, view_state


def charts(uri):
    return [chart for chart in view_state(uri)["compareRunCharts"] if not chart.get("deleted")]


def save(uri):
    return save_view(open_client(uri), "1", Path("multirun/default"))


def test_no_bar_leaves_out_a_run_that_never_got_there(cli, shared):
    store_run("multirun/default", 0, [0.3, 0.6, 0.6], full=0.6)
    store_run("multirun/default", 1, [0.3, 0.3, 0.3], full=0.6)
    cli("sync")
    miss, hit = (run.data.metrics for run in mirrored(shared)[1])
    bars = [chart["metricKey"] for chart in charts(shared) if chart["type"] == "BAR"]
    assert [(hit[key], miss[key]) for key in bars] == [(20, 30), (1, 0)] * 4
    hidden = {c["metricKey"] for c in view_state(shared)["compareRunCharts"] if c.get("deleted")}
    assert hit.keys() - miss.keys() <= hidden


def test_the_view_follows_the_results_until_a_user_changes_or_deletes_it(cli, shared):
    store_run("multirun/default", splits=["dev"])
    cli("sync")
    first = charts(shared)[0]
    assert (first["metricKey"], first["selectedXAxisMetricKey"]) == ("dev_f1", "labeled")

    store_run("multirun/default", seed=1, labeled=[10, 17])
    assert save(shared)
    lines = [(c["metricKey"], c["xAxisKey"]) for c in charts(shared) if c["type"] == "LINE"]
    assert lines == [("test_f1", "step"), ("cost", "step")]

    client = open_client(shared)
    theirs = json.dumps({"name": "Mine", "createdAt": 1, "state": "{}"})
    client.set_experiment_tag("1", VIEW, theirs)
    assert save(shared) and client.get_experiment("1").tags[VIEW] == theirs
    client.delete_experiment_tag("1", VIEW)
    cli("sync")
    assert not save(shared) and VIEW not in client.get_experiment("1").tags


def curve_names(uri):
    return sorted(run.data.tags["alsweep.curve"] for run in mirrored(uri)[1])


def test_a_mean_has_the_same_seeds_from_start_to_end_and_failures_head_the_screen(cli, shared):
    for seed, episodes in enumerate([3, 3, 2, 3, 3]):
        run = store_run("multirun/default", seed, [0.3] * episodes)
        if seed > 2:
            run.write_summary(run.summary() | {"status": "failed" if seed == 3 else "running"})
    cli("sync")
    lost, means = ["FAILED: random, seed 3", "KILLED: random, seed 4"], ["random, 3 episodes"] * 2
    assert curve_names(shared) == [*lost, "random, 2 episodes", *means]
    state = view_state(shared)
    assert state["groupBy"]["groupByKeys"] == [{"mode": "tag", "groupByData": "alsweep.curve"}]
    assert state["compareRunSections"][0]["name"].startswith("2 of 5 runs failed")

    run.write_summary(run.summary() | {"status": "finished"})
    cli("sync")
    assert curve_names(shared).count("random, 3 episodes") == 3
    assert view_state(shared)["compareRunSections"][0]["name"].startswith("1 of 5 runs failed")


def test_a_budget_of_words_is_drawn_by_episode_from_the_first_one(cli, shared):
    store_run("multirun/default", scores=[0.3], budget="tokens")
    cli("sync")
    assert charts(shared)[0]["xAxisKey"] == "step"


def test_each_corpus_has_charts_of_its_own_runs(cli, shared):
    for data, corpus in [("trec", "c0"), ("imdb", "c1")]:
        for seed in (0, 1):
            settings = {"data.split_seed": seed}
            store_run(
                "multirun/default", seed, data=data, corpus=f"{corpus}{seed}", settings=settings
            )
        cli("sync")
    runs = mirrored(shared)[1]
    drawn = [
        [run.data.params["data"] for run in runs if chart["metricKey"] in run.data.metrics]
        for chart in charts(shared)
    ]
    assert sorted(drawn) == [["imdb"] * 2] * 9 + [["trec"] * 2] * 9


@contextmanager
def server_of_version(version):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if version and self.path == "/version" else 404)
            self.end_headers()
            self.wfile.write(version.encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("version", ["3.18.2", "4.0.0rc1", "3.9.0", ""])
def test_a_server_without_saved_views_gets_the_plain_link(cli, shared, monkeypatch, version):
    store_run("multirun/default")
    monkeypatch.setattr("alsweep.study.tracking.mirror.open_client", lambda _: open_client(shared))
    monkeypatch.setattr(
        "alsweep.study.tracking.mlflow_store._artifact_location", lambda *_: "artifacts"
    )
    with server_of_version(version) as address:
        output = cli(f"ui --no-browser tracking.uri={address}")
    assert f"{address}/#/experiments/1/runs?" in output and "compareRunsMode=CHART" in output
    assert ("viewStateShareKey" in output) == (version in ("3.18.2", "4.0.0rc1"))


MEAN_CURVES = """() => {
    const traces = document.querySelector('.js-plotly-plot')?.data ?? [];
    const lines = traces.filter(trace => !trace.fill && trace.y?.length);
    return lines.length >= 3 && lines.map(trace => [trace.x, trace.y]);
}"""


@pytest.mark.browser
def test_the_printed_link_opens_on_mean_curves_and_a_run_leads_on(cli):
    strategies = ["random", "margin", "coreset"]
    cli(f"{DOCUMENTS} strategy={','.join(strategies)} -m seed=0-3")
    runs = find_runs(Path("multirun/default"))
    means = set()
    for strategy in strategies:
        seeds = [run.episodes() for run in runs if f"-{strategy}-" in run.id]
        scores = ([line["test"]["f1"] for line in lines] for lines in zip(*seeds, strict=True))
        means.add(tuple(round(mean(values), 6) for values in scores))

    ui = start("ui --no-browser")
    try:
        link = next(line for line in ui.stdout if "curves are at" in line).split()[-1]
        cli("report")  # while the UI is open
        with fresh_browser() as page:
            page.goto(link)
            drawn = page.wait_for_function(MEAN_CURVES).json_value()
            assert {tuple(x) for x, _ in drawn} == {(20, 40, 60)}
            assert {tuple(round(f1, 6) for f1 in y) for _, y in drawn} == means and len(means) == 3
            for text in (
                *(f"{name}, 3 episodes (test_f1)" for name in strategies),
                "test_reached_90",
            ):
                page.get_by_text(text, exact=True).wait_for()

            wait_for(lambda: all(map(links_to_report, mirrored(uri_for(Path("multirun")))[1])))
            page.get_by_text("random s1").first.click()
            page.reload()
            with opened(page, "its config") as tab:
                tab.locator("pre", has_text="demo_documents").wait_for()
            with opened(page, "its log") as tab:
                tab.locator("pre", has_text="Episode 2").wait_for()
            with opened(page, "the sweep's report") as tab:
                tab.frame_locator("iframe").get_by_role("heading", name="Verdict").wait_for()
    finally:
        ui.terminate()
    assert ui.wait() == 0


@contextmanager
def opened(page, link):
    with page.context.expect_page() as new:
        page.get_by_role("link", name=link).click()
    yield new.value
    new.value.close()


def links_to_report(run):
    return "index.html" in run.data.tags["mlflow.note.content"]


@pytest.mark.browser
def test_the_report_is_legible_on_a_phone(cli, here):
    for seed in range(3):
        store_run("multirun/default", seed)
        store_run("multirun/default", seed, [0.4, 0.55 + seed / 100], strategy="least_confidence")
    cli("report")
    with fresh_browser(width=390) as page:
        page.goto((here / "multirun/default/report/index.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        cells = [cell.bounding_box() for cell in page.locator("td:visible").all()]
        assert cells and max(box["x"] + box["width"] for box in cells) <= 390
        narrowest = min(image.bounding_box()["width"] for image in page.locator("img").all())
        assert narrowest / WIDTH * 9 / 72 >= 10  # pixels, for a chart's text of 9 points
