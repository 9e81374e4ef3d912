"""The enforced rules, as the hook before a tool call has them.

Reading the policy takes longer than a tool call may wait. So the hook has a copy of the merged
rules, which it compares with git at a session's start and before it turns anything back.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from prefpolicy.policy.steps import Ban, Steps
from prefpolicy.readers.checkouts import common_folder, top_of
from prefpolicy.readers.json_fields import Record
from prefpolicy.runs.faults import noting_faults
from prefpolicy.runs.notes import read_note, write_note

if TYPE_CHECKING:
    from prefpolicy.git.workspace import Workspace

#: In the private folder. While this file is absent, the hook's shell starts no Python.
SWITCH_FILE = "enforcing"
_RULES_FILE = "enforced.json"
#: Prints the id of each tree that is named, and passes over a missing one.
_LIST_TREES = ("rev-list", "--objects", "--filter=tree:0", "--ignore-missing")


class EnforcedRule(NamedTuple):
    id: str
    sentence: str
    #: `deny`, `ask` or `remind`.
    how: str
    check: Steps | Ban


def answer_to(start: Path, event: Record) -> Record | None:
    """What the hook prints for a tool call or the end of a turn. None lets it through."""
    top = top_of(start.absolute())
    if not top or not ((private := common_folder(top) / "prefpolicy") / SWITCH_FILE).exists():
        return None
    with noting_faults(private):
        from prefpolicy.runs.reminders import answer_for, breaches

        note = read_note(private / _RULES_FILE)
        found = breaches(_rules(note), event, top)
        if (found or not note) and renew(start, private):
            found = breaches(_rules(read_note(private / _RULES_FILE)), event, top)
        return answer_for(found, event, private)
    return None


def _rules(note: Record) -> list[EnforcedRule]:
    return [
        EnforcedRule(name, sentence, how, (Steps if "must" in check else Ban).from_dict(check))
        for name, sentence, how, check in note.get("rules", ())
    ]


def renew(start: Path, private: Path) -> bool:
    """Copy the rules again if the base has moved unseen by the git hooks, and say if it had."""
    from prefpolicy.git.local import ask

    note = read_note(private / _RULES_FILE)
    if note and note["trees"] == ask(start, *_LIST_TREES, *note["names"]):
        return False
    from prefpolicy.git.workspace import Workspace

    copy_rules(Workspace.find(start))
    return True


def copy_rules(workspace: "Workspace") -> None:
    """Only a clone in which `init` has run enforces anything."""
    from prefpolicy.git.local import BASE_SETTING, ask

    if not workspace.git.setting(BASE_SETTING, local=True):
        return
    private, base = workspace.make_private(), workspace.base_branch
    names = [
        f"{ref}:{workspace.folder}" for ref in (f"refs/heads/{base}", workspace.tracking(base))
    ]
    trees = ask(workspace.repository.top, *_LIST_TREES, *names)
    rules = list(_enforced(workspace)) if trees else []
    note = {"names": names, "trees": trees, "rules": rules}
    if note != read_note(private / _RULES_FILE):
        write_note(private / _RULES_FILE, note)
    if rules:
        (private / SWITCH_FILE).touch()
    else:
        (private / SWITCH_FILE).unlink(missing_ok=True)


def _enforced(workspace: "Workspace") -> Iterator[list[Any]]:
    from prefpolicy.policy.checkable import check_of
    from prefpolicy.policy.precedence import select
    from prefpolicy.runs.logs import own_project

    rules = workspace.policy().rules
    if not any(rule.enforced for rule in rules):
        return
    for rule in select(rules, own_project(workspace)).in_force:
        if rule.enforced and (check := check_of(rule)):
            how = "remind" if rule.steps else "deny" if rule.enforced is True else rule.enforced
            yield [rule.id, rule.sentence, how, check.as_dict()]
