"""Which lessons need a second look from the model, and for what."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

from prefpolicy.learn.remarks.group import Group
from prefpolicy.llm.study.known import KnownEntry
from prefpolicy.store.item import count_units, is_about_drafts
from prefpolicy.store.shared import theme_of, themes_of

#: Whether a lesson is to be proposed, is one that has come from elsewhere since, or may be shared.
Purpose: TypeAlias = Literal["propose", "compare", "share"]
PURPOSES: tuple[Purpose, ...] = ("propose", "compare", "share")


class Team(NamedTuple):
    #: The proposals that are on the remote.
    published: Collection[str] = ()
    #: This clone shares its lessons.
    is_sharing: bool = False


def purpose_of(group: Group, news: Collection[str], team: Team, project: str) -> Purpose | None:
    """`news` are the entries that it has not been compared with. `project` is this repository."""
    lesson, past = group.lesson, group.past_rule
    if not lesson or (past and not (past.unedited and lesson.confirmed)):
        return None
    if not lesson.confirmed and group.is_enough and group.count_to_judge > lesson.judged_at:
        return "propose"
    if is_about_drafts(group.items):
        return None
    may_share = team.is_sharing and not lesson.confirmed and not group.is_enough
    if may_share and is_about(project, group) and count_units(group.items) > lesson.vetted_at:
        return "share"
    return "compare" if news and (lesson.confirmed or (may_share and lesson.shareable)) else None


def is_about(project: str, group: Group) -> bool:
    """Whether all of its lesson's evidence is from `project`. A wording draws on all of it."""
    items = group.lesson.items if group.lesson else group.items
    return all(item.project.casefold() in ("", project.casefold()) for item in items)


def from_elsewhere(known: Mapping[str, KnownEntry], groups: Sequence[Group]) -> list[KnownEntry]:
    """The rules and the teammates' lessons that did not grow from a lesson of this clone's."""
    own = {
        theme
        for each in groups
        if each.lesson and each.lesson.confirmed
        for theme in themes_of(each.lesson)
    }
    others = (each for each in known.values() if each.kind in ("rule", "shared"))
    return [each for each in others if theme_of(each.id) not in own]


def news_for(group: Group, others: Sequence[KnownEntry], team: Team) -> list[str]:
    """The ids of those of `others` that the lesson might yet turn out to be the same as.

    If two people's published proposals each gave way to the other, both would be withdrawn. So
    only the one with the later id does.
    """
    lesson, own = group.lesson, group.past_rule.rule.id if group.past_rule else ""
    compared = set(lesson.compared.split()) if lesson else set()
    return [
        each.id
        for each in others
        if theme_of(each.id) not in compared
        and not (each.kind == "shared" and lesson and lesson.confirmed)
        and not (own in team.published and each.id in team.published and own <= each.id)
    ]
