"""Keep pull requests in step with proposals, and read closed ones as dismissals."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from prefpolicy.apply.branches import read_proposal
from prefpolicy.apply.github.client import GitHub
from prefpolicy.apply.github.locate import Target, locate
from prefpolicy.apply.journal import Journal
from prefpolicy.apply.remote import Remote
from prefpolicy.apply.workspace import Workspace
from prefpolicy.plan.proposal import PREFIX
from prefpolicy.plan.pull import PullRequest
from prefpolicy.plan.pull_content import Content
from prefpolicy.policy.dismissal import Dismissal

#: Put in a body before we close it, so that no run takes that for a person's refusal.
_CLOSED_BY_US = "<!-- prefpolicy: closed, and not to be read as a dismissal -->"


def find_github(workspace: Workspace) -> Target:
    return locate(Remote(workspace).url(), os.environ)


@contextmanager
def open_pulls(workspace: Workspace, target: Target) -> Iterator["Pulls"]:
    with GitHub(target, notify=workspace.notify) as github:
        yield Pulls(workspace, github)


class Pulls:
    def __init__(self, workspace: Workspace, github: GitHub) -> None:
        self._workspace = workspace
        self._github = github
        found = sorted(github.pulls(PREFIX), key=lambda pull: (pull.state == "open", pull.number))
        #: For each proposal: its open pull request, else its latest.
        self._latest = {pull.branch.removeprefix(PREFIX): pull for pull in found}

    def open(self) -> dict[str, PullRequest]:
        return {name: pull for name, pull in self._latest.items() if pull.state == "open"}

    def record_refusals(self, journal: Journal) -> list[Dismissal]:
        """Write down each pull request that a person has closed since we last looked."""
        recorded = []
        for name, pull in self._latest.items():
            is_ours = _CLOSED_BY_US in pull.body
            if pull.state != "closed" or is_ours or journal.is_settled(pull.number, pull.head):
                continue
            dismissal = None if name in journal.dismissed_files() else self._refusal(name, pull)
            if dismissal:
                journal.dismiss(dismissal, settles=pull.number)
                recorded.append(dismissal)
            else:
                journal.settle(pull.number, name)
        return recorded

    def _refusal(self, name: str, pull: PullRequest) -> Dismissal | None:
        """None if the change reached the base some other way."""
        workspace, rule = self._workspace, None
        if name in workspace.policy().sources:
            return None
        if Remote(workspace).fetch_pull(pull.number, pull.head):
            proposal = read_proposal(workspace, name, pull.head, workspace.base())
            if proposal.landed:
                return None
            rule = proposal.added
        reason = self._github.last_human_comment(pull) or "Closed without a comment."
        return Dismissal(name, rule, when=pull.closed_at, reason=reason, url=pull.url)

    def ensure(self, name: str, content: Content, *, update: bool) -> PullRequest:
        """The open pull request, created if there is none and brought up to date if `update`."""
        pull = self.open().get(name)
        if pull is None:
            pull = self._github.create(PREFIX + name, self._workspace.base_branch, *content)
        elif update:
            pull = self._github.update(pull, title=content.title, body=content.body)
        elif _CLOSED_BY_US in pull.body:
            body = pull.body.replace(_CLOSED_BY_US, "")
            pull = self._github.update(pull, title=pull.title, body=body)
        self._github.ensure_label(pull)
        self._latest[name] = pull
        return pull

    def close(self, name: str, comment: str) -> None:
        if pull := self.open().get(name):
            self._github.comment(pull, comment)
            if _CLOSED_BY_US not in pull.body:
                body = f"{pull.body.rstrip()}\n\n{_CLOSED_BY_US}"
                self._github.update(pull, title=pull.title, body=body)
            self._github.close(pull)
            del self._latest[name]
