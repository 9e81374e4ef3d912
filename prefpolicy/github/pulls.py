"""Keep pull requests in step with proposals, and read closed ones as dismissals."""

import datetime
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import TYPE_CHECKING

from prefpolicy.git.commands import literal
from prefpolicy.git.workspace import Workspace
from prefpolicy.github import stamp
from prefpolicy.github.content import PullText
from prefpolicy.github.locate import GitHubRepository, locate, parse_remote
from prefpolicy.policy.config import is_bot
from prefpolicy.policy.dismissal import Dismissal
from prefpolicy.proposals.branches import read_proposal
from prefpolicy.proposals.journal.journal import Journal
from prefpolicy.proposals.plan.proposal import PREFIX, Proposal
from prefpolicy.proposals.remote import Remote

if TYPE_CHECKING:
    from prefpolicy.github.client import GitHub, PullRequest


def find_github(workspace: Workspace, *, surely: bool = True) -> GitHubRepository:
    """Locate the remote by its URL after `insteadOf`, unless that gives a local path."""
    remote = Remote(workspace)
    written = remote.url()
    used = workspace.git.text("remote", "get-url", remote.name)
    url = used if used == written or parse_remote(used, {}) else written
    return locate(url, os.environ, surely=surely)


@contextmanager
def open_pulls(workspace: Workspace, target: GitHubRepository) -> Iterator["Pulls"]:
    """Call this before fetching, so that a pull request which shows as merged is in the base."""
    from prefpolicy.github.client import GitHub

    with GitHub(target, notify=workspace.notify) as github:
        yield Pulls(workspace, github)


class Pulls:
    def __init__(self, workspace: Workspace, github: "GitHub") -> None:
        self._workspace = workspace
        self._github = github
        found = github.pulls(PREFIX, earliest=self._policy_began)
        found.sort(key=lambda pull: (pull.state == "open", pull.number))
        #: For each proposal: its open pull request, else its latest.
        self._latest = {pull.branch.removeprefix(PREFIX): pull for pull in found}

    @cached_property
    def is_private(self) -> bool:
        return self._github.is_private()

    def open(self) -> "dict[str, PullRequest]":
        return {name: pull for name, pull in self._latest.items() if pull.state == "open"}

    def ensure(self, name: str, content: PullText, proposal: Proposal, *, unedited: bool) -> str:
        """Open a pull request if there is none. Update it only if its branch is `unedited`.

        Returns "Opened", "Updated" or nothing.
        """
        pull = before = self.open().get(name)
        if pull is None:
            first = stamp.stamped(content, proposal.change)
            pull = self._github.create(PREFIX + name, self._workspace.base_branch, *first)
        else:
            said = PullText(pull.title, stamp.without_private_examples(stamp.unmarked(pull.body)))
            if unedited:
                has_evidence = proposal.candidate is not None
                said = stamp.revised(said, content, proposal.change, has_evidence=has_evidence)
            pull = self._github.update(pull, title=said.title, body=said.body)
        self._github.ensure_label(pull)
        self._latest[name] = pull
        return "" if pull is before else "Updated" if before else "Opened"

    def close(self, name: str, comment: str) -> None:
        if pull := self.open().get(name):
            self._github.comment(pull, comment)
            self._github.update(pull, title=pull.title, body=stamp.marked_closed(pull.body))
            self._github.close(pull)
            del self._latest[name]

    def drop_withdrawn_copies(self) -> None:
        """Delete local branches that another machine has withdrawn, or we would push them again."""
        workspace = self._workspace
        for name, pull in self._latest.items():
            tip = pull.head
            if (
                pull.state == "closed"
                and stamp.is_closed_by_us(pull.body)
                and workspace.git.tip(f"refs/heads/{pull.branch}") == tip
                and not workspace.repository.is_in_use(pull.branch)
                and read_proposal(workspace, name, tip, workspace.base()).unedited
            ):
                workspace.git.move(pull.branch, None, tip)

    def record_refusals(self, journal: Journal, only: str | None = None) -> list[Dismissal]:
        """Write down each pull request that a maintainer has closed since we last looked."""
        recorded = []
        for name, pull in self._latest.items():
            if pull.state != "closed" or only not in (None, name):
                continue
            if stamp.is_closed_by_us(pull.body) or journal.is_settled(pull.number, pull.head):
                continue
            dismissal = None if name in journal.dismissed_files() else self._refusal(name, pull)
            if dismissal:
                journal.dismiss(dismissal, published=True, settles=pull.number)
                recorded.append(dismissal)
            else:
                journal.settle(pull.number, name)
        return recorded

    def _refusal(self, name: str, pull: "PullRequest") -> Dismissal | None:
        """The dismissal for a closed pull request. None if it landed or no maintainer closed it."""
        workspace, rule = self._workspace, None
        if name in workspace.policy().sources:
            return None
        head = pull.head or workspace.git.resolve(workspace.tracking(pull.branch))
        if head and Remote(workspace).fetch_commit(head):
            proposal = read_proposal(workspace, name, head, workspace.base())
            if proposal.landed:
                return None
            rule = proposal.added
        known_bot = partial(is_bot, bots=workspace.config.bots, people=workspace.config.reviewers)
        if not (reason := self._github.refusal(pull, known_bot)):
            workspace.notify(
                f"{pull.url} was closed by a bot or with its branch, which is no dismissal."
            )
            return None
        return Dismissal(name, rule, when=pull.closed_at, reason=reason, url=pull.url)

    def _policy_began(self) -> str:
        """The date of the config's first commit, less a week for wrong clocks. May be empty."""
        workspace = self._workspace
        Remote(workspace).complete()
        options = ("--no-show-signature", "--no-follow", "--diff-filter=A", "--format=%ct")
        config = literal(workspace.config_path)
        times = workspace.git.text("log", *options, workspace.base(), "--", config).split()
        if not times:
            return ""
        began = datetime.datetime.fromtimestamp(min(map(int, times)), datetime.UTC)
        return f"{began - datetime.timedelta(weeks=1):%Y-%m-%d}"
