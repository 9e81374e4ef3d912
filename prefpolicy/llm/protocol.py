"""Requests to a model or a program, their answers, and the ways in which they fail.

The shape of an answer is declared once, as a type, which gives its JSON Schema and reads it.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from operator import getitem
from typing import Any, TypeAlias, TypeVar

import msgspec

from prefpolicy.text.safe import shorten
from prefpolicy.text.secrets import redact

#: Has `task`, `prompt` and `schema`, and the task's own fields.
Request: TypeAlias = Mapping[str, Any]
Answer: TypeAlias = Mapping[str, Any]
#: Sends a request, and gives what the model said.
Send: TypeAlias = Callable[[Request], str]

T = TypeVar("T")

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


def asked_as(**schema: object) -> msgspec.Meta:
    """For a field that is asked for more strictly than it is read: what the schema says of it."""
    return msgspec.Meta(extra_json_schema=schema)


def schema_of(shape: type) -> dict[str, Any]:
    """A schema that strict servers take: no references, every field required, no other allowed."""
    schema = msgspec.json.schema(shape)

    def strict(part: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in part:
            fields = schema["$defs"][part["$ref"].rpartition("/")[2]]["properties"]
            return {
                "type": "object",
                "properties": {name: strict(each) for name, each in fields.items()},
                "required": list(fields),
                "additionalProperties": False,
            }
        if "items" in part:
            return {"type": "array", "items": strict(part["items"])}
        types = part.get("type") or [each["type"] for each in part["anyOf"]]
        return {"type": types} | ({"enum": part["enum"]} if "enum" in part else {})

    return strict(schema)


def read_as(shape: type[T], answer: Answer) -> T:
    """The parts of `answer` that fit `shape`. Raises Unusable if a required part is left with none.

    A field that does not fit takes its default, and an entry that does not fit is left out of its
    list, so one mistake does not cost the whole answer.
    """
    try:
        text = json.dumps(answer, ensure_ascii=False)
        # This copy also replaces half a surrogate pair, which JSON can spell and nothing can store.
        rest = json.loads(text.encode(errors="replace"))
    except RecursionError:
        raise Unusable("gave JSON that is nested too deeply") from None
    while True:
        try:
            return msgspec.convert(rest, shape, strict=False)
        except msgspec.ValidationError as error:
            cause, _, place = str(error).partition(" - at `$")
            if not place:
                missing = cause.rpartition(" ")[2]
                raise Unusable(f"gave no usable {missing}: {quote(text)}") from None
            _remove(rest, [int(x) if x.isdigit() else x for x in re.findall(r"\w+", place)])


def _remove(answer: Any, path: list[int | str]) -> None:
    """A list goes with its last entry, or a list of mistakes would mean "I found nothing"."""
    *outer, last = path
    parent = reduce(getitem, outer, answer)
    del parent[last]
    if parent == []:
        _remove(answer, outer)
