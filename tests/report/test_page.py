"""The page in a real browser, which is offline throughout."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.report.story import other_mail, rows

HOSTILE = '"></pre></details><script>document.title="ran"</script><img src=missing.png> {{ 7*7 }}'
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
QUIET += ["--disable-quic", "--disable-gpu", "--no-first-run"]


@pytest.fixture(scope="module")
def browser():
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    if not (program := next(filter(None, found), None)):
        stop = pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip
        stop("Chromium is not on PATH; .ci/install-browser installs it.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def page(browser):
    with browser.new_context(offline=True) as context:
        yield context.new_page()


def test_hostile_text_stays_text_and_the_page_loads_nothing(story, page):
    story.rule("ci", HOSTILE, action="ignore", match="{sender: ci@example.com}")
    events = rows("ignored", [-9, 1, 2, 3], subject=HOSTILE)
    events += rows("ignored", [1, 2, 3], "ads@shop.example", reason=HOSTILE)
    url = story.page(events).as_uri()
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))

    page.goto(url)
    quote = page.locator("#rule-1 pre").first
    assert not quote.is_visible()
    page.locator("#rule-1 summary").click()

    assert quote.is_visible()
    assert HOSTILE in quote.inner_text()
    assert page.locator("#rule-1 h3 bdi").inner_text() == HOSTILE
    assert page.locator("q").inner_text() == HOSTILE
    assert page.locator("script, img").count() == 0
    assert (page.title(), requests, complaints) == ("Preference report", [url], [])


def test_each_verdict_has_its_own_colour_and_leaves_the_words_black(story, page):
    story.mail_rule()
    story.mail_rule("priority:high", "boss", {"sender": "boss@example.org"})
    story.rule("short", "Keep commit subjects short.")
    events = rows("ignored", range(-20, 0, 4)) + rows("created", range(30), "boss@example.org")
    page.goto(story.page(events).as_uri())

    def colours(selector):
        script = "all => all.map(each => getComputedStyle(each).color)"
        return set(page.locator(selector).evaluate_all(script))

    assert page.locator(".rule .badge").all_inner_texts() == ["working", "quiet", "too-early"]
    assert len(colours(".rule .badge")) == 3
    assert colours(".rule h3") == colours("h1")


def test_the_chart_marks_the_merge_and_the_page_fits_a_phone_in_light_and_dark(story, page):
    story.mail_rule()
    for number in range(4):
        story.rule(f"late-{number}", f"Rule {number} {'x' * 200}", merged=100)
    events = rows("ignored", [-14, -13, -7], subject="y" * 500) + other_mail(-14, 30)
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(story.page(events).as_uri())

    def box(selector):
        return page.locator(f".large {selector}").bounding_box()

    two, one = (box(f"[title^='Week of {day} Apr'] b")["height"] for day in (14, 21))
    assert two == pytest.approx(2 * one, abs=1)
    week = box("[title^='Week of 28 Apr']")
    assert week["x"] < box(".mark:has(a)")["x"] < week["x"] + week["width"]
    assert page.locator(".large .outside").inner_text() == "×4"

    page.locator("summary").click()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    colours = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colours.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(colours) == 2
