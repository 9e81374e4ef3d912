"""Times as the store keeps them (seconds since 1970) and as events spell them."""

from datetime import UTC, datetime, timedelta

UNDATED = 0.0
DAY = 86_400
QUARTER_HOUR = 900

_EPOCH = datetime(1970, 1, 1)
_UTC_EPOCH = _EPOCH.replace(tzinfo=UTC)


def seconds_of(moment: datetime) -> float:
    """A time without a zone is UTC. One before 1970 is a database's way to say "unknown"."""
    time = (moment - (_UTC_EPOCH if moment.tzinfo else _EPOCH)).total_seconds()
    return time if time > 0 else UNDATED


def seconds(ts: str) -> float:
    """The time that an `Event.ts` stands for."""
    return seconds_of(datetime.fromisoformat(ts)) if ts else UNDATED


def stamp(time: float) -> str:
    """`time` as an `Event.ts`."""
    if not time:
        return ""
    text = (_EPOCH + timedelta(0, time)).isoformat()
    return f"{text.removesuffix('000')}Z"


def times_agree(one: float, other: float) -> bool:
    """Whether two exports could mean the same moment, given that some round it or leave it out."""
    if not one or not other or abs(one - other) < 1:
        return True
    early, late = sorted((one, other))
    return any(early == late - late % step for step in (60, DAY))
