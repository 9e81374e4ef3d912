"""The journal branch: the run log and the refusals. It shares no history with the base."""

import secrets
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import lru_cache

from prefpolicy.git.commands import Git
from prefpolicy.git.commits import advance
from prefpolicy.git.workspace import Workspace
from prefpolicy.plan.run_log import join_entries, merge_logs, split_entries
from prefpolicy.policy import yamlio
from prefpolicy.policy.dismissal import (
    PURGED,
    Dismissal,
    dump_dismissal,
    parse_dismissal,
    purged_name,
)

JOURNAL = "prefpolicy/journal"
_LOG = "log.md"
_DISMISSED = "dismissed/"
#: The base's history tells what was dropped too, but a squash can erase it there.
_DROPPED = "dropped/"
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
        if len(sides) == 2 and not common and _purges(self._files):
            self._leave_purged_history(sides)

    def _leave_purged_history(self, sides: list[Files]) -> None:
        """A side that lacks a purge still has the words. Its entries are kept, its history not."""
        # A rule can be purged again, with more lines.
        purges = {p: max((s.get(p, b"") for s in sides), key=len) for p in _purges(self._files)}
        ours, theirs = (_without_purged({**side, **purges}) for side in sides)
        self._files = _merge({_LOG: ours.get(_LOG, b"")}, ours, theirs)
        self._parents = [
            t for t, side in zip(self._parents, sides, strict=True) if _purges(side) == purges
        ]
        self._first = _read(self._git, next(iter(self._parents), None))

    def log(self) -> str:
        return yamlio.decode(self._files.get(_LOG, b""))

    def dismissed_files(self) -> dict[str, str]:
        return _texts(self._files, _DISMISSED)

    def dropped(self) -> dict[str, Dismissal]:
        """The rules that a run has seen dropped, with when and why."""
        return {
            name: parse_dismissal(name, text)
            for name, text in _texts(self._files, _DROPPED).items()
        }

    def remember_dropped(self, dropped: Iterable[Dismissal]) -> None:
        known = self.dropped()
        new = (each for each in dropped if each.id not in known or known[each.id].when < each.when)
        files = {
            f"{_DROPPED}{each.id}.yaml": dump_dismissal(each)
            for each in new
            if not self._is_purged(each.id)
        }
        if files:
            self._write("Remember dropped rules", files)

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
        self._write(f"Dismiss {self._safe(dismissal.id)}", files)

    def settle(self, name: object, proposal_id: str) -> None:
        """Note that this closed pull request is no dismissal."""
        self._write(f"Settle {self._safe(proposal_id)}", {f"{_SETTLED}{name}": f"{proposal_id}\n"})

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

    def purge(self, refusal: Dismissal, words: Collection[str]) -> tuple[str, int]:
        """Start the journal again without this rule, and without the log lines that hold `words`.

        Returns the id under which it stays dismissed, and how many lines those were.
        """
        wanted = [each.casefold() for each in words]
        lines = [line for line in self.log().splitlines() if line.startswith("- ")]
        found = [line for line in lines if any(each in line.casefold() for each in wanted)]
        name = refusal.id if refusal.id.startswith(PURGED) else purged_name(refusal.id)
        kept = Dismissal(name, None, refusal.when, refusal.by, "Its words were purged.")
        items = sorted(refusal.rule.cited) if refusal.rule else refusal.items
        hashes = sorted({*refusal.lines, *map(purged_name, found)})
        marker = dump_dismissal(replace(kept, items=tuple(items), lines=tuple(hashes)))
        self._parents, self._first = [], {}
        self._write("Start again without purged words", {f"{_DISMISSED}{name}.yaml": marker})
        return name, len(found)

    def _is_purged(self, rule_id: str) -> bool:
        return f"{_DISMISSED}{purged_name(rule_id)}.yaml" in self._files

    def _safe(self, rule_id: str) -> str:
        return purged_name(rule_id) if self._is_purged(rule_id) else rule_id

    def catch_up(self) -> str | None:
        """Make the local branch hold what the remote's does. Returns its commit."""
        if len(self._parents) == 2 or self._files != self._first:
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
        files = _without_purged(files)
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


def _texts(files: Files, folder: str) -> dict[str, str]:
    return {
        path.removeprefix(folder).removesuffix(".yaml"): yamlio.decode(content)
        for path, content in files.items()
        if path.startswith(folder) and path.endswith(".yaml")
    }


def _purges(files: Files) -> dict[str, bytes]:
    return {path: each for path, each in files.items() if path.startswith(_DISMISSED + PURGED)}


def _without_purged(files: Files) -> dict[str, bytes]:
    """`files` without the rules and the log lines whose hashes their purges hold."""
    purges = _texts(_purges(files), _DISMISSED)
    if not purges:
        return dict(files)
    gone = {*purges, *(h for n, text in purges.items() for h in parse_dismissal(n, text).lines)}

    def is_gone(line: str) -> bool:
        return any(purged_name(each) in gone for each in (line, *line.split()))

    kept = {}
    for path, content in files.items():
        if path == _LOG or path.startswith(_SETTLED):
            lines = yamlio.decode(content).split("\n")
            kept[path] = "\n".join(
                "- (purged)" if is_gone(each) else each for each in lines
            ).encode()
        elif not is_gone(path.rpartition("/")[2].removesuffix(".yaml")):
            kept[path] = content
    return kept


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
