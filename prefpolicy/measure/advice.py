"""What to do about a verdict, and what to know before trusting it."""

from collections.abc import Iterator, Sequence

from prefpolicy.measure.periods import moment, weigh
from prefpolicy.measure.verdict import Case, Verdict
from prefpolicy.mine.candidate import Candidate
from prefpolicy.policy.precedence import Selection
from prefpolicy.policy.rule import Rule
from prefpolicy.text.safe import plural


def next_step(case: Case, verdict: Verdict, candidates: Sequence[Candidate]) -> str:
    """A sentence, with commands in backticks."""
    rule = case.ledger.rule
    forget = f"`prefpolicy forget {rule.id}`"
    match verdict:
        case "contradicted" if not rule.learned:
            return f"A person stated it, so only a person drops it: {forget}."
        case "contradicted":
            heirs = [each for each in candidates if each.replaces == rule.id]
            replaced = any(each.status in ("ready", "proposed") for each in heirs)
            change = "replacement" if replaced else "retirement"
            return f"`prefpolicy propose` opens its {change}; decide with `prefpolicy review`."
        case "recurring":
            return _when_recurring(rule)
        case "stale":
            return f"Free its slot if that is for good: {forget}."
        case "working":
            return "Keep it."
    if case.undated or not case.watch.span.last:
        return "Report on an export that has a `ts` column."
    return "Report again on a later export."


def _when_recurring(rule: Rule) -> str:
    if rule.enforced:
        return "It is marked as enforced: install its guardrail from `prefpolicy render`."
    if rule.match and rule.action in ("ignore", "reject"):
        remedy = f"enforce it: `prefpolicy graduate {rule.id}`"
    elif rule.match and rule.action != "edit" and rule.action:
        remedy = "apply it without a model: `prefpolicy match FILE`"
    else:
        remedy = f"reword it, and test that with `prefpolicy eval {rule.id}`"
    return f"See that the agent gets it (`prefpolicy sync --check`), then {remedy}."


def caveats(case: Case, selection: Selection) -> Iterator[str]:
    """`selection` is what an agent reads in the rule's scope."""
    rule, corrections = case.ledger.rule, case.periods.corrections
    if rule in selection.cut:
        yield "No agent reads it: it is cut to stay within the cap."
    for override in selection.overridden:
        if override.loser.id == rule.id:
            yield f"No agent reads it: {override.winner.id} overrides it."
    if placed := weigh(
        [i for i in corrections.after + case.periods.against.after if not moment(i)]
    ):
        yield (
            f"Counted as since: {plural(placed, 'undated item')} beyond those that the rule "
            "was learned from."
        )
    dated = rule.date.isoformat()
    between = [item for item in corrections.before if moment(item)[:10] > dated]
    if between and not rule.evidence:
        yield (
            f"Counted as before: {plural(weigh(between), 'correction')} between its date, {dated}, "
            "and its commit. If the agent had it then, pass `--rule-dates`."
        )
