"""A column of dates, in whichever way it spells them, as seconds since 1970."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from prefpolicy.readers.fields import is_null
from prefpolicy.readers.source import BadValueError, Source, quoted
from prefpolicy.readers.tables.header import Chunk
from prefpolicy.store.clock import DAY, UNDATED, seconds_of

_LAST = datetime(9999, 1, 1, tzinfo=UTC).timestamp()
_SPREADSHEET_1970, _JULIAN_1970 = 25_569, 2_440_587.5
#: Hours from UTC of the zones that mail headers may name. Other abbreviations are ambiguous.
_ZONES = {"UTC": 0, "UT": 0, "GMT": 0, "Z": 0, "EDT": -4, "EST": -5, "CDT": -5, "CST": -6}
_ZONES |= {"MDT": -6, "MST": -7, "PDT": -7, "PST": -8}
_NUMBER = re.compile(r"\d{1,19}(?:[.,]\d+)?(?:[eE]\+?\d\d?)?", re.ASCII)
_DAY_AND_MONTH = re.compile(r"\s*(\d\d?)[/.-] ?(\d\d?)[/.-] ?(\d{4}|\d\d)(?!\d)", re.ASCII)
#: A time and its offset, with a zone's name before or after the offset.
_NAMED_OFFSET = re.compile(
    r"(?i)(:\d\d(?:[.,]\d+)?(?: ?[AP]M)?+) ?\(?[A-Z]{0,5} ?([+-]\d[\d:]*)\)?"
    r"(?: [A-Z]{1,5}\b| \(.*\)|\[.*\])?"
)


class DatedChunk(NamedTuple):
    chunk: Chunk
    times: list[float]
    #: By the index of each row whose date is bad, the cause.
    faults: dict[int, str]


def with_times(chunks: Iterable[Chunk], source: Source) -> Iterator[DatedChunk]:
    """Each chunk with the times of its rows.

    Whether the day or the month is first holds for a whole export. So from a date that could be
    read both ways, chunks are held back until another date shows which.
    """
    order, waiting = source.options.date_order, list[Chunk]()
    for chunk in chunks:
        if not waiting and (times := _iso_times(chunk.column("ts"))):
            yield DatedChunk(chunk, times, {})
            continue
        waiting.append(chunk)
        if not order:
            shown = list(map(_order_of, chunk.column("ts")))
            order = next((each for each in shown if each in ("dmy", "mdy")), None)
            if not order and ("either" in shown or len(waiting) > 1):
                continue
        yield from (_dated(each, order) for each in waiting)
        waiting.clear()
    for chunk in waiting:
        for place, value in zip(chunk.places, chunk.column("ts"), strict=True):
            if _order_of(value):
                raise source.error(
                    f"the date {quoted(value)} could have its day or its month first, and no other "
                    "row settles it. Pass --date-order dmy or --date-order mdy.",
                    place,
                )


def _iso_times(values: Sequence[str]) -> list[float] | None:
    """The quick way, if every value is empty or in ISO 8601."""
    if not {value[4:5] for value in values if value} <= {"-"}:
        return None
    try:
        times = [seconds_of(datetime.fromisoformat(each)) if each else UNDATED for each in values]
    except ValueError:
        return None
    return times if max(times) < _LAST else None


def _dated(chunk: Chunk, order: str | None) -> DatedChunk:
    dated = DatedChunk(chunk, [UNDATED] * len(chunk.places), {})
    for index, value in enumerate(chunk.column("ts")):
        try:
            dated.times[index] = _time(value, order)
        except BadValueError as error:
            dated.faults[index] = f"`ts` is {quoted(value)}, {error}"
        except (ValueError, OverflowError):
            how = f" in {order} order" if order and _DAY_AND_MONTH.match(value) else ""
            dated.faults[index] = f"`ts` is {quoted(value)}, which is not a date{how}"
    return dated


def _order_of(value: str) -> str | None:
    """The order that a date shows: dmy, mdy or either. None if it needs none."""
    found = _DAY_AND_MONTH.match(value)
    if not found:
        return None
    first, second = int(found[1]), int(found[2])
    if first == second or max(first, second) > 31 or min(first, second) > 12:
        return None
    return "dmy" if first > 12 else "mdy" if second > 12 else "either"


def _time(value: str, order: str | None) -> float:
    text = value.strip()
    if is_null(text) or text.startswith("0000-00-00"):
        return UNDATED
    time = _from_number(text) if _NUMBER.fullmatch(text) else seconds_of(_from_text(text, order))
    if time >= _LAST:
        raise ValueError(text)
    return time


def _from_text(text: str, order: str | None) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        from dateutil import parser

    numbers = _DAY_AND_MONTH.match(text)
    day_first = bool(numbers) and order != "mdy"
    # The offset says it all. dateutil would take "GMT+2" for two hours behind, as POSIX does.
    text = _NAMED_OFFSET.sub(r"\1 \2", " ".join(text[:100].split()))
    # It also fills in whatever is missing, which two different defaults bring to light.
    moment, other = (
        parser.parse(
            text, dayfirst=day_first, default=datetime(year, month, month), tzinfos=_offset
        )
        for year, month in ((2000, 1), (2004, 3))
    )
    if moment != other or (numbers and moment.day != int(numbers[1 if day_first else 2])):
        raise ValueError(text)
    # A year of two digits lies in the past, as 12/31/69 does.
    is_ahead = moment.year > datetime.now(UTC).year + 1 and str(moment.year) not in text
    return moment.replace(moment.year - 100) if is_ahead else moment


def _offset(zone: str | None, seconds: int | None) -> int:
    if seconds is None and zone and zone not in _ZONES:
        raise BadValueError(f"whose zone {zone} is unknown or ambiguous, unlike an offset")
    return seconds if seconds is not None else 3600 * _ZONES[zone or "UTC"]


def _from_number(text: str) -> float:
    """Each way of counting has its own range of plausible values."""
    number = float(text.replace(",", "."))
    if not number:
        return UNDATED
    if text.isdecimal() and len(text) in (8, 14) and text.startswith(("19", "20")):
        return seconds_of(datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S"))
    for origin in (_SPREADSHEET_1970, _JULIAN_1970):
        if 5_000 < number - origin < 50_000:
            return round((number - origin) * DAY, 3)
    for unit in (1, 1e3, 1e6, 1e9):
        if 1e8 <= number / unit < 1e10:
            return round(number / unit, 6)
    raise ValueError(text)
