"""Rules to keep what a person has praised in one kind of work."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from prefpolicy.learn.candidate import Candidate, scope_of
from prefpolicy.learn.threshold import Exceptions, judge
from prefpolicy.policy.match import casefold
from prefpolicy.policy.rule import Rule, make_id
from prefpolicy.store.item import Item, count_units, oldest_first
from prefpolicy.text.safe import one_line, shorten
from prefpolicy.text.secrets import REDACTED
from prefpolicy.words.chat.praise import praised_in
from prefpolicy.words.tokens import stems_of


def mine_praise(praise: Sequence[Item], complaints: Sequence[Item]) -> Iterator[Candidate]:
    """All items are about one kind of work. A complaint about the same thing is an exception."""
    groups: dict[frozenset[str], list[Item]] = defaultdict(list)
    for item in praise:
        if stems := frozenset(stems_of(praised_in(item.text)) - stems_of(item.kind)):
            groups[stems].append(item)
    # "Voice" is short for "character voice", unless another kind of voice is praised too.
    for stems in list(groups):
        if len(fuller := [each for each in groups if stems < each]) == 1:
            groups[fuller[0]] = oldest_first(groups[fuller[0]] + groups.pop(stems))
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
