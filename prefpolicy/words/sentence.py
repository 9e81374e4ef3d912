"""What a sentence is about, and which of those things it asks for or turns down."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise, takewhile
from typing import NamedTuple

from rapidfuzz.distance import OSA

from prefpolicy.words import lexicon
from prefpolicy.words.names import find_names
from prefpolicy.words.tokens import (
    BREAK,
    UNSPACED,
    identity,
    is_english,
    normalized,
    term,
    tokenize,
)

WANTED, UNCLEAR, REFUSED = 1, 0, -1
#: A row of opposites in the lexicon, and a position in that row.
Side = tuple[int, int]

#: Applied in order before a sentence is read, so that most ways to say no become "not".
_REWRITES = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in [
        (r"\b(?:can'?t|cannot|won'?t)\b", "can not"),
        (r"n't\b", " not"),
        (r"\bi am\b", "i"),
        (r"\b(do|does|did|should|must|is|are|would|has|have)nt\b", r"\1 not"),
        (r"'(?:s|re|ve|ll|d|m)\b", ""),
        (r"\b(?:instead of|rather than|in place of|as opposed to)\b", ", not"),
        (r"\b(?:en vez de|en lugar de|au lieu de|plutôt que|invece di|em vez de)\b", ", not"),
        (r"\b(?:anstatt|statt)\b|\bвместо\b", ", not"),
        (r"\b(?:prefer|favou?r|choose|pick)s? ([^,;]{1,60}?) over ", r"\1, not "),
        (r"\bprefers? (?!to )(\S+(?: \S+)?) to (?!be |have |stay )(?=\S+(?: \S+)?$)", r"\1, not "),
        (r"\b(?:replace|swap) ([^,;]{1,60}?) (?:with|for|by) ", r"not \1, "),
        (r"\bswitch from ([^,;]{1,60}?) to ", r"not \1, "),
        (r"\b(?:leave|keep) ([^,;]{1,60}?) (?:out|off)\b(?: of)?", r"not \1"),
        (r"\b(?:turn|switch) off\b|\bleave out\b|\bget rid of\b|^zero (?=\w+s\b)", "not "),
        (r"\b(?:turn|switch) (?!on )([^,;]{1,60}?) off\b", r"not \1"),
        (r"\b(?:(?:tired|sick|steer clear) of|(?:stay|keep) away from|hold off on)\b", "not"),
        (r"\b(?:is|are|be|stays?) (?:off|disabled)\b(?!.limits)", "banned"),
        (r"\b(?:not allowed|not permitted|off.limits)\b", "banned"),
        (r"\bfree of\b", "is not"),
        (r"\b(\w+)-free\b", r"is not \1"),
        (r"\bnon-", "not "),
        (r"\b(?:limit|cap|restrict) ([^,;]{1,60}?) (?:to|at) (?=\W?\d)", r"\1 at most "),
        (r"\b(?:not|never) exceed\b", "at most"),
        (r"\b(?:no|not) (?:need (?:to|for)|needed|necessary)\b", "unneeded"),
        (r"\b(?:no|not) more than\b", "at most"),
        (r"\b(?:no|not) (?:less|fewer) than\b", "at least"),
        (r"^(?:no|nope|rejected|denied|wrong|stop)\s*[,:;.!—–-]+ ", ""),
        (r"\b(?:be|get) (skipped|ignored|omitted|excluded|avoided)\b", "banned"),
        (r"\be-mail", "email"),
        (r"(?<=\d),(?=\d{3}\b)|(?<=\d)[.:]00\b", ""),
        (r"(?<![\w.+-])(\d+)([a-z]{1,4})\b(?!@)", r"\1 \2"),
    ]
]
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")
_LIMITS = lexicon.CONDITIONS | lexicon.LIMITS
_GRAMMAR = lexicon.EMPTY | lexicon.REFUSALS | lexicon.TRAILING_REFUSALS | _LIMITS
_DISMISSALS = lexicon.REMOVALS | {"stop", "quit"}
_TOPICS = {term(word) for word in lexicon.TOPICS}
_DEMANDS = ("should", "must", "need", "needs")
_REMOVALS = {term(word) for word in lexicon.REMOVALS}
# "You did X" wants the reverse of what it says.
_REPROACH = re.compile(
    r"^(?:\w+ )?(?:why (?:did|do|are|would) you|you (?:\w+ )?(?:\w+[^e]ed|forgot|did|keep|kept)\b)"
)
_DISLIKE = re.compile(
    r"\b(?:is|are) (?:(?:way|far|much|so|just|really|very) )?"
    r"(?:too \w|(?:bad|wrong|annoying|useless|awful|terrible|ugly|distracting|harmful|noise)\b)"
    r"|^(?:way |far )?too (?:many|much) "
)
# Other reports of what went wrong do not say which of their words is to blame.
_COMPLAINT = re.compile(
    r"^(?:\w+ )?(?:why|where|you (?!should|must|need|can|may|have to|will|do not|are to|always))"
    r"|\b(?:again|too|(?:has|have|there is|there are) no)\b"
    r"|^(?:this|that|these|those) \w+ (?:is|are) (?!on |in )|^it already|\bmyself$"
)


def _sides(rows: list[list[str]]) -> dict[str, Side]:
    return {
        word: (number, side)
        for number, row in enumerate(rows)
        for side, words in enumerate(row)
        for word in words.split("/")
    }


_ROLES = _sides(lexicon.ROLES)
_ALTERNATIVES = {term(word): side for word, side in _sides(lexicon.ALTERNATIVES).items()}


class Word(NamedTuple):
    """A word that carries content."""

    spelling: str
    term: str
    #: WANTED, UNCLEAR or REFUSED.
    stance: int
    #: The preposition that governs it, such as "before" or "over", as a place in `lexicon.ROLES`.
    role: Side | None = None

    @property
    def is_topic(self) -> bool:
        return self.term in _TOPICS

    @property
    def side(self) -> Side | None:
        """Its place among words that rule each other out, such as high and low."""
        return _ALTERNATIVES.get(self.term)


class Refusal(NamedTuple):
    """The terms that one clause turns down, and the word that limits the refusal, if any."""

    terms: tuple[str, ...]
    limit: str


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    identity: str
    #: Every word, and the breaks between clauses.
    tokens: tuple[str, ...]
    #: The words that carry content, in order.
    words: tuple[Word, ...]
    refusals: tuple[Refusal, ...]
    #: Addresses, numbers, people and so on, by kind.
    names: Mapping[str, tuple[str, ...]]
    is_english: bool

    @property
    def gist(self) -> tuple[Word, ...]:
        """The words that come before any exception."""
        if "except" not in self.tokens:
            return self.words
        rule = set(takewhile("except".__ne__, self.tokens))
        return tuple(takewhile(lambda word: word.spelling in rule, self.words)) or self.words

    @property
    def stances(self) -> list[tuple[str, int]]:
        """Each word's term, with whether it is asked for or turned down."""
        return [(word.term, word.stance) for word in self.words]

    def mentions(self, wanted: str, stance: int | None = None) -> bool:
        return any(
            stance in (None, word.stance) and same_term(word.term, wanted) for word in self.words
        )

    def words_not_in(self, other: "Sentence") -> list[Word]:
        return [word for word in self.words if not other.mentions(word.term)]


@lru_cache(maxsize=4096)
def read_sentence(text: str) -> Sentence:
    tokens = _tokens(text)
    clauses = [list(run) for is_break, run in groupby(tokens, key=BREAK.__eq__) if not is_break]
    # In "X is noise, skip those" it is the last clause that says what to do with X.
    describes = len(clauses) > 1 and _dismisses_the_rest(clauses[-1])
    words: list[Word] = []
    refusals = []
    for previous, clause in pairwise([[], *clauses]):
        stances = [UNCLEAR] * len(clause) if describes else _stances(clause, previous)
        found = list(_content(clause, stances))
        words += found
        if refused := tuple(word.term for word in found if word.stance == REFUSED):
            refusals.append(Refusal(refused, next(filter(_LIMITS.__contains__, clause), "")))
    names = find_names(text, tokens)
    return Sentence(
        text, identity(text), tuple(tokens), tuple(words), tuple(refusals), names, is_english(text)
    )


def says_no_less(text: str, other: str) -> bool:
    """Whether `text` asks for and turns down all that `other` does."""
    ours, theirs = set(read_sentence(text).stances), set(read_sentence(other).stances)
    return len(theirs) > 1 and theirs <= ours


def narrows(remark: str, rule: str) -> bool:
    """Whether the remark only adds to the rule, as "never push to main" does to "never push"."""
    said, asked = read_sentence(remark).stances, read_sentence(rule).stances
    return len(asked) > 1 and said[: len(asked)] == asked


def same_term(first: str, second: str) -> bool:
    """Whether two terms are one, allowing for a clipped word, an "-er" ending or a typo."""
    if first == second:
        return True
    if first[0] != second[0] or not (first.isalpha() and second.isalpha()):
        return False
    short, long = sorted((first, second), key=len)
    if long.startswith(short):
        rest = long[len(short) :]
        is_clipped = len(short) >= 5 and len(rest) >= 3
        if is_clipped or rest.lstrip(short[-1]) == "er":
            return True
    return len(short) >= 6 and OSA.distance(first, second, score_cutoff=1) <= 1


def _tokens(text: str) -> list[str]:
    text = normalized(text)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    # What apostrophes are left join two words, as in the French "l'anglais".
    return [lexicon.NUMBERS.get(token, token) for token in tokenize(text.replace("'", " "))]


def _dismisses_the_rest(clause: list[str]) -> bool:
    """Whether the clause says nothing but "skip those", "stop it" or the like."""
    said = set(clause) - lexicon.EMPTY
    return bool(said) and said <= _DISMISSALS


def _content(clause: list[str], stances: list[int]) -> Iterator[Word]:
    role = None
    for at, (token, stance) in enumerate(zip(clause, stances, strict=True)):
        if _IS_UNSPACED.match(token):
            for fragment in (*lexicon.REFUSING_FRAGMENTS, *lexicon.EMPTY_FRAGMENTS):
                token = token.replace(fragment, "")
            pairs = [token[at : at + 2] for at in range(len(token) - 1)]
            yield from (Word(pair, pair, stance) for pair in pairs)
        elif token in _ROLES:
            role = role or _ROLES[token]
        elif token not in _GRAMMAR or _is_keyword(clause, at):
            yield Word(token, term(token), stance, role)
            role = None


def _is_keyword(clause: list[str], at: int) -> bool:
    """Whether a function word is meant as a name here, as in "never use any"."""
    before, token, after = ["", *clause, ""][at : at + 3]
    return (
        token in lexicon.KEYWORDS
        and before in ("use", "using", "prefer", "avoid", "in", "not", "no", "")
        and after in ("", "in", "not")
    )


def _stances(clause: list[str], previous: list[str]) -> list[int]:
    """Whether the clause asks for each of its words, or turns it down."""
    line = " ".join(clause)
    if _refuses_all(clause, line):
        return [REFUSED] * len(clause)
    if _REPROACH.match(line) or (clause[0] == "not" and _REPROACH.match(" ".join(previous))):
        return _reproached(clause)
    opening = next((token for token in clause if token not in lexicon.EMPTY), "")
    is_order = opening in lexicon.REFUSALS and clause[0] not in ("why", "there")
    if not is_order and _COMPLAINT.search(line):
        return [UNCLEAR] * len(clause)
    subject = _subject_length(clause)
    return [UNCLEAR] * subject + list(_as_stated(clause))[subject:]


def _reproached(clause: list[str]) -> list[int]:
    """In "you pushed without testing" the fault is what was left out, not what was done."""
    stances = [-stance for stance in _as_stated(clause)]
    if "without" in clause or "not" in clause or "never" in clause:
        return [max(stance, UNCLEAR) for stance in stances]
    return stances


def _subject_length(clause: list[str]) -> int:
    """How many words stand before a "should", an "is not" or the like."""
    for at, (token, following) in enumerate(pairwise(clause)):
        if token in lexicon.REFUSALS:
            break
        if token in _DEMANDS or (token in lexicon.AUXILIARIES and following in lexicon.REFUSALS):
            # "Use tabs and do not use spaces" is two orders.
            return 0 if {"and", "but"}.intersection(clause[at - 1 : at]) else at
    return 0


def _as_stated(clause: list[str]) -> Iterator[int]:
    """The stance on each word, which starts as wanted and flips at a refusal or a "without"."""
    stance, refusing, opening = WANTED, False, True
    for token in clause:
        if token in lexicon.REFUSALS:
            # "Never ... nothing" is one refusal in many languages; "don't stop" is none.
            stance, refusing = (stance if refusing and token != "stop" else -stance), True
        yield stance
        removes = token == "excluding" or (opening and term(token) in _REMOVALS)
        if removes or token == "without" or (refusing and token in lexicon.CONDITIONS):
            stance = -stance
        opening = opening and token in _GRAMMAR


def _refuses_all(clause: list[str], line: str) -> bool:
    if clause[-1] in ("nicht", "niet") or not lexicon.TRAILING_REFUSALS.isdisjoint(clause):
        return True
    if _DISLIKE.search(line):
        return True
    return not line.isascii() and any(part in line for part in lexicon.REFUSING_FRAGMENTS)
