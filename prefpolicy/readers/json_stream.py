"""JSON records, whether in an array, one a line, or several documents back to back."""

import json
import re
from collections.abc import Callable, Iterator
from typing import IO, Any, NamedTuple

from prefpolicy.readers.limits import MAX_DEPTH, MAX_JSON

_BLOCK = 1 << 18
_BETWEEN = re.compile(r"[\s,\ufeff\x1e]*")
#: An object or an array, perhaps below a line that is broken or is not JSON.
_OPENING = re.compile(
    r'\s*+(?:(?:```|//|#).*+\s++)?(?:\[[\s\[]*[{\]"]|\{\s*(?:["}]|$))|.*\n\{".*\}\n\{"'
)
_decode = json.JSONDecoder().raw_decode


class Broken(NamedTuple):
    """Stands in for a record that cannot be read."""

    cause: str


def looks_like_json(start: str) -> bool:
    return bool(_OPENING.match(start))


def values(text: IO[str], fail: Callable[[str, int], Exception]) -> Iterator[tuple[int, Any]]:
    """Each value with its line. Arrays are opened, so a long one is never in memory whole."""
    window, depth = _Window(text, fail), 0
    while mark := window.peek():
        if mark == "[" or (mark == "]" and depth):
            depth += 1 if mark == "[" else -1
            if depth > MAX_DEPTH:
                raise fail(f"arrays are nested more than {MAX_DEPTH} deep.", window.line)
            window.advance(window.position + 1)
            continue
        line = window.line
        try:
            value = window.value()
        except (ValueError, RecursionError) as error:
            place, cause = window.explain(error)
            if depth or not window.skip_line():
                raise fail(f"{cause}. Fix it, or export the file again.", place) from None
            value = Broken(cause)
        yield line, value
    if depth:
        raise fail("the file ends within a JSON array. Export it again.", window.line)


class _Window:
    """The part of the text that is in memory. It always ends at the end of a line."""

    def __init__(self, text: IO[str], fail: Callable[[str, int], Exception]) -> None:
        self._text = text
        self._fail = fail
        self._buffer = ""
        self.position = 0
        self.line = 1

    def advance(self, position: int) -> None:
        self.line += self._buffer.count("\n", self.position, position)
        self.position = position

    def peek(self) -> str:
        """The first character of whatever comes next; empty at the end."""
        while True:
            between = _BETWEEN.match(self._buffer, self.position)
            self.advance(between.end() if between else self.position)
            if self.position < len(self._buffer):
                return self._buffer[self.position]
            if not self._extend():
                return ""

    def value(self) -> Any:
        while True:
            try:
                value, end = _decode(self._buffer, self.position)
            except json.JSONDecodeError as error:
                if error.pos < len(self._buffer) or not self._extend():
                    raise
            else:
                self.advance(end)
                return value

    def explain(self, error: Exception) -> tuple[int, str]:
        if isinstance(error, json.JSONDecodeError):
            line = self.line + self._buffer.count("\n", self.position, error.pos)
            problem = error.msg.removesuffix(" at").removesuffix(" starting").lower()
            return line, f"not valid JSON ({problem} at column {error.colno})"
        too_deep = isinstance(error, RecursionError)
        return self.line, "the JSON is nested too deeply" if too_deep else "a number is too long"

    def skip_line(self) -> bool:
        """Pass over a broken record, unless it is a document of many lines."""
        end = self._buffer.find("\n", self.position)
        end = len(self._buffer) if end < 0 else end
        if self._buffer[self.position : end].rstrip()[-1:] in (
            "{",
            "[",
        ) and self._buffer.startswith((" ", "\t", '"'), end + 1):
            return False
        self.advance(end)
        return True

    def _extend(self) -> bool:
        held = len(self._buffer) - self.position
        more = self._text.read(max(_BLOCK, min(3 * held, MAX_JSON - held)))
        more += self._text.readline(max(MAX_JSON - held - len(more), 0) + 1)
        if held + len(more) > MAX_JSON:
            cause = f"one JSON value or line is longer than {MAX_JSON:,} characters."
            raise self._fail(f"{cause} Export it as JSON Lines or CSV.", self.line)
        if more:
            self._buffer, self.position = self._buffer[self.position :] + more, 0
        return bool(more)
