"""Give the evidence and the repository's state to the report. `report` and `status` share this."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial

from prefpolicy.git.workspace import Workspace
from prefpolicy.measure.report.conduct import Replayed
from prefpolicy.measure.report.coverage import ChatMessages
from prefpolicy.measure.report.report import Report, RuleReport, build_report, repeated_instructions
from prefpolicy.measure.report.verdict import PendingProposals
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.rulefile import dump_rule
from prefpolicy.proposals.instructions import last_changed
from prefpolicy.proposals.plan.proposal import Proposal
from prefpolicy.proposals.state import State, arrivals
from prefpolicy.runs.elsewhere import with_only
from prefpolicy.runs.findings import findings, instructions, personal_findings
from prefpolicy.runs.gather import Gathered
from prefpolicy.runs.personal import Personal
from prefpolicy.runs.planning import RunRequest, plan_for
from prefpolicy.runs.replay import active_checks, replay
from prefpolicy.store.study_log import StudyLog


def report_on(
    workspace: Workspace,
    state: State,
    found: Gathered,
    *,
    has_model: bool,
    rule_dates: bool = False,
    quick: bool = False,
    personal: Personal | None = None,
) -> Report:
    """Measure the base's rules, writing nothing.

    With `quick`, it tells only which rules recur. No log is replayed, so it goes by the counts
    that `propose` has kept, and the many items that no person acted on are left out.
    """

    @cache
    def planned() -> list[Proposal]:
        plan = plan_for(workspace, state, found, RunRequest(limit=sys.maxsize))
        return list(plan.proposals.values())

    store, log = found.store, StudyLog(found.store)
    candidates = (personal_findings if personal else findings)(workspace, state, found).candidates
    if quick:
        found = replace(found, files=(), reading=replace(found.reading, agents=()))
        items = [*found.evidence.corrected, *(i for i in found.evidence.uncorrected if i.person)]
    measured = workspace, state
    if personal:
        sources = {r.id: dump_rule(r) for r in personal.active}
        measured = personal.workspace, replace(personal.state, policy=Policy(sources=sources))
    report = build_report(
        items if quick else store.timeline(),
        found.evidence.activity,
        store.made_at,
        ChatMessages(store.first_and_last_messages(), log.read(), log.unread(), has_model),
        store.praise(),
        state.past_rules,
        candidates,
        found.meaning,
        PendingProposals(state.proposals.values(), list if quick or personal else planned),
        _replayed(*measured, found),
        rule_dates=rule_dates,
    )
    written = instructions(workspace, state, found)
    since = partial(last_changed, workspace, state.base)
    repeated = repeated_instructions(written, candidates, since, state.past_rules)
    return replace(report, repeated=repeated)


def personal_report(
    workspace: Workspace,
    state: State,
    found: Gathered,
    personal: Personal,
    *,
    has_model: bool,
    rule_dates: bool = False,
    quick: bool = False,
) -> Report:
    """Measure the user's personal rules on this project's evidence."""
    state = with_only(state, personal.past_rules)
    report = report_on(
        workspace,
        state,
        found,
        has_model=has_model,
        rule_dates=rule_dates,
        quick=quick,
        personal=personal,
    )
    scoped = {rule.id: rule for rule in personal.active}
    rules = (
        replace(
            each,
            rule=scoped[each.rule.id],
            next_step=_personal_step(personal, each),
            should_graduate=False,
        )
        for each in report.rules
    )
    return replace(report, rules=tuple(rules))


def _personal_step(personal: Personal, each: RuleReport) -> str:
    """`graduate`, `eval` and proposals to retire a rule are for the project's rules alone."""
    check = "See that the agent gets it (`prefpolicy doctor`)"
    file = personal.workspace.repository.top / personal.state.policy.path(each.rule.id)
    return {
        "contradicted": f"If you have changed your mind: `prefpolicy forget {each.rule.id}`.",
        "recurring": f"{check}, then reword it in {file} and commit that.",
        "quiet": f"{check}.",
    }.get(each.verdict, each.next_step)


def _replayed(workspace: Workspace, state: State, found: Gathered) -> Mapping[str, Replayed]:
    checks, history = active_checks(found, state), workspace.history(state.base)
    counted, merged = replay(found, checks.values()), arrivals(workspace, state.base, checks)
    return {
        name: Replayed(
            check,
            counted[check],
            merged.get(name, ""),
            history.was_last_enforced(state.policy.by_id[name]),
        )
        for name, check in checks.items()
    }
