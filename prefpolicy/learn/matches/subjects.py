"""Find the tags and templates that recur among subjects, as patterns for `Match.subject`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from prefpolicy.learn.candidate import THRESHOLD
from prefpolicy.learn.matches.table import Feature
from prefpolicy.policy.match import casefold

_REPLY = re.compile(
    r"(?:\s*(?:(?:re|fwd?|aw|wg|sv|vs|tr|rv|res|enc|antw|odp|回复|回覆|转发|返信|転送)"
    r"\s?(?:\[\d+\]|\(\d+\))?\s?[:：]|\[ext(?:ernal)?\]:?))+\s*",
    re.IGNORECASE,
)
_TAG = re.compile(r"\[[^\[\]]{1,60}\]|【[^【】]{1,60}】")
_NOT_TAGS = ("[ext]", "[external]", "[redacted]")
_DAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
# What changes from one use of a template to the next. A literal `*` cannot be told from a slot.
_VARIABLE = re.compile(
    rf"(?<![a-z0-9])(?:[a-z]*[0-9][a-z0-9]*|(?:{_DAY}(?:day)?|{_MONTH})(?![^\W_]))", re.IGNORECASE
)
_ADJACENT_SLOTS = re.compile(r"\*(?:[\s.,:/+-]*\*)+")
_WORD = re.compile(r"[^\W\d_]{2,}")
_WHOLE_WORD = re.compile(r"(?<![^\W_])[^\W\d_]{3,}(?![^\W_])")
# A space, or a word. A word also ends at a colon, and in Chinese or Japanese at any punctuation.
_TOKEN = re.compile(r"\s+|\S+?(?:(?<=[:：])|(?<=[\u3040-\u9fff][^\w\s])|(?!\S))")
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0e7f\u3040-\u9fff]{4}")
# Words that any message, or any title that an assistant gives a task, may have.
_COMMON_WORDS = """
    a about all an and answer are as ask at be by can check confirm do email follow for from fw fwd
    get handle has have hello hi how in is it item last look mail me message msg my new next no not
    note number of on or our out please question quick re read redacted regarding reply respond
    review see send subject task that the thing this title to today tomorrow topic up was we what
    will with you your
"""
_FILLER = frozenset(_COMMON_WORDS.split())
_MAX_SUBJECT, _MAX_SLOTS, _EDGE_WORDS = 200, 8, 3


class SubjectPattern(NamedTuple):
    #: As `Match.subject`.
    text: str
    #: The rows in which it was found.
    rows: list[int]
    feature: Feature


@dataclass
class _Template:
    """The subjects that are the same but for numbers, dates and reply prefixes."""

    #: The words, and the spaces between them.
    tokens: list[str]
    rows: list[int] = field(default_factory=list)
    #: The subjects that were replied to, and those that were no replies.
    threads: set[str] = field(default_factory=set)
    originals: list[str] = field(default_factory=list)


def find_patterns(subjects: Mapping[int, str]) -> list[SubjectPattern]:
    """The patterns that three of the rows share, the commonest first."""
    found: dict[str, SubjectPattern] = {}
    for pattern in (*_tags(subjects), *_shared_words(_templates(subjects).values())):
        if len(pattern.rows) >= THRESHOLD and pattern.text.count("*") <= _MAX_SLOTS:
            found.setdefault(casefold(pattern.text), pattern)
    return sorted(found.values(), key=lambda pattern: -len(pattern.rows))


def words_in(text: str, limit: int | None = _MAX_SUBJECT) -> list[str]:
    return _WHOLE_WORD.findall(text[:limit])


def is_keyword(word: str) -> bool:
    """Whether the word could mark one sort of message."""
    return word.lower() not in _FILLER and not _VARIABLE.search(word)


def _masked(text: str) -> str:
    return _ADJACENT_SLOTS.sub("*", _VARIABLE.sub("*", text))


def _tags(subjects: Mapping[int, str]) -> Iterator[SubjectPattern]:
    """Each tag as it stands and, for those such as [PROJ-17], without its numbers."""
    tags: dict[str, SubjectPattern] = {}
    for row, subject in subjects.items():
        found = _TAG.findall(subject[:_MAX_SUBJECT])
        for key, tag in {casefold(tag): tag for tag in (*found, *map(_masked, found))}.items():
            if key not in _NOT_TAGS and any(map(str.isalpha, key)):
                tags.setdefault(key, SubjectPattern(f"*{tag}*", [], Feature.TAG)).rows.append(row)
    return iter(tags.values())


def _templates(subjects: Mapping[int, str]) -> dict[str, _Template]:
    templates: dict[str, _Template] = {}
    for row, subject in subjects.items():
        reply = _REPLY.match(subject)
        core = subject[reply.end() :] if reply else subject
        masked = _masked(core if len(core) <= _MAX_SUBJECT else core[:_MAX_SUBJECT] + "*")
        if (key := casefold(masked)) not in templates:
            templates[key] = _Template(_TOKEN.findall(masked.strip()))
        template = templates[key]
        template.rows.append(row)
        if reply:
            template.threads.add(core)
        else:
            template.originals.append(core)
    return templates


def _shared_words(templates: Iterable[_Template]) -> Iterator[SubjectPattern]:
    """Each template, and all the words in common among those that share a few."""
    sharing: dict[tuple[str, ...], list[_Template]] = defaultdict(list)
    for template in templates:
        for anchor in _anchors([casefold(each) for each in template.tokens if not each.isspace()]):
            sharing[anchor].append(template)
    seen: set[tuple[int, ...]] = set()
    for (place, *phrase), members in sharing.items():
        rows = [row for each in members for row in each.rows]
        if len(rows) < THRESHOLD or (sharers := (place == "inside", *rows)) in seen:
            continue
        seen.add(sharers)
        threads = set[str]().union(*(each.threads for each in members))
        originals = [each for member in members for each in member.originals]
        if len(threads.difference(originals)) + len(originals) < 2:
            continue  # One conversation makes no template.
        text = _in_common([each.tokens for each in members], phrase if place == "inside" else [])
        # A tag is a pattern by itself, and says nothing for the words beside it.
        if words := _content_words(_TAG.sub("", text)):
            is_label = text.partition("*")[0].rstrip().endswith((":", "："))
            is_loose = words < 2 and len(members) > 1 and not is_label
            feature = Feature.PHRASE if is_loose else Feature.TEMPLATE
            yield SubjectPattern("*" + text.removeprefix("*") if threads else text, rows, feature)


def _anchors(words: list[str]) -> Iterator[tuple[str, ...]]:
    yield ("whole", *words)
    for size in range(1, min(len(words), _EDGE_WORDS) + 1):
        yield ("start", *words[:size])
        yield ("end", *words[-size:])
    if len(words) > 2:
        yield ("both", words[0], words[-1])
    yield from dict.fromkeys(("inside", *words[at : at + 2]) for at in range(1, len(words) - 2))


def _content_words(pattern: str) -> int:
    words = set(_WORD.findall(casefold(pattern))) - _FILLER
    return len(words) + bool(_UNSPACED_SCRIPT.search(pattern))


def _in_common(subjects: Sequence[list[str]], phrase: list[str]) -> str:
    """The words that all `subjects` have at either end and from `phrase` on, with slots between."""
    if not phrase:
        return _common_ends(subjects)
    cuts = [(tokens, _position(phrase, tokens)) for tokens in subjects]
    before = _common_ends([tokens[:cut] for tokens, cut in cuts])
    after = _common_ends([tokens[cut:] for tokens, cut in cuts])
    return _ADJACENT_SLOTS.sub("*", before + after)


def _position(phrase: list[str], tokens: list[str]) -> int:
    """Where `phrase` starts, after the first word."""
    places = [at for at, token in enumerate(tokens) if not token.isspace()][1:]
    words = [casefold(tokens[at]) for at in places]
    return next(at for word, at in enumerate(places) if words[word : word + len(phrase)] == phrase)


def _common_ends(subjects: Sequence[list[str]]) -> str:
    head = _common_start(subjects)
    if all(len(tokens) == len(head) for tokens in subjects):
        return "".join(head)
    tail = _common_start([tokens[len(head) :][::-1] for tokens in subjects])[::-1]
    return _ADJACENT_SLOTS.sub("*", "".join([*head, "*", *tail]))


def _common_start(subjects: Sequence[list[str]]) -> list[str]:
    common = []
    for first, *others in zip(*subjects, strict=False):
        if any(word != first and casefold(word) != casefold(first) for word in others):
            break
        common.append(first)
    return common
