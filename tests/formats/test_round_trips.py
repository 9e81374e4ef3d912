"""Properties of every output format, over generated rules and host files."""

import datetime
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prefpolicy.outputs.files import decode
from prefpolicy.outputs.formats.render import FORMATS, render, rendered_entries
from prefpolicy.outputs.parsing import EntryParser
from prefpolicy.policy.rule import Rule
from prefpolicy.text.safe import one_line

quick = settings(derandomize=True, database=None, deadline=None, max_examples=20)

TODAY = datetime.date(2026, 8, 18)
#: Pieces that mean something in Markdown, YAML or JSON, and that a format writes unchanged.
SYNTAX = ["#", "- ", "1. ", ": ", "*", "_", '"', "'", "{", "[", "]", "\\", "~~~", "no", "12:30"]
#: Pieces that the Markdown formats escape.
LIVE = ["`", "```", "@./file", "<!--", "-->", "<!-- prefpolicy:end -->"]


def sentences(pieces):
    piece = st.sampled_from([*pieces, " ", " ", "word", "long" * 6]) | st.text(
        "aZ9é日—", max_size=4
    )
    return st.lists(piece, max_size=10).map(lambda parts: one_line("Say " + "".join(parts)))


def policies(pieces):
    """Rules and settings that could be active together."""
    text, dates = sentences(pieces), st.dates(datetime.date(2020, 1, 1), TODAY)
    topics = st.sampled_from([(), (), ("email",), ("email", "prose")])
    keys = st.sampled_from(["writing.tense", "writing.style.pov", "tools.runner", "writing.never"])
    values = text | st.integers(-9, 9999) | st.booleans()
    rule = st.builds(Rule, id=st.uuids().map(str), date=dates, text=text, topics=topics)
    setting = st.builds(Rule, id=st.uuids().map(str), date=dates, key=keys, value=values)
    return st.lists(rule | setting, max_size=5, unique_by=lambda each: each.key or each.text)


@pytest.mark.parametrize("format", FORMATS)
@quick
@given(rules=policies(SYNTAX))
def test_import_reads_back_what_was_rendered(format, rules):
    known = {rule.key: rule.value for rule in rules if rule.key}
    parser = EntryParser("out", format, None, None, known, by_hand=False, today=TODAY)
    entries = FORMATS[format].read(render(rules, format).text).entries
    found = [parser.read(entry).rule for entry in entries]

    def said(rules):
        dated = format in ("hermes", "authorclaw", "json")
        return sorted((each.sentence, each.topics, dated and each.date) for each in rules)

    assert said(found) == said(rules)


def rewritten(format, text, before, after):
    """`text` after one policy was written to it, and then another."""
    old, new = rendered_entries(before, format), rendered_entries(after, format)
    dropped = {entry.key for entry in old} - {entry.key for entry in new}
    return FORMATS[format].write(FORMATS[format].write(text, old), new, sorted(dropped))


HOST_LINES = [
    *("", "# Mine", "## Other", "Title\n=====", "Some prose.  ", "- milk", "\t* eggs", "> quote"),
    *("```\n## User Preferences\n<!-- prefpolicy:begin -->\n```", "<rules>", "<!--\n- no\n-->"),
]


@pytest.mark.parametrize("format", ["hermes", "prompt", "agents", "cursor"])
@quick
@given(
    before=policies(SYNTAX + LIVE),
    after=policies(SYNTAX + LIVE),
    above=st.lists(st.sampled_from(HOST_LINES), max_size=5),
    below=st.lists(st.sampled_from(HOST_LINES), max_size=5),
    newline=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-16-le", "utf-16-be"]),
)
def test_a_markdown_host_keeps_its_bytes(format, before, after, above, below, newline, encoding):
    top = "\n".join(["\ufeffCafé", *above, "", ""]).replace("\n", newline)
    bottom = "\n".join(["", "# End", *below]).replace("\n", newline)
    saved = decode((top + render([], format).text.replace("\n", newline) + bottom).encode(encoding))
    text = rewritten(format, saved.text, before, after)
    assert saved.encode(text).startswith(top.encode(encoding))
    assert saved.encode(text).endswith(bottom.encode(encoding))
    found = FORMATS[format].read(text).entries
    assert [entry.text for entry in found] == [
        entry.text for entry in rendered_entries(after, format)
    ]


@quick
@given(before=policies(SYNTAX), after=policies(SYNTAX))
def test_a_yaml_host_keeps_its_lines(before, after):
    own = "# Mine\nmine:   'as typed'  # note\nother:\n    - 0123\n"
    assert rewritten("yaml", own, before, after).startswith(own)


@pytest.mark.parametrize("format", ["authorclaw", "json"])
@quick
@given(before=policies(SYNTAX), after=policies(SYNTAX))
def test_a_json_host_keeps_its_members(format, before, after):
    own = '{"mine" :\t[1.0,  "\\u00e9"]'
    text = rewritten(format, own + "}\n", before, after)
    assert text.startswith(own)
    assert json.loads(text)["mine"] == [1.0, "é"]
