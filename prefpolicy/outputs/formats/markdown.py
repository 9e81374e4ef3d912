"""Find headings and list items in Markdown by line, so that the other lines can be kept as is."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\n|\r)|[^\r\n]+")
_FENCE = re.compile(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})")
_HEADING = re.compile(r" {0,3}(#{1,6})(?:\s|$)")
_UNDERLINE = re.compile(r"(=+|-{2,})$")
_RULER = re.compile(r"(?:[-*_]\s*){3,}$")
_MARKER = re.compile(r"(\s*)(?:[-*+•–]|\d{1,9}[.)])(?:\s+|$|(?=\[\d))")


class Item(NamedTuple):
    """A list item, with whatever is indented beneath it, on `lines[start:end]`."""

    start: int
    end: int
    text: str


def split_lines(text: str) -> list[str]:
    """The lines of `text` with their ends. Unlike `splitlines`, only CR and LF end one."""
    return _LINE.findall(text)


def newline_of(text: str) -> str:
    """The line end that most of `text` has."""
    both = text.count("\r\n")
    counts = {"\n": text.count("\n") - both, "\r\n": both, "\r": text.count("\r") - both}
    return max(counts, key=counts.__getitem__)


def prose(lines: Sequence[str]) -> list[str]:
    """`lines` without their ends, and blank where they are front matter, fenced or commented out.

    The first line of a comment is kept, as it may be a marker.
    """
    kept = [line.removeprefix("\ufeff").rstrip() for line in lines]
    body = _front_matter_end(kept)
    kept[:body] = [""] * body
    fence, in_comment = "", False
    for index, line in enumerate(kept):
        if fence:
            closes = line.strip().startswith(fence) and not line.strip().strip(fence[0])
            kept[index], fence = "", "" if closes else fence
        elif in_comment:
            kept[index], in_comment = "", "-->" not in line
        elif opening := _FENCE.match(line):
            kept[index], fence = "", opening[1]
        else:
            in_comment = line.lstrip().startswith("<!--") and "-->" not in line
    return kept


def _front_matter_end(lines: list[str]) -> int:
    opens = len(lines) > 2 and lines[0] == "---" and re.match(r"[\w-]+:", lines[1])
    return lines.index("---", 1) + 1 if opens and "---" in lines[1:] else 0


def _heading(lines: Sequence[str], index: int) -> tuple[int, int]:
    """The level of a heading at `index` (0 for none) and how many lines it takes."""
    line = lines[index]
    if hashes := _HEADING.match(line):
        return len(hashes[1]), 1
    below = lines[index + 1] if index + 1 < len(lines) else ""
    if line[:1].strip() and not _MARKER.match(line) and _UNDERLINE.match(below):
        return 1 if below[0] == "=" else 2, 2
    return 0, 0


def find_section(lines: Sequence[str], title: str) -> range | None:
    """The indexes of the `prose` lines below the heading `title`."""
    wanted = title.casefold().split()
    for index, line in enumerate(lines):
        level, height = _heading(lines, index)
        if level and line.strip("#*_: \t").casefold().split() == wanted:
            below = range(index + height, len(lines))
            ends = (other for other in below if 0 < _heading(lines, other)[0] <= level)
            return range(below.start, next(ends, len(lines)))
    return None


def find_items(lines: Sequence[str], region: range) -> list[Item]:
    """The top-level list items among the `prose` lines in `region`."""
    items = []
    index = region.start
    while index < region.stop:
        line, end = lines[index], index + 1
        marker = _MARKER.match(line)
        if marker and not _RULER.match(line.strip()):
            end = _item_end(lines, index, region.stop)
            words = " ".join([line[marker.end() :], *lines[index + 1 : end]]).split()
            if words:
                items.append(Item(index, end, " ".join(words)))
        index = end
    return items


def _indent(line: str) -> int:
    spaced = line.expandtabs(4)
    return len(spaced) - len(spaced.lstrip())


def _item_end(lines: Sequence[str], start: int, stop: int) -> int:
    end = start + 1
    for index in range(start + 1, stop):
        line = lines[index]
        if not line:
            continue
        depth = _indent(line) - _indent(lines[start])
        nested = depth >= (2 if _MARKER.match(line) or index > end else 1)
        # An unindented line is a note beside the list, unless it plainly carries a sentence on.
        carries_on = index == end and line[0].islower() and lines[end - 1][-1] not in ".!?"
        if not (nested or carries_on) or line.lstrip().startswith("<!--"):
            break
        end = index + 1
    return end
