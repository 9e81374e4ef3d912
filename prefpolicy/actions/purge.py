"""`purge`: take a refused rule's words out of the journal's history, here and on the remote."""

from collections.abc import Sequence
from typing import NamedTuple

from prefpolicy.clock import now
from prefpolicy.errors import InputError
from prefpolicy.git.workspace import Workspace
from prefpolicy.policy.dismissal import Dismissal, dismissed_as
from prefpolicy.proposals.journal.journal import JOURNAL
from prefpolicy.proposals.journal.run_log import topic_of
from prefpolicy.proposals.plan.proposal import PREFIX, find_id
from prefpolicy.proposals.remote import Remote
from prefpolicy.proposals.state import state_for_writing
from prefpolicy.runs.notes import read_note, write_note

_UNFINISHED = "purging.json"


class Purged(NamedTuple):
    #: The id under which the dismissal is kept.
    id: str
    log_lines: int
    pushed: bool
    #: Where the words may still be, in a sentence each.
    left: list[str]


def purge(workspace: Workspace, given: str, texts: Sequence[str]) -> Purged:
    """`texts` are more words whose log lines must go, such as an earlier wording."""
    git, remote = workspace.git, Remote(workspace)
    with workspace.lock():
        if JOURNAL in workspace.branches_in_use():
            raise InputError(f"{JOURNAL} is checked out. Switch to another branch first.")
        if git.resolve(workspace.tracking(JOURNAL)):
            remote.fetch()
        state = state_for_writing(workspace)
        journal = state.journal
        refused = journal.dropped() | dict(state.dismissals)
        # The journal forgets the id first, so a run that was cut short could not find it again.
        unfinished = workspace.private / _UNFINISHED
        earlier = read_note(unfinished)
        begun = earlier.get("id")
        name = find_id(given, {*refused, *filter(None, [begun])}) or given
        key = name if name in refused else dismissed_as(refused, name)
        if not key and f"- withdrew: {given} (" in journal.log() and given not in state.branches:
            if not texts:
                raise InputError(
                    f"{given} was withdrawn, so its wording is no longer known. Find it with "
                    "`prefpolicy history --runs`, and give it with --text."
                )
            key, refused = given, {given: Dismissal(given, when=now())}
        if not key or name in state.policy.sources:
            raise InputError(
                f"{given!r} is not dismissed or dropped. Run `prefpolicy dismiss {given}` first."
            )
        rule = refused[key].rule
        words = [name, *texts, *([topic_of(rule.text).rstrip(".")] if rule and rule.text else [])]
        words += earlier["words"] if name == begun else []
        write_note(unfinished, {"id": name, "words": words})
        kept, count = journal.purge(refused[key], [each for each in words if each.strip()])
        if journal.fetched:
            remote.push_journal(journal)
        # The old commits stay on this disk only until git next collects its garbage.
        for ref in filter(git.resolve, (f"refs/heads/{JOURNAL}", workspace.tracking(JOURNAL))):
            git.call("reflog", "expire", "--expire=all", ref, ok=(0, 1, 255))
    left = []
    if name in state.branches:
        left.append(f"The branch {PREFIX}{name} still has them. Delete it, here and on the remote.")
    if name in workspace.history(state.base).latest():
        left.append(f"The history of `{workspace.base_branch}` has them, and is never rewritten.")
    if journal.fetched:
        left.append("A pull request keeps them until the forge's support deletes it.")
    unfinished.unlink(missing_ok=True)
    return Purged(kept, count, bool(journal.fetched), left)
