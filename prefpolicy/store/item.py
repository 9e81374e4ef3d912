"""Evidence as miners see it: counted once, and in its latest state."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from prefpolicy.store.digest import short_id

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

SourceKind: TypeAlias = Literal["conversation", "review", "export"]

#: The kinds of evidence, which change and can be loaded separately. "actions" are mail and calls.
#: "remarks" include lessons, and the rejected or edited calls that have a reason.
EvidenceKind: TypeAlias = Literal["actions", "remarks", "revisions", "activity"]
EVIDENCE_KINDS: tuple[EvidenceKind, ...] = ("actions", "remarks", "revisions", "activity")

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
    context: str = ""
    message: str = ""
    alone: bool = False
    #: If a model quoted `text` from a message: the quote with the words around it.
    excerpt: str = ""
    channel: str = ""
    addressing: str = ""
    linked: str = ""
    path: str = ""
    #: The file that gave it is known to be a table. Format 1 did not record the file.
    from_table: bool = False

    @property
    def source_kind(self) -> SourceKind:
        """Where it came from. If that cannot be told, "conversation", which is the most private."""
        if self.outcome == "correction":
            # Only a review comment names its author. Every other correction is by "user".
            if self.person not in ("", "user"):
                return "review"
            is_export = self.from_table and not self.message
        elif self.outcome in ("kept", "seen"):
            # An agent's log also holds the calls that a person allowed.
            is_export = self.from_table or bool(self.sender or self.source)
        else:
            is_export = self.kind != "refusal"
        return "export" if is_export else "conversation"

    @property
    def evidence_kinds(self) -> tuple[EvidenceKind, ...]:
        if self.outcome in ("correction", "feedback"):
            return ("remarks",)
        if self.outcome == "revision":
            return ("revisions",)
        has_reason = self.text and self.outcome in ("reject", "edit")
        return ("actions", "remarks") if has_reason else ("actions",)

    @property
    def is_chat(self) -> bool:
        """Whether `text` was picked out of a message, and not given as a correction."""
        if self.message or self.outcome != "correction" or self.origin == "capture":
            return bool(self.message)
        # Format 1 did not record the message.
        return self.agent in ("claude-code", "codex") or self.origin.startswith("https://")


class Lesson(NamedTuple):
    """What a language model found several remarks to share."""

    #: A hash of its first wording, or the id of the past rule that says it.
    id: str
    text: str
    #: Oldest first, and one for each message.
    items: tuple[Item, ...]
    #: It passed the model's strict second reading, and its text is final.
    confirmed: bool = False
    #: How many units it had at that reading; 0 before it.
    judged_at: int = 0
    #: The id of a rule or lesson that says the opposite.
    contradicts: str = ""
    #: The messages in which, as the model reads them, the person means it for all future work.
    lasting: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Evidence:
    """Everything that mining may look at."""

    #: Corrections, oldest first, then by id.
    corrected: Sequence[Item] = ()
    #: Items whose outcome is in `UNCORRECTED`.
    uncorrected: Sequence[Item] = ()
    #: The start of each quarter of an hour in which a person did something, as `Event.ts`.
    activity: Sequence[str] = ()
    #: The quotes of those that are confirmed are also among `corrected`.
    lessons: Sequence[Lesson] = ()


def count_units(items: Iterable[Item]) -> int:
    """How many distinct corrections `items` amount to."""
    return len({item.unit or item.id for item in items})


def total_weight(items: Iterable[Item]) -> int:
    """How many items `items` stand for."""
    return sum(item.weight for item in items)


def message_id(item: Item) -> str:
    """Names the text that a model reads for this item."""
    return item.message or f"{item.id}:{short_id(item.text)}"


def oldest_first(items: Iterable[Item]) -> list[Item]:
    # Without its Z, a whole second sorts before the fractions of it.
    return sorted(items, key=lambda item: f"{item.ts[:-1]} {item.id}")
