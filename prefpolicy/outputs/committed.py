"""The block of a committed output: which lines it should have, and how they are changed."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import PurePosixPath

from prefpolicy.errors import PolicyError
from prefpolicy.outputs.edits import Edit, Owners, owners_of
from prefpolicy.outputs.files import FileContents, decode, decode_or_skip
from prefpolicy.outputs.formats.base import FormatError, OutputEntry, identities, naming
from prefpolicy.outputs.formats.escaping import unformatted
from prefpolicy.outputs.formats.render import block_format, entry_of, render
from prefpolicy.outputs.formats.scoped import MARKER, NAMES, name_for
from prefpolicy.outputs.formats.slotted import NO_SLOT, POINTER, SlotBlock, with_markers
from prefpolicy.outputs.handwritten import says
from prefpolicy.policy.config import CommittedOutput
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.precedence import select
from prefpolicy.policy.rule import RULE_CAP, Rule

MEND = "prefpolicy sync --commit"
#: A sort key for the free slots. A rule takes the slot with the lowest.
SlotOrder = Callable[[Rule, int], tuple[object, ...]]


class CommittedFile:
    """One committed output. Raises FormatError if it cannot hold a block."""

    def __init__(
        self, output: CommittedOutput, contents: FileContents, *, mend_markers: bool = False
    ) -> None:
        content, self._contents = contents[output.path], contents
        if content is None:
            raise FormatError("it is not a regular file, or lies behind a symbolic link")
        self.output, self.saved = output, decode(content)
        self._format = block_format(PurePosixPath(output.path), output.format)
        try:
            self.block = SlotBlock(self.saved.text, self._format)
        except FormatError:
            if not mend_markers:
                raise
            self.block = SlotBlock(with_markers(self.saved.text), self._format)

    @property
    def content(self) -> bytes:
        with naming(self.output.path):
            return self.saved.encode(self.block.text)

    @property
    def content_without_block(self) -> bytes | None:
        """The file without its block. None if nothing else is in it."""
        text = self.block.without_block
        return (
            None if text.split() in ([], self._format.header.split()) else self.saved.encode(text)
        )

    def words(self, rule: Rule) -> str:
        return entry_of(rule, "agents", self.output.topic).text

    def path_file(self, rule: Rule) -> str | None:
        """The path-scoped file that has the rule's line. None if the block has it."""
        agent = self.output.path_rules
        if not agent or not (name := name_for(agent, rule)):
            return None
        content = self._contents.get(name, b"")
        if content is None or self._contents.get(NAMES[agent][0], b"") is None:
            return None
        return name if not content or MARKER.search(decode_or_skip(content).text) else None

    def key(self, rule: Rule) -> str:
        return unformatted(self.in_slot(rule))

    def owners(self, rules: Sequence[Rule]) -> dict[str, Rule]:
        """Every line that can stand for one of `rules`, in a slot or in a path-scoped file."""
        return owners_of(rules, "agents") | {self.key(rule): rule for rule in rules}

    def in_slot(self, rule: Rule) -> str:
        """A rule in a path-scoped file takes a slot too, so that no merge can exceed the cap."""
        name = self.path_file(rule)
        return f"{POINTER}{name} -->" if name else self.words(rule)

    def wanted(self, rules: Iterable[Rule]) -> dict[str, Rule]:
        """The rules that the file should show, by `Line.key`."""
        entries, cut = self.selection(rules)
        return {self.key(rule): rule for rule in entries if rule not in cut}

    def selection(self, rules: Iterable[Rule]) -> tuple[list[Rule], tuple[Rule, ...]]:
        """The file's rules, and those that its budget cuts. Ties go by id, so that clones agree."""
        output = self.output
        chosen = select(sorted(rules, key=lambda rule: rule.id), output.project, output.topic)
        entries = [rule for rule in chosen.delivered if not says(self.block.outside, rule)]
        if not output.budget:
            return entries, ()
        return entries, render(entries, "agents", output.budget, topic=output.topic).cut

    def missing(self, wanted: Owners) -> list[Rule]:
        present = identities(self.block.entries())
        return [rule for key, rule in wanted.items() if key not in present]

    def strays(self, wanted: Owners) -> list[OutputEntry]:
        """The lines that are no wanted rule's."""
        return [line for line in self.block.entries() if line.identity not in wanted]

    def misplaced(self, wanted: Owners) -> Iterator[OutputEntry]:
        """Rules' lines that are outside their slots, share a slot, or appear twice."""
        taken: set[object] = {NO_SLOT}
        for line in self.block.entries():
            if rule := wanted.get(line.identity):
                is_rules_slot = line.slot in range(RULE_CAP + 1)
                if taken & {line.slot, line.identity} or (rule.is_setting and is_rules_slot):
                    yield line
                taken |= {line.slot, line.identity}

    def apply_change(
        self, before: Policy, after: Policy, edits: Sequence[Edit], prefer: SlotOrder
    ) -> None:
        """Change the lines of one commit's own rules, so that reverting it undoes nothing else."""
        old, new = self.wanted(before.rules), self.wanted(after.rules)
        deleted = before.sources.keys() - after.sources.keys()
        arriving = {new[key].id for key in new.keys() - old.keys()}
        departing = {old[key].id for key in old.keys() - new.keys()} | (
            deleted - before.by_id.keys()
        )
        changed = deleted | arriving | departing
        traced = {edit.entry: edit.rule.id for edit in edits if edit.rule}
        leaving = [line for line, rule_id in traced.items() if rule_id in changed]
        # An unknown line may be the rule's if it shares its slot, or if the rule has no other.
        is_lost, slots = departing - set(traced.values()), {line.slot for line in leaving}
        unknown = (edit.entry for edit in edits if edit.kind == "unknown")
        leaving += [line for line in unknown if is_lost or line.slot in slots]
        staying = {rule.id for rule in new.values()}
        if identities(leaving) - old.keys():  # An edited line may also have been a staying rule's.
            arriving |= staying - set(traced.values())
        freed = self.block.clear(identities(leaving) - new.keys())
        spare = [edit for edit in edits if traced.get(edit.entry) not in staying]
        for rule in self.missing(new):
            if rule.id in arriving:
                self._place(rule, freed, prefer, spare)

    def mend(self, rules: Sequence[Rule], edits: Sequence[Edit], prefer: SlotOrder) -> None:
        """Make the block agree with `rules`. A person's own lines move out of it."""
        added = identities(edit.entry for edit in edits if edit.kind == "added")
        self.block.move_below(added - self.wanted(rules).keys())
        wanted = self.wanted(rules)  # One of those lines may say what a rule does.
        strays = identities(self.strays(wanted))
        own_slots = {
            edit.rule.id: [edit.entry.slot]
            for edit in edits
            if edit.rule and edit.entry.slot and edit.entry.identity in strays
        }
        freed = self.block.clear(strays | identities(self.misplaced(wanted)))
        is_new = not self.block.has_slots
        if is_new:
            self.make_room(rules)
        for rule in sorted(self.missing(wanted), key=lambda rule: rule.id not in own_slots):
            self._place(rule, own_slots.get(rule.id, freed), _in_order if is_new else prefer)

    def make_room(self, rules: Iterable[Rule]) -> None:
        """Add slots, if some are missing or those for settings are too few for `rules`."""
        settings = sum(rule.is_setting for rule in self.wanted(rules).values())
        if settings > self.block.setting_slots or not self.block.has_slots:
            self.block.make_slots(settings)

    def _place(
        self, rule: Rule, freed: Collection[int], prefer: SlotOrder, spare: Sequence[Edit] = ()
    ) -> None:
        """A line takes the slot of the one that it replaces, so that a revert swaps them back.

        In a full block it displaces a `spare` line, which no active rule has. Unknown ones go last.
        """
        block = self.block
        if rule.is_setting and not block.free(for_setting=True):
            block.make_slots(block.setting_slots)
        free = block.free(rule.is_setting)
        kinds = {edit.entry.identity: edit.kind for edit in spare}
        traced = [key for key, kind in kinds.items() if kind != "unknown"]
        choices = [slot for slot in free if slot in freed] or free
        choices = choices or block.free(False, but=traced) or block.free(False, but=kinds)
        if not choices:
            raise PolicyError(f"{self.output.path} has no free slot for {rule.id}. Run `{MEND}`.")
        best = min(choices, key=lambda slot: prefer(rule, slot))
        block.move_below([line.key for line in block.slots[best] if kinds[line.key] == "added"])
        block.put(best, self.in_slot(rule))


def _in_order(_: Rule, slot: int) -> tuple[int]:
    return (slot,)


def belongs_to(output: CommittedOutput, path: str) -> bool:
    """Whether `path` is this output, or one of its path-scoped files."""
    agent = output.path_rules
    return path == output.path or bool(agent and path.startswith(NAMES[agent][0]))


def open_outputs(
    outputs: Iterable[CommittedOutput], contents: FileContents, mend_markers: Collection[str] = ()
) -> tuple[dict[str, CommittedFile], dict[str, FormatError]]:
    """By path, the outputs that can hold a block, and why each of the others cannot."""
    files, errors = {}, {}
    for each in outputs:
        try:
            files[each.path] = CommittedFile(each, contents, mend_markers=each.path in mend_markers)
        except FormatError as error:
            errors[each.path] = error
    return files, errors
