"""Check what a person wrote against a declared shape, and put msgspec's error in plain words.

Each field of a shape has a `Meta(description=...)` that completes "`field` must be ...". A check
that a type cannot express raises ValueError in `__post_init__`, with words that follow the name.
"""

import re
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")


class ShapeError(ValueError):
    """A value that its field cannot hold. The message names the field and gives the fix."""

    def __init__(self, path: str, problem: str) -> None:
        super().__init__(f"`{path}` {problem}." if path else f"it {problem}.")
        #: The top-level field, by which its line is found.
        self.field = path.partition(".")[0]


def convert(value: Any, shape: type[T]) -> T:
    """`value` as an instance of `shape`. Raises ShapeError."""
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        raise _explained(error, shape) from None
    except UnicodeError:
        raise ShapeError("", "holds half of a surrogate pair. Remove that escape") from None


def as_list(value: Any) -> list[Any]:
    """Where a list is wanted, people may write a single value."""
    return value if isinstance(value, list) else [value]


def _explained(error: msgspec.ValidationError, shape: type) -> ShapeError:
    cause, _, place = str(error).partition(" - at `")
    names = re.findall(r"\.(\w+)", place)
    if missing := re.fullmatch("Object missing required field `(.*)`", cause):
        names.append(missing[1])
    path = ".".join(names)
    node: Any = msgspec.inspect.type_info(shape)
    for name in names:
        node = _fields_of(node).get(name)
    if error.__cause__:
        return ShapeError(path, cause)
    if unknown := re.fullmatch("(?s)Object contains unknown field `(.*)`", cause):
        return ShapeError(path, f"has no field {unknown[1]!r}. Use {', '.join(_fields_of(node))}")
    notes = getattr(node, "extra_json_schema", None) or {}
    wanted = notes.get("description") or f"a mapping with some of {', '.join(_fields_of(node))}"
    # YAML reads an unquoted text, such as 1.10 or true, as another type.
    if re.search("got `(?:int|float|bool)`", cause) and re.search("line|name|text", wanted):
        return ShapeError(path, f"must be {wanted}. Put text in quotes")
    return ShapeError(path, f"must be {wanted}")


def _fields_of(node: Any) -> dict[str, Any]:
    """The type of each field, looking through any lists, mappings and unions around the shape."""
    if hasattr(node, "fields"):
        return {each.encode_name: each.type for each in node.fields}
    inner = [getattr(node, name, None) for name in ("type", "item_type", "value_type")]
    found = map(_fields_of, filter(None, [*inner, *getattr(node, "types", ())]))
    return next(filter(None, found), {})
