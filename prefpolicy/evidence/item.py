"""Evidence as miners see it: counted once, and in its latest state."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

Outcome: TypeAlias = Literal[
    # What became of an item. The first six are spelled as a rule's `action` is.
    "ignore",
    "priority:high",
    "priority:medium",
    "priority:low",
    "reject",
    "edit",
    "restored",
    "kept",
    "seen",
    # What a person said or rewrote. One conversation or draft can have several of these.
    "correction",
    "revision",
    "feedback",
]

UNCORRECTED = frozenset({"restored", "kept", "seen"})


class Item(NamedTuple):
    """A thing and what the person did about it. Fields are as in `Event` unless noted."""

    #: Ten hex digits, the same in every store that is fed the same rows.
    id: str
    outcome: Outcome
    #: Items with one unit count once towards the threshold: a bulk action, a conversation, a PR.
    unit: str = ""
    #: The own id of the row that decided the outcome, else `id`.
    row: str = ""
    ts: str = ""
    subject: str = ""
    sender: str = ""
    name: str = ""
    source: str = ""
    kind: str = ""
    tool: str = ""
    priority: str = ""
    before: Any = None
    after: Any = None
    text: str = ""
    project: str = ""
    agent: str = ""
    run: str = ""
    person: str = ""
    origin: str = ""
    relayed: bool = False
    #: How many items this stands for. Only uncorrected items that look alike are ever merged.
    weight: int = 1


@dataclass(frozen=True)
class Evidence:
    """Everything that mining may look at."""

    #: Corrections, oldest first, then by id.
    corrected: Sequence[Item] = ()
    #: Items whose outcome is in `UNCORRECTED`.
    uncorrected: Sequence[Item] = ()
    #: The start of each quarter of an hour in which a person did something, as `Event.ts`.
    activity: Sequence[str] = ()


def count_units(items: Iterable[Item]) -> int:
    """How many distinct corrections `items` amount to."""
    return len({item.unit or item.id for item in items})
