"""Keep users' text inert on a terminal, on one line and in Markdown."""

import re
import unicodedata
from collections.abc import Iterable

#: Anything but printable ASCII.
_UNUSUAL = re.compile("[^ -~]")
# Joiners shape Persian, Indic scripts and emoji, so they are allowed beside non-ASCII characters.
_JOINERS = "\u200c\u200d\ufe0e\ufe0f"
_BLANK_GLYPHS = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)


def _is_invisible(text: str, index: int) -> bool:
    char = text[index]
    if char in _JOINERS:
        return not index or (text[index - 1].isascii() and text[index + 1 : index + 2] != "\u20e3")
    category = unicodedata.category(char)
    return category in ("Cc", "Cf", "Cs", "Co", "Zl", "Zp") or bool(_BLANK_GLYPHS.match(char))


def invisible_characters(text: str) -> list[str]:
    """The characters that a model would read but a reviewer would not see."""
    return [each[0] for each in _UNUSUAL.finditer(text) if _is_invisible(text, each.start())]


def one_line(text: str) -> str:
    """`text` in NFC with single spaces and without control or invisible characters."""
    text = " ".join(text.split())
    if not text.isprintable() or (not text.isascii() and _BLANK_GLYPHS.search(text)):
        visible = (char for index, char in enumerate(text) if not _is_invisible(text, index))
        text = " ".join("".join(visible).split())
    return unicodedata.normalize("NFC", text)


def printable(text: str) -> str:
    """`text` with everything but line breaks that could steer a terminal spelled as an escape."""

    def escaped(found: re.Match[str]) -> str:
        char = found[0]
        return ascii(char)[1:-1] if char != "\n" and _is_invisible(text, found.start()) else char

    return _UNUSUAL.sub(escaped, text)


def shorten(text: str, limit: int) -> str:
    """`text` on one line of at most `limit` characters."""
    text = one_line(text)
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def closing_quote(text: str) -> str:
    """`text` in quotes at the end of a sentence, with a full stop unless it has its own."""
    return f'"{text}"' if text.endswith((".", "!", "?")) else f'"{text}".'


def plural(count: int, noun: str, many: str = "") -> str:
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def code_span(text: str) -> str:
    """Markdown that shows `text` literally within a line."""
    text = one_line(text)
    ticks, pad = _ticks(text, 1), " " if "`" in text or not text else ""
    return f"{ticks}{pad}{text}{pad}{ticks}"


def code_block(text: str, language: str = "text") -> str:
    """A Markdown fence that nothing in `text` can end."""
    ticks = _ticks(text, 3)
    return f"{ticks}{language}\n{printable(text.rstrip())}\n{ticks}"


def listed(phrases: Iterable[str], joint: str = "and") -> str:
    """As in "a, b and c"."""
    *others, last = phrases
    return f" {joint} ".join(filter(None, [", ".join(others), last]))
