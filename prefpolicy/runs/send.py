"""Send one proposal as a pull request, once the person has seen all that will go."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from prefpolicy.errors import PolicyError
from prefpolicy.git.commands import PLAIN_DIFF
from prefpolicy.git.workspace import Workspace
from prefpolicy.github.content import PullText, pull_content
from prefpolicy.github.pulls import Pulls
from prefpolicy.outputs.delivery import Delivery
from prefpolicy.proposals.journal.journal import Journal
from prefpolicy.proposals.near import meaning_at_hand
from prefpolicy.proposals.plan.outgoing import Quoting, quote_id, quotes_to_choose
from prefpolicy.proposals.plan.proposal import Proposal
from prefpolicy.proposals.rebuild import put_in_place, rebuilt
from prefpolicy.proposals.remote import Remote
from prefpolicy.proposals.state import not_open_error, read_state
from prefpolicy.runs.notes import read_note, write_note
from prefpolicy.runs.planning import stored_candidates
from prefpolicy.runs.publish import QUOTES_FILE, Publisher
from prefpolicy.runs.usage import stored_usage
from prefpolicy.store.item import Item


@dataclass(frozen=True)
class PullRequestDraft:
    """Everything that the remote and the forge would get."""

    proposal: Proposal
    #: The commit's author, message and changes.
    commit: str
    content: PullText
    quoting: Quoting


class PullRequestSender:
    """Drafts the pull request and then sends it. No lock is held while the person reads."""

    def __init__(self, workspace: Workspace, pulls: Pulls, name: str) -> None:
        self._workspace, self._pulls = workspace, pulls
        if pull := pulls.open().get(name):
            raise PolicyError(f"It has a pull request already: {pull.url}")
        with workspace.lock():
            Remote(workspace).fetch()
            pulls.record_refusals(Journal(workspace), only=name)
            self._state = read_state(workspace, publishing=True)
        if name not in self._state.proposals:
            raise not_open_error(name, self._state)
        self._proposal = self._state.proposals[name]
        self._candidate = stored_candidates(workspace, self._state).get(name)

    def quotes(self) -> list[Item]:
        return quotes_to_choose(self._candidate) if self._candidate else []

    def draft(self, quotes: Collection[Item], **edits: str) -> PullRequestDraft:
        workspace, state, proposal = self._workspace, self._state, self._proposal
        if proposal.id not in state.published:
            proposal = rebuilt(workspace, state, proposal, stored_usage(workspace), **edits)
        elif edits:
            raise PolicyError(f"{proposal.branch} is on the remote already. Reword it there.")
        if self._candidate and proposal.rule:
            # Warnings quote the wording that was mined.
            warnings = self._candidate.warnings if proposal.unedited else ()
            candidate = replace(self._candidate, rule=proposal.rule, warnings=warnings)
            proposal = replace(proposal, candidate=candidate)
        quoting = Quoting(
            quote_evidence=workspace.config.quote_evidence and proposal.unedited,
            is_private=self._pulls.is_private,
            chosen=[quote_id(each) for each in quotes],
        )
        outputs = Delivery.at(workspace, state.base).open().values()
        content = pull_content(
            proposal, state.policy, outputs, quoting=quoting, meaning=meaning_at_hand(workspace)
        )
        form = ("--patch", "--unified=0", "--no-show-signature", "--format=Author: %an <%ae>%n%n%B")
        span = (proposal.tip, "--not", state.base, "--")
        commit = workspace.git.text("log", *form, *PLAIN_DIFF, *span)
        return PullRequestDraft(proposal, commit, content, quoting)

    def send(self, draft: PullRequestDraft) -> str:
        """Returns the pull request's URL."""
        workspace, new = self._workspace, draft.proposal
        with workspace.lock():
            if new.tip != self._proposal.tip:
                put_in_place(workspace, self._state, self._proposal, new)
            path = workspace.private / QUOTES_FILE
            write_note(path, read_note(path) | {new.id: draft.quoting.chosen})
            state = read_state(workspace, publishing=True)
            if not Publisher(workspace, state, self._pulls).push({new.id: new.tip}):
                raise PolicyError("No pull request was opened.")
            self._pulls.ensure(new.id, draft.content, new, unedited=True)
            state.journal.unsettle(new.tip)
        return self._pulls.open()[new.id].url
