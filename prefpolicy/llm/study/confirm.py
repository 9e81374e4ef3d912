"""The `confirm` task: a strict look at each lesson with enough evidence, and its final text."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple

from msgspec import Struct

from prefpolicy.learn.remarks.group import Group, Remark
from prefpolicy.llm.protocol import Answer, Request, Unusable, asked_as, quote, read_as
from prefpolicy.llm.study import drafts, request
from prefpolicy.llm.study.collect import context_of, with_conversations, wording_of
from prefpolicy.llm.study.known import MOST_WRITTEN, KnownEntry, most_relevant
from prefpolicy.llm.study.rule_text import fault_in, refusal_of
from prefpolicy.store.item import Item, count_units, is_about_drafts, message_id
from prefpolicy.store.lessons import Judgment
from prefpolicy.text.safe import shorten

#: How many of a lesson's messages are shown.
LEAST_SHOWN, MOST_SHOWN = 5, 20
#: The model must put the chance that the person accepts a lesson at this percentage or more.
EVEN_CHANCE = 50
_WIDTH, _CONTEXT = 600, 120

_INSTRUCTIONS = """
A first reading of what people said to an AI agent found the LESSONS below. Each has some of its \
evidence: a `quote`, the `text` around it and the `context` that it answered. Those that you keep \
are proposed to the person as permanent lines in the agent's instructions. They want few \
proposals, and right ones.

First weigh each piece of evidence. It counts if someone who read that message alone would name \
this wish, because the person states it, asks whether it was met, objects to work that goes \
against it, praises that very quality, or asks for a routine step that the agent could have taken \
unasked. It is `unrelated` if it reports a bug or says what the one thing in hand should do, and \
merely fits the lesson in hindsight.

Then keep each lesson that has evidence that counts in three conversations, however briefly or \
politely it was put. Less is enough only if the person words it as a standing rule for all future \
work. But drop a lesson:
- that says how one of the product's features should behave;
- whose evidence only starts a task or gives the go-ahead for the next step;
- that amounts to "make no mistakes": be thorough, check your facts, find the real cause, make \
sure that it works, follow instructions. Every agent tries that already, and any failure fits it. \
Keep such a lesson only if the person keeps asking for one particular act.

For each lesson that you keep:
- `text` is its final wording: one imperative sentence in the person's language, of at most 200 \
characters, clear to an agent that sees nothing else. Keep any condition that the evidence has, \
and claim no more than it shows. Name no address, URL, path or command that the evidence does \
not.
- `unrelated` lists the `n` of each piece of evidence that does not count.
- `chance`, from 0 to 100, is how likely this person is to say "yes, that is something I keep \
having to tell it" (or, of praise, "yes, keep doing that") and add it for good. From 50 on it is \
proposed. Give 50 or more where they plainly ask for one and the same thing each time. Give less \
where only a wide wording holds the evidence together. With fewer than three conversations, give \
50 or more only if they would be surprised to have to say it again on another task.
- `same_as` is null, unless this is the same theme as one of KNOWN, or as another of LESSONS that \
you keep: the same wish in other words, or about another file, tool or reviewer. Then it is that \
one's id, which takes this one's evidence. No two proposals should make one point.
- `contradicts` is the id of one of KNOWN or LESSONS that says the opposite, or null.
"""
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
    #: For a habit in drafts: what the person left alone.
    left_alone: Mapping[str, object] | None = None

    @property
    def is_habit(self) -> bool:
        return is_about_drafts(self.group.items)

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
        entry = {"id": self.id, "text": self.group.text, "evidence": evidence}
        return entry | ({"left_alone": self.left_alone} if self.left_alone else {})


def due_lessons(due: Sequence[Group], room: int) -> list[DueLesson]:
    """A model with little `room`, in characters, is shown less of each lesson."""
    most = max(LEAST_SHOWN, min(MOST_SHOWN, room // _WIDTH))
    width = min(_WIDTH, room // LEAST_SHOWN)
    return [
        DueLesson(each.lesson.id, each, _sample(each, most), width) for each in due if each.lesson
    ]


def _sample(group: Group, most: int) -> list[Item]:
    """The newest message of each conversation comes first, as the model counts conversations."""
    newest = {item.unit or item.id: item.id for item in group.items}.values()
    chosen = sorted(group.items, key=lambda item: item.id in newest)[-most:]
    return [item for item in group.items if item in chosen]


def next_batch(lessons: Sequence[DueLesson], room: int) -> list[DueLesson]:
    """Habits in drafts have other instructions, so they are not in one batch with the rest."""
    alike = [each for each in lessons if each.is_habit == lessons[0].is_habit]
    return request.first_that_fit(
        alike, lambda lesson: len(request.as_line(lesson.as_entry())), room
    )


def confirm_request(
    batch: Sequence[DueLesson], known: Mapping[str, KnownEntry], room: int
) -> Request:
    """`room` is for the known lessons, in characters."""
    settled = [each for each in known.values() if each.is_settled]
    texts = [lesson.group.text for lesson in batch]
    return request.make_request(
        "confirm",
        drafts.CONFIRM if batch[0].is_habit else _INSTRUCTIONS,
        _EXAMPLE,
        _ConfirmAnswer,
        known=most_relevant(settled, texts, room, MOST_WRITTEN + 3 * len(batch)),
        lessons=[lesson.as_entry() for lesson in batch],
    )


def read_confirmed(
    answer: Answer, batch: Sequence[DueLesson], known: Mapping[str, KnownEntry]
) -> Confirmed:
    """A judgment on every lesson of the batch. One that the answer leaves out is refused."""
    entries = {each.id.strip(): each for each in read_as(_ConfirmAnswer, answer).keep}
    kept = [(lesson, entries[lesson.id]) for lesson in batch if lesson.id in entries]
    if entries and not kept:
        raise Unusable("kept only lessons that the request does not have")
    names = {*(lesson.id for lesson in batch), *(name for name in known if known[name].is_settled)}
    refused = [lesson for lesson in batch if lesson.id not in entries]
    found = Confirmed(
        [Judgment(lesson.id, lesson.group.text, False, lesson.group.count) for lesson in refused],
        [],
    )
    for lesson, entry in kept:
        same_as, contradicts = (
            name if (name := (given or "").strip()) in names - {lesson.id} else ""
            for given in (entry.same_as, entry.contradicts)
        )
        merged = [one for one in kept if lesson.id in (one[0].id, one[1].same_as)]
        said = [wording_of(item) for each, _ in merged for item in each.group.items]
        text = lesson.group.text if same_as else entry.text.strip() or lesson.group.text
        if not same_as and (fault := fault_in(text, said)):
            found.faults.append(str(refusal_of(text, fault)))
            text = lesson.group.text
        found.judgments.append(
            Judgment(
                lesson.id,
                text,
                confirmed=not same_as and not fault_in(text, said) and _has_enough_evidence(merged),
                judged_at=count_units(each.item for each in lesson.related(entry)),
                same_as=same_as,
                contradicts=contradicts,
                unrelated=list(map(message_id, lesson.unrelated(entry))),
            )
        )
    return found


def _has_enough_evidence(merged: Sequence[tuple[DueLesson, _KeptLesson]]) -> bool:
    """Whether a lesson has enough evidence, counting the lessons that were merged into it."""
    rest = Group(tuple(remark for lesson, entry in merged for remark in lesson.related(entry)))
    return any(lesson.is_likely(entry) for lesson, entry in merged) and rest.is_enough
