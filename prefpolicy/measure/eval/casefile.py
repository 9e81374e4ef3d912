"""Read and write a file of cases: a list in YAML or JSON, or one JSON object a line."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, TypeAlias

from msgspec import UNSET, Meta, Struct, UnsetType

from prefpolicy.errors import InputError
from prefpolicy.measure.eval.case import KEEP, Case, Expectation, usual_actions
from prefpolicy.policy import yamlio
from prefpolicy.policy.rule import TRIAGE
from prefpolicy.policy.shapes import as_list, convert
from prefpolicy.text.safe import shorten

_Text: TypeAlias = Annotated[str, Meta(pattern=r"\S")]
_Texts: TypeAlias = _Text | list[_Text]
_TEXTS = Meta(description="text, or a list of texts")


class _ExpectEntry(Struct, forbid_unknown_fields=True):
    """A misspelt expectation would pass in silence, so unknown fields are refused."""

    action: Annotated[_Texts, _TEXTS] = []
    arguments: Annotated[dict[Any, Any] | None, Meta(description="names with their values")] = None
    contains: Annotated[_Texts, _TEXTS] = []
    excludes: Annotated[_Texts, _TEXTS] = []
    matches: Annotated[_Texts, _TEXTS] = []
    criterion: Annotated[_Texts, _TEXTS] = []


class _CaseEntry(Struct, forbid_unknown_fields=True):
    input: Annotated[
        _Text | Annotated[dict[Any, Any], Meta(min_length=1)],
        Meta(description="a prompt, or fields such as `tool` and `subject`"),
    ]
    name: Any = ""
    role: Any = ""
    actions: Annotated[_Texts | UnsetType, _TEXTS] = UNSET
    expect: _ExpectEntry | None = None
    project: Any = UNSET


def parse_cases(text: str, path: str, *, project: str, criterion: str) -> list[Case]:
    """`project` is for cases that name none, and `criterion` for those that expect nothing."""
    entries = _entries(text, path)
    if not isinstance(entries, list) or not entries:
        raise InputError(f"{path} must hold a list of cases, each with `input` and `expect`.")
    cases: dict[str, Case] = {}
    for number, entry in enumerate(entries, 1):
        try:
            case = _case(entry, project, criterion)
            if case.question in cases:
                twin = list(cases).index(case.question) + 1
                raise ValueError(f"it asks the same as case {twin}. Join them, or use --repeats.")
        except (ValueError, TypeError) as error:
            raise InputError(f"{path}, case {number}: {error}") from None
        cases[case.question] = case
    return list(cases.values())


def as_entry(case: Case) -> dict[str, Any]:
    usual = usual_actions(case.expect.action[0]) if case.expect.action else ()
    entry = {
        "name": case.name,
        "role": case.role,
        "project": case.project,
        "input": dict(case.input),
        "actions": [] if case.actions == usual else list(case.actions),
        "expect": case.expect.as_dict(),
    }
    return {name: value for name, value in entry.items() if value}


def write_cases(cases: Sequence[Case]) -> str:
    return yamlio.dump({"cases": list(map(as_entry, cases))})


def _entries(text: str, path: str) -> Any:
    try:
        document = [json.loads(line) for line in text.split("\n") if line.strip()]
        document = document[0] if len(document) == 1 else document
    except (ValueError, RecursionError):
        try:
            document = yamlio.load(text)
        except yamlio.YamlError as error:
            raise InputError(f"{path}:{error.line}: not YAML or JSON: {error}.") from None
    return document.get("cases", [document]) if isinstance(document, dict) else document


def _case(entry: object, project: str, criterion: str) -> Case:
    given = convert(entry, _CaseEntry)
    asked = {"prompt": given.input} if isinstance(given.input, str) else _as_json(given.input)
    expect = _expectation(given.expect or _ExpectEntry())
    if not expect.as_dict():
        expect = Expectation(criterion=criterion)
        if not criterion:
            raise ValueError("it needs an `expect`.")
    if given.actions is UNSET:
        expect = replace(expect, action=_spelled_out(expect.action))
    actions = _texts(given.actions or []) or usual_actions(next(iter(expect.action), ""))
    for action in expect.action:
        if action not in actions:
            raise ValueError(f"{action!r} is not among its `actions`. List the agent's choices.")
    return Case(
        name=shorten(str(given.name or ": ".join(map(str, asked.values()))), 70),
        role=shorten(str(given.role or "given"), 20),
        input=asked,
        actions=actions,
        expect=expect,
        project=project if given.project is UNSET else str(given.project or ""),
    )


def _spelled_out(actions: Sequence[str]) -> tuple[str, ...]:
    short = {name.removeprefix("priority:"): (name,) for name in TRIAGE}
    meanings = short | dict.fromkeys(KEEP, TRIAGE[1:])
    return tuple(each for action in actions for each in meanings.get(action, (action,)))


def _expectation(given: _ExpectEntry) -> Expectation:
    for pattern in _texts(given.matches):
        try:
            re.compile(pattern)
        except re.error as error:
            raise ValueError(f"{pattern!r} is not a regular expression: {error}.") from None
    return Expectation(
        action=_texts(given.action),
        arguments=_as_json(given.arguments or {}),
        contains=_texts(given.contains),
        excludes=_texts(given.excludes),
        matches=_texts(given.matches),
        criterion="\n".join(_texts(given.criterion)),
    )


def _texts(given: _Texts) -> tuple[str, ...]:
    return tuple(as_list(given))


def _as_json(mapping: dict[Any, Any]) -> dict[str, Any]:
    """As the agent will get it, with every key as text."""
    return dict(json.loads(json.dumps(mapping)))
