"""Bring each output in step with the policy, without overwriting a person's work."""

import os
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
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
from prefpolicy.outputs.formats.base import Entry, LayoutError, identities
from prefpolicy.outputs.formats.edits import has_own_edits, starting_point
from prefpolicy.outputs.formats.render import KEYED_FORMATS, layout_of, render, shown
from prefpolicy.outputs.record import Output, Record, Written
from prefpolicy.policy.rule import Rule

State = Literal["current", "written", "stale", "missing", "edited", "failed"]
#: Which absent outputs are written. A `new` one was never written here, so nobody deleted it.
Create = Literal["all", "new", "none"]

_MISSING = "`prefpolicy sync` writes it"
# Copilot ignores a path-specific file that does not say which paths it is for.
_COPILOT_HEADER = '---\napplyTo: "**"\n---\n'


@dataclass(frozen=True)
class Synced:
    output: Output
    state: State
    detail: str = ""
    #: The entries that the output's budget left no room for.
    cut: tuple[Rule, ...] = ()


@dataclass
class Refresh:
    """One pass over the outputs. With `check`, it writes nothing."""

    record: Record
    create: Create
    check: bool

    def run(
        self, outputs: Sequence[Output], entries_for: Callable[[Output], Sequence[Rule]]
    ) -> list[Synced]:
        results: list[Synced] = []
        done: dict[Path, Synced] = {}
        for output in outputs:
            if self.create == "none" and not os.path.lexists(output.path):
                results.append(Synced(output, "missing", _MISSING))  # Without reading the base.
                continue
            rules = entries_for(output)
            try:
                refuse_escaping_links(absolute(output.path))
                if first := done.get(real(output.path)):
                    state = "current" if first.state == "written" else first.state
                    result = Synced(output, state, f"the same file as {first.output.path}")
                else:
                    result = done[real(output.path)] = self._refresh(output, rules)
            except (PolicyError, LayoutError, OSError) as error:
                result = Synced(output, "failed", cause(error))
            results.append(result)
        return results

    def _refresh(self, output: Output, rules: Sequence[Rule]) -> Synced:
        path, layout = real(output.path), layout_of(output.format)
        cut = render(rules, output.format, output.budget, topic=output.topic).cut
        wanted = shown(rules[: len(rules) - len(cut)], output.format, output.topic)
        saved = read_saved(path) if path.exists() else Saved()
        part = layout.read(saved.text)
        known = self.record.written.get(path)
        may_create = self.create == "all" or (self.create == "new" and known is None)
        if part is None and (self.check or not may_create):
            return Synced(output, "missing", _MISSING, cut)

        versions = known.versions if known and known.output.format == output.format else []
        before = starting_point(part, versions) if part else None
        if part and has_own_edits(part, before, shown(rules, output.format, output.topic)):
            return Synced(output, "edited", _ways_out(output), cut)

        text = _rewritten(saved.text, output, before or (), wanted)
        if self.check:
            return Synced(output, "current" if text == saved.text else "stale", cut=cut)
        if text != saved.text:
            self._write(output, saved.encode(text), before, wanted)
        self.record.written[path] = Written(output, [wanted])
        return Synced(output, "current" if text == saved.text else "written", cut=cut)

    def _write(
        self, output: Output, content: bytes, before: Sequence[Entry] | None, wanted: list[Entry]
    ) -> None:
        """Record both versions first, so that a kill at any point leaves a file that is known."""
        path = real(output.path)
        self.record.written[path] = Written(output, [list(before or ()), wanted])
        self.record.save()
        try:
            write_atomically(path, content)
        except OSError:
            self.record.written[path].versions.pop()
            raise


def _ways_out(output: Output) -> str:
    # Deleting one of our keys is an edit too, and these formats have no section to delete.
    discard = "move the file away" if output.format in KEYED_FORMATS else "delete the whole section"
    return (
        f"it has changes that the policy lacks. `prefpolicy import {shlex.quote(str(output.path))}`"
        f" takes them in; to discard them, {discard} and run `prefpolicy sync`"
    )


def _rewritten(text: str, output: Output, before: Sequence[Entry], wanted: list[Entry]) -> str:
    """`text` with `wanted` in it, proved by reading it back."""
    layout = layout_of(output.format)
    if not text and output.format == "agents" and output.path.name.endswith(".instructions.md"):
        text = _COPILOT_HEADER
    keys = {entry.key for entry in wanted}
    dropped = {entry.key for entry in before} - keys
    old = layout.read(text)
    others = [e for e in (old.entries if old else ()) if e.key and e.key not in keys | dropped]
    text = layout.write(text, wanted, sorted(dropped))
    new = layout.read(text)
    if identities(new.entries if new else ()) != identities([*wanted, *others]):
        raise LayoutError("its entries cannot be replaced without disturbing the rest of it")
    return text
