"""Give the evidence and the past rules to the miners. `findings.py` caches the result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from prefpolicy.git.workspace import Workspace
from prefpolicy.learn.candidate import Candidate, Instruction, PastRule
from prefpolicy.learn.pace import MOST_REPLIES, mine_pace
from prefpolicy.learn.pipeline import mine, mine_mail, mine_others
from prefpolicy.measure.report.retire import contradicted_rules
from prefpolicy.policy.rule import ABOUT_CALLS, TRIAGE, Rule
from prefpolicy.proposals.plan.survey import survey
from prefpolicy.proposals.state import State
from prefpolicy.runs.cache import cache_key, cached
from prefpolicy.runs.findings import Findings
from prefpolicy.runs.gather import Gathered
from prefpolicy.store.item import Evidence, Item
from prefpolicy.words.meaning import Meaning

if TYPE_CHECKING:
    from prefpolicy.llm.model import Model
    from prefpolicy.llm.study.reasons import Reviser

_REFUSED = ("dismissed", "dropped")
#: As `survey.Miner`, and it also takes `provisos`.
_Miner = Callable[..., list[Candidate]]


class Mining:
    """The mining of one run. Its parts share a limit on the requests to a language model."""

    def __init__(self, found: Gathered, model: "Model | None") -> None:
        self._found, self._model = found, model
        self._reviser: Reviser | None = None

    @property
    def is_repeatable(self) -> bool:
        """Whether the last result may be cached. A model's answers, or its failure, may change."""
        return not (self._reviser and self._reviser.was_used) and not self._found.meaning.has_failed

    def outside_a_repository(self, broad: bool) -> list[Candidate]:
        pace = mine_pace(self._found.store.timed_conversations(MOST_REPLIES), ())
        return self._survey(self._found.evidence, lambda *given: mine(*given, broad=broad) + pace)

    def weighed(
        self, mined: list[Candidate], state: State, written: Sequence[Instruction]
    ) -> Findings:
        """Candidates that are mined already, each with its status against the past rules."""
        return Findings(self._survey(Evidence(), lambda *_: mined, state, written), [])

    def mail(self, workspace: Workspace, state: State, *, broad: bool) -> Findings:
        def miner(
            evidence: Evidence, past: Sequence[PastRule], _: Meaning, **read: Mapping[str, str]
        ) -> list[Candidate]:
            dismissed = state.dismissals
            return mine_mail(evidence, past, broad=broad, dismissed=dismissed, **read)

        evidence = self._found.evidence
        candidates = self._survey(evidence, miner, state)
        retired = _contradicted(workspace, state, self._found, evidence, candidates)
        # Only the candidates of `others` tell which edits follow a rule.
        return Findings(candidates, [each for each in retired if each[0].action != "edit"])

    def others(
        self, workspace: Workspace, state: State, written: Sequence[Instruction]
    ) -> Findings:
        if self._has_calls():
            evidence = self._found.evidence
        else:
            evidence = self._found.store.evidence(["remarks", "revisions", "activity"])
        miner = partial(mine_others, timezone=workspace.config.zone, dismissed=state.dismissals)
        candidates = self._survey(evidence, miner, state, written)
        retired = _contradicted(workspace, state, self._found, evidence, candidates)
        return Findings(candidates, [each for each in retired if each[0].action not in TRIAGE])

    def _has_calls(self) -> bool:
        """Calls are loaded together with the mail, which is slow, so first see if there are any."""

        def look() -> bool:
            items = chain(self._found.evidence.corrected, self._found.evidence.uncorrected)
            return any(item.tool or item.outcome in ABOUT_CALLS for item in items)

        store = self._found.store
        return cached(store, "has calls", cache_key(store.revision("actions")), bool, look)

    def _survey(
        self,
        evidence: Evidence,
        miner: _Miner,
        state: State | None = None,
        written: Sequence[Instruction] = (),
    ) -> list[Candidate]:
        if self._reviser:
            self._reviser.was_used = False
        return survey(
            evidence,
            state.past_rules if state else (),
            self._found.meaning,
            miner=lambda *inputs: self._with_model(partial(miner, *inputs)),
            dismissed=state.dismissals if state else None,
            written=written,
        )

    def _with_model(self, mined: _Miner) -> list[Candidate]:
        """A model may find or deny the provisos of rules about mail or calls, and word them."""
        candidates = mined()
        if not any(each.rule.match for each in candidates):
            return candidates
        if not self._reviser:
            from prefpolicy.llm.study.reasons import Reviser

            self._reviser = Reviser(self._found.evidence, self._model, self._found.notify)
        if provisos := self._reviser.provisos(candidates):
            candidates = mined(provisos=provisos)
        return list(map(self._reviser.revise, candidates))


def _contradicted(
    workspace: Workspace,
    state: State,
    found: Gathered,
    evidence: Evidence,
    candidates: Sequence[Candidate],
) -> list[tuple[Rule, str]]:
    """The rules to retire. Items that a dismissed or dropped rule cited do not count."""
    refused = (each.rule for each in state.past_rules if each.status in _REFUSED)
    overruled = frozenset[str]().union(*(rule.cited for rule in refused))
    removed = workspace.history(state.base).removed_ids()
    brought_back = [rule.match for rule in state.policy.rules if rule.match and rule.id in removed]

    def counts(item: Item) -> bool:
        may_be_older = not item.ts and any(match.applies_to(item) for match in brought_back)
        return item.id not in overruled and not may_be_older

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
