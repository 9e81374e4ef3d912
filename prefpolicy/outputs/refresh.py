"""Bring each output in step with the policy, without overwriting a person's work."""

import os
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from prefpolicy.errors import PolicyError
from prefpolicy.outputs.files import (
    Saved,
    absolute,
    cause,
    read_saved,
    real,
    refuse_escaping_links,
    write_atomically,
)
from prefpolicy.outputs.formats.base import Contents, Entry, FormatError, identities
from prefpolicy.outputs.formats.bullets import Block, checksum_of, refuse_slotted
from prefpolicy.outputs.formats.edits import (
    before_formatting,
    has_own_edits,
    in_place_of,
    starting_point,
)
from prefpolicy.outputs.formats.render import block_format, format_named, render, shown
from prefpolicy.outputs.handwritten import says
from prefpolicy.outputs.registry import LastWrite, Output, Registry
from prefpolicy.policy.rule import Rule
from prefpolicy.text.safe import shorten
from prefpolicy.text.secrets import redact

State = Literal["current", "written", "stale", "missing", "edited", "failed"]
#: Which absent outputs are written. A `new` one was never written here, so nobody deleted it.
Create = Literal["all", "new", "none"]

_MISSING = "`prefpolicy sync` writes it"
_TRACKED = "A hook changes no tracked file. `prefpolicy sync --to PATH --commit` keeps it current."


@dataclass(frozen=True)
class Synced:
    output: Output
    state: State
    detail: str = ""
    #: The entries that the output's budget left no room for.
    cut: tuple[Rule, ...] = ()
    committed: bool = False


@dataclass
class Refresh:
    """One pass over outputs, in which a failure stops no other. With `check`, it writes nothing."""

    registry: Registry
    create: Create
    check: bool
    #: Every version of every rule that the policy has had.
    past_rules: Callable[[], Sequence[Rule]]
    #: Whether a file must be left as it is, though it is out of date.
    spares: Callable[[Path], bool] = lambda _: False

    def run(
        self, outputs: Sequence[Output], entries_for: Callable[[Output], Sequence[Rule]]
    ) -> list[Synced]:
        results: list[Synced] = []
        done: dict[Path, Synced] = {}
        for output in outputs:
            if self.create == "none" and not os.path.lexists(output.path):
                results.append(Synced(output, "missing", _MISSING))  # Spares reading the base.
                continue
            rules = entries_for(output)
            try:
                refuse_escaping_links(absolute(output.path))
                if first := done.get(real(output.path)):
                    state = "current" if first.state == "written" else first.state
                    result = Synced(output, state, f"the same file as {first.output.path}")
                else:
                    result = done[real(output.path)] = self._refresh(output, rules)
            except (PolicyError, FormatError, OSError) as error:
                result = Synced(output, "failed", cause(error))
            results.append(result)
        return results

    def _refresh(self, output: Output, rules: Sequence[Rule]) -> Synced:
        path, format = real(output.path), format_named(output.format)
        saved = read_saved(path) if path.exists() else Saved()
        refuse_slotted(saved.text)
        if isinstance(format, Block):
            rules = [rule for rule in rules if not says(saved.text, rule)]
        cut = render(rules, output.format, output.budget, topic=output.topic).cut
        wanted = shown(rules[: len(rules) - len(cut)], output.format, output.topic)
        contents = format.read(saved.text)
        known = self.registry.written.get(path)
        may_create = self.create == "all" or (self.create == "new" and known is None)
        if contents is None and (self.check or not may_create):
            return Synced(output, "missing", _MISSING, cut)

        versions = known.versions if known and known.output.format == output.format else []
        is_respelled = False
        if contents:
            found, contents = contents, before_formatting(contents, [wanted, *versions])
            entries = [entry[:3] for entry in contents.entries]
            is_respelled = found != contents and entries == [entry[:3] for entry in wanted]
            is_known = identities(contents.entries) in map(identities, [wanted, *versions])
            if not is_known and (fault := foreign_entry(contents, self.past_rules)):
                raise PolicyError(fault)
        before = starting_point(contents, versions) if contents else None
        if contents and has_own_edits(contents, before, shown(rules, output.format, output.topic)):
            said = ""
            if before and not self.check and not self.spares(path):
                said = self._take_out_dropped(output, saved, contents, before, rules)
            return Synced(output, "edited", _how_to_resolve_edits(output) + said, cut)

        text = saved.text if is_respelled else _rewritten(saved.text, output, before or (), wanted)
        if self.check:
            return Synced(output, "current" if text == saved.text else "stale", cut=cut)
        if text != saved.text and self.spares(path):
            return Synced(output, "stale", _TRACKED, cut)
        if text != saved.text:
            self._write(output, saved.encode(text), before, wanted)
        self.registry.written[path] = LastWrite(output, [wanted])
        return Synced(
            output, "current" if text == saved.text else "written", format.unread(text), cut
        )

    def _take_out_dropped(
        self,
        output: Output,
        saved: Saved,
        contents: Contents,
        before: Sequence[Entry],
        rules: Sequence[Rule],
    ) -> str:
        """A person's edits wait for `import`, but keep no dropped rule in force. Says what went."""
        active = {rule.id for rule in rules}
        past = [rule for rule in self.past_rules() if rule.id not in active]
        dropped, current = (
            identities(shown(each, output.format, output.topic)) for each in (past, rules)
        )
        gone = [entry for entry in before if entry.identity in dropped - current]
        unwanted = [
            entry
            for entry in in_place_of(gone, before, contents.entries)
            if entry.identity not in current
        ]
        if not unwanted:
            return ""
        rest = [entry for entry in before if entry not in gone]
        text = format_named(output.format).without(saved.text, unwanted, rest)
        self._write(output, saved.encode(text), before, rest)
        self.registry.written[real(output.path)].versions = [rest]
        quoted = ", ".join(f'"{entry.typed or entry.text}"' for entry in unwanted)
        return redact(f". Only what stood for a dropped rule was taken out: {quoted}")

    def _write(
        self, output: Output, content: bytes, before: Sequence[Entry] | None, wanted: list[Entry]
    ) -> None:
        """Registry both versions first, so that after a kill neither looks like a person's edit."""
        path = real(output.path)
        self.registry.written[path] = LastWrite(output, [list(before or ()), wanted])
        self.registry.save()
        try:
            write_atomically(path, content)
        except OSError:
            self.registry.written[path].versions.pop()
            raise


def foreign_entry(contents: Contents, past_rules: Callable[[], Sequence[Rule]]) -> str:
    """Why a block is not ours to replace: prefpolicy wrote it, but from rules that we never had."""
    if not contents.entries or contents.checksum != checksum_of(contents.entries):
        return ""
    forms = [one for rule in past_rules() for one in (rule, replace(rule, topics=()))]
    ours = identities(shown(forms, "agents"))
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


def _rewritten(text: str, output: Output, before: Sequence[Entry], wanted: list[Entry]) -> str:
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
