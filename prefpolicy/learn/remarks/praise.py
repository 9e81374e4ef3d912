"""Recognise praise, and make rules to keep what a person has praised in one kind of work."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from prefpolicy.learn.candidate import Candidate, scope_of
from prefpolicy.learn.remarks.advice import COMPLAINTS, DENIED_FAULT, PADDING
from prefpolicy.learn.threshold import Exceptions, judge
from prefpolicy.policy.match import casefold
from prefpolicy.policy.rule import Rule, make_id
from prefpolicy.store.item import Item, count_units
from prefpolicy.text.safe import one_line, shorten
from prefpolicy.text.secrets import REDACTED
from prefpolicy.words.lexicon import word_set
from prefpolicy.words.tokens import stems_of

_PRAISE = (
    r"\b(?:perfect\w*|great|good|excellent|love[ds]?|lovely|nice(?:ly)?|brilliant|awesome|amazing"
    r"|wonderful|fantastic|beautiful\w*|superb|spot on|nailed|well (?:done|written|put)|thanks?|thx"
    r"|just right|exactly|lgtm|liked? (?:it|this|that|the)|i liked?|(?:much|way|that's) better|fine"
    r"|helpful|works|ship it|approved|thumbs up|ideal|solid(?! (?:wall|block))|clear and"
    r"|right length|no notes|positive"
    r"|super(?=\W*$|[,.!]| (?:clear|useful))"
    r"|perfekt|danke|parfait|merci|perfecto|gracias|genial|ótimo|obrigad\w|отлично|спасибо)\b"
    r"|^\+1|[👍❤🎉👏]|完璧|ありがとう|很好"
)
_GOOD = r"(?:great|good|nice|perfect|excellent|lovely|brilliant|wonderful|beautiful|spot on)"
_QUALITY = r"((?:(?!(?:in|here|and|of|on|is|you|so|a|again|too|as|for|with)\b)[\w'’-]+\b ?){1,3})"
_PRAISED = (
    rf"(?:\b(?:love|like|enjoy)e?d? (?:this|that|these|the|your)|^{_GOOD}) {_QUALITY}"
    rf"|^(?:this|that|the|your) {_QUALITY}(?:is|was|are|were) (?:\w+ )?{_GOOD}"
)
_WHOLE = PADDING | word_set(
    "work job stuff version result output idea catch find thing way much lot thank piece enough"
)
_RESERVATION = (
    r"\b(?:but|though|however|except|too|not|never|no|less|more|fewer"
    r"|stop|avoid|should|needs?|please"
    r"|next time|would be|without|instead|use|add|make|drop|cut)\b|n't\b|\bdont\b"
)


def is_praise(text: str) -> bool:
    """Whether `text` approves of the work and asks for no change."""
    rest, denials = re.subn(DENIED_FAULT, "", text.casefold().replace("’", "'"))
    complains = any(re.search(each, rest) for each in (_RESERVATION, *COMPLAINTS.values()))
    return bool(denials or re.search(_PRAISE, rest)) and not complains


def praised_in(text: str) -> str:
    """The quality that praise names, such as "character voice"; empty for "great work"."""
    found = re.search(_PRAISED, text.casefold())
    words = (found[1] or found[2]).split() if found else []
    return "" if _WHOLE.issuperset(words) else " ".join(words)


def mine_praise(praise: Sequence[Item], complaints: Sequence[Item]) -> Iterator[Candidate]:
    """All items are about one kind of work. A complaint about the same thing is an exception."""
    groups: dict[frozenset[str], list[Item]] = defaultdict(list)
    for item in praise:
        if stems := frozenset(stems_of(praised_in(item.text)) - stems_of(item.kind)):
            groups[stems].append(item)
    for stems, items in groups.items():
        if count_units(items) > 1:
            against = (item for item in complaints if stems <= stems_of(item.text))
            yield judge(_rule(stems, items), items, Exceptions(against))


def _rule(stems: frozenset[str], items: Sequence[Item]) -> Rule:
    kind, what = items[0].kind, shorten(praised_in(items[0].text), 50)
    where = f" in {shorten(kind, 40)} tasks" if kind else ""
    samples = (item.context for item in items if REDACTED not in item.context)
    sample = shorten(re.sub(r'["“”]', "'", one_line(next(filter(str.strip, samples), ""))), 140)
    praised = f'praised this: "{sample}"' if sample else "has praised it."
    return Rule(
        id=make_id(f"keep {what} {kind}", "praise", sorted(stems), casefold(kind)),
        text=f"Keep the {what}{where} — the user {praised}",
        scope=scope_of(items),
        basis="feedback",
        topics=(kind,) if kind else (),
    )
