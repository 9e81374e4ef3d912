"""Find headings and list items in Markdown by line, so that the other lines can be kept as is."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\n|\r)|[^\r\n]+")
#: A list marker as people type it: also a bullet sign, a dash, or no space before a date.
_MARKER = re.compile(r"\s*(?!(?:[-*_]\s*){3,}$)(?:[-*+•–]|\d{1,9}[.)])(?:\s+|$|(?=\[\d))")
_TAG = re.compile(r"^(\s*)<(?!!--)")


class ListItem(NamedTuple):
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


class Document:
    """A Markdown text's structure. Every position is an index into `lines`."""

    def __init__(self, text: str) -> None:
        self.lines = split_lines(text)
        #: The lines without their ends, and blank where they are front matter, fenced or commented
        #: out. The first line of a comment is kept, as it may be a marker.
        self.prose = [line.removeprefix("\ufeff").rstrip() for line in self.lines]
        self._headings: list[tuple[int, range]] = []
        self._hide(range(_front_matter_end(self.prose)))
        for token in _tokens("\n".join(map(_for_parser, self.prose))):
            span = range(*token.map or (0, 0))
            if token.type == "fence":
                self._hide(span)
            elif token.type == "html_block":
                self._hide(span[1:])
            elif token.type == "heading_open":
                # An indented line above `---` is the end of a wrapped item, and then a ruler.
                title = self.prose[span[-2:].start]
                if token.markup.startswith("#") or not _indent(title):
                    self._headings.append((int(token.tag[1]), span[-2:]))

    def _hide(self, span: range) -> None:
        self.prose[span.start : span.stop] = [""] * len(span)

    def first_section(self) -> int:
        """The line of the first heading after the title or, if there is none near, the top."""
        starts = (span.start for level, span in self._headings if level > 1 and span.start < 100)
        return next(starts, _front_matter_end([line.rstrip() for line in self.lines]))

    def section(self, title: str) -> range | None:
        """The lines below the heading `title`, up to the next heading of its level or above."""
        wanted = title.casefold().split()
        for at, (level, span) in enumerate(self._headings):
            if self.prose[span.start].strip("#*_: \t").casefold().split() == wanted:
                ends = (later.start for depth, later in self._headings[at + 1 :] if depth <= level)
                return range(span.stop, next(ends, len(self.lines)))
        return None

    def items(self, region: range | None = None) -> list[ListItem]:
        """The top-level list items in `region`, by default in the whole text.

        These are looser than CommonMark's: a list may be indented by any amount, and a note right
        below an item is not part of it.
        """
        region = range(len(self.lines)) if region is None else region
        items, end = [], 0
        for start in region:
            if start >= end and (marker := _MARKER.match(self.prose[start])):
                end = self._item_end(start, region.stop)
                if words := " ".join(self.prose[start:end])[marker.end() :].split():
                    items.append(ListItem(start, end, " ".join(words)))
        return items

    def _item_end(self, start: int, stop: int) -> int:
        end = start + 1
        for index in range(end, stop):
            if line := self.prose[index]:
                depth = _indent(line) - _indent(self.prose[start])
                is_nested = depth >= (2 if _MARKER.match(line) or index > end else 1)
                mid_sentence = index == end and self.prose[end - 1][-1] not in ".!?"
                continues = is_nested or (mid_sentence and line[0].islower())
                if not continues or line.lstrip().startswith("<!--"):
                    break
                end = index + 1
        return end


@lru_cache(maxsize=32)
def _tokens(text: str) -> "list[Token]":
    """A run opens the same few versions of an output many times."""
    return _parser().parse(text)


@cache
def _parser() -> "MarkdownIt":
    """Finds blocks only. It is imported on first use, as most commit hooks read no Markdown."""
    from markdown_it import MarkdownIt

    blocks = ["code", "fence", "heading", "hr", "html_block", "lheading"]
    return MarkdownIt("zero", {"html": True}).enable(blocks).disable("inline")


def _for_parser(line: str) -> str:
    """`line`, changed where CommonMark would hide what an agent still reads as a heading.

    A list item becomes a ruler, which takes in no later line, and a tag such as `<rules>` text.
    """
    if _MARKER.match(line) and "-->" not in line:
        return "***"
    return line.lstrip() if line.lstrip().startswith("<!--") else _TAG.sub(r"\1tag", line)


def _front_matter_end(lines: list[str]) -> int:
    opens = len(lines) > 2 and lines[0] == "---" and re.match(r"[\w-]+:", lines[1])
    return lines.index("---", 1) + 1 if opens and "---" in lines[1:] else 0


def _indent(line: str) -> int:
    spaced = line.expandtabs(4)
    return len(spaced) - len(spaced.lstrip())
