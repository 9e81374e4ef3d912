"""Which items a rule is about."""

import json
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

TEXT_FIELDS = ("sender", "domain", "subject", "source", "kind", "tool")
MAX_WILDCARDS = 20


class Matchable(Protocol):
    """The part of an event or item that a match looks at."""

    @property
    def sender(self) -> str: ...
    @property
    def subject(self) -> str: ...
    @property
    def source(self) -> str: ...
    @property
    def kind(self) -> str: ...
    @property
    def tool(self) -> str: ...
    @property
    def before(self) -> Any: ...


def fold(text: str) -> str:
    """The form in which matches compare text."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFC", text.casefold())


def fits(pattern: str, text: str) -> bool:
    """Whether all of `text` fits `pattern`, where `*` is any text. Never backtracks."""
    first, *rest = pattern.split("*")
    if not rest:
        return text == pattern
    *middle, last = rest
    start, end = len(first), len(text) - len(last)
    if start > end or not text.startswith(first) or not text.endswith(last):
        return False
    for part in middle:
        found = text.find(part, start, end)
        if found < 0:
            return False
        start = found + len(part)
    return True


def canonical_arguments(arguments: Mapping[str, Any]) -> str:
    """Tool arguments in the one spelling that `Match.arguments` holds."""
    return json.dumps(arguments, sort_keys=True, ensure_ascii=False) if arguments else ""


@dataclass(frozen=True)
class Match:
    """Conditions that must all hold. An empty field is no condition."""

    sender: str = ""
    domain: str = ""
    subject: str = ""
    source: str = ""
    kind: str = ""
    tool: str = ""
    #: `canonical_arguments` of the values that a tool call must have, exactly.
    arguments: str = ""

    def __bool__(self) -> bool:
        return self != _ANYTHING

    def as_dict(self) -> dict[str, Any]:
        fields = {name: value for name in TEXT_FIELDS if (value := getattr(self, name))}
        return fields | ({"arguments": json.loads(self.arguments)} if self.arguments else {})

    def folded(self) -> "Match":
        """The spelling that is equal for all matches with the same conditions."""
        fields = {name: fold(getattr(self, name)) for name in TEXT_FIELDS}
        return Match(**fields, arguments=self.arguments)

    def applies_to(self, item: Matchable) -> bool:
        """Whether `item` meets every condition. A match with no conditions applies to nothing."""
        for name in ("sender", "source", "kind", "tool"):
            wanted = getattr(self, name)
            if wanted and fold(wanted) != fold(getattr(item, name)):
                return False
        if self.domain:
            _, at, host = fold(item.sender).rpartition("@")
            if not at or not f".{host}".endswith(f".{fold(self.domain)}"):
                return False
        if self.subject and not fits(fold(self.subject), fold(item.subject)):
            return False
        if self.arguments:
            given = item.before if isinstance(item.before, dict) else {}
            wanted = json.loads(self.arguments)
            if not all(name in given and given[name] == wanted[name] for name in wanted):
                return False
        return bool(self)


_ANYTHING = Match()
