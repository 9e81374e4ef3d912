"""Find the provisos in people's reasons, and keep them in a rule's text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from prefpolicy.policy.mail_text import as_shown
from prefpolicy.policy.proviso import EXCEPTION, is_tested, provisos_of, quotes_in, with_quotes
from prefpolicy.policy.rule import MAX_TEXT, Rule
from prefpolicy.policy.stems import stems_in
from prefpolicy.text.safe import shorten
from prefpolicy.text.secrets import REDACTED
from prefpolicy.text.sentences import parts_of

#: A rule that is written anew leaves this many characters for a proviso.
ROOM = 90
#: How much of a reason is read.
MAX_REASON = 2000
#: A shortened proviso keeps this many of the words before it, such as "show me these".
_LEAD_WORDS = 4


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


def provisos_in(reason: str, read: Mapping[str, str]) -> list[Proviso]:
    """English ones are found by their words, unless a model has found none in that reason.

    `read` gives the quote of the proviso in each text that was read, or "" if it has none.
    """
    reason = as_shown(reason, MAX_REASON)
    if read.get(reason) == "":
        return []
    parts = parts_of(reason)
    found = filter(None, map(EXCEPTION.search, parts))
    quotes = sorted({q for each in read.values() if each in reason for q in parts_of(each)[:1]})
    return [Proviso(each.string[: each.start()], each[0], each["clause"]) for each in found] or [
        Proviso(part[:start], part[start:], quote)
        for quote in quotes
        for part in parts
        if (start := part.find(quote)) >= 0
    ]


def unsaid(rule: Rule, provisos: Iterable[Proviso]) -> Iterator[Proviso]:
    """Those that neither the rule nor an earlier one of them says."""
    said = [set(stems_in(each)) for each in provisos_of(rule)]
    for proviso in dict.fromkeys(provisos):
        own = set(stems_in(proviso.clause))
        if not any(own <= each for each in said) and not is_tested(proviso.clause, rule.match):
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
    return [each for quote in quotes_in(rule.text) for each in provisos_in(quote, {quote: quote})]


def without_quotes(rule: Rule) -> Rule:
    return replace(rule, text=with_quotes(rule.text, ()))
