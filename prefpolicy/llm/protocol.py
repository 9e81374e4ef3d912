"""Requests to a model or a program, their answers, and the ways in which they fail."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeAlias

from prefpolicy.text.safe import shorten
from prefpolicy.text.secrets import redact

#: Has `task`, `prompt` and `schema`, and the task's own fields.
Request: TypeAlias = Mapping[str, Any]
Answer: TypeAlias = Mapping[str, Any]
#: Sends a request, and gives what the model said.
Send: TypeAlias = Callable[[Request], str]

_LINES_TRIED = 1000


class NoAnswer(Exception):
    """A run gave nothing to use. The message follows "the agent", "the judge" or "the model"."""

    def __init__(self, message: str, printed: str = "") -> None:
        super().__init__(message)
        #: All that a program printed before it failed.
        self.printed = printed


class TooLarge(NoAnswer):
    """A smaller request may succeed."""


class TimedOut(NoAnswer):
    """The time that was allowed ran out."""


class Unusable(NoAnswer):
    """The model answered, but not as it was asked to."""


class Refused(NoAnswer):
    """Asking again cannot help, as with a wrong key."""


class Busy(NoAnswer):
    """The model's server asks for a pause."""

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds


def quote(output: str) -> str:
    """A program's words, short enough for a message and without secrets."""
    return shorten(redact(output[:4000]), 200)


def json_objects(output: str) -> Iterator[dict[str, Any]]:
    """The JSON objects that start a line."""
    decoder, end = json.JSONDecoder(parse_constant=str), 0
    starts = [found.start() for found in re.finditer(r"^\{", output, re.MULTILINE)]
    for start in starts[-_LINES_TRIED:]:
        if start >= end:
            try:
                found, end = decoder.raw_decode(output, start)
            except (ValueError, RecursionError):
                continue
            yield found


def read_answer(output: str) -> Answer:
    """The last JSON object. Models wrap it in code fences, or think aloud before it."""
    text = output.rpartition("</think>")[2].strip()
    if objects := list(json_objects(text.replace("{", "\n{", 1))):
        return objects[-1]
    raise Unusable(f"gave no whole JSON object: {quote(text) or '(nothing)'}")
