"""What a sentence is about, and which of those things it asks for or turns down."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby, takewhile
from typing import NamedTuple

from prefpolicy.language import lexicon
from prefpolicy.language.names import find_names
from prefpolicy.language.words import BREAK, UNSPACED, same_term, split_words, term

WANTED, UNCLEAR, REFUSED = 1, 0, -1
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")
_GRAMMAR = lexicon.EMPTY | lexicon.REFUSALS | lexicon.VERDICTS | lexicon.LIMITS
# A report of what went wrong names the unwanted thing without refusing it, or the reverse.
_COMPLAINT = re.compile(
    r"^(?:\w+ )?(?:why|where|you (?!should|must|need|can|may|have to|will|do not|are to|always))"
    r"|\b(?:again|too|(?:has|have|there is|there are) no)\b"
)


class Word(NamedTuple):
    spelling: str
    term: str
    stance: int


class Refusal(NamedTuple):
    """The terms that one clause turns down, and the word that limits the refusal, if any."""

    terms: tuple[str, ...]
    limit: str


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    #: Every word, and the breaks between clauses.
    tokens: tuple[str, ...]
    #: The words that carry content, in order.
    words: tuple[Word, ...]
    #: Those of them that come before any exception.
    gist: tuple[Word, ...]
    refusals: tuple[Refusal, ...]
    #: Addresses, numbers, people and so on, by kind.
    names: Mapping[str, tuple[str, ...]]

    def mentions(self, wanted: str, stance: int | None = None) -> bool:
        return any(
            same_term(word.term, wanted) and stance in (None, word.stance) for word in self.words
        )


def read_sentence(text: str) -> Sentence:
    tokens = split_words(text)
    words: list[Word] = []
    refusals = []
    for is_break, run in groupby(tokens, key=BREAK.__eq__):
        if not is_break:
            clause = list(run)
            found = list(_content(clause))
            words += found
            refused = [word for word in found if word.stance == REFUSED]
            if refused:
                limit = next((token for token in clause if token in lexicon.LIMITS), "")
                refusals.append(Refusal(tuple(word.term for word in refused), limit))
    names = find_names(text, tokens)
    return Sentence(text, tuple(tokens), tuple(words), _gist(tokens, words), tuple(refusals), names)


def _gist(tokens: list[str], words: list[Word]) -> tuple[Word, ...]:
    rule = set(takewhile("except".__ne__, tokens))
    if "except" not in tokens:
        return tuple(words)
    return tuple(takewhile(lambda word: word.spelling in rule, words)) or tuple(words)


def _content(clause: list[str]) -> Iterator[Word]:
    for token, stance in zip(clause, _stances(clause), strict=True):
        if _IS_UNSPACED.match(token):
            for fragment in lexicon.REFUSING_FRAGMENTS:
                token = token.replace(fragment, "")
            pairs = [token[at : at + 2] for at in range(len(token) - 1)]
            yield from (Word(pair, pair, stance) for pair in pairs)
        elif token not in _GRAMMAR:
            yield Word(token, term(token), stance)


def _stances(clause: list[str]) -> list[int]:
    """Whether the clause asks for each of its words, or turns it down."""
    line = " ".join(clause)
    if _refuses_all(clause, line):
        return [REFUSED] * len(clause)
    stances, stance, refusing = [], WANTED, False
    for at, token in enumerate(clause):
        if token in lexicon.REFUSALS:
            stance, refusing = (stance if refusing and token != "stop" else -stance), True
        stances.append(stance)
        if token in lexicon.REMOVALS and (at < 2 or refusing):
            stance = -stance
        elif token == "without" or (refusing and token in ("until", "unless", "except")):
            stance = -stance
    is_order = clause[0] in lexicon.REFUSALS
    return [UNCLEAR] * len(clause) if not is_order and _COMPLAINT.search(line) else stances


def _refuses_all(clause: list[str], line: str) -> bool:
    if clause[-1] in ("nicht", "niet") or not lexicon.VERDICTS.isdisjoint(clause):
        return True
    return not line.isascii() and any(part in line for part in lexicon.REFUSING_FRAGMENTS)
