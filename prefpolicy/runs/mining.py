"""Give the evidence and the past rules to the miners. `findings.py` caches the result."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from prefpolicy.git.workspace import Workspace
from prefpolicy.learn.candidate import Candidate, Instruction
from prefpolicy.learn.matches.candidates import learn_mail
from prefpolicy.llm.cache import Cache
from prefpolicy.llm.model import Model
from prefpolicy.llm.study.adviser import Adviser
from prefpolicy.llm.study.reasons import Reviser
from prefpolicy.measure.report.retire import contradicted_rules
from prefpolicy.policy.rule import Rule
from prefpolicy.proposals.plan.survey import survey
from prefpolicy.proposals.state import State
from prefpolicy.runs.cache import Findings, cache_key, load, save
from prefpolicy.runs.gather import Gathered
from prefpolicy.store.item import Item

_REFUSED = ("dismissed", "dropped")


def reviser_for(found: Gathered, notify: Callable[[str], None], model: Model | None) -> Reviser:
    ask = Adviser(model, notify).answer_to if model else None
    return Reviser(found.evidence, Cache(notify), ask)


def candidates(
    workspace: Workspace | None,
    state: State | None,
    found: Gathered,
    reviser: Reviser,
    *,
    broad: bool,
    written: Sequence[Instruction] = (),
) -> list[Candidate]:
    """Every candidate with its status. Outside a repository, nothing has been decided."""
    if not workspace or not state:
        return survey(found.evidence, (), found.meaning, broad=broad, revise=reviser.revise)
    return survey(
        found.evidence,
        state.past_rules,
        found.meaning,
        broad=broad,
        timezone=workspace.config.zone,
        dismissed=state.dismissals,
        written=written,
        mail=_mail_candidates(state, found, broad),
        revise=reviser.revise,
    )


def _mail_candidates(state: State, found: Gathered, broad: bool) -> list[Candidate]:
    """Cached by itself, because a new correction in chat changes nothing about mail."""
    store, past = found.store, state.past_rules
    key = cache_key(store.revision("actions"), past, broad)
    mail = load(store, "mail", key)
    if not mail:
        mail = Findings(learn_mail(found.evidence, past, broad=broad), [])
        save(store, "mail", key, mail)
    return mail.candidates


def contradicted(
    workspace: Workspace,
    state: State,
    found: Gathered,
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
