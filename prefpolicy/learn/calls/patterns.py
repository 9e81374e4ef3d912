"""The patterns that a rejected action could be an instance of, and how a rule words them."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from prefpolicy.learn.calls.groups import quotable
from prefpolicy.policy.call_text import FILE_VERBS, SHELLS, spell
from prefpolicy.policy.match import Condition, Match, canonical_arguments, fold
from prefpolicy.policy.match_values import is_number
from prefpolicy.store.item import Item

#: Alone, these programs do too many things to be what a person objects to.
_MULTI_PURPOSE = ("git", "cd", "python", "python3", "node", "bash", "sh", "cat", "echo", "make")
_MAX_ARGUMENTS = 30
_MAX_DEPTH = 5


def is_general(tool: str) -> bool:
    """Whether the tool has too many uses to be ruled out whole, as a shell or an editor has."""
    return fold(tool) in SHELLS or fold(tool) in FILE_VERBS


def arguments_of(item: Item) -> dict[str, Any]:
    return item.before if isinstance(item.before, dict) else {}


def leaves(arguments: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each argument that holds no further ones, with its `Condition.path`."""
    for name, value in arguments.items() if isinstance(arguments, dict) else ():
        if not name or "." in name:
            continue
        if not isinstance(value, dict):
            yield prefix + name, value
        elif prefix.count(".") < _MAX_DEPTH:
            yield from leaves(value, f"{prefix}{name}.")


def nested_values(item: Item) -> Iterator[Condition]:
    """A test for each plain value below the top level of the call's arguments."""
    for path, value in islice(leaves(item.before), 2 * _MAX_ARGUMENTS):
        is_plain = isinstance(value, str | bool) or (is_number(value) and abs(value) < 10**15)
        if "." in path and is_plain:
            yield Condition(path, "is", value)


def shared_arguments(items: list[Item]) -> dict[str, Any]:
    shared = arguments_of(items[0])
    for given in map(arguments_of, items[1:]):
        shared = {
            name: value
            for name, value in shared.items()
            if name in given and spell(given[name]) == spell(value)
        }
    return shared


def patterns(item: Item) -> Iterator[Match]:
    """Matches that apply to `item`, the narrower first. A tool alone is not among them."""
    if not item.tool and item.sender and quotable("", item.sender):
        yield Match(sender=item.sender)
    for shape in _subject_shapes(item):
        if quotable("", shape):
            yield Match(tool=item.tool, subject=shape)
    if not (item.subject and is_general(item.tool)):
        for name, value in sorted(arguments_of(item).items())[:_MAX_ARGUMENTS]:
            if quotable(name, value):
                yield Match(tool=item.tool, arguments=canonical_arguments({name: value}))
        for condition in nested_values(item):
            if quotable(condition.path, condition.value):
                yield Match(tool=item.tool, where=(condition,))
    if not item.tool and item.kind not in ("", "refusal", "recurrence"):
        yield Match(source=item.source, kind=item.kind)


def _subject_shapes(item: Item) -> Iterator[str]:
    """The subject, then ever less of it. A literal `*` cannot be told from a wildcard."""
    subject, tool = item.subject[:500], fold(item.tool)
    literal = subject.partition("*")[0]
    if subject and literal == item.subject:
        yield subject
    if tool in SHELLS:
        words = literal.split(" ")[: None if literal == subject else -1][:6]
        least = 2 if words and words[0] in _MULTI_PURPOSE else 1
        for length in range(len(words), least - 1, -1):
            prefix = " ".join(words[:length])
            if not prefix or prefix.startswith("cd "):
                continue
            if prefix != subject:
                yield f"{prefix} *"
            if length > 1:
                yield f"{prefix}*"
    elif tool in FILE_VERBS:
        # The first folders of an absolute path hold everything that the person has.
        folders = literal.split("/")[:-1]
        least = 5 if re.match("/|[A-Za-z]:", literal) else 1
        yield from ("/".join(folders[:n]) + "/*" for n in range(len(folders), least - 1, -1))
    elif literal == subject:
        template = re.sub(r"\d(?:[\d.,:/-]*\d)?", "*", subject)
        if 0 < template.count("*") <= 5 and re.search(r"[^\W\d]{3}", template):
            yield template
