"""The one type that every reader yields."""

from typing import Any, Literal, NamedTuple, TypeAlias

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


class Event(NamedTuple):
    """One row of an export. Text is single-line NFC except `text`, `before` and `after`."""

    type: EventType
    #: The row's own id. Unique within its export at best.
    id: str = ""
    #: UTC as `YYYY-MM-DDTHH:MM:SSZ`, with a fraction if the source has one; empty if unknown.
    ts: str = ""
    #: What the row is about. Rows about one item count once. In chat: the conversation or the PR.
    item: str = ""
    thread: str = ""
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
    #: The person's version: the arguments, the draft or, for an override, the priority.
    after: Any = None
    #: The person's words.
    text: str = ""
    project: str = ""
    agent: str = ""
    run: str = ""
    #: Who acted. "user" when the export says only that a person did; empty when no person did.
    person: str = ""
    #: Where the row can be found again: `export.csv:17` or a URL.
    origin: str = ""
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
