"""Deliver the policy to the files that agents read, without overwriting a person's work."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from prefpolicy.apply.files import write_atomically
from prefpolicy.apply.outputs_file import Saved, absolute, read_saved, real, refuse_escaping_links
from prefpolicy.apply.outputs_record import Output, Record, Written
from prefpolicy.errors import InputError, PolicyError
from prefpolicy.formats.edits import has_own_edits, starting_point
from prefpolicy.formats.layout import Entry, LayoutError, identities
from prefpolicy.formats.render import layout_of, render, shown
from prefpolicy.policy.rule import Rule

__all__ = ["Output", "Outputs", "Synced"]

State = Literal["current", "written", "stale", "missing", "edited", "failed"]

LOCK_SECONDS = 60
# Copilot ignores a path-specific file that does not say which paths it is for.
_COPILOT_HEADER = '---\napplyTo: "**"\n---\n'


@dataclass(frozen=True)
class Synced:
    output: Output
    state: State
    detail: str = ""
    #: The entries that the output's budget left no room for.
    cut: tuple[Rule, ...] = ()


class Outputs:
    """This machine's outputs. Nothing that is tracked by git can add one."""

    def __init__(self, private_dir: Path) -> None:
        self._folder = private_dir

    def all(self) -> list[Output]:
        return Record.load(self._folder).outputs

    def add(self, output: Output) -> None:
        """Register `output`. Its options replace those of any other path to the same file."""
        output = replace(output, path=absolute(output.path))
        layout_of(output.format)
        try:
            refuse_escaping_links(output.path)
            if output.path.exists():
                layout_of(output.format).read(read_saved(output.path).text)
        except (PolicyError, LayoutError, OSError) as error:
            raise InputError(f"{output.path} cannot be an output: {_cause(error)}.") from None
        with self._editing() as record:
            record.outputs = [
                replace(output, path=known.path) if real(known.path) == real(output.path) else known
                for known in record.outputs
            ]
            if output not in record.outputs:
                record.outputs.append(output)

    def remove(self, path: Path) -> bool:
        """Stop writing to `path`, and leave the file as it is. False if it was no output."""
        place = _place(path)
        with self._editing() as record:
            known = record.outputs
            record.outputs = [output for output in known if _place(output.path) != place]
            return record.outputs != known

    def written(self, path: Path) -> Written | None:
        return Record.load(self._folder).written.get(real(path))

    def adopt(self, output: Output, entries: Sequence[Entry]) -> None:
        """Note that the policy has taken in `entries`, so they no longer count as edits."""
        with self._editing() as record:
            known = record.written.get(real(output.path))
            delivered = bool(known and known.delivered)
            record.written[real(output.path)] = Written(output, [list(entries)], delivered)

    def sync(
        self,
        entries_for: Callable[[Output], Sequence[Rule]],
        *,
        create: bool,
        check: bool = False,
        also: Sequence[Output] = (),
    ) -> list[Synced]:
        """Refresh each output, and those in `also`. One that fails does not stop the others.

        Without `create`, a deleted file or section stays deleted. `check` writes nothing.
        """
        if check:
            return _Sync(Record.load(self._folder), create, check).run(entries_for, also)
        with self._editing() as record:
            return _Sync(record, create, check).run(entries_for, also)

    @contextmanager
    def _editing(self) -> Iterator[Record]:
        from filelock import FileLock, Timeout

        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self._folder / "outputs.lock", timeout=LOCK_SECONDS):
                record = Record.load(self._folder)
                yield record
                record.save()
        except Timeout:
            raise PolicyError("Another prefpolicy is writing the outputs. Try again.") from None
        except OSError as error:
            raise PolicyError(f"Cannot write in {self._folder}: {_cause(error)}.") from None


@dataclass
class _Sync:
    record: Record
    create: bool
    check: bool

    def run(
        self, entries_for: Callable[[Output], Sequence[Rule]], also: Sequence[Output]
    ) -> list[Synced]:
        listed = {_place(output.path) for output in self.record.outputs}
        outputs = [*self.record.outputs, *(one for one in also if _place(one.path) not in listed)]
        results: list[Synced] = []
        done: dict[Path, Synced] = {}
        for output in outputs:
            rules = entries_for(output)
            try:
                refuse_escaping_links(absolute(output.path))
                if first := done.get(real(output.path)):
                    state = "current" if first.state == "written" else first.state
                    result = Synced(output, state, f"the same file as {first.output.path}")
                else:
                    result = done[real(output.path)] = self._refresh(output, rules)
            except (PolicyError, LayoutError, OSError) as error:
                result = Synced(output, "failed", _cause(error))
            results.append(result)
        return results

    def _refresh(self, output: Output, rules: Sequence[Rule]) -> Synced:
        path, layout = real(output.path), layout_of(output.format)
        cut = render(rules, output.format, output.budget, topic=output.topic).cut
        wanted = shown(rules[: len(rules) - len(cut)], output.format, output.topic)
        saved = read_saved(path) if path.exists() else Saved()
        part = layout.read(saved.text)
        if part is None and (self.check or not self.create):
            return Synced(output, "missing", "`prefpolicy sync` writes it", cut)

        known = self.record.written.get(path)
        versions = known.versions if known and known.output.format == output.format else []
        before = starting_point(part, versions) if part else None
        if part and has_own_edits(part, before, shown(rules, output.format, output.topic)):
            command = f"prefpolicy import {shlex.quote(str(output.path))}"
            detail = f"it has changes that the policy lacks; `{command}` takes them in"
            return Synced(output, "edited", detail, cut)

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


def _place(path: Path) -> Path:
    """One spelling for a name in a folder, which may itself be a link."""
    path = absolute(path)
    return real(path.parent) / path.name


def _cause(error: Exception) -> str:
    return (error.strerror if isinstance(error, OSError) else None) or str(error)
