"""What rules that are open, active, dismissed or dropped mean for today's evidence.

A past rule takes the items that it matches before anything is learned. Otherwise a dismissed rule
would return under another grouping, and so under another id.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from prefpolicy.learn.candidate import (
    THRESHOLD,
    Candidate,
    PastRule,
    last_day,
    newer_than,
    scope_of,
)
from prefpolicy.learn.matches.calls import RejectionGroups, without_bounds
from prefpolicy.learn.matches.learner import OUTDATED, SETTLED, Finding, assess
from prefpolicy.learn.matches.provisos import with_provisos, without_quotes
from prefpolicy.learn.matches.splits import with_exceptions
from prefpolicy.learn.matches.table import ItemGroup, Rows, Table
from prefpolicy.learn.matches.wording import (
    mail_id,
    make_candidate,
    make_rule,
    rejection_id,
    rule_id,
)
from prefpolicy.learn.threshold import outweighs
from prefpolicy.policy.dismissal import dismissed_as, is_hashed
from prefpolicy.policy.match import Match, is_within
from prefpolicy.policy.proviso import may_explain, provisos_of
from prefpolicy.policy.rule import GLOBAL, MAX_TEXT, TRIAGE, Rule, Support, make_id
from prefpolicy.store.item import Item, count_units
from prefpolicy.text.wildcards import fits


@dataclass
class _PastGroup:
    """A past rule, the rows that it matches, and the corrections that are its own."""

    decision: PastRule
    group: ItemGroup
    support: Rows = frozenset()

    @property
    def rule(self) -> Rule:
        return self.decision.rule

    @property
    def is_active(self) -> bool:
        return self.decision.status == "known"

    @property
    def is_refused(self) -> bool:
        return self.decision.status in ("dismissed", "dropped")

    @property
    def keeps_only_cited(self) -> bool:
        """A refused rule about a whole kind or tool must not silence later corrections."""
        return self.is_refused and not _is_narrow(self.rule.match)


def _is_narrow(match: Match) -> bool:
    return any((match.sender, match.domain, match.subject, match.arguments, match.where))


def recover_dismissed(
    table: Table, groups: Iterable[ItemGroup], dismissed: Collection[str]
) -> Iterator[PastRule]:
    """The rules behind the dismissals that this clone knows only by the hashes of their ids."""
    if hashes := set(filter(is_hashed, dismissed)):
        for group in groups:
            if _is_narrow(group.match) and dismissed_as(hashes, rule_id(group)):
                yield PastRule(make_rule(table, group, table.items_at(group.agreeing)), "dismissed")


class PastGroups:
    """The past rules about one table. Making it adds their rows to `table.taken`."""

    def __init__(
        self, table: Table, past_rules: Sequence[PastRule], recovered: Iterable[PastRule]
    ) -> None:
        self._table = table
        self._ids = {each.rule.id for each in past_rules}
        past_rules = [*past_rules, *(each for each in recovered if each.rule.id not in self._ids)]
        self._groups = [_PastGroup(each, self._group(each)) for each in past_rules]
        self._waiting: list[_PastGroup] = []
        # Active rules choose first. Among the others, a correction stays with the rule that cited
        # it, and otherwise goes to the narrowest.
        self._groups.sort(key=lambda each: (not each.is_active, len(each.group.rows), each.rule.id))
        for active in (True, False):
            for only_cited in (True, False):
                for past in self._groups:
                    if past.is_active == active:
                        self._assign(past, only_cited=only_cited)
        for past in self._groups:
            if not past.keeps_only_cited:
                table.take(past.group)

    def _group(self, past: PastRule) -> ItemGroup:
        """A proposal for one project becomes global when other projects correct the same way."""
        table, rule = self._table, past.rule
        rows = table.matching(rule.match)
        if not (past.unedited and rule.evidence):
            rows = table.within(rule.scope, rows)
        action = str(rule.action)
        return ItemGroup(rule.match, action, rows, rows & table.corrected_to[action])

    def _assign(self, past: _PastGroup, *, only_cited: bool) -> None:
        table = self._table
        rows = past.group.agreeing - table.taken
        if only_cited:
            cited = past.rule.cited
            rows = frozenset(row for row in rows if table.items[row].id in cited)
        elif past.keeps_only_cited:
            # A rule cites only so many of its corrections, and its last date tells the others.
            cites_all = (past.rule.evidence or Support()).corrections <= len(past.rule.cited)
            rows = frozenset() if cites_all else rows - self._newer(past)
        past.support |= rows
        table.taken |= rows

    def _newer(self, past: _PastGroup) -> Rows:
        """The rule's rows that did not yet exist when it was learned.

        Exports often lack dates, and a rule cites only so many corrections. So an item that is
        undated, or from the rule's last day, is newer only if the rule's counts lack room for it.
        """
        table, group, evidence = self._table, past.group, past.rule.evidence or Support()
        day, cited = last_day(past.rule), past.rule.cited
        later = frozenset(row for row in group.rows if table.items[row].ts[:10] > day)
        agreeing = sorted(row for row in group.agreeing - later if table.items[row].id not in cited)
        against = [row for row in table.against(group) if row not in later]
        against.sort(key=lambda row: (row in table.corrections, row))
        uncounted = agreeing[max(0, evidence.corrections - len(cited)) :]
        uncounted += against[evidence.exceptions :]
        own = (table.items[row] for row in group.agreeing)
        last = max((item.ts for item in own if item.id in cited), default=day)
        times = ((row, table.items[row].ts) for row in uncounted)
        return later.union(row for row, ts in times if not ts or ts > max(last, day))

    def before_learning(self) -> Iterator[Candidate]:
        """Active rules, what would replace them, and other rules that were given up."""
        for past in self._groups:
            if past.support or (past.group.rows and past.decision.status == "proposed"):
                found = list(self._reassessed(past))
                if past.is_active or found[-1].reason.startswith(OUTDATED):
                    yield from found
                else:
                    self._waiting.append(past)
            if past.is_active and past.rule.learned and self._table.is_mail:
                yield from self._reversals(past)

    def after_learning(self) -> Iterator[Candidate]:
        """The other past rules. The learner may have found their exceptions to be outdated."""
        for past in self._waiting:
            yield from self._reassessed(past)

    def _reassessed(self, past: _PastGroup) -> Iterator[Candidate]:
        """A new exception or proviso is added to an open proposal, and replaces an active rule."""
        table, old, group = self._table, past.rule, past.group
        if past.decision.unedited and old.evidence and past.support:
            is_wider = scope_of(table.items_at(past.support)) != old.scope
            old = replace(old, scope=GLOBAL) if is_wider else old
            group = group.only(table.within(old.scope, group.rows))
        may_change = old.learned and (past.is_active or past.decision.unedited)
        narrowed = with_exceptions(table, group) if may_change else group
        if narrowed is not group:
            support = past.support & narrowed.rows
            rule = replace(make_rule(table, narrowed, table.items_at(support)), scope=old.scope)
            if not past.is_active:
                new = self._assessed(replace(rule, id=old.id), narrowed, support)
                # If the exception explains too little, the proviso that it came from stays.
                is_better = new.status == "ready" or not provisos_of(old)
                yield new if is_better else self._assessed(old, group, past.support)
                return
            # Items that were corrected another way get a narrower rule of their own instead.
            spared = table.missed(group.only(group.rows - narrowed.rows))
            were_left = sum(row not in table.corrections for row in spared) * 2 > len(spared)
            new = self._assessed(replace(rule, id=_longer_id(rule)), narrowed, support)
            if were_left and new.status == "ready":
                yield replace(new, replaces=old.id, reason=f"adds an exception to {old.id}")
                may_change = False
        if may_change and past.is_active:
            # An older proviso was the reviewer's to keep or to take out.
            later = self._newer(past) if table.with_proviso(group.agreeing) else Rows()
            if (rule := self._with_provisos(old, group, later & past.support)).text != old.text:
                name = make_id(old.id.rpartition("-")[0], old.id, "proviso")
                new = self._assessed(replace(rule, id=name, enforced=False), group, past.support)
                if new.status == "ready":
                    yield replace(new, replaces=old.id, reason=f"adds a proviso to {old.id}")
        elif may_change and past.support:
            old = self._with_provisos(without_quotes(old), group, group.agreeing)
        yield self._assessed(old, group, past.support)

    def _with_provisos(self, old: Rule, group: ItemGroup, rows: Rows) -> Rule:
        """`old` with the provisos of `rows`. It is written anew if its words leave no room."""
        table = self._table
        rule = with_provisos(old, table.provisos(rows))
        if len(rule.text) <= MAX_TEXT:
            return rule
        text = make_rule(table, group, table.items_at(group.agreeing)).text
        return replace(old, text=text, worded_by=None) if len(text) <= MAX_TEXT else old

    def _assessed(self, rule: Rule, group: ItemGroup, support: Rows) -> Candidate:
        """A past rule is judged more leniently than it was chosen, so that it does not flicker."""
        if provisos_of(rule):
            group = group.excusing(self._table.explicable(group))
        return make_candidate(self._table, assess(self._table, group, support), rule)

    def _reversals(self, past: _PastGroup) -> Iterator[Candidate]:
        """Three newer corrections against an active learned rule propose its replacement."""
        table, old = self._table, past.rule
        newer = self._newer(past)
        for action in TRIAGE:
            contrary = newer & table.corrected_to[action]
            if action == old.action or table.count(contrary) < THRESHOLD:
                continue
            if may_explain(old.action, action) and provisos_of(old):
                continue
            # The older items no longer speak against a rule for these, whichever it will be.
            table.outdated |= (past.group.rows - newer) & table.taken - table.corrected_to[action]
            support, senders = contrary - table.taken, table.senders_of(contrary)
            # Corrections of one sender among several make an exception, which is learned later.
            if len(senders) == 1 < len(table.senders_of(past.group.rows)) and not old.match.sender:
                continue
            group = ItemGroup(old.match, action, newer, contrary)
            rule = replace(make_rule(table, group, table.items_at(past.support)), scope=old.scope)
            new = self._assessed(self.with_free_id(rule), group, support)
            if new.status == "ready":
                table.taken |= support
                yield replace(new, replaces=old.id)

    def with_free_id(self, rule: Rule) -> Rule:
        """`rule`, under a longer id if a past rule of another scope or width has its own."""
        return replace(rule, id=_longer_id(rule)) if rule.id in self._ids else rule

    def objection(self, group: ItemGroup, support: Rows) -> str:
        """Why a rule for `group` may not stand beside the past ones; empty if it may."""
        refused = sum(len(group.rows & each.support) for each in self._groups if each.is_refused)
        if refused >= len(support) > 0:
            return SETTLED
        for past in self._contrary(group, support):
            rule = past.rule
            is_inside = len(past.group.rows & support) > len(support) / 2
            encloses = includes(group.match, rule.match)
            if is_inside and not rule.learned:
                return f"contradicts {rule.id}, which a person stated"
            if is_inside and (encloses or not includes(rule.match, group.match)):
                return f"contradicts the active rule {rule.id}"
            if encloses:
                return f"would override the narrower rule {rule.id}"
        return ""

    def note(self, group: ItemGroup, support: Rows) -> str:
        """What a reviewer should know about a rule that shares items with an active one."""
        for past in self._contrary(group, support):
            if includes(past.rule.match, group.match):
                return f"makes an exception to {past.rule.id}"
            if not past.group.rows.isdisjoint(group.rows):
                return f"overlaps {past.rule.id}, which says {past.rule.action}"
        return ""

    def is_refused(self, group: ItemGroup) -> bool:
        """Whether a rule for just this kind of item was dismissed or dropped."""
        kinds = (each.rule for each in self._groups if each.keeps_only_cited)
        return any(
            rule.action == group.action and rule.match.folded() == group.match.folded()
            for rule in kinds
        )

    def _contrary(self, group: ItemGroup, support: Rows) -> Iterator[_PastGroup]:
        """The active rules in the group's scope that have another action."""
        for past in self._groups:
            if past.is_active and past.rule.action != group.action and self._table.is_mail:
                scope = scope_of(self._table.items_at(support))
                if scope == GLOBAL or past.decision.covers(scope):
                    yield past


def moved_limits(table: Table, past_rules: Sequence[PastRule]) -> Iterator[Candidate]:
    """Propose to replace an active limit when newer calls show that it has moved.

    This learns the limits from all the calls, so it must run before past rules take any.
    """
    active = (each.rule for each in past_rules if each.status == "known")
    for old in active:
        if old.action != "reject" or not old.match.where or not old.learned or old.enforced:
            continue
        wanted = without_bounds(replace(old.match, source="", unless=())).folded()
        for limit in RejectionGroups(table).limits():
            if limit.identity != wanted:
                continue
            match = replace(old.match, where=limit.match.where)
            rows = table.within(old.scope, table.matching(match))
            group = ItemGroup(match, "reject", rows, rows & table.corrected_to["reject"])
            found = Finding(group, group.agreeing, table.exceptions(group))
            new = make_candidate(table, found)
            if new.status == "ready" and _is_borne_out(table, old, group):
                rule = replace(new.rule, id=rejection_id(match), scope=old.scope)
                reason = f"moves the limit of {old.id}"
                yield replace(new, rule=rule, replaces=old.id, reason=reason)


def _is_borne_out(table: Table, old: Rule, new: ItemGroup) -> bool:
    """Whether enough of the newer calls between the two limits went the new limit's way."""
    between = new.rows ^ table.within(old.scope, table.matching(old.match))
    right: list[Item] = []
    wrong: list[Item] = []
    for call in newer_than(old, table.items_at(between)):
        is_right = new.match.applies_to(call) == (call.outcome == "reject")
        is_excused = old.match.applies_to(call) and call.outcome != "reject" and provisos_of(old)
        if not is_excused:
            (right if is_right else wrong).append(call)
    return outweighs(count_units(right), count_units(wrong))


def _longer_id(rule: Rule) -> str:
    if rule.action == "reject":
        return rejection_id(rule.match)
    return mail_id(rule.match, str(rule.action), rule.scope)


def includes(wide: Match, narrow: Match) -> bool:
    """Whether `wide` applies to all the mail that `narrow` does, judged by their conditions."""
    wide, narrow = wide.folded(), narrow.folded()
    exact = ("source", "kind", "tool", "channel", "addressing")
    if any(getattr(wide, name) not in ("", getattr(narrow, name)) for name in exact):
        return False
    if wide.sender and not set(wide.senders).issuperset(narrow.senders or [""]):
        return False
    if any(includes(each, narrow) for each in wide.unless):
        return False
    if wide.domain and not is_within(
        narrow.domain or narrow.sender.rpartition("@")[2], wide.domain
    ):
        return False
    return not wide.subject or fits(wide.subject, narrow.subject)
