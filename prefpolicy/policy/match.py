"""Which items a rule is about. Mining, `match`, `report` and `eval` all ask `applies_to`."""

import json
import operator
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

from prefpolicy.policy.match_values import as_number, hosts_in, is_same
from prefpolicy.policy.reach import is_in
from prefpolicy.text.wildcards import fits

TEXT_FIELDS = (
    *("sender", "domain", "subject", "source", "kind", "tool", "channel", "addressing"),
    "branch",
)
#: Wildcards in the `subject` of a `match`.
MAX_WILDCARDS = 20
BOUNDS = {
    "above": operator.gt,
    "at_least": operator.ge,
    "below": operator.lt,
    "at_most": operator.le,
}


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
    def channel(self) -> str: ...
    @property
    def addressing(self) -> str: ...
    @property
    def before(self) -> Any: ...


def casefold(text: str) -> str:
    """`text` in the lower-case form in which matches compare it."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFC", text.casefold())


def canonical_arguments(arguments: Mapping[str, Any]) -> str:
    """Tool arguments in the one spelling that `Match.arguments` holds."""
    return json.dumps(arguments, sort_keys=True, ensure_ascii=False) if arguments else ""


def is_within(host: str, domain: str) -> bool:
    """Whether `host` is `domain` or one of its subdomains."""
    return f".{casefold(host)}".endswith(f".{casefold(domain)}")


def is_at(address: str, domain: str) -> bool:
    _, at, host = address.rpartition("@")
    return bool(at) and is_within(host, domain)


class Condition(NamedTuple):
    """A test of one argument of a tool call. A call without that argument fails every test."""

    #: Names joined by dots, from the outermost object inwards.
    path: str
    #: "is", "domain", "outside" or one of `BOUNDS`.
    test: str
    value: str | float | bool

    def holds(self, arguments: Any) -> bool:
        given = arguments
        for name in self.path.split("."):
            given = given.get(name) if isinstance(given, dict) else None
        if self.test == "is":
            return is_same(given, self.value)
        if self.test in BOUNDS:
            number = as_number(given)
            return number is not None and BOUNDS[self.test](number, float(self.value))
        inside = self.test == "domain"
        return any(is_within(host, str(self.value)) == inside for host in hosts_in(given))


@dataclass(frozen=True)
class Match:
    """Conditions that must all hold. An empty field is no condition."""

    #: One sender, or all of one person's, joined by tabs as in `Event.linked`.
    sender: str = ""
    domain: str = ""
    subject: str = ""
    source: str = ""
    kind: str = ""
    tool: str = ""
    #: `canonical_arguments` of the values that a tool call must have, exactly.
    arguments: str = ""
    channel: str = ""
    addressing: str = ""
    #: Only an agent's own steps have a branch, so a match that names one applies to no item.
    branch: str = ""
    where: tuple[Condition, ...] = ()
    #: The items that any of these applies to are left out.
    unless: tuple["Match", ...] = ()

    def __bool__(self) -> bool:
        return self != _ANYTHING

    @property
    def senders(self) -> list[str]:
        return self.sender.split("\t") if self.sender else []

    def as_dict(self) -> dict[str, Any]:
        fields = {name: value for name in TEXT_FIELDS if (value := getattr(self, name))}
        if "\t" in self.sender:
            del fields["sender"]
            fields = {"senders": self.senders} | fields
        if self.arguments:
            fields["arguments"] = json.loads(self.arguments)
        for path, test, value in self.where:
            fields.setdefault("where", {}).setdefault(path, {})[test] = value
        if unless := [each.as_dict() for each in self.unless]:
            fields["unless"] = unless if len(unless) > 1 else unless[0]
        return fields

    def folded(self) -> "Match":
        """A normal form, which is equal for all matches with the same conditions."""
        fields: dict[str, Any] = {name: casefold(getattr(self, name)) for name in TEXT_FIELDS}
        fields["sender"] = "\t".join(sorted(fields["sender"].split("\t")))
        unless = sorted((each.folded() for each in self.unless), key=repr)
        return replace(self, **fields, where=tuple(sorted(self.where)), unless=tuple(unless))

    def applies_to(self, item: Matchable) -> bool:
        """Whether `item` meets every condition. A match with no conditions applies to nothing."""
        if self.branch:
            return False
        if self.sender and casefold(item.sender) not in casefold(self.sender).split("\t"):
            return False
        for name in ("source", "kind", "tool", "channel", "addressing"):
            wanted = getattr(self, name)
            if wanted and casefold(wanted) != casefold(getattr(item, name)):
                return False
        if self.domain and not is_at(item.sender, self.domain):
            return False
        if self.subject and not self._fits_subject(item):
            return False
        if self.arguments:
            given = item.before if isinstance(item.before, dict) else {}
            wanted = json.loads(self.arguments)
            if not all(name in given and is_same(given[name], wanted[name]) for name in wanted):
                return False
        if self.where and not all(each.holds(item.before) for each in self.where):
            return False
        if self.unless and any(each.branch or each.applies_to(item) for each in self.unless):
            return False
        return bool(self)

    def _fits_subject(self, item: Matchable) -> bool:
        pattern, subject = casefold(self.subject), casefold(item.subject)
        return fits(pattern, subject) or (item.tool == "Edit" and is_in(subject, pattern))


_ANYTHING = Match()
