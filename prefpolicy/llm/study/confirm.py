"""The `confirm` task: a strict look at each lesson with enough evidence, and its final text."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, NamedTuple

from msgspec import Struct

from prefpolicy.learn.remarks.group import Group, Remark
from prefpolicy.llm.protocol import Answer, Request, Unusable, asked_as, quote, read_as
from prefpolicy.llm.study import confirm_prompts, drafts, request
from prefpolicy.llm.study.collect import context_of, with_conversations, wording_of
from prefpolicy.llm.study.due import Purpose
from prefpolicy.llm.study.known import MOST_WRITTEN, KnownEntry, most_relevant
from prefpolicy.llm.study.rule_text import fault_in, refusal_of
from prefpolicy.store.item import Item, count_units, is_about_drafts, message_id
from prefpolicy.store.lessons import Judgment
from prefpolicy.store.shared import theme_of
from prefpolicy.text.safe import shorten

#: How many of a lesson's messages are shown.
LEAST_SHOWN, MOST_SHOWN = 5, 20
#: The model must put the chance that the person accepts a lesson at this percentage or more.
EVEN_CHANCE = 50
_WIDTH, _CONTEXT = 600, 120

_INSTRUCTIONS = {
    "propose": confirm_prompts.PROPOSE,
    "compare": confirm_prompts.COMPARE,
    "share": confirm_prompts.SHARE,
}
_EXAMPLE = (
    '{"keep": [{"id": "...", "text": "...", "unrelated": [], "chance": "<a number>", '
    '"same_as": null, "contradicts": null}]}'
)


class _KeptLesson(Struct):
    id: str
    text: str = ""
    #: These two decide whether the lesson is proposed, so `DueLesson` refuses what it cannot read.
    unrelated: Annotated[Any, asked_as(type="array", items={"type": "integer"})] = None
    chance: Annotated[Any, asked_as(type="integer")] = None
    same_as: str | None = None
    contradicts: str | None = None


class _ConfirmAnswer(Struct):
    keep: list[_KeptLesson]


class Confirmed(NamedTuple):
    judgments: list[Judgment]
    faults: list[str]


class DueLesson(NamedTuple):
    """A lesson as it is shown to the model."""

    id: str
    group: Group
    #: The evidence that the model sees.
    shown: Sequence[Item]
    #: How many characters of each it sees.
    width: int
    purpose: Purpose = "propose"
    #: The ids of the entries from elsewhere that it has not been compared with.
    news: Collection[str] = ()
    #: For a habit in drafts: what the person left alone.
    left_alone: Mapping[str, object] | None = None

    @property
    def is_habit(self) -> bool:
        return is_about_drafts(self.group.items)

    @property
    def instructions(self) -> str:
        return drafts.CONFIRM if self.is_habit else _INSTRUCTIONS[self.purpose]

    def may_be(self, known: Mapping[str, KnownEntry]) -> Collection[str]:
        """The ids of the known entries that it may be the same as."""
        if self.purpose == "compare":
            return self.news
        return [name for name, each in known.items() if each.kind != "open"]

    def judged(self, related: Group) -> Judgment:
        """The judgment that it has been looked at and not kept. `related` is what counted."""
        assert self.group.lesson
        judgment = Judgment.as_it_stands(self.group.lesson)
        compared = sorted({*judgment.compared.split(), *map(theme_of, self.news)})
        judgment = judgment._replace(compared=" ".join(compared))
        if self.purpose == "share":
            return judgment._replace(shareable=0, vetted_at=count_units(related.items))
        if self.purpose == "propose":
            return judgment._replace(judged_at=related.count_to_judge, contradicts="")
        return judgment

    def unrelated(self, entry: _KeptLesson) -> list[Item]:
        given = entry.unrelated or []
        listed = given if isinstance(given, list) else [given]
        numbers = [self._number(each, "unrelated", len(self.shown)) for each in listed]
        return [item for n, item in enumerate(self.shown, 1) if n in numbers]

    def is_likely(self, entry: _KeptLesson) -> bool:
        """A model that gives no `chance` has no opinion on it."""
        if entry.chance is None:
            return True
        chance = self._number(entry.chance, "chance", 100)
        return (chance * 100 if chance < 1 else chance) >= EVEN_CHANCE

    def _number(self, given: object, field: str, most: int) -> float:
        """Models also write a number as text, such as "5" or "80%"."""
        found = re.fullmatch(r"\s*([0-9]+(?:\.[0-9]+)?)\s*%?\s*", str(given))
        if not found or float(found[1]) > most:
            raise Unusable(
                f"gave {quote(request.as_line(given))} for `{field}` of the lesson {self.id}, "
                f"which takes numbers up to {most}"
            )
        return float(found[1])

    def related(self, entry: _KeptLesson) -> list[Remark]:
        unrelated = self.unrelated(entry)
        return [each for each in self.group.remarks if each.item not in unrelated]

    def as_entry(self) -> dict[str, Any]:
        evidence = [
            {
                "n": n,
                "conversation": conversation,
                "context": shorten(context_of(item)[-_CONTEXT:], _CONTEXT),
                "quote": shorten(item.text, self.width),
                "text": shorten(item.excerpt or item.text, self.width),
            }
            for n, (item, conversation) in enumerate(with_conversations(self.shown), 1)
        ]
        entry: dict[str, Any] = {"id": self.id, "text": self.group.text, "evidence": evidence}
        if self.group.shared and self.purpose == "propose":
            entry["teammates"] = len(self.group.shared)
        return entry | ({"left_alone": self.left_alone} if self.left_alone else {})


def due_lesson(group: Group, purpose: Purpose, news: Collection[str], room: int) -> DueLesson:
    """A model with little `room`, in characters, is shown less of the lesson."""
    assert group.lesson
    most = 1 if purpose == "compare" else max(LEAST_SHOWN, min(MOST_SHOWN, room // _WIDTH))
    width = min(_WIDTH, room // LEAST_SHOWN)
    return DueLesson(group.lesson.id, group, _sample(group, most), width, purpose, news)


def _sample(group: Group, most: int) -> list[Item]:
    """The newest message of each conversation comes first, as the model counts conversations."""
    newest = {item.unit or item.id: item.id for item in group.items}.values()
    chosen = sorted(group.items, key=lambda item: item.id in newest)[-most:]
    return [item for item in group.items if item in chosen]


def next_batch(lessons: Sequence[DueLesson], room: int) -> list[DueLesson]:
    """Only lessons that get the same instructions are in one batch."""
    alike = [each for each in lessons if each.instructions == lessons[0].instructions]
    return request.first_that_fit(
        alike, lambda lesson: len(request.as_line(lesson.as_entry())), room
    )


def confirm_request(
    batch: Sequence[DueLesson], known: Mapping[str, KnownEntry], room: int
) -> Request:
    """`room` is for the known lessons, in characters."""
    names = {name for lesson in batch for name in lesson.may_be(known)}
    listed = [known[name] for name in names.difference(lesson.id for lesson in batch)]
    texts, lessons = [each.group.text for each in batch], [each.as_entry() for each in batch]
    has_teammates = any("teammates" in each for each in lessons)
    return request.make_request(
        "confirm",
        batch[0].instructions + confirm_prompts.ON_TEAMMATES * has_teammates,
        _EXAMPLE,
        _ConfirmAnswer,
        known=most_relevant(listed, texts, room, MOST_WRITTEN + 3 * len(batch)),
        lessons=lessons,
    )


def read_confirmed(
    answer: Answer, batch: Sequence[DueLesson], known: Mapping[str, KnownEntry]
) -> Confirmed:
    """A judgment on every lesson of the batch. One that the answer leaves out is refused."""
    entries = {each.id.strip(): each for each in read_as(_ConfirmAnswer, answer).keep}
    kept = [(lesson, entries[lesson.id]) for lesson in batch if lesson.id in entries]
    if entries and not kept:
        raise Unusable("kept only lessons that the request does not have")
    found = Confirmed([each.judged(each.group) for each in batch if each.id not in entries], [])
    for lesson, entry in kept:
        names = set(lesson.may_be(known))
        if lesson.purpose != "compare":
            names.update(each.id for each in batch)
        same_as, contradicts = (
            name if (name := (given or "").strip()) in names - {lesson.id} else ""
            for given in (entry.same_as, entry.contradicts)
        )
        if lesson.purpose == "compare":
            judgment = lesson.judged(lesson.group)
        else:
            merged = [one for one in kept if lesson.id in (one[0].id, one[1].same_as)]
            judgment = _weighed(lesson, entry, [] if same_as else merged, found.faults)
        if contradicts:
            judgment = judgment._replace(contradicts=contradicts)
        found.judgments.append(judgment._replace(same_as=same_as))
    return found


def _weighed(
    lesson: DueLesson,
    entry: _KeptLesson,
    merged: Sequence[tuple[DueLesson, _KeptLesson]],
    faults: list[str],
) -> Judgment:
    """`merged` is the lesson with those that were merged into it; none if it is merged itself."""
    said = [wording_of(item) for each, _ in merged for item in each.group.items]
    text = (merged and entry.text.strip()) or lesson.group.text
    if merged and (fault := fault_in(text, said)):
        faults.append(str(refusal_of(text, fault)))
        text = lesson.group.text
    rest = tuple(remark for each, kept in merged for remark in each.related(kept))
    is_good = any(each.is_likely(kept) for each, kept in merged) and not fault_in(text, said)
    judgment = lesson.judged(replace(lesson.group, remarks=tuple(lesson.related(entry))))
    judgment = judgment._replace(
        text=text, unrelated=list(map(message_id, lesson.unrelated(entry)))
    )
    if lesson.purpose == "share":
        return judgment._replace(shareable=judgment.vetted_at if is_good else 0)
    return judgment._replace(confirmed=is_good and replace(lesson.group, remarks=rest).is_enough)
