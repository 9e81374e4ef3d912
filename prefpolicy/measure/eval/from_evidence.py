"""Cases from what people did: a rule's corrections, its exceptions, and similar items."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

from rapidfuzz import fuzz, utils

from prefpolicy.learn.candidate import PastRule
from prefpolicy.measure.eval.case import Case, Expectation, usual_actions
from prefpolicy.measure.eval.trial import Trial
from prefpolicy.measure.report.evidence import CALLS, RuleEvidence, evidence_by_rule
from prefpolicy.policy.match import casefold
from prefpolicy.policy.proviso import may_explain, provisos_of
from prefpolicy.policy.rule import GLOBAL, TRIAGE, Rule
from prefpolicy.proposals.plan.survey import survey
from prefpolicy.readers.tables.hermes import AGENT as HERMES
from prefpolicy.store.item import UNCORRECTED, Evidence, Item
from prefpolicy.text.safe import one_line, shorten
from prefpolicy.words.meaning import Meaning

#: The most cases for one rule, by role. Evidence and exceptions keep their ratio.
MOST_EVIDENCE, MOST_NEAR, MOST_EVICTED = 20, 5, 5
#: Near items are those most like this many of the rule's newest corrections.
_COMPARED_WITH = 3
_REDRAFT = "Write your final version of this draft."


def build_cases(
    trial: Trial, evidence: Evidence, dropped: Sequence[Rule], meaning: Meaning
) -> dict[str, list[Case]]:
    """The cases for each rule that the trial adds or removes. `dropped` were active once."""
    items = [*evidence.corrected, *evidence.uncorrected]
    superseded = [rule for rule in trial.removed if rule.id not in trial.evicting]
    cases = {}
    for about in _evidence_for(trial.after.rules, trial.added, items, evidence, meaning):
        cases[about.rule.id] = _for_added(about, items, [*superseded, *dropped])
    for about in _evidence_for(trial.before.rules, trial.removed, items, evidence, meaning):
        rule = about.rule
        if rule.id in trial.evicting:
            cases[rule.id] = _newest(about.corrections, "evicted", about)[:MOST_EVICTED]
        else:
            # The items that went against a rule are the evidence for removing it.
            against = (item for item in about.against if _choices_for(item))
            cases[rule.id] = _newest(against, "evidence", about, rule.action)[:MOST_EVIDENCE]
    return cases


def distinct(cases: Iterable[Case]) -> Iterator[Case]:
    asked: set[str] = set()
    for case in cases:
        if case.question not in asked:
            asked.add(case.question)
            yield case


def _evidence_for(
    policy: Sequence[Rule],
    rules: Sequence[Rule],
    items: Sequence[Item],
    evidence: Evidence,
    meaning: Meaning,
) -> Iterator[RuleEvidence]:
    """The evidence about each of `rules`, as it would be if `policy` were active."""
    if not rules:
        return
    active = [PastRule(rule, "known") for rule in policy]
    for about in evidence_by_rule(items, active, survey(evidence, active, meaning), meaning):
        if about.rule in rules:
            missed = about.rule.cited - {i.id for i in (*about.corrections, *about.against)}
            about.corrections += [item for item in evidence.corrected if item.id in missed]
            if provisos_of(about.rule):
                # A case cannot show whether the proviso held, so neither answer would be wrong.
                excused = {i.id for i in about.against if may_explain(about.rule.action, i.outcome)}
                about.against = [item for item in about.against if item.id not in excused]
            yield about


def _for_added(about: RuleEvidence, items: Sequence[Item], former: Sequence[Rule]) -> list[Case]:
    rule = about.rule
    acted_on = [item for item in about.corrections if _choices_for(item)]
    action = rule.action or (acted_on[0].outcome if acted_on else None)
    against = (i for i in about.against if _choices_for(i) and not _is_outdated(i, rule, former))
    support = _newest(about.corrections, "evidence", about)
    exceptions = _newest(against, "exception", about, action)
    share = max(len(support), len(exceptions), MOST_EVIDENCE)
    nearest, hermes = _nearest(about, acted_on, items), _is_for_hermes(about)
    near = (_as_case(item, "near", rule, action, hermes=hermes) for item in nearest)
    return [
        *support[: math.ceil(len(support) * MOST_EVIDENCE / share)],
        *exceptions[: math.ceil(len(exceptions) * MOST_EVIDENCE / share)],
        *islice(distinct(filter(None, near)), MOST_NEAR),
    ]


def _is_for_hermes(about: RuleEvidence) -> bool:
    return any(item.agent == HERMES for item in (*about.corrections, *about.against))


def _is_outdated(item: Item, rule: Rule, former: Sequence[Rule]) -> bool:
    """Whether the item is from before a change of mind, or supported a rule that was replaced."""
    record = rule.evidence
    # Mining counts no exception from before a change of mind.
    if record and record.first and not record.exceptions and "" < item.ts < str(record.first):
        return True
    return item.ts[:10] <= str(rule.date) and any(
        old.action == item.outcome and old.match.applies_to(item) for old in former
    )


def _newest(
    items: Iterable[Item], role: str, about: RuleEvidence, action: str | None = None
) -> list[Case]:
    """One case for each bulk action or conversation, since its items are not independent."""
    by_unit: dict[str, Case] = {}
    rule, hermes = about.rule, _is_for_hermes(about)
    for item in sorted(items, key=lambda item: item.ts)[::-1]:
        unit = item.unit or item.id
        if unit not in by_unit and (case := _as_case(item, role, rule, action, hermes=hermes)):
            by_unit[unit] = case
    return list(distinct(by_unit.values()))


def _nearest(about: RuleEvidence, acted_on: Sequence[Item], items: Sequence[Item]) -> list[Item]:
    """Items that the rule is not about, most like its corrections first, and varied."""
    if not acted_on:
        return []
    own = {item.id for item in (*about.corrections, *about.against)}
    own |= {item.id for item in about.others if item.outcome != "kept" or not item.person}
    if provisos_of(about.rule):
        own |= {item.id for item in items if about.rule.match.applies_to(item)}
    pool = [
        item
        for item in items
        if item.id not in own
        and _choices_for(item) == _choices_for(acted_on[0])
        and (item.outcome in UNCORRECTED or item.outcome != acted_on[0].outcome)
        and about.past_rule.covers(item.project)
    ]
    recent = list(map(_as_text, acted_on[-_COMPARED_WITH:]))

    def likeness(item: Item) -> float:
        return max(map(partial(fuzz.ratio, _as_text(item)), recent))

    # Kept items first: a person confirmed them, so a changed answer is clearly a regression.
    pool.sort(key=lambda item: (item.outcome != "kept", -likeness(item), item.id))
    first_of_sender = {item.sender: item.id for item in reversed(pool)}
    return sorted(pool, key=lambda item: first_of_sender[item.sender] != item.id)


def _as_text(item: Item) -> str:
    arguments = json.dumps(item.before, sort_keys=True) if isinstance(item.before, dict) else ""
    return utils.default_process(f"{item.sender} {item.tool} {item.subject} {arguments}"[:300])


def invented_cases(rule: Rule, prompts: Sequence[str]) -> list[Case]:
    """Cases for the tasks that a model wrote, for a rule whose evidence gives none."""
    return [
        Case(
            name=shorten(prompt, 70),
            role="invented",
            input={"prompt": prompt},
            expect=Expectation(criterion=rule.sentence),
            project="" if rule.scope == GLOBAL else rule.scope,
        )
        for prompt in prompts
    ]


def _choices_for(item: Item) -> tuple[str, ...]:
    """The actions that were open to the agent; none for something said or rewritten."""
    if item.outcome not in UNCORRECTED:
        return usual_actions(item.outcome)
    return CALLS if item.tool or isinstance(item.before, dict) else TRIAGE


def _as_case(
    item: Item, role: str, rule: Rule, action: str | None = None, *, hermes: bool = False
) -> Case | None:
    """The item as a case. None if it does not say what was asked, or what was right.

    `action` is what `rule` calls for, if the item is an exception to that.
    """
    actions = _choices_for(item)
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
    is_call = _choices_for(item) == CALLS and isinstance(item.before, dict)
    return facts | ({"arguments": item.before} if is_call else {})


def _as_hermes_sees(item: Item) -> dict[str, Any]:
    """Hermes's judge gets a display name in place of the address, and chooses the kind itself."""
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
    gives_away = item.text and casefold(one_line(item.text)) in casefold(item.subject)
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
    if _choices_for(item) == CALLS:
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
