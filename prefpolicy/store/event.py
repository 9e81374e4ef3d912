"""`Event` and `Message`, which readers yield, and the fields that they share with `Item`.

The prompt hook imports this module, so it must stay quick to import.
"""

from dataclasses import dataclass, fields
from functools import cache
from operator import attrgetter
from typing import Any, Literal, Self, TypeAlias

from prefpolicy.store.clock import UNDATED, stamp

EventType: TypeAlias = Literal[
    "ignored",
    "priority_override",
    "rejected",
    "edited",
    "correction",
    "revision",
    "feedback",
    "message",  # Chat, which may or may not hold a correction.
    "restored",
    "kept",  # Completed or approved.
    "seen",  # Anything else, and every row that is not a person's act.
]

#: What a person said or rewrote.
REMARKS = ("correction", "revision", "feedback")
CORRECTIONS = (*REMARKS, "ignored", "priority_override", "rejected", "edited")
#: Events that only show that an item exists, or that it was kept. They are most of an export.
BACKGROUND = ("seen", "kept")

#: The `run` of a copied conversation that does not say which one it copies.
UNKNOWN_RUN = "(unknown)"
#: The file in which Claude Code and Codex list every prompt, without answers or pastes.
HISTORY = "history.jsonl"
#: The `origin` of what the prompt hook recorded, and the name of its source.
PROMPT_HOOK = "prompt hook"
#: As a time: it did not happen. `UNDATED` says that it did, at an unknown time.
NEVER = -1.0


@dataclass(init=False, repr=False, eq=False)
class Details:
    """What is known of a mail, call, draft or remark. Change a copy, with `_replace`.

    Text is single-line NFC, except in `text`, `before` and `after`.
    """

    __slots__ = ()

    #: The subject, else the title. For a shell or file tool, the command or the path.
    subject: str = ""
    #: The lower-case address, else the id or the name.
    sender: str = ""
    #: The sender's display name.
    name: str = ""
    source: str = ""
    kind: str = ""
    tool: str = ""
    #: The priority that the agent gave the item: high, medium, low or empty.
    priority: str = ""
    project: str = ""
    #: Who acted. "user" when the export says only that a person did; empty when no person did.
    person: str = ""
    #: The folder or channel that the item came through.
    channel: str = ""
    #: How the person was addressed: direct, mentioned, broadcast or empty.
    addressing: str = ""
    #: All the senders that are confirmed to be this one person, sorted and joined by tabs.
    linked: str = ""
    #: A `created` row shows that the agent acted on the item. Otherwise it may only have arrived.
    created: bool = False
    #: The agent's version: a tool call's arguments (a dict) or a draft (a str).
    before: Any = None
    # Of a background event, the store keeps nothing below.
    #: Where the row can be found again: `export.csv:17` or a URL.
    origin: str = ""
    #: The person's version: the arguments, the draft or, for an override, the priority.
    after: Any = None
    #: The person's words.
    text: str = ""
    agent: str = ""
    run: str = ""
    #: An agent reported this; the person did not record it themselves.
    relayed: bool = False
    #: What the person's words answer: the end of the agent's turn, or a comment's parent and file.
    context: str = ""
    #: For a sentence that was picked out of chat: the `Message.id`.
    message: str = ""
    #: That sentence was the whole message.
    alone: bool = False
    #: The file that a remark is about, from the top of its repository.
    path: str = ""

    def _replace(self, **changes: Any) -> Self:
        """As `dataclasses.replace`, which takes five times as long."""
        record: type = type(self)
        copy: Self = record(*_getter(record)(self))
        for name, value in changes.items():
            setattr(copy, name, value)
        return copy


def field_names(record: type) -> tuple[str, ...]:
    return tuple(each.name for each in fields(record))


@cache
def _getter(record: type) -> "attrgetter[Any]":
    return attrgetter(*field_names(record))


DETAILS = field_names(Details)
#: The details as a tuple, in their order.
details_of = _getter(Details)


@dataclass(init=False, repr=False, eq=False)
class _EventHead:
    """The fields that come before the details, so that they can be given by position."""

    __slots__ = ()

    type: EventType
    #: The row's own id. Unique within its export at best, unless `unique_id` is set.
    id: str = ""
    #: Seconds since 1970.
    time: float = UNDATED
    #: What the row is about. Rows about one item count once. In chat: the conversation or the PR.
    item: str = ""


@dataclass(slots=True)
class Event(Details, _EventHead):
    """One row of an export."""

    thread: str = ""
    #: The agent's own name for the item, which a later export may give differently.
    title: str = ""
    #: `id` names this row in every file, as a UUID does.
    unique_id: bool = False
    #: It is from a conversation that was held outside this repository.
    elsewhere: bool = False
    #: The message praises the agent's work.
    is_praise: bool = False
    #: The length of the agent's message that this one answers, and the seconds between the two.
    answered_words: int = 0
    delay: float = 0

    # The store sets the rest. Of `item` and `thread`, it keeps only the hashes.
    #: A hash of `item`. Without one it is 0, or a background event's own key.
    item_key: int = 0
    thread_key: int = 0
    #: The same for the same row in another export with the same columns.
    key: int = 0
    #: The same for the same row in an export with other columns, as far as that can be told.
    identity: int = 0
    #: How many corrections of the item came earlier in the file. It orders undated rows.
    turn: int = 0
    #: A background event can stand for several rows, and has the time of the last. These are the
    #: times of the first `seen` row, and of the last `kept` row by a person.
    made_at: float = UNDATED
    kept_at: float = NEVER
    #: The id of the source that first gave it, and the time at which it was stored.
    source_id: int = 0
    stored: float = 0

    @property
    def ts(self) -> str:
        """UTC as `YYYY-MM-DDTHH:MM:SSZ`, with a fraction if there is one; empty if unknown."""
        return stamp(self.time)

    @property
    def is_remark(self) -> bool:
        """Remarks accumulate; other events replace their item's state."""
        return self.type in REMARKS or (self.kind == "refusal" and self.type not in BACKGROUND)


@dataclass(slots=True, repr=False)
class Message(Details):
    """A chat message that holds a remark, or that a model is to read. Only then has it `text`."""

    #: A hash of the conversation's name and the text, in the copy that was stored first.
    id: str = ""
    conversation: str = ""
    #: The `id` and the `time` of its event.
    row: str = ""
    time: float = UNDATED
    #: Hashes of the text and of its sentences, by which templates are found.
    whole: str = ""
    sentences: str = ""
    source_id: int = 0
    stored: float = 0
