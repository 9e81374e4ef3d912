"""Make items of the acts that decided them. It is done by column, which is several times faster."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice, repeat
from typing import Any

from prefpolicy.evidence.arrays import stamps
from prefpolicy.evidence.batch import BATCH_ROWS, decoded
from prefpolicy.evidence.digest import Memo
from prefpolicy.evidence.item import Item
from prefpolicy.evidence.row import Act

_OUTCOMES = {"ignored": "ignore", "rejected": "reject", "edited": "edit"}
_BLANKS = {name: repeat(value) for name, value in Item._field_defaults.items()}


def as_items(decided: Iterable[tuple[str, str, Act]]) -> Iterator[Item]:
    """Takes each item's id, its unit and its act."""
    rest, outcomes, values = iter(decided), Memo(_outcome), Memo(decoded)
    while some := list(islice(rest, BATCH_ROWS)):
        names, units, acts = zip(*some, strict=True)
        given: dict[str, Sequence[Any]] = dict(
            zip(Act._fields, zip(*acts, strict=True), strict=True)
        )
        what = zip(given["type"], given["after"], given["priority"], strict=True)
        yield from from_columns(
            given
            | {
                "id": names,
                "outcome": outcomes.column(what),
                "unit": units,
                "row": [row or name for row, name in zip(given["id"], names, strict=True)],
                "ts": stamps(given["time"]),
                "before": values.column(given["before"]),
                "after": values.column(given["after"]),
                "relayed": list(map(bool, given["relayed"])),
            }
        )


def from_columns(given: Mapping[str, Iterable[Any]]) -> Iterator[Item]:
    """A field without a column has its default."""
    columns = map({**_BLANKS, **given}.__getitem__, Item._fields)
    return map(partial(tuple.__new__, Item), zip(*columns, strict=False))


def _outcome(what: tuple[str, str, str]) -> str:
    kind, after, priority = what
    if kind != "priority_override":
        return _OUTCOMES.get(kind, kind)
    wanted = decoded(after)
    return f"priority:{wanted}" if wanted and wanted != priority else "kept"
