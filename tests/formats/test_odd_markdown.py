"""Inputs that fuzzing the Markdown formats has turned up."""

import pytest

from prefpolicy.outputs.formats.base import FormatError
from prefpolicy.outputs.formats.render import format_named, render
from prefpolicy.policy.rule import Rule


@pytest.mark.parametrize("text", ["--", "* * *", "__"])
def test_a_rule_that_looks_like_a_ruler_is_still_an_entry(text):
    contents = format_named("agents").read(render([Rule(id="a", text=text)], "agents").text)
    assert [entry.text for entry in contents.entries] == [f"`{text}`"]


def test_a_list_without_a_heading_can_be_found_again_after_its_last_entry_goes():
    emptied = format_named("hermes").write("Mine\n\n- [2026-01-05] Be brief.\n", [])
    assert emptied == "Mine\n\n## Observed Preferences\n"


def test_a_longer_word_is_not_the_marker():
    with pytest.raises(FormatError, match="mend the markers"):
        format_named("agents").read("<!-- prefpolicy:begin63 -->\n<!-- prefpolicy:end -->\n")


@pytest.mark.parametrize(
    "text",
    [
        "<rules>\n## User Preferences\n- One\n- Two\n</rules>\n",
        "User Preferences\n---\nNote:\n    • One\n    – Two\nOther\n---\n- Three\n",
        "1. Run:\n   ```\n- code\n   ```\n## User Preferences\n- One\n- Two\n",
        "## User Preferences\n- One\n<!-- a comment is no heading -->\n---\n- Two\n",
    ],
)
def test_a_list_is_found_as_its_author_meant_it(text):
    assert [entry.text for entry in format_named("prompt").read(text).entries] == ["One", "Two"]
