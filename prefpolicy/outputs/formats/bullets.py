"""The Markdown formats: a list under a heading or between markers, in a file that holds more."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from prefpolicy.outputs.formats.base import (
    Contents,
    Format,
    FormatError,
    OutputEntry,
    by_section,
    in_words,
)
from prefpolicy.outputs.formats.escaping import escape, wrap
from prefpolicy.outputs.formats.markdown import Document, ListItem, newline_of, split_lines
from prefpolicy.policy.rule import Rule

BEGIN = "<!-- prefpolicy:begin"
END = "<!-- prefpolicy:end"
#: Prettier and markdownlint leave alone what lies between these lines. One would turn `__init__.py`
#: into bold text, and the other refuses a rule that is longer than 80 characters.
UNFORMATTED_START = (
    "<!-- prettier-ignore-start -->",
    "<!-- markdownlint-capture --><!-- markdownlint-disable -->",
)
UNFORMATTED_END = "<!-- prettier-ignore-end -->"
#: Follows the end marker on its line, so that it comes and goes with the block.
_LINT_AGAIN = "<!-- markdownlint-restore -->"
#: Begins a slot, in the block of a committed output.
ANCHOR = re.compile(r"\s*<!-- ([1-9]\d{0,3}) -->\s*$")
#: Codex reads this many bytes of its instruction files, and drops the rest.
READ_LIMIT = 32 * 1024
_BLOCK_BYTES = 4 * 1024
#: Signs that Prettier may write in another way.
_RESPELLED = re.compile(r"[*_\\~\[]|``|^[#>+\d-]")

_BEGIN_MARKER = re.compile(rf"{BEGIN}\b(?: ([0-9a-f]{{8}})\b)?")
HERMES_TITLE = "Observed Preferences"

# Brackets that look meant as a date, valid or not, unlike a tag such as [team-list] or a link.
_DATE = re.compile(
    r"\[ ?((?:\d+[-/. ]|\d{8}|YYYY|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z.]* \d)"
    r"[^\]]{0,40}?) ?\](?!\():? ?",
    re.IGNORECASE,
)


def checksum_of(entries: Sequence[OutputEntry]) -> str:
    """A checksum by which any clone can tell a block as it was written from an edited one."""
    texts = "\n".join(sorted(entry.text for entry in entries))
    return hashlib.sha256(texts.encode()).hexdigest()[:8]


class Section(Format):
    """The bullets under a heading. Every other line, even between two bullets, is a person's."""

    file_names: Sequence[str] = ("*.txt", "*prompt*")
    title = "User Preferences"

    def entry(self, rule: Rule) -> OutputEntry:
        return OutputEntry(escape(in_words(rule)))

    def arrange(self, rules: Sequence[Rule]) -> list[Rule]:
        return by_section(rules)

    def read(self, text: str) -> Contents | None:
        document = Document(text)
        region = self._region(document)
        if region is None:
            return None
        entries = [self._parse(item) for item in document.items(region)]
        return Contents(entries, self._checksum(document.prose, region))

    def write(
        self, text: str, entries: Sequence[OutputEntry], dropped: Collection[str] = ()
    ) -> str:
        newline, document = newline_of(text), self._with_section(text)
        lines, region = document.lines, self._region(document)
        assert region is not None
        items = document.items(region)
        found = [self._parse(item) for item in items]
        is_escaped = all(each.typed == each.text for each in found)
        if not is_escaped or [each[:3] for each in found] != [entry[:3] for entry in entries]:
            if not lines[region.stop - 1].endswith(("\n", "\r")):
                lines[region.stop - 1] += newline
            lines[region.start : region.stop] = self._fill(lines, region, items, entries, newline)
        self._renew_checksum(lines, region, entries)
        return "".join(lines)

    def without(
        self, text: str, unwanted: Collection[OutputEntry], written: Sequence[OutputEntry]
    ) -> str:
        document, starts = Document(text), {entry.line - 1 for entry in unwanted}
        lines, region = document.lines, self._region(document)
        assert region is not None
        self._renew_checksum(lines, region, written)
        for item in reversed(document.items(region)):
            if item.start in starts:
                del lines[item.start : item.end]
        return "".join(lines)

    def _with_section(self, text: str) -> Document:
        newline, document = newline_of(text), Document(text)
        if self._region(document) is None:
            at = self._place(document)
            above, below = "".join(document.lines[:at]), "".join(document.lines[at:])
            frame = self._frame(text).replace("\n", newline) + (below and newline)
            document = Document(_with_gap(above, newline) + frame + below)
        if self._region(document) is None:
            raise FormatError("it ends inside a code fence or a comment; close that")
        return document

    def _place(self, document: Document) -> int:
        """The line before which a new section goes."""
        return len(document.lines)

    def _fill(
        self,
        lines: list[str],
        region: range,
        items: list[ListItem],
        entries: Sequence[OutputEntry],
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

    def _region(self, document: Document) -> range | None:
        return document.section(self.title)

    def _frame(self, text: str) -> str:
        return f"## {self.title}\n"

    def _parse(self, item: ListItem) -> OutputEntry:
        return OutputEntry(escape(item.text), line=item.start + 1, typed=item.text)

    def _bullet(self, entry: OutputEntry) -> str:
        return f"- {entry.text}"

    def _checksum(self, lines: Sequence[str], region: range) -> str:
        return ""

    def _renew_checksum(
        self, lines: list[str], region: range, entries: Sequence[OutputEntry]
    ) -> None:
        """A plain section has no checksum to renew."""


class DatedSection(Section):
    """The Hermes assistant's list: dated, wrapped, newest first."""

    file_names = ("*.md", "*.markdown")
    title = HERMES_TITLE

    def entry(self, rule: Rule) -> OutputEntry:
        return OutputEntry(escape(in_words(rule)), date=rule.date.isoformat())

    def arrange(self, rules: Sequence[Rule]) -> list[Rule]:
        return sorted(rules, key=lambda rule: rule.date, reverse=True)

    def write(
        self, text: str, entries: Sequence[OutputEntry], dropped: Collection[str] = ()
    ) -> str:
        text = super().write(text, entries)
        # A list without a heading needs one once it is empty, or it would seem deleted.
        return text if entries else super().write(text, entries)

    def _region(self, document: Document) -> range | None:
        section = super()._region(document)
        if section is None and any(self._parse(item).date for item in document.items()):
            return range(len(document.lines))
        return section

    def _parse(self, item: ListItem) -> OutputEntry:
        return _dated_entry(item)

    def _bullet(self, entry: OutputEntry) -> str:
        return wrap(f"- [{entry.date}] ", entry.text)


class Block(Section):
    """The bullets between two comments, for files that are mostly someone else's."""

    file_names: Sequence[str] = (
        *("agents.md", "agents.*.md", "claude.md", "claude.*.md", "gemini.md", ".cursorrules"),
        *("copilot-instructions.md", "*.instructions.md", ".claude/rules/*", ".claude/rules/*/*"),
    )

    def __init__(self, header: str = "") -> None:
        #: What a new file starts with.
        self.header = header

    def framed(self, text: str) -> tuple[list[str], range]:
        """The lines of `text` with a block that has no checksum, and those between its markers."""
        document = self._with_section(text)
        lines, region = document.lines, self._region(document)
        assert region is not None
        if self._checksum(lines, region):
            lines[region.start - 1] = _BEGIN_MARKER.sub(BEGIN, lines[region.start - 1], count=1)
        return lines, _guard_from_formatters(lines, region)

    def guarded(self, text: str, entries: Sequence[OutputEntry]) -> str:
        """`text` with comments that stop Prettier, if that would respell one of its `entries`."""
        is_at_risk = any(_RESPELLED.search(entry.text) for entry in entries)
        return self.write("".join(self.framed(text)[0]), entries) if is_at_risk else text

    def _place(self, document: Document) -> int:
        """In a long file, before the first of its sections, where every agent still reads it."""
        is_long = sum(len(line.encode(errors="replace")) for line in document.lines) > (
            READ_LIMIT - _BLOCK_BYTES
        )
        return document.first_section() if is_long else len(document.lines)

    def _region(self, document: Document) -> range | None:
        lines = document.prose
        begins = [index for index, line in enumerate(lines) if _BEGIN_MARKER.match(line.lstrip())]
        ends = [index for index, line in enumerate(lines) if line.lstrip().startswith(END)]
        if not begins and not ends:
            return None
        if len(begins) != 1 or len(ends) != 1 or ends < begins:
            raise FormatError(
                f"it needs one `{BEGIN} -->` and then one `{END} -->`; mend the markers, or "
                "delete the block",
                max(begins + ends) + 1,
            )
        return range(begins[0] + 1, ends[0])

    def _frame(self, text: str) -> str:
        return f"{'' if text else self.header}{BEGIN} -->\n\n## {self.title}\n\n{END} -->\n"

    def _checksum(self, lines: Sequence[str], region: range) -> str:
        found = _BEGIN_MARKER.search(lines[region.start - 1])
        return (found and found[1]) or ""

    def _renew_checksum(
        self, lines: list[str], region: range, entries: Sequence[OutputEntry]
    ) -> None:
        marker = region.start - 1
        lines[marker] = _BEGIN_MARKER.sub(f"{BEGIN} {checksum_of(entries)}", lines[marker], count=1)


class CursorBlock(Block):
    file_names = ("*.mdc",)

    def __init__(self) -> None:
        super().__init__("---\ndescription: The user's preferences\nalwaysApply: true\n---\n\n")


def refuse_slotted(text: str) -> None:
    """Only a commit may write to a file that is a committed output."""
    if BEGIN in text and any(map(ANCHOR.match, Document(text).prose)):
        raise FormatError(
            "it is a committed output, which changes only with `--commit` in its own repository. "
            "Another policy needs another file, such as CLAUDE.local.md"
        )


def _guard_from_formatters(lines: list[str], region: range) -> range:
    """Tell formatters to pass over the region, unless that is done. Returns where it now lies."""
    inner = lines[region.start : region.stop]
    if not any(ANCHOR.match(line) or line.strip() in UNFORMATTED_START for line in inner):
        newline = newline_of("".join(lines))
        gap = [newline] if inner and inner[-1].strip() else []
        start = [each + newline for each in UNFORMATTED_START]
        inner = [*start, *inner, *gap, UNFORMATTED_END + newline]
        lines[region.stop] = lines[region.stop].replace("-->", f"-->{_LINT_AGAIN}", 1)
        lines[region.start : region.stop] = inner
    return range(region.start, region.start + len(inner))


def _with_gap(text: str, newline: str) -> str:
    """`text` with a blank line at its end, unless it is empty."""
    if text and not text.endswith(("\n", "\r")):
        text += newline
    return text + newline if text and split_lines(text)[-1].strip() else text


def _first_bullets(lines: list[str], bullets: list[str], newline: str) -> list[str]:
    """Start a list below whatever the region says already."""
    said = (at + 1 for at, line in enumerate(lines) if line.strip() not in ("", UNFORMATTED_END))
    end = max(said, default=0)
    return [*lines[:end], newline, *bullets, *lines[end:]]


def bullet(rule: Rule) -> str:
    """One entry as the Hermes assistant reads it, without a final line end."""
    return wrap(f"- [{rule.date}] ", escape(in_words(rule)))


def hermes_entries(text: str) -> list[OutputEntry]:
    """The bullets under Observed Preferences or, without that heading, in the whole text."""
    document = Document(text)
    return [_dated_entry(item) for item in document.items(document.section(HERMES_TITLE))]


def _dated_entry(item: ListItem) -> OutputEntry:
    """Its date is whatever stands in the leading brackets, which need not be a valid one."""
    found = _DATE.match(item.text)
    date, text = (found[1], item.text[found.end() :]) if found else ("", item.text)
    return OutputEntry(escape(text), date=date, line=item.start + 1, typed=text)
