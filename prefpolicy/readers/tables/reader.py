"""The rows of a table as events, whichever format held them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple, Protocol

from prefpolicy.readers import json_fields, scrub
from prefpolicy.readers.fields import identifier, is_null, label, sender_and_name
from prefpolicy.readers.limits import MAX_FIELD
from prefpolicy.readers.source import BadValueError, Source, quoted
from prefpolicy.readers.tables import changes
from prefpolicy.readers.tables.dates import with_times
from prefpolicy.readers.tables.header import TableRow
from prefpolicy.readers.tables.suggest import suggested_map
from prefpolicy.store.event import BACKGROUND, CORRECTIONS, REMARKS, Event, EventType
from prefpolicy.text.secrets import redact

_REPEATED = (
    *("event_type", "actor", "source", "kind", "tool", "priority", "project"),
    *("channel", "addressing", "linked"),
)
_LONG = ("before_json", "after_json", "text", "reason", "agent_before")
_ABOUT_MAIL = ("ignored", "priority_override")
#: Types of the Hermes ledger that are known to be no corrections.
_ROUTINE = ("created", "reranked", "snoozed", "unsnoozed")
#: Most columns repeat a few values, so each is read once.
_remembered = lru_cache(1 << 16)


class TableFormat(Protocol):
    def recognises(self, source: Source) -> bool: ...
    def rows(self, source: Source) -> Iterator[TableRow]: ...


@dataclass(frozen=True)
class TableReader:
    format: TableFormat

    def recognises(self, source: Source) -> bool:
        return self.format.recognises(source)

    def events(self, source: Source) -> Iterator[Event]:
        table, source.is_table = _Table(source), True
        for place, cells, time in with_times(self.format.rows(source), source):
            try:
                event = table.event(cells, time, f"{source.short_name}:{place}")
            except BadValueError as error:
                source.bad_row(place, str(error))
            else:
                source.rows += 1
                yield event
        table.explain()


class _Attributes(NamedTuple):
    """What a row's `_REPEATED` columns say. Fields are as in `Event`."""

    type: EventType
    source: str
    kind: str
    tool: str
    priority: str
    project: str
    person: str
    channel: str
    addressing: str
    linked: str
    created: bool


class _Table:
    """Reads one export's rows, and notes what the user should be told about them."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._attributes = _remembered(self._find_attributes)
        self._sender = _remembered(self._find_sender)
        self._priority_in = _remembered(partial(changes.priority_in, names=source.names))
        self._change = _remembered(self._find_change)
        #: What the agent said last in each conversation.
        self._turns: dict[str, str] = {}
        self._has_actor = self._has_sender = False
        self._types: set[EventType] = set()
        self._other_types: set[str] = set()
        self._other_actors: set[str] = set()

    def event(self, cells: Mapping[str, str], time: float, origin: str) -> Event:
        cell = cells.get
        of = self._attributes(*map(cell, _REPEATED))
        priority, arguments = of.priority, None
        if of.type in BACKGROUND:
            # In a correction, `after_json` holds the person's priority and not the agent's.
            priority = self._priority_in(after := cell("after_json", "")) or priority
            if of.tool and (of.type == "kept" or self._source.options.any_rows):
                arguments = scrub.value(changes.arguments(cell("before_json", ""), after))
        event = Event(
            of.type,
            identifier(cell("id", "")),
            time,
            identifier(cell("item_id", "")),
            label(cell("subject", "")) or label(cell("title", "")) or _call_subject(arguments),
            *self._sender(cell("sender_key"), cell("sender")),
            of.source,
            of.kind,
            of.tool,
            priority,
            of.project,
            of.person,
            of.channel,
            of.addressing,
            of.linked,
            of.created,
            arguments,
            origin,
        )
        return event if of.type in BACKGROUND else self._in_full(event, cells)

    def _in_full(self, event: Event, cells: Mapping[str, str]) -> Event:
        """Of a correction or a message, every column is read."""
        before, after, text, reason, context = long = [cells.get(name, "") for name in _LONG]
        thread = label(cells.get("thread", ""))
        conversation = event.item or thread
        if not event.person:
            if conversation:
                self._turns[conversation] = text
            return Event("message", time=event.time)
        if max(map(len, long)) > MAX_FIELD:
            raise BadValueError(f"a field is longer than {MAX_FIELD:,} characters")
        change = self._change(event.type, before, after)
        if event.type == "feedback" and is_null(context.strip()):
            context = changes.draft(before) or changes.draft(after) or ""  # The work it is about.
        said = reason if is_null(text.strip()) else text
        return event._replace(
            id=event.id if event.id.isdigit() else redact(event.id),
            thread=thread,
            path=label(cells.get("path", "")),
            subject=event.subject or _call_subject(change.before if event.tool else None),
            title=label(cells.get("title", "")),
            priority=change.priority or event.priority,
            before=change.before,
            after=change.after,
            text=("" if is_null(said.strip()) else scrub.words(said)) or change.text,
            agent=label(cells.get("agent", "")),
            run=label(cells.get("run", "")),
            context=self._turns.pop(conversation, "") if is_null(context.strip()) else context,
        )

    def _find_attributes(
        self, event_type: str | None, actor: str | None, *more: str | None
    ) -> _Attributes:
        type_, person = self._type_and_person(event_type or "", actor)
        source, kind, tool, priority, project, channel, addressing = (
            label(v or "") for v in more[:-1]
        )
        linked = "\t".join(sorted(filter(None, map(label, (more[-1] or "").split("\t")))))
        what = (source.lower(), kind.lower(), tool, self._source.names.priority(priority))
        where = (channel, addressing.lower(), linked)
        created = self._source.names.is_created(event_type or "")
        return _Attributes(type_, *what, project, person, *where, created)

    def _type_and_person(self, event_type: str, actor: str | None) -> tuple[EventType, str]:
        """Only a person corrects, but anyone can finish an item."""
        if is_null(event_type.strip()) and not self._source.options.any_rows:
            raise BadValueError("`event_type` is empty")
        self._has_actor |= actor is not None
        kind = self._source.names.event_type(event_type)
        if kind == "seen" and event_type not in _ROUTINE:
            self._other_types.add(event_type.strip())
        if actor is None or self._source.names.is_person(actor):
            self._types.add(kind)
            return (kind, "user")
        if kind in CORRECTIONS:
            self._other_actors.add(actor.strip())
        if kind in REMARKS or kind == "message":
            return ("message", "")
        return ("kept" if kind == "kept" else "seen", "")

    def _find_sender(self, key: str | None, shown: str | None) -> tuple[str, str]:
        self._has_sender |= (key, shown) != (None, None)
        return sender_and_name(key or "", shown or "")

    def _find_change(self, kind: str, old: str, new: str) -> changes.Change:
        priority, before, after, text = changes.change(kind, old, new, self._source.names)
        return changes.Change(priority, scrub.value(before), scrub.value(after), scrub.words(text))

    def explain(self) -> None:
        """Say what was assumed or passed over, or why the export gave nothing."""
        source, note = self._source, self._source.note
        if not source.rows and not source.skipped:
            note("holds no rows.")
        if source.options.any_rows:
            return
        if self._types.difference(BACKGROUND):
            self._explain_assumptions()
        elif self._other_actors:
            note(
                f"holds corrections only by {_listed(self._other_actors)}, and only `user` counts "
                "as a person. If one of these is a person, pass --map user=THEIRS."
                + suggested_map(source)
            )
        elif self._other_types:
            note(
                f"holds no corrections, only {_listed(self._other_types)}. "
                "If one of these is a correction, name it as in --map ignored=THEIRS."
                + suggested_map(source)
            )

    def _explain_assumptions(self) -> None:
        note = self._source.note
        if not self._has_actor:
            note("has no `actor` column, so every row is taken as a person's.")
        if any(map(is_null, self._other_actors)):
            note("has corrections with an empty `actor`. They are not counted as a person's.")
        if not self._has_sender and not self._types.isdisjoint(_ABOUT_MAIL):
            note(
                "has no `sender` column. If another holds the sender, pass --map sender=THEIRS."
                + suggested_map(self._source)
            )


def _call_subject(arguments: object) -> str:
    """The command or the path of a shell or file tool, as in an agent's transcript."""
    given = arguments if isinstance(arguments, dict) else {}
    return label(json_fields.label(given, "command", "file_path"))


def _listed(values: set[str]) -> str:
    return ", ".join(map(quoted, sorted(values)[:8]))
