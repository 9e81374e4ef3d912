"""One committed output beside the rules: which lines it should have, and moving them in and out."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from prefpolicy.errors import PolicyError
from prefpolicy.outputs.files import decode
from prefpolicy.outputs.formats.bullets import Block
from prefpolicy.outputs.formats.escaping import unformatted
from prefpolicy.outputs.formats.render import block_format, entry_of, render
from prefpolicy.outputs.formats.scoped import MARKER, NAMES, name_for
from prefpolicy.outputs.formats.slotted import NO_SLOT, POINTER, Line, Slotted
from prefpolicy.outputs.handwritten import says
from prefpolicy.policy.config import CommittedOutput
from prefpolicy.policy.precedence import select
from prefpolicy.policy.rule import Rule

MEND = "prefpolicy sync --commit"
#: Orders the free slots for a rule. The least is taken.
Preference = Callable[[Rule, int], tuple[object, ...]]


class Committed:
    """Raises PolicyError or FormatError for a file that cannot hold a block."""

    def __init__(self, output: CommittedOutput, contents: Mapping[str, bytes | None]) -> None:
        """In `contents`, a file that does not exist is empty, and a link or a folder is None."""
        content, self._contents = contents[output.path], contents
        if content is None:
            raise PolicyError("it is not a regular file, or lies behind a symbolic link")
        self.output, self._saved = output, decode(content)
        format: Block = block_format(PurePosixPath(output.path), output.format)
        self.block = Slotted(self._saved.text, format)

    @property
    def content(self) -> bytes:
        return self._saved.encode(self.block.text)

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
        return name if not content or MARKER.search(content.decode(errors="replace")) else None

    def key(self, rule: Rule) -> str:
        return unformatted(self._in_slot(rule))

    def keys(self, rules: Iterable[Rule]) -> set[str]:
        """Every line that can stand for one of `rules`, in a slot or in a path-scoped file."""
        return {key for rule in rules for key in (self.key(rule), unformatted(self.words(rule)))}

    def _in_slot(self, rule: Rule) -> str:
        """A rule in a path-scoped file takes a slot too, so that no merge can exceed the cap."""
        name = self.path_file(rule)
        return f"{POINTER}{name} -->" if name else self.words(rule)

    def wanted(self, rules: Iterable[Rule]) -> dict[str, Rule]:
        """The entries that it should show, by `Line.key`."""
        entries, cut = self.selection(rules)
        return {self.key(rule): rule for rule in entries if rule not in cut}

    def selection(self, rules: Iterable[Rule]) -> tuple[list[Rule], tuple[Rule, ...]]:
        """Its entries, and those that its budget cuts. Ties go by id, as they do in any clone."""
        output = self.output
        chosen = select(sorted(rules, key=lambda rule: rule.id), output.project, output.topic)
        entries = [rule for rule in chosen.entries if not says(self.block.outside, rule)]
        if not output.budget:
            return entries, ()
        return entries, render(entries, "agents", output.budget, topic=output.topic).cut

    def missing(self, wanted: dict[str, Rule]) -> list[Rule]:
        present = {line.key for _, line in self.block.lines()}
        return [rule for key, rule in wanted.items() if key not in present]

    def strays(self, wanted: Collection[str]) -> list[tuple[int, Line]]:
        return [(slot, line) for slot, line in self.block.lines() if line.key not in wanted]

    def misplaced(self, wanted: Collection[str]) -> list[Line]:
        """Entries that stand outside the slots, share one, or stand twice."""
        found, taken, seen = [], {NO_SLOT}, set()
        for slot, line in self.block.lines():
            if line.key in wanted:
                if slot in taken or line.key in seen:
                    found.append(line)
                taken.add(slot)
                seen.add(line.key)
        return found

    def carry(self, before: Iterable[Rule], after: Iterable[Rule], prefer: Preference) -> None:
        """Change the lines of one commit's own rules, so that reverting it undoes nothing else."""
        old, new = self.wanted(before), self.wanted(after)
        freed = self.block.clear(old.keys() - new.keys())
        self._seat([rule for rule in self.missing(new) if self.key(rule) not in old], freed, prefer)

    def mend(
        self, rules: Sequence[Rule], outdated: Collection[str], prefer: Preference
    ) -> list[Line]:
        """Make it agree with `rules`. Returns a person's own lines, which move out of the block."""
        wanted = self.wanted(rules)
        strays = [line for _, line in self.strays(wanted)]
        ours = [line for line in strays if line.key in outdated or not line.is_prose]
        freed = self.block.clear({line.key for line in (*ours, *self.misplaced(wanted))})
        theirs = [line for line in strays if line not in ours]
        self.block.move_below(theirs)
        wanted = self.wanted(rules)  # One of those lines may say what a rule does.
        self.block.clear({line.key for _, line in self.strays(wanted)})
        if not self.block.has_slots:
            self.block.make_slots(sum(rule.is_setting for rule in wanted.values()))
            prefer = lambda _, slot: (slot,)  # noqa: E731
        self._seat(self.missing(wanted), freed, prefer)
        return theirs

    def make_room(self, rules: Iterable[Rule]) -> None:
        """Add slots, if those for settings are too few for `rules`."""
        settings = sum(rule.is_setting for rule in self.wanted(rules).values())
        if settings > self.block.setting_slots:
            self.block.make_slots(settings)

    def _seat(self, rules: Sequence[Rule], freed: Collection[int], prefer: Preference) -> None:
        """A line takes the slot of the one that it replaces, so that a revert swaps them back."""
        for rule in rules:
            if rule.is_setting and not self.block.free(for_setting=True):
                self.block.make_slots(self.block.setting_slots)
            free = self.block.free(rule.is_setting)
            if choices := [slot for slot in free if slot in freed] or free:
                best = min(choices, key=lambda slot: prefer(rule, slot))
                self.block.put(best, self._in_slot(rule))
