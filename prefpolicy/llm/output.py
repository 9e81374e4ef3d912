"""Read what a model or a program printed."""

import json
import re
from collections.abc import Iterator
from typing import Any

from prefpolicy.text.safe import shorten
from prefpolicy.text.secrets import redact

_LINES_TRIED = 1000


class NoAnswer(Exception):
    """A run gave nothing to judge. The message follows "the agent" or "the judge"."""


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
