"""The second reading: a strict look at each lesson that has enough evidence, and its wording."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from prefpolicy.evidence.item import Item, count_units, message_id
from prefpolicy.evidence.lessons import Judgment
from prefpolicy.llm.protocol import Answer, Request, Unusable
from prefpolicy.mine.words.theme import Remark, Theme
from prefpolicy.study import request
from prefpolicy.study.collect import context_of, with_conversations
from prefpolicy.study.known import Known, most_relevant
from prefpolicy.study.request import NUMBER, TEXT, TEXT_OR_NULL, list_of, object_of
from prefpolicy.study.wording import fault_in
from prefpolicy.text.safe import shorten

#: How many of a lesson's messages are shown, the newest.
MOST_SHOWN = 20
#: A lesson with a lower chance of being merged, in percent, waits for more evidence.
LEAST_CHANCE = 40
_WIDTH, _CONTEXT = 600, 120

_INSTRUCTIONS = """
A first reading of what people said to an AI agent found the LESSONS below. Each has its newest \
evidence: a `quote`, the `text` around it and the `context` that it answered. Those that you keep \
are proposed to the person as permanent lines in the agent's instructions. They want few \
proposals, and right ones.

First weigh each piece of evidence. It counts if someone who read that message alone would name \
this wish, because the person states it, asks whether it was met, or complains that it was not. \
It is `unrelated` if it is an ordinary request or design question about the task in hand, which \
merely fits the lesson in hindsight. Be strict here, above all with lessons about good engineering \
in general, which almost any request fits.

Then keep each lesson that has evidence that counts in three conversations, however briefly or \
politely it was put, and however ordinary the wish is. Less is enough only if the person says that \
it holds for all future work. But drop a lesson that says how the product should behave, or whose \
evidence only invokes a command or gives the go-ahead for the next step.

For each lesson that you keep:
- `text` is its final wording: one imperative sentence in the person's language, of at most 200 \
characters, clear to an agent that sees nothing else. Keep any condition that the evidence has, \
and claim no more than it shows. Name no address, URL, path or command that the evidence does not.
- `unrelated` lists the `n` of each piece of evidence that does not count.
- `chance`, from 0 to 100, is how likely this person, who wants only a few rules and right ones, \
is to say "yes, that is something I keep having to tell it" and add it for good. It is higher \
where they show a standing preference than where they ask for status, order a task's next step or \
report one mistake.
- `same_as` is null, unless this is the same theme as one of KNOWN, or as another of LESSONS that \
you keep. Then it is that one's id, which takes this one's evidence. No two proposals should make \
one point.
- `contradicts` is the id of one of KNOWN or LESSONS that says the opposite, or null.
"""
_SHAPE = (
    '{"keep": [{"id": "...", "text": "...", "unrelated": [], "chance": 50, "same_as": null, '
    '"contradicts": null}]}'
)
_SCHEMA = object_of(
    keep=list_of(
        object_of(
            id=TEXT,
            text=TEXT,
            unrelated=list_of(NUMBER),
            chance=NUMBER,
            same_as=TEXT_OR_NULL,
            contradicts=TEXT_OR_NULL,
        )
    )
)


class Confirmed(NamedTuple):
    judgments: list[Judgment]
    faults: list[str]


def lesson_id(theme: Theme) -> str:
    assert theme.lesson
    return theme.lesson.id


def shown(theme: Theme) -> Sequence[Item]:
    """The evidence that the model sees."""
    return theme.items[-MOST_SHOWN:]


def next_batch(due: Sequence[Theme], room: int) -> list[Theme]:
    """The first that fit, and at least one."""
    batch: list[Theme] = []
    for theme in due:
        room -= len(request.as_line(_entry(theme)))
        if batch and room < 0:
            break
        batch.append(theme)
    return batch


def confirm_request(batch: Sequence[Theme], known: Mapping[str, Known], room: int) -> Request:
    """`room` is for the known lessons, in characters."""
    settled = [each for each in known.values() if each.is_settled]
    return request.make_request(
        "confirm",
        _INSTRUCTIONS,
        _SHAPE,
        _SCHEMA,
        known=most_relevant(settled, [theme.text for theme in batch], room),
        lessons=list(map(_entry, batch)),
    )


def read_confirmed(answer: Answer, batch: Sequence[Theme], known: Mapping[str, Known]) -> Confirmed:
    """A judgment on every lesson of the batch. One that the answer leaves out is refused."""
    kept = {request.text_of(each, "id"): each for each in request.entries_of(answer, "keep")}
    asked = {lesson_id(theme): theme for theme in batch}
    if kept and kept.keys().isdisjoint(asked):
        raise Unusable("kept only lessons that the request does not have")
    others = {*asked, *(name for name, each in known.items() if each.is_settled)}
    found = Confirmed([], [])
    for name, theme in asked.items():
        judgment = Judgment(name, theme.text, False, count_units(theme.items))
        if name in kept:
            twins = [one for one in asked if kept.get(one, {}).get("same_as") == name]
            family = [(asked[one], kept[one]) for one in {name, *twins}]
            said = [item.excerpt or item.text for each, _ in family for item in each.items]
            judgment = _kept(theme, kept[name], others - {name})
            judgment = judgment._replace(confirmed=not judgment.same_as and _holds(family))
            if not judgment.same_as and (fault := fault_in(judgment.text, said)):
                found.faults.append(f"a lesson's new text {fault}")
                stands = judgment.confirmed and not fault_in(theme.text, said)
                judgment = judgment._replace(text=theme.text, confirmed=stands)
        found.judgments.append(judgment)
    return found


def _holds(family: Sequence[tuple[Theme, Mapping[str, Any]]]) -> bool:
    """Whether enough is left of a lesson and of those that were merged into it."""
    rest = Theme(tuple(each for pair in family for each in _related(*pair)))
    chances = [entry.get("chance") for _, entry in family]
    # A model that gives no number has no opinion on that.
    is_likely = any(not isinstance(each, int) or each >= LEAST_CHANCE for each in chances)
    return is_likely and count_units(rest.items) >= rest.needed


def _unrelated(theme: Theme, entry: Mapping[str, Any]) -> list[Item]:
    numbers = entry["unrelated"] if isinstance(entry.get("unrelated"), list) else []
    return [item for n, item in enumerate(shown(theme), 1) if n in numbers]


def _related(theme: Theme, entry: Mapping[str, Any]) -> list[Remark]:
    unrelated = _unrelated(theme, entry)
    return [each for each in theme.remarks if each.item not in unrelated]


def _kept(theme: Theme, entry: Mapping[str, Any], others: set[str]) -> Judgment:
    same_as, contradicts = (
        name if (name := request.text_of(entry, field)) in others else ""
        for field in ("same_as", "contradicts")
    )
    return Judgment(
        lesson_id(theme),
        theme.text if same_as else request.text_of(entry, "text") or theme.text,
        confirmed=True,
        judged_at=count_units(each.item for each in _related(theme, entry)),
        same_as=same_as,
        contradicts=contradicts,
        unrelated=list(map(message_id, _unrelated(theme, entry))),
    )


def _entry(theme: Theme) -> dict[str, Any]:
    evidence = [
        {
            "n": n,
            "conversation": conversation,
            "context": shorten(context_of(item)[-_CONTEXT:], _CONTEXT),
            "quote": shorten(item.text, _WIDTH),
            "text": shorten(item.excerpt or item.text, _WIDTH),
        }
        for n, (item, conversation) in enumerate(with_conversations(shown(theme)), 1)
    ]
    return {"id": lesson_id(theme), "text": theme.text, "evidence": evidence}
