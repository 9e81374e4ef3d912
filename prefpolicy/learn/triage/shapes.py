"""Find the tags and templates that recur among subjects."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from prefpolicy.learn.candidate import THRESHOLD
from prefpolicy.policy.match import fits, fold

#: The share of a sender's corrections that makes one template the point of them.
MOSTLY = 0.8
_REPLY = re.compile(
    r"(?:\s*(?:(?:re|fwd?|aw|wg|sv|vs|tr|rv|res|enc|antw|odp|回复|回覆|转发|返信|転送)"
    r"\s?(?:\[\d+\]|\(\d+\))?\s?[:：]|\[ext(?:ernal)?\]:?))+\s*",
    re.IGNORECASE,
)
_TAG = re.compile(r"\s?(\[[^\[\]]{1,60}\]|【[^【】]{1,60}】)")
_NO_TAGS = frozenset({"[ext]", "[external]", "[redacted]"})
_DAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
# What changes from one use of a template to the next. A literal `*` cannot be told from a slot.
_VARIABLE = re.compile(
    rf"(?<![a-z0-9])(?:[a-z]*[0-9][a-z0-9]*|(?:{_DAY}(?:day)?|{_MONTH})(?![^\W_]))|\*",
    re.IGNORECASE,
)
_ADJACENT_SLOTS = re.compile(r"\*(?:[\s.,:/+-]*\*)+")
_WORD = re.compile(r"[^\W\d_]{2,}")
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0e7f\u3040-\u9fff]{4}")
# Words that any message, or any title that an assistant gives a task, may have.
_COMMONPLACE = """
    a about all an and answer are as ask at be by can check confirm do email follow for from fw fwd
    get handle has have hello hi how in is it item last look mail me message msg my new next no not
    note number of on or our out please question quick re read redacted regarding reply respond
    review see send subject task that the thing this title to today tomorrow topic up was we what
    will with you your
"""
_FILLER = frozenset(_COMMONPLACE.split())
_MAX_SUBJECT = 200
_MAX_SLOTS = 8
_EDGE_WORDS = 4


class Shape(NamedTuple):
    #: As `Match.subject`.
    pattern: str
    #: It has so few words of its own that unrelated mail could fit it.
    vague: bool = False
    #: It leaves out free text, and not only numbers and dates.
    partial: bool = False

    @property
    def is_loose(self) -> bool:
        """Whether it is one word and free text, as unrelated subjects often share."""
        return self.vague and self.partial

    @property
    def is_template(self) -> bool:
        """Whether it is the sort of subject that one program writes."""
        if _TAG.search(self.pattern):  # Unlike the threads of a mailing list, it must have a slot.
            rest = _TAG.sub("", self.pattern).removeprefix("*")
            return not self.partial and "*" in rest and bool(_content_words(rest))
        return bool(self.pattern) and not self.vague


@dataclass
class _Uses:
    """How often a template was corrected."""

    spelling: str
    count: int = 0
    #: Distinct conversations: a reply to a subject adds none.
    conversations: int = 0
    replies: bool = False


def find_shapes(subjects: Mapping[str, int], limit: int) -> list[Shape]:
    """The commonest shapes among `subjects`, which says how often each was corrected.

    There are at most `limit` with a slot for free text, and as many without.
    """
    templates = _templates(subjects)
    found = {fold(shape.pattern): (count, shape) for count, shape in _tags(subjects.items())}
    numbered = _tags((uses.spelling, uses.count) for uses in templates)  # Such as [PROJ-*].
    for count, shape in (*numbered, *_wholes(templates), *_parts(templates, limit)):
        if shape.pattern.count("*") <= _MAX_SLOTS and _content_words(shape.pattern):
            found.setdefault(fold(shape.pattern), (count, shape))
    ranked = [shape for _, shape in sorted(found.values(), key=lambda entry: -entry[0])]
    whole = [shape for shape in ranked if not shape.partial]
    return whole[:limit] + [shape for shape in ranked if shape.partial][:limit]


def share_a_template(subjects: Sequence[str]) -> bool:
    """Whether most of `subjects` look as if one program wrote them."""
    shapes = find_shapes(Counter(subjects), limit=2)
    patterns = (fold(shape.pattern) for shape in shapes if shape.is_template)
    fitting = (sum(fits(pattern, fold(each)) for each in subjects) for pattern in patterns)
    return max(fitting, default=0) >= MOSTLY * len(subjects)


def keywords(text: str) -> list[str]:
    """The distinct words that could mark one sort of message."""
    words = {fold(word): word for word in _WORD.findall(_VARIABLE.sub(" ", text[:_MAX_SUBJECT]))}
    return [word for key, word in words.items() if len(key) > 2 and key not in _FILLER]


def conversation_of(subject: str) -> str:
    """What the subjects of one thread have in common; empty without a reply prefix or a tag."""
    position = 0
    while prefix := _REPLY.match(subject, position) or _TAG.match(subject, position):
        position = prefix.end()
    return fold(subject[position:].strip()) if position else ""


def _templates(subjects: Mapping[str, int]) -> list[_Uses]:
    templates: dict[str, _Uses] = {}
    started: set[str] = set()
    for subject, count in subjects.items():
        reply = _REPLY.match(subject)
        core = subject[reply.end() :] if reply else subject
        masked = _mask(core)
        uses = templates.get(key := fold(masked)) or templates.setdefault(key, _Uses(masked))
        uses.count += count
        uses.conversations += (core not in started) if reply else count - (core in started)
        uses.replies |= bool(reply)
        started.add(core)
    return list(templates.values())


def _mask(core: str) -> str:
    if len(core) > _MAX_SUBJECT:
        core = core[:_MAX_SUBJECT] + "*"
    return _ADJACENT_SLOTS.sub("*", _VARIABLE.sub("*", core))


def _content_words(pattern: str) -> int:
    words = {word for word in _WORD.findall(fold(pattern)) if word not in _FILLER}
    return len(words) + bool(_UNSPACED_SCRIPT.search(pattern))


def _recurs(members: Sequence[_Uses]) -> int:
    """How many corrections `members` have; 0 if too few, or all in one conversation."""
    count = sum(uses.count for uses in members)
    return count if count >= THRESHOLD and sum(uses.conversations for uses in members) > 1 else 0


def _through_replies(pattern: str, members: Sequence[_Uses]) -> str:
    replies = any(uses.replies for uses in members)
    return "*" + pattern.removeprefix("*") if replies else pattern


def _tags(subjects: Iterable[tuple[str, int]]) -> Iterator[tuple[int, Shape]]:
    counts: Counter[str] = Counter()
    spelling: dict[str, str] = {}
    for subject, count in subjects:
        for key, tag in {fold(tag): tag for tag in _TAG.findall(subject[:_MAX_SUBJECT])}.items():
            counts[key] += count
            spelling.setdefault(key, tag)
    for key, count in counts.items():
        plain = key.count("*") < _MAX_SLOTS - 1 and any(map(str.isalpha, key))
        if count >= THRESHOLD and plain and key not in _NO_TAGS:
            yield count, Shape(f"*{spelling[key]}*")


def _wholes(templates: Sequence[_Uses]) -> Iterator[tuple[int, Shape]]:
    for uses in templates:
        if uses.count >= THRESHOLD and _recurs([uses]):
            vague = "*" in uses.spelling and _content_words(uses.spelling) < 2
            yield uses.count, Shape(_through_replies(uses.spelling, [uses]), vague)


def _parts(templates: Sequence[_Uses], limit: int) -> Iterator[tuple[int, Shape]]:
    """Shapes with a slot for free text, grown from the words that several templates share."""
    sharing: dict[tuple[str, ...], list[_Uses]] = defaultdict(list)
    for uses in templates:
        for key in _anchors(fold(uses.spelling).split()):
            sharing[key].append(uses)
    shared = [(_recurs(members), key) for key, members in sharing.items() if len(members) > 1]
    for count, (place, *phrase) in sorted(shared, key=lambda entry: -entry[0])[: 4 * limit]:
        members = sharing[(place, *phrase)]
        pattern = _generalise(members, phrase if place == "inside" else []) if count else ""
        # A tag is a shape by itself, and says nothing for the words beside it.
        if words := _content_words(_TAG.sub("", pattern)):
            labelled = pattern.partition("*")[0].rstrip().endswith(":")
            vague = words < 2 and not labelled
            yield count, Shape(_through_replies(pattern, members), vague, partial=True)


def _anchors(words: list[str]) -> Iterator[tuple[str, ...]]:
    for size in range(1, min(len(words), _EDGE_WORDS) + 1):
        yield ("start", *words[:size])
        yield ("end", *words[-size:])
    if len(words) > 2:
        yield ("both", words[0], words[-1])
    yield from dict.fromkeys(("inside", *words[at : at + 2]) for at in range(1, len(words) - 2))


def _generalise(members: Sequence[_Uses], phrase: list[str]) -> str:
    """The words that all `members` have at either end and around `phrase`, with slots between."""
    rows = [uses.spelling.split() for uses in members]
    if not phrase:
        return _common_ends(rows)
    cuts = [_position(phrase, row) for row in rows]
    before = _common_ends([row[:cut] for row, cut in zip(rows, cuts, strict=True)])
    after = _common_ends([row[cut:] for row, cut in zip(rows, cuts, strict=True)])
    return _ADJACENT_SLOTS.sub("*", f"{before} {after}")


def _position(phrase: list[str], row: list[str]) -> int:
    words = [fold(word) for word in row]
    places = (at for at in range(1, len(row)) if words[at : at + len(phrase)] == phrase)
    return next(places, 1)


def _common_ends(rows: Sequence[list[str]]) -> str:
    head = _common_start(rows)
    if all(len(row) == len(head) for row in rows):
        return " ".join(head)
    tail = _common_start([row[len(head) :][::-1] for row in rows])[::-1]
    may_be_empty = any(len(row) == len(head) + len(tail) for row in rows)
    gap = "" if may_be_empty else " "
    pattern = f"{' '.join(head)}{gap}*{gap}{' '.join(tail)}".strip()
    return _ADJACENT_SLOTS.sub("*", pattern)


def _common_start(rows: Sequence[list[str]]) -> list[str]:
    common = []
    for first, *others in zip(*rows, strict=False):
        if any(word != first and fold(word) != fold(first) for word in others):
            break
        common.append(first)
    return common
