"""The lessons and rules that a request lists, so that the model recognises them in other words."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from prefpolicy.learn.candidate import THRESHOLD, Instruction, PastRule
from prefpolicy.learn.remarks.group import Group
from prefpolicy.policy.rule import ABOUT_CALLS
from prefpolicy.store.shared import SharedLesson, theme_of, themes_of
from prefpolicy.text.secrets import find_secrets
from prefpolicy.words.chat.substance import may_be_order
from prefpolicy.words.index import WordIndex
from prefpolicy.words.tokens import stems_of

#: How many hand-written instructions a request lists, unless it asks for more.
MOST_WRITTEN = 20
#: What an entry takes in a request beside its id and its text.
_OVERHEAD = 40


class KnownEntry(NamedTuple):
    id: str
    text: str
    #: A sentence from an instruction file, another past rule, or a lesson: a teammate's, or one of
    #: this clone's that is confirmed, fit to share or neither.
    kind: Literal["written", "rule", "setting", "shared", "confirmed", "shareable", "open"]
    #: How many units support it.
    units: int = THRESHOLD

    @property
    def is_settled(self) -> bool:
        """Whether its text is final."""
        return self.kind not in ("shared", "shareable", "open")

    @property
    def is_written(self) -> bool:
        return self.kind == "written"


def all_known(
    past: Sequence[PastRule], lessons: Sequence[Group], shared: Sequence[SharedLesson] = ()
) -> dict[str, KnownEntry]:
    """By id. Rules with a secret are left out, and those about senders, which no remark repeats."""
    taken = {theme_of(each.rule.id) for each in past}
    taken |= {theme for each in lessons if each.lesson for theme in themes_of(each.lesson)}
    known = {
        each.id: KnownEntry(each.id, each.text, "shared", len(each.conversations))
        for each in shared
        if each.text and theme_of(each.id) not in taken
    }
    for group in lessons:
        if (lesson := group.lesson) and not group.past_rule:
            entry = KnownEntry(lesson.id, lesson.text, "open", group.count)
            if lesson.confirmed or lesson.shareable:
                entry = entry._replace(kind="confirmed" if lesson.confirmed else "shareable")
            known[lesson.id] = entry
    for each in past:
        rule, is_written = each.rule, isinstance(each, Instruction)
        if rule.action in (None, *ABOUT_CALLS) and (not is_written or may_be_order(rule.text)):
            entry = KnownEntry(rule.id, rule.sentence, "setting" if rule.is_setting else "rule")
            known[rule.id] = entry._replace(kind="written") if is_written else entry
    return {name: each for name, each in known.items() if not find_secrets(each.text)}


def most_relevant(
    known: Sequence[KnownEntry], texts: Sequence[str], room: int, most_written: int = MOST_WRITTEN
) -> list[dict[str, object]]:
    """What fits in `room` characters: the best supported, and those most like one of `texts`."""
    by_stem = WordIndex(map(stems_of, texts))

    def likeness(each: KnownEntry) -> float:
        stems = stems_of(each.text)
        return max(by_stem.shared(stems).values(), default=0) / (len(stems) + 1)

    written = sorted(each for each in known if each.is_written)
    if len(written) > most_written:
        written = sorted(filter(likeness, written), key=likeness, reverse=True)[:most_written]
    listed = sorted([*written, *(each for each in known if not each.is_written)])
    listed.sort(key=lambda each: likeness(each) + 0.2 * min(each.units, THRESHOLD), reverse=True)
    chosen: list[dict[str, object]] = []
    teammates_room = room // 2  # Their lessons must not crowd out the person's own.
    for each in listed:
        size = len(each.id) + len(each.text) + _OVERHEAD
        if each.kind == "shared" and (teammates_room := teammates_room - size) < 0:
            continue
        room -= size
        if room >= 0:
            fixed = {"fixed": True} if each.is_settled else {}
            chosen.append({"id": each.id, "text": each.text, **fixed})
    return chosen
