"""The journal branch: the run log and the dismissals. It shares no history with the base."""

import secrets
from collections.abc import Mapping
from functools import lru_cache

from prefpolicy.git.commands import Git
from prefpolicy.git.commits import advance
from prefpolicy.git.workspace import Workspace
from prefpolicy.plan.run_log import join_entries, merge_logs, split_entries
from prefpolicy.policy import yamlio
from prefpolicy.policy.dismissal import Dismissal, dump_dismissal, parse_dismissal

JOURNAL = "prefpolicy/journal"
_LOG = "log.md"
_DISMISSED = "dismissed/"
#: A file here names a closed pull request, by number or commit, that needs no further reading.
_SETTLED = "settled/"

Files = Mapping[str, bytes]


class Journal:
    """Reads this clone's journal and the remote's as one. Hold `workspace.lock()` to write."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._git = workspace.git
        self.reload()

    def reload(self) -> None:
        refs = f"refs/heads/{JOURNAL}", self._workspace.tracking(JOURNAL)
        listing = self._git.text("for-each-ref", "--format=%(refname) %(objectname)", *refs)
        tips = dict(line.rsplit(" ", 1) for line in listing.splitlines())
        self.local, self.fetched = map(tips.get, refs)
        self._parents = [tip for tip in dict.fromkeys((self.local, self.fetched)) if tip]
        common = self._git.merge_base(*self._parents) if len(self._parents) == 2 else None
        if common in self._parents:
            self._parents.remove(common)
        sides = [_read(self._git, tip) for tip in self._parents]
        self._first = sides[0] if sides else {}
        self._files = _merge(_read(self._git, common), *sides) if len(sides) == 2 else self._first

    def log(self) -> str:
        return yamlio.decode(self._files.get(_LOG, b""))

    def dismissed_files(self) -> dict[str, str]:
        return {
            path.removeprefix(_DISMISSED).removesuffix(".yaml"): yamlio.decode(content)
            for path, content in self._files.items()
            if path.startswith(_DISMISSED) and path.endswith(".yaml")
        }

    def dismissals(self) -> dict[str, Dismissal]:
        return {name: parse_dismissal(name, text) for name, text in self.dismissed_files().items()}

    def is_settled(self, *names: object) -> bool:
        return any(f"{_SETTLED}{name}" in self._files for name in names)

    def append(self, entry: str) -> None:
        log = join_entries([*split_entries(self.log()), entry])
        # Without the random trailer, two machines that log at once could make the very same commit.
        self._write(f"Log a run\n\nPrefpolicy-Run: {secrets.token_hex(6)}", {_LOG: log})

    def dismiss(self, dismissal: Dismissal, *, settles: int | None = None) -> None:
        files = {f"{_DISMISSED}{dismissal.id}.yaml": dump_dismissal(dismissal)}
        if settles:
            files[f"{_SETTLED}{settles}"] = f"{dismissal.id}\n"
        self._write(f"Dismiss {dismissal.id}", files)

    def settle(self, name: object, proposal_id: str) -> None:
        """Note that this closed pull request is no dismissal."""
        self._write(f"Settle {proposal_id}", {f"{_SETTLED}{name}": f"{proposal_id}\n"})

    def unsettle(self, commit: str) -> None:
        """This commit has an open pull request again, whose closing would be a dismissal."""
        if self.is_settled(commit):
            self._write("Offer a proposal again", {f"{_SETTLED}{commit}": None})

    def undo(self, proposal_id: str) -> None:
        self._write(f"Reopen {proposal_id}", {f"{_DISMISSED}{proposal_id}.yaml": None})

    def restore(self, files: Mapping[str, str]) -> None:
        """Bring back dismissals, given as `dismissed_files` gives them."""
        if files:
            paths = {f"{_DISMISSED}{name}.yaml": text for name, text in files.items()}
            self._write("Import dismissals", paths)

    def catch_up(self) -> str | None:
        """Make the local branch hold what the remote's does. Returns its commit."""
        if len(self._parents) == 2:
            self._write("Merge the remote's journal", {})
        elif self._parents and self._parents != [self.local]:
            self._advance(self._parents[0])
        return self.local

    def _advance(self, commit: str) -> None:
        if JOURNAL in self._workspace.branches_in_use():
            advance(self._workspace, JOURNAL, commit)
        else:
            self._git.move(JOURNAL, commit, self.local)
        self.local = commit

    def _write(self, message: str, texts: Mapping[str, str | None]) -> None:
        files = {path: content for path, content in self._files.items() if path not in texts}
        files |= {path: text.encode() for path, text in texts.items() if text is not None}
        paths = sorted({*files, *self._first})
        changed = {
            path: files.get(path) for path in paths if files.get(path) != self._first.get(path)
        }
        commit = self._git.commit(self._parents, changed, f"{message}\n")
        self._advance(commit)
        self._parents, self._first, self._files = [commit], files, files


@lru_cache(maxsize=3)
def _read(git: Git, commit: str | None) -> Files:
    files = git.files(commit) if commit else {}
    return {path: content for path, content in files.items() if content is not None}


def _merge(common: Files, ours: Files, theirs: Files) -> Files:
    """A change wins over no change. Where both changed, a dismissal wins over its undoing."""
    merged = {}
    for path in {*ours, *theirs}:
        old, one, other = common.get(path), ours.get(path), theirs.get(path)
        if path == _LOG:
            content: bytes | None = merge_logs(
                *(yamlio.decode(side or b"") for side in (old, one, other))
            ).encode()
        else:
            content = other if one == old else one if other == old else one or other
        if content is not None:
            merged[path] = content
    return merged
