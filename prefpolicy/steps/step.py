"""Turn an agent's calls into steps: simple commands and edits, each within a worktree."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from prefpolicy.readers.calls.call import Call
from prefpolicy.readers.checkouts import has_branch, main_checkout, top_of
from prefpolicy.steps.shell import Action, actions_in, is_computed, joined

#: Where agents keep the worktrees that they make. Most have been removed by the time of a replay.
_NESTED_WORKTREE = re.compile(r"(?:\.\w+/|\.)worktrees/[^/]+")


class Step(NamedTuple):
    #: `run`, `edit` or `stage`, or the kind of a call that is no tool's.
    kind: str
    #: A simple command, or a path from the top of the worktree.
    text: str
    call: Call
    #: The top of its worktree. Empty for a step that bears on all of them.
    worktree: str = ""
    #: Empty if it is not known.
    branch: str = ""
    #: As `Action.spellings`.
    spellings: tuple[str, ...] = ()


def steps_of(calls: Iterable[Call], folder: str) -> Iterator[Step]:
    """The steps within the repository that holds `folder`, in any of its worktrees."""
    worktrees, branches = _Worktrees(folder), dict[str, str]()
    first, _ = worktrees.locate(joined(folder, ""))
    for call in calls:
        if call.kind in ("stop", "unseen"):
            yield Step(call.kind, "", call)
            continue
        start = joined(folder, call.folder)
        # Claude Code goes on naming the first worktree's branch after it has gone to another.
        if call.branch and worktrees.locate(start)[0] == first:
            branches[first] = call.branch
        is_edit = call.kind == "edit"
        for action in (
            [Action("edit", call.text, start)] if is_edit else actions_in(call.text, start)
        ):
            is_path = action.kind in ("edit", "stage")
            top, path = worktrees.locate(joined(action.folder, action.text if is_path else ""))
            if action.kind in ("switch", "checkout"):
                if action.kind == "switch" or not _is_file(action, top):
                    branches[top] = action.text
            elif top and not (is_path and (is_computed(action.text) or path.startswith(".git/"))):
                text = path if is_path else action.text
                yield Step(action.kind, text, call, top, branches.get(top, ""), action.spellings)


def _is_file(checkout: Action, top: str) -> bool:
    """Whether `git checkout` names a file. Both may have gone by the time of a replay."""
    with suppress(OSError, ValueError):
        if top and has_branch(Path(top), checkout.text):
            return False
        if Path(checkout.folder, checkout.text).exists():
            return True
    return bool(re.search(r"\.[A-Za-z]*\Z|/\Z|\*", checkout.text))


class _Worktrees:
    """The worktrees of one repository. If that is not on this machine, `folder` is its top."""

    def __init__(self, folder: str) -> None:
        self._located: dict[str, tuple[str, str]] = {}
        self._top, self._main = joined(folder, ""), None
        with suppress(OSError, ValueError, RuntimeError):
            if top := top_of(Path(folder)):
                self._top, self._main = top.as_posix(), main_checkout(top)

    def locate(self, path: str) -> tuple[str, str]:
        """The top of the worktree that holds `path`, and the rest. Both are empty outside them."""
        if path not in self._located:
            self._located[path] = self._search(path)
        return self._located[path]

    def _search(self, path: str) -> tuple[str, str]:
        top = self._top
        with suppress(OSError, ValueError, RuntimeError):
            if self._main and (found := top_of(real := Path(path).expanduser().resolve())):
                if main_checkout(found) != self._main:
                    return "", ""
                top, path = found.as_posix(), real.as_posix()
        if not f"{path}/".startswith(f"{top}/"):
            return "", ""
        if nested := _NESTED_WORKTREE.match(path, len(top) + 1):
            top = path[: nested.end()]
        return top, path[len(top) + 1 :]
