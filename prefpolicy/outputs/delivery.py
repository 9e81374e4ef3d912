"""Compute the files of a commit: its rule files, and their lines in the committed outputs."""

import hashlib
import shlex
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import islice, product
from typing import NamedTuple

from prefpolicy.errors import InputError, PolicyError
from prefpolicy.git.workspace import Workspace
from prefpolicy.outputs.committed import MEND, CommittedFile, SlotOrder, belongs_to, open_outputs
from prefpolicy.outputs.edits import Edit, owners_of
from prefpolicy.outputs.files import FileContents
from prefpolicy.outputs.formats.base import OutputEntry, in_words, naming
from prefpolicy.outputs.formats.slotted import Place, SlotEdits
from prefpolicy.outputs.history import OutputHistory, policy_in
from prefpolicy.outputs.parsing import EntryParser, settings_of
from prefpolicy.outputs.path_files import EditsByPath, PathFiles, Writes, outputs_in
from prefpolicy.outputs.unlisted import unlisted_in
from prefpolicy.policy.action_words import lost_action
from prefpolicy.policy.change import Change
from prefpolicy.policy.config import CommittedOutput
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.rule import Rule
from prefpolicy.text.safe import shorten
from prefpolicy.text.secrets import redact

#: How many of an output's commits are read to find the slot that was emptied last.
_VERSIONS = 50
#: A line that is taken out is quoted up to this length.
_QUOTED = 2000


class Doubt(NamedTuple):
    """A line that a change would delete, although a person may want its words kept."""

    path: str
    entry: OutputEntry
    why: str = "may be a rule's line or someone's own"

    def __str__(self) -> str:
        return redact(f'"{shorten(self.entry.text, _QUOTED)}" {self.why}')


def _doubts(edits: EditsByPath) -> list[Doubt]:
    return [
        Doubt(path, edit.entry) for path in edits for edit in edits[path] if edit.kind == "unknown"
    ]


def refuse_doubts(doubts: Sequence[Doubt]) -> None:
    if doubts:
        listing = "".join(f"  {each.path}:{each.entry.line}: {each}.\n" for each in doubts)
        raise PolicyError(
            f"Nothing was changed, because a person's words could be lost:\n{listing}"
            "Delete each such line, move it below the block, or make the rule's file say it. "
            f"Then run `{MEND}`, commit what is left, and try again."
        )


@dataclass
class Update:
    """What a change or a mend does to the rule files and the committed outputs."""

    #: The new text of rule files by id; None removes one.
    sources: dict[str, str | None] = field(default_factory=dict)
    #: The outputs and path-scoped files that change.
    files: Writes = field(default_factory=dict)
    #: The lines that `files` lack, and that a person must decide on.
    doubts: list[Doubt] = field(default_factory=list)
    #: What became of each other line that a person may have written.
    notes: list[str] = field(default_factory=list)
    #: Whether a person's own lines move out of a block.
    moves_lines: bool = False


@dataclass
class Delivery:
    """A policy and its committed outputs, on top of `commit`."""

    workspace: Workspace
    commit: str
    outputs: Collection[CommittedOutput]
    contents: FileContents
    #: The second parent, while `contents` come from an unfinished merge, rebase or revert.
    merging: str | None = None
    #: The output whose block `mend` takes out.
    leaving: str | None = None

    @classmethod
    def at(cls, workspace: Workspace, commit: str) -> "Delivery":
        outputs = workspace.config_at(commit).outputs
        return cls(workspace, commit, outputs, outputs_in(workspace.git, commit, outputs))

    def open(self, changed: FileContents | None = None) -> dict[str, CommittedFile]:
        """The usable outputs by path, with `changed` contents. `check` reports the others."""
        contents = {**self.contents, **(changed or {})}
        return open_outputs(self.outputs, contents, [self.leaving or ""])[0]

    def path_files(self) -> PathFiles:
        return PathFiles(self.open().values(), self.contents, self.workspace.rules_folder)

    def by_hand(self) -> dict[str, str]:
        """What people wrote outside the blocks, by path."""
        files, _ = open_outputs(self.outputs, self.contents, mend_markers=self.contents)
        texts = {path: file.outside for path, file in self.path_files().found.items()}
        texts |= {path: file.block.outside for path, file in files.items()}
        return {path: text for path, text in texts.items() if text.strip()}

    def edits(self, changed: FileContents) -> SlotEdits:
        """What writing `changed` would do to the slots."""
        old, new = _slots(self.open().values()), _slots(self.open(changed).values())
        return {at: (old.get(at), new.get(at)) for at in {*old, *new} if old.get(at) != new.get(at)}

    def read_back(self, policy: Policy) -> dict[str, list[Edit]]:
        """What has happened to each line, by the path of its output or path-scoped file."""
        edits, path_files = {}, self.path_files()
        for path, file in self.open().items():
            edits[path] = self._histories[path].edits(file, policy)
            with naming(path):
                for edit in edits[path]:
                    if edit.kind == "reworded" and edit.rule:
                        file.saved.require_intact(file.words(edit.rule))
        for path, wanted in path_files.differing(policy).items():
            if file_found := path_files.found.get(path):
                past = [rule for tip in self._tips for rule in self.workspace.history(tip).rules]
                edits[path] = file_found.edits(wanted, owners_of([*past, *policy.rules], "agents"))
        return edits

    def require_listed(self, policy: Policy, changes: Iterable[Change]) -> None:
        """Refuse to drop or reword a rule while a file that is no output may hold its line."""
        if any(change.sources.keys() & policy.sources.keys() for change in changes):
            for each in unlisted_in(self.workspace.git, self.commit, self.outputs):
                if each.holds_any(self.workspace.history(self.commit).rules):
                    raise PolicyError(f"Nothing was changed: {each.fault}")

    def preparation(self, before: Policy, after: Policy) -> dict[str, bytes]:
        """The outputs that need a block, or more slots, before they can carry a change."""
        outputs = self.open()
        for path, file in outputs.items():
            if not file.block.has_anchors:
                edits = self._histories[path].edits(file, before)
                file.mend(before.rules, edits, self._slot_order(file))
            file.make_room(after.rules)
        return self._changed(outputs)

    def files_of(
        self, change: Change, reserved: Collection[Place] = (), own: Collection[Place] = ()
    ) -> Writes:
        """What the commit for `change` writes, or removes by None.

        `reserved` are other proposals' slots, and `own` those of this one's earlier version.
        Only a change with a warning for its reviewer may delete a line that cannot be traced.
        """
        result = self._carry_out(change, reserved, own)
        if not change.warning:
            refuse_doubts(result.doubts)
        policy, folder = Policy(self.workspace.rules_folder), self.workspace.folder
        texts = {policy.path(name): text for name, text in result.sources.items()}
        texts |= {f"{folder}/{name}": text for name, text in change.files.items()}
        files = {path: None if text is None else text.encode() for path, text in texts.items()}
        return files | result.files

    def with_warning(self, change: Change) -> Change:
        """For a proposal that opens unattended: its message quotes the lines in doubt."""
        lines = ""
        with suppress(PolicyError):  # Committing the change reports it.
            lines = "".join(f"in {each.path}, {each}. " for each in self._carry_out(change).doubts)
        return change.with_warning(lines and f"{lines}To keep a line, move it below the block.")

    def mend(
        self, policy: Policy, reserved: Collection[Place] = (), own: Collection[Place] = ()
    ) -> Update:
        """Make the outputs and `policy` agree, keeping whichever side a person reworded."""
        outputs, edits = self.open(), self.read_back(policy)
        update = Update(doubts=_doubts(edits))
        update.moves_lines = any(edit.kind == "added" for each in edits.values() for edit in each)
        for output, path in product(self.outputs, edits):
            if belongs_to(output, path):
                _adopt_rewordings(update, policy, path, edits[path], output.topic)
        policy = policy.with_sources(update.sources)
        staying = [rule for file in outputs.values() for rule in file.wanted(policy.rules).values()]
        update.notes += _describe_strays(edits, staying, update.doubts)
        for path, file in outputs.items():
            file.mend(policy.rules, edits[path], self._slot_order(file, reserved, own))
        if leaving := outputs.pop(self.leaving or "", None):
            update.files[leaving.output.path] = leaving.content_without_block
        scoped = PathFiles(outputs.values(), self.contents, self.workspace.rules_folder)
        update.files |= {**self._changed(outputs), **scoped.mend(policy, edits)}
        return update

    def _carry_out(
        self, change: Change, reserved: Collection[Place] = (), own: Collection[Place] = ()
    ) -> Update:
        for path, error in open_outputs(self.outputs, self.contents)[1].items():
            raise PolicyError(
                f"Nothing was changed, because no rule can reach {path}: {error}. Commit the "
                f"mended file, or run `prefpolicy sync --remove {shlex.quote(path)} --commit`."
            )
        before = policy_in(self.workspace, self.commit) if self.outputs else Policy()
        if change.mends:
            return self.mend(before, reserved, own)
        after = before.with_sources(change.sources)
        prepared = replace(self, contents={**self.contents, **self.preparation(before, after)})
        outputs, edits = prepared.open(), prepared.read_back(before)
        for path, file in outputs.items():
            file.apply_change(before, after, edits[path], self._slot_order(file, reserved, own))
        files = {**self._changed(outputs), **self.path_files().apply_change(before, after, edits)}
        kept = {(path, line.key) for path in outputs for _, line in outputs[path].block.lines()}
        lost = (each for each in _doubts(edits) if (each.path, each.entry.identity) not in kept)
        return Update(dict(change.sources), files, [each for each in lost if each.path in files])

    @property
    def _tips(self) -> list[str]:
        return [self.commit, *filter(None, [self.merging])]

    @cached_property
    def _histories(self) -> dict[str, OutputHistory]:
        return {each.path: OutputHistory(self.workspace, each, self._tips) for each in self.outputs}

    def _changed(self, outputs: Mapping[str, CommittedFile]) -> dict[str, bytes]:
        contents = {path: file.content for path, file in outputs.items()}
        return {path: new for path, new in contents.items() if new != self.contents[path]}

    def _slot_order(
        self, file: CommittedFile, reserved: Collection[Place] = (), own: Collection[Place] = ()
    ) -> SlotOrder:
        """Avoid the slot that was emptied last, so that that removal can still be reverted.

        Other slots are ordered by a hash, so that two clones seldom take the same one.
        """
        path = file.output.path
        empty = [slot for slot, lines in file.block.slots.items() if not lines]

        @cache
        def emptied_last() -> int | None:
            if any((path, slot) in own and (path, slot) not in reserved for slot in empty):
                return None  # The proposal keeps its slot, so the history need not be read.
            blocks = islice(self._histories[path].blocks(self.commit), _VERSIONS)
            return next((slot for block in blocks for slot in empty if block.slots.get(slot)), None)

        def prefer(rule: Rule, slot: int) -> tuple[object, ...]:
            chance = hashlib.sha256(ascii((slot, rule.id)).encode()).digest()
            return (path, slot) in reserved, (path, slot) not in own, slot == emptied_last(), chance

        return prefer


def _adopt_rewordings(
    update: Update, policy: Policy, path: str, edits: Sequence[Edit], topic: str | None
) -> None:
    """Give a rule the new words of its line, if that is its only line and its file is unchanged."""
    lines = Counter(edit.rule.id for edit in edits if edit.rule)
    for kind, entry, agreed, *_ in edits:
        rule = policy.by_id.get(agreed.id) if agreed and kind == "reworded" else None
        if not agreed or not rule or lines[rule.id] > 1 or in_words(agreed) != in_words(rule):
            continue
        # The rule keeps its date, so that the same repair is proposed on any day.
        parser = EntryParser(path, "agents", None, topic, settings_of([rule]), True, rule.date)
        try:
            new = parser.reword(rule, policy.sources[rule.id], parser.read(entry))
        except InputError:
            why = f"is too long, or otherwise not valid, as the wording of {rule.id}"
            update.doubts.append(Doubt(path, entry, why))
            continue
        if rule.id not in update.sources:
            update.sources[rule.id] = new.source
            update.notes.append(f"{rule.id} takes its new wording from {path}.")
            update.notes += filter(None, [lost_action(rule, new.rule)])


def _describe_strays(
    edits: EditsByPath, staying: Sequence[Rule], doubts: Sequence[Doubt]
) -> Iterator[str]:
    """Say what becomes of each line that leaves a block, unless its rule's new line replaces it."""
    words, ids = owners_of(staying, "agents"), {rule.id for rule in staying}
    in_doubt = {(each.path, each.entry) for each in doubts}
    for path in edits:
        for kind, entry, rule, *_ in edits[path]:
            is_renewed = kind in ("kept", "outdated") and rule and rule.id in ids
            if not entry.typed or is_renewed or (path, entry) in in_doubt:
                continue
            if kind == "added" or entry.identity not in words:
                fate = (
                    "is no rule, and moved below the block" if kind == "added" else "was taken out"
                )
                yield redact(f'{path}: "{shorten(entry.text, _QUOTED)}" {fate}.')


def _slots(files: Iterable[CommittedFile]) -> dict[Place, str]:
    return {
        (file.output.path, slot): "".join(line.raw for line in lines)
        for file in files
        for slot, lines in file.block.slots.items()
    }
