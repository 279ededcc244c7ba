"""The screen as people use it."""

import json
import re

import pytest
from playwright.sync_api import expect

from alsweep.storage.requests import Request
from tests.browsing import fresh_browser
from tests.helpers import ROOT
from tests.project.playing import (
    LABELS,
    OTHER,
    TRUTHS,
    documents,
    exported,
    history,
    rows_of,
    sentences,
    spans_in,
    write_table,
    write_texts,
)
from tests.project.screen.serving import Command, until

pytestmark = pytest.mark.browser
expect.set_options(timeout=120_000)

KEYS = {"food": "1", "sport": "2"}
TEXT = ".stage .text"
AXE = ROOT / "node_modules/axe-core/axe.min.js"
SPANS = f"{LABELS} data.task=tagging strategy=spans budget=tokens"
HOSTILE = "<img src=x onerror=alert(1)></p><script>alert(1)</script>{{ 7*7 }}"


@pytest.fixture
def page(here):
    """It fails on any error in a script, any breach of the policy, and any request elsewhere."""
    with fresh_browser(1280) as page:
        context, faults = page.context, []
        context.on("weberror", lambda error: faults.append(error.error))
        context.on(
            "console", lambda line: "Security Policy" in line.text and faults.append(line.text)
        )
        context.on("request", lambda r: "//127.0.0.1:" in r.url or faults.append(r.url))
        yield page
        assert not faults


def shown(page):
    return page.locator(TEXT).text_content()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def keys_for(text, label):
    if isinstance(label, str):
        return [KEYS[label]]
    if not label or isinstance(label[0], str):
        return [*map(KEYS.get, label), "Enter"]
    ((start, _, name),) = label
    return [*["ArrowRight"] * (len(text[:start].split()) + 1), KEYS[name], "Enter"]


def label(page, truth, count=1):
    """By keyboard. Gives the texts."""
    texts = []
    for _ in range(count):
        texts.append(text := shown(page))
        press(page, *keys_for(text, truth[text]))
        expect(page.locator(TEXT).filter(has_text=text)).to_have_count(0)
    return texts


def stored(count):
    return until(lambda: len(entries := history("texts-project")) == count and entries)


@pytest.mark.parametrize("task", TRUTHS)
def test_two_people_label_by_keyboard_through_a_reload_and_a_killed_server(page, cli, task):
    truth = TRUTHS[task](16)
    write_texts("texts.txt", truth)
    with Command(f"texts.txt {LABELS} data.task={task}") as command:
        second = page.context.new_page()
        second.goto(command.owner.invited("a2").link)
        by_second = label(second, truth, 2)
        page.goto(command.owner.link)
        label(page, truth, 3)

        skipped = shown(page)
        press(page, "Space")
        stored(6)
        page.reload()
        expect(page.locator(".recent").first).to_contain_text("skipped")
        assert shown(page) != skipped
        press(page, "Backspace")
        expect(page.locator(TEXT)).to_have_text(skipped)
        label(page, truth)
        stored(8)

        shown(page)
        command.kill()
        label(page, truth)
        expect(page.locator("#banners")).to_contain_text("does not answer. This page goes on")
        expect(page.locator("#banners")).to_contain_text("1 answer is kept")
        by_second += label(second, truth)
        link = second.url
        second.close()  # with an answer that the server has not seen
        command.start()
        expect(page.locator("#banners")).to_be_empty()
        (second := page.context.new_page()).goto(link)
        stored(10)
        by_second += label(second, truth, 2)
        label(page, truth, 4)
        by_second += label(second, truth, 2)
        expect(second.get_by_role("heading", name="Every text is done")).to_be_visible()
    assert (spans_in if task == "tagging" else exported)(cli, "texts-project") == truth
    people = [entry.by for entry in stored(18)]
    assert people.count("a2") == len(set(by_second)) == 7


def test_a_newcomer_answers_the_questions_and_finds_one_of_77_labels_by_typing(page, here):
    truth = documents(60)
    write_table("texts.csv", [(f"T{n}", text) for n, text in enumerate(truth)], ("id", "body"))
    others = [f"{a}_{b}" for a in ("card", "cash", "fee", "pin", "é") for b in "abcdefghijklmno"]
    with Command("texts.csv encoding=hashing") as command:
        page.goto(command.owner.link)
        expect(page.get_by_label("What are the labels?")).to_be_focused()
        page.keyboard.insert_text("\n".join([*others, "food", "sport"]))
        page.get_by_label("Your name").fill("a1")
        press(page, "Enter")
        expect(page.locator(".choice")).to_have_count(77)
        page.keyboard.type("cash n")
        press(page, "Enter")
        assert [(entry.by, entry.marks) for entry in stored(1)] == [("a1", ("cash_n",))]
        press(page, "Backspace")
        command.owner.wait_for_model()
        for _ in range(40):
            name = truth[text := shown(page)]
            likeliest = page.locator(".choice[aria-keyshortcuts] .name").all_inner_texts()
            if is_by_key := name in likeliest:
                press(page, str(likeliest.index(name) + 1))
                break
            press(page, *name[:3], "Enter")
            expect(page.locator(TEXT)).not_to_have_text(text)
        assert is_by_key and len(likeliest) == 9
        own = command.owner.named("a1")
        newest = until(lambda: [i for i in own("history")["items"] if i["text"] == text])
        assert newest[0]["label"] == name


def test_spans_are_stored_exactly_as_marked_in_any_script(page, cli):
    def middle(word):
        box = page.locator(f"{TEXT} span").get_by_text(word, exact=True).bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def drag(first, last):
        page.mouse.move(*middle(first))
        page.mouse.down()
        page.mouse.move(*middle(last), steps=4)
        page.mouse.up()
        press(page, "Enter")  # too early
        expect(page.get_by_text("Choose a label for the selected words")).to_be_visible()
        page.locator(".choice").first.click()

    def tap(*words):
        session = page.context.new_cdp_session(page)
        for x, y in map(middle, words):
            for kind, points in [("touchStart", [{"x": x, "y": y}]), ("touchEnd", [])]:
                session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        press(page, "1")

    left, right, more = "ArrowLeft", "ArrowRight", "Shift+ArrowRight"
    ways = {
        "😀👍🏽  Cafe\u0301 Noir\tis open": ("Cafe\u0301 Noir", lambda: drag("Noir", "Cafe\u0301")),
        "BBC زار محمد علي القاهرة أمس": (
            "محمد علي",
            lambda: press(page, left, left, left, "Shift+ArrowLeft", "1"),
        ),
        "היא גרה בתל אביב היום": ("בתל אביב", lambda: drag("בתל", "אביב")),
        "𠮷田去了北京大学": ("北京大学", lambda: tap("北", "学")),
        "Die Hauptstadt": ("Haupt", lambda: press(page, right, right, ".", *[more] * 4, "1")),
        "one two three": (
            "three",
            lambda: press(page, right, "2", "Delete", "End", "2", "1", "Home", "1", "Backspace"),
        ),
    }
    write_table("texts.csv", [(text,) for text in ways], ["text"])
    with Command(f"texts.csv {LABELS} data.task=tagging") as command:
        page.goto(command.owner.link)
        for _ in ways:
            words, mark = ways[shown(page)]
            mark()
            press(page, "Alt+g")  # what is marked outlasts a look at the guidelines
            page.locator(".guideline").first.wait_for()
            press(page, "Alt+l")
            assert shown(page) in ways
            assert page.locator(f"{TEXT} mark").all_text_contents() == [words]
            press(page, "Enter")
        stored(len(ways))
    assert spans_in(cli, "texts-project") == {
        text: [[text.index(words), text.index(words) + len(words), "food"]]
        for text, (words, _) in ways.items()
    }


def test_search_history_review_and_guidelines_work_by_keyboard(page, here):
    truth = documents(40)
    write_texts("texts.txt", truth)
    with Command(f"texts.txt {LABELS} oracle.overlap=1") as command:
        owner = command.owner
        (first,) = owner.invited("a2").label(truth, 1)
        page.goto(owner.link)
        assert label(page, truth) == [first["text"]]
        wrong = OTHER[truth[first["text"]]]

        press(page, "Alt+h")
        expect(page.locator(".entry")).to_be_focused()
        press(page, "Enter", KEYS[wrong])
        assert stored(3)[-1].marks == (wrong,)
        press(page, "Alt+r")
        expect(page.locator(".side")).to_have_text(
            [re.compile("a2"), re.compile(f"annotator{wrong}")]
        )
        press(page, "1")
        expect(page.get_by_text("Nothing to review")).to_be_visible()
        assert (stored(4)[-1].role, stored(4)[-1].marks) == ("reviewer", (OTHER[wrong],))

        press(page, "Alt+s")
        expect(page.get_by_label("What to find")).to_be_focused()
        page.keyboard.type("soup\n")
        hits = sum("soup" in text for text in truth.keys() - {first["text"]})
        expect(page.get_by_role("listbox").get_by_role("option")).to_have_count(hits)
        press(page, "1", "*", "1")
        found = stored(4 + hits)[4:]
        assert [entry.role for entry in found] == ["annotator", *["bulk"] * (hits - 1)]
        assert {(entry.draw, entry.marks) for entry in found} == {("search", ("food",))}

        press(page, "Alt+g")
        page.get_by_label("Name of food").fill("meal")
        press(page, "Tab", "Tab")
        page.keyboard.type("What is eaten")
        press(page, "Alt+l")
        expect(page.locator(".stage .choice").first).to_have_text("1mealWhat is eaten")

        press(page, "Alt+p")
        expect(page.locator("#progress")).to_contain_text(f"{hits + 1} of 40")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download the labelled rows").press("Enter")
        download.value.save_as(here / download.value.suggested_filename)
        assert len(rows_of("texts-project-labelled.csv")) == hits + 1


@pytest.mark.parametrize(
    ("width", "scheme", "task"), [(390, "dark", "tagging"), (1280, "light", "multilabel")]
)
def test_every_page_fits_passes_axe_and_keeps_users_text_as_text(page, width, scheme, task):
    texts = [f"{HOSTILE} {'w' * 80} {number}" for number in range(9)]
    write_table("texts.csv", [(text, HOSTILE) for text in texts], ["text", "topic"])
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme, reduced_motion="reduce")

    def check(ready):
        expect(page.locator(ready).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert not page.locator("main img, main script, dialog img").count()
        page.evaluate(AXE.read_text())
        faults = page.evaluate("axe.run()")["violations"]
        assert not [(fault["id"], fault["nodes"][0]["html"]) for fault in faults]

    with Command("texts.csv encoding=hashing oracle.overlap=1") as command:
        owner = command.owner
        page.goto(owner.link)
        check(".setup")
        owner("project", {"task": task, "labels": [HOSTILE, "food"], "text_column": "text"})
        owner("labels", {"describe": {HOSTILE: HOSTILE}})
        marks = [[0, 4, HOSTILE]] if task == "tagging" else [HOSTILE]
        for person, said in [(owner.invited(HOSTILE), marks), (owner, [])]:
            person.label(dict.fromkeys(texts, said), 1)
        check(TEXT)
        assert shown(page) in texts
        press(page, "?")
        check("dialog")
        press(page, "Escape")
        for key, ready in {
            "h": ".verdict",
            "r": ".side",
            "g": ".guideline",
            "p": "#labels",
            "t": ".entry input",
        }.items():
            press(page, f"Alt+{key}")
            check(ready)
        press(page, "Alt+s")
        page.get_by_label("What to find").fill("<img")
        press(page, "Enter")
        check(".entry")


def test_a_refused_answer_comes_back_and_a_revoked_link_says_so(page):
    truth = documents(9)
    write_texts("texts.txt", truth)
    with Command("texts.txt data.labels=[food,sport,art] encoding=hashing") as command:
        page.goto(command.owner.invited("a1").link)
        text = shown(page)
        page.route("**/api/state*", lambda _: None)  # so that the page does not hear of it
        command.owner("labels", {"rename": {"art": ""}})
        press(page, "3")
        expect(page.locator("#banners")).to_contain_text("not saved")
        page.unroute_all(behavior="ignoreErrors")
        assert text in label(page, truth, 2)
        stored(2)
        command.owner("revocations", {"name": "a1"})
        expect(page.locator("#banners")).to_contain_text("no longer valid")


def highlighted(page):
    return "".join(page.locator(f"{TEXT} .to-judge").all_text_contents())


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_part_is_highlighted_and_only_it_is_answered(page, serve, cli, scheme):
    text = "🎉 we saw hot soup, then the match"
    owner, project = serve([text], SPANS)
    item = next(project.store.texts()).item

    def ask(start, end):
        project.requests.add([Request(item, "strategy", part=(start, end))])
        until(lambda: page.locator(TEXT).count() and highlighted(page) == text[start:end])

    def tags_after(entries):
        until(lambda: len(history("texts-project")) == entries)
        return json.loads(cli("export texts-project"))["tags"]

    project.requests.add([Request(item, "strategy", part=(13, 18))])
    page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
    page.goto(owner.link)
    expect(page.locator(TEXT)).to_have_text(text)
    assert highlighted(page) == "soup,"
    styles = "word => getComputedStyle(word).backgroundColor"
    part, context = (page.locator(f"{TEXT} .{kind}").first for kind in ("to-judge", "context"))
    assert part.evaluate(styles) != context.evaluate(styles)
    page.evaluate(AXE.read_text())
    assert not page.evaluate("axe.run()")["violations"]

    # The first key goes to the part. The span runs past it, to the left.
    press(page, "ArrowRight", "Shift+ArrowLeft", "1", "Enter")
    assert tags_after(1) == [None] * 3 + ["B-food", "I-food", "O"] + [None] * 3
    ask(24, 33)
    press(page, "Enter")
    assert tags_after(2) == [None] * 3 + ["B-food", "I-food", "O", None, "O", "O"]

    press(page, "Backspace")
    until(lambda: highlighted(page) == "the match")
    press(page, "ArrowRight", "ArrowRight", "2", "Enter")
    assert tags_after(4) == [None] * 3 + ["B-food", "I-food", "O", None, "O", "B-sport"]

    page.get_by_role("link", name="History", exact=True).click()
    page.locator(".entry").nth(1).click()  # the first part, though another was shown since
    assert "".join(page.locator("dialog .to-judge").all_text_contents()) == "soup,"
    page.get_by_role("button", name="Remove food").click()
    press(page, "Enter")
    assert tags_after(5) == [None] * 4 + ["O", "O", None, "O", "B-sport"]


def test_the_model_asks_for_parts_and_the_audit_for_whole_sentences(page, here):
    truth = sentences(200)
    write_texts("texts.txt", truth)
    with Command(f"texts.txt {SPANS} budget.initial_words=30 budget.batch=30") as command:
        command.owner.wait_for_model()

        def is_a_part_next():
            (item,) = command.owner("next")["items"]
            if "start" not in item:
                command.owner("answers", {"id": item["id"], "label": truth[item["text"]]})
            return "start" in item and item

        item = until(is_a_part_next)
        page.goto(command.owner.link)
        expect(page.locator(TEXT)).to_have_text(item["text"])
        assert highlighted(page) == item["text"][item["start"] : item["end"]] != item["text"]
        press(page, "Enter")
        entries = until(lambda: (said := history("texts-project"))[-1].part and said)
    assert entries[-1].part == (item["start"], item["end"])
    assert not any(entry.part for entry in entries if entry.draw == "random")


def test_from_a_raw_file_to_its_certificate(page, here):
    truth = documents(300)
    write_texts("texts.txt", truth)
    with Command("texts.txt encoding=hashing") as command:
        owner = command.owner
        page.goto(owner.link)
        page.get_by_label("What are the labels?").fill("food\nsport")
        page.get_by_label("What do you want in the end?").select_option("dataset")
        page.get_by_role("button", name="Start labelling").click()
        expect(page.locator("aside")).to_contain_text("at most 5% wrong")
        assert "once the goal is met" in owner("export/certificate", status=400)["error"]

        page.get_by_role("link", name="Progress", exact=True).click()
        expect(page.locator("#goal")).to_contain_text("nothing is guaranteed")
        page.evaluate(AXE.read_text())
        assert not page.evaluate("axe.run()")["violations"]
        for choice, cards in (("A good model", 0), ("Every row labelled, at most 10% wrong", 1)):
            page.get_by_role("combobox", name="Goal").select_option(label=choice)
            expect(page.locator("#goal")).to_have_count(cards)
        owner.wait_for_model()

        page.get_by_role("link", name="Label", exact=True).click()
        end, answered = page.get_by_role("heading", name="Every row is labelled"), 0
        while page.locator(TEXT).or_(end).text_content() in truth:
            answered += len(label(page, truth))
        assert answered < 200

        page.get_by_role("link", name="See the progress").click()
        expect(page.locator("#goal")).to_contain_text("All 300 rows")
        assert not page.evaluate("axe.run()")["violations"]
        for name, file in (("the certificate", "certificate.md"), ("all rows", "all.csv")):
            with page.expect_download() as download:
                page.get_by_role("button", name=f"Download {name}").click()
            download.value.save_as(file)
    assert f"People labelled {answered} (" in (here / "certificate.md").read_text()
    rows = rows_of(here / "all.csv")
    assert len(rows) == 300 and sum(row["label"] != truth[row["text"]] for row in rows) <= 30
