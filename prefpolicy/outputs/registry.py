"""Add, remove and refresh this machine's outputs, one process at a time."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from prefpolicy.errors import InputError, PolicyError
from prefpolicy.outputs.files import absolute, cause, place, read_saved, real, refuse_escaping_links
from prefpolicy.outputs.formats.base import Entry, LayoutError
from prefpolicy.outputs.formats.render import layout_of
from prefpolicy.outputs.record import Output, Record, Written
from prefpolicy.outputs.refresh import Create, Refresh, Synced
from prefpolicy.policy.rule import Rule

LOCK_SECONDS = 60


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
            raise InputError(f"{output.path} cannot be an output: {cause(error)}.") from None
        with self._editing() as record:
            record.outputs = [
                replace(output, path=known.path) if real(known.path) == real(output.path) else known
                for known in record.outputs
            ]
            if output not in record.outputs:
                record.outputs.append(output)

    def remove(self, path: Path) -> bool:
        """Stop writing to `path`, and leave the file as it is. False if it was no output."""
        gone = place(path)
        with self._editing() as record:
            known = record.outputs
            record.outputs = [output for output in known if place(output.path) != gone]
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
        create: Create,
        check: bool = False,
        also: Sequence[Output] = (),
    ) -> list[Synced]:
        """Refresh each output, and those in `also`. One that fails does not stop the others."""
        with nullcontext(Record.load(self._folder)) if check else self._editing() as record:
            listed = {place(output.path) for output in record.outputs}
            outputs = [*record.outputs, *(one for one in also if place(one.path) not in listed)]
            return Refresh(record, create, check).run(outputs, entries_for)

    def check(self, output: Output, entries: Sequence[Rule]) -> list[Synced]:
        """Compare `output` alone with `entries`, whether it is registered or not."""
        return Refresh(Record.load(self._folder), "none", check=True).run(
            [output], lambda _: entries
        )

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
            raise PolicyError(f"Cannot write in {self._folder}: {cause(error)}.") from None
