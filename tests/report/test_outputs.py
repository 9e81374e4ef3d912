import json
import re

import pytest
from markdown_it import MarkdownIt

from tests.report.story import other_mail, rows

HOSTILE = "<img src=x> | [link](x) `tick` \\| @team \x1b[2J"


@pytest.fixture
def export(story):
    story.mail_rule()
    events = rows("ignored", [-20, -13, -12, -6]) + other_mail(-21, 30)
    return story.export(events + rows("ignored", [1, 2, 3], "ads@shop.example", reason=HOSTILE))


def test_the_table_has_figures_a_trend_and_the_next_step(story, export):
    text = story.repo.run("report", export).stdout
    assert ["quiet", "4", "0", "▅█▅▁│▁▁▁▁▁"] in [line.split()[:4] for line in text.splitlines()]
    assert "Next: See that the agent gets it" in text
    assert "observational" in text
    assert "\x1b" not in text


def test_a_report_stores_and_changes_nothing(story, export):
    def files():
        return {path: path.read_bytes() for path in story.repo.path.rglob("*") if path.is_file()}

    before = files()
    story.repo.run("report", export)
    assert files() == before


def test_with_no_file_it_reads_the_stored_evidence(story, export):
    expected = story.repo.json("report", export)["rules"]
    story.repo.run("propose", export)
    assert json.loads(story.repo.run("report", "--format", "json").stdout)["rules"] == expected


def test_an_empty_policy_says_what_is_missing(story):
    result = story.repo.run("report", "--html", "empty.html")
    assert "No rule is active yet." in result.stdout
    assert "prefpolicy report FILE" in result.stderr
    assert "No rule is active yet." in (story.repo.path / "empty.html").read_text(encoding="utf-8")


def test_markdown_keeps_users_text_as_text_in_its_own_cell(story, export):
    story.rule("odd", "Never write <b>bold</b> | or [a link](x).")
    text = story.repo.run("report", export, "--format", "markdown").stdout
    html = MarkdownIt().enable("table").render(text)
    assert not any(tag in html for tag in ("<img", "<a ", "<b>"))
    assert "<code>Never write &lt;b&gt;bold&lt;/b&gt; | or [a link](x).</code>" in html
    assert "@team [2J</code> (3 times)</td>" in html


def test_what_is_made_for_sharing_quotes_nothing_if_the_config_says_so(story, export):
    story.repo.write("policy/config.yaml", "format: 1\nbase: main\nquote_evidence: false\n")
    text = story.repo.run("report", export, "--format", "markdown", "--html", "page.html").stdout
    for document in (text, (story.repo.path / "page.html").read_text(encoding="utf-8")):
        assert "1 pattern, not quoted" in document
        assert not any(private in document for private in ("shop.example", "subject:", "tick`"))


@pytest.mark.parametrize("format", [(), ("--format", "markdown"), ("--json",)])
def test_in_a_workflow_only_active_rules_are_printed(story, export, format):
    assert "shop.example" in story.repo.run("report", export, *format).output
    text = story.repo.run("report", export, *format, env={"GITHUB_ACTIONS": "true"}).output
    assert "ci@example.com" in text
    assert "shop.example" not in text and "tick" not in text


def test_the_page_never_replaces_an_export(story, export):
    content = export.read_bytes()
    assert "not a web page" in story.repo.run("report", "--html", export, code=2).stderr
    assert export.read_bytes() == content
    story.repo.run("report", "--html", "policy", code=2)


def test_two_formats_are_a_usage_error(story):
    story.repo.run("report", "--json", "--format", "markdown", code=2)


def test_the_page_does_not_headline_a_held_candidate(story):
    events = rows("ignored", range(3)) + rows("completed", range(3, 12))
    page = story.page(events).read_text("utf-8")
    assert re.findall("<h3>(.*?)</h3>", page) == ["A pattern that is held back"]
    assert "Considered: <bdi>Messages from" in page
