"""The YAML profile: a map for each section, and a `rules` list for the sentences."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, ScalarNode

from prefpolicy.outputs.formats.base import (
    RULES,
    Contents,
    Format,
    FormatError,
    OutputEntry,
    by_section,
    entries_of,
    keyed_entry,
    to_json,
    values_of,
)
from prefpolicy.outputs.formats.markdown import newline_of, split_lines
from prefpolicy.policy import yamlio
from prefpolicy.policy.rule import Rule

HEADER = "# User preferences\n"

#: Pasted text may have a no-break space after a key, which YAML would read as one sentence.
_KEY_AND_NBSP = re.compile(r"(?m)^( *[\w.-]+:)\xa0")


class Field(NamedTuple):
    """A key at any depth, by its dotted path, and the lines `start:end` that it takes."""

    key: str
    name: str
    value: Any
    start: int
    end: int
    column: int
    #: Whether it shares a `{...}` with other keys, so that its lines are not its alone.
    inline: bool

    @property
    def is_section(self) -> bool:
        return isinstance(self.value, dict)


class Profile(Format):
    file_names = ("*.yaml", "*.yml")
    is_keyed = True

    def entry(self, rule: Rule) -> OutputEntry:
        return keyed_entry(rule, RULES)

    def arrange(self, rules: Sequence[Rule]) -> list[Rule]:
        return by_section(rules)

    def read(self, text: str) -> Contents | None:
        if not text.strip():
            return None
        leaves = [field for field in _fields(text) if not field.is_section]
        return Contents([e for f in leaves for e in entries_of(f.key, f.value, f.start + 1)])

    def write(
        self, text: str, entries: Sequence[OutputEntry], dropped: Collection[str] = ()
    ) -> str:
        values = values_of(entries)
        if not text.strip():
            return HEADER + yamlio.dump(_nested(values))
        before = {field.key: field.value for field in _fields(text)}
        # A key that takes the name of a section moves that section's keys out, as dotted ones.
        sections = tuple(f"{key}." for key in values if isinstance(before.get(key), dict))
        moved = [key for key in values if key.startswith(sections)]
        for key in (*dropped, *moved):
            text = _remove(text, key)
        for key in (*(key for key in values if key not in moved), *moved):
            if key in moved or to_json(before.get(key)) != to_json(values[key]):
                text = _set(text, key, values[key])
        return text


def _nested(values: dict[str, Any]) -> dict[str, Any]:
    document: dict[str, Any] = {}
    for key, value in values.items():
        section, _, name = key.partition(".")
        if name and section not in values:
            document.setdefault(section, {})[name] = value
        else:
            document[key] = value
    return document


def load_yaml(text: str) -> Any:
    try:
        return yamlio.load(text)
    except yamlio.YamlError as error:
        raise FormatError(f"it is not valid YAML ({error})", error.line) from None


def _fields(text: str) -> list[Field]:
    text = _KEY_AND_NBSP.sub(r"\1 ", text)
    document = load_yaml(text)
    if document is None:
        return []
    if not isinstance(document, dict):
        raise FormatError("it must map sections, such as `writing:`, to their settings")
    return list(_walk(YAML(typ="safe").compose(text), document, ""))


def _walk(node: MappingNode, mapping: dict[Any, Any], prefix: str) -> Iterator[Field]:
    if len(node.value) != len(mapping) or any(name.value == "<<" for name, _ in node.value):
        raise FormatError("write out the keys that `<<` merges in", node.start_mark.line + 1)
    for (name_node, value_node), (name, value) in zip(node.value, mapping.items(), strict=True):
        mark = name_node.start_mark
        end = max(_end_line(value_node), mark.line + 1)
        key = f"{prefix}{name}"
        yield Field(key, str(name), value, mark.line, end, mark.column, bool(node.flow_style))
        if isinstance(value, dict) and isinstance(value_node, MappingNode):
            yield from _walk(value_node, value, f"{key}.")


def _end_line(node: Any) -> int:
    """The line after a value. A block's `end_mark` would include the comments that follow it."""
    if isinstance(node, ScalarNode) and not node.value and not node.style:
        return 0
    if isinstance(node, ScalarNode) or node.flow_style:
        return int(node.end_mark.line) + bool(node.end_mark.column)
    last = node.value[-1]
    return max(map(_end_line, last if isinstance(node, MappingNode) else [last]))


def _set(text: str, key: str, value: Any) -> str:
    fields = _fields(text)
    for field in fields:
        if field.key == key:
            if field.is_section and field.value:
                raise FormatError(f"{key} is a section here, but a setting", field.start + 1)
            return _replace(text, field, field.start, {field.name: value})
    parents = [field for field in fields if key.startswith(f"{field.key}.")]
    parent = max(parents, key=lambda field: len(field.key), default=None)
    if parent and (parent.is_section or parent.value is None):
        added = {key.removeprefix(f"{parent.key}."): value}
        if not parent.value:
            return _replace(text, parent, parent.start, {parent.name: added})
        sibling = fields[fields.index(parent) + 1]
        return _replace(text, sibling._replace(end=parent.end), parent.end, added)
    return _append(text, fields, {key: value} if parent else _nested({key: value}))


def _append(text: str, fields: list[Field], added: dict[str, Any]) -> str:
    if fields:
        end = max(field.end for field in fields)
        return _replace(text, fields[0]._replace(end=end), end, added)
    lines = [line for line in split_lines(text) if line.strip() != "{}"]
    return _splice(lines, len(lines), len(lines), yamlio.dump(added), newline_of(text))


def _remove(text: str, key: str) -> str:
    """`text` without `key`, and without a section that this leaves with nothing below it."""
    fields = _fields(text)
    gone = next((field for field in fields if field.key == key and not field.is_section), None)
    if gone is None:
        return text
    index = fields.index(gone)
    above = fields[index - 1]
    alone = index and above.is_section and list(map(str, above.value)) == [gone.name]
    bare = alone and above.start + 1 == gone.start and "#" not in split_lines(text)[above.start]
    return _replace(text, gone, above.start if bare else gone.start, {}) or HEADER


def _replace(text: str, field: Field, start: int, mapping: dict[str, Any]) -> str:
    """Put `mapping`, indented like `field`, in place of the lines from `start` to its end."""
    if field.inline:
        raise FormatError("put each key of this `{...}` on a line of its own", field.start + 1)
    lines = split_lines(text)
    dumped = split_lines(yamlio.dump(mapping)) if mapping else []
    if dumped and start < field.end:
        dumped[0] = dumped[0].rstrip("\n") + _comment(lines[start]) + "\n"
        dumped += [
            f"{line.strip()}\n" for line in _list_comments(lines[start + 1 : field.end], field)
        ]
    spelled = "".join(" " * field.column + line for line in dumped)
    return _splice(lines, start, field.end, spelled, newline_of(text))


def _list_comments(lines: list[str], field: Field) -> list[str]:
    """The comments among the items of a list."""
    if not isinstance(field.value, list):
        return []
    return [
        line if line.lstrip()[0] == "#" else _comment(line) for line in lines if _has_comment(line)
    ]


def _has_comment(line: str) -> bool:
    return line.lstrip().startswith("#") or bool(_comment(line))


def _comment(line: str) -> str:
    """The comment that ends `line`: the first ` #` that can go without changing the value."""
    line = line.rstrip("\r\n")
    for index in range(1, len(line)):
        if line[index] == "#" and line[index - 1].isspace() and _is_same_value(line[:index], line):
            return line[len(line[:index].rstrip()) :]
    return ""


def _is_same_value(one: str, other: str) -> bool:
    try:
        return bool(yamlio.load(one) == yamlio.load(other))
    except yamlio.YamlError:
        return False


def _splice(lines: list[str], start: int, end: int, spelled: str, newline: str) -> str:
    above = "".join(lines[:start])
    if above and not above.endswith(("\n", "\r")):
        above += newline
    return above + spelled.replace("\n", newline) + "".join(lines[end:])
