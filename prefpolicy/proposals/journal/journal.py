"""The journal branch: the run log and the refusals. It shares no history with the base.

The branch is always safe to push. What is private goes to `Withheld` as it is written, and is put
back as it is read.
"""

import secrets
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from prefpolicy.errors import PolicyError
from prefpolicy.git.workspace import Workspace
from prefpolicy.policy.dismissal import (
    PRIVATE,
    PURGED,
    Dismissal,
    dismissed_as,
    dump_dismissal,
    is_hashed,
    parse_dismissal,
    private_name,
    purged_name,
)
from prefpolicy.proposals.commits import advance
from prefpolicy.proposals.journal.files import (
    DISMISSED,
    DROPPED,
    LOG,
    SETTLED,
    Files,
    log_of,
    merge,
    purges_in,
    removal,
    texts_in,
    without_purged,
)
from prefpolicy.proposals.journal.run_log import (
    LogLine,
    join_entries,
    log_entry,
    split_entries,
)
from prefpolicy.proposals.journal.upgrade import screened
from prefpolicy.proposals.journal.withheld import Withheld
from prefpolicy.proposals.plan.outgoing import hashed_dismissal

JOURNAL = "prefpolicy/journal"
#: Ends each commit's message. Commits without it are from before words were withheld.
_SCREENED = "Prefpolicy-Screened: "


class Journal:
    """Reads this clone's journal and the remote's as one. Hold `workspace.lock()` to write."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._git = workspace.git
        # Kept apart from the private folder, so that deleting the evidence keeps the decisions.
        self._withheld = Withheld(workspace.repository.common / "prefpolicy-journal")
        self.reload()

    def reload(self) -> None:
        refs = f"refs/heads/{JOURNAL}", self._workspace.tracking(JOURNAL)
        self.local, self.fetched = map(self._git.tip, refs)
        self._parents = [tip for tip in dict.fromkeys((self.local, self.fetched)) if tip]
        common = self._git.merge_base(*self._parents) if len(self._parents) == 2 else None
        if common in self._parents:
            self._parents.remove(common)
        sides = [self._read(tip) for tip in self._parents]
        self._first = sides[0] if sides else {}
        self._files = merge(self._read(common), *sides) if len(sides) == 2 else self._first
        if len(sides) == 2 and not common and purges_in(self._files):
            self._leave_purged_history(sides)

    def _read(self, commit: str | None) -> Files:
        if not commit:
            return {}
        files = self._workspace.once(("journal", commit), lambda: self._git.files(commit))
        return {path: content for path, content in files.items() if content is not None}

    def _leave_purged_history(self, sides: list[Files]) -> None:
        """Keep the entries of a side that lacks a purge, and drop its history of the words."""
        # A rule can be purged again, with more lines.
        purges = {p: max((s.get(p, b"") for s in sides), key=len) for p in purges_in(self._files)}
        ours, theirs = (without_purged({**side, **purges}) for side in sides)
        self._files = merge({LOG: ours.get(LOG, b"")}, ours, theirs)
        self._parents = [
            t for t, side in zip(self._parents, sides, strict=True) if purges_in(side) == purges
        ]
        self._first = self._read(next(iter(self._parents), None))

    def log(self) -> str:
        return self._withheld.reveal(log_of(self._files))

    def dismissed_files(self) -> dict[str, str]:
        return self._records(DISMISSED)

    def dismissals(self) -> dict[str, Dismissal]:
        return _parsed(self.dismissed_files())

    def shared_dismissal(self, proposal_id: str) -> Dismissal | None:
        """The dismissal as other clones see it. A private one has no reason."""
        texts = texts_in(self._files, DISMISSED)
        name = dismissed_as(texts, proposal_id)
        return replace(parse_dismissal(name, texts[name]), id=proposal_id) if name else None

    def dropped(self) -> dict[str, Dismissal]:
        """The rules that a run has seen dropped, with when and why."""
        return _parsed(self._records(DROPPED))

    def _records(self, folder: str) -> dict[str, str]:
        """The text of each file by its id, with the words that this clone has withheld."""
        texts = texts_in(self._files, folder).items()
        return dict(self._withheld.reveal_record(folder, name, text) for name, text in texts)

    def _record(self, folder: str, refusal: Dismissal, *, published: bool) -> dict[str, str | None]:
        text = dump_dismissal(refusal)
        shared = {f"{folder}{refusal.id}.yaml": text}
        return removal(folder, refusal.id) | (
            shared if published else self._withheld.hide_record(folder, refusal.id, text)
        )

    def remember_dropped(self, dropped: Iterable[Dismissal], published: Collection[str]) -> None:
        """Record dropped rules. Only the `published` ones, which the remote has had, keep words."""
        known, files = self.dropped(), dict[str, str | None]()
        for each in dropped:
            is_public = each.id in published
            is_current = each.id in known and known[each.id].when >= each.when
            is_newly_public = is_public and f"{DROPPED}{each.id}.yaml" not in self._files
            if (is_newly_public or not is_current) and not self._is_purged(each.id):
                files |= self._record(DROPPED, each, published=is_public)
        if files:
            self._write("Remember dropped rules", files)

    def is_settled(self, *names: object) -> bool:
        return any(f"{SETTLED}{name}" in self._files for name in names)

    def append(self, when: str, lines: Sequence[LogLine]) -> str:
        """Log a run. Returns its entry, with the private words."""
        entry = log_entry(when, (self._withheld.hide(each.tidied()) for each in lines))
        self._write("Log a run", {LOG: join_entries([*split_entries(log_of(self._files)), entry])})
        return self._withheld.reveal(entry)

    def dismiss(self, dismissal: Dismissal, *, published: bool, settles: int | None = None) -> None:
        files = self._record(DISMISSED, dismissal, published=published)
        if settles:
            files[f"{SETTLED}{settles}"] = f"{dismissal.id}\n"
        name = self._safe(dismissal.id) if published else private_name(dismissal.id)
        self._write(f"Dismiss {name}", files)

    def settle(self, name: object, proposal_id: str) -> None:
        """Note that this closed pull request is no dismissal."""
        self._write(f"Settle {self._safe(proposal_id)}", {f"{SETTLED}{name}": f"{proposal_id}\n"})

    def unsettle(self, commit: str) -> None:
        """Undo `settle` for a commit that has a pull request again, so that closing it counts."""
        if self.is_settled(commit):
            self._write("Offer a proposal again", {f"{SETTLED}{commit}": None})

    def undo(self, proposal_id: str) -> None:
        files = removal(DISMISSED, proposal_id)
        if is_hashed(proposal_id):
            files |= removal(DROPPED, proposal_id)
        self._write("Undo a dismissal", files)
        self._withheld.remove(DISMISSED + private_name(proposal_id))

    def restore(self, files: Mapping[str, str]) -> None:
        """Bring back dismissals, given as `dismissed_files` gives them."""
        records: dict[str, str] = {}
        for name, text in files.items():
            records |= self._withheld.hide_record(DISMISSED, name, text)
        if records:
            self._write("Import dismissals", records)

    def purge(self, refusal: Dismissal, words: Collection[str]) -> tuple[str, int]:
        """Start the journal again without this rule, and without the log lines that hold `words`.

        Returns the id under which it stays dismissed, and how many lines those were.
        """
        wanted = [each.casefold() for each in words]

        def has_words(line: str) -> bool:
            return any(each in line.casefold() for each in wanted)

        lines = [line for line in log_of(self._files).splitlines() if line.startswith("- ")]
        found = list(filter(has_words, lines))
        name = private_name(refusal.id).replace(PRIVATE, PURGED)
        kept = Dismissal(name, None, refusal.when, refusal.by, "Its words were purged.")
        hashes = tuple(sorted({*refusal.lines, *map(purged_name, found)}))
        marker = dump_dismissal(replace(kept, items=hashed_dismissal(refusal).items, lines=hashes))
        self._parents, self._first = [], {}
        self._write("Start again without purged words", {f"{DISMISSED}{name}.yaml": marker})
        for folder in (DISMISSED, DROPPED):
            self._withheld.remove(folder + name.replace(PURGED, PRIVATE))
        return name, len(found) + self._withheld.remove_lines(has_words)

    def _is_purged(self, rule_id: str) -> bool:
        return f"{DISMISSED}{purged_name(rule_id)}.yaml" in self._files

    def _safe(self, rule_id: str) -> str:
        """The id as a commit message may have it."""
        return purged_name(rule_id) if self._is_purged(rule_id) else rule_id

    def withhold_old_words(self) -> None:
        """Make what an earlier release wrote safe to push."""
        if self._git.remotes() and self._is_unscreened():
            self._write("Withhold private words", {})

    def catch_up(self) -> str | None:
        """Make the local branch hold what the remote's does. Returns its commit."""
        if len(self._parents) == 2 or self._files != self._first or self._is_unscreened():
            self._write("Merge the remote's journal", {})
        elif self._parents and self._parents != [self.local]:
            self._advance(self._parents[0])
        return self.local

    def _advance(self, commit: str) -> None:
        if self._workspace.repository.is_in_use(JOURNAL):
            advance(self._workspace, JOURNAL, commit)
        else:
            self._git.move(JOURNAL, commit, self.local)
        self.local = commit

    def _is_unscreened(self) -> bool:
        """Whether commits that the remote lacks may hold private words."""
        if self.local in (None, self.fetched):
            return False
        span = (self.local or "", "--not", *filter(None, [self.fetched]))
        unmarked = ("-1", "--invert-grep", f"--grep=^{_SCREENED}")
        return bool(self.local and self._git.text("rev-list", *unmarked, *span, "--"))

    def _leave_unscreened_history(self) -> None:
        if self._workspace.repository.is_in_use(JOURNAL):
            raise PolicyError(f"{JOURNAL} is checked out. Switch to another branch first.")
        tip = self.fetched
        follows = tip and any(self._git.is_ancestor(tip, each) for each in self._parents)
        self._parents = [tip] if tip and follows else []
        self._first = self._read(next(iter(self._parents), None))

    def _write(self, message: str, texts: Mapping[str, str | None]) -> None:
        files = {path: content for path, content in self._files.items() if path not in texts}
        files |= {path: text.encode() for path, text in texts.items() if text is not None}
        files = without_purged(files)
        # With no remote, an earlier release's commits can stay until there is one.
        if (self.local not in self._parents or self._git.remotes()) and self._is_unscreened():
            self._leave_unscreened_history()
            files = screened(files, self._read(self.fetched), self._withheld)
        paths = sorted({*files, *self._first})
        changed = {
            path: files.get(path) for path in paths if files.get(path) != self._first.get(path)
        }
        # Without the random value, two machines that log at once could make the very same commit.
        trailer = _SCREENED + secrets.token_hex(6)
        commit = self._git.commit(self._parents, changed, f"{message}\n\n{trailer}\n")
        self._advance(commit)
        self._parents, self._first, self._files = [commit], files, files


def _parsed(records: Mapping[str, str]) -> dict[str, Dismissal]:
    return {name: parse_dismissal(name, text) for name, text in records.items()}
