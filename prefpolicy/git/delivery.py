"""The files of a commit: its rule files, and their lines in the committed outputs."""

import zlib
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial

from prefpolicy.errors import PolicyError
from prefpolicy.git.commands import Git, literal
from prefpolicy.git.workspace import Workspace
from prefpolicy.outputs.committed import Committed, Preference
from prefpolicy.outputs.formats.base import FormatError
from prefpolicy.outputs.formats.slotted import Line, Slotted
from prefpolicy.outputs.path_files import Contents, PathFiles, Writes, read_outputs
from prefpolicy.plan.change import Change
from prefpolicy.plan.proposal import Place, SlotEdits
from prefpolicy.policy.config import CommittedOutput
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.rule import Rule
from prefpolicy.text.safe import shorten
from prefpolicy.text.secrets import redact

#: How many of an output's commits are read to see what its slots have held.
_VERSIONS = 50


def outputs_in(git: Git, tree: str, outputs: Collection[CommittedOutput]) -> Contents:
    def list_folder(folder: str) -> list[str]:
        paths = git.fields("ls-tree", "-z", "--name-only", "--full-tree", tree, "--", f"{folder}/")
        return [path.rpartition("/")[2] for path in paths]

    return read_outputs(outputs, partial(git.regular_files, tree), list_folder)


@dataclass
class Mended:
    #: The new text of the rule files whose lines a person reworded, by id.
    sources: dict[str, str] = field(default_factory=dict)
    #: The outputs and path-scoped files that change.
    files: Writes = field(default_factory=dict)
    #: Whether a person's own lines were moved out of a block.
    moved: bool = False
    #: What became of each line that a person may have written.
    notes: list[str] = field(default_factory=list)

    def tell(self, path: str, line: Line, *, is_moved: bool) -> None:
        fate = "is no rule, and moved below the block" if is_moved else "was taken out"
        if line.is_prose:
            self.notes.append(redact(f'{path}: "{shorten(line.words, 300)}" {fate}.'))


@dataclass
class Delivery:
    """A policy and its committed outputs, on top of `commit`."""

    workspace: Workspace
    commit: str
    outputs: Collection[CommittedOutput]
    contents: Contents

    @classmethod
    def at(cls, workspace: Workspace, commit: str) -> "Delivery":
        outputs = workspace.config_at(commit).outputs
        return cls(workspace, commit, outputs, outputs_in(workspace.git, commit, outputs))

    def open(self, changed: Mapping[str, bytes | None] | None = None) -> dict[str, Committed]:
        """The usable outputs by path, with `changed` contents. `check` reports the others."""
        contents, files = {**self.contents, **(changed or {})}, {}
        for output in self.outputs:
            with suppress(PolicyError, FormatError):
                files[output.path] = Committed(output, contents)
        return files

    def files_of(
        self, change: Change, reserved: Collection[Place] = (), own: Collection[Place] = ()
    ) -> dict[str, bytes | None]:
        """What the commit for `change` writes, or removes by None.

        Other proposals have `reserved` slots, and an earlier version of this one had its `own`.
        """
        workspace = self.workspace
        before = workspace.policy(self.commit) if self.outputs else Policy(workspace.rules_folder)
        mended = self.mend(before, reserved, own) if change.mends else None
        sources = mended.sources if mended else change.sources
        texts = {before.path(name): text for name, text in sources.items()}
        texts |= {f"{workspace.folder}/{name}": text for name, text in change.files.items()}
        files = {path: None if text is None else text.encode() for path, text in texts.items()}
        if mended:
            return files | mended.files
        after, outputs = before.with_sources(change.sources), self.open()
        for file in outputs.values():
            self._prepare(file, before, after)
            file.carry(before.rules, after.rules, self._preference(file, reserved, own))
        return files | self._changed(outputs) | self.path_files().carry(before, after)

    def path_files(self) -> PathFiles:
        return PathFiles(self.open().values(), self.contents, self.workspace.rules_folder)

    def by_hand(self) -> dict[str, str]:
        """What people wrote outside the blocks, by path."""
        scoped = {
            path: file.outside for path, file in self.path_files().found.items() if file.outside
        }
        return {path: file.block.outside for path, file in self.open().items()} | scoped

    def preparation(self, before: Policy, after: Policy) -> dict[str, bytes]:
        """The outputs that need a block, or more slots, before they can carry a change."""
        outputs = self.open()
        for file in outputs.values():
            self._prepare(file, before, after)
        return self._changed(outputs)

    def _prepare(self, file: Committed, before: Policy, after: Policy) -> None:
        if not file.block.has_slots:
            outdated = file.keys(self.workspace.history(self.commit).rules)
            file.mend(before.rules, outdated, self._preference(file))
        file.make_room(after.rules)

    def mend(
        self, policy: Policy, reserved: Collection[Place] = (), own: Collection[Place] = ()
    ) -> Mended:
        """Make the outputs and `policy` agree, keeping whichever side a person reworded."""
        from prefpolicy.plan.rewording import Arrival, find_rewordings, reworded_source

        history, outputs, mended = self.workspace.history(self.commit), self.open(), Mended()

        @cache
        def arrival(file: Committed, rule_id: str) -> Arrival:
            if not (added := history.arrival(rule_id)):
                return Arrival()
            old, new = (
                {line.key for block in self._blocks(file, [commit]) for _, line in block.lines()}
                for commit in (f"{added.commit}^", added.commit)
            )
            return Arrival(added.message, new - old)

        outdated = {}
        for path, file in outputs.items():
            past = [*history.rules, *policy.rules]
            found = find_rewordings(
                file, policy, past, self._versions(file), partial(arrival, file)
            )
            mended.sources |= found.sources
            mended.notes += [f"{name} takes its new wording from {path}." for name in found.sources]
            outdated[path] = found.outdated
        scoped = self.path_files()
        for path, wanted, words in scoped.reworded(policy):
            if source := reworded_source(policy, wanted.rule, words):
                mended.sources[wanted.rule.id] = source
                mended.notes.append(f"{wanted.rule.id} takes its new wording from {path}.")
        policy = policy.with_sources(mended.sources)
        rules = policy.rules
        for path, file in outputs.items():
            strays = [line for _, line in file.strays(file.wanted(rules))]
            moved = file.mend(rules, outdated[path], self._preference(file, reserved, own))
            mended.moved |= bool(moved)
            for line in strays:
                mended.tell(path, line, is_moved=line in moved)
        ours = set[str]().union(*outdated.values())
        for path, line, is_moved in scoped.strays(policy, ours):
            mended.moved |= is_moved
            mended.tell(path, line, is_moved=is_moved)
        mended.files = {**self._changed(outputs), **scoped.mend(policy, ours)}
        return mended

    def edits(self, changed: Mapping[str, bytes | None]) -> SlotEdits:
        """What writing `changed` would do to the slots."""
        old, new = _slots(self.open().values()), _slots(self.open(changed).values())
        return {at: (old.get(at), new.get(at)) for at in {*old, *new} if old.get(at) != new.get(at)}

    def _changed(self, outputs: Mapping[str, Committed]) -> dict[str, bytes]:
        changed = {}
        for path, file in outputs.items():
            try:
                changed[path] = file.content
            except PolicyError as error:
                raise PolicyError(f"{path} cannot be written: {error}.") from None
        return {path: new for path, new in changed.items() if new != self.contents[path]}

    def _versions(self, file: Committed) -> list[Slotted]:
        """The file's blocks, newest first."""
        options = (f"--max-count={_VERSIONS}", "--full-history", self.commit)
        listing = self.workspace.git.text("rev-list", *options, "--", literal(file.output.path))
        return self._blocks(file, listing.split())

    def _blocks(self, file: Committed, commits: Iterable[str]) -> list[Slotted]:
        contents = self.workspace.git.blobs(f"{commit}:{file.output.path}" for commit in commits)
        return list(filter(None, (_past_block(file.output, each) for each in contents.values())))

    def _preference(
        self, file: Committed, reserved: Collection[Place] = (), own: Collection[Place] = ()
    ) -> Preference:
        """The slot that has been empty longest, so that an earlier removal can still be reverted.

        Ties go by a hash, so that clones that know nothing of each other seldom take the same one.
        """
        versions = cache(lambda: self._versions(file))

        def prefer(rule: Rule, slot: int) -> tuple[object, ...]:
            place = file.output.path, slot
            used = [bool(block.slots.get(slot)) for block in versions()]
            return (
                place in reserved,
                place not in own,
                used,
                zlib.crc32(f"{slot}{rule.id}".encode()),
            )

        return prefer


@lru_cache(maxsize=4 * _VERSIONS)
def _past_block(output: CommittedOutput, content: bytes) -> Slotted | None:
    """Shared, so not to be changed. Each proposal of a run looks at the same versions."""
    with suppress(PolicyError, FormatError):
        return Committed(output, {output.path: content}).block
    return None


def _slots(files: Iterable[Committed]) -> dict[Place, str]:
    return {
        (file.output.path, slot): "".join(line.raw for line in lines)
        for file in files
        for slot, lines in file.block.slots.items()
    }
