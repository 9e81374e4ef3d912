"""Find each active rule's use in this machine's evidence, for every command that evicts."""

from functools import cache
from typing import TYPE_CHECKING

from prefpolicy.git.workspace import Workspace
from prefpolicy.proposals.plan.use import Usage, Use, use_in_file
from prefpolicy.proposals.state import State, read_state
from prefpolicy.runs.elsewhere import with_only
from prefpolicy.runs.findings import findings, personal_findings
from prefpolicy.runs.gather import Gathered, gather_stored
from prefpolicy.runs.personal import Personal
from prefpolicy.store.item import count_units

if TYPE_CHECKING:
    from prefpolicy.measure.report.evidence import RuleEvidence


def stored_usage(workspace: Workspace, personal: Personal | None = None) -> Usage:
    """From the store alone, once for each command. It reads no log and asks no language model.

    Given the `personal` policy, it is the use of its rules in this project.
    """

    def find() -> dict[str, Use]:
        with gather_stored(workspace) as found:
            return dict(usage_in(workspace, read_state(workspace), found, personal)())

    return lambda: workspace.once(("usage", personal and personal.state.base), find)


def usage_in(
    workspace: Workspace, state: State, found: Gathered, personal: Personal | None = None
) -> Usage:
    if personal:
        state = with_only(state, personal.past_rules)

    @cache
    def find() -> dict[str, Use]:
        from prefpolicy.measure.report.evidence import evidence_by_rule
        from prefpolicy.measure.report.praise import add_praise

        mined = (personal_findings if personal else findings)(workspace, state, found)
        known = [each for each in mined.candidates if each.status == "known"]
        # Mail and calls are slow to load, and only a rule with a `match` needs them.
        items = found.evidence.corrected if any(each.match for each in state.policy.rules) else ()
        by_rule = evidence_by_rule(items, state.past_rules, known, found.meaning)
        add_praise(by_rule, found.store.praise())
        return {each.rule.id: _use(each) for each in by_rule}

    return find


def _use(evidence: "RuleEvidence") -> Use:
    """The file's figures may rest on other machines' corrections, so these only add to them."""
    rule, corrections = evidence.rule, evidence.corrections
    filed, cited = use_in_file(rule), rule.cited
    later = (item for item in corrections if item.ts[:10] > filed.last and item.id not in cited)
    days = [item.ts[:10] for item in corrections if item.ts]
    if not days or (rule.evidence and rule.evidence.last):
        days.append(filed.last)
    return Use(
        max(count_units(corrections), filed.corrections + count_units(later)),
        max([*days, *(item.ts[:10] for item in evidence.praise)]),
    )
