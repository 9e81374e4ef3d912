"""The shape of an answer is declared once, as a type. This gives its JSON Schema, and reads it."""

import json
import re
from functools import reduce
from operator import getitem
from typing import Any, TypeVar

import msgspec

from prefpolicy.llm.protocol import Answer, Unusable, quote

T = TypeVar("T")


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
