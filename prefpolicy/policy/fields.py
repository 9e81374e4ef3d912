"""What each field of a rule file may hold, and its value in a `Rule`."""

import datetime
import re
import sys
from typing import Annotated, Any, Literal, TypeAlias

from msgspec import Meta, Struct, field

from prefpolicy.policy.match import (
    MAX_WILDCARDS,
    TEXT_FIELDS,
    Condition,
    Match,
    canonical_arguments,
)
from prefpolicy.policy.rule import ACTIONS, BASES, GLOBAL, MAX_TEXT, Support, show_value
from prefpolicy.policy.shapes import A_LINE, LINE_PATTERN, Line, Name, ShapeError, as_list, convert

#: Beyond this, a float cannot hold every whole number.
_EXACT = Meta(gt=-(2**53), lt=2**53)
_FINITE = Meta(ge=-sys.float_info.max, le=sys.float_info.max)
_A_DAY = Meta(description="a real day, written YYYY-MM-DD as in 2026-08-18")

_Number: TypeAlias = Annotated[int, _EXACT] | Annotated[float, _EXACT]
_Float: TypeAlias = Annotated[float, _FINITE]
_Scalar: TypeAlias = str | int | _Float | bool
_Bound: TypeAlias = Annotated[_Number, Meta(description="a number of at most 15 digits")]
_Count: TypeAlias = Annotated[
    int | _Float | bool | Annotated[str, Meta(pattern=r"\A\s*[-+]?\d{1,15}\s*\Z")],
    Meta(description="a whole number"),
]
_Domain: TypeAlias = Annotated[
    str, Meta(pattern=r"\A[\w-]+(?:\.[\w-]+)*\Z", description="a domain, such as example.com")
]
_Names: TypeAlias = Annotated[Name | list[Name], Meta(description="a name, or a list of names")]
_ArgumentPath: TypeAlias = Annotated[str, Meta(pattern=r"\A[^.]+(?:\.[^.]+)*\Z")]
_KEY = re.compile(r"[^\s.]+( [^\s.]+)*(\.[^\s.]+( [^\s.]+)*)*")


class _Tests(Struct, forbid_unknown_fields=True):
    """What `where` can ask of one argument."""

    is_: Annotated[str | bool | _Number, Meta(description="text, a number, true or false")] = field(
        default="", name="is"
    )
    above: _Bound = 0
    at_least: _Bound = 0
    below: _Bound = 0
    at_most: _Bound = 0
    domain: _Domain = ""
    outside: _Domain = ""


class _Conditions(Struct, forbid_unknown_fields=True):
    """An unknown condition is an error, since skipping it would widen the rule.

    So each new sort of condition gets a name of its own, which older releases refuse.
    """

    sender: Name = ""
    senders: Annotated[list[Name], Meta(min_length=1, description="a list of senders")] = []
    domain: Name = ""
    subject: Name = ""
    source: Name = ""
    kind: Name = ""
    tool: Name = ""
    channel: Name = ""
    addressing: Name = ""
    arguments: Annotated[dict[Any, Any], Meta(description="a mapping, as in {currency: USD}")] = {}
    where: Annotated[
        dict[_ArgumentPath, _Tests],
        Meta(description="tests by argument, as in {payment.amount: {above: 500}}"),
    ] = {}

    def __post_init__(self) -> None:
        if self.senders and self.sender != "":
            raise ValueError("has both `sender` and `senders`. Keep one")
        if str(self.subject).count("*") > MAX_WILDCARDS:
            raise ValueError(f"has more than {MAX_WILDCARDS} wildcards in its subject. Use fewer")
        try:
            canonical_arguments(self.arguments)
        except TypeError:
            raise ValueError("takes only JSON values in `arguments`") from None


class _MatchField(_Conditions):
    unless: Annotated[
        _Conditions | list[_Conditions],
        Meta(description='conditions, as in {subject: "*failed*"}, or a list of those'),
    ] = []


class _EvidenceField(Struct):
    corrections: _Count = 0
    exceptions: _Count = 0
    first: Annotated[datetime.date | None, _A_DAY] = None
    last: Annotated[datetime.date | None, _A_DAY] = None
    #: YAML reads some ids as numbers, so any value is taken as text.
    ids: Any = []
    exception_ids: Any = []


class _RuleFile(Struct):
    """The fields in the order in which they are written. `Rule` has their defaults."""

    date: Annotated[datetime.date, _A_DAY] = datetime.date.min
    text: Line = ""
    key: Line = ""
    value: Annotated[
        _Scalar | list[_Scalar],
        Meta(description="text, a finite number, true, false or a list of those"),
    ] = ""
    scope: Name = ""
    basis: Annotated[Literal[BASES], Meta(description=f"one of {', '.join(BASES)}")] = ""  # type: ignore[valid-type]
    action: Annotated[Literal[ACTIONS], Meta(description=f"one of {', '.join(ACTIONS)}")] = ""  # type: ignore[valid-type]
    match: Annotated[_MatchField, Meta(description="a mapping, as in {sender: ci@example.com}")] = (
        field(default_factory=_MatchField)
    )
    topics: _Names = []
    paths: _Names = []
    distinct_from: _Names = []
    enforced: Annotated[bool | Literal["ask"], Meta(description="true, false or ask")] = False
    worded_by: Name = ""
    evidence: _EvidenceField = field(default_factory=_EvidenceField)


FIELDS = _RuleFile.__struct_fields__


def parse_field(name: str, value: Any) -> Any:
    """The value of one of `FIELDS`, as `Rule` holds it. Raises ShapeError.

    Fields are checked one at a time, so that `check` can report each that is wrong.
    """
    if name == "text" and isinstance(value, str) and (length := len(value.strip())) > MAX_TEXT:
        raise ShapeError(name, f"has {length} characters. Shorten it to {MAX_TEXT}")
    if name == "evidence" and isinstance(value, dict):
        value = {str(part): given for part, given in value.items() if given}
    checked = getattr(convert({name: value}, _RuleFile), name)
    match name:
        case "key" if not _KEY.fullmatch(checked.strip()):
            raise ShapeError(name, "must be names joined by dots, as in writing.tense")
        case "value" if checked != [] and not re.match(LINE_PATTERN, show_value(checked)):
            raise ShapeError(name, f"must be {A_LINE}")
        case "paths" if "`" in str(checked):
            raise ShapeError(name, "cannot hold a backtick. Write plain globs, as in docs/**")
        case "scope" if _text(checked).casefold() == GLOBAL:
            return GLOBAL
        case "text" | "key" | "scope" | "worded_by":
            return _text(checked)
        case "topics" | "paths" | "distinct_from":
            return tuple(map(_text, as_list(checked)))
        case "match":
            return _match(value)
        case "evidence":
            return _support(checked)
    return checked


def is_future(day: datetime.date) -> bool:
    """Whether `day` has not begun anywhere, allowing a day for time zones."""
    return day > datetime.datetime.now(datetime.UTC).date() + datetime.timedelta(days=1)


def _text(name: str | int) -> str:
    return str(name).strip()


def _match(given: dict[str, Any]) -> Match:
    """From a mapping that fits `_MatchField`. The tests of `where` keep their written order."""
    texts = {name: _text(given[name]) for name in TEXT_FIELDS if name in given}
    if "senders" in given:
        texts["sender"] = "\t".join(map(_text, given["senders"]))
    texts["arguments"] = canonical_arguments(given.get("arguments", {}))
    by_path = given.get("where", {})
    if not all(by_path.values()):
        raise ShapeError("match.where", "has an argument with no test. Add one, such as `above`")
    where = tuple(Condition(path, *test) for path in by_path for test in by_path[path].items())
    unless = tuple(map(_match, as_list(given.get("unless", []))))
    if not all(unless):
        raise ShapeError("match.unless", 'is empty. Give conditions, as in {subject: "*failed*"}')
    if unless and not Match(**texts, where=where, unless=()):
        raise ShapeError("match", "has only `unless`. Add the conditions that it limits")
    return Match(**texts, where=where, unless=unless)


def _support(given: _EvidenceField) -> Support:
    ids, exception_ids = (tuple(map(str, as_list(x))) for x in (given.ids, given.exception_ids))
    counts = int(given.corrections), int(given.exceptions)
    return Support(*counts, given.first, given.last, ids, exception_ids)
