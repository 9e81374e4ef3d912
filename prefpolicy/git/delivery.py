"""The files of a commit: its rule files, and their lines in the committed outputs."""

import hashlib
import shlex
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, partial

from prefpolicy.errors import PolicyError
from prefpolicy.git.commands import Git
from prefpolicy.git.origins import OutputHistory, Version
from prefpolicy.git.workspace import Workspace
from prefpolicy.outputs.committed import OWN, UNKNOWN, Committed, Origin, Origins, Preference
from prefpolicy.outputs.formats.base import FormatError
from prefpolicy.outputs.formats.slotted import Line
from prefpolicy.outputs.path_files import Contents, PathFiles, Writes, read_outputs
from prefpolicy.plan.change import Change
from prefpolicy.plan.proposal import Place, SlotEdits
from prefpolicy.policy.action_words import lost_action
from prefpolicy.policy.config import CommittedOutput
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.rule import Rule
from prefpolicy.text.safe import shorten
from prefpolicy.text.secrets import redact

#: How many of an output's commits are read to find the slot that was emptied last.
_VERSIONS = 50
#: A line that is taken out is quoted up to this length.
_QUOTED = 2000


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
    #: Whether a block had lines that could not be traced to a rule.
    has_others: bool = False
    #: What became of each line that a person may have written.
    notes: list[str] = field(default_factory=list)

    def tell(self, path: str, line: Line, *, is_moved: bool) -> None:
        fate = "is no rule, and moved below the block" if is_moved else "was taken out"
        if line.is_prose:
            self.notes.append(redact(f'{path}: "{shorten(line.words, _QUOTED)}" {fate}.'))


@dataclass
class Delivery:
    """A policy and its committed outputs, on top of `commit`."""

    workspace: Workspace
    commit: str
    outputs: Collection[CommittedOutput]
    contents: Contents
    #: The other parent, while `contents` are those of an unfinished merge.
    merging: str | None = None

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

    def require_usable(self) -> None:
        """Refuse a change that could not reach every output."""
        for output in self.outputs:
            try:
                Committed(output, self.contents)
            except (PolicyError, FormatError) as error:
                raise PolicyError(
                    f"Nothing was changed, because no rule can reach {output.path}: {error}. "
                    f"Commit the mended file, or run `prefpolicy sync --remove "
                    f"{shlex.quote(output.path)} --commit`."
                ) from None

    def files_of(
        self, change: Change, reserved: Collection[Place] = (), own: Collection[Place] = ()
    ) -> dict[str, bytes | None]:
        """What the commit for `change` writes, or removes by None.

        Other proposals have `reserved` slots, and an earlier version of this one had its `own`.
        """
        self.require_usable()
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
            origins = self.origins(file, before)
            file.carry(before, after, origins, self._preference(file, reserved, own))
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
        if not file.block.has_anchors:
            file.mend(before.rules, self.origins(file, before), self._preference(file))
        file.make_room(after.rules)

    def origins(self, file: Committed, policy: Policy) -> Origins:
        """Whose each line in the file's block is."""
        if file.block.has_anchors:
            parents = [self.commit, *filter(None, [self.merging])]
            return self._histories[file.output.path].origins(Version(file, policy, parents))
        # A block that has no slots yet holds rules' lines only in the rules' own words.
        known = file.by_key([*self.workspace.history(self.commit).rules, *policy.rules])
        return {
            line.key: Origin(known.get(line.key)) if line.key in known or not line.is_prose else OWN
            for _, line in file.block.lines()
        }

    @cached_property
    def _histories(self) -> dict[str, OutputHistory]:
        return {each.path: OutputHistory(self.workspace, each) for each in self.outputs}

    def mend(
        self, policy: Policy, reserved: Collection[Place] = (), own: Collection[Place] = ()
    ) -> Mended:
        """Make the outputs and `policy` agree, keeping whichever side a person reworded."""
        from prefpolicy.plan.rewording import reworded_source, rewordings

        outputs, scoped, mended = self.open(), self.path_files(), Mended()
        origins = {path: self.origins(file, policy) for path, file in outputs.items()}
        edits = [(path, each.rule, words) for path, each, words in scoped.reworded(policy)]
        for path, file in outputs.items():
            edits += [(path, *each) for each in rewordings(file, policy, origins[path])]
        for path, rule, words in edits:
            if rule.id not in mended.sources and (source := reworded_source(policy, rule, words)):
                mended.sources[rule.id] = source
                mended.notes.append(f"{rule.id} takes its new wording from {path}.")
                mended.notes += filter(None, [lost_action(rule, policy.parse(rule.id, source)[0])])
        past = [*self.workspace.history(self.commit).rules, *policy.rules]
        policy = policy.with_sources(mended.sources)
        for path, file in outputs.items():
            for _, line in file.strays(file.wanted(policy.rules)):
                mended.has_others |= origins[path][line.key] in (OWN, UNKNOWN)
                mended.tell(path, line, is_moved=origins[path][line.key].is_own)
            file.mend(policy.rules, origins[path], self._preference(file, reserved, own))
        ours = {key for file in outputs.values() for key in file.by_key(past)}
        for path, line, is_moved in scoped.strays(policy, ours):
            mended.has_others |= is_moved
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

    def _preference(
        self, file: Committed, reserved: Collection[Place] = (), own: Collection[Place] = ()
    ) -> Preference:
        """Spare the slot that was emptied last, so that its removal can still be reverted.

        The rest go by a hash, so that clones that know nothing of each other seldom take the same.
        """
        path = file.output.path
        empty = [slot for slot, lines in file.block.slots.items() if not lines]

        @cache
        def emptied_last() -> int | None:
            blocks = self._histories[path].blocks(self.commit, _VERSIONS)
            return next((slot for block in blocks for slot in empty if block.slots.get(slot)), None)

        def prefer(rule: Rule, slot: int) -> tuple[object, ...]:
            chance = hashlib.sha256(ascii((slot, rule.id)).encode()).digest()
            return (path, slot) in reserved, (path, slot) not in own, slot == emptied_last(), chance

        return prefer


def _slots(files: Iterable[Committed]) -> dict[Place, str]:
    return {
        (file.output.path, slot): "".join(line.raw for line in lines)
        for file in files
        for slot, lines in file.block.slots.items()
    }
