"""The Markdown formats: a list under a heading or between markers, in a file that holds more."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from prefpolicy.outputs.formats.base import Entry, LayoutError, Part, by_section, in_words
from prefpolicy.outputs.formats.escaping import inert, wrap
from prefpolicy.outputs.formats.markdown import (
    Item,
    find_items,
    find_section,
    newline_of,
    prose,
    split_lines,
)
from prefpolicy.policy.rule import Rule

TITLE = "User Preferences"
BEGIN = "<!-- prefpolicy:begin"
END = "<!-- prefpolicy:end"
CURSOR_HEADER = "---\ndescription: The user's preferences\nalwaysApply: true\n---\n"

_SEAL = re.compile(rf"{BEGIN}\b(?: ([0-9a-f]{{8}})\b)?")
HERMES_TITLE = "Observed Preferences"

# Brackets that try to hold a date, as against a tag such as [team-list] or a link.
_DATE = re.compile(
    r"\[ ?((?:\d+[-/. ]|\d{8}|YYYY|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z.]* \d)"
    r"[^\]]{0,40}?) ?\](?!\():? ?",
    re.IGNORECASE,
)


def seal_of(entries: Sequence[Entry]) -> str:
    """A checksum by which any clone can tell a block as it was written from an edited one."""
    texts = "\n".join(sorted(entry.text for entry in entries))
    return hashlib.sha256(texts.encode()).hexdigest()[:8]


class Section:
    """The bullets under a heading. Every other line, even between two bullets, is a person's."""

    title = TITLE

    def entry(self, rule: Rule) -> Entry:
        return Entry(inert(in_words(rule)))

    def arrange(self, rules: Sequence[Rule]) -> list[Rule]:
        return by_section(rules)

    def read(self, text: str) -> Part | None:
        lines = prose(split_lines(text))
        region = self._region(lines)
        if region is None:
            return None
        entries = [self._parse(item) for item in find_items(lines, region)]
        return Part(entries, self._seal(lines, region))

    def write(self, text: str, entries: Sequence[Entry], dropped: Collection[str] = ()) -> str:
        newline = newline_of(text)
        if self._region(prose(split_lines(text))) is None:
            text = _with_gap(text, newline) + self._frame(text).replace("\n", newline)
        lines = split_lines(text)
        visible = prose(lines)
        region = self._region(visible)
        if region is None:
            raise LayoutError("it ends inside a code fence or a comment; close that")
        items = find_items(visible, region)
        if [self._parse(item)[:3] for item in items] != [entry[:3] for entry in entries]:
            if not lines[region.stop - 1].endswith(("\n", "\r")):
                lines[region.stop - 1] += newline
            lines[region.start : region.stop] = self._fill(lines, region, items, entries, newline)
        self._reseal(lines, region, entries)
        return "".join(lines)

    def _fill(
        self,
        lines: list[str],
        region: range,
        items: list[Item],
        entries: Sequence[Entry],
        newline: str,
    ) -> list[str]:
        """The region with new bullets. A note stays below the bullet that it followed."""
        bullets = [self._bullet(entry).replace("\n", newline) + newline for entry in entries]
        if not items:
            return _first_bullets(lines[region.start : region.stop], bullets, newline)
        places = {entry.text: place for place, entry in enumerate(entries)}
        notes: dict[int, list[str]] = defaultdict(list)
        place = -1
        for item, following in zip(items, [*items[1:], None], strict=True):
            found = self._parse(item)
            place = places.get(found.text, place)
            as_wanted = place >= 0 and found[:3] == entries[place][:3]
            if as_wanted and lines[item.start].startswith("- ") and item.text.endswith(found.text):
                bullets[place] = "".join(lines[item.start : item.end])
            between = lines[item.end : following.start] if following else []
            if "".join(between).strip():
                notes[place] += between
        body = [text for at, bullet in enumerate(bullets) for text in (bullet, *notes[at])]
        above, below = lines[region.start : items[0].start], lines[items[-1].end : region.stop]
        if not entries and not notes[-1] and above and not above[-1].strip():
            above.pop()
        return [*above, *notes[-1], *body, *below]

    def _region(self, lines: Sequence[str]) -> range | None:
        return find_section(lines, self.title)

    def _frame(self, text: str) -> str:
        return f"## {self.title}\n"

    def _parse(self, item: Item) -> Entry:
        return Entry(inert(item.text), line=item.start + 1, typed=item.text)

    def _bullet(self, entry: Entry) -> str:
        return f"- {entry.text}"

    def _seal(self, lines: Sequence[str], region: range) -> str:
        return ""

    def _reseal(self, lines: list[str], region: range, entries: Sequence[Entry]) -> None:
        """A plain section has no checksum to renew."""


class DatedSection(Section):
    """The Hermes assistant's list: dated, wrapped, newest first."""

    title = HERMES_TITLE

    def entry(self, rule: Rule) -> Entry:
        return Entry(inert(in_words(rule)), date=rule.date.isoformat())

    def arrange(self, rules: Sequence[Rule]) -> list[Rule]:
        return sorted(rules, key=lambda rule: rule.date, reverse=True)

    def write(self, text: str, entries: Sequence[Entry], dropped: Collection[str] = ()) -> str:
        text = super().write(text, entries)
        # A list without a heading needs one once it is empty, or it would seem deleted.
        return text if entries else super().write(text, entries)

    def _region(self, lines: Sequence[str]) -> range | None:
        section, whole = super()._region(lines), range(len(lines))
        if section is None and any(self._parse(item).date for item in find_items(lines, whole)):
            return whole
        return section

    def _parse(self, item: Item) -> Entry:
        date, text = split_date(item.text)
        return Entry(inert(text), date=date or "", line=item.start + 1, typed=text)

    def _bullet(self, entry: Entry) -> str:
        return dated_bullet(entry.date, entry.text)


class Block(Section):
    """The bullets between two comments, for files that are mostly someone else's."""

    def __init__(self, header: str = "") -> None:
        self._header = header

    def _region(self, lines: Sequence[str]) -> range | None:
        begins = [index for index, line in enumerate(lines) if _SEAL.match(line.lstrip())]
        ends = [index for index, line in enumerate(lines) if line.lstrip().startswith(END)]
        if not begins and not ends:
            return None
        if len(begins) != 1 or len(ends) != 1 or ends < begins:
            raise LayoutError(
                f"it needs one `{BEGIN} -->` and then one `{END} -->`; mend the markers, or "
                "delete the block",
                max(begins + ends) + 1,
            )
        return range(begins[0] + 1, ends[0])

    def _frame(self, text: str) -> str:
        return f"{'' if text else self._header}{BEGIN} -->\n## {self.title}\n{END} -->\n"

    def _seal(self, lines: Sequence[str], region: range) -> str:
        found = _SEAL.search(lines[region.start - 1])
        return (found and found[1]) or ""

    def _reseal(self, lines: list[str], region: range, entries: Sequence[Entry]) -> None:
        marker = region.start - 1
        lines[marker] = _SEAL.sub(f"{BEGIN} {seal_of(entries)}", lines[marker], count=1)


def _with_gap(text: str, newline: str) -> str:
    """`text` with a blank line at its end, unless it is empty."""
    if text and not text.endswith(("\n", "\r")):
        text += newline
    return text + newline if text and split_lines(text)[-1].strip() else text


def _first_bullets(lines: list[str], bullets: list[str], newline: str) -> list[str]:
    """Start a list below whatever the region says already."""
    end = max((index + 1 for index, line in enumerate(lines) if line.strip()), default=0)
    return [*lines[:end], newline, *bullets, *lines[end:]]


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
    section = find_section(lines, HERMES_TITLE)
    items = find_items(lines, range(len(lines)) if section is None else section)
    return [Bullet(item.start + 1, *split_date(item.text)) for item in items]
