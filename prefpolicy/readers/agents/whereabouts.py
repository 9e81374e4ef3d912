"""Whether a conversation was held in this repository. Only `--everywhere` takes the others."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from prefpolicy.readers.source import Source

ELSEWHERE = (
    "Left out conversations from other or unknown folders, or from before this repository began. "
    "--everywhere takes them too."
)


class Place(NamedTuple):
    project: str
    elsewhere: bool


def place_of(
    source: "Source",
    agent: str,
    folder: str,
    remote: str = "",
    *,
    is_shared: bool = False,
    ended: float = 0,
) -> Place | None:
    """None if the conversation is not wanted.

    `remote` is the repository's URL, if the log has it. Where the file `is_shared` by all
    conversations, `ended` is the time of this one's last message.
    """
    projects = source.options.projects
    if not projects.own or not agent:  # A plain list of messages has no place.
        is_here = True
    elif projects.is_own(folder, remote):
        is_here = bool(remote) or not projects.is_before_own(ended or source.last_written)
    else:
        # A copy that someone picked out counts, unless it is known to be another repository's.
        is_picked = not (is_shared or source.is_agents_own)
        is_here = is_picked and not projects.is_repository(folder, remote)
    if source.options.only_own and not is_here:
        source.notify(ELSEWHERE)
        return None
    return Place(projects.name(folder, remote), not is_here)
