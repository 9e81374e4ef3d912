"""A column of dates, in whichever way it spells them, as seconds since 1970."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from itertools import repeat
from operator import sub

from prefpolicy.evidence.clock import DAY, UNDATED, seconds_of
from prefpolicy.evidence.digest import Memo
from prefpolicy.readers.context import BadValueError, ReadContext, quoted
from prefpolicy.readers.fields import is_null
from prefpolicy.readers.tables.header import Chunk

_LAST = datetime(9999, 1, 1, tzinfo=UTC).timestamp()
_EPOCHS = (datetime(1970, 1, 1), datetime(1970, 1, 1, tzinfo=UTC))
_SPREADSHEET_1970, _JULIAN_1970 = 25_569, 2_440_587.5
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

_NUMBER = re.compile(r"\d{1,19}(?:[.,]\d+)?(?:[eE]\+?\d\d?)?", re.ASCII)
_DAY_AND_MONTH = re.compile(r"\s*(\d\d?)[/.-] ?(\d\d?)[/.-] ?(\d{4}|\d\d)(?!\d)", re.ASCII)
_YEAR_FIRST = re.compile(r"(\d{4})[/.-](\d\d?)[/.-](\d\d?)", re.ASCII)
_NAMED_MONTH = re.compile(
    r"(?:[a-z]{3,9},? )??(?:(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[ /-])?"
    rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?[ /-]"
    r"(?(day)|(?P<late_day>\d\d?)(?:st|nd|rd|th)?,? )(?P<year>\d{4}|\d\d)(?![\d:])",
    re.ASCII | re.I,
)
_CLOCK = re.compile(
    r"(?:(?:T|,? |,? at )(\d\d?)[:.](\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?([ap]m)?"
    r" ?(?:z|utc|gmt)?(?:([+-])(\d\d?):?(\d\d)?)?(?: utc)?)?",
    re.ASCII | re.I,
)


class Dates:
    """Reads one export's `ts` column. Whether the day or the month is first holds for all of it."""

    def __init__(self, reading: ReadContext) -> None:
        self._reading = reading
        self._order = reading.options.date_order
        self._times = Memo(self._time)

    def dated(self, chunks: Iterable[Chunk]) -> Iterator[tuple[Chunk, list[float]]]:
        """Each chunk with its times, without the rows whose date is bad.

        Chunks are held back for as long as their dates could be read in two ways.
        """
        waiting: list[Chunk] = []
        doubt = None
        for chunk in chunks:
            column = chunk.columns.get("ts", ())
            if not waiting and (times := _quickly(column, len(chunk.places))):
                yield chunk, times
                continue
            waiting.append(chunk)
            found = None if self._order else self._study(chunk)
            doubt = doubt or found
            if self._order or not doubt:
                yield from map(self._with_times, waiting)
                waiting, doubt = [], None
        if doubt:
            raise self._reading.error(
                f"the date {quoted(doubt[1])} could have its day or its month first, and no other "
                "row settles it. Pass --date-order dmy or --date-order mdy.",
                doubt[0],
            )

    def _study(self, chunk: Chunk) -> tuple[int | str, str] | None:
        """Take the order from a date that shows it. Else return the first that needs it."""
        column, doubt = chunk.columns.get("ts", ()), None
        for place, value in zip(chunk.places, column, strict=False):
            if found := _DAY_AND_MONTH.match(value):
                first, second = int(found[1]), int(found[2])
                if min(first, second) <= 12 < max(first, second) <= 31:
                    self._order = "dmy" if first > 12 else "mdy"
                    return None
                if first != second and max(first, second) <= 12:
                    doubt = doubt or (place, value)
        return doubt

    def _with_times(self, chunk: Chunk) -> tuple[Chunk, list[float]]:
        times, bad = [], []
        for row, value in enumerate(chunk.columns.get("ts") or [""] * len(chunk.places)):
            try:
                times.append(self._times[value])
            except BadValueError as error:
                self._reading.bad_row(chunk.places[row], str(error))
                bad.append(row)
        return chunk.without(bad), times

    def _time(self, value: str) -> float:
        text = " ".join(value.split())
        if is_null(text) or text.startswith("0000-00-00"):
            return UNDATED
        with suppress(ValueError, OverflowError):
            if len(text) < 80 and (time := _parsed(text, self._order)) < _LAST:
                return round(time, 6)
        order = f" in {self._order} order" if self._order and _DAY_AND_MONTH.match(text) else ""
        raise BadValueError(f"`ts` is {quoted(value)}, which is not a date{order}")


def _quickly(values: Sequence[str], size: int) -> list[float] | None:
    """The times of a run that is all undated, all epochs, or all ISO 8601 of one kind."""
    if not any(values):
        return [UNDATED] * size
    try:
        if set(map(len, values)) in ({10}, {13}) and "".join(values).isdecimal():
            unit = 10 ** (len(values[0]) - 10)
            times = [number / unit for number in map(int, values)]
            return times if min(times) >= 1e9 else None
        moments = list(map(datetime.fromisoformat, values))
        spans = map(sub, moments, repeat(_EPOCHS[moments[0].tzinfo is not None]))
        times = list(map(timedelta.total_seconds, spans))
    except (ValueError, TypeError):
        return None
    # Python would also take a run of digits for a date.
    return times if "-" in values[0] and min(times) >= 0 and max(times) < _LAST else None


def _parsed(text: str, order: str | None) -> float:
    if _NUMBER.fullmatch(text):
        return _from_number(text)
    with suppress(ValueError):
        return seconds_of(datetime.fromisoformat(text))
    if found := _YEAR_FIRST.match(text):
        year, month, day = map(int, found.groups())
    elif found := _DAY_AND_MONTH.match(text):
        day, month, year = map(int, found.groups())
        day, month = (month, day) if order == "mdy" else (day, month)
    elif found := _NAMED_MONTH.match(text):
        year, day = int(found["year"]), int(found["day"] or found["late_day"])
        month = _MONTHS.index(found["month"].lower()) + 1
    if found and (clock := _CLOCK.fullmatch(text, found.end())):
        midnight = datetime(year + 2000 if year < 100 else year, month, day, tzinfo=UTC)
        return max(midnight.timestamp() + _since_midnight(clock), UNDATED)
    return seconds_of(parsedate_to_datetime(text))


def _since_midnight(clock: re.Match[str]) -> float:
    hours, minutes, seconds, fraction, half, sign, zone_hours, zone_minutes = clock.groups("")
    hour, minute, second = int(hours or 0), int(minutes or 0), int(seconds or 0)
    if hour > (12 if half else 23) or minute > 59 or second > 60:
        raise ValueError(clock[0])
    if half:
        hour = hour % 12 + 12 * (half.lower() == "pm")
    offset = int(f"{sign}1") * (int(zone_hours or 0) * 60 + int(zone_minutes or 0))
    return (hour * 60 + minute - offset) * 60 + second + float(f"0.{fraction}0")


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
            return number / unit
    raise ValueError(text)
