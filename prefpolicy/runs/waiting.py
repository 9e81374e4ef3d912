"""How many rules wait for a review, quickly enough for an agent's start hook.

Reading the branches is slow, so the count is kept for as long as they and the rules stay the same.
"""

from pathlib import Path

from prefpolicy.git.local import ask
from prefpolicy.runs.notes import read_note, write_note

#: In the private folder: how many rules `max_open` held back in the last run, and its flags.
QUEUE_FILE = "queued.json"
COUNT_FILE = "open-proposals.json"
_OURS = ("refs/heads/prefpolicy/", "refs/remotes/*/prefpolicy/**")


def count_queued(private: Path) -> int:
    return int(read_note(private / QUEUE_FILE).get("count", 0))


def count_open(start: Path, private: Path) -> int:
    refs = ask(start, "for-each-ref", "--format=%(refname) %(objectname)", *_OURS)
    if "/prefpolicy/rule/" not in refs:
        return 0
    note = read_note(private / COUNT_FILE)
    if note.get("refs") == refs and note["last_change"] == ask(start, *note["question"]):
        return int(note["count"])
    from prefpolicy.git.commands import literal
    from prefpolicy.git.workspace import Workspace
    from prefpolicy.proposals.state import read_state
    from prefpolicy.runs.personal import to_review

    workspace = Workspace.find(start)
    bases = f"refs/heads/{workspace.base_branch}", workspace.tracking(workspace.base_branch)
    question = ["rev-list", "-1", "--ignore-missing", *bases, "--", literal(workspace.folder)]
    note = {"refs": refs, "question": question, "last_change": ask(start, *question)}
    count = len(to_review(workspace, read_state(workspace)))
    write_note(private / COUNT_FILE, note | {"count": count})
    return count
