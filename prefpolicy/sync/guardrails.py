"""Turn the enforced rules into guardrails that do no more than the whole policy says."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations, product

from prefpolicy.git.workspace import Workspace
from prefpolicy.measure.matcher import Matcher
from prefpolicy.outputs.guardrails.render import render_guardrails
from prefpolicy.policy.guardrail_text import describe_drift, has_drifted
from prefpolicy.policy.match import Match
from prefpolicy.policy.precedence import select
from prefpolicy.policy.rule import Rule
from prefpolicy.store.event import Event
from prefpolicy.sync.local import readable_rules


def guardrails(workspace: Workspace, format: str, project: str | None) -> str:
    """Of the rules in force for `project` or, without one, in their own scope."""
    rules, enforced = readable_rules(workspace), []
    for rule in (each for each in rules if each.enforced):
        chosen = select(rules, project or rule.scope)
        # The cap is about what a model reads, so a rule that it cuts is still enforced.
        if rule in chosen.entries or rule in chosen.cut:
            if has_drifted(rule):
                workspace.notify(f"Warning: {describe_drift(rule)}")
            enforced.append(_narrowed(rule, chosen.entries))
    text, refused = render_guardrails(enforced, format, project)
    for rule, reason in refused:
        workspace.notify(f"Left out {rule.id}: {reason}.")
    if not enforced:
        workspace.notify("No rule is enforced yet. `prefpolicy graduate ID` proposes one.")
    return text


def _narrowed(rule: Rule, rules: Sequence[Rule]) -> Rule:
    """Without the mail that other rules win."""
    unless = (*rule.match.unless, *(other.match for other in overruling(rule, rules)))
    return replace(rule, match=replace(rule.match, unless=unless))


def overruling(rule: Rule, rules: Sequence[Rule]) -> Iterator[Rule]:
    """The rules that want something else for some of the mail that `rule` covers, and win."""
    matcher = Matcher(lambda _: [rule, *(each for each in rules if each.id != rule.id)])
    for other in (each for each in rules if each.action not in (None, rule.action)):
        ranked = map(matcher.applying, _mail(rule.match, other.match))
        if any(rule in each and other in each[: each.index(rule)] for each in ranked):
            yield other


def _mail(*matches: Match) -> Iterator[Event]:
    """Made-up messages, with the senders and the subjects that these `matches` name."""
    senders = [sender for each in matches for sender in each.senders if "@" in sender]
    senders += [f"someone@{each.domain}" for each in matches]
    words = [each.subject.replace("*", "") for each in matches]
    subjects = [*words, *map(" ".join, permutations(words))]
    for sender, subject in product(senders, subjects):
        yield Event("seen", sender=sender, subject=subject, source="email")
