"""Put the evidence beside the repository's state, and hand both to the planner."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from prefpolicy.actions.gather import Gathered, gather
from prefpolicy.clock import today
from prefpolicy.evidence.item import UNCORRECTED, Item
from prefpolicy.evidence.store import Store
from prefpolicy.git.instructions import written_instructions
from prefpolicy.git.state import State, read_state
from prefpolicy.git.workspace import Workspace
from prefpolicy.llm.cache import Cache
from prefpolicy.llm.model import Model
from prefpolicy.mine.candidate import Candidate, PastRule
from prefpolicy.plan.outcome import Outcome
from prefpolicy.plan.proposal import PREFIX, PlannedProposal
from prefpolicy.plan.run import Plan, Situation, plan_in_rounds
from prefpolicy.plan.survey import survey
from prefpolicy.policy.rule import Rule
from prefpolicy.readers.ingest import Progress
from prefpolicy.readers.options import ReadOptions
from prefpolicy.report.retire import contradicted_rules
from prefpolicy.study.runner import run_study
from prefpolicy.study.steps import Study

_REFUSED = ("dismissed", "dropped")


def candidates_for(
    workspace: Workspace, state: State, found: Gathered, *, broad: bool = False
) -> list[Candidate]:
    return survey(
        found.evidence,
        [*state.past_rules, *_written(workspace, state, found)],
        found.meaning,
        broad=broad,
        timezone=workspace.config.zone,
        dismissed=state.dismissals,
    )


def _written(workspace: Workspace, state: State, found: Gathered) -> list[PastRule]:
    """The project's own instructions that a model has heard people repeat."""
    repeated = {lesson.id for lesson in found.evidence.lessons}
    written = written_instructions(workspace, state.base) if repeated else []
    return [each for each in written if each.rule.id in repeated]


def study_of(
    workspace: Workspace | None, state: State | None, found: Gathered, notify: Callable[[str], None]
) -> Study:
    past = []
    if workspace and state:
        past = [*state.past_rules, *written_instructions(workspace, state.base)]
    return Study(found.store, past, Cache(notify))


def plan_for(
    workspace: Workspace,
    state: State,
    found: Gathered,
    *,
    broad: bool,
    limit: int,
    push: bool = False,
    complete: bool = False,
) -> Plan:
    """With `complete`, no other machine holds evidence that this one lacks."""
    in_use = workspace.branches_in_use()
    busy = {name for name in state.branches if PREFIX + name in in_use}
    remote_only = {name for name, each in state.branches.items() if not each.local and not push}
    with_work = {
        name
        for name, each in state.branches.items()
        if any(one and not one.disposable for one in (each.local, each.fetched))
    }

    def situation(withdrawn: Collection[str], opened: Mapping[str, PlannedProposal]) -> Situation:
        then = state.after(withdrawn, opened)
        candidates = candidates_for(workspace, then, found, broad=broad)
        return Situation(
            policy=then.policy,
            proposals=then.proposals,
            candidates=candidates,
            contradicted=_contradicted(workspace, then, found, candidates),
            dismissed=then.dismissals,
            pinned={*busy, *remote_only, *opened},
            occupied=busy | with_work,
            # Quotes can be missing here although every row is present: the model may have failed.
            informed=lambda rule: (
                (complete and not rule.worded_by) or _is_informed(found.store, rule)
            ),
            limit=limit,
            today=today(),
        )

    return plan_in_rounds(situation)


def _contradicted(
    workspace: Workspace,
    state: State,
    found: Gathered,
    candidates: Sequence[Candidate],
) -> list[tuple[Rule, str]]:
    """The rules to retire. Evidence that a person has overruled does not come back as this."""
    refused = (each.rule for each in state.past_rules if each.status in _REFUSED)
    overruled = frozenset[str]().union(*(rule.cited for rule in refused))
    removed = {one.id for one in workspace.history(state.base).revisions if one.change == "removed"}
    brought_back = [rule.match for rule in state.policy.rules if rule.match and rule.id in removed]

    def counts(item: Item) -> bool:
        may_be_older = not item.ts and any(match.applies_to(item) for match in brought_back)
        return item.id not in overruled and not may_be_older

    evidence = found.evidence
    if overruled or brought_back:
        evidence = replace(
            evidence,
            corrected=list(filter(counts, evidence.corrected)),
            uncorrected=list(filter(counts, evidence.uncorrected)),
        )
    return contradicted_rules(
        evidence,
        state.past_rules,
        [each for each in candidates if each.status not in _REFUSED],
        found.meaning,
        timeline=lambda: filter(counts, found.store.timeline()),
    )


def _is_informed(store: Store, rule: Rule) -> bool:
    """An export that merely lacks a rule's rows says nothing: another machine may hold them."""
    cited = rule.cited
    outcomes = [item.outcome for item in store.items(cited) if item.outcome != "seen"]
    undone = any(each in UNCORRECTED or rule.action not in (None, each) for each in outcomes)
    return bool(cited) and (undone or len(outcomes) == len(cited) or store.was_erased(cited))


def scan(
    workspace: Workspace | None,
    files: Sequence[str],
    reading: ReadOptions,
    notify: Callable[[str], None],
    progress: Progress | None = None,
    *,
    broad: bool = False,
    model: Model | None = None,
) -> Outcome:
    """Every candidate, in a repository or outside one. Writes only to the cache of answers."""
    reading = replace(reading, for_model=bool(model))
    with gather(workspace, files, reading, notify=notify, progress=progress) as found:
        state, studied = read_state(workspace) if workspace else None, None
        if model:
            studied = run_study(study_of(workspace, state, found, notify), model, notify)
        outcome = Outcome(
            found.intake.rows,
            found.intake.corrections,
            Plan(),
            studied=studied,
            missed_chat=found.missed_chat and not model,
        )
        if not workspace or not state:
            candidates = survey(found.evidence, (), found.meaning, broad=broad)
            return replace(outcome, plan=Plan(candidates=candidates))
        plan = plan_for(workspace, state, found, broad=broad, limit=workspace.config.max_open)
        return replace(outcome, plan=plan, policy=state.policy, before=state.proposals)


def stored_candidates(
    workspace: Workspace, state: State, files: Sequence[str] = ()
) -> dict[str, Candidate]:
    """By id, for commands that are given one."""
    with gather(workspace, files, ReadOptions(), notify=workspace.notify) as found:
        candidates = candidates_for(workspace, state, found)
    return {each.rule.id: each for each in candidates}
