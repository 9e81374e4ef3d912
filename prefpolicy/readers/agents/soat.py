"""SOAT's approvals and recurrences, as pages of its API or as bare items."""

from collections.abc import Iterator

from prefpolicy.readers.json_fields import Record, label, moment, part, parts, words
from prefpolicy.readers.source import Source
from prefpolicy.store.event import Event


def _is_approval(record: Record) -> bool:
    return "status" in record and "proposed_action" in record


def _is_recurrence(record: Record) -> bool:
    return "dedup_key" in record and isinstance(record.get("chain"), list)


def _is_page(record: Record) -> bool:
    return isinstance(record.get("data"), list)


def recognises(source: Source) -> bool:
    return source.has_record(_is_record)


def _is_record(record: Record) -> bool:
    if record.get("data") == []:
        return "total" in record
    entries = parts(record, "data")[:5] if _is_page(record) else [record]
    return any(
        "event_type" not in entry and (_is_approval(entry) or _is_recurrence(entry))
        for entry in entries
    )


def events(source: Source) -> Iterator[Event]:
    total, seen = 0, set()
    for number, record in source.records():
        if isinstance(stated := record.get("total"), int):
            total = max(total, stated)
        for entry in parts(record, "data") if _is_page(record) else [record]:
            seen.add(label(entry, "id", "dedup_key"))
            if _is_recurrence(entry):
                yield from _recurrence(entry, source.short_name)
            elif "status" in entry:
                yield _approval(entry, f"{source.short_name}:{label(entry, 'id') or number}")
    if len(seen) < total:
        source.note(
            f"holds {len(seen):,} of {total:,} items. SOAT returns at most 100 a page: "
            "unless other files hold the rest, fetch them with offset."
        )


def _approval(record: Record, origin: str) -> Event:
    action, status = part(record, "proposed_action"), label(record, "status").lower()
    identity = label(record, "id")
    event = Event(
        "kept",
        id=identity,
        time=moment(record, "updated_at", "created_at"),
        item=identity,
        source=label(action, "tool_id"),
        tool=label(action, "action", "tool_id"),
        subject="" if action else label(record, "task_transition"),
        before=action.get("arguments"),
        project=label(record, "project_id"),
        agent=label(record, "agent_id"),
        run=label(record, "orchestration_run_id", "session_id", "generation_id", "task_id"),
        person=label(record, "resolved_by") or "user",
        origin=origin,
    )
    if status == "rejected":
        return event._replace(type="rejected", text=words(record.get("resolution_reason")))
    if status != "approved":
        # The same id comes back once a person has decided, and must not look like a copy then.
        return event._replace(type="seen", id=identity and f"{identity}:{status}", person="")
    edited = record.get("edited_arguments")
    if isinstance(edited, dict) and edited != (event.before or {}):
        return event._replace(type="edited", before=event.before or {}, after=edited)
    return event


def _recurrence(record: Record, name: str) -> Iterator[Event]:
    """The rejections in a chain. It names the tool, but neither the action nor its arguments."""
    for link in parts(record, "chain"):
        if label(link, "status") == "rejected":
            identity = label(link, "id")
            yield Event(
                "rejected",
                id=identity,
                time=moment(link, "created_at"),
                item=identity,
                source=label(record, "tool_id"),
                kind="recurrence",
                tool=label(record, "tool_id"),
                text=words(link.get("resolution_reason")),
                project=label(record, "project_id"),
                agent=label(record, "agent_id"),
                person="user",
                origin=f"{name}:{identity}",
            )
