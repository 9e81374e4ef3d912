"""What a person did to an item or said about it: the rows that the store keeps whole."""

from collections.abc import Iterator
from typing import NamedTuple

from prefpolicy.evidence.batch import WORDS, Batch, encoded
from prefpolicy.evidence.digest import digest
from prefpolicy.evidence.event import Event


class Act(NamedTuple):
    """Fields are as in `Event` unless noted."""

    #: The same for the same row in another export of the same shape.
    key: int
    #: The same for the same row in an export of any shape, as far as that can be told.
    event: int = 0
    #: Hashes of the item's and the thread's ids; 0 when the export has none.
    item: int = 0
    thread: int = 0
    #: How many acts on the item came earlier in the file. It orders rows that nothing else does.
    turn: int = 0
    type: str = ""
    id: str = ""
    #: `Event.ts` in seconds.
    time: float = 0.0
    subject: str = ""
    title: str = ""
    sender: str = ""
    name: str = ""
    source: str = ""
    kind: str = ""
    tool: str = ""
    priority: str = ""
    #: JSON, or empty.
    before: str = ""
    after: str = ""
    text: str = ""
    project: str = ""
    agent: str = ""
    run: str = ""
    person: str = ""
    origin: str = ""
    relayed: int = 0
    context: str = ""
    message: str = ""
    alone: bool = False


def is_spoken(act: Act) -> bool:
    """Whether it stands beside the other acts on its item. A refusal's item is a conversation."""
    return act.type in WORDS or act.kind == "refusal"


def serial(row_id: str) -> int:
    """A row's place in its ledger if its id is a counter, else 0."""
    return int(row_id) if row_id.isdecimal() and len(row_id) < 19 else 0


class ActNamer:
    """Gives the acts of one file their keys."""

    def __init__(self, project: str) -> None:
        #: For rows that name none. It is no part of a key, so a row stays the same row.
        self._project = project
        self._copies: dict[int, int] = {}
        self._turns: dict[int, int] = {}

    def acts(self, batch: Batch) -> Iterator[Act]:
        for row, events in batch.acts.items():
            for event in events:
                if event.type != "message":
                    yield self._act(event, batch.time[row], batch.unique_ids)

    def _act(self, row: Event, time: float, unique_id: bool) -> Act:
        item, thread = digest(row.item) if row.item else 0, digest(row.thread) if row.thread else 0
        turn = self._turns[item] = self._turns.get(item, -1) + 1
        who = (row.subject, row.title, row.sender)
        what = (row.source, row.kind, row.tool, row.priority)
        done = (encoded(row.before), encoded(row.after), row.text)
        if unique_id and row.id:
            key = event = digest(f"unique\0{row.id}")
        else:
            identity = f"{item}\0{row.type}\0{row.id}\0"
            # Not the display name: the next export may give the same row with or without it.
            key = digest("\0".join((identity, time.hex(), row.project, *who, *what, *done)))
            key = key if row.id else self._numbered(key)
            event = digest(f"{identity}{int(time)}") if item and row.id and time else key
        head = (key, event, item, thread, turn, row.type, row.id, time)
        source = (row.project or self._project, row.agent, row.run, row.person, row.origin)
        said = (int(row.relayed), row.context, row.message, row.alone)
        return Act._make((*head, *who, row.name, *what, *done, *source, *said))

    def _numbered(self, key: int) -> int:
        """Identical rows without ids are told apart by how many came before them in the file."""
        copy = self._copies[key] = self._copies.get(key, 0) + 1
        return digest(f"{key}\0{copy}")
