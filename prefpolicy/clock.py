"""The time at which a run is dated. `PREFPOLICY_NOW` sets it, to replay a past export."""

import datetime
import os

from prefpolicy.errors import InputError

#: `$PREFPOLICY_NOW`: An ISO time at which `propose` and `dismiss` date their work, to replay a past
#:   export.
NOW_VARIABLE = "PREFPOLICY_NOW"


def timestamp(moment: datetime.datetime) -> str:
    return moment.astimezone(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def now() -> str:
    return timestamp(_moment())


def today() -> datetime.date:
    return _moment().date()


def _moment() -> datetime.datetime:
    given = os.environ.get(NOW_VARIABLE)
    try:
        return datetime.datetime.fromisoformat(given) if given else datetime.datetime.now()
    except ValueError:
        raise InputError(f"{NOW_VARIABLE} must look like 2026-08-18T09:20:00Z.") from None
