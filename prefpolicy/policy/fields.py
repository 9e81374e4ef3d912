"""Check one field of a rule file against its type in `Rule`, allowing for how people write it."""

import datetime
from contextlib import suppress
from typing import Annotated, Any, Literal, TypeAlias

from msgspec import Meta, Struct, field

from prefpolicy.policy.match import (
    MAX_WILDCARDS,
    TEXT_FIELDS,
    Condition,
    Match,
    canonical_arguments,
)
from prefpolicy.policy.rule import A_LINE, GLOBAL, MAX_TEXT, OneLine, Rule, show_value
from prefpolicy.policy.shapes import ShapeError, as_list, convert
from prefpolicy.policy.steps import Steps

#: Beyond this, a float cannot hold every whole number.
_EXACT = Meta(gt=-(2**53), lt=2**53)

_Number: TypeAlias = Annotated[int, _EXACT] | Annotated[float, _EXACT]
_Bound: TypeAlias = Annotated[_Number, Meta(description="a number of at most 15 digits")]
_Domain: TypeAlias = Annotated[
    str, Meta(pattern=r"\A[\w-]+(?:\.[\w-]+)*\Z", description="a domain, such as example.com")
]
_ArgumentPath: TypeAlias = Annotated[str, Meta(pattern=r"\A[^.]+(?:\.[^.]+)*\Z")]


class _Tests(Struct, forbid_unknown_fields=True):
    """What `where` can ask of one argument."""

    #: The argument has this value.
    is_: Annotated[str | bool | _Number, Meta(description="text, a number, true or false")] = field(
        default="", name="is"
    )
    #: The argument is a greater number. `"900"` and `"$9,000"` count as numbers.
    above: _Bound = 0
    #: The argument is this number or a greater one.
    at_least: _Bound = 0
    #: The argument is a smaller number.
    below: _Bound = 0
    #: The argument is this number or a smaller one.
    at_most: _Bound = 0
    #: The argument holds at least one address at this domain.
    domain: _Domain = ""
    #: The argument holds at least one address that is not at this domain.
    outside: _Domain = ""


class _Conditions(Struct, forbid_unknown_fields=True):
    """An unknown condition is an error, since skipping it would widen the rule.

    So each new sort of condition gets a name of its own, which older releases refuse.
    """

    #: The sender has this address or id.
    sender: OneLine = ""
    #: The sender is one of these.
    senders: Annotated[list[OneLine], Meta(min_length=1, description="a list of senders")] = []
    #: The sender's address is at this domain or below it.
    domain: OneLine = ""
    #: The whole subject or command fits this, where `*` is any text. For the tool `Edit`, it may
    #: also be a folder or a glob.
    subject: OneLine = ""
    #: The item came from this source, such as `email`.
    source: OneLine = ""
    #: The item is of this kind, such as `action`.
    kind: OneLine = ""
    #: The call is to this tool. A coding agent's commands are `Bash`, and its edits are `Edit`.
    tool: OneLine = ""
    #: The item came through this folder or channel.
    channel: OneLine = ""
    #: The person was addressed in this way: `direct`, `mentioned` or `broadcast`.
    addressing: OneLine = ""
    #: A coding agent is on this git branch. Only a ban on a command or an edit can test it.
    branch: OneLine = ""
    #: The call has these top-level arguments, with these values.
    arguments: Annotated[dict[Any, Any], Meta(description="a mapping, as in {currency: USD}")] = {}
    #: Each of these arguments, named by a dotted path, passes its tests.
    where: Annotated[
        dict[_ArgumentPath, _Tests],
        Meta(description="tests by argument, as in {payment.amount: {above: 500}}"),
    ] = {}

    def __post_init__(self) -> None:
        if self.senders and self.sender:
            raise ValueError("has both `sender` and `senders`. Keep one")
        if self.subject.count("*") > MAX_WILDCARDS:
            raise ValueError(f"has more than {MAX_WILDCARDS} wildcards in its subject. Use fewer")
        try:
            canonical_arguments(self.arguments)
        except TypeError:
            raise ValueError("takes only JSON values in `arguments`") from None


class _MatchField(_Conditions):
    #: The item does not meet all of these conditions. Given a list, it fits none of the entries.
    unless: Annotated[
        _Conditions | list[_Conditions],
        Meta(description='conditions, as in {subject: "npm *"}, or a list of those'),
    ] = []


class _WithMatch(Struct):
    match: Annotated[_MatchField, Meta(description="a mapping, as in {tool: Bash}")]


_Commands: TypeAlias = Annotated[
    list[OneLine], Meta(description='a list of commands, as in ["make test*"]')
]


class _Run(Struct, forbid_unknown_fields=True):
    run: Annotated[_Commands, Meta(min_length=1)]


class _Pattern(Struct, forbid_unknown_fields=True):
    #: The agent runs a simple command that fits one of these, where `*` is any text.
    run: _Commands = []
    #: The agent edits a file in one of these folders or globs, from the top of the worktree.
    edit: Annotated[list[OneLine], Meta(description='a list of globs, as in ["**/*.go"]')] = []

    def __post_init__(self) -> None:
        if not self.run and not self.edit:
            raise ValueError('is empty. Give `run` or `edit`, as in {run: ["make test*"]}')


class _StepsField(Struct, forbid_unknown_fields=True):
    #: The step that the agent has to take.
    must: _Pattern
    #: The step that it must not take until then. `stop` is the end of its turn.
    before: Annotated[
        _Run | Literal["stop"], Meta(description='stop, or commands, as in {run: ["git commit*"]}')
    ]
    #: The step that makes the rule apply. Without it, the rule applies at every `before` step.
    after: _Pattern | None = None


class _WithSteps(Struct):
    steps: _StepsField


def parse_field(name: str, value: Any) -> Any:
    """The value of one of `FIELDS`, as `Rule` holds it. Raises ShapeError.

    Fields are checked one at a time, so that `check` can report each that is wrong.
    """
    match name, value:
        case "match", _:
            conditions = _with_names(value)
            convert({name: conditions}, _WithMatch)
            return _match(conditions)
        case "steps", _:
            steps = _with_lists(value)
            convert({name: steps}, _WithSteps)
            return Steps.from_dict(steps)
        case "text", str() if (length := len(value.strip())) > MAX_TEXT:
            raise ShapeError(name, f"has {length} characters. Shorten it to {MAX_TEXT}")
        case "text" | "key", str():
            value = value.strip()
        case "scope" | "worded_by", _:
            value = _name(value)
        case "topics" | "paths" | "distinct_from" | "merged_from", _:
            value = list(map(_name, as_list(value)))
        case "evidence", dict():
            value = {str(part): _evidence(str(part), each) for part, each in value.items() if each}
    checked = getattr(convert({"id": "", name: value}, Rule), name)
    if name == "value" and checked != [] and not _is_one_line(show_value(checked).strip()):
        raise ShapeError(name, f"must be {A_LINE}")
    return GLOBAL if name == "scope" and checked.casefold() == GLOBAL else checked


def is_future(day: datetime.date) -> bool:
    """Whether `day` has not begun anywhere, allowing a day for time zones."""
    return day > datetime.datetime.now(datetime.UTC).date() + datetime.timedelta(days=1)


def _is_one_line(text: str) -> bool:
    return 0 < len(text) <= MAX_TEXT and "\n" not in text and "\r" not in text


def _name(value: Any) -> Any:
    """YAML reads a name such as 2024 as a number."""
    return str(value).strip() if isinstance(value, str) or type(value) is int else value


def _evidence(part: str, value: Any) -> Any:
    """YAML reads some ids as numbers, and a count may be written as "3" or 3.0."""
    if part.endswith("ids") or part == "shared_by":
        return list(map(str, as_list(value)))
    with suppress(ValueError, TypeError, OverflowError):
        return int(value)
    return value


def _with_names(given: Any) -> Any:
    """A `match`, or a part of one, with `_name` applied to each name in it."""
    if isinstance(given, list):
        return list(map(_with_names, given))
    if not isinstance(given, dict):
        return _name(given)
    return {
        key: value if key in ("arguments", "where") else _with_names(value)
        for key, value in given.items()
    }


def _with_lists(given: Any) -> Any:
    """`steps`, or a part of them, with a list wherever one pattern stands alone."""
    if not isinstance(given, dict):
        return given
    return {
        key: list(map(_name, as_list(value))) if key in ("run", "edit") else _with_lists(value)
        for key, value in given.items()
        if value is not None
    }


def _match(given: dict[str, Any]) -> Match:
    """From a mapping that fits `_MatchField`. The tests of `where` keep their written order."""
    texts = {name: given[name] for name in TEXT_FIELDS if name in given}
    if "senders" in given:
        texts["sender"] = "\t".join(given["senders"])
    texts["arguments"] = canonical_arguments(given.get("arguments", {}))
    by_path = given.get("where", {})
    if not all(by_path.values()):
        raise ShapeError("match.where", "has an argument with no test. Add one, such as `above`")
    where = tuple(Condition(path, *test) for path in by_path for test in by_path[path].items())
    unless = tuple(map(_match, as_list(given.get("unless", []))))
    if not all(unless):
        raise ShapeError("match.unless", 'is empty. Give conditions, as in {subject: "npm *"}')
    if unless and not Match(**texts, where=where, unless=()):
        raise ShapeError("match", "has only `unless`. Add the conditions that it limits")
    return Match(**texts, where=where, unless=unless)
