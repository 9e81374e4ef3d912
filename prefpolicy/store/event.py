"""The one type that every reader yields."""

from typing import Any, Literal, NamedTuple, TypeAlias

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


class Event(NamedTuple):
    """One row of an export. Text is single-line NFC except `text`, `before` and `after`."""

    type: EventType
    #: The row's own id. Unique within its export at best, unless `unique_id` is set.
    id: str = ""
    #: Seconds since 1970.
    time: float = UNDATED
    #: What the row is about. Rows about one item count once. In chat: the conversation or the PR.
    item: str = ""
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
    #: The agent's version: a tool call's arguments (a dict) or a draft (a str).
    before: Any = None
    project: str = ""
    #: Who acted. "user" when the export says only that a person did; empty when no person did.
    person: str = ""
    #: Where the row can be found again: `export.csv:17` or a URL.
    origin: str = ""
    #: The folder or channel that the item came through.
    channel: str = ""
    #: How the person was addressed: direct, mentioned, broadcast or empty.
    addressing: str = ""
    #: All the senders that are confirmed to be this one person, sorted and joined by tabs.
    linked: str = ""
    # Of a background event, the store keeps nothing below.
    thread: str = ""
    #: The person's version: the arguments, the draft or, for an override, the priority.
    after: Any = None
    #: The person's words.
    text: str = ""
    agent: str = ""
    run: str = ""
    #: An agent reported this; the person did not record it themselves.
    relayed: bool = False
    #: The agent's own name for the item, which a later export may give differently.
    title: str = ""
    #: What the person's words answer: the end of the agent's turn, or a comment's parent and file.
    context: str = ""
    #: For a sentence that was picked out of chat: the `Message.id`.
    message: str = ""
    #: That sentence was the whole message.
    alone: bool = False
    #: The file that a remark is about, from the top of its repository.
    path: str = ""
    #: `id` names this row in every file, as a UUID does.
    unique_id: bool = False
    #: It is from a conversation that was held outside this repository.
    elsewhere: bool = False

    @property
    def ts(self) -> str:
        """UTC as `YYYY-MM-DDTHH:MM:SSZ`, with a fraction if there is one; empty if unknown."""
        return stamp(self.time)
