"""Find what a group's misses have in common, so that its rule can say "unless"."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from prefpolicy.learn.candidate import THRESHOLD
from prefpolicy.learn.separation import Split, Totals
from prefpolicy.learn.triage.groups import Group
from prefpolicy.learn.triage.index import Index, spread
from prefpolicy.learn.triage.shapes import MOSTLY, keywords
from prefpolicy.policy.match import Match, fold
from prefpolicy.store.item import Item

#: More would not fit in a sentence.
_MAX_EXCEPTIONS = 2
#: How many of a group's corrections are compared, with how many of its misses.
SAMPLE = 200
#: What follows says when a reason does not hold, as in "only tell me when it fails".
_PROVISO = re.compile(
    r"\b(?:unless|except|only\b.{0,40}?\b(?:when|if|care about))\b(.+)", re.IGNORECASE
)
#: Of several words that the same items have, one of these is the likeliest point of them.
_ALARM = re.compile("fail|error|urgent|critical|down|broke|overdue|required|alert")

#: A field of `Match`, and its value.
Trait = tuple[str, str]


def with_exceptions(group: Group) -> Group:
    """`group` without the sorts of item that the person treats otherwise, if there are any."""
    narrowed = group
    while len(narrowed.match.unless) < _MAX_EXCEPTIONS and (unless := _exception(narrowed)):
        narrowed = without(narrowed, unless)
    return narrowed if narrowed.tally.rate > 0.5 else group


def without(group: Group, unless: Match) -> Group:
    items = group.counts.index.items
    hits = [row for row in group.hits if not unless.applies_to(items[row])]
    match = replace(group.match, unless=(*group.match.unless, unless))
    return replace(group, match=match, hits=hits, own=group.own.intersection(hits))


def provisos(items: Sequence[Item]) -> list[str]:
    """The exceptions that people named in their reasons."""
    return [found[1] for item in items if item.text and (found := _PROVISO.search(item.text[:500]))]


def splits_of(index: Index, wanted: dict[int, int], others: Collection[int]) -> list[Split[Trait]]:
    """A split for each set of rows that a trait picks out. `wanted` gives its rows' weights."""
    holders: dict[Trait, list[int]] = defaultdict(list)
    spelling: dict[Trait, Trait] = {}
    for row in (*wanted, *others):
        for key, trait in _traits(index, row):
            holders[key].append(row)
            spelling.setdefault(key, trait)
    distinct: dict[tuple[int, ...], Trait] = {}
    for key in sorted(holders, key=lambda key: _plainest_first(spelling[key])):
        distinct.setdefault(tuple(holders[key]), spelling[key])
    return [
        Split(trait, sum(wanted.get(row, 0) for row in rows), sum(r not in wanted for r in rows))
        for rows, trait in distinct.items()
    ]


def sample(rows: Sequence[int]) -> list[int]:
    return [rows[place] for place in spread(len(rows), SAMPLE)]


def _exception(group: Group) -> Match | None:
    counts, index = group.counts, group.counts.index
    if not group.tally.misses:
        return None
    own = sample(sorted(group.own))
    missed = {row: counts.misses([row]) for row in sample(counts.missed(group.hits))}
    if named := _named_in_reasons(index.take(own), index.take(missed)):
        return named
    if group.tally.misses < THRESHOLD:
        return None
    splits = splits_of(index, missed, own)
    # Where each sender has enough for a rule of their own, nothing speaks for the other senders.
    if sum(n for n in index.senders_of(group.own).values() if n < THRESHOLD) < THRESHOLD:
        splits = [each for each in splits if each.key[0] != "sender"]
    found = Totals(sum(missed.values()), len(own)).clearest(splits, MOSTLY)
    return found and replace(Match(), **dict([found.key]))  # type: ignore[arg-type]


def _named_in_reasons(corrected: Sequence[Item], missed: Sequence[Item]) -> Match | None:
    """A word that the person chose was not searched for, so one item with it is enough."""
    if not (said := provisos(corrected)):
        return None
    from prefpolicy.words.tokens import stem

    # Stemming keeps "fails" from "failure", so one stem need only start the other.
    stems = {stem(fold(word)) for each in said for word in keywords(each)}
    for word in dict.fromkeys(word for item in missed for word in keywords(item.subject)):
        own, unless = stem(fold(word)), Match(subject=f"*{word}*")
        is_named = any(own.startswith(each) or each.startswith(own) for each in stems)
        if is_named and not any(map(unless.applies_to, corrected)):
            return unless
    return None


def _traits(index: Index, row: int) -> Iterator[tuple[Trait, Trait]]:
    """Each folded, and as it is spelled."""
    item = index.items[row]
    yield from _subject_traits(item.subject)
    values = {"sender": index.person(row), "channel": item.channel, "addressing": item.addressing}
    yield from (((name, fold(value)), (name, value)) for name, value in values.items() if value)


@lru_cache(1 << 14)
def _subject_traits(subject: str) -> list[tuple[Trait, Trait]]:
    words = list(keywords(subject))
    # "FAILED", "failure" and "failing" are one exception.
    roots = {found[0] for word in words if (found := _ALARM.match(fold(word)))}
    words += sorted(roots - set(map(fold, words)))
    return [(("subject", f"*{fold(word)}*"), ("subject", f"*{word}*")) for word in words]


def _plainest_first(trait: Trait) -> tuple[int, bool, bool, int, str]:
    name, value = trait
    place = ("addressing", "sender", "channel", "subject").index(name)
    return place, not _ALARM.search(value.lower()), not value.isupper(), -len(value), value
