"""What sort of row each is: its type, whether a person made it, and the like."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import repeat

from prefpolicy.evidence.batch import BACKGROUND, CORRECTIONS, WORDS, encoded
from prefpolicy.evidence.digest import Memo
from prefpolicy.evidence.event import EventType
from prefpolicy.evidence.labels import Labels, Sort
from prefpolicy.readers import scrub
from prefpolicy.readers.context import BadValueError, ReadContext, quoted
from prefpolicy.readers.fields import is_null, label
from prefpolicy.readers.tables import changes

_COLUMNS = ("event_type", "actor", "source", "kind", "tool", "project", "priority")
_UNTYPED = "`event_type` is empty"
_ABOUT_MAIL = ("ignored", "priority_override")
#: Types of the Hermes ledger that are known to be no corrections.
_ROUTINE = ("created", "reranked", "snoozed", "unsnoozed")


class Sorts:
    """Reads one export. Rows are many and their sorts few, so each sort is worked out once."""

    def __init__(self, reading: ReadContext, labels: Labels) -> None:
        self._reading = reading
        self._labels = labels
        self._keys = Memo(self._key)
        self._priority_in = Memo(partial(changes.priority_in, names=reading.names))
        self._calls = Memo(self._with_arguments)
        self._has_actor = self._has_sender = False
        self._acts: set[EventType] = set()
        self._other_types: set[str] = set()
        self._other_actors: set[str] = set()

    def column(
        self, given: Mapping[str, Sequence[str]], size: int, problems: dict[int, str]
    ) -> list[int]:
        """The key of each row's `Sort`. The cause of each bad row is put in `problems`."""
        self._has_actor |= "actor" in given
        self._has_sender |= "sender" in given or "sender_key" in given
        blank = [""] * size
        columns = [
            given.get(name) or repeat("user" if name == "actor" else "") for name in _COLUMNS
        ]
        stated = self._priority_in.column(given.get("after_json", ())) or blank
        keys = self._keys.column(zip(*columns, stated, strict=False))
        if not self._reading.options.any_rows:
            problems.update(dict.fromkeys(_empty(given.get("event_type", blank)), _UNTYPED))
        if calls := set(filter(self._is_call, set(keys))):
            sides = zip(
                keys, given.get("before_json", blank), given.get("after_json", blank), strict=True
            )
            for row, call in enumerate(sides):
                try:
                    keys[row] = self._calls[call] if call[0] in calls else call[0]
                except BadValueError as error:
                    problems[row] = str(error)
        return keys

    def _key(self, cells: tuple[str, ...]) -> int:
        event_type, actor, source, kind, tool, project, mapped, stated = cells
        role, person = self._role(event_type, actor)
        # In a person's act, `after_json` holds their priority and not the agent's.
        priority = (stated if role in BACKGROUND else "") or self._reading.names.priority(mapped)
        what = (label(source).lower(), label(kind).lower(), label(tool))
        return self._labels.add(Sort(role, person, *what, priority, "", label(project)))

    def _role(self, event_type: str, actor: str) -> tuple[EventType, str]:
        """A row's type and person. Only a person corrects, but anyone can finish an item."""
        kind = self._reading.names.event_type(event_type)
        if kind == "seen" and event_type not in _ROUTINE:
            self._other_types.add(event_type.strip())
        if self._reading.names.is_person(actor):
            if kind not in BACKGROUND:
                self._acts.add(kind)
            return kind, "user"
        if kind in CORRECTIONS:
            self._other_actors.add(actor.strip())
        if kind in WORDS or kind == "message":
            return "message", ""
        return "kept" if kind == "kept" else "seen", ""

    def _is_call(self, key: int) -> bool:
        """Whether the row is no correction but its arguments matter."""
        sort = self._labels.sorts[key]
        wanted = BACKGROUND if self._reading.options.any_rows else ("kept",)
        return bool(sort.tool) and sort.type in wanted

    def _with_arguments(self, call: tuple[int, str, str]) -> int:
        arguments = encoded(scrub.value(changes.arguments(*call[1:])))
        return self._labels.add(self._labels.sorts[call[0]]._replace(before=arguments))

    def explain(self) -> None:
        """Say what was assumed or passed over, or why the export gave nothing."""
        note = self._reading.note
        if self._reading.options.any_rows:
            return
        if not self._acts:
            self._explain_nothing()
            return
        if not self._has_actor:
            note("has no `actor` column, so every row is taken as a person's.")
        if any(map(is_null, self._other_actors)):
            note("has corrections with an empty `actor`. They are not counted as a person's.")
        if not self._has_sender and not self._acts.isdisjoint(_ABOUT_MAIL):
            note("has no `sender` column. If another holds the sender, pass --map sender=THEIRS.")

    def _explain_nothing(self) -> None:
        note = self._reading.note
        if self._other_actors:
            note(
                f"holds corrections only by {_listed(self._other_actors)}, and only `user` counts "
                "as a person. If one of these is a person, pass --map user=THEIRS."
            )
        elif self._other_types:
            note(
                f"holds no corrections, only {_listed(self._other_types)}. "
                "If one of these is a correction, name it as in --map ignored=THEIRS."
            )


def _empty(column: Sequence[str]) -> list[int]:
    nulls = {value for value in set(column) if is_null(value.strip())}
    return [row for row, value in enumerate(column) if value in nulls] if nulls else []


def _listed(values: set[str]) -> str:
    return ", ".join(map(quoted, sorted(values)[:8]))
