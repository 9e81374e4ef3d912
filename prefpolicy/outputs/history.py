"""A committed output's earlier versions, which tell `read_edits` what its block held before."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from prefpolicy.errors import PolicyError
from prefpolicy.git.commands import literal
from prefpolicy.git.workspace import Workspace
from prefpolicy.outputs.committed import CommittedFile
from prefpolicy.outputs.edits import Edit, read_edits, unedited
from prefpolicy.outputs.formats.base import FormatError, OutputEntry, identities
from prefpolicy.outputs.formats.escaping import unescape
from prefpolicy.outputs.formats.slotted import SlotBlock
from prefpolicy.policy.config import CommittedOutput
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.rule import Rule


class _Commit(NamedTuple):
    #: The nearest earlier commits that changed the output or a rule.
    parents: Sequence[str]
    message: str = ""

    def quotes(self, words: str) -> bool:
        return unescape(words) in " ".join(self.message.split())


class OutputHistory:
    """The history that leads to `tips`: one commit, or both sides of an unfinished merge."""

    def __init__(self, workspace: Workspace, output: CommittedOutput, tips: Sequence[str]) -> None:
        self._workspace, self._output, self._tips = workspace, output, tips
        self._log = cache(self._read_log)
        self._file = cache(self._read_file)
        self._policy = cache(self._read_policy)
        self._edits: dict[str, list[Edit]] = {}

    def blocks(self) -> Iterator[SlotBlock]:
        """The versions of the block, newest first."""
        return (file.block for commit in self._log(self._tips[0]) if (file := self._file(commit)))

    def edits(self, file: CommittedFile, policy: Policy) -> list[Edit]:
        """What has happened to each line of `file`, which is in a commit on top of the tips."""
        wanted = file.wanted(policy.rules)
        if not file.strays(wanted):
            return unedited(file.block.entries(), wanted)
        parents = [commit for tip in self._tips for commit in list(self._log(tip))[:1]]
        for commit in reversed(self._commits_to_read(parents)):
            self._edits[commit] = self._edits_at(commit)
        return self._compare(file, policy, _Commit(parents))

    def _commits_to_read(self, parents: Sequence[str]) -> list[str]:
        """Newest first, back to the commits in which every line said what a rule file did."""
        needed, commits = set(parents), []
        for commit, (earlier, _) in self._commits.items():
            if commit in needed and commit not in self._edits:
                commits.append(commit)
                if self._unedited_at(commit) is None:
                    needed.update(earlier)
        return commits

    def _unedited_at(self, commit: str) -> list[Edit] | None:
        """The commit's lines, unless one of them differs from the rule files beside it."""
        if not (file := self._file(commit)):
            return []
        entries, owners = file.block.entries(), file.owners(self._policy(commit).rules)
        return unedited(entries, owners) if identities(entries) <= owners.keys() else None

    def _edits_at(self, commit: str) -> list[Edit]:
        file, edits = self._file(commit), self._unedited_at(commit)
        if file and edits is None:
            return self._compare(file, self._policy(commit), self._commits[commit])
        return edits or []

    def _compare(self, file: CommittedFile, policy: Policy, commit: _Commit) -> list[Edit]:
        entries, past = file.block.entries(), file.owners([*self._past_rules, *policy.rules])
        # Conflict markers and the comments that hold a slot are never a person's words.
        before = unedited((entry for entry in entries if not entry.typed), past)
        if not file.block.has_anchors:
            # A block that is yet to get slots has rules' lines only in the rules' own words.
            entries = [entry._replace(slot=None) for entry in entries]
            return read_edits(entries, before, file.wanted(policy.rules), past)

        before = [*self._inherited(entries, commit), *before]
        owners = file.owners(policy.rules)
        if identities(entries) <= identities(edit.entry for edit in before) | owners.keys():
            # Most commits bring no line to trace. This avoids parsing their hand-written part.
            return read_edits(entries, before, owners, past)

        lost = self._lost(entries, policy, commit)
        if proposed := self._proposed(file, policy, commit, before):
            lost = [*(each for each in lost if each.entry.slot != proposed.entry.slot), proposed]
        has_conflict = any(line.is_conflict_marker for _, line in file.block.lines())

        def is_unused(slot: int) -> bool:
            is_shared = any(line.key in past for line in file.block.slots[slot])
            return not has_conflict and not is_shared and self._was_always_empty(slot, commit)

        current = file.owners(list(file.wanted(policy.rules).values()))
        edits = read_edits(entries, [*lost, *before], current, past, is_unused)
        return [edit for edit in edits if edit.kind != "removed"]

    def _inherited(self, entries: Sequence[OutputEntry], commit: _Commit) -> list[Edit]:
        """The lines that a parent has too. The first parent's come last, and so take precedence."""
        edits = (edit for parent in reversed(commit.parents) for edit in self._edits[parent])
        present = identities(entries)
        return [edit for edit in edits if edit.entry.identity in present]

    def _lost(self, entries: Sequence[OutputEntry], policy: Policy, commit: _Commit) -> list[Edit]:
        """The first parent's lines that have gone, and that a new line may be a rewording of."""
        if not commit.parents:
            return []
        parent, present = commit.parents[0], identities(entries)
        # If this commit drops a rule, what comes into its slot may be the next rule's line.
        dropped = self._policy(parent).sources.keys() - policy.sources.keys()
        return [
            edit
            for edit in self._edits[parent]
            if edit.entry.typed
            and edit.entry.identity not in present
            and not (edit.rule and edit.rule.id in dropped)
        ]

    def _proposed(
        self, file: CommittedFile, policy: Policy, commit: _Commit, inherited: Sequence[Edit]
    ) -> Edit | None:
        """The line as it was proposed, for a squash in which a rule and its line differ.

        A squash hides which of the two a reviewer changed, but its message quotes the proposal.
        """
        if not commit.parents:
            return None
        earlier = file.owners(self._policy(commit.parents[0]).rules)
        with_line = {edit.rule.id for edit in inherited if edit.rule}
        missing = file.missing(file.wanted(policy.rules))
        rules = [one for one in missing if file.key(one) not in earlier and one.id not in with_line]
        known = identities(edit.entry for edit in inherited) | file.owners(policy.rules).keys()
        lines = [entry for entry in file.block.entries() if entry.identity not in known]
        if len(rules) != 1 or len(lines) != 1:
            return None
        [rule], [line] = rules, lines
        if commit.quotes(rule.sentence) == commit.quotes(line.text):
            return None
        words = line.text if commit.quotes(line.text) else file.words(rule)
        return Edit("kept", line._replace(text=words), rule)

    def _was_always_empty(self, slot: int, commit: _Commit) -> bool:
        """Whether all of the history before `commit` is here, and shows no line in the slot."""
        parent = self._file(commit.parents[0]) if commit.parents else None
        if not parent or not parent.block.has_anchors or self._workspace.repository.is_shallow():
            return False
        files = (self._file(each) for parent in commit.parents for each in self._log(parent))
        return not any(f.block.has_anchors and f.block.slots.get(slot) for f in files if f)

    @cached_property
    def _past_rules(self) -> list[Rule]:
        return [rule for tip in self._tips for rule in self._workspace.history(tip).rules]

    @cached_property
    def _commits(self) -> dict[str, _Commit]:
        return self._log(*self._tips)

    def _read_log(self, *tips: str) -> dict[str, _Commit]:
        """The commits that changed the output or a rule. Each comes before its parents."""
        plain = ("--no-show-signature", "--no-notes", "--no-follow", "--encoding=UTF-8", "-z")
        form = ("--parents", "--topo-order", "--format=%H %P%n%B")
        paths = map(literal, (self._output.path, self._workspace.rules_folder))
        commits = {}
        for record in self._workspace.git.fields("log", *plain, *form, *tips, "--", *paths):
            ids, _, message = record.partition("\n")
            commit, *parents = ids.split()
            commits[commit] = _Commit(parents, message)
        return commits

    def _read_policy(self, commit: str) -> Policy:
        folder = self._workspace.folder
        return Policy.in_folder(folder, self._workspace.git.files(commit, folder))

    def _read_file(self, commit: str) -> CommittedFile | None:
        name = f"{commit}:{self._output.path}"
        return _parsed(self._output, self._workspace.git.blobs([name]).get(name, b""))


@lru_cache(maxsize=256)
def _parsed(output: CommittedOutput, content: bytes) -> CommittedFile | None:
    """The result is shared, so callers must not change it."""
    with suppress(PolicyError, FormatError):
        return CommittedFile(output, {output.path: content}, mend_markers=True)
    return None
