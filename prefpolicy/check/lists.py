"""Check a Markdown file: a dated `preferences.md`, or instructions such as `AGENTS.md`."""

import datetime
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from prefpolicy.check.rules import LocatedRule, check_entries
from prefpolicy.outputs.formats.base import FormatError, OutputEntry, from_words
from prefpolicy.outputs.formats.bullets import HERMES_TITLE, hermes_entries
from prefpolicy.outputs.formats.markdown import Document
from prefpolicy.outputs.formats.render import format_named
from prefpolicy.outputs.handwritten import statements
from prefpolicy.policy.conflict import clash
from prefpolicy.policy.fields import is_future, parse_field
from prefpolicy.policy.problem import Problem, check_text
from prefpolicy.policy.rule import MAX_TEXT, Rule
from prefpolicy.policy.shapes import ShapeError
from prefpolicy.text.secrets import redact

if TYPE_CHECKING:
    from prefpolicy.words.meaning import Meaning

LIST_FILE = "preferences.md"
#: What a page may hold though a rule may not: an example's "dev-secret" or "your_2fa_key", a
#: variable's name beside its description in a table, and a font's own icons.
_HARMLESS = re.compile(
    r"""(?<=[=: ])(["']?)(?:your[-_][\w-]*|(?:[a-z]+[-_])+)"""
    r"(?:secret|pass|password|token|key)\1(?![\w-])"
    r"|`[A-Z]+(?:_[A-Z]+)+`(?= *\|[^|\d]*\|)"
    r"|[\ue000-\uf8ff\U000f0000-\U0010ffff]"
)


def _as_rule(line: int, day: datetime.date | None, words: str) -> Rule:
    # Messages quote entries, and must not repeat a secret.
    return replace(from_words(redact(words)), id=f"line-{line}", date=day or datetime.date.max)


def is_list(text: str) -> bool:
    """Whether this is a list of ours, and not some other page about preferences."""
    return HERMES_TITLE.lower() in text.lower() or any(
        bullet.date for bullet in hermes_entries(text)
    )


def count_entries(text: str) -> int:
    if _is_dated(text):
        return len(hermes_entries(text))
    with suppress(FormatError):
        return len(_block(text)) + len(statements(text))
    return 0


def _is_dated(text: str) -> bool:
    """One dated bullet, as in a note on a release, does not make a page of instructions a list."""
    dates = [bool(bullet.date) for bullet in hermes_entries(text)]
    return Document(text).section(HERMES_TITLE) is not None or 2 * sum(dates) >= max(len(dates), 1)


def _block(text: str) -> list[OutputEntry]:
    contents = format_named("agents").read(text)
    return list(contents.entries) if contents else []


def _date_of(written: str, above: datetime.date | None) -> tuple[datetime.date | None, str]:
    """A bullet's date, if usable, and what is wrong with it."""
    if not written:
        return None, "The entry has no date. Start it with `- [YYYY-MM-DD]`."
    try:
        day = parse_field("date", written)
    except ShapeError as error:
        return None, f"The {error}"
    if is_future(day):
        return None, f"{day} is in the future. Use the day on which the entry was made."
    if above and day > above:
        return day, f"{day} comes after {above}, but the list is newest first. Move the entry up."
    return day, ""


def check_markdown(
    text: str, path: str, added: Collection[int] = (), meaning: "Meaning | None" = None
) -> list[Problem]:
    """Every problem. Of two entries that clash, one on an `added` line is blamed."""
    is_dated = _is_dated(text) or path.rpartition("/")[2] == LIST_FILE
    problems = check_text(text if is_dated else _HARMLESS.sub("''", text), path)
    try:
        bullets = hermes_entries(text) if is_dated else _block(text)
    except FormatError as error:
        return [*problems, Problem("format", path, 1, f"Our block cannot be read: {error}.")]
    entries = []
    above = None
    for bullet in bullets:
        line, sentence = bullet.line, bullet.typed
        day, fault = _date_of(bullet.date, above) if is_dated else (None, "")
        above = day or above
        if fault:
            problems.append(Problem("date", path, line, fault))
        rule = _as_rule(line, day, sentence)
        if not sentence or len(rule.text) > MAX_TEXT:
            message = f"An entry is one sentence of up to {MAX_TEXT} characters. Rewrite this one."
            problems.append(Problem("format", path, line, message))
        entries.append(LocatedRule(rule, path, line))
    entries.reverse()
    entries.sort(key=lambda entry: entry.line in added)
    by_hand = () if is_dated else _check_by_hand(text, path, entries)
    return [*problems, *check_entries(entries, meaning), *by_hand]


def _check_by_hand(text: str, path: str, block: list[LocatedRule]) -> Iterator[Problem]:
    """Warn of instructions that clash with our block, or with others in the same list or paragraph.

    Under another heading, the same instruction or its opposite is usually meant for another case.
    """
    from prefpolicy.words.chat.substance import is_directive  # Most commits need no tokenizer.

    earlier: dict[int, list[LocatedRule]] = defaultdict(list)
    for line, words, section in statements(text):
        entry = LocatedRule(_as_rule(line, None, words), path, line)
        for other in (*block, *(earlier[section] if is_directive(words) else ())):
            if found := clash(entry.rule, other.rule):
                verb = "repeats" if found == "duplicate" else "contradicts"
                yield Problem(found, path, line, f"This {verb} {other}. Keep one.", "warning")
                break
        earlier[section].append(entry)
