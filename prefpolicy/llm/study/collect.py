"""The `collect` task: ask which messages show which lesson."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Annotated, NamedTuple

from msgspec import Struct

from prefpolicy.learn.remarks.group import spelling
from prefpolicy.learn.revisions.passages import both_versions, place_of
from prefpolicy.llm.protocol import Answer, Request, asked_as, read_as
from prefpolicy.llm.study import drafts, request
from prefpolicy.llm.study.known import KnownEntry, most_relevant
from prefpolicy.llm.study.rule_text import fault_in, refusal_of
from prefpolicy.store.digest import short_id
from prefpolicy.store.item import Item, is_about_drafts, message_id
from prefpolicy.store.lessons import Quote, Refusal
from prefpolicy.text.safe import shorten
from prefpolicy.words.chat.prose import CUT
from prefpolicy.words.tokens import UNSPACED, stems_of

#: Of a longer message, the start and the end are sent.
MAX_MESSAGE = 1500
MAX_QUOTE = 400
#: What a message takes in a request beside its text and its context.
_OVERHEAD = 55

_INSTRUCTIONS = """
MESSAGES are what people typed to an AI agent, wrote in reviews of its work, or gave as reasons \
for refusing it. `context` is what a message answers; it is not the person's words. Find the \
lessons: standing preferences about how the agent works which, had it known them, would have \
saved the person from saying this. They will become lines in its instructions, which hold about \
twenty.

People seldom say "always". Give each piece of evidence its `kind`:
- `rule`: the person words it as a standing rule, beyond the task in hand ("from now on…", "no \
emojis unless I ask"), so that once is enough.
- `correction`: they check up on the agent's way of working, or object to it or to what it made, \
on grounds of taste or convention that would hold elsewhere too ("did you add a test?", "why did \
you edit main?", "this is too complicated", "why a new helper?", "we have a component for that").
- `routine`: they ask for a step, a tool or a convention that they would want on any such task \
("commit, and bump the changelog", "run the linter").
- `case`: it only fits the lesson. They report a bug, paste an error or a tool's findings, ask \
how something works, or say what the one thing in hand should do. Whoever wrote that message was \
not thinking of a preference. These are not counted, so you may leave them out.

A taste in what the agent writes or shows is a lesson too ("too flowery", "no prologues"). So is \
praise that names a quality of it ("love the dry humour"): give it as a `correction`, and word the \
lesson as keeping that quality. Praise that names none ("great work") is no lesson.

How one of the product's features should behave is no lesson, and nor is a bare go-ahead \
("continue", "commit this").

- You see only a few of the person's messages, and these are not shown again. So report a lesson \
even if a single message here shows it, as it may recur.
- One lesson is one theme, as the person would name it. Wishes that have the same reason are one \
lesson, even if they name different files, tools or reviewers: not "update the README" and \
"update the API guide", but "keep the docs in line with the code". Do not merge wishes whose \
reasons differ, or chain steps that the person also asks for one by one. A particular tool, type \
or style that the person insists on is a lesson of its own.
- Read every message, short ones too, and hold it against each of LESSONS. A message may show \
several lessons; most show none.
- Where one of LESSONS is the same theme, give its `id` and do not open another; otherwise give \
null. You may widen its `text` to take in the new messages, but not into a list of wishes. One \
that is marked `fixed` keeps its text, so give its `id` only for messages that ask for just what \
it says: a different wish that goes with it is a lesson of its own. Judge the `kind` as strictly \
for these as for a new lesson.
- `text` is one short imperative sentence in the person's language. Name no address, URL, path or \
command that the messages do not.
- `quote` is the few words that show the lesson, copied exactly from the `text` of message `n`.
"""
_ON_REFUSED = """\
- REFUSED are your earlier wordings for some of these messages. Word those lessons again, without \
that fault.
"""
_EXAMPLE = (
    '{"lessons": [{"id": null, "text": "...", '
    '"evidence": [{"n": 1, "quote": "...", "kind": "correction"}]}]}'
)
_LETTER = f"[^\\W{UNSPACED}\uac00-\ud7af]"


class _Citation(Struct):
    n: int = 0
    quote: str = ""
    kind: Annotated[str, asked_as(enum=["rule", "correction", "routine", "case"])] = ""

    def __post_init__(self) -> None:
        self.quote, self.kind = self.quote.strip()[:MAX_MESSAGE], self.kind.strip().casefold()


class _FoundLesson(Struct, kw_only=True):
    id: str | None = None
    text: str = ""
    evidence: list[_Citation]


class _CollectAnswer(Struct):
    lessons: list[_FoundLesson]


class Collected(NamedTuple):
    #: The quotes in each message of the request, in its order.
    quotes: list[list[Quote]]
    #: The reason for each quote or lesson that was left out.
    faults: list[str]
    #: By message id, the refused wording of a lesson that quoted it.
    refusals: dict[str, Refusal]


def size_of(item: Item) -> int:
    return len(_shown(item)) + len(context_of(item)) + _OVERHEAD


def next_batch(unread: Sequence[Item], room: int) -> list[Item]:
    """The newest messages that fit, at least one, by conversation and oldest first.

    Drafts have other instructions, so a batch has either chat or drafts.
    """
    alike = takewhile(lambda item: drafts.is_draft(item) == drafts.is_draft(unread[0]), unread)
    batch = request.first_that_fit(list(alike), size_of, room)[::-1]
    opened = {item.unit or item.id: at for at, item in reversed(list(enumerate(batch)))}
    return sorted(batch, key=lambda item: opened[item.unit or item.id])


def with_conversations(items: Sequence[Item]) -> Iterator[tuple[Item, str]]:
    """Each item with a label for its conversation, such as `c1`, so that no real id is sent."""
    names: dict[str, str] = {}
    for item in items:
        yield item, names.setdefault(item.unit or item.id, f"c{len(names) + 1}")


def collect_request(
    batch: Sequence[Item],
    known: Mapping[str, KnownEntry],
    room: int,
    refusals: Mapping[str, Refusal],
) -> Request:
    """`room` is for the known lessons, in characters."""
    messages = [
        {"n": n, "conversation": conversation}
        | ({"context": context_of(item)} if context_of(item) else {})
        | {"text": _shown(item)}
        for n, (item, conversation) in enumerate(with_conversations(batch), 1)
    ]
    lessons = most_relevant(list(known.values()), [item.excerpt for item in batch], room)
    lists: dict[str, Sequence[object]] = {"lessons": lessons, "messages": messages}
    refused = dict.fromkeys(filter(None, (refusals.get(message_id(item)) for item in batch)))
    if refused:
        lists["refused"] = [each._asdict() for each in refused]
    instructions = drafts.COLLECT if is_about_drafts(batch) else _INSTRUCTIONS
    instructions += _ON_REFUSED * bool(refused)
    return request.make_request("collect", instructions, _EXAMPLE, _CollectAnswer, **lists)


def read_collected(
    answer: Answer, batch: Sequence[Item], known: Mapping[str, KnownEntry]
) -> Collected:
    """The quotes that pass the checks."""
    found = Collected([[] for _ in batch], [], {})
    for lesson in read_as(_CollectAnswer, answer).lessons:
        cited = [each for each in lesson.evidence if each.kind != "case"]
        places = [(*place, each) for each in cited if (place := _place(each, batch))]
        found.faults.extend(["a quote is not in its message"] * (len(cited) - len(places)))
        text = lesson.text.strip()
        old = known.get((lesson.id or "").strip())
        said = [old.text if old else "", *(wording_of(batch[at]) for at, *_ in places)]
        fault = fault_in(text, said)
        if old:
            name, text = old.id, old.text if old.is_settled or fault else text
        elif fault:
            refusal = refusal_of(text, fault)
            found.faults.extend([str(refusal)] * bool(places))
            found.refusals.update((message_id(batch[at]), refusal) for at, *_ in places)
            continue
        else:
            name = f"L{short_id(spelling(text))[:8]}"
        for at, start, end, evidence in places:
            found.quotes[at].append(Quote(name, text, start, end, evidence.kind == "rule"))
    return found


def _place(citation: _Citation, batch: Sequence[Item]) -> tuple[int, int, int] | None:
    """The index of a quote's message, and its start and end there. Case and spacing may differ."""
    if not 1 <= citation.n <= len(batch):
        return None
    item, quote = batch[citation.n - 1], citation.quote
    if drafts.is_draft(item):
        changes = place_of(quote, item.text)
        return changes and (citation.n - 1, *changes)
    # A word such as "the" is in every message.
    if not stems_of(quote) and quote.casefold() != item.excerpt.casefold():
        return None
    words = r"\s+".join(map(re.escape, quote.split()))
    start = f"(?<!{_LETTER})" if re.match(_LETTER, quote) else ""
    pattern = re.compile(start + re.sub("['’]", "['’]", words), re.I)
    found = pattern.search(_shown(item)) and pattern.search(item.text)
    if not found:
        return None
    return citation.n - 1, found.start(), min(found.end(), found.start() + MAX_QUOTE)


def _shown(item: Item) -> str:
    text, third = item.excerpt, MAX_MESSAGE // 3
    if len(text) <= MAX_MESSAGE or drafts.is_draft(item):
        return text
    return f"{text[: 2 * third]} {CUT} {text[-third:]}"


def wording_of(item: Item) -> str:
    """The text in which a rule's addresses, paths and commands must stand."""
    return both_versions(item.excerpt) if drafts.is_draft(item) else item.excerpt or item.text


def context_of(item: Item) -> str:
    if item.outcome == "feedback":
        return item.context or f"Feedback on the agent's {item.kind or 'work'}"
    if item.outcome in ("correction", "revision"):
        return item.context
    arguments = request.as_line(item.before) if item.before else item.subject
    verb = "refused" if item.outcome == "reject" else "edited"
    return shorten(f"The person {verb} this call: {item.tool} {arguments}", 300)
