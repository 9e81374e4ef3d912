"""What to do about a verdict, and what to know before trusting it."""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from prefpolicy.measure.report.ledger import is_mechanical
from prefpolicy.measure.report.measurement import Measurement
from prefpolicy.measure.report.periods import moment, weigh
from prefpolicy.measure.report.verdict import Verdict
from prefpolicy.outputs.guardrails.render import can_be_enforced
from prefpolicy.policy.precedence import Selection
from prefpolicy.policy.rule import Rule
from prefpolicy.proposals.plan.proposal import Proposal
from prefpolicy.text.safe import plural

_REMOVALS = {"replaces": "replacement", "retires": "retirement"}


class Agenda(NamedTuple):
    """The proposals that are open, and those that `propose` would open on the same evidence."""

    open: Collection[Proposal]
    #: Planning mines the evidence again, so it is called only for a contradicted rule.
    planned: Callable[[], Collection[Proposal]]


def next_step(measured: Measurement, verdict: Verdict, agenda: Agenda) -> str:
    """A sentence, with commands in backticks."""
    rule = measured.ledger.rule
    match verdict:
        case "contradicted":
            return _when_contradicted(rule, agenda)
        case "recurring":
            return _when_recurring(rule, agenda)
        case "stale":
            return f"Free its slot if that is for good: `prefpolicy forget {rule.id}`."
        case "working":
            return "Keep it."
        case "quiet":
            return (
                "See that the agent gets it (`prefpolicy doctor`). "
                f"To test whether it helps: `prefpolicy eval {rule.id}`."
            )
    return _when_too_early(measured)


def _when_too_early(measured: Measurement) -> str:
    if measured.unread:
        return "Run `prefpolicy propose` on this evidence, with `--llm` if no model is set."
    if measured.undated or not measured.covered.extent.last:
        return "Report on evidence that has dates: an export needs a `ts` column."
    if measured.ledger.rule.worded_by and measured.covered.messages == []:
        return "Only a model finds its repeats. Set one with `prefpolicy init --llm SPEC`."
    if measured.lacks_own_baseline:
        return "If they were yours, add the export that has them. Otherwise watch for `recurring`."
    return "Report again when there is later evidence."


def _when_contradicted(rule: Rule, agenda: Agenda) -> str:
    forget = f"`prefpolicy forget {rule.id}`"
    if not rule.learned:
        return f"A person stated it, so only a person retires it: {forget}."
    if removal := _removal(rule, agenda.open):
        return f"Its {removal} is proposed; decide with `prefpolicy review`."
    if removal := _removal(rule, agenda.planned()):
        return f"`prefpolicy propose` on this evidence opens its {removal} for review."
    return (
        f"`prefpolicy propose` will not open its retirement (see `history`). To drop it: {forget}."
    )


def _removal(rule: Rule, proposals: Collection[Proposal]) -> str | None:
    whys = (why for each in proposals for gone, why in each.removes if gone.id == rule.id)
    return next((_REMOVALS[why] for why in whys if why in _REMOVALS), None)


def _when_recurring(rule: Rule, agenda: Agenda) -> str:
    if rule.enforced:
        return "It is marked as enforced: install its guardrail from `prefpolicy render`."
    if any(each.rule and each.rule.id == rule.id and each.rule.enforced for each in agenda.open):
        return "Its graduation to a guardrail is proposed; decide with `prefpolicy review`."
    if can_be_enforced(rule):
        remedy = f"enforce it: `prefpolicy graduate {rule.id}`"
    elif is_mechanical(rule):
        remedy = "apply it without a model: `prefpolicy match FILE`"
    else:
        remedy = f"reword it, and test that with `prefpolicy eval {rule.id}`"
    return f"See that the agent gets it (`prefpolicy doctor`), then {remedy}."


def caveats(measured: Measurement, selection: Selection) -> Iterator[str]:
    """`selection` is what an agent reads in the rule's scope."""
    rule, corrections = measured.ledger.rule, measured.periods.corrections
    if rule in selection.cut:
        yield "No agent reads it: it is cut to stay within the cap."
    for override in selection.overridden:
        if override.loser.id == rule.id:
            yield f"No agent reads it: {override.winner.id} overrides it."
    if unnoticed := measured.occasions.broken - measured.after.corrections:
        yield f"The agent seems to have broken it on {plural(unnoticed, 'uncorrected item')}."
    if placed := weigh(
        [i for i in corrections.after + measured.periods.against.after if not moment(i)]
    ):
        yield (
            f"Counted as since: {plural(placed, 'undated item')} beyond those that the rule "
            "was learned from."
        )
    if not rule.evidence and measured.covered.last_before[:10] > str(rule.date):
        yield (
            f"It is dated {rule.date}, but counts from its commit on {measured.ledger.since[:10]}. "
            "If the agent had it from its date, pass `--rule-dates`."
        )
