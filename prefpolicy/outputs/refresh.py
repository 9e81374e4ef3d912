"""Update each per-machine output from the policy, without overwriting a person's work."""

import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from prefpolicy.errors import PolicyError
from prefpolicy.outputs.edits import Edit, owners_of, read_edits
from prefpolicy.outputs.files import (
    TextFile,
    absolute,
    cause,
    read_text_file,
    real,
    refuse_escaping_links,
    write_atomically,
)
from prefpolicy.outputs.formats.base import Contents, FormatError, OutputEntry, identities
from prefpolicy.outputs.formats.bullets import Block, checksum_of, refuse_slotted
from prefpolicy.outputs.formats.render import (
    block_format,
    entry_of,
    format_named,
    render,
    rendered_entries,
)
from prefpolicy.outputs.handwritten import says
from prefpolicy.outputs.registry import LastWrite, Output, Registry
from prefpolicy.policy.precedence import select
from prefpolicy.policy.rule import Rule
from prefpolicy.text.safe import shorten
from prefpolicy.text.secrets import redact

State = Literal["current", "written", "stale", "missing", "edited", "failed"]
#: The states of an output that could not be refreshed.
FAILED_STATES = ("edited", "failed")
#: Which absent outputs are written. A `new` one was never written here, so nobody deleted it.
Create = Literal["all", "new", "none"]
#: Gives the rules of each state that the base has been in, newest first. Few runs need them.
Past: TypeAlias = Callable[[], Sequence[Sequence[Rule]]]

#: How many states of the policy are tried against a block's checksum.
_RECENT = 25
_MISSING = "`prefpolicy sync` writes it"
_TRACKED = "A hook changes no tracked file. `prefpolicy sync --to PATH --commit` keeps it current."


@dataclass(frozen=True)
class OutputStatus:
    output: Output
    state: State
    detail: str = ""
    #: The entries that the output's budget left no room for.
    cut: tuple[Rule, ...] = ()
    committed: bool = False
    #: For a personal policy's own files: the ids of the rules that the file is to have.
    holds: tuple[str, ...] = ()


@dataclass
class Refresh:
    """One pass over outputs, in which a failure stops no other. With `check`, it writes nothing."""

    registry: Registry
    create: Create
    check: bool
    past: Past
    #: Whether a file must be left as it is, though it is out of date.
    is_protected: Callable[[Path], bool] = lambda _: False

    def run(
        self, outputs: Sequence[Output], entries_for: Callable[[Output], Sequence[Rule]]
    ) -> list[OutputStatus]:
        results: list[OutputStatus] = []
        done: dict[Path, OutputStatus] = {}
        for output in outputs:
            if self.create == "none" and not os.path.lexists(output.path):
                # Deciding this first saves a git hook from reading the base.
                results.append(OutputStatus(output, "missing", _MISSING))
                continue
            rules = entries_for(output)
            try:
                refuse_escaping_links(absolute(output.path))
                if first := done.get(real(output.path)):
                    state = "current" if first.state == "written" else first.state
                    result = OutputStatus(output, state, f"the same file as {first.output.path}")
                else:
                    result = done[real(output.path)] = self._refresh(output, rules)
            except (PolicyError, OSError) as error:
                result = OutputStatus(output, "failed", cause(error))
            results.append(result)
        return results

    def _refresh(self, output: Output, rules: Sequence[Rule]) -> OutputStatus:
        path, format = real(output.path), format_named(output.format)
        saved = read_text_file(path) if path.exists() else TextFile()
        refuse_slotted(saved.text)
        if isinstance(format, Block):
            rules = [rule for rule in rules if not says(saved.text, rule)]
        cut = render(rules, output.format, output.budget, topic=output.topic).cut
        wanted = rendered_entries(rules[: len(rules) - len(cut)], output.format, output.topic)
        contents = format.read(saved.text)
        known = self.registry.written.get(path)
        may_create = self.create == "all" or (self.create == "new" and known is None)
        if contents is None and (self.check or not may_create):
            return OutputStatus(output, "missing", _MISSING, cut)

        versions = known.versions if known and known.output.format == output.format else []
        before: Sequence[OutputEntry] = ()
        if contents:
            is_known = identities(contents.entries) in map(identities, [wanted, *versions])
            if not is_known and (fault := foreign_entry(contents, self.past)):
                raise PolicyError(fault)
            before, edits = edits_in(contents, output, versions, rules, self.past)
            if _would_undo(edits, output, rules):
                said = ""
                if not self.check and not self.is_protected(path):
                    said = self._take_out_dropped(output, saved, before, edits, rules)
                return OutputStatus(output, "edited", _how_to_resolve_edits(output) + said, cut)

        is_respelled = contents and _is_respelled(contents.entries, before, wanted)
        text = saved.text if is_respelled else _rewritten(saved.text, output, before, wanted)
        if self.check:
            return OutputStatus(output, "current" if text == saved.text else "stale", cut=cut)
        if text != saved.text and self.is_protected(path):
            return OutputStatus(output, "stale", _TRACKED, cut)
        if text != saved.text:
            self._write(output, saved.encode(text), before, wanted)
        self.registry.written[path] = LastWrite(output, [wanted])
        return OutputStatus(
            output, "current" if text == saved.text else "written", format.unread(text), cut
        )

    def _take_out_dropped(
        self,
        output: Output,
        saved: TextFile,
        before: Sequence[OutputEntry],
        edits: Sequence[Edit],
        rules: Sequence[Rule],
    ) -> str:
        """Other edits wait for `import`, but a dropped rule leaves at once. Returns what went."""
        active = {rule.id for rule in rules}
        dropped = [edit for edit in edits if edit.rule and edit.rule.id not in active]
        # Similar words elsewhere in the file are too little reason to delete what a person wrote.
        unwanted = [edit.entry for edit in dropped if edit.kind != "removed" and not edit.is_moved]
        if not unwanted or any(edit.kind == "unknown" for edit in edits):
            return ""
        gone = {edit.was for edit in dropped}
        rest = [entry for entry in before if entry not in gone]
        text = format_named(output.format).without(saved.text, unwanted, rest)
        self._write(output, saved.encode(text), before, rest)
        self.registry.written[real(output.path)].versions = [rest]
        quoted = ", ".join(f'"{entry.typed or entry.text}"' for entry in unwanted)
        return redact(f". Only what stood for a dropped rule was taken out: {quoted}")

    def _write(
        self,
        output: Output,
        content: bytes,
        before: Sequence[OutputEntry],
        wanted: list[OutputEntry],
    ) -> None:
        """Record both versions first, so that after a kill neither looks like a person's edit."""
        path = real(output.path)
        self.registry.written[path] = LastWrite(output, [list(before), wanted])
        self.registry.save()
        try:
            write_atomically(path, content)
        except OSError:
            self.registry.written[path].versions.pop()
            raise


def edits_in(
    contents: Contents,
    output: Output,
    versions: Sequence[Sequence[OutputEntry]],
    rules: Sequence[Rule],
    past: Past,
) -> tuple[Sequence[OutputEntry], list[Edit]]:
    """The entries that a per-machine output was written with, and what has happened to them.

    `versions` are what this machine wrote to it, and `rules` are what it should show now.
    """
    entries = {rule.id: entry_of(rule, output.format, output.topic) for rule in rules}
    current = {entries[rule.id].identity: rule for rule in rules}
    written = _as_written(contents, output, versions, past)
    owners = current
    if written is None or not identities(written) <= current.keys():
        owners = owners_of(every_version(past), output.format) | current
    unknown = []
    if written is None:  # A rule that has no entry may have been deleted, or never written.
        written = [entry for entry in contents.entries if entry.identity in owners]
        absent = current.keys() - identities(written)
        unknown = [Edit("unknown", each) for each in entries.values() if each.identity in absent]
    return written, read_edits(contents.entries, written, owners, current) + unknown


def _as_written(
    contents: Contents, output: Output, versions: Sequence[Sequence[OutputEntry]], past: Past
) -> Sequence[OutputEntry] | None:
    """The entries before any person changed them. None if they cannot be found.

    A block's checksum identifies them, even if another clone wrote the block or git has checked
    out an older one. Without a checksum, they are the closest of the `versions`.
    """
    found = identities(contents.entries)
    if not contents.checksum or found in map(identities, versions):
        return min(versions, key=lambda version: len(identities(version) ^ found), default=())

    def candidates() -> Iterator[Sequence[OutputEntry]]:
        yield from (contents.entries, *versions)
        for rules in past()[:_RECENT]:
            for project in {None, *(rule.scope for rule in rules)}:
                yield rendered_entries(
                    select(rules, project, output.topic).delivered, "agents", output.topic
                )

    return next((each for each in candidates() if checksum_of(each) == contents.checksum), None)


def every_version(past: Past) -> list[Rule]:
    """Each version of each rule that the policy has had, oldest first."""
    return list({id(rule): rule for rules in reversed(past()) for rule in rules}.values())


def _would_undo(edits: Sequence[Edit], output: Output, rules: Sequence[Rule]) -> bool:
    """Whether writing `rules` would undo one of a person's edits."""
    written = (*rendered_entries(rules, output.format, output.topic), *(edit.was for edit in edits))
    # Writing leaves alone the keys that an assistant has added to its own file.
    our_keys = {"", *(entry.key for entry in written if entry)}
    return any(
        edit.kind in ("reworded", "replaced", "unknown")
        or (edit.kind == "added" and edit.entry.key in our_keys)
        or (edit.kind == "removed" and edit.rule in rules)
        for edit in edits
    )


def _is_respelled(
    found: Sequence[OutputEntry], before: Sequence[OutputEntry], wanted: list[OutputEntry]
) -> bool:
    """Whether the file is current, but in a formatter's spelling. That is left as it is."""
    spelled = [[entry[:3] for entry in entries] for entries in (found, before, wanted)]
    said = [[(entry.identity, entry.date) for entry in entries] for entries in (found, wanted)]
    return spelled[0] != spelled[1] == spelled[2] and said[0] == said[1]


def foreign_entry(contents: Contents, past: Past) -> str:
    """A message if prefpolicy wrote the block from another policy's rules; otherwise empty."""
    if not contents.entries or contents.checksum != checksum_of(contents.entries):
        return ""
    ours = owners_of(every_version(past), "agents")
    if other := next((each for each in contents.entries if each.identity not in ours), None):
        return (
            f'its block has a rule that this policy never had, "{shorten(other.text, 60)}". If '
            "this clone is behind, fetch; if another policy writes here, choose another file"
        )
    return ""


def _how_to_resolve_edits(output: Output) -> str:
    # Deleting one of our keys is an edit too, and these formats have no section to delete.
    is_keyed = format_named(output.format).is_keyed
    discard = "move the file away" if is_keyed else "delete the whole section"
    return (
        f"it has changes that the policy lacks. `prefpolicy import {shlex.quote(str(output.path))}`"
        f" takes them in; to discard them, {discard} and run `prefpolicy sync`"
    )


def _rewritten(
    text: str, output: Output, before: Sequence[OutputEntry], wanted: list[OutputEntry]
) -> str:
    """`text` with `wanted` in it, verified by reading it back."""
    format = format_named(output.format)
    if not text and output.format == "agents":
        text = block_format(output.path, output.format).header
    keys = {entry.key for entry in wanted}
    dropped = {entry.key for entry in before} - keys
    old = format.read(text)
    others = [e for e in (old.entries if old else ()) if e.key and e.key not in keys | dropped]
    original, text = text, format.write(text, wanted, sorted(dropped))
    if isinstance(format, Block) and text != original and not output.budget:
        text = format.guarded(text, wanted)
    new = format.read(text)
    if identities(new.entries if new else ()) != identities([*wanted, *others]):
        raise FormatError("its entries cannot be replaced without disturbing the rest of it")
    return text
