"""Whether a group's own corrections justify its width, or it owes them to other groups."""

from collections.abc import Sequence

from prefpolicy.mine.candidate import THRESHOLD
from prefpolicy.mine.triage.chance import Background
from prefpolicy.mine.triage.groups import Choice, Group, Grouping
from prefpolicy.mine.triage.shapes import MOSTLY
from prefpolicy.mine.triage.tally import Tally

_OF_ONE_SENDER = (Grouping.SENDER, Grouping.SENDER_SHAPE)
_NARROWER = {
    Grouping.SENDER_SHAPE: (),
    Grouping.SENDER: (Grouping.SENDER_SHAPE,),
    Grouping.DOMAIN: _OF_ONE_SENDER,
    Grouping.SHAPE: (*_OF_ONE_SENDER, Grouping.DOMAIN),
    Grouping.KIND: _OF_ONE_SENDER,
}
#: This many corrections are enough to tell what they are like.
_TELLING = 8
#: How many narrower rules are better than a wide one that may be wrong.
_FEW_RULES = 3
#: The natural log of the odds at which more of them are, and what each one adds.
_CLEARLY, _PER_RULE = 4.0, 0.5


def is_too_wide(choice: Choice, parts: Sequence[Choice], background: Background) -> bool:
    """`parts` are the other groups that qualify, each judged on the rows that it shares."""
    group = choice.group
    narrower = [part for part in parts if part.group.grouping in _NARROWER[group.grouping]]
    narrower.sort(key=lambda part: -part.tally.count)
    if not group.spans_senders:
        return bool(narrower) and _shows_one_sort(choice, narrower[0], background)
    if _overreaches(choice, narrower, background):
        return True
    if background.has_rates:
        return _is_next_to_nothing(group, _without(choice.support, narrower[:1]))
    # A busy domain or list also collects corrections from the habits that cut across it.
    across = [part for part in parts if part.tally.count < MOSTLY * len(part.group.own)]
    beyond = _without(choice.support, across + narrower[:1])
    if _is_next_to_nothing(group, beyond) or not _is_habit(group, beyond, background):
        return True
    rest = _without(
        beyond, [part for part in narrower if not part.group.shape.pattern][:_FEW_RULES]
    )
    return len(rest) >= _TELLING and not _is_habit(group, rest, background)


def _overreaches(choice: Choice, narrower: Sequence[Choice], background: Background) -> bool:
    """Whether the senders that have no rule of their own in `narrower` were treated otherwise."""
    group = choice.group
    senders = [part for part in narrower if not part.group.spans_senders]
    if not senders:
        return False
    rest = choice.rows.difference(*(part.rows for part in senders))
    beyond = group.side.tally(choice.support & rest, rest)
    within = Tally(choice.tally.count - beyond.count, choice.tally.misses - beyond.misses)
    gain = background.evidence(within) - background.evidence(choice.tally)
    return gain > _CLEARLY + _PER_RULE * len({part.group.match.sender for part in senders})


def _without(rows: frozenset[int], parts: Sequence[Choice]) -> frozenset[int]:
    return rows.difference(*(part.support for part in parts))


def _is_next_to_nothing(group: Group, rows: frozenset[int]) -> bool:
    index = group.side.index
    return index.count(rows) < THRESHOLD and len(index.senders_of(rows)) < 2


def _is_habit(group: Group, rows: frozenset[int], background: Background) -> bool:
    return bool(rows) and background.all_strays.are_outdone_by(group, rows)


def _shows_one_sort(sender: Choice, sort: Choice, background: Background) -> bool:
    """Whether a long export of corrections alone shows only one sort of a sender's mail.

    The sender's other mail, if there is any, was then left alone.
    """
    if background.has_rates or not background.all_strays.are_many:
        return False
    dominates = sort.tally.count >= max(_TELLING, MOSTLY * sender.tally.count)
    return dominates and not _is_habit(sender.group, sender.support - sort.support, background)
