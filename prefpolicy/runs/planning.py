"""Give the evidence and the repository's state to the planner. Several commands share this."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from prefpolicy.check.outputs import disagreements
from prefpolicy.clock import today
from prefpolicy.git.workspace import Workspace
from prefpolicy.learn.candidate import Candidate
from prefpolicy.learn.hours import mine_hours
from prefpolicy.outputs.delivery import Delivery
from prefpolicy.policy.change import repair
from prefpolicy.policy.dismissal import is_dismissed
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.rule import ACTIVE_HOURS, Rule, make_id
from prefpolicy.proposals.lesson_branches import is_sharing
from prefpolicy.proposals.plan.outcome import ModelUse, Outcome
from prefpolicy.proposals.plan.proposal import PREFIX, REPAIR, Proposal, planned
from prefpolicy.proposals.plan.run import Plan, PlanInput, plan_in_rounds
from prefpolicy.proposals.state import State, read_state
from prefpolicy.readers.ingest import Progress
from prefpolicy.readers.options import ReadOptions
from prefpolicy.runs.cache import cache_key, cached
from prefpolicy.runs.findings import findings, instructions
from prefpolicy.runs.gather import Gathered, gather
from prefpolicy.runs.notes import read_note
from prefpolicy.runs.personal import my_past_rules
from prefpolicy.runs.usage import usage_in
from prefpolicy.store.item import UNCORRECTED
from prefpolicy.store.store import Store
from prefpolicy.store.study_log import StudyLog

if TYPE_CHECKING:
    from prefpolicy.llm.model import Model
    from prefpolicy.llm.study.steps import Study

#: The proposals of the last run with `--everywhere`. A run without that flag sees only part of
#: their evidence, so it must not withdraw them.
EVERYWHERE_FILE = "everywhere.json"


@dataclass(frozen=True, kw_only=True)
class RunRequest:
    """The arguments of `scan` or `propose`."""

    files: Sequence[str] = ()
    reading: ReadOptions = field(default_factory=ReadOptions)
    broad: bool = False
    #: No other machine holds evidence that this one lacks.
    complete: bool = False
    limit: int | None = None
    push: bool = False
    pr: bool = False
    model: "Model | None" = None
    #: If the model reads nothing, open nothing: a proposal would keep its offline wording.
    needs_model: bool = False
    #: What the run prints goes into a workflow's log.
    on_forge: bool = False


def scan(
    workspace: Workspace | None,
    request: RunRequest,
    notify: Callable[[str], None],
    progress: Progress | None = None,
) -> Outcome:
    """Every candidate, in a repository or outside one. Writes only to the model's cache."""
    with gather_for(workspace, request, notify, progress) as found:
        state = read_state(workspace) if workspace else None
        outcome = outcome_of(found, state, request, let_model_read(found, state, request))
        return replace(outcome, local_hours=_local_hours(found, state))


def _local_hours(found: Gathered, state: State | None) -> str:
    """The active hours by this machine's clock, if only a `timezone` is lacking to propose them.

    They are not proposed unasked: they are personal, and a server's clock is often not its user's.
    """
    is_stated = state and any(each.rule.key == ACTIVE_HOURS for each in state.past_rules)
    if is_stated or (found.workspace and found.workspace.config.zone):
        return ""
    mined = mine_hours(found.store.evidence(["activity"]), None)
    return next((str(each.rule.value) for each in mined if each.status == "ready"), "")


def gather_for(
    workspace: Workspace | None,
    request: RunRequest,
    notify: Callable[[str], None],
    progress: Progress | None,
    *,
    keep: bool = False,
) -> AbstractContextManager[Gathered]:
    reading = replace(request.reading, for_model=bool(request.model))
    return gather(workspace, request.files, reading, keep=keep, notify=notify, progress=progress)


def let_model_read(
    found: Gathered, state: State | None, request: RunRequest, *, dry_run: bool = False
) -> ModelUse | None:
    if not request.model:
        return None
    from prefpolicy.llm.study.runner import run_study

    study, may_quote = study_of(found, state), not request.on_forge
    return run_study(
        study, request.model, found.notify, found.progress, dry_run=dry_run, may_quote=may_quote
    )


def outcome_of(
    found: Gathered, state: State | None, request: RunRequest, studied: ModelUse | None
) -> Outcome:
    """Plan the run. Outside a repository there are only candidates."""
    if studied and studied.error:
        request = replace(request, model=None)
    if found.workspace and state:
        plan = plan_for(found.workspace, state, found, request)
    else:
        from prefpolicy.runs.mining import Mining

        plan = Plan(candidates=Mining(found, request.model).outside_a_repository(request.broad))
    return Outcome(
        found.intake.rows,
        found.intake.corrections,
        plan,
        state.policy if state else Policy(),
        state.proposals if state else {},
        studied=studied,
        missed_chat=not studied and found.missed_chat,
        missed_drafts=not studied and found.missed_drafts,
    )


def study_of(found: Gathered, state: State | None) -> "Study":
    from prefpolicy.llm.cache import Cache
    from prefpolicy.llm.study.due import Team
    from prefpolicy.llm.study.steps import Study

    past = []
    if found.workspace and state:
        mine = my_past_rules(found.workspace)
        past = [*mine, *state.past_rules, *instructions(found.workspace, state, found)]
    # No model gets the words of a proposal whose evidence this run leaves out.
    past = [one for one in past if not (one.unedited and found.store.leaves_out(one.rule.cited))]
    team = (
        Team(state.published, is_sharing(found.workspace)) if found.workspace and state else Team()
    )
    return Study(StudyLog(found.store), past, Cache(found.notify), team)


def plan_for(workspace: Workspace, state: State, found: Gathered, request: RunRequest) -> Plan:
    limit = workspace.config.max_open if request.limit is None else request.limit
    busy = {name for name in state.branches if workspace.repository.is_in_use(PREFIX + name)}
    remote_only = {
        name for name, each in state.branches.items() if not (each.local or request.push)
    }
    with_work = {
        name
        for name, each in state.branches.items()
        if any(one and not one.disposable for one in (each.local, each.fetched))
    }

    delivery = Delivery.at(workspace, state.base)
    needed_repair = _repair(delivery, state, found.store)
    unseen = {} if request.reading.everywhere else read_note(workspace.private / EVERYWHERE_FILE)

    def has_local_evidence(rule: Rule) -> bool:
        # A rule that a model worded rests on its quotes, which `--complete` does not promise.
        is_complete = request.complete and not rule.worded_by
        if rule.id in unseen:
            return found.store.was_erased(rule.cited)
        return is_complete or _has_evidence_for(found.store, rule)

    usage = usage_in(workspace, state, found)

    def plan_input(withdrawn: Collection[str], opened: Mapping[str, Proposal]) -> PlanInput:
        then = state.after(withdrawn, opened)
        mined = findings(workspace, then, found, broad=request.broad, model=request.model)
        return PlanInput(
            policy=then.policy,
            proposals=then.proposals,
            candidates=mined.candidates,
            contradicted=mined.contradicted,
            repair=needed_repair,
            is_dismissed=partial(is_dismissed, then.dismissals),
            pinned={*busy, *remote_only, *opened},
            occupied=busy | with_work,
            published=state.published,
            has_local_evidence=has_local_evidence,
            usage=usage,
            limit=limit,
            today=today(),
        )

    plan = plan_in_rounds(plan_input)
    for name, each in plan.proposals.items():
        # No line is in doubt while the outputs agree with the rules.
        change = (
            delivery.with_warning(each.change) if needed_repair else each.change.with_warning("")
        )
        plan.proposals[name] = replace(each, change=change)
    return plan


def _repair(delivery: Delivery, state: State, store: Store) -> Proposal | None:
    """Its id follows the disagreement, so that dismissing one repair does not dismiss the next."""

    def find_faults() -> list[tuple[str, str]]:
        found = disagreements(delivery.open().values(), delivery.contents, state.policy)
        return [(path, why) for path, _, why in found]

    faults = cached(
        store, "output faults", cache_key(state.base), list[tuple[str, str]], find_faults
    )
    if not faults:
        return None
    mended = delivery.mend(state.policy)
    change = repair(list(dict(faults)), mended.sources, mended.notes)
    return planned(make_id(REPAIR, faults), change, state.policy)


def _has_evidence_for(store: Store, rule: Rule) -> bool:
    """Whether this machine can tell if `rule` still holds. Missing rows may be on another."""
    cited = rule.cited
    outcomes = [item.outcome for item in store.items(cited) if item.outcome != "seen"]
    undone = any(each in UNCORRECTED or rule.action not in (None, each) for each in outcomes)
    return bool(cited) and (undone or len(outcomes) == len(cited) or store.was_erased(cited))


def stored_candidates(
    workspace: Workspace, state: State, files: Sequence[str] = ()
) -> dict[str, Candidate]:
    """The candidates by id, for commands that take a candidate's id."""
    with gather(workspace, files, ReadOptions(), notify=workspace.notify) as found:
        candidates = findings(workspace, state, found).candidates
    return {each.rule.id: each for each in candidates}
