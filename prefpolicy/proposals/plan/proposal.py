"""A proposal: one change to the policy that waits, or will wait, for a person's decision."""

import datetime
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from prefpolicy.errors import InputError
from prefpolicy.learn.candidate import Candidate
from prefpolicy.policy import yamlio
from prefpolicy.policy.change import Author, Change, Removal, addition
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.rule import Rule, Support, make_id
from prefpolicy.policy.rulefile import dump_rule, edit_rule

PREFIX = "prefpolicy/rule/"
#: How many corrections a rule file names. The count covers them all.
MAX_CITED = 50
_MAX_IDS_LISTED = 8
#: Starts the id of a proposal that makes the committed outputs agree with the rules.
REPAIR = "repair-outputs"


@dataclass(frozen=True, kw_only=True)
class Proposal:
    """As read from its branch, or as a run plans to write it."""

    id: str
    change: Change
    #: Its commit, and the commit of the base that it was made on. Empty while it is only planned.
    tip: str = ""
    fork: str = ""
    #: The rule files that it touches, as they were at `fork`.
    before: Mapping[str, str] = field(default_factory=dict)
    #: No person has edited it: it is one commit, exactly as prefpolicy made it.
    unedited: bool = False
    #: It touches nothing but rule files and their lines in committed outputs.
    only_rules: bool = True
    #: It has been merged into the base in some way, reworded or not.
    landed: bool = False
    #: The base has moved in a way that could make it conflict.
    behind: bool = False
    #: Deleting it loses no work of a person's.
    disposable: bool = False
    #: Who made its first commit, and whether that is this clone's user.
    author: Author | None = None
    is_own: bool = True
    #: The evidence for it, where this machine has that.
    candidate: Candidate | None = None

    @property
    def branch(self) -> str:
        return PREFIX + self.id

    @cached_property
    def main_file(self) -> str | None:
        """The id of the rule file that it is about: one it adds, else changes, else removes."""
        sources = self.change.sources
        return min(
            sources,
            key=lambda name: (sources[name] is None, name in self.before, name != self.id, name),
            default=None,
        )

    @cached_property
    def rule(self) -> Rule | None:
        """The entry as it would read after the merge, if one is written and can be read."""
        source = None if self.change.mends else self.change.sources.get(self.main_file or "")
        return None if source is None else Policy().parse(str(self.main_file), source)[0]

    @property
    def added(self) -> Rule | None:
        return None if self.main_file in self.before else self.rule

    @cached_property
    def removes(self) -> tuple[Removal, ...]:
        gone = Policy(sources=self.before).rules
        return tuple(self._removal(rule) for rule in gone if self.change.sources[rule.id] is None)

    def removed_ids(self, how: str) -> list[str]:
        return [rule.id for rule, why in self.removes if why == how]

    def _removal(self, rule: Rule) -> Removal:
        if f"\nPrefpolicy-Evicts: {rule.id}\n" in self.change.message:
            return Removal(rule, "evicts")
        if self.rule:
            return Removal(rule, "replaces")
        return Removal(rule, "trims" if self.id == trim_id(rule) else "retires")

    @property
    def summary(self) -> str:
        """What it would do, in a line."""
        return self.added.sentence if self.added else self.change.subject


def trim_id(rule: Rule) -> str:
    return proposal_id("trim", rule)


def proposal_id(verb: str, rule: Rule) -> str:
    """The id of a proposal about an active entry. A file's name need not suit a branch."""
    plain = all(part.isascii() and part.isalnum() for part in rule.id.replace("_", "-").split("-"))
    return f"{verb}-{rule.id if plain else make_id(rule.id, rule.id)}"


def planned(name: str, change: Change, policy: Policy) -> Proposal:
    """A proposal to make `change` to `policy`. It has no commit yet."""
    before = {each: text for each, text in policy.sources.items() if each in change.sources}
    return Proposal(id=name, change=change, before=before, unedited=True)


def adding(rule: Rule, removes: Sequence[Removal], policy: Policy, reason: str = "") -> Proposal:
    return planned(rule.id, addition(rule, dump_rule(rule), removes, reason), policy)


def with_evidence(candidate: Candidate, day: datetime.date) -> Rule:
    """The candidate's rule as its file will have it."""
    days = list(map(datetime.date.fromisoformat, candidate.days))
    teammates = sorted({each.person for each in candidate.shared} - {""})
    speakers = {item.person.casefold() or "user" for item in candidate.support}
    is_said = bool(speakers) and all(
        item.outcome == "correction" or item.source_kind == "conversation"
        for item in candidate.support
    )
    support = Support(
        corrections=candidate.count,
        exceptions=candidate.exceptions or 0,
        first=min(days, default=None),
        last=max(days, default=None),
        ids=tuple(item.id for item in candidate.support[:MAX_CITED]),
        exception_ids=tuple(sorted(item.id for item in candidate.exception_examples)),
        people=len(speakers) + len(teammates) if is_said or candidate.shared else 0,
        shared_by=tuple(teammates[:_MAX_IDS_LISTED]),
    )
    return replace(candidate.rule, date=day, evidence=support)


def count_own(proposals: Iterable[Proposal]) -> int:
    """How many count towards `max_open`, which is each person's."""
    return sum(each.is_own for each in proposals)


def carried_over(proposal: Proposal, policy: Policy) -> dict[str, str | None]:
    """A proposal's files for today's base. Edits are redone on the current file, if any."""
    sources: dict[str, str | None] = {}
    for name, new in proposal.change.sources.items():
        old, now = proposal.before.get(name), policy.sources.get(name)
        if old is not None and now is None:
            continue
        if new is None or old is None or now is None or old == now:
            sources[name] = new
        else:
            sources[name] = _edit_again(old, new, now)
    return {name: text for name, text in sources.items() if text != policy.sources.get(name)}


def _edit_again(old: str, new: str, now: str) -> str:
    if not all(Policy().parse("", source)[0] for source in (old, new, now)):
        return new
    before, after = yamlio.load(old), yamlio.load(new)
    changed = [name for name in (*before, *after) if before.get(name) != after.get(name)]
    return edit_rule(now, **{str(name): after.get(name) for name in changed})


def find_id(given: str, ids: Collection[str]) -> str | None:
    """The one id that starts with `given`, which may also be a proposal's branch."""
    name = given.removeprefix(PREFIX)
    if name in ids:
        return name
    fitting = sorted(each for each in ids if name and each.startswith(name))
    if len(fitting) > 1:
        listing = "".join(f"\n  {each}" for each in fitting[:_MAX_IDS_LISTED])
        raise InputError(f"{given!r} starts {len(fitting)} ids. Give more of it:{listing}")
    return fitting[0] if fitting else None


def active_id(policy: Policy, given: str) -> str:
    if name := find_id(given, policy.by_id):
        return name
    raise InputError(f"No active entry has the id {given!r}. `prefpolicy show` lists them.")
