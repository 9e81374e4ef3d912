"""The rows of a flat export as events. Work is done by column, and by row only for corrections."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import compress, count
from typing import Any

from prefpolicy.evidence.batch import CORRECTIONS, WORDS, Batch
from prefpolicy.evidence.digest import Memo
from prefpolicy.evidence.event import EventType
from prefpolicy.read import changes, fields, scrub
from prefpolicy.read.dates import Dates
from prefpolicy.read.limits import MAX_FIELD
from prefpolicy.read.reading import BadValueError, Reading, quoted
from prefpolicy.read.table import Chunk
from prefpolicy.text.secrets import redact

_ACTS = CORRECTIONS | {"restored", "message"}
_SPOKEN = WORDS | {"message"}
_LONG = ("before_json", "after_json", "text", "reason")


def batches(chunks: Iterable[Chunk], reading: Reading) -> Iterator[Batch]:
    table = _Table(reading)
    for chunk in table.dates.settled(chunks):
        problems: dict[int, str] = {}
        batch = table.batch(chunk, problems)
        for row in sorted(problems):
            reading.bad_row(chunk.places[row], problems[row])
        if problems:
            batch = batch.select([row for row in range(len(batch)) if row not in problems])
        if len(batch):
            reading.rows += len(batch)
            yield batch
    if not reading.options.any_rows:
        table.explain()


class _Table:
    """One export's columns. Most repeat a few values, so each value is read once."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._names = reading.names
        self._any_rows = reading.options.any_rows
        self.dates = Dates(reading)
        self._roles: Memo[tuple[str, str], tuple[EventType, str]] = Memo(self._role)
        self._who: Memo[tuple[str, str], tuple[str, str]] = Memo(
            lambda pair: fields.sender_and_name(*pair)
        )
        self._label = Memo(fields.label)
        self._word: Memo[str, str] = Memo(lambda value: fields.label(value).lower())
        self._priority_in = Memo(partial(changes.priority_in, names=self._names))
        self._change: Memo[tuple[str, str, str], changes.Change] = Memo(self._safe_change)
        self._arguments: Memo[tuple[str, str], Any] = Memo(
            lambda pair: scrub.value(changes.arguments(*pair))
        )
        self._words = Memo(scrub.words)
        self._columns: set[str] = set()
        self._other_types: set[str] = set()
        self._other_actors: set[str] = set()
        self._acts = 0

    def batch(self, chunk: Chunk, problems: dict[int, str]) -> Batch:
        """The chunk's events. The cause of each bad row is put in `problems`."""
        size = len(chunk.places)
        blank = [""] * size
        given = {"event_type": blank} | chunk.columns
        self._columns.update(given)

        def read(name: str, memo: Memo[str, str]) -> list[str]:
            return memo.column(given[name]) if name in given else blank

        actors = given.get("actor", ["user"] * size)
        types, people = zip(
            *self._roles.column(zip(given["event_type"], actors, strict=True)), strict=True
        )
        who = zip(given.get("sender_key", blank), given.get("sender", blank), strict=True)
        senders, names = zip(*self._who.column(who), strict=True)
        batch = Batch(
            type=types,
            person=people,
            sender=senders,
            name=names,
            id=fields.identifiers(given["id"]) if "id" in given else blank.copy(),
            item=fields.identifiers(given["item_id"]) if "item_id" in given else blank,
            time=self.dates.column(given["ts"], problems) if "ts" in given else [0.0] * size,
            subject=_subjects(given) or blank,
            source=read("source", self._word),
            kind=read("kind", self._word),
            tool=read("tool", self._label),
            project=read("project", self._label),
            priority=self._priorities(given) or blank.copy(),
            thread=blank.copy(),
            title=blank.copy(),
            text=blank.copy(),
            agent=blank.copy(),
            run=blank.copy(),
            before=[None] * size,
            after=[None] * size,
            relayed=[False] * size,
            place=chunk.places,
            prefix=f"{self._reading.short_name}:",
        )
        if not self._any_rows:
            problems.update(dict.fromkeys(_empty(given["event_type"]), "`event_type` is empty"))
        self._fill(batch, dict.fromkeys(_LONG, blank) | given, problems)
        return batch

    def _role(self, pair: tuple[str, str]) -> tuple[EventType, str]:
        """A row's type and person. Only a person corrects, but anyone can finish an item."""
        kind, is_person = self._names.event_type(pair[0]), self._names.is_person(pair[1])
        if kind == "seen":
            self._other_types.add(pair[0].strip())
        if is_person:
            return kind, "user"
        if kind in CORRECTIONS:
            self._other_actors.add(pair[1].strip())
        return "message" if kind in _SPOKEN else "kept" if kind == "kept" else "seen", ""

    def _priorities(self, given: dict[str, Sequence[str]]) -> list[str]:
        found = self._priority_in.column(given.get("after_json", ()))
        if "priority" not in given:
            return found
        stated = list(map(self._names.priority, given["priority"]))
        return [one or other for one, other in zip(found or stated, stated, strict=True)]

    def _fill(
        self, batch: Batch, given: dict[str, Sequence[str]], problems: dict[int, str]
    ) -> None:
        """Add the fields that matter only where a person acted."""
        calls = {"kept", "seen"} if self._any_rows else {"kept"}
        wanted = _ACTS | calls if "tool" in given else _ACTS
        for row in compress(count(), map(wanted.__contains__, batch.type)):
            try:
                if batch.type[row] not in calls:
                    self._fill_act(batch, given, row)
                elif batch.tool[row]:
                    call = (given["before_json"][row], given["after_json"][row])
                    batch.before[row] = self._arguments[call]
            except BadValueError as error:
                problems.setdefault(row, str(error))

    def _fill_act(self, batch: Batch, given: dict[str, Sequence[str]], row: int) -> None:
        if not batch.person[row]:
            return
        before, after, text, reason = long = [given[name][row] for name in _LONG]
        if max(map(len, long)) > MAX_FIELD:
            raise BadValueError(f"a field is longer than {MAX_FIELD:,} characters")
        self._acts += 1
        change = self._change[batch.type[row], before, after]
        said = next((each for each in (text, reason) if not fields.is_null(each.strip())), "")
        batch.text[row] = self._words[said] or change.text
        batch.before[row], batch.after[row] = change.before, change.after
        stated = self._names.priority(given["priority"][row]) if "priority" in given else ""
        batch.priority[row] = change.priority or stated
        batch.id[row] = redact(batch.id[row])
        for name in ("title", "thread", "agent", "run"):
            if name in given:
                getattr(batch, name)[row] = self._label[given[name][row]]

    def _safe_change(self, key: tuple[str, str, str]) -> changes.Change:
        priority, before, after, text = changes.change(*key, self._names)
        return changes.Change(priority, scrub.value(before), scrub.value(after), scrub.words(text))

    def explain(self) -> None:
        """Say what was assumed, and why an export gave nothing."""
        note = self._reading.note
        if self._acts and "actor" not in self._columns:
            note("has no `actor` column, so every row is taken as a person's.")
        if self._acts or not self._columns:
            return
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


def _subjects(given: dict[str, Sequence[str]]) -> Sequence[str]:
    """The subject, else the title."""
    subjects, titles = fields.labels(given.get("subject", ())), given.get("title")
    if not subjects or not titles:
        return subjects or fields.labels(titles or ())
    if all(subjects):
        return subjects
    spare = fields.labels(
        ["" if one else title for one, title in zip(subjects, titles, strict=True)]
    )
    return [one or title for one, title in zip(subjects, spare, strict=True)]


def _empty(column: Sequence[str]) -> list[int]:
    nulls = {value for value in set(column) if fields.is_null(value.strip())}
    return [row for row, value in enumerate(column) if value in nulls] if nulls else []


def _listed(values: set[str]) -> str:
    return ", ".join(map(quoted, sorted(values)[:8]))
