"""Read and write a file of cases: a list in YAML or JSON, or one JSON object a line."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import fields, replace
from typing import Any

from prefpolicy.errors import InputError
from prefpolicy.measure.eval.case import KEEP, Case, Expectation, usual_actions
from prefpolicy.policy import yamlio
from prefpolicy.policy.rule import TRIAGE
from prefpolicy.text.safe import shorten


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
                raise ValueError(f"it asks the same as case {twin}. Join them, or use --repeats")
        except (ValueError, TypeError) as error:
            raise InputError(f"{path}, case {number}: {error}.") from None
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
    given = _mapping(entry, "a case", [each.name for each in fields(Case)])
    asked = given.get("input")
    if not asked or not isinstance(asked, str | dict):
        raise ValueError("it needs an `input`: a prompt, or fields such as `sender` and `subject`")
    asked = {"prompt": asked} if isinstance(asked, str) else json.loads(json.dumps(asked))
    expect = _expectation(given.get("expect") or {})
    if not expect.as_dict():
        expect = Expectation(criterion=criterion)
        if not criterion:
            raise ValueError("it needs an `expect`")
    if "actions" not in given:
        expect = replace(expect, action=_spelled_out(expect.action))
    actions = _texts(given, "actions") or usual_actions(next(iter(expect.action), ""))
    for action in expect.action:
        if action not in actions:
            raise ValueError(f"{action!r} is not among its `actions`. List the agent's choices")
    return Case(
        name=shorten(str(given.get("name") or ": ".join(map(str, asked.values()))), 70),
        role=shorten(str(given.get("role") or "given"), 20),
        input=asked,
        actions=actions,
        expect=expect,
        project=str(given.get("project", project) or ""),
    )


def _spelled_out(actions: Sequence[str]) -> tuple[str, ...]:
    short = {name.removeprefix("priority:"): (name,) for name in TRIAGE}
    meanings = short | dict.fromkeys(KEEP, TRIAGE[1:])
    return tuple(each for action in actions for each in meanings.get(action, (action,)))


def _expectation(entry: object) -> Expectation:
    given = _mapping(entry, "`expect`", [each.name for each in fields(Expectation)])
    lists = {name: _texts(given, name) for name in ("action", "contains", "excludes", "matches")}
    for pattern in lists["matches"]:
        try:
            re.compile(pattern)
        except re.error as error:
            raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None
    arguments = given.get("arguments") or {}
    if not isinstance(arguments, dict):
        raise ValueError("`arguments` must map names to values")
    criterion = "\n".join(_texts(given, "criterion"))
    return Expectation(**lists, arguments=json.loads(json.dumps(arguments)), criterion=criterion)


def _mapping(entry: object, what: str, names: Collection[str]) -> dict[str, Any]:
    """A misspelt expectation would pass in silence, so unknown fields are refused."""
    known = ", ".join(names)
    if not isinstance(entry, dict):
        raise ValueError(f"{what} must be a mapping, with some of: {known}")
    for name in entry:
        if name not in names:
            raise ValueError(f"{what} has no field {name!r}. It has: {known}")
    return entry


def _texts(entry: dict[str, Any], name: str) -> tuple[str, ...]:
    value = entry.get(name, [])
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(each, str) and each.strip() for each in values):
        raise ValueError(f"`{name}` must be text or a list of texts. Put numbers in quotes")
    return tuple(values)
