"""Rows about mail, and what to read from the candidates."""

from tests.support.exports import corrections

STRANGERS = ("ana@one.example", "bo@two.example", "cy@three.example")
EMAIL = {"source": "email", "kind": "action"}


def ignored(senders, subjects=None, **columns):
    """One ignore for each of `senders`, with unrelated subjects unless they are given."""
    rows = []
    for number, sender in enumerate(senders):
        [row] = corrections(sender, 1, start=number % 28 + 1, **columns)
        name = f"{row['id']}-{number}-{subjects[number] if subjects else ''}"
        rows.append(row | {"id": name, "item_id": name})
        if subjects:
            rows[-1]["subject"] = subjects[number]
    return rows


def completed(senders, subjects=None, **columns):
    return ignored(senders, subjects, month="2026-02", event_type="completed", **columns)


def untouched(senders, subjects=None, **columns):
    by_agent = {"event_type": "created", "actor": "agent"}
    return ignored(senders, subjects, month="2026-01", **by_agent, **columns)


def crowd(count):
    """Senders who have nothing in common."""
    return [f"someone@firm{number}.example" for number in range(count)]


def having(status, candidates):
    return [each for each in candidates if each["status"] == status]


def ready(candidates):
    """What the ready candidates match."""
    return [each["match"] for each in having("ready", candidates)]
