"""The rows of a table as events, whichever format held them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import starmap
from operator import eq
from typing import Protocol

from prefpolicy.readers import json_fields, scrub
from prefpolicy.readers.fields import (
    identifiers,
    is_null,
    label,
    labels,
    remembered_label,
    split_sender,
)
from prefpolicy.readers.limits import MAX_FIELD
from prefpolicy.readers.source import BadValueError, Source, quoted
from prefpolicy.readers.tables import changes
from prefpolicy.readers.tables.dates import DatedChunk, with_times
from prefpolicy.readers.tables.delays import Delays
from prefpolicy.readers.tables.header import Chunk
from prefpolicy.readers.tables.suggest import suggested_map
from prefpolicy.store.event import BACKGROUND, CORRECTIONS, REMARKS, Event, EventType
from prefpolicy.text.secrets import redact

#: The columns that are read only of a correction or a message.
_LONG = ("before_json", "after_json", "text", "reason", "agent_before")
_OF_CORRECTIONS = ("thread", "title", "path", "agent", "run")
_ABOUT_MAIL = ("ignored", "priority_override")
#: Types of the Hermes ledger that are known to be no corrections.
_ROUTINE = ("created", "reranked", "snoozed", "unsnoozed")
#: Most columns repeat a few values, so each is read once.
_MOST_REMEMBERED = 1 << 17
_remembered = lru_cache(_MOST_REMEMBERED)


class TableFormat(Protocol):
    def recognises(self, source: Source) -> bool: ...
    def rows(self, source: Source) -> Iterator[Chunk]: ...


@dataclass(frozen=True)
class TableReader:
    format: TableFormat

    def recognises(self, source: Source) -> bool:
        return self.format.recognises(source)

    def events(self, source: Source) -> Iterator[Event]:
        table, source.is_table = _Table(source), True
        for dated in with_times(self.format.rows(source), source):
            yield from table.events(dated)
        if not source.options.any_rows:
            yield from table.delays.replies()
        table.explain()


class _Table:
    """Reads one export's rows, and notes what the user should be told about them."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._act = _remembered(self._find_act)
        self._known_senders: dict[tuple[str, str], tuple[str, str]] = {}
        self._priority_in = _remembered(partial(changes.priority_in, names=source.names))
        self._change = _remembered(self._find_change)
        #: What the agent said last in each conversation.
        self._turns: dict[str, str] = {}
        self.delays = Delays()
        self._has_actor = self._has_sender = self._lacks_draft = False
        self._types: set[EventType] = set()
        self._other_types: set[str] = set()
        self._other_actors: set[str] = set()

    def events(self, dated: DatedChunk) -> Iterator[Event]:
        chunk, times, faults = dated
        source, long = self._source, [chunk.column(name) for name in (*_LONG, *_OF_CORRECTIONS)]
        any_rows = source.options.any_rows
        if not any_rows:
            faults = _untyped(chunk) | faults
        for index, event in enumerate(self._brief_events(chunk, times)):
            try:
                if index in faults:
                    raise BadValueError(faults[index])
                if any_rows or event.type not in BACKGROUND:
                    event.origin = f"{source.short_name}:{chunk.places[index]}"
                if event.type not in BACKGROUND:
                    event = self._in_full(event, [column[index] for column in long])
                elif event.tool and (event.type == "kept" or any_rows):
                    event.before = scrub.value(changes.arguments(long[0][index], long[1][index]))
                    event.subject = event.subject or _call_subject(event.before)
                elif event.type == "kept" and event.person and not event.sender:
                    draft = changes.approved_draft(long[0][index], long[1][index])
                    event.before = draft and scrub.redacted(draft)
            except BadValueError as error:
                source.bad_row(chunk.places[index], str(error))
            else:
                source.rows += 1
                yield event

    def _brief_events(self, chunk: Chunk, times: Sequence[float]) -> Iterator[Event]:
        """With the fields that are read of every row."""
        column, actors = chunk.column, chunk.columns.get("actor", [None] * len(times))
        acts = map(self._act, column("event_type"), actors)
        types, people, created = zip(*acts, strict=True)
        subjects = labels(column("subject"))
        if not all(subjects):
            pairs = zip(subjects, column("title"), strict=True)
            titles = labels(["" if subject else title for subject, title in pairs])
            subjects = list(map(max, subjects, titles))
        # In a correction, `after_json` holds the person's priority and not the agent's.
        priorities = [
            (self._priority_in(after) if type_ in BACKGROUND else "") or mapped
            for type_, after, mapped in zip(
                types, column("after_json"), _each(self._priority, column("priority")), strict=True
            )
        ]
        # These are in the order of `Event`'s fields.
        return map(
            Event,
            types,
            identifiers(column("id")),
            times,
            identifiers(column("item_id")),
            subjects,
            *self._senders(chunk),
            _each(_lower_label, column("source")),
            _each(_lower_label, column("kind")),
            _each(label, column("tool")),
            priorities,
            _each(label, column("project")),
            people,
            _each(label, column("channel")),
            _each(_lower_label, column("addressing")),
            _each(_linked, column("linked")),
            created,
        )

    def _senders(self, chunk: Chunk) -> Iterable[Sequence[str]]:
        """The column of senders, and that of their names."""
        self._has_sender |= "sender" in chunk.columns or "sender_key" in chunk.columns
        pairs = list(zip(chunk.column("sender_key"), chunk.column("sender"), strict=True))
        known = self._known_senders
        if len(known) > _MOST_REMEMBERED:
            known.clear()
        if new := list(set(pairs).difference(known)):
            keys, shown = map(labels, zip(*new, strict=True))
            known.update(zip(new, map(split_sender, keys, shown), strict=True))
        return zip(*map(known.__getitem__, pairs), strict=True)

    def _in_full(self, event: Event, cells: list[str]) -> Event:
        """Of a correction or a message, every column is read."""
        before, after, text, reason, context = long = cells[: len(_LONG)]
        event.thread, event.title, event.path, event.agent, event.run = map(
            remembered_label, cells[len(_LONG) :]
        )
        conversation = event.item or event.thread
        if event.type == "message" or event.type in REMARKS:
            self.delays.add(event, text)
        if not event.person:
            if conversation:
                self._turns[conversation] = text
            return Event("message", time=event.time)
        if max(map(len, long)) > MAX_FIELD:
            raise BadValueError(f"a field is longer than {MAX_FIELD:,} characters")
        priority, event.before, event.after, stated = self._change(event.type, before, after)
        self._lacks_draft |= event.type == "revision" and None in (event.before, event.after)
        if event.type == "feedback" and is_null(context.strip()):
            context = changes.draft(before) or changes.draft(after) or ""  # The work it is about.
        said = reason if is_null(text.strip()) else text
        event.id = event.id if event.id.isdigit() else redact(event.id)
        event.subject = event.subject or _call_subject(event.before if event.tool else None)
        event.priority = priority or event.priority
        event.text = ("" if is_null(said.strip()) else scrub.words(said)) or stated
        event.context = self._turns.pop(conversation, "") if is_null(context.strip()) else context
        return event

    def _priority(self, value: str) -> str:
        return self._source.names.priority(label(value))

    def _find_act(self, event_type: str, actor: str | None) -> tuple[EventType, str, bool]:
        """`Event.type`, `person` and `created`. Only a person corrects, but anyone can finish."""
        names = self._source.names
        self._has_actor |= actor is not None
        kind, created = names.event_type(event_type), names.is_created(event_type)
        if kind == "seen" and event_type not in _ROUTINE and not is_null(event_type.strip()):
            self._other_types.add(event_type.strip())
        if actor is None or names.is_person(actor):
            self._types.add(kind)
            return kind, "user", created
        if kind in CORRECTIONS:
            self._other_actors.add(actor.strip())
        if kind in REMARKS or kind == "message":
            return "message", "", created
        return "kept" if kind == "kept" else "seen", "", created

    def _find_change(self, kind: str, old: str, new: str) -> changes.ChangedFields:
        priority, before, after, text = changes.change(kind, old, new, self._source.names)
        return changes.ChangedFields(
            priority, scrub.value(before), scrub.value(after), scrub.words(text)
        )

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
        if self._lacks_draft:
            note(
                "has revisions without both drafts, which show nothing. If other columns hold "
                "them, pass --map before_json=THEIRS --map after_json=THEIRS."
            )
        if not self._has_sender and not self._types.isdisjoint(_ABOUT_MAIL):
            note(
                "has no `sender` column. If another holds the sender, pass --map sender=THEIRS."
                + suggested_map(self._source)
            )


def _each(clean: Callable[[str], str], values: Sequence[str]) -> Iterable[str]:
    """`values`, cleaned. This is for a column with few distinct ones."""
    cleaned = {value: clean(value) for value in set(values)}
    return values if all(starmap(eq, cleaned.items())) else map(cleaned.__getitem__, values)


def _lower_label(value: str) -> str:
    return label(value).lower()


def _linked(value: str) -> str:
    return "\t".join(sorted(filter(None, map(label, value.split("\t")))))


def _untyped(chunk: Chunk) -> dict[int, str]:
    """By the index of each row that has no type, the fault."""
    types = chunk.column("event_type")
    empty = {value for value in set(types) if is_null(value.strip())}
    indexes = (index for index, value in enumerate(types) if value in empty)
    return dict.fromkeys(indexes if empty else (), "`event_type` is empty")


def _call_subject(arguments: object) -> str:
    """The command or the path of a shell or file tool, as in an agent's transcript."""
    given = arguments if isinstance(arguments, dict) else {}
    return label(json_fields.label(given, "command", "file_path"))


def _listed(values: set[str]) -> str:
    return ", ".join(map(quoted, sorted(values)[:8]))
