"""An export's names for columns and values, turned into ours."""

import re
import unicodedata

from prefpolicy.errors import InputError
from prefpolicy.policy.match import casefold
from prefpolicy.readers.options import ReadOptions
from prefpolicy.store.event import EventType

_COLUMNS = (
    #: What happened. It is the only column that an export must have.
    "event_type",
    #: Who did it. Only `user` and `human` are people. Without this column, every row is a person's.
    "actor",
    #: The row's own id, which is shown as evidence.
    "id",
    #: When it happened. A time without a zone is UTC.
    "ts",
    #: What the row is about. Rows about one item count once.
    "item_id",
    #: The item's thread. A bulk action on one thread counts once, and so does one thread of chat.
    "thread",
    #: Stands in for a missing `subject`.
    "title",
    #: What rules about subjects match. A call without one has its `command` or `file_path`
    #: argument.
    "subject",
    #: An address, an id, a display name or `Name <address>`.
    "sender",
    #: The sender's address or id, if `sender` is only a name.
    "sender_key",
    #: Where the item came from, such as `email`.
    "source",
    #: What sort of item it is, such as `action`.
    "kind",
    #: The tool that was called, such as `send_email`.
    "tool",
    #: The agent's version: its priority, a call's arguments or a draft.
    "before_json",
    #: The person's version.
    "after_json",
    #: The person's words.
    "text",
    #: Stands in for a missing `text`.
    "reason",
    #: The project that the row belongs to. `--project` names it for rows that have none.
    "project",
    #: The agent that was corrected.
    "agent",
    #: The agent's run or conversation.
    "run",
    #: The end of the agent's turn that `text` answers. By default, the agent's last `message`.
    "agent_before",
    #: The folder or channel that the item came through.
    "channel",
    #: How the person was addressed: `direct`, `mentioned` or `broadcast`.
    "addressing",
    #: All the senders that are this one person, separated by tabs.
    "linked",
    #: The file that a remark is about.
    "path",
)
_ALIASES = {
    "obligation_id": "item_id",
    "timestamp": "ts",
    "thread_id": "thread",
    "thread_ref": "thread",
    "before": "before_json",
    "after": "after_json",
}
#: The agent's priority. It is read only when `--map` names it, because a column of this name often
#: holds the person's.
_ON_REQUEST = ("priority",)
_DESCRIPTIVE = ("sender", "sender_key", "subject", "title", "tool", "kind", "source")

_TYPES: dict[str, EventType] = {
    #: The item was not wanted.
    "ignored": "ignored",
    #: Its priority was wrong. `after_json` has the right one, as `{"manual_priority": "low"}`,
    #: `{"priority": "low"}` or `low`. `before_json` may have the agent's.
    "priority_override": "priority_override",
    #: A tool call was refused. `before_json` has its arguments, and `text` says why.
    "rejected": "rejected",
    #: A call's arguments were changed from `before_json` to `after_json`.
    "edited": "edited",
    #: The person said what to do, in `text`.
    "correction": "correction",
    #: A draft was rewritten from `before_json` to `after_json`. Each is plain text, a JSON string
    #: or `{"text": ...}`.
    "revision": "revision",
    #: The person said what they thought, in `text`.
    "feedback": "feedback",
    #: Chat, whose `text` may hold an instruction.
    "message": "message",
    #: An ignore was taken back.
    "restored": "restored",
    #: The item was kept, whoever recorded that.
    "completed": "kept",
    #: The same as `completed`. `before_json` may have the call's arguments, or the draft.
    "approved": "kept",
}
#: The item was seen, and the agent acted on it. `after_json` may have the agent's `priority`.
_CREATED = "created"
PRIORITIES = ("high", "medium", "low")
_PERSON = "user"
_SEPARATORS = re.compile(r"[\W_]+")


def plain(name: str) -> str:
    """The spelling that is equal whatever the case, spacing and punctuation."""
    return _SEPARATORS.sub("", casefold(unicodedata.normalize("NFKC", name))) or name.strip()


class Names:
    def __init__(self, options: ReadOptions) -> None:
        #: A table is known by having one of these.
        self._required = {"event_type", *(_DESCRIPTIVE if options.any_rows else ())}
        self._columns = {plain(name): name for name in _COLUMNS}
        self._aliases = {plain(alias): name for alias, name in _ALIASES.items()}
        self._types = {plain(name): kind for name, kind in _TYPES.items()}
        self._priorities = {name: name for name in PRIORITIES}
        self._people = {_PERSON, "human"}
        self._created = {_CREATED}
        #: Our columns that the user has mapped, with the names they gave.
        self.mapped: dict[str, list[str]] = {}
        known = self._columns | self._aliases | {plain(name): name for name in _ON_REQUEST}
        types = dict(self._types)
        for ours, theirs in options.mapping.items():
            names = [name.strip() for name in theirs.split(",") if name.strip()]
            if not names:
                raise InputError(f"--map {ours}= needs the export's name after the equals sign.")
            self._map(ours, names, known, types)

    def _map(
        self, ours: str, theirs: list[str], columns: dict[str, str], types: dict[str, EventType]
    ) -> None:
        key, keys = plain(ours), list(map(plain, theirs))
        if key in columns:
            self.mapped[columns[key]] = theirs
        elif key in types:
            self._types |= dict.fromkeys(keys, types[key])
        elif key in PRIORITIES:
            self._priorities |= dict.fromkeys(keys, key)
        elif key == _PERSON:
            self._people.update(keys)
        elif key == _CREATED:
            self._created.update(keys)
        else:
            raise InputError(
                f"--map {ours}={','.join(theirs)}: our name goes first, and `{ours}` is not one. "
                f"Columns: {', '.join(_COLUMNS + _ON_REQUEST)}. "
                f"Values: {', '.join([*_TYPES, _CREATED, *PRIORITIES, _PERSON])}."
            )

    def positions(self, header: list[str]) -> dict[str, list[int]]:
        """Where in `header` each of our columns is, by its best name: mapped, own, then alias."""
        keys = list(map(plain, header))
        found = {}
        for ours, theirs in self.mapped.items():
            if key := next((key for key in map(plain, theirs) if key in keys), None):
                found[ours] = [index for index, other in enumerate(keys) if other == key]
        taken = {index for indexes in found.values() for index in indexes}
        for names in (self._columns, self._aliases):
            for key, ours in names.items():
                if ours not in found and key in keys and keys.index(key) not in taken:
                    found[ours] = [index for index, other in enumerate(keys) if other == key]
        return found

    def is_header(self, cells: list[str]) -> bool:
        return not self._required.isdisjoint(self.positions(cells))

    def event_type(self, value: str) -> EventType:
        return self._types.get(plain(value), "seen")

    def is_created(self, event_type: str) -> bool:
        return plain(event_type) in self._created

    def priority(self, value: str) -> str:
        """High, medium or low; empty for any other value."""
        return self._priorities.get(plain(value), "")

    def is_person(self, actor: str) -> bool:
        return plain(actor) in self._people
