"""Find the part of a group that is treated otherwise: an exception, or a change of mind."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Any

from prefpolicy.learn.candidate import THRESHOLD
from prefpolicy.learn.matches.arguments import Argument, quotable, values_of, with_value
from prefpolicy.learn.matches.odds import clearest_part
from prefpolicy.learn.matches.reasons import provisos
from prefpolicy.learn.matches.subjects import keywords
from prefpolicy.learn.matches.table import ItemGroup, Table, Tally, sample
from prefpolicy.policy.match import Match, casefold
from prefpolicy.store.item import Item

#: More would not fit in a sentence.
_MAX_EXCEPTIONS = 2
#: The share of a part's items that must have been treated otherwise.
_MOSTLY = 0.8
#: How many of a group's corrections are compared, with how many of its misses.
_SAMPLE = 200
#: A few corrections of mail in a row are often one sitting, or other sorts of mail than was kept
#: before. So a new habit needs one for every two items kept before, but within these bounds.
_NEW_HABIT_LEAST, _NEW_HABIT_MOST = 8, 20
#: Of several words that the same items have, one of these is the likeliest point of them.
_ALARM = re.compile("fail|error|urgent|critical|down|broke|overdue|required|alert")

#: A field of `Match` and its value, or the path of an argument and its JSON spelling.
Trait = tuple[str, str]


def with_exceptions(table: Table, group: ItemGroup) -> ItemGroup:
    """`group` without the sorts of item that the person treats otherwise, if there are any."""
    narrowed = group
    while len(narrowed.match.unless) < _MAX_EXCEPTIONS and (unless := _exception(table, narrowed)):
        rows = frozenset(row for row in narrowed.rows if not unless.applies_to(table.items[row]))
        match = replace(narrowed.match, unless=(*narrowed.match.unless, unless))
        narrowed = replace(narrowed.only(rows), match=match)
    is_habit = narrowed is not group and table.tally(narrowed, narrowed.rows).rate > 0.5
    return narrowed if is_habit else group


def _exception(table: Table, group: ItemGroup) -> Match | None:
    rows = table.missed(group)
    # Items that were only ever corrected another way make a narrower rule of their own.
    if not rows or rows[-1] in table.corrections:
        return None
    missed = table.take(sample(rows, _SAMPLE))
    corrected = table.take(sample(sorted(group.agreeing), _SAMPLE))
    if table.is_mail and (named := _named_in_reasons(corrected, missed)):
        return named
    if table.is_mail and len(missed) < THRESHOLD:
        return None
    # A message that stands for others may differ from them in its subject, so it counts once.
    repeats = [
        item for item in missed for _ in range(1 if table.is_mail else min(item.weight, _SAMPLE))
    ]
    misses = Counter(trait for item in repeats for trait in _traits(table, item))
    whole = Tally(len(repeats), len(corrected))
    del misses["sender", casefold(group.match.sender)]  # All of a sender's mail has that trait.
    # Any word of a subject could have marked an exception, but not a value that one call has.
    tried = len(misses) if table.is_mail else sum(count > 1 for count in misses.values())
    # Most traits would not stand out even if no correction had them.
    counts = {count for count in misses.values() if count >= THRESHOLD}
    enough = {n for n in counts if clearest_part([(n, Tally(n, 0))], whole, tried, _MOSTLY)}
    traits = sorted((each for each in misses if misses[each] in enough), key=_plainest_first)
    matches = ((trait, _as_match(table, trait)) for trait in traits)
    parts = (
        (match, Tally(misses[trait], _count_up_to(misses[trait], match, corrected)))
        for trait, match in matches
        if table.is_mail or quotable(trait[0], Argument(*trait).value)
    )
    found = clearest_part(parts, whole, tried, _MOSTLY)
    return found and _as_spelled(found, missed)


def _count_up_to(misses: int, match: Match, corrected: Sequence[Item]) -> int:
    """How many corrections fit, counted only until they are too many beside these misses."""
    return len(
        list(islice(filter(match.applies_to, corrected), int(misses / _MOSTLY) - misses + 1))
    )


def _traits(table: Table, item: Item) -> list[Trait]:
    if not table.is_mail:
        return list(values_of(item))
    values = (("addressing", item.addressing), ("sender", item.sender), ("channel", item.channel))
    return [
        *((name, casefold(value)) for name, value in values if value),
        *_word_traits(item.subject),
    ]


@lru_cache(1 << 14)
def _word_traits(subject: str) -> list[Trait]:
    words = set(keywords(casefold(subject)))
    # "FAILED", "failure" and "failing" are one exception.
    words.update(root[0] for root in map(_ALARM.match, list(words)) if root)
    return [("subject", f"*{word}*") for word in words]


def _as_match(table: Table, trait: Trait) -> Match:
    fields: dict[str, Any] = dict([trait])
    return Match(**fields) if table.is_mail else with_value(Match(), Argument(*trait))


def _plainest_first(trait: Trait) -> tuple[object, ...]:
    name, value = trait
    is_flag = value in ("true", "false")
    fields = (name != "addressing", name != "sender", name != "channel")
    return not is_flag, *fields, not _ALARM.search(value), -len(value), name, value


def _as_spelled(match: Match, items: Sequence[Item]) -> Match:
    """A folded trait as the first item that has it spells it."""
    item = next(filter(match.applies_to, items))
    if match.subject:
        words = (f"*{word}*" for word in keywords(item.subject))
        return Match(
            subject=next((w for w in words if casefold(w) == match.subject), match.subject)
        )
    names = (name for name in ("addressing", "sender", "channel") if getattr(match, name))
    return replace(match, **{name: getattr(item, name) for name in names})


def _named_in_reasons(corrected: Sequence[Item], missed: Sequence[Item]) -> Match | None:
    """A word that the person chose was not searched for, so one item with it is enough."""
    if not (said := provisos(corrected)):
        return None
    from prefpolicy.words.tokens import stem

    # Stemming keeps "fails" from "failure", so one stem need only start the other.
    stems = {stem(casefold(word)) for each in said for word in keywords(each)}
    for word in dict.fromkeys(word for item in missed for word in keywords(item.subject)):
        own, unless = stem(casefold(word)), Match(subject=f"*{word}*")
        is_named = any(own.startswith(each) or each.startswith(own) for each in stems)
        if is_named and not any(map(unless.applies_to, corrected)):
            return unless
    return None


def given_up_since(table: Table, group: ItemGroup) -> str:
    """When the person stopped correcting the group this way; empty if they have not."""
    # An untouched item may yet be corrected.
    against = [row for row in table.missed(group) if table.outcomes[row] != "seen"]
    since = _turn(table, against, sorted(group.agreeing - table.outdated), _MOSTLY)
    if not since:
        return ""
    earlier = table.tally(group, before(table, group, since))
    was_a_habit = earlier.hits >= THRESHOLD and earlier.rate > 0.5
    return since if was_a_habit else ""


def begun_since(table: Table, group: ItemGroup) -> str:
    """When the person began to correct a group that they used to leave alone, if they did."""
    since = _turn(table, sorted(group.agreeing - table.taken), table.missed(group), 0.5)
    if not since:
        return ""
    earlier = before(table, group, since)
    times = sorted(table.items[row].ts for row in group.agreeing - earlier - table.taken)
    if not table.is_mail:
        is_lasting = len({time[:10] for time in times}) >= THRESHOLD
    else:
        kept = table.exceptions(earlier.intersection(table.missed(group))).units
        is_enough = len(times) >= min(max(_NEW_HABIT_LEAST, kept / 2), _NEW_HABIT_MOST)
        # Where the export of uncorrected items ends early, every group seems newly corrected.
        is_lasting = is_enough and table.last_uncorrected > times[len(times) // 2]
    return since if is_lasting and table.tally(group, earlier).rate < 1 - _MOSTLY else ""


def before(table: Table, group: ItemGroup, since: str) -> frozenset[int]:
    return frozenset(row for row in group.rows if "" < table.items[row].ts < since)


def _turn(table: Table, new: Sequence[int], old: Sequence[int], purity: float) -> str:
    """The time from which `new` rows take over from `old` ones; empty if that may be chance."""
    if min(len(new), len(old)) < THRESHOLD:
        return ""
    # An item that stands for several has no date of its own.
    events = sorted(
        (item.ts, is_new)
        for rows, is_new in ((new, True), (old, False))
        for item in map(table.items.__getitem__, rows)
        if item.ts and item.weight == 1
    )
    count = sum(is_new for _, is_new in events)
    found = clearest_part(
        _later_parts(events), Tally(count, len(events) - count), len(events), purity
    )
    return found or ""


def _later_parts(events: Sequence[tuple[str, bool]]) -> Iterator[tuple[str, Tally]]:
    """For each time at which a run of new items starts: the new and old items from then on."""
    new = 0
    for place in range(len(events) - 1, 0, -1):
        time, is_new = events[place]
        new += is_new
        if is_new and not events[place - 1][1] and events[place - 1][0] < time:
            yield time, Tally(new, len(events) - place - new)
