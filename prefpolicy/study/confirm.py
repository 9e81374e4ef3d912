"""The second reading: a strict look at each lesson that has enough evidence, and its wording."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from prefpolicy.evidence.item import Item, count_units, message_id
from prefpolicy.evidence.lessons import Judgment
from prefpolicy.llm.protocol import Answer, Request, Unusable
from prefpolicy.mine.words.theme import Theme
from prefpolicy.study import request
from prefpolicy.study.known import Known, most_relevant
from prefpolicy.study.request import NUMBER, TEXT, TEXT_OR_NULL, list_of, object_of
from prefpolicy.study.wording import fault_in
from prefpolicy.text.safe import shorten

#: How many of a lesson's messages are shown, the newest.
MOST_SHOWN = 10
_WIDTH = 600

_INSTRUCTIONS = """
A first reading of what people said to an AI agent found the LESSONS below, each with its \
evidence: a `quote`, and the `text` around it. Those that you keep are proposed to the person as \
permanent lines in the agent's instructions. They want few proposals, and right ones, so be strict.

Keep a lesson only if all of this holds:
- Its evidence really shows the same wish each time, in the person's own words. A single message \
is enough only if it says that it is meant for all future work.
- The wish is about how the agent works, and will hold on other tasks. Drop what one feature \
should do, and what the person merely asks for when it is the next thing to do.
- It would change what the agent does, and the person would be glad to have it done unasked. Drop \
what is too vague to act on, and what holds only when the person says so.

For each lesson that you keep:
- `text` is its final wording: one imperative sentence in the person's language, of at most 200 \
characters, clear to an agent that sees nothing else. Keep any condition that the evidence has, \
and claim no more than it shows. Name no address, URL, path or command that the evidence does not.
- `unrelated` lists the `n` of any evidence that does not show it.
- `same_as` is the id of one of KNOWN that already asks for all of it, or of another of LESSONS \
that is the same habit in other words, which then takes its evidence. Otherwise it is null.
- `contradicts` is the id of one of KNOWN or LESSONS that says the opposite, or null.
"""
_SHAPE = (
    '{"keep": [{"id": "...", "text": "...", "unrelated": [], "same_as": null, '
    '"contradicts": null}]}'
)
_SCHEMA = object_of(
    keep=list_of(
        object_of(
            id=TEXT,
            text=TEXT,
            unrelated=list_of(NUMBER),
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
            twins = [asked[one] for one in asked if kept.get(one, {}).get("same_as") == name]
            said = [item.excerpt or item.text for each in (theme, *twins) for item in each.items]
            judgment = _kept(theme, kept[name], others - {name})
            if not judgment.same_as and (fault := fault_in(judgment.text, said)):
                found.faults.append(f"a lesson's text {fault}")
                judgment = judgment._replace(text=theme.text, confirmed=False)
        found.judgments.append(judgment)
    return found


def _kept(theme: Theme, entry: Mapping[str, Any], others: set[str]) -> Judgment:
    numbers = entry["unrelated"] if isinstance(entry.get("unrelated"), list) else []
    unrelated = {message_id(item) for n, item in enumerate(shown(theme), 1) if n in numbers}
    rest = Theme(tuple(each for each in theme.remarks if message_id(each.item) not in unrelated))
    same_as, contradicts = (
        name if (name := request.text_of(entry, field)) in others else ""
        for field in ("same_as", "contradicts")
    )
    return Judgment(
        lesson_id(theme),
        theme.text if same_as else request.text_of(entry, "text") or theme.text,
        confirmed=not same_as and count_units(rest.items) >= rest.needed,
        judged_at=count_units(rest.items),
        same_as=same_as,
        contradicts=contradicts,
        unrelated=unrelated,
    )


def _entry(theme: Theme) -> dict[str, Any]:
    evidence = [
        {
            "n": n,
            "quote": shorten(item.text, _WIDTH),
            "text": shorten(item.excerpt or item.text, _WIDTH),
        }
        for n, item in enumerate(shown(theme), 1)
    ]
    count = count_units(theme.items)
    return {"id": lesson_id(theme), "text": theme.text, "count": count, "evidence": evidence}
