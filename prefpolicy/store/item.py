"""`Item` and `Evidence`: what the learner gets, with each item once and in its latest state."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from prefpolicy.store.digest import short_id
from prefpolicy.store.event import Details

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


@dataclass(init=False, repr=False, eq=False)
class _ItemHead:
    """The fields that come before the details, so that they can be given by position."""

    __slots__ = ()

    #: Ten hex digits, the same in every store that is fed the same rows.
    id: str
    outcome: Outcome
    #: Items with one unit count once towards the threshold: a bulk action, a conversation, a PR.
    unit: str = ""
    #: The own id of the row that decided the outcome, else `id`.
    row: str = ""
    #: As `Event.ts`.
    ts: str = ""


@dataclass(slots=True, unsafe_hash=True)
class Item(Details, _ItemHead):
    """A mail, call, draft or remark, and what the person did about it."""

    #: How many items this stands for. Only uncorrected items that look alike are ever merged.
    weight: int = 1
    #: The file that gave it is known to be a table.
    from_table: bool = False
    #: If a model quoted `text` from a message or a revision: the quote with the words around it.
    excerpt: str = ""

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
    def is_chat(self) -> bool:
        """Whether `text` was picked out of a message, and not given as a correction."""
        return bool(self.message)


class SharedConversation(NamedTuple):
    """A conversation that shows a lesson, as other clones know it."""

    #: As `shared.conversation_hash` gives it.
    hash: str
    #: As YYYY-MM-DD; empty if it is not known.
    day: str = ""
    #: The teammate's name. Empty if it is this person's, in another clone.
    person: str = ""
    #: This repository's name as a project.
    project: str = ""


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
    #: How many of its units are fit to share with teammates, and how many it had when asked that.
    shareable: int = 0
    vetted_at: int = 0
    #: The themes of others' rules and lessons that the model has compared it with, between spaces.
    compared: str = ""
    #: The ids of the lessons that were merged into it.
    aliases: tuple[str, ...] = ()
    #: Teammates' conversations on the same theme. They count towards a proposal, and nothing else.
    shared: tuple[SharedConversation, ...] = ()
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
    #: The drafts that a person approved, of the kinds that they revise.
    approved: Sequence[Item] = ()


def count_units(items: Iterable[Item]) -> int:
    """How many distinct corrections `items` amount to."""
    return len({item.unit or item.id for item in items})


def total_weight(items: Iterable[Item]) -> int:
    """How many items `items` stand for."""
    return sum(item.weight for item in items)


def is_about_drafts(items: Iterable[Item]) -> bool:
    return {item.outcome for item in items} == {"revision"}


def message_id(item: Item) -> str:
    """Names the text that a model reads for this item."""
    return item.message or f"{item.id}:{short_id(item.text)}"


def change_id(revision: Item, removed: str) -> str:
    """Names a change by the first word or mark that it takes out; empty if that tells too little.

    A clone that has the revisions can tell from it which words a model's rule is about.
    """
    first = re.search(r"\w+", removed) or re.search(r"[^\s,.]", removed)
    return short_id(f"{revision.id}\0{first[0].casefold()}") if first else ""


def oldest_first(items: Iterable[Item]) -> list[Item]:
    # Without its Z, a whole second sorts before the fractions of it.
    return sorted(items, key=lambda item: f"{item.ts[:-1]} {item.id}")
