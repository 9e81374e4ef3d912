"""Tell a lasting correction from the rest of what people type to an agent."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from pathlib import Path

from prefpolicy.language.chat.features import features, plain
from prefpolicy.language.chat.injected import unrendered_lines, without_spans
from prefpolicy.language.chat.outright import states_preference
from prefpolicy.language.chat.prose import Sentence, paragraphs
from prefpolicy.language.chat.substance import says_something

#: A logistic regression over `features`, written by `benchmarks/chat.py --train`.
WEIGHTS = Path(__file__).with_name("weights.json")
#: The log-odds that a sentence needs. Above even, as most chat holds no correction.
BAR = 0.3
#: A message with more sentences than this is a brief for one task, whose terms look like rules,
BRIEF = 4
#: so each of its sentences needs these log-odds.
BAR_IN_BRIEF = 2.0
#: A day or an amount counts against a sentence, yet plain orders name them too ("never deploy on a
#: Friday"). One with these cues gets this much more.
ALLOWANCE = 0.8
_PLAIN_ORDER = frozenset(["^always", "^no things in general", "instead"])

_ONE_OFF = re.compile(
    r"\b(?:(?:just|only) (?:for )?(?:this (?:once|time|one)|today)|for now|this time only"
    r"|for this \w+ only)\b",
    re.I,
)
_LEANS_BACK = re.compile(
    r"(?:\S+ ){0,3}?(?:(?:it|them|those|do so|the same)\b(?! (?:when|if|an?)\b)"
    r"|that(?:\W*$|'s| (?:is|goes|way|in|by|for|from|again|every)\b))"
)
_CARRIES_ON = re.compile(r"(?:keep|leave|cut|drop|avoid) (?:it|them)\b|.* instead\W*$")
_BAN = re.compile(r"(?:don't|do not|never|stop|no|not|avoid)\b")
_ALTERNATIVE = re.compile(r"(?:we )?(?:use|prefer)(?: \S+){1,3}$")
_FIRST_PERSON = re.compile(r"\b(?:i|my)\b", re.I)
_GRIEVANCE = re.compile(r"why |you (?:keep|always)\b|.*\bagain\W*$")


def strip_injected(text: str) -> str:
    """`text` without what an agent injected or we rendered, neither of which is evidence."""
    return "\n".join(unrendered_lines(without_spans(text))).strip()


def corrections_in(message: str, weights: Mapping[str, float] | None = None) -> list[str]:
    """The lasting corrections and preferences in a chat message, in the person's words."""
    found = list(paragraphs(strip_injected(message)))
    bar = BAR_IN_BRIEF if sum(map(len, found)) > BRIEF else BAR
    corrections = (
        text for paragraph in found for text in _corrections(paragraph, bar, weights or _weights())
    )
    return list(dict.fromkeys(filter(says_something, corrections)))


def own_words(text: str) -> str:
    """A recorded correction without what was injected into it or pasted beside it."""
    text = strip_injected(text)
    if "\n" not in text:
        return text
    typed = [sentence.text for paragraph in paragraphs(text) for sentence in paragraph]
    return " ".join((len(typed) > BRIEF and corrections_in(text)) or typed) or text


def is_outright(text: str) -> bool:
    """Whether `text` states a lasting preference in the first person."""
    found = paragraphs(strip_injected(text)) if _FIRST_PERSON.search(text) else ()
    return any(states_preference(each.own) for paragraph in found for each in paragraph)


def _corrections(
    paragraph: list[Sentence], bar: float, weights: Mapping[str, float]
) -> Iterator[str]:
    """Each lasting sentence, joined to the neighbour without which it would make no sense."""
    runs: list[list[int]] = []
    for index, sentence in enumerate(paragraph):
        if _is_lasting(sentence.own, bar, weights):
            text = plain(sentence.own)
            start = index - bool(index and _LEANS_BACK.match(text))
            following = "".join(plain(each.own) for each in paragraph[index + 1 : index + 2])
            stop = index + 1 + _runs_on(text, following)
            if runs and start < runs[-1][1]:
                runs[-1][1] = stop
            else:
                runs.append([start, stop])
    for start, stop in runs:
        if not any(_ONE_OFF.match(each.own) for each in paragraph[stop : stop + 1]):
            yield " ".join(each.text for each in paragraph[start:stop])


def _runs_on(text: str, following: str) -> bool:
    """Whether it is the next sentence that says what to do."""
    offers = _BAN.match(text) and _ALTERNATIVE.match(following)
    return bool(offers or _GRIEVANCE.match(text) or _CARRIES_ON.match(following))


def _is_lasting(sentence: str, bar: float, weights: Mapping[str, float]) -> bool:
    found = _features(sentence)
    odds = sum(weights.get(feature, 0.0) for feature in found)
    if not _PLAIN_ORDER.isdisjoint(found) and "word ?" not in found:
        odds += ALLOWANCE
    return odds > bar or states_preference(sentence)


@lru_cache(maxsize=4096)
def _features(sentence: str) -> tuple[str, ...]:
    # Sorted, as a sum of floats depends on their order.
    return tuple(sorted(features(sentence)))


@cache
def _weights() -> dict[str, float]:
    weights: dict[str, float] = json.loads(WEIGHTS.read_text(encoding="utf-8"))
    return weights
