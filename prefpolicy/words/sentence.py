"""Read a sentence: its content words, which it asks for or turns down, and what it names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, groupby, pairwise
from typing import NamedTuple

from prefpolicy.words import lexicon
from prefpolicy.words.tokens import BREAK, UNSPACED, identity, normalized, term, tokenize

WANTED, UNCLEAR, REFUSED = 1, 0, -1
#: A row of opposites in the lexicon, and a position in that row.
Side = tuple[int, int]

#: Applied in order to the lower-case text, so that most ways to say no become "not" or "banned".
_REWRITES = [
    (r"\b(?:can'?t|cannot|won'?t)\b", "can not"),
    (r"\b(do|does|did|should|must|is|are|would|has|have)n'?t\b", r"\1 not"),
    (r"n't\b", " not"),
    (r"'(?:s|re|ve|ll|d|m)\b", ""),
    (r"\b(?:instead of|rather than|in place of|as opposed to)\b", ", not"),
    (r"\b(?:prefer|favou?r|choose|pick)s? ([^,;]{1,60}?) over ", r"\1, not "),
    (r"\bprefers? (?!to )(\S+(?: \S+)?) to (?!be |have |stay )(?=\S+(?: \S+)?$)", r"\1, not "),
    (r"\b(?:replace|swap|switch from) ([^,;]{1,60}?) (?:with|for|by|to) ", r"not \1, "),
    (r"\b(?:leave|keep|turn|switch) (?!on )([^,;]{1,60}?) (?:out|off)\b(?: of)?", r"not \1"),
    (r"\b(?:turn off|switch off|leave out|get rid of|(?:tired|sick) of|non-)", "not "),
    (r"^(?:way |far )?too (?:many|much) ", "not "),
    (
        r"\b(?:not allowed|not permitted|off.limits|be (?:skipped|ignored|avoided))\b",
        "banned",
    ),
    (
        r"\b(?:is|are) (?:\w+ )?(?:too|bad|wrong|annoying|ugly|noise|off|disabled)\b",
        "banned",
    ),
    (r"\b(?:(\w+)-free|free of)\b", r"is not \1"),
    (r"\b(?:limit|cap|restrict) ([^,;]{1,60}?) (?:to|at) (?=\W?\d)", r"\1 at most "),
    (r"\b(?:no|not|never) (?:exceed|more than)\b", "at most"),
    (r"\b(?:no|not) (?:less|fewer) than\b", "at least"),
    (r"\b(?:no|not) (?:need (?:to|for)|needed|necessary)\b", "unneeded"),
    (r"^(?:no|nope|rejected|denied|wrong|stop)\s*[,:;.!—–-]+ ", ""),
    (r"(?<=\d),(?=\d{3}\b)|(?<=\d)[.:]00\b", ""),
    (r"(?<![\w.+-])(\d+)([a-z]{1,4})\b(?!@)", r"\1 \2"),
]
#: "You did X" and "why did you do X" ask for the reverse of X.
_REPROACH = r"(?:\w+ )?(?:why (?:did|do|are|would) you|you (?:\w+ )?(?:\w+[^e]ed|did|keep)\b)"
#: Other reports of what went wrong do not say which of their words is to blame.
_COMPLAINT = (
    r"^(?:\w+ )?(?:why|where|you (?!should|must|need|can|may|have to|will|do not|are to|always))"
    r"|\b(?:again|too|(?:has|have|there is|there are) no)\b|^(?:this|that) \w+ is (?!on |in )"
)

#: The kinds of name that have a shape. Each takes its matches out before the next one looks.
_NAME_SHAPES = {
    "address": r"(?a)(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)*",
    "channel": r"(?<![\w&])[#@][^\W\d][\w-]*",
    "path": r"(?ai)(?<![\w./~-])(?:[\w.~-]*(?:/[\w.*-]+)+/?|[\w.-]+/|[\w-]*(?:\.[a-z]\w+)+)",
    "symbol": r"[$€£¥₹]|(?<!\S)[^\w\s\"'`.,:!?&()—–-]{1,3}(?![^\s.,])",
    "code": r"(?ai)(?<![\w-])(?:--[a-z][\w-]+|[a-z]+(?:_\w+|[a-z-]*\d[\w-]*))",
}
_QUOTED = r"""["`]([^"`]{1,60})["`]|(?<!\w)'([^']{1,40})'(?!\w)"""
_CAPITALISED = (
    r"(?<=[\w,] )[A-ZÀ-ÞА-Я][^\W\dA-Z_]\w*|\b[A-Z][a-z]+(?='s\b)|\b[A-Z][a-z]+[A-Z]\w+"
    r"|^[A-Z][a-z]+(?= (?:is|has|gets|handles|owns|wants|prefers)\b)"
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
_LIMITS = lexicon.CONDITIONS | lexicon.LIMITS
_GRAMMAR = lexicon.EMPTY | lexicon.REFUSALS | lexicon.TRAILING_REFUSALS | _LIMITS
_TOPICS = set(map(term, lexicon.TOPICS))
_REMOVALS = set(map(term, lexicon.REMOVALS))
_ENGLISH = lexicon.ENGLISH | lexicon.ENGLISH_REFUSALS | _LIMITS | _ROLES.keys()
_ENGLISH_TERMS = set(map(term, chain(lexicon.VERBS, lexicon.REMOVALS, *lexicon.SYNONYMS)))
_NOUNS = _TOPICS.union(map(term, lexicon.CRAFT))
_ENGLISH_ENDING = r"\w\w(?:[^aiou]s|ing|ed|ly|tion|ity|ate)$"
_FOREIGN = (lexicon.FOREIGN | lexicon.REFUSALS) - lexicon.ENGLISH_REFUSALS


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


class RefusedTerms(NamedTuple):
    """The terms that one clause turns down, and any word that limits this, such as "until"."""

    terms: tuple[str, ...]
    limit: str


@dataclass(frozen=True, eq=False)
class Sentence:
    text: str
    #: See `tokens.identity`.
    identity: str
    #: Every word, and the breaks between clauses.
    tokens: tuple[str, ...]
    #: The words that carry content, in order.
    words: tuple[Word, ...]
    refusals: tuple[RefusedTerms, ...]

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(word.term for word in self.words)

    @property
    def stances(self) -> list[tuple[str, int]]:
        """Each word's term, with whether it is asked for or turned down."""
        return [(word.term, word.stance) for word in self.words]

    @cached_property
    def names(self) -> dict[str, tuple[str, ...]]:
        """The addresses, numbers, people and so on, by kind. Embeddings barely tell them apart."""
        rest = normalized(self.text)
        found = {"quotation": [double or single for double, single in re.findall(_QUOTED, rest)]}
        for kind, shape in _NAME_SHAPES.items():
            found[kind] = [name.rstrip("./") for name in re.findall(shape, rest)]
            rest = re.sub(shape, " ", rest) if found[kind] else rest
        found["number"] = [token for token in self.tokens if token[0].isdigit()]
        singulars = (token.removesuffix("s") for token in self.tokens)
        found["day"] = [word for word in singulars if word in lexicon.CALENDAR]
        found["name"] = [
            name
            for name in map(str.lower, re.findall(_CAPITALISED, re.sub(_QUOTED, " ", rest)))
            if name not in _GRAMMAR and name.removesuffix("s") not in lexicon.CALENDAR
        ]
        return {kind: tuple(map(str.lower, names)) for kind, names in found.items() if names}

    @cached_property
    def is_english(self) -> bool:
        """Whether enough of its words are known to be English, so that the guards can read it."""
        words = [token for token in self.tokens if token[0].isalpha()]
        english = sum(map(_sign_of_english, words))
        foreign = sum(word in _FOREIGN or not word.isascii() for word in words)
        return english >= len(words) / 5 and english >= 2 * foreign

    def mentions(self, wanted: str, stance: int | None = None) -> bool:
        return wanted in self.terms if stance is None else (wanted, stance) in self.stances

    def words_not_in(self, other: "Sentence") -> list[Word]:
        return [word for word in self.words if not other.mentions(word.term)]


@lru_cache(maxsize=16384)
def read_sentence(text: str) -> Sentence:
    plain = normalized(text).lower()
    for pattern, replacement in _REWRITES:
        plain = re.sub(pattern, replacement, plain)
    # What apostrophes are left join two words, as in the French "l'anglais".
    tokens = [lexicon.NUMBERS.get(token, token) for token in tokenize(plain.replace("'", " "))]
    words: list[Word] = []
    bans = []
    for clause in (list(run) for is_break, run in groupby(tokens, BREAK.__eq__) if not is_break):
        found = list(_content_words(clause))
        words += found
        if refused := tuple(word.term for word in found if word.stance == REFUSED):
            bans.append(RefusedTerms(refused, next(filter(_LIMITS.__contains__, clause), "")))
    return Sentence(text, identity(text), tuple(tokens), tuple(words), tuple(bans))


def narrows(remark: str, rule: str) -> bool:
    """Whether the remark only adds to the rule, as "never push to main" does to "never push"."""
    said, asked = read_sentence(remark), read_sentence(rule)
    starts_alike = len(asked.words) > 1 and said.stances[: len(asked.words)] == asked.stances
    return starts_alike and said.is_english and asked.is_english


def _sign_of_english(word: str) -> float:
    """A word counts half if other languages may have it too: "do", "commit", or just an ending."""
    is_known = word in _ENGLISH or term(word) in _ENGLISH_TERMS or term(word) in _ALTERNATIVES
    if is_known and len(word) > 2 and term(word) not in _TOPICS:
        return 1.0
    return 0.5 * bool(is_known or term(word) in _NOUNS or re.search(_ENGLISH_ENDING, word))


def _content_words(clause: list[str]) -> Iterator[Word]:
    role = None
    for at, (token, stance) in enumerate(zip(clause, _stances(clause), strict=True)):
        if not token.isascii() and re.match(f"[{UNSPACED}]", token):
            # In a script without spaces, each two neighbouring characters stand for a word.
            for fragment in (*lexicon.REFUSING_FRAGMENTS, *lexicon.EMPTY_FRAGMENTS):
                token = token.replace(fragment, "")
            yield from (Word(one + other, one + other, stance) for one, other in pairwise(token))
        elif token in _ROLES:
            role = role or _ROLES[token]
        elif token not in _GRAMMAR or _is_keyword(clause, at):
            yield Word(token, term(token), stance, role)
            role = None


def _is_keyword(clause: list[str], at: int) -> bool:
    """Whether a function word is meant as a name here, as in "never use any"."""
    if clause[at] not in lexicon.KEYWORDS:
        return False
    before, _, after = ["", *clause, ""][at : at + 3]
    follows_a_verb = before in ("use", "using", "prefer", "avoid", "in", "not", "no", "")
    return follows_a_verb and after in ("", "in", "not")


def _stances(clause: list[str]) -> list[int]:
    """Whether the clause asks for each of its words, or turns it down."""
    line = " ".join(clause)
    if not lexicon.TRAILING_REFUSALS.isdisjoint(clause) or (
        not line.isascii() and any(part in line for part in lexicon.REFUSING_FRAGMENTS)
    ):
        return [REFUSED] * len(clause)
    stances = list(_stated_stances(clause))
    if re.match(_REPROACH, line):
        # In "you pushed without testing" the fault is what was left out, not what was done.
        least = UNCLEAR if {"without", "not", "never"}.intersection(clause) else REFUSED
        return [max(-stance, least) for stance in stances]
    opening = next((token for token in clause if token not in lexicon.EMPTY), "")
    is_ban = opening in lexicon.REFUSALS and clause[0] not in ("why", "there")
    if not is_ban and re.search(_COMPLAINT, line):
        return [UNCLEAR] * len(clause)
    subject = _subject_length(clause)
    return [UNCLEAR] * subject + stances[subject:]


def _stated_stances(clause: list[str]) -> Iterator[int]:
    """The stance on each word, which starts as wanted and flips at a refusal or a "without"."""
    stance, refusing, opening = WANTED, False, True
    for token in clause:
        if token in lexicon.REFUSALS:
            # "Never ... nothing" is one refusal, and "don't stop" is none.
            stance, refusing = (stance if refusing and token != "stop" else -stance), True
        yield stance
        removes = token == "excluding" or (opening and term(token) in _REMOVALS)
        if removes or token == "without" or (refusing and token in lexicon.CONDITIONS):
            stance = -stance
        opening = opening and token in _GRAMMAR


def _subject_length(clause: list[str]) -> int:
    """How many words stand before a "should" or an "is not". The subject is not asked for."""
    for at, (token, following) in enumerate(pairwise(clause)):
        if token in lexicon.REFUSALS:
            break
        is_demand = token in ("should", "must", "need", "needs")
        if is_demand or (token in lexicon.AUXILIARIES and following in lexicon.REFUSALS):
            # "Use tabs and do not use spaces" is two orders.
            return 0 if {"and", "but"}.intersection(clause[at - 1 : at]) else at
    return 0
