"""Check a hand-kept `preferences.md`."""

import datetime
from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING

from prefpolicy.check.rules import Placed, check_entries
from prefpolicy.outputs.formats.base import split_setting, split_topics
from prefpolicy.outputs.formats.bullets import HERMES_TITLE, hermes_entries
from prefpolicy.policy.fields import FieldError, is_future, parse_date
from prefpolicy.policy.problem import Problem
from prefpolicy.policy.rule import MAX_TEXT, Rule
from prefpolicy.policy.text_checks import check_text
from prefpolicy.text.secrets import redact

if TYPE_CHECKING:
    from prefpolicy.language.meaning import Meaning

LIST_FILE = "preferences.md"


def _as_rule(line: int, day: datetime.date | None, words: str) -> Rule:
    # Messages quote entries, and must not repeat a secret.
    text, topics = split_topics(redact(words))
    rule = Rule(id=f"line-{line}", date=day or datetime.date.max, text=text, topics=topics)
    if setting := split_setting(text):
        return replace(rule, key=setting[0], value=setting[1], text=setting[2])
    return rule


def is_list(text: str) -> bool:
    """Whether this is a list of ours, and not some other page about preferences."""
    return HERMES_TITLE.lower() in text.lower() or any(
        bullet.date for bullet in hermes_entries(text)
    )


def count_entries(text: str) -> int:
    return len(hermes_entries(text))


def _date_of(written: str, above: datetime.date | None) -> tuple[datetime.date | None, str]:
    """A bullet's date, if usable, and what is wrong with it."""
    if not written:
        return None, "The entry has no date. Start it with `- [YYYY-MM-DD]`."
    try:
        day = parse_date(written)
    except FieldError as error:
        return None, f"The date {error}"
    if is_future(day):
        return None, f"{day} is in the future. Use the day on which the entry was made."
    if above and day > above:
        return day, f"{day} comes after {above}, but the list is newest first. Move the entry up."
    return day, ""


def check_markdown(
    text: str, path: str, added: Collection[int] = (), meaning: "Meaning | None" = None
) -> list[Problem]:
    """Every problem. Of two entries that clash, one on an `added` line is blamed."""
    problems = check_text(text, path)
    entries = []
    above = None
    for bullet in hermes_entries(text):
        line, sentence = bullet.line, bullet.typed
        day, fault = _date_of(bullet.date, above)
        above = day or above
        if fault:
            problems.append(Problem("date", path, line, fault))
        rule = _as_rule(line, day, sentence)
        if not sentence or len(rule.text) > MAX_TEXT:
            message = f"An entry is one sentence of up to {MAX_TEXT} characters. Rewrite this one."
            problems.append(Problem("format", path, line, message))
        entries.append(Placed(rule, path, line))
    entries.reverse()
    entries.sort(key=lambda entry: entry.line in added)
    return [*problems, *check_entries(entries, meaning)]
