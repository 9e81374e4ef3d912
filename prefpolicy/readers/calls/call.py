"""What every agent's log is read as: a list of calls."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple, Protocol, TypeAlias

from prefpolicy.readers.json_fields import Record, parsed

#: A log's records, each with its line.
Records: TypeAlias = Iterable[tuple[int, Record]]

_QUESTION = re.compile(r"[?？]\W*\Z")


class Call(NamedTuple):
    """One thing that an agent did. A refused call and a failed edit are none."""

    #: `stop` ends a turn. `unseen` is the work of a sub-agent whose log is missing.
    kind: Literal["run", "edit", "stop", "unseen"]
    #: A command line, or the path of a file.
    text: str = ""
    #: The working folder.
    folder: str = ""
    #: Empty if the log does not name it at this call.
    branch: str = ""
    #: As `Event.time`.
    time: float = 0
    #: The same in every copy of the log.
    id: str = ""
    log: str = ""
    line: int = 0
    #: The log has no result for it yet.
    is_pending: bool = False
    #: A command that ended with an error.
    has_failed: bool = False


class CallReader(Protocol):
    """What each agent's module provides. Its `TOOLS` are those that `calls_of` knows."""

    def read(self, log: Path, records: Records) -> list[Call]:
        """The session's calls and its sub-agents', in order. A turn that is not over is pending."""

    def calls_of(self, tool: str, given: Record) -> list[Call]:
        """The `kind` and `text` of what a hook's `tool_name` and `tool_input` would do."""

    def earlier_calls(self, log: Path, event: Record) -> list[Call]:
        """The calls of the whole session that came before a hook's event."""


def before(calls: list[Call], is_current: Callable[[Call], bool]) -> list[Call]:
    """Without the pending call that a hook asks about, those behind it, and a pending stop."""
    pending = (at for at, call in enumerate(calls) if call.is_pending and is_current(call))
    current = next(pending, len(calls))
    return [
        call
        for at, call in enumerate(calls)
        if not call.is_pending or (at < current and call.kind != "stop")
    ]


def placed(call: Call, here: Call) -> Call:
    """`here`, doing what `call` does. The folder of `call` may be relative to that of `here`."""
    is_whole = not here.folder or re.match(r"/|[A-Za-z]:", call.folder)
    folder = call.folder if is_whole else f"{here.folder}/{call.folder}".rstrip("/")
    return here._replace(kind=call.kind, text=call.text, folder=folder)


def ends_turn(reply: str) -> bool:
    """Whether the agent's last words leave the work as done. A question does not."""
    return bool(reply) and not _QUESTION.search(reply[-200:])


def records_in(log: Path) -> Iterator[tuple[int, Record]]:
    """The records of a file as its agent writes it. One that is missing has none."""
    with suppress(FileNotFoundError), log.open("rb") as file:
        yield from enumerate(map(parsed, file), 1)
