"""Which rules apply to a row, and which of them wins."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from itertools import permutations, product
from typing import Any, Protocol

from prefpolicy.policy.match import Match, Matchable
from prefpolicy.policy.precedence import by_weight, select
from prefpolicy.policy.proviso import provisos_of
from prefpolicy.policy.rule import GLOBAL, Rule
from prefpolicy.store.event import Event

_REMEMBERED_SENDERS = 1 << 16
#: The conditions on where a row is from, each with its unset value.
_ORIGIN: dict[str, Any] = dict.fromkeys(("sender", "domain", "source", "kind", "tool"), "")


class ProjectRow(Matchable, Protocol):
    @property
    def project(self) -> str: ...


def _narrowness(match: Match) -> tuple[int, ...]:
    """Greater for a match that lies within another, and otherwise for the more specific field."""
    return (
        bool(match.sender),
        0 if match.sender or not match.domain else len(match.domain.split(".")),
        bool(match.subject),
        len(match.subject.replace("*", "")),
        -match.subject.count("*"),
        len(match.as_dict().get("arguments", ())) + len(match.where),
        bool(match.channel),
        bool(match.addressing),
        bool(match.tool),
        bool(match.kind),
        bool(match.source),
        len(match.unless),
    )


def _strength(rule: Rule) -> tuple[int, ...]:
    return bool(rule.action), not rule.learned, rule.scope != GLOBAL, *_narrowness(rule.match)


class Matcher:
    """Finds the rules for a row. The conditions on its origin are cached, since senders repeat."""

    def __init__(self, rules_of: Callable[[str], Sequence[Rule]]) -> None:
        """`rules_of` gives the rules that hold in a project, newest first."""
        self._rules_of = rules_of
        self._ranked = cache(self._rank)
        self._shortlist = lru_cache(_REMEMBERED_SENDERS)(self._possible)

    @classmethod
    def as_delivered(cls, rules: Sequence[Rule]) -> "Matcher":
        """For the rules that an agent reads in each project: after precedence and the cap."""
        return cls(lambda project: select(rules, project).entries)

    def applying(self, row: ProjectRow) -> list[Rule]:
        """The rules whose conditions `row` meets, the winner first."""
        possible = self._shortlist(row.project, row.sender, row.source, row.kind, row.tool)
        return [rule for rule, rest in possible if rest is None or rest.applies_to(row)]

    def _rank(self, project: str) -> list[tuple[Rule, Match | None, Match | None]]:
        """Each rule with its conditions on where a row is from, and the others."""
        rules = by_weight([rule for rule in self._rules_of(project) if rule.match])
        return [
            (
                rule,
                Match(**{name: getattr(rule.match, name) for name in _ORIGIN}) or None,
                replace(rule.match, **_ORIGIN) or None,
            )
            for rule in sorted(rules, key=_strength, reverse=True)
        ]

    def _possible(
        self, project: str, sender: str, source: str, kind: str, tool: str
    ) -> list[tuple[Rule, Match | None]]:
        row = Event("seen", sender=sender, source=source, kind=kind, tool=tool)
        return [
            (rule, content)
            for rule, origin, content in self._ranked(project)
            if origin is None or origin.applies_to(row)
        ]


def overruling(rule: Rule, rules: Sequence[Rule]) -> Iterator[Rule]:
    """The rules that want something else for some of the mail that `rule` covers, and win."""
    matcher = Matcher(lambda _: [rule, *(each for each in rules if each.id != rule.id)])
    acting = (each for each in rules if each.action and each.id != rule.id)
    for other in (each for each in acting if each.action != rule.action or provisos_of(each)):
        ranked = map(matcher.applying, _mail(rule.match, other.match))
        if any(rule in each and other in each[: each.index(rule)] for each in ranked):
            yield other


def _mail(*matches: Match) -> Iterator[Event]:
    """Made-up messages, with the senders and the subjects that these `matches` name."""
    senders = [sender for each in matches for sender in each.senders if "@" in sender]
    senders += [f"someone@{each.domain}" for each in matches]
    words = [each.subject.replace("*", "") for each in matches]
    subjects = [*words, *map(" ".join, permutations(words))]
    for sender, subject in product(senders, subjects):
        yield Event("seen", sender=sender, subject=subject, source="email")
