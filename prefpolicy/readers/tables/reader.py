"""The rows of a flat export as events. Work is done by column, and by row only for corrections."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import compress, count, repeat

from prefpolicy.evidence.batch import BACKGROUND, Batch, decoded
from prefpolicy.evidence.digest import Memo
from prefpolicy.evidence.event import Event
from prefpolicy.evidence.labels import Labels, Who
from prefpolicy.readers import fields, json_fields, scrub
from prefpolicy.readers.context import BadValueError, ReadContext
from prefpolicy.readers.limits import MAX_FIELD
from prefpolicy.readers.sorts import Sorts
from prefpolicy.readers.tables import changes
from prefpolicy.readers.tables.dates import Dates
from prefpolicy.readers.tables.header import Chunk
from prefpolicy.text.secrets import redact

_LONG = ("before_json", "after_json", "text", "reason", "agent_before")
#: One string is looked up sooner than a pair. No sender holds this character.
_JOINT = "\x1f"
_SHORT = ("thread", "agent", "run", "title")


def batches(chunks: Iterable[Chunk], reading: ReadContext) -> Iterator[Batch]:
    table = _Table(reading)
    for chunk, times in Dates(reading).dated(chunks):
        if batch := table.batch(chunk, times):
            reading.rows += len(batch)
            yield batch
    if not reading.rows and not reading.skipped:
        reading.note("holds no rows.")
    table.sorts.explain()


class _Table:
    """One export's columns. Most repeat a few values, so each value is read once."""

    def __init__(self, reading: ReadContext) -> None:
        self._reading = reading
        self._labels = Labels()
        self.sorts = Sorts(reading, self._labels)
        self._who = Memo(self._who_key)
        self._who_shown: Memo[str, int] = Memo(lambda shown: self._who_key(_JOINT + shown))
        self._change = Memo(partial(_safe_change, reading))
        self._called: Memo[int, str] = Memo(
            lambda key: _call_subject(decoded(self._labels.sorts[key].before))
        )
        self._words = Memo(scrub.words)
        #: What the agent said last in each conversation.
        self._turns: dict[str, str] = {}

    def batch(self, chunk: Chunk, times: Sequence[float]) -> Batch | None:
        """The chunk's events, without its bad rows."""
        given, blank = chunk.columns, [""] * len(times)
        problems: dict[int, str] = {}
        batch = Batch(
            id=fields.identifiers(given.get("id", blank)),
            time=times,
            item=fields.identifiers(given.get("item_id", blank)),
            subject=_subjects(given) or blank,
            who=self._whos(given, blank),
            sort=self.sorts.column(given, len(times), problems),
            labels=self._labels,
            place=chunk.places,
            prefix=f"{self._reading.short_name}:",
        )
        if "tool" in given:
            pairs = zip(batch.subject, batch.sort, strict=True)
            batch.subject = [subject or self._called[sort] for subject, sort in pairs]
        self._add_acts(batch, given, problems)
        if not problems:
            return batch
        for row in sorted(problems):
            self._reading.bad_row(chunk.places[row], problems[row])
        good = [time for row, time in enumerate(times) if row not in problems]
        return self.batch(chunk.without(problems), good) if good else None

    def _whos(self, given: Mapping[str, Sequence[str]], blank: Sequence[str]) -> list[int]:
        shown = given.get("sender", blank)
        if "sender_key" not in given:
            return self._who_shown.column(shown)
        return self._who.column(map(_JOINT.join, zip(given["sender_key"], shown, strict=True)))

    def _who_key(self, joined: str) -> int:
        key, _, shown = joined.partition(_JOINT)
        return self._labels.add(Who(*fields.sender_and_name(key, shown)))

    def _add_acts(
        self, batch: Batch, given: Mapping[str, Sequence[str]], problems: dict[int, str]
    ) -> None:
        acting = {key for key in set(batch.sort) if self._labels.sorts[key].type not in BACKGROUND}
        rows = list(compress(count(), map(acting.__contains__, batch.sort)))

        def picked(name: str) -> Sequence[str]:
            return list(map(given[name].__getitem__, rows)) if name in given else ()

        short = (fields.labels(picked(name)) or repeat("") for name in _SHORT)
        long = (picked(name) or repeat("") for name in _LONG)
        for row, *more in zip(rows, *long, *short, strict=False):
            try:
                batch.acts[row] = [self._act(batch, row, *more)]
            except BadValueError as error:
                problems.setdefault(row, str(error))

    def _act(self, batch: Batch, row: int, *more: str) -> Event:
        before, after, text, reason, context, thread, agent, run, title = more
        sort = self._labels.sorts[batch.sort[row]]
        if not sort.person:
            if conversation := batch.item[row] or thread:
                self._turns[conversation] = text
            return Event("message")
        if max(map(len, more)) > MAX_FIELD:
            raise BadValueError(f"a field is longer than {MAX_FIELD:,} characters")
        change = self._change[sort.type, before, after]
        said = reason if fields.is_null(text.strip()) else text
        said = "" if fields.is_null(said.strip()) else self._words[said]
        row_id = batch.id[row] if batch.id[row].isdigit() else redact(batch.id[row])
        subject = batch.subject[row] or _call_subject(change.before if sort.tool else None)
        head = (sort.type, row_id, "", batch.item[row], thread, subject)
        what = (*self._labels.whos[batch.who[row]], sort.source, sort.kind, sort.tool)
        done = (change.priority or sort.priority, change.before, change.after, said or change.text)
        source = (sort.project, agent, run, sort.person, f"{batch.prefix}{batch.place[row]}")
        if fields.is_null(context.strip()):
            context = self._turns.pop(batch.item[row] or thread, "")
        return Event(*head, *what, *done, *source, False, title, context)


def _safe_change(reading: ReadContext, key: tuple[str, str, str]) -> changes.Change:
    priority, before, after, text = changes.change(*key, reading.names)
    return changes.Change(priority, scrub.value(before), scrub.value(after), scrub.words(text))


def _call_subject(arguments: object) -> str:
    """The command or the path of a shell or file tool, as in an agent's transcript."""
    given = arguments if isinstance(arguments, dict) else {}
    return fields.label(json_fields.label(given, "command", "file_path"))


def _subjects(given: Mapping[str, Sequence[str]]) -> Sequence[str]:
    """The subject, else the title."""
    subjects, titles = fields.labels(given.get("subject", ())), given.get("title")
    if not subjects or not titles:
        return subjects or fields.labels(titles or ())
    if all(subjects):
        return subjects
    spare = ["" if one else title for one, title in zip(subjects, titles, strict=True)]
    return [one or title for one, title in zip(subjects, fields.labels(spare), strict=True)]
