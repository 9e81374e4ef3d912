"""Tell what a person changed in an output from what is merely out of date."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from prefpolicy.outputs.formats.base import Contents, Entry, identities
from prefpolicy.outputs.formats.bullets import checksum_of
from prefpolicy.outputs.formats.escaping import unformatted


class Edits(NamedTuple):
    added: list[Entry]
    removed: list[Entry]
    #: Bullets with the same words and another date.
    redated: list[Entry]


def before_formatting(contents: Contents, versions: Sequence[Sequence[Entry]]) -> Contents:
    """`contents`, with the bullets that a formatter has respelled as the `versions` have them."""
    known = {unformatted(entry.text): entry.text for one in versions for entry in one}
    exact = {entry.text for one in versions for entry in one}
    entries = [
        entry
        if entry.key or entry.text in exact
        else entry._replace(text=known.get(unformatted(entry.text), entry.text))
        for entry in contents.entries
    ]
    return contents._replace(entries=entries)


def starting_point(
    contents: Contents, versions: Sequence[Sequence[Entry]]
) -> Sequence[Entry] | None:
    """What `contents` held before any person touched it, if that can be known.

    A marked block's checksum identifies it, even if git has checked out another version. Without
    one, it is the closest of the `versions` that this machine wrote.
    """
    found = identities(contents.entries)
    if contents.checksum and not any(identities(version) == found for version in versions):
        matching = (
            one for one in (contents.entries, *versions) if checksum_of(one) == contents.checksum
        )
        return next(matching, None)
    return min(versions, key=lambda version: len(identities(version) ^ found), default=None)


def edits_between(before: Sequence[Entry], after: Sequence[Entry]) -> Edits:
    known, found = identities(before), identities(after)
    dated = {(entry.identity, entry.date) for entry in before}
    return Edits(
        added=[entry for entry in after if entry.identity not in known],
        removed=[entry for entry in before if entry.identity not in found],
        redated=[
            e
            for e in after
            if not e.key and e.identity in known and (e.identity, e.date) not in dated
        ],
    )


def in_place_of(
    gone: Collection[Entry], before: Sequence[Entry], after: Sequence[Entry]
) -> Iterator[Entry]:
    """The entries of `after` that are those `gone` from `before`, as they were or reworded."""
    dropped, same = identities(gone), identities(before) & identities(after)
    yield from (entry for entry in after if entry.identity in dropped)
    old, new = _gaps(before, same), _gaps(after, same)
    for place, entries in old.items():
        if len(entries) == len(new[place]):
            pairs = zip(entries, new[place], strict=True)
            yield from (now for was, now in pairs if was.identity in dropped)


def _gaps(
    entries: Sequence[Entry], same: Collection[tuple[str, str]]
) -> dict[tuple[str, str], list[Entry]]:
    """The entries that are not the `same`, by their key and the unchanged entry above them."""
    gaps, above = defaultdict(list), dict[str, str]()
    for entry in entries:
        if entry.identity in same:
            above[entry.key] = entry.text
        else:
            gaps[entry.key, above.get(entry.key, "")].append(entry)
    return gaps


def has_own_edits(
    contents: Contents, before: Sequence[Entry] | None, policy: Sequence[Entry]
) -> bool:
    """Whether writing `policy` over `contents` would undo something that a person did."""
    dates = {entry.identity: entry.date for entry in policy}
    if before is None and contents.checksum:
        return identities(contents.entries) != set(dates)
    edits = edits_between(before or (), contents.entries)
    our_keys = {"", *(entry.key for entry in (*(before or ()), *policy))}
    return (
        any(entry.key in our_keys and entry.identity not in dates for entry in edits.added)
        or any(entry.identity in dates for entry in edits.removed)
        or any(dates.get(entry.identity, entry.date) != entry.date for entry in edits.redated)
    )
