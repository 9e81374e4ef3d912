"""Find the part of a group that is treated otherwise: an exception, or a change of mind.

An exception becomes the rule's `unless`. A habit that has ended is held as outdated, and the items
from before the change no longer count against other rules. For a habit that began lately, the items
that were kept before are shown as exceptions, but do not hold the rule back.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from prefpolicy.learn.candidate import THRESHOLD
from prefpolicy.learn.matches.arguments import quotable, values_of, with_value
from prefpolicy.learn.matches.subjects import is_keyword, words_in
from prefpolicy.learn.matches.table import ItemGroup, Rows, Table, sample
from prefpolicy.learn.odds import Tally, clearest_part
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
#: "FAILED", "failure" and "failing" are one exception, and a likelier one than other words.
_ALARM = re.compile(r"\b(?:fail|error|urgent|critical|down|broke|overdue|required|alert)")
_FIELDS = ("addressing", "sender", "channel")


def _may_split(table: Table, group: ItemGroup) -> bool:
    """What a whole kind of mail holds shifts with the season, whatever the person wants."""
    return group.action != "edit" and not (table.is_mail and group.is_broad)


def with_exceptions(table: Table, group: ItemGroup) -> ItemGroup:
    """`group` without the sorts of item that the person treats otherwise, if there are any."""
    narrowed = group
    while len(narrowed.match.unless) < _MAX_EXCEPTIONS and (unless := _exception(table, narrowed)):
        rows = narrowed.rows - table.matching(unless, narrowed.rows)
        match = replace(narrowed.match, unless=(*narrowed.match.unless, unless))
        narrowed = replace(narrowed.only(rows), match=match)
    is_habit = narrowed is not group and table.tally(narrowed, narrowed.rows).rate > 0.5
    return narrowed if is_habit else group


def _exception(table: Table, group: ItemGroup) -> Match | None:
    """The condition that best tells the group's misses from its corrections."""
    rows = table.missed(group)
    # Items that were only ever corrected another way make a narrower rule of their own.
    if not rows or rows[-1] in table.corrections or not _may_split(table, group):
        return None
    missed = table.items_at(sample(rows, _SAMPLE))
    corrected = frozenset(sample(sorted(group.agreeing), _SAMPLE))
    if table.is_mail:
        if named := _named_in_reasons(table, corrected, missed):
            return named
        conditions, tried = _mail_conditions(group, missed)
    else:
        missed = [call for call in missed for _ in range(min(call.weight, _SAMPLE))]
        conditions, tried = _call_conditions(missed)
    parts = ((each, Tally(n, len(table.matching(each, corrected)))) for each, n in conditions)
    return clearest_part(parts, Tally(len(missed), len(corrected)), tried, _MOSTLY)


#: The conditions that three items share, the plainest first, with the number that meet each. And
#: how many conditions were considered.
_Conditions = tuple[list[tuple[Match, int]], int]


def _mail_conditions(group: ItemGroup, messages: Sequence[Item]) -> _Conditions:
    """A message that stands for others may differ from them in its subject, so it counts once."""
    found, tried = [], 0
    for field in _FIELDS:
        if not getattr(group.match, field):
            values = Counter(filter(None, (getattr(each, field) for each in messages)))
            found += [(Match(**{field: each}), n) for each, n in values.items() if n >= THRESHOLD]
            tried += len(values)
    subjects = (casefold(each.subject) for each in messages)
    words = Counter(word for each in subjects for word in {*words_in(each), *_ALARM.findall(each)})
    shared = [word for word, count in words.items() if count >= THRESHOLD and is_keyword(word)]
    if shared:
        written = words_in(" ".join(each.subject for each in messages), limit=None)
        spelling = {casefold(word): word for word in reversed(written)}
        shared.sort(key=lambda word: (not _ALARM.match(word), -len(word), word))
        found += [(Match(subject=f"*{spelling.get(word, word)}*"), words[word]) for word in shared]
    return found, tried + len(words)


def _call_conditions(calls: Sequence[Item]) -> _Conditions:
    counts = Counter(argument for call in calls for argument in values_of(call))
    shared = [e for e, count in counts.items() if count >= THRESHOLD and quotable(e.path, e.value)]
    shared.sort(key=lambda each: (not isinstance(each.value, bool), each))
    # A value that only one call has, such as an id, could not have marked an exception.
    tried = sum(count > 1 for count in counts.values())
    return [(with_value(Match(), each), counts[each]) for each in shared], tried


def _named_in_reasons(table: Table, corrected: Rows, missed: Sequence[Item]) -> Match | None:
    """A word that the person chose was not searched for, so one item with it is enough."""
    if not (said := [each.clause for each in table.provisos(corrected)]):
        return None
    from prefpolicy.words.tokens import stem

    # Stemming keeps "fails" from "failure", so one stem need only start the other.
    stems = {stem(casefold(word)) for each in said for word in words_in(each) if is_keyword(word)}
    words = dict.fromkeys(word for item in missed for word in words_in(item.subject))
    for word in filter(is_keyword, words):
        own, unless = stem(casefold(word)), Match(subject=f"*{word}*")
        is_named = any(own.startswith(each) or each.startswith(own) for each in stems)
        if is_named and not table.matching(unless, corrected):
            return unless
    return None


def given_up_since(table: Table, group: ItemGroup) -> str:
    """When the person stopped correcting the group this way; empty if they have not."""
    if not _may_split(table, group):
        return ""
    # An untouched item may yet be corrected, so it shows no change of mind. Nor does one that
    # may have been kept under a proviso.
    excused = {row for row in table.explained(group) if row not in table.corrections}
    against = [row for row in table.against(group) if row not in excused]
    since = _time_of_change(table, against, sorted(group.agreeing - table.outdated), _MOSTLY)
    if not since:
        return ""
    earlier = table.tally(group, table.before(since, group.rows))
    return since if earlier.hits >= THRESHOLD and earlier.rate > 0.5 else ""


def since_it_began(table: Table, group: ItemGroup) -> ItemGroup:
    """The later part of a group that the person used to leave alone; otherwise `group`."""
    if not _may_split(table, group) or table.tally(group, group.rows).rate > 0.5:
        return group
    since = _time_of_change(table, sorted(group.agreeing - table.taken), table.missed(group), 0.5)
    if not since:
        return group
    earlier = table.before(since, group.rows)
    later = replace(group.only(group.rows - earlier), since=since, earlier=earlier)
    times = sorted(table.items[row].ts for row in later.agreeing - table.taken)
    if table.is_mail:
        kept = table.exceptions(group.only(earlier)).units
        is_enough = len(times) >= min(max(_NEW_HABIT_LEAST, kept / 2), _NEW_HABIT_MOST)
        # Where the export of uncorrected items ends early, every group seems newly corrected.
        is_lasting = is_enough and table.last_uncorrected > times[len(times) // 2]
    else:
        is_lasting = len({time[:10] for time in times}) >= THRESHOLD
    return later if is_lasting and table.tally(group, earlier).rate < 1 - _MOSTLY else group


def _time_of_change(table: Table, new: Sequence[int], old: Sequence[int], purity: float) -> str:
    """The time from which `new` rows take over from `old` ones; empty if that may be chance."""
    if min(len(new), len(old)) < THRESHOLD:
        return ""
    new_times, old_times = _times(table, new), _times(table, old)
    parts, passed = [], 0
    for place, time in enumerate(new_times):
        # A part starts at the first new item after an old one.
        if (earlier := bisect_left(old_times, time)) > passed:
            parts.append((time, Tally(len(new_times) - place, len(old_times) - earlier)))
            passed = earlier
    whole = Tally(len(new_times), len(old_times))
    return clearest_part(reversed(parts), whole, len(new_times + old_times), purity) or ""


def _times(table: Table, rows: Sequence[int]) -> list[str]:
    """An item that stands for several has no date of its own."""
    items = map(table.items.__getitem__, rows)
    return sorted([item.ts for item in items if item.ts and item.weight == 1])
