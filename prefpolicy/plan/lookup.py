"""Find an id by a unique prefix."""

from collections.abc import Collection

from prefpolicy.errors import InputError
from prefpolicy.plan.proposal import PREFIX

_LISTED = 8


def find_id(given: str, ids: Collection[str]) -> str | None:
    """`given` may also be a proposal's branch. Several ids that fit are an error."""
    name = given.removeprefix(PREFIX)
    if name in ids:
        return name
    fitting = sorted(each for each in ids if name and each.startswith(name))
    if len(fitting) > 1:
        listing = "".join(f"\n  {each}" for each in fitting[:_LISTED])
        raise InputError(f"{given!r} starts {len(fitting)} ids. Give more of it:{listing}")
    return fitting[0] if fitting else None
