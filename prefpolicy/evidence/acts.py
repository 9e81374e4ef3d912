"""What a person did to an item or said about it: the rows that the store keeps whole."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from prefpolicy.evidence.batch import WORDS, Batch
from prefpolicy.evidence.digest import digest

_encode = json.JSONEncoder(sort_keys=True, ensure_ascii=False).encode


class Act(NamedTuple):
    """A row of the `acts` table. Fields are as in `Batch` unless noted."""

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
    relayed: bool = False


def is_spoken(act: Act) -> bool:
    """Whether it stands beside the other acts on its item. A refusal's item is a conversation."""
    return act.type in WORDS or act.kind == "refusal"


def encoded(value: Any) -> str:
    return "" if value is None else _encode(value)


def decoded(text: str) -> Any:
    return json.loads(text) if text else None


def serial(row_id: str) -> int:
    """A row's place in its ledger if its id is a counter, else 0."""
    return int(row_id) if row_id.isdecimal() and len(row_id) < 19 else 0


class ActNamer:
    """Gives the acts of one file their keys."""

    def __init__(self, *, project: str) -> None:
        self._project = project
        self._copies: Counter[int] = Counter()
        self._turns: dict[int, int] = {}

    def acts(self, batch: Batch, rows: list[int]) -> Iterator[Act]:
        for row in rows:
            yield self._act(batch, row)

    def _act(self, batch: Batch, row: int) -> Act:
        item = digest(batch.item[row]) if batch.item[row] else 0
        turn = self._turns[item] = self._turns.get(item, -1) + 1
        kind, row_id, time = batch.type[row], batch.id[row], batch.time[row]
        content = (
            batch.subject[row],
            batch.title[row],
            batch.sender[row],
            batch.name[row],
            batch.source[row],
            batch.kind[row],
            batch.tool[row],
            batch.priority[row],
            encoded(batch.before[row]),
            encoded(batch.after[row]),
            batch.text[row],
        )
        if batch.unique_ids and row_id:
            key = event = digest(f"unique\0{row_id}")
        else:
            identity = f"{item}\0{kind}\0{row_id}\0"
            key = digest("\0".join((identity, repr(time), batch.project[row], *content)))
            key = key if row_id else self._numbered(key)
            event = digest(f"{identity}{int(time)}") if item and row_id and time else key
        return Act(
            key,
            event,
            item,
            digest(batch.thread[row]) if batch.thread[row] else 0,
            turn,
            kind,
            row_id,
            time,
            *content,
            batch.project[row] or self._project,
            batch.agent[row],
            batch.run[row],
            batch.person[row],
            f"{batch.prefix}{batch.place[row]}",
            batch.relayed[row],
        )

    def _numbered(self, key: int) -> int:
        """Identical rows without ids are told apart by how many came before them in the file."""
        self._copies[key] += 1
        return digest(f"{key}\0{self._copies[key]}")
