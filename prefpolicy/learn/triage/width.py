"""Whether a group is wider than its own corrections justify."""

from collections.abc import Sequence

from prefpolicy.learn.candidate import THRESHOLD
from prefpolicy.learn.triage.counts import Tally
from prefpolicy.learn.triage.groups import ENOUGH_TO_TELL, Group, Grouping, Subgroup
from prefpolicy.learn.triage.noise import Noise
from prefpolicy.learn.triage.shapes import MOSTLY

_OF_ONE_SENDER = (Grouping.SENDER, Grouping.SENDER_PART)
_NARROWER = {
    Grouping.SENDER_PART: (),
    Grouping.SENDER: (Grouping.SENDER_PART,),
    Grouping.DOMAIN: _OF_ONE_SENDER,
    Grouping.CHANNEL: _OF_ONE_SENDER,
    Grouping.SHAPE: (*_OF_ONE_SENDER, Grouping.DOMAIN),
    Grouping.KIND: _OF_ONE_SENDER,
}
#: Up to this many narrower rules are better than a wide one that may be wrong.
_FEW_RULES = 3
#: More of them are better if they gain this much evidence.
_CLEAR_GAIN = 4.0


def too_broad(group: Group, noise: Noise) -> bool:
    """Whether only mail that was left alone could justify `group`, and the export has none."""
    if group.grouping is Grouping.KIND:
        elsewhere = group.counts.index.untouched - group.untouched
        return not noise.has_rates or elsewhere < THRESHOLD
    return group.spans_senders and group.shape.is_loose and not noise.has_rates


def is_too_wide(whole: Subgroup, parts: Sequence[Subgroup], noise: Noise) -> bool:
    """`parts` are the other groups that qualify, each on the rows that it shares with `whole`."""
    group = whole.group
    narrower = [part for part in parts if part.group.grouping in _NARROWER[group.grouping]]
    narrower.sort(key=lambda part: -part.tally.corrections)
    if not group.spans_senders:
        return bool(narrower) and _is_one_subject(whole, narrower[0], noise)
    if _others_differ(whole, narrower, noise):
        return True
    if noise.has_rates:
        return _is_next_to_nothing(group, _without(whole.support, narrower[:1]))
    # A busy domain or list also collects corrections from the patterns that cut across it.
    across = [part for part in parts if part.tally.corrections < MOSTLY * len(part.group.own)]
    beyond = _without(whole.support, across + narrower[:1])
    if _is_next_to_nothing(group, beyond) or _is_noise(group, beyond, noise):
        return True
    by_address = [part for part in narrower if not part.group.shape.pattern]
    rest = _without(beyond, by_address[:_FEW_RULES])
    # With much noise, a large firm would show more senders than these. With little, it may not.
    if noise.volume.is_long and not noise.volume.is_high and _is_next_to_nothing(group, rest):
        return True
    return len(rest) >= ENOUGH_TO_TELL and _is_noise(group, rest, noise)


def _others_differ(whole: Subgroup, narrower: Sequence[Subgroup], noise: Noise) -> bool:
    """Whether the senders that have no rule of their own in `narrower` were treated otherwise."""
    senders = [part for part in narrower if not part.group.spans_senders]
    if not senders:
        return False
    rest = whole.group.within(whole.rows.difference(*(part.rows for part in senders))).tally
    theirs = Tally(whole.tally.corrections - rest.corrections, whole.tally.misses - rest.misses)
    gain = noise.evidence(theirs) - noise.evidence(whole.tally)
    return gain > _CLEAR_GAIN


def _is_one_subject(sender: Subgroup, subject: Subgroup, noise: Noise) -> bool:
    """Whether a long export of corrections alone shows only one sort of a sender's mail.

    The sender's other mail, if there is any, was then left alone.
    """
    if noise.has_rates or not noise.volume.is_long:
        return False
    rest = sender.support - subject.support
    dominates = subject.tally.corrections >= MOSTLY * sender.tally.corrections
    return dominates and (len(rest) < THRESHOLD or _is_noise(sender.group, rest, noise))


def _without(rows: frozenset[int], parts: Sequence[Subgroup]) -> frozenset[int]:
    return rows.difference(*(part.support for part in parts))


def _is_next_to_nothing(group: Group, rows: frozenset[int]) -> bool:
    index = group.counts.index
    return index.count(rows) < THRESHOLD and len(index.senders_of(rows)) < 2


def _is_noise(group: Group, rows: frozenset[int], noise: Noise) -> bool:
    return not rows or not noise.volume.is_exceeded_by(group, rows)
