"""The dated bullets of the Hermes assistant's `preferences.md`."""

import re
from typing import NamedTuple

from prefpolicy.outputs.formats.base import in_words
from prefpolicy.outputs.formats.inert import inert, wrap
from prefpolicy.outputs.formats.markdown import find_items, find_section, prose, split_lines
from prefpolicy.policy.rule import Rule

TITLE = "Observed Preferences"

# Brackets that try to hold a date, as against a tag such as [team-list] or a link.
_DATE = re.compile(
    r"\[ ?((?:\d+[-/. ]|\d{8}|YYYY|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z.]* \d)"
    r"[^\]]{0,40}?) ?\](?!\():? ?",
    re.IGNORECASE,
)


class Bullet(NamedTuple):
    line: int
    #: What stands in the leading brackets, which need not be a valid date.
    date: str | None
    text: str


def bullet(rule: Rule) -> str:
    """One entry as the assistant reads it, without a final line end."""
    return dated_bullet(rule.date.isoformat(), inert(in_words(rule)))


def dated_bullet(date: str, text: str) -> str:
    return wrap(f"- [{date}] ", text)


def split_date(text: str) -> tuple[str | None, str]:
    found = _DATE.match(text)
    return (found[1], text[found.end() :]) if found else (None, text)


def parse_bullets(text: str) -> list[Bullet]:
    """The entries of the Observed Preferences section or, without one, of the whole file."""
    lines = prose(split_lines(text))
    section = find_section(lines, TITLE)
    items = find_items(lines, range(len(lines)) if section is None else section)
    return [Bullet(item.start + 1, *split_date(item.text)) for item in items]
