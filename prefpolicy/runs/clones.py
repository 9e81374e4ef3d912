"""Which clones of other projects a personal policy delivers to.

The policy lists their checkouts, and each clone has a note that names the policy. Both must agree,
so a checkout that has gone is passed over, and so is another repository in its place.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from prefpolicy.readers.checkouts import common_folder, worktrees_of
from prefpolicy.runs.notes import read_note

#: In the policy's private folder: the `checkouts`, and the `agents` that get its global rules.
CLONES_FILE = "clones.json"
#: In a clone's private folder: the fields of `Served`.
SERVED_FILE = "served.json"


class Served(NamedTuple):
    #: The top of the policy's repository.
    policy: str = ""
    #: The name that the clone's project has in that policy.
    project: str = ""
    agents: Sequence[str] = ()
    checkouts: Sequence[str] = ()


def live_checkouts(top: Path) -> list[str]:
    """The checkout and the other worktrees of its repository. Empty if it has gone."""
    tops = worktrees_of(top) if (top / ".git").exists() else []
    return sorted({str(each.resolve()) for each in tops if (each / ".git").exists()})


def served_at(top: Path) -> Served:
    """The note of the checkout's clone. Its fields are empty if it has none."""
    note = read_note(common_folder(top) / "prefpolicy" / SERVED_FILE)
    return Served(**{name: note[name] for name in Served._fields if name in note})


def served_by(policy: Path, private: Path) -> dict[Path, Served]:
    """Each checkout that the policy delivers to. `private` is the policy's private folder."""
    listed = read_note(private / CLONES_FILE).get("checkouts", ())
    tops = sorted({Path(each) for top in listed for each in live_checkouts(Path(top))})
    return {top: note for top in tops if (note := served_at(top)).policy == str(policy)}
