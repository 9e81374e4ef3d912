"""Which entries an agent reads, when they disagree or are too many."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from prefpolicy.policy.conflict import compare, topics_of
from prefpolicy.policy.match import casefold
from prefpolicy.policy.reach import within
from prefpolicy.policy.rule import GLOBAL, RULE_CAP, SETTING_CAP, Rule, show_value

#: A setting such as `section_topics.writing: prose` limits every `writing.*` key to those topics.
SECTION_TOPICS = "section_topics."
_REASONS = (
    "stated beats learned",
    "a project's entry beats a global one",
    "corrections and feedback beat revisions",
    "an entry for the topic beats a general one",
    "an entry for some paths beats a wider one",
)


class Override(NamedTuple):
    loser: Rule
    winner: Rule
    why: str


@dataclass(frozen=True)
class Selection:
    #: What the agent reads, highest precedence first.
    entries: tuple[Rule, ...]
    overridden: tuple[Override, ...]
    #: Entries left out to stay within the cap.
    cut: tuple[Rule, ...]

    @property
    def in_force(self) -> tuple[Rule, ...]:
        """The cap is about what a model reads, so an entry that it cuts is still enforced."""
        return (*self.entries, *self.cut)

    @property
    def delivered(self) -> list[Rule]:
        """The entries that an output has. The others stand in a hand-written file."""
        return [rule for rule in self.entries if not rule.written_in]


def cap_of(rule: Rule) -> int:
    return SETTING_CAP if rule.is_setting else RULE_CAP


def pool_of(rule: Rule) -> tuple[str, str]:
    """Entries with the same pool share one cap. A hand-written line adds nothing to an output."""
    kind = "settings" if rule.is_setting else "written lines" if rule.written_in else "rules"
    return casefold(rule.scope), kind


def _rank(rule: Rule) -> tuple[bool, ...]:
    return not rule.learned, rule.scope != GLOBAL, rule.basis != "revision"


def _rank_in_conflict(rule: Rule) -> tuple[int, ...]:
    depth = min((1 + len(glob.replace("*", "")) for glob in rule.paths), default=0)
    return *_rank(rule), bool(rule.topics), depth


def by_weight(rules: Sequence[Rule]) -> list[Rule]:
    """Highest precedence first. Ties keep their order, so pass the newest first."""
    return sorted(rules, key=lambda rule: (_rank(rule), rule.date), reverse=True)


def _override(rule: Rule, winner: Rule, topic: str | None) -> Override | None:
    everywhere = not winner.topics or (rule.topics and topics_of(rule) <= topics_of(winner))
    found = compare(rule, winner) if topic or everywhere else None
    if found is None or not within(rule.paths, winner.paths):
        return None
    if found == "duplicate" and (rule.written_in or winner.written_in):
        return None  # One is there to be read, and the other to be enforced.
    ranks = zip(_rank_in_conflict(rule), _rank_in_conflict(winner), _REASONS, strict=True)
    why = next((reason for low, high, reason in ranks if low != high), "newer beats older")
    return Override(rule, winner, "both say the same" if found == "duplicate" else why)


def _for_topic(rules: Sequence[Rule], topic: str | None) -> list[Rule]:
    """An entry with no topics of its own has its section's. Those settings are not for agents."""
    sections = {
        key.removeprefix(SECTION_TOPICS): set(casefold(show_value(rule.value)).split(", "))
        for rule in reversed(rules)
        if (key := casefold(rule.key or "")).startswith(SECTION_TOPICS)
    }

    def applies(rule: Rule) -> bool:
        key = casefold(rule.key or "")
        topics = topics_of(rule) or sections.get(key.partition(".")[0])
        return not key.startswith(SECTION_TOPICS) and not (
            topic and topics and casefold(topic) not in topics
        )

    return list(filter(applies, rules))


def select(
    rules: Sequence[Rule], project: str | None = None, topic: str | None = None
) -> Selection:
    """The global entries and those of `project`; with a `topic`, only those that apply to it."""
    scopes = GLOBAL, casefold(project or GLOBAL)
    applicable = _for_topic(
        by_weight([rule for rule in rules if casefold(rule.scope) in scopes]), topic
    )
    winners: list[Rule] = []
    overridden = []
    for rule in sorted(applicable, key=_rank_in_conflict, reverse=True):
        lost = next(filter(None, (_override(rule, winner, topic) for winner in winners)), None)
        if lost:
            overridden.append(lost)
        else:
            winners.append(rule)

    standing = {rule.id for rule in winners}
    used = Counter[str]()
    entries: list[Rule] = []
    cut: list[Rule] = []
    for rule in applicable:
        if rule.id in standing:
            used[kind := pool_of(rule)[1]] += 1
            (entries if used[kind] <= cap_of(rule) else cut).append(rule)
    return Selection(tuple(entries), tuple(overridden), tuple(cut))
