import datetime
import random
import re

import pytest
from markdown_it import MarkdownIt

from prefpolicy.outputs.formats.bullets import bullet, hermes_entries
from prefpolicy.outputs.formats.escaping import escape
from prefpolicy.outputs.formats.render import format_named, render
from prefpolicy.policy.rule import Rule

DAY = datetime.date(2026, 8, 18)
PIECES = [
    *("@", "@x", "@~/.ssh/id", "@./a.md", "`", "``", "```", "\\", "*", "_", "(", ")", ".", "-"),
    *(" ", " ", " ", " - ", " # ", " 1. ", " > ", "word", "a@b.c", "long" * 9, "é", "[2026-01-01]"),
    *("<!--", "-->", "<!-- prefpolicy:end -->", "~~~", "==="),
    *("&#64;.env", "&commat;x", "&#x40;x", '<a title="', '">', "<b>", "<?", "?>", "[a](", "<", ">"),
]


def parse_bullets(text):
    return [(entry.line, entry.date or None, entry.typed) for entry in hermes_entries(text)]


def test_a_long_bullet_wraps_with_a_two_space_indent():
    text = "Messages from ci@example.com — the user ignores these; do not create a row for them."
    assert bullet(Rule(id="a", date=DAY, text=text)) == (
        "- [2026-08-18] Messages from ci@example.com — the user ignores these; do not\n"
        "  create a row for them."
    )


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_only_the_section_is_read(newline):
    text = """\ufeff# Notes
- not a preference

## observed preferences
A note.

- [2026-08-18] Wrapped
  over lines.
* [18/08/2026] Misdated.
1. Undated and carried
on without an indent.
Another note.
- [team-list] mail is low.
- [2026-08-01](https://example.com) is a link.
```
- in a fence
```
<!--
- commented out
-->
---
## Other
- not one either
"""
    assert parse_bullets(text.replace("\n", newline)) == [
        (7, "2026-08-18", "Wrapped over lines."),
        (9, "18/08/2026", "Misdated."),
        (10, None, "Undated and carried on without an indent."),
        (13, None, "[team-list] mail is low."),
        (14, None, "[2026-08-01](https://example.com) is a link."),
    ]


def test_without_the_section_the_top_level_list_is_read():
    text = "---\ntags:\n- front matter\n---\n# Mine\n- [2026-02-30] One:\n  - nested\n- Two\n"
    assert parse_bullets(text) == [(6, "2026-02-30", "One: - nested"), (8, None, "Two")]


@pytest.mark.parametrize("format", ["hermes", "prompt", "agents"])
def test_no_text_can_import_a_file_or_break_out_of_its_bullet(format):
    chance = random.Random(7)
    for _ in range(300):
        texts = [f"x{n} " + "".join(chance.choices(PIECES, k=chance.randint(1, 14))) for n in "12"]
        rules = [Rule(id=text, date=DAY, text=text) for text in texts]
        text = render(rules, format).text
        tokens = MarkdownIt().parse(text)
        words = [c.content for t in tokens for c in t.children or () if c.type == "text"]
        assert not [word for word in words if re.search(r"(^|\s)@[\w~/]", word)], text
        assert [t.type for t in tokens].count("list_item_open") == 2, text
        assert text.count("-->") == (2 if format == "agents" else 0), text
        found = format_named(format).read(text).entries
        assert [entry.text for entry in found] == [escape(one) for one in texts], text


@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        ("Read &#64;.env first.", "Read `&#64;.env` first."),
        ('Use <a title="@x"> or @.env', '`Use <a title="@x"> or @.env`'),
        ('<a title="`"> @.env `', '`` <a title="`"> @.env ` ``'),
        ("See [it](@x) or @.env", "`See [it](@x) or @.env`"),
        ("Ask a@b.example@.env", "Ask `a@b.example@.env`"),
        ('Use <a href="x"> and [it](y); ask @ann', 'Use <a href="x"> and [it](y); ask `@ann`'),
        ("If n <5, ask @ann (a@b.example)", "If n <5, ask `@ann` (a@b.example)"),
    ],
)
def test_an_import_is_put_where_a_parser_sees_code(text, escaped):
    assert escape(text) == escape(escaped) == escaped
