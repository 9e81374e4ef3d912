"""When each active rule reached the base branch."""

import datetime
import re
from collections.abc import Iterable, Iterator

from prefpolicy.clock import timestamp
from prefpolicy.git.workspace import Workspace

#: The reflog entries of `accept`, and of `git merge` with a proposal.
_PROMOTION = re.compile(
    r"prefpolicy|merge (?:[0-9a-f]{7,}|\S*prefpolicy/rule/(?P<id>\S+)): Fast-forward"
)


def arrivals(workspace: Workspace, base: str, rule_ids: Iterable[str]) -> dict[str, str]:
    """By id, as `Event.ts`. A fast-forward makes no commit, so only the reflog has its time."""
    history = workspace.history(base)
    promotions = list(_promotions(workspace))
    times = {}
    for rule_id in rule_ids:
        if added := history.arrival(rule_id):
            moves = (
                when
                for commit, named, when in promotions
                if commit == added.commit or (named == rule_id and when >= added.when)
            )
            times[rule_id] = min(moves, default=added.when)
    return times


def _promotions(workspace: Workspace) -> Iterator[tuple[str, str | None, str]]:
    """The commit, the proposal if it is named, and the time of each one made in this clone."""
    ref = f"refs/heads/{workspace.base_branch}"
    if not workspace.git.resolve(ref):
        return
    form = ("--no-show-signature", "--date=unix", "--format=%H %gd %gs")
    for line in workspace.git.text("log", "--walk-reflogs", *form, ref, "--").split("\n"):
        entry = re.fullmatch(r"(\w+) \S+@\{(\d+)\} (.*)", line)
        if entry and (promotion := _PROMOTION.match(entry[3])):
            moment = datetime.datetime.fromtimestamp(int(entry[2]), datetime.UTC)
            yield entry[1], promotion["id"], timestamp(moment)
