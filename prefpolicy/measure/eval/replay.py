"""One item of evidence as a case: what the agent saw then, and what the person wanted."""

import re
from typing import Any

from prefpolicy.measure.eval.case import Case, Expectation, usual_actions
from prefpolicy.measure.report.ledger import CALLS
from prefpolicy.policy.match import fold
from prefpolicy.policy.rule import GLOBAL, TRIAGE, Rule
from prefpolicy.store.item import UNCORRECTED, Item
from prefpolicy.text.safe import one_line, shorten

_REDRAFT = "Write your final version of this draft."


def choices_for(item: Item) -> tuple[str, ...]:
    """The actions that were open to the agent; none for something said or rewritten."""
    if item.outcome not in UNCORRECTED:
        return usual_actions(item.outcome)
    return CALLS if item.tool or isinstance(item.before, dict) else TRIAGE


def as_case(
    item: Item, role: str, rule: Rule, action: str | None = None, *, hermes: bool = False
) -> Case | None:
    """None if the item does not tell what was asked, or what was right.

    `action` is what `rule` calls for, when the item is one that should be spared it.
    """
    actions = choices_for(item)
    given = (_as_hermes_sees(item) if hermes else _facts(item)) if actions else _task(item)
    expect = _expectation(item, rule, action) if actions else Expectation(criterion=rule.sentence)
    if not given or not expect:
        return None
    told = (str(given[name]) for name in ("sender", "tool", "subject", "draft") if name in given)
    label = ": ".join(told) or str(given.get("prompt", ""))
    if "arguments" in given and not item.subject:
        label += " " + ", ".join(f"{name}={value}" for name, value in given["arguments"].items())
    return Case(
        name=shorten(label, 70) or item.id,
        role=role,
        input=given,
        actions=actions,
        expect=expect,
        project=item.project if rule.scope == GLOBAL else rule.scope,
    )


def _facts(item: Item) -> dict[str, Any]:
    names = ("sender", "name", "subject", "source", "kind", "tool", "channel", "addressing")
    facts = {name: value for name in names if (value := getattr(item, name))}
    is_call = choices_for(item) == CALLS and isinstance(item.before, dict)
    return facts | ({"arguments": item.before} if is_call else {})


def _as_hermes_sees(item: Item) -> dict[str, Any]:
    """Its judge is given a display name in place of the address, and chooses the kind itself."""
    facts = {
        "sender": item.name or item.sender,
        "subject": item.subject,
        "source": item.source,
        "scope": item.channel,
        "addressing": item.addressing,
    }
    return {name: value for name, value in facts.items() if value}


def _task(item: Item) -> dict[str, Any]:
    """The agent's task, without the person's words or final draft, which would give it away."""
    gives_away = item.text and fold(one_line(item.text)) in fold(item.subject)
    subject = "" if gives_away else item.subject
    if isinstance(item.before, str) and item.before.strip():
        return {"prompt": _REDRAFT, "draft": item.before} | (
            {"subject": subject} if subject else {}
        )
    return {"prompt": subject} if subject else {}


def _expectation(item: Item, rule: Rule, action: str | None) -> Expectation | None:
    if item.outcome == "edit":
        return Expectation(action=("edit",), arguments=_edited(item, rule))
    if item.outcome not in UNCORRECTED:
        return Expectation(action=(item.outcome,))
    if choices_for(item) == CALLS:
        # A call that nobody decided on may never have been wanted.
        return None if item.outcome == "seen" else Expectation(action=("approve",))
    if action in TRIAGE[1:] and f"priority:{item.priority}" in ("priority:", action):
        return None
    return Expectation(action=tuple(each for each in TRIAGE[1:] if each != action))


def _edited(item: Item, rule: Rule) -> dict[str, Any]:
    """The person's values for the arguments that they changed and the rule names."""
    old, new = item.before, item.after
    if not isinstance(old, dict) or not isinstance(new, dict):
        return {}
    return {
        name: new.get(name)
        for name in old | new
        if old.get(name) != new.get(name)
        and re.search(rf"(?<![\w.]){re.escape(name)}(?!\w)", _argument_words(rule))
    }


def _argument_words(rule: Rule) -> str:
    """The words in backticks if there are any, so that "to" in "set `x` to 1" is no name."""
    return " ".join(re.findall("`(.+?)`", rule.sentence)) or rule.sentence
