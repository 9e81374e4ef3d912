"""What a run did or would do, for the log and for whoever ran it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from prefpolicy.learn.candidate import Candidate
from prefpolicy.policy.dismissal import Dismissal
from prefpolicy.policy.policy import Policy
from prefpolicy.proposals.plan.proposal import Proposal
from prefpolicy.proposals.plan.run import Plan
from prefpolicy.text.safe import plural


class ModelUse(NamedTuple):
    """What a language model did in a run."""

    #: Messages that it read, and those that still wait.
    read: int = 0
    left: int = 0
    requests: int = 0
    #: Why it stopped early, as a sentence.
    error: str = ""
    #: The error is that it could not be reached, not that it answered badly.
    is_down: bool = False

    def log_lines(self) -> list[str]:
        counts = f"model: read {plural(self.read, 'message')}, {self.left:,} left"
        return [f"{counts}, and failed" if self.error else counts] if self.requests else []


@dataclass(frozen=True)
class Outcome:
    rows: int
    corrections: int
    plan: Plan
    policy: Policy = field(default_factory=Policy)
    #: The proposals that were open when the run began.
    before: Mapping[str, Proposal] = field(default_factory=dict)
    #: For `scan`: the active hours that would be proposed if the config had a `timezone`.
    local_hours: str = ""
    #: Whether the plan was carried out.
    done: bool = False
    #: Pull requests that a person had closed since the last run.
    refusals: Sequence[Dismissal] = ()
    #: The proposals that were on the remote at some point of the run.
    published: Collection[str] = ()
    urls: Mapping[str, str] = field(default_factory=dict)
    #: None if no model is set.
    studied: ModelUse | None = None
    #: Chat was read, and no model has ever looked at any.
    missed_chat: bool = False
    #: The same for revisions.
    missed_drafts: bool = False

    @cached_property
    def opened(self) -> dict[str, Proposal]:
        return {
            name: proposal
            for name, proposal in self.plan.proposals.items()
            if name not in self.before
        }

    @property
    def updated(self) -> list[str]:
        old = self.before
        wanted = self.plan.proposals.items()
        return [
            name for name, proposal in wanted if name in old and old[name].change != proposal.change
        ]

    @cached_property
    def open(self) -> set[str]:
        """The ids that have a branch now."""
        if not self.done:
            return set(self.before)
        return {*self.before, *self.opened} - set(self.plan.withdrawn)

    @cached_property
    def candidates(self) -> list[Candidate]:
        return [
            replace(each, status="proposed") if self.done and each.rule.id in self.opened else each
            for each in self.plan.candidates
        ]

    @property
    def queued(self) -> int:
        """How many rules are ready, and get no branch until fewer are open."""
        ready = (each for each in self.plan.candidates if each.status == "ready")
        return sum(each.rule.id not in self.opened for each in ready)
