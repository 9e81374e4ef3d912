"""Find the provisos in people's reasons, and keep them in a rule's text."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from prefpolicy.policy.mail_text import as_shown
from prefpolicy.policy.match import BOUNDS, Match
from prefpolicy.policy.proviso import EXCEPTION, provisos_of, quotes_in, with_quotes
from prefpolicy.policy.rule import MAX_TEXT, Rule
from prefpolicy.policy.stems import stems_in
from prefpolicy.text.safe import shorten
from prefpolicy.text.secrets import REDACTED

#: A rule that is written anew leaves this many characters for a proviso.
ROOM = 90
#: How much of a reason is read.
MAX_REASON = 2000
#: A shortened proviso keeps this many of the words before it, such as "show me these".
_LEAD_WORDS = 4
_SENTENCE_END = re.compile(r"[.!?;](?:\s|$)|[。！？]")


class Proviso(NamedTuple):
    """A sentence of a reason. All of it is quoted, since "only if ..." needs its verb."""

    #: The words before the exception, the exception, and the part of that which says when.
    lead: str
    words: str
    clause: str

    @property
    def whole(self) -> str:
        return self.brief if REDACTED in self.lead else self.lead + self.words

    @property
    def brief(self) -> str:
        last = self.lead.rpartition(REDACTED)[2].split(" ")[-_LEAD_WORDS - 1 :]
        lead = " ".join(last)
        return f"{'' if lead == self.lead else '…'}{lead}{self.words}"


def provisos_in(reason: str, known: Collection[str] = ()) -> list[Proviso]:
    """English ones are found by their words. `known` are quotes of others, as a model gives."""
    reason = as_shown(reason, MAX_REASON)
    places = [(*found.span(), found["clause"]) for found in EXCEPTION.finditer(reason)]
    for quote in () if places else sorted(each for each in known if each in reason):
        start = reason.index(quote)
        end = _SENTENCE_END.search(reason, start + len(quote) - 1)
        places.append((start, end.start() if end else len(reason), quote))
    return [
        Proviso(_SENTENCE_END.split(reason[:start])[-1], reason[start:end], clause)
        for start, end, clause in places
    ]


def is_tested(proviso: Proviso, match: Match) -> bool:
    """Whether `match` tests all that the proviso says.

    "Unless it names a deadline" says more than that the subject has the word "deadline".
    """
    bounds = [each for each in match.where if each.test in BOUNDS]
    if not match.unless and not bounds:
        return False
    tested = stems_in(" ".join([*(str(each.as_dict()) for each in match.unless), str(bounds)]))
    words = stems_in(proviso.clause.replace(",", ""))
    # Stemming keeps "fails" from "failure", so one stem need only start the other.
    others = [w for w in words if len(w) > 1 and not any(_is_form_of(w, each) for each in tested)]
    # A bound comes with a word such as "under".
    names_a_bound = any(str(each.value) in words for each in bounds)
    return len(others) <= names_a_bound and len(others) < len(words)


def _is_form_of(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return short == long or (len(short) > 3 and short.isalpha() and long.startswith(short))


def unsaid(rule: Rule, provisos: Iterable[Proviso]) -> Iterator[Proviso]:
    """Those that neither the rule nor an earlier one of them says."""
    said = [set(stems_in(each)) for each in provisos_of(rule)]
    for proviso in dict.fromkeys(provisos):
        own = set(stems_in(proviso.clause))
        if not any(own <= each for each in said) and not is_tested(proviso, rule.match):
            said.append(own)
            yield proviso


def with_provisos(rule: Rule, provisos: Sequence[Proviso]) -> Rule:
    """`rule`, quoting as many of them as fit. The first is cut short if it must be."""
    if not (new := list(unsaid(rule, provisos)) if provisos else []):
        return rule
    quotes = quotes_in(rule.text)
    text = with_quotes(rule.text, [*quotes, *(each.whole for each in new)])
    if len(text) <= MAX_TEXT:
        return replace(rule, text=text)
    for proviso in new:
        if len(with_quotes(rule.text, [*quotes, proviso.brief])) <= MAX_TEXT:
            quotes.append(proviso.brief)
    room = max(MAX_TEXT - len(with_quotes(rule.text, [""])), ROOM // 2)
    return replace(rule, text=with_quotes(rule.text, quotes or [shorten(new[0].brief, room)]))


def quoted_by(rule: Rule) -> list[Proviso]:
    return [each for quote in quotes_in(rule.text) for each in provisos_in(quote, [quote])]


def without_quotes(rule: Rule) -> Rule:
    return replace(rule, text=with_quotes(rule.text, ()))
