"""An export's names for columns and values, turned into ours."""

import re
import unicodedata

from prefpolicy.errors import InputError
from prefpolicy.policy.match import casefold
from prefpolicy.readers.options import ReadOptions
from prefpolicy.store.event import EventType

_COLUMNS = (
    *("event_type", "actor", "id", "ts", "item_id", "thread", "title", "subject", "sender"),
    *("sender_key", "source", "kind", "tool", "before_json", "after_json", "text", "reason"),
    *("project", "agent", "run", "agent_before", "channel", "addressing", "linked", "path"),
)
_ALIASES = {
    "obligation_id": "item_id",
    "timestamp": "ts",
    "thread_id": "thread",
    "thread_ref": "thread",
    "before": "before_json",
    "after": "after_json",
}
#: Read only when mapped: a column of this name often holds the person's priority, not the agent's.
_ON_REQUEST = ("priority",)
_DESCRIPTIVE = ("sender", "sender_key", "subject", "title", "tool", "kind", "source")

_TYPES: dict[str, EventType] = {
    "ignored": "ignored",
    "priority_override": "priority_override",
    "rejected": "rejected",
    "edited": "edited",
    "correction": "correction",
    "revision": "revision",
    "feedback": "feedback",
    "message": "message",
    "restored": "restored",
    "completed": "kept",
    "approved": "kept",
}
#: The type of the row in which an agent acts on an item. Its event is `seen`.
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
