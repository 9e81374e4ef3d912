"""The lessons that teammates share, and how they are matched with this clone's own."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from prefpolicy.policy.rule import identity_of, make_id
from prefpolicy.store.digest import short_id
from prefpolicy.store.event import UNKNOWN_RUN
from prefpolicy.store.item import Item, Lesson, SharedConversation

LESSON_ID = "L[0-9a-f]{8}"


class SharedLesson(NamedTuple):
    #: A lesson's id, or the hash that ends the id of a proposal which it supports.
    id: str
    #: Empty if it supports a proposal.
    text: str
    conversations: tuple[SharedConversation, ...]


def conversation_hash(item: Item) -> str:
    """The same in every clone that holds a copy of the conversation, whichever tool wrote that."""
    return short_id(item.run) if item.run not in ("", UNKNOWN_RUN) else item.unit or item.id


def lesson_rule_id(name: str, text: str = "") -> str:
    """The id of the rule that the lesson `name` becomes. Its hash does not depend on `text`."""
    return make_id(text, "lesson", name)


def theme_of(name: str) -> str:
    """The same for a lesson's id and for the id of the rule that it becomes, in any wording."""
    return identity_of(lesson_rule_id(name) if re.fullmatch(LESSON_ID, name) else name)


def themes_of(lesson: Lesson) -> list[str]:
    """Its own theme, and then those of the lessons that were merged into it."""
    return [theme_of(name) for name in (lesson.id, *lesson.aliases)]


def with_shared(
    lessons: Iterable[Lesson], shared: Sequence[SharedLesson], kept_back: Collection[str]
) -> list[Lesson]:
    """Give each lesson the teammates' conversations on its theme."""
    by_theme = defaultdict[str, list[SharedConversation]](list)
    for each in shared:
        by_theme[theme_of(each.id)] += each.conversations
    return [
        each._replace(shared=tuple(one for theme in themes_of(each) for one in by_theme[theme]))
        if set(kept_back).isdisjoint(themes_of(each))
        else each
        for each in lessons
    ]
