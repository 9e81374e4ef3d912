"""The `provisos` task: ask which reasons for a correction make an exception, in any language.

The model only points at the words. They are checked, and the learner does the rest.
"""

from collections.abc import Iterable, Sequence
from functools import partial

from msgspec import UNSET, Struct, UnsetType

from prefpolicy.learn.candidate import Candidate
from prefpolicy.learn.matches.provisos import provisos_in
from prefpolicy.learn.matches.reasons import reasons_of
from prefpolicy.llm.cache import Cache, key_of
from prefpolicy.llm.protocol import Request, read_as
from prefpolicy.llm.study.adviser import Adviser
from prefpolicy.llm.study.request import make_request
from prefpolicy.policy.mail_text import as_shown
from prefpolicy.policy.rule import MAX_TEXT
from prefpolicy.text.safe import plural
from prefpolicy.text.secrets import redact

#: How many of a rule's latest reasons are read, and how many reasons one request holds.
_PER_RULE, _PER_REQUEST = 8, 40
_INSTRUCTIONS = """
REASONS are what a person said as they ignored a message, changed its priority, or refused or \
edited an AI agent's action. List those that have a proviso: a case in which the person wants \
such items treated otherwise ("tell me if a customer is affected", "fine once legal has signed"). \
A reason that only says why ("it is automated", "too much", "I read these elsewhere") has none. \
`quote` is the words that give the case, copied exactly from reason `n`.
"""


class _Quote(Struct):
    n: int = 0
    quote: str = ""


class _ProvisosAnswer(Struct):
    #: `{}` is no opinion, and an empty list says that no reason has a proviso.
    provisos: list[_Quote] | UnsetType = UNSET


def reasons_to_read(candidates: Iterable[Candidate]) -> list[str]:
    """The reasons behind rules about mail or calls."""
    rules = (each for each in candidates if each.rule.match and each.status != "watching")
    reasons = (
        as_shown(reason, MAX_TEXT)
        for each in rules
        for reason in reasons_of([item for item in each.support if item.text][-_PER_RULE:])
    )
    return list(dict.fromkeys(reasons))


def read_provisos(reasons: Sequence[str], adviser: Adviser, cache: Cache) -> dict[str, str]:
    """The quote, or "" for none, of each reason in which the model and the English words disagree.

    The cache gets where each quote stands in its reason, and none of its words.
    """
    keys = {key_of("proviso", each): each for each in reasons}
    places = cache.get(keys)
    if unread := [key for key in keys if key not in places][:_PER_REQUEST]:
        sent = [keys[key] for key in unread]
        answer = adviser.ask(
            _request(sent),
            plural(len(sent), "reason"),
            partial(read_as, _ProvisosAnswer),
            keep=False,
        )
        if answer:
            read = {key: _place(answer, n, keys[key]) for n, key in enumerate(unread, 1)}
            cache.put(read)
            places |= read
    quotes = {keys[key]: keys[key][slice(*place)] for key, place in places.items() if place}
    return {text: q for text, q in quotes.items() if bool(q) != bool(provisos_in(text, {}))}


def _place(answer: _ProvisosAnswer, n: int, reason: str) -> tuple[int, ...]:
    """The quote's start and end. Nothing if the model gave no opinion, or misquoted."""
    if answer.provisos is UNSET:
        return ()
    quote = next((each.quote.strip() for each in answer.provisos if each.n == n), "")
    start = reason.find(quote)
    return (start, start + len(quote)) if start >= 0 else ()


def _request(reasons: Sequence[str]) -> Request:
    return make_request(
        "provisos",
        _INSTRUCTIONS,
        '{"provisos": [{"n": 1, "quote": "..."}]}',
        _ProvisosAnswer,
        reasons=[{"n": n, "text": redact(reason)} for n, reason in enumerate(reasons, 1)],
    )
