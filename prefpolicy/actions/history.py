"""What happened to each entry, from the base's commits and the journal's dismissals."""

from dataclasses import dataclass

from prefpolicy.errors import InputError
from prefpolicy.git.workspace import Workspace
from prefpolicy.policy.keys import full_key
from prefpolicy.policy.match import fold
from prefpolicy.policy.rule import Rule
from prefpolicy.proposals.journal.journal import Journal
from prefpolicy.proposals.journal.run_log import split_entries
from prefpolicy.proposals.plan.proposal import find_id
from prefpolicy.proposals.remote import Remote


@dataclass(frozen=True)
class HistoryEntry:
    id: str
    #: added, changed, removed or dismissed.
    change: str
    when: str
    author: str
    reason: str
    #: The entry afterwards; for a removal, before. None if its file cannot be read.
    rule: Rule | None
    commit: str | None = None


def timeline(workspace: Workspace, given: str | None = None) -> list[HistoryEntry]:
    """Newest first. `given` is an id, a prefix of one or a setting's key."""
    Remote(workspace).require_complete()
    base = workspace.base()
    workspace.policy(base)  # Refuses a newer format.
    history = workspace.history(base)
    commits = [
        HistoryEntry(
            each.id,
            each.change,
            each.when,
            each.author,
            each.why,
            history.rule_at(each),
            each.commit,
        )
        for each in reversed(history.revisions)
    ]
    dismissals = [
        HistoryEntry(each.id, "dismissed", each.when, each.by, each.reason, each.rule)
        for each in Journal(workspace).dismissals().values()
    ]
    everything = _interleaved(commits, dismissals)
    if given is None:
        return everything
    key = fold(full_key(given, (each.rule for each in everything if each.rule)))
    keyed = {each.id for each in everything if each.rule and fold(each.rule.key or "") == key}
    names = keyed if given and keyed else {find_id(given, {each.id for each in everything})}
    if None in names:
        raise InputError(
            f"No entry has ever had the id or key {given!r}. See `prefpolicy history`."
        )
    return [each for each in everything if each.id in names]


def _interleaved(commits: list[HistoryEntry], dismissals: list[HistoryEntry]) -> list[HistoryEntry]:
    """Commits keep git's order, whatever their clocks said."""
    merged = list(commits)
    for dismissal in dismissals:
        older = (at for at, each in enumerate(merged) if each.when <= dismissal.when)
        merged.insert(next(older, len(merged)), dismissal)
    return merged


def run_log(workspace: Workspace) -> list[str]:
    """The entries, oldest first."""
    Remote(workspace).require_complete()
    return split_entries(Journal(workspace).log())
