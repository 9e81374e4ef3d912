"""The lessons and rules that a request lists, so that the model recognises them in other words."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from prefpolicy.language.tokens import stems_of
from prefpolicy.mine.candidate import THRESHOLD, PastRule
from prefpolicy.mine.words.group import Group

#: What an entry takes in a request beside its id and its text.
_OVERHEAD = 40


class Known(NamedTuple):
    id: str
    text: str
    #: A past rule or a confirmed lesson.
    is_settled: bool
    #: How many units support it.
    units: int = THRESHOLD


def all_known(past: Sequence[PastRule], lessons: Sequence[Group]) -> dict[str, Known]:
    """By id. Rules about senders are left out, as no remark can repeat one."""
    known = {
        each.lesson.id: Known(each.lesson.id, each.text, each.lesson.confirmed, each.count)
        for each in lessons
        if each.lesson and not each.past_rule
    }
    worded = (each.rule for each in past if each.rule.action in (None, "reject", "edit"))
    return known | {rule.id: Known(rule.id, rule.sentence, True) for rule in worded}


def most_relevant(
    known: Sequence[Known], texts: Sequence[str], room: int
) -> list[dict[str, object]]:
    """What fits in `room` characters: the best supported, and those most like one of `texts`."""
    users = defaultdict(list)
    for number, text in enumerate(texts):
        for stem in stems_of(text):
            users[stem].append(number)

    def relevance(each: Known) -> float:
        stems = stems_of(each.text)
        shared = Counter(number for stem in stems for number in users[stem])
        likeness = max(shared.values(), default=0) / max(len(stems), 1)
        return likeness + 0.2 * min(each.units, THRESHOLD)

    chosen: list[dict[str, object]] = []
    for each in sorted(sorted(known), key=relevance, reverse=True):
        room -= len(each.id) + len(each.text) + _OVERHEAD
        if room >= 0:
            fixed = {"fixed": True} if each.is_settled else {}
            chosen.append({"id": each.id, "text": each.text, **fixed})
    return chosen
