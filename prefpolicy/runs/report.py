"""Give the evidence and the repository's state to the report. `report` and `status` share this."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial

from prefpolicy.git.workspace import Workspace
from prefpolicy.measure.report.conduct import Replayed
from prefpolicy.measure.report.coverage import ChatMessages
from prefpolicy.measure.report.report import Report, build_report, repeated_instructions
from prefpolicy.measure.report.verdict import PendingProposals
from prefpolicy.proposals.instructions import last_changed
from prefpolicy.proposals.plan.proposal import Proposal
from prefpolicy.proposals.state import State, arrivals
from prefpolicy.runs.findings import findings, instructions
from prefpolicy.runs.gather import Gathered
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
    candidates = findings(workspace, state, found).candidates
    if quick:
        found = replace(found, files=(), reading=replace(found.reading, agents=()))
        items = [*found.evidence.corrected, *(i for i in found.evidence.uncorrected if i.person)]
    report = build_report(
        items if quick else store.timeline(),
        found.evidence.activity,
        store.made_at,
        ChatMessages(store.first_and_last_messages(), log.read(), log.unread(), has_model),
        store.praise(),
        state.past_rules,
        candidates,
        found.meaning,
        PendingProposals(state.proposals.values(), list if quick else planned),
        _replayed(workspace, state, found),
        rule_dates=rule_dates,
    )
    written = instructions(workspace, state, found)
    since = partial(last_changed, workspace, state.base)
    repeated = repeated_instructions(written, candidates, since, state.past_rules)
    return replace(report, repeated=repeated)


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
