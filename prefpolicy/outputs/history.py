"""Trace each edited line of a committed output back through git, to the rule that it stands for."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from prefpolicy.errors import PolicyError
from prefpolicy.git.commands import literal
from prefpolicy.git.workspace import Workspace
from prefpolicy.outputs.committed import CommittedFile
from prefpolicy.outputs.edits import Edit, Owners, predecessor
from prefpolicy.outputs.formats.base import OutputEntry
from prefpolicy.outputs.formats.escaping import unescape
from prefpolicy.outputs.formats.slotted import SlotBlock
from prefpolicy.policy.config import CommittedOutput
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.rule import Rule


@dataclass(eq=False)
class _Version:
    """The output and the rule files in one commit, or in one that is yet to be made."""

    file: CommittedFile
    policy: Policy
    #: The nearest earlier commits that changed the output or a rule.
    parents: Sequence[str]
    message: str = ""

    @cached_property
    def lines(self) -> dict[str, OutputEntry]:
        return {entry.identity: entry for entry in self.file.block.entries()}

    @cached_property
    def owners(self) -> Owners:
        return self.file.owners(self.policy.rules)

    def quotes(self, words: str) -> bool:
        return unescape(words) in " ".join(self.message.split())


class _Origin(NamedTuple):
    """Where a trace ends: at a line that has a rule's words, or that replaced no other line."""

    version: _Version
    line: OutputEntry
    rule: Rule | None
    #: Whether a person has since changed the line's words.
    is_reworded: bool = False


class OutputHistory:
    """The history that leads to `tips`: one commit, or both sides of an unfinished merge."""

    def __init__(self, workspace: Workspace, output: CommittedOutput, tips: Sequence[str]) -> None:
        self._workspace, self._output, self._tips = workspace, output, tips
        self._version = cache(self._read_version)
        self._trace = cache(self._find_origin)
        self._past_owners = cache(self._read_past_owners)

    def blocks(self, tip: str) -> Iterator[SlotBlock]:
        """The versions of the block up to `tip`, newest first."""
        return (file.block for commit in self._log(tip) if (file := self._file(commit)))

    def edits(self, file: CommittedFile, policy: Policy) -> list[Edit]:
        """What has happened to each line of `file`, which is in a commit on top of the tips."""
        current = file.owners(list(file.wanted(policy.rules).values()))

        @cache
        def version() -> _Version:  # Only an edited line needs the log.
            parents = [commit for tip in self._tips for commit in list(self._log(tip))[:1]]
            return _Version(file, policy, parents)

        return [
            Edit("kept", line, rule)
            if (rule := current.get(line.identity))
            else self._edit_of(line, version(), current)
            for line in file.block.entries()
        ]

    def _edit_of(self, line: OutputEntry, version: _Version, current: Owners) -> Edit:
        origin = self._trace(version, line.identity)
        if origin.rule or not line.typed:
            return Edit("reworded" if origin.is_reworded else "outdated", line, origin.rule)
        if self._is_a_persons_own(origin):
            return Edit("added", line)
        # A person can settle a line by rewording a rule to include its words.
        words, past = line.identity.casefold().rstrip("."), self._past_owners(version)
        lacked = {rule.id for key, rule in past.items() if words not in key.casefold()}
        for key, rule in current.items():
            if rule.id in lacked and words in key.casefold():
                return Edit("outdated", line, rule)
        return Edit("unknown", line)

    def _find_origin(self, version: _Version, key: str) -> _Origin:
        while key not in version.owners:
            parent = next((each for each in self._parents(version) if key in each.lines), None)
            if not parent:
                return self._origin_of_new(version.lines[key], version)
            version = parent
        return _Origin(version, version.lines[key], version.owners[key])

    def _origin_of_new(self, line: OutputEntry, version: _Version) -> _Origin:
        """For a line that `version` brought in, and that is none of its rules'."""
        here = _Origin(version, line, self._past_owners(version).get(line.identity))
        parents = self._parents(version)
        if not parents or not version.file.block.has_anchors:
            return here
        parent, known = parents[0], set(version.owners).union(*(each.lines for each in parents))
        new = [each for key, each in version.lines.items() if each.typed and key not in known]
        lost = [one for key, one in parent.lines.items() if one.typed and key not in version.lines]
        origin = self._origin_in_squash(here, parent) if new == [line] else None
        if not origin and (replaced := predecessor(line, lost, new)):
            origin = self._trace(parent, replaced.identity)._replace(is_reworded=True)
        if not origin or not origin.rule:
            return here if here.rule or not origin else origin
        # The line in the slot of a rule that this commit drops may be the next rule's.
        is_dropped = origin.rule.id in parent.policy.sources.keys() - version.policy.sources.keys()
        return here if is_dropped or (here.rule and here.rule.id != origin.rule.id) else origin

    def _origin_in_squash(self, here: _Origin, parent: _Version) -> _Origin | None:
        """For a commit that brings one rule and one line, whose words differ.

        A squash hides which of the two a reviewer changed, but its message quotes the proposal.
        """
        version, line = here.version, here.line
        lacking = self._rules_without_a_line(version, but=line.identity)
        match [rule for rule in lacking if version.file.key(rule) not in parent.owners]:
            case [rule] if version.quotes(rule.sentence) != version.quotes(line.text):
                return here._replace(rule=rule, is_reworded=version.quotes(rule.sentence))
        return None

    def _is_a_persons_own(self, origin: _Origin) -> bool:
        """Whether a line that replaced none cannot be some rule's line in new words."""
        version, slot = origin.version, origin.line.slot or 0
        block, past = version.file.block, self._past_owners(version)
        if not block.has_anchors:  # A block gets its slots only once its edits are imported.
            return True
        return not (
            any(line.is_conflict_marker for _, line in block.lines())
            or any(line.key in past for line in block.slots[slot])
            or self._rules_without_a_line(version)
            or self._may_have_been_used(slot, version)
        )

    def _rules_without_a_line(self, version: _Version, but: str = "") -> list[Rule]:
        origins = (self._trace(version, key) for key in version.lines if key != but)
        traced = {origin.rule.id for origin in origins if origin.rule}
        wanted = version.file.wanted(version.policy.rules).values()
        return [rule for rule in wanted if rule.id not in traced]

    def _may_have_been_used(self, slot: int, version: _Version) -> bool:
        """False only if all of the earlier history is here, and shows no line in the slot."""
        parents = self._parents(version)
        is_shallow = self._workspace.repository.is_shallow()
        if is_shallow or not parents or not parents[0].file.block.has_anchors:
            return True
        blocks = (block for parent in version.parents for block in self.blocks(parent))
        return any(block.has_anchors and block.slots.get(slot) for block in blocks)

    def _read_past_owners(self, version: _Version) -> Owners:
        past = [rule for tip in self._tips for rule in self._workspace.history(tip).rules]
        return version.file.owners([*past, *version.policy.rules])

    def _parents(self, version: _Version) -> list[_Version]:
        return list(filter(None, map(self._version, version.parents)))

    def _read_version(self, commit: str) -> _Version | None:
        if not (file := self._file(commit)):
            return None
        return _Version(file, policy_in(self._workspace, commit), *self._log(*self._tips)[commit])

    def _log(self, *tips: str) -> dict[str, tuple[list[str], str]]:
        return self._workspace.once(("log", self._output.path, tips), lambda: self._read_log(tips))

    def _read_log(self, tips: Sequence[str]) -> dict[str, tuple[list[str], str]]:
        """The commits that changed the output or a rule, newest first: parents and message."""
        plain = ("--no-show-signature", "--no-notes", "--no-follow", "--encoding=UTF-8", "-z")
        form = ("--parents", "--topo-order", "--format=%H %P%n%B")
        paths = map(literal, (self._output.path, self._workspace.rules_folder))
        commits = {}
        for record in self._workspace.git.fields("log", *plain, *form, *tips, "--", *paths):
            ids, _, message = record.partition("\n")
            commit, *parents = ids.split()
            commits[commit] = parents, message
        return commits

    def _file(self, commit: str) -> CommittedFile | None:
        name = f"{commit}:{self._output.path}"
        return _parsed(self._output, self._workspace.git.blobs([name]).get(name, b""))


def policy_in(workspace: Workspace, commit: str) -> Policy:
    """Unlike `Workspace.policy`, this needs no config, and reads no log to order the rules."""
    return Policy.in_folder(workspace.folder, workspace.git.files(commit, workspace.folder))


@lru_cache(maxsize=256)
def _parsed(output: CommittedOutput, content: bytes) -> CommittedFile | None:
    """The result is shared, so callers must not change it."""
    with suppress(PolicyError):
        return CommittedFile(output, {output.path: content}, mend_markers=True)
    return None
