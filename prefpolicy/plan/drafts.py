"""What a proposal's branch should hold."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, replace

from prefpolicy.mine.candidate import Candidate
from prefpolicy.plan.change import Change, Removal, addition
from prefpolicy.plan.proposal import Proposal
from prefpolicy.policy import yamlio
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.rule import Rule, Support
from prefpolicy.policy.rulefile import dump_rule, edit_rule

#: How many corrections a rule file names. The count covers them all.
MAX_CITED = 50


@dataclass(frozen=True)
class Draft:
    id: str
    change: Change
    #: The entry as it would read after the merge, if one is written.
    rule: Rule | None = None
    removes: Sequence[Removal] = ()
    #: The evidence for it, where this machine has that.
    candidate: Candidate | None = None

    @property
    def summary(self) -> str:
        """What it would do, in a line."""
        adds = self.rule and self.rule.id == self.id
        return self.rule.sentence if self.rule and adds else self.change.subject


def adding(rule: Rule, removes: Sequence[Removal], reason: str = "") -> Draft:
    return Draft(rule.id, addition(rule, dump_rule(rule), removes, reason), rule, removes)


def as_drafted(proposal: Proposal) -> Draft:
    return Draft(proposal.id, proposal.change, proposal.rule, proposal.removes)


def as_proposed(draft: Draft, policy: Policy) -> Proposal:
    """A proposal that has no commit yet."""
    before = {name: text for name, text in policy.sources.items() if name in draft.change.sources}
    return Proposal(id=draft.id, tip="", fork="", change=draft.change, before=before, ours=True)


def with_evidence(candidate: Candidate, day: datetime.date) -> Rule:
    """The candidate's rule as its file will have it."""
    days = [datetime.date.fromisoformat(item.ts[:10]) for item in candidate.support if item.ts]
    support = Support(
        corrections=candidate.count,
        exceptions=candidate.exceptions or 0,
        first=min(days, default=None),
        last=max(days, default=None),
        ids=tuple(item.id for item in candidate.support[:MAX_CITED]),
    )
    return replace(candidate.rule, date=day, evidence=support)


def carried_over(proposal: Proposal, policy: Policy) -> dict[str, str | None]:
    """A proposal's files for today's base. An edit is redone field by field, or lapses."""
    sources: dict[str, str | None] = {}
    for name, new in proposal.change.sources.items():
        old, now = proposal.before.get(name), policy.sources.get(name)
        if old is not None and now is None:
            continue
        if new is None or old is None or now is None or old == now:
            sources[name] = new
        else:
            sources[name] = _edit_again(old, new, now)
    return {name: text for name, text in sources.items() if text != policy.sources.get(name)}


def _edit_again(old: str, new: str, now: str) -> str:
    if not all(Policy().parse("", source)[0] for source in (old, new, now)):
        return new
    before, after = yamlio.load(old), yamlio.load(new)
    changed = [name for name in (*before, *after) if before.get(name) != after.get(name)]
    return edit_rule(now, **{str(name): after.get(name) for name in changed})
