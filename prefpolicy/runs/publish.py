"""Bring the remote's proposal branches and pull requests in line with this clone's."""

from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property

from prefpolicy.errors import PolicyError
from prefpolicy.git.commands import Move
from prefpolicy.git.workspace import Workspace
from prefpolicy.github.content import PullText, closing_comment, pull_content
from prefpolicy.github.pulls import Pulls, find_github, open_pulls
from prefpolicy.outputs.delivery import Delivery
from prefpolicy.proposals.near import meaning_at_hand
from prefpolicy.proposals.plan.outcome import Outcome
from prefpolicy.proposals.plan.outgoing import Quoting
from prefpolicy.proposals.plan.proposal import PREFIX
from prefpolicy.proposals.plan.run import Plan, Withdrawal
from prefpolicy.proposals.remote import Remote
from prefpolicy.proposals.state import State, read_state
from prefpolicy.runs.notes import read_note
from prefpolicy.text.safe import plural

#: For each proposal, the quotes that the person chose to send with it.
QUOTES_FILE = "quotes.json"


def share_decision(workspace: Workspace, dismissed: str | None) -> None:
    """Push the journal, and take a `dismissed` proposal off the remote."""
    try:
        github = find_github(workspace, surely=False) if dismissed else None
    except PolicyError:
        github = None  # Another forge, or no token. Deleting the branch closes its request.
    remote = Remote(workspace)
    with ExitStack() as stack:
        pulls = stack.enter_context(open_pulls(workspace, github)) if github else None
        remote.fetch()
        state = read_state(workspace, publishing=True)
        if pulls:
            # Record now that a person closed it too, or after an undo that would dismiss it again.
            pulls.record_refusals(state.journal, only=dismissed)
            remote.push_journal(state.journal)  # Before the pull request is closed.
        if dismissed:
            Publisher(workspace, state, pulls).retract([dismissed], {}, asked=True)
        remote.push_journal(state.journal)  # Does nothing if it has been pushed by now.


def pull_previews(
    workspace: Workspace, outcome: Outcome, *, is_private: bool
) -> dict[str, PullText]:
    """What the pull request of each planned proposal would say."""
    outputs = Delivery.at(workspace, workspace.base()).open().values()
    return {
        name: pull_content(
            replace(proposal, author=proposal.author or workspace.git.me()),
            outcome.policy,
            outputs,
            quoting=_quoting(workspace, name, is_private),
            meaning=meaning_at_hand(workspace),
        )
        for name, proposal in outcome.plan.proposals.items()
    }


def _quoting(workspace: Workspace, name: str, is_private: bool) -> Quoting:
    return Quoting(
        quote_evidence=workspace.config.quote_evidence,
        is_private=is_private,
        chosen=read_note(workspace.private / QUOTES_FILE).get(name, ()),
    )


class Publisher:
    """Every step is safe to repeat, so the next run finishes one that failed halfway."""

    def __init__(self, workspace: Workspace, state: State, pulls: Pulls | None) -> None:
        self._workspace = workspace
        self._remote = Remote(workspace)
        self._state = state
        self._pulls = pulls

    def publish(self, plan: Plan, tips: Mapping[str, str]) -> dict[str, str]:
        """`tips` is the commit of every open proposal. Returns the URL of each pull request."""
        state = self._state
        self.retract(sorted({*state.branches, *state.dismissals} - set(tips)), plan.withdrawn)
        pushed = self.push(tips)
        if not self._pulls:
            return {}
        done = Counter[str]()
        outputs = Delivery.at(self._workspace, state.base).open().values()
        rank = {each.rule.id: at for at, each in enumerate(plan.candidates)}
        for name in sorted(pushed, key=lambda name: rank.get(name, -1)):
            proposal = plan.proposals.get(name) or state.proposals[name]
            author = state.proposals[name].author if name in state.proposals else None
            proposal = replace(proposal, author=author or self._workspace.git.me())
            is_private = bool(proposal.candidate) and self._pulls.is_private
            quoting = _quoting(self._workspace, name, is_private)
            content = pull_content(
                proposal,
                state.policy,
                outputs,
                quoting=quoting,
                meaning=meaning_at_hand(self._workspace),
            )
            done[self._pulls.ensure(name, content, proposal, unedited=name in plan.proposals)] += 1
            state.journal.unsettle(tips[name])
        for verb in filter(None, done):
            self._workspace.notify(f"{verb} {plural(done[verb], 'pull request')}.")
        return {name: pull.url for name, pull in self._pulls.open().items()}

    def retract(
        self, names: Collection[str], withdrawn: Mapping[str, Withdrawal], *, asked: bool = False
    ) -> None:
        """Close pull requests and delete their branches; an edited one only if a person `asked`."""
        deletions, journal = {}, self._state.journal
        for name in names:
            branch = self._state.branches.get(name)
            there = branch and branch.fetched
            if self._pulls and (there or name in self._state.dismissals):
                comment = closing_comment(journal.shared_dismissal(name), withdrawn.get(name))
                self._pulls.close(name, comment)
            if there and (there.disposable or (asked and there.only_rules)):
                deletions[there.branch] = Move(None, there.tip)
                if not self._pulls and not there.landed and not journal.is_settled(there.tip):
                    journal.settle(there.tip, name)  # A forge closes its pull request for us.
        if deletions:
            self._remote.push_journal(journal)
            self._send(deletions)

    def push(self, tips: Mapping[str, str]) -> list[str]:
        """Push the proposals. Returns the ids of those that the remote now has at `tips`."""
        git, updates, current = self._workspace.git, {}, []
        for name, tip in tips.items():
            branch = self._state.branches.get(name)
            there = branch.fetched if branch else None
            if there and there.tip == tip:
                current.append(name)
            elif there and not there.disposable and not git.is_ancestor(there.tip, tip):
                self._workspace.notify(f"{there.branch} has other edits on the remote. Left alone.")
            elif self._carries_unpushed_commits(tip):
                base = self._workspace.base_branch
                self._workspace.notify(f"{PREFIX}{name} waits until you have pushed `{base}`.")
            else:
                updates[PREFIX + name] = Move(tip, there.tip if there else None)
                current.append(name)
        raced = self._send(updates)
        return [name for name in current if PREFIX + name not in raced]

    @cached_property
    def _local_base(self) -> str:
        return self._workspace.base()

    def _carries_unpushed_commits(self, tip: str) -> bool:
        git, local = self._workspace.git, self._local_base
        fork = None if local == self._state.base else git.merge_base(tip, local)
        return fork is not None and not git.is_ancestor(fork, self._state.base)

    def _send(self, updates: Mapping[str, Move]) -> Collection[str]:
        """Push, and return the branches that the remote refused."""
        refused = self._remote.push(updates)
        for branch, refusal in refused.items():
            if refusal.raced:
                self._workspace.notify(f"{branch} has just changed on the remote. Left alone.")
            elif updates[branch].new is None:
                self._workspace.notify(f"{branch} was not deleted. {refusal.message}")
            else:
                raise PolicyError(f"{branch} was not pushed. {refusal.message}")
        return refused
