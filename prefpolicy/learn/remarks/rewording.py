"""Reword a rule when later corrections ask for another tool than the one that it names."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from prefpolicy.learn.candidate import Candidate, Instruction, PastRule, newer_than, scope_of
from prefpolicy.learn.remarks.tools import Tool, stances_on, successor_in, tools_asked_for, tools_in
from prefpolicy.learn.threshold import Exceptions, judge
from prefpolicy.policy.change import losses
from prefpolicy.policy.reach import reaches
from prefpolicy.policy.rule import GLOBAL, MAX_TEXT, Rule, identity_of, make_id
from prefpolicy.store.item import Evidence, Item, message_id, oldest_first
from prefpolicy.words.sentence import WANTED


def with_rewordings(
    found: Sequence[Candidate], evidence: Evidence, past_rules: Sequence[PastRule]
) -> list[Candidate]:
    """Add the rewordings, and give them the corrections that were counted for something else."""
    rewriter = _Rewriter(found, evidence, past_rules)
    # Dropped rules come first, since they hand corrections on to active ones.
    for past in sorted(past_rules, key=lambda each: -each.rank):
        is_plain = not (past.rule.match or past.rule.is_setting or isinstance(past, Instruction))
        if is_plain and past.status in ("known", "dropped"):
            for old in tools_asked_for(past.rule.text):
                rewriter.follow(past, old)
    return rewriter.candidates


class _Rewriter:
    """Changes `candidates` for one rule and tool at a time."""

    def __init__(
        self, found: Sequence[Candidate], evidence: Evidence, past_rules: Sequence[PastRule]
    ) -> None:
        self.candidates = list(found)
        self._remarks = [(i, each.rule) for each in found for i in each.support if _is_remark(i)]
        self._has_many_projects = len({item.project for item in evidence.corrected} - {""}) > 1
        self._past = {identity_of(each.rule.id): each for each in past_rules}

    def follow(self, past: PastRule, old: Tool) -> None:
        heir, remarks = self._heir(past), self._open_to(past)
        own = [i for each in self.candidates if each.rule.id == past.rule.id for i in each.support]
        for new, items in _successors(past.rule, old, remarks, {i.id for i in own}):
            self._take(past.rule, items)
            if past.status == "known":
                self._propose(past, old, new, items, remarks)
            elif heir and new.pattern.search(heir.text):
                self._add(judge(heir, items), new)
        if heir:
            # A model's quotes stay under the old id. They must not bring the old words back.
            rest = [item for item in own if WANTED not in stances_on(old, _words(item))]
            self._take(past.rule, rest)
            self.candidates += [judge(heir, _once(rest))] if rest else []

    def _heir(self, past: PastRule) -> Rule | None:
        """The active rule that a dropped one became, through one rewording or several."""
        line = [past]
        for each in line:
            if each.status == "known" and each is not past:
                return each.rule
            if each.status == "dropped":
                line += [e for e in self._past.values() if _rewords(e, each) and e not in line]
        return None

    def _open_to(self, past: PastRule) -> list[Item]:
        """The remarks where the rule applies, less those that another active rule explains.

        A rewording does not keep its remarks, as several rules can name the same old tool.
        """
        others = self._standing - {past.rule.id}
        free = (item for item, rule in self._remarks if rule.id not in others)
        inside = (item for item in free if not item.path or reaches(past.rule.paths, item.path))
        return [item for item in inside if past.covers(item.project)]

    @cached_property
    def _standing(self) -> set[str]:
        """The ids of the active rules that are no rewordings."""
        everything = self._past.values()
        active = (each for each in everything if each.status == "known")
        dropped = [each for each in everything if each.status == "dropped"]
        return {each.rule.id for each in active if not any(_rewords(each, e) for e in dropped)}

    def _propose(
        self, past: PastRule, old: Tool, new: Tool, items: Sequence[Item], remarks: Sequence[Item]
    ) -> None:
        rule = past.rule
        later = newer_than(rule, items, past.since or f"{rule.date}T23:59:59")
        # One project's new tool says nothing about the others.
        is_local = rule.scope == GLOBAL and scope_of(later) != GLOBAL and self._has_many_projects
        if not later or is_local or any(each.replaces == rule.id for each in self.candidates):
            return
        meanwhile = newer_than(rule, remarks, later[0].ts)
        still_old = Exceptions(i for i in meanwhile if WANTED in stances_on(old, _words(i)))
        candidate = judge(_reworded(rule, old, new), later, still_old)
        if candidate.status == "ready" and len(candidate.rule.text) <= MAX_TEXT:
            reason, warnings = f"rewords {rule.id}", tuple(losses(rule, candidate.rule))
            self._add(replace(candidate, replaces=rule.id, reason=reason, warnings=warnings), new)

    def _take(self, rule: Rule, items: Iterable[Item]) -> None:
        """These no longer count for `rule`."""
        gone, kept = set(map(message_id, items)), []
        for each in self.candidates:
            if each.rule.id == rule.id:
                rest = tuple(item for item in each.support if message_id(item) not in gone)
                kept += [replace(each, support=rest)] if rest else []
            else:
                kept.append(each)
        self.candidates = kept

    def _add(self, candidate: Candidate, new: Tool) -> None:
        """It stands in for the candidates that ask for the new tool on the same evidence."""
        messages = set(map(message_id, candidate.support))

        def gives_way(other: Candidate) -> bool:
            past = self._past.get(identity_of(other.rule.id))
            if other.replaces or (past and past.status == "known"):
                return False
            shared = sum(message_id(item) in messages for item in other.support)
            return 2 * shared > len(other.support) and bool(new.pattern.search(other.rule.text))

        self.candidates = [*(each for each in self.candidates if not gives_way(each)), candidate]


def _successors(
    rule: Rule, old: Tool, remarks: Iterable[Item], own: Collection[str]
) -> list[tuple[Tool, list[Item]]]:
    """Each tool that is asked for in place of `old`, with its remarks. The latest comes first."""
    found: dict[str, list[tuple[Tool, Item]]] = defaultdict(list)
    for item in remarks:
        new = successor_in(_words(item), old, rule.text, is_about_rule=item.id in own)
        if new and item.id not in rule.cited:
            found[new.key].append((new, item))
    # Of several spellings, the one in lower case is taken.
    tools = [(max(t for t, _ in each), _once(i for _, i in each)) for each in found.values()]
    return sorted(tools, key=lambda each: each[1][-1].ts, reverse=True)


def _reworded(rule: Rule, old: Tool, new: Tool) -> Rule:
    """The rule with the other name. A stated rule stays stated, as a person must accept this."""

    def name(written: str) -> str:
        return f"`{new.name}`" if written.startswith("`") else new.name

    text = old.pattern.sub(lambda found: name(found[0]), rule.text)
    rule = replace(rule, id=_reworded_id(rule, text, new), text=text, evidence=None)
    return replace(rule, steps=None, enforced=False, written_in=None)


def _reworded_id(rule: Rule, text: str, new: Tool) -> str:
    return make_id(text, "reworded", identity_of(rule.id), new.key)


def _rewords(one: PastRule, other: PastRule) -> bool:
    """Whether `one` is a rewording of `other`, which its id tells."""
    tools = (each for tool in tools_in(one.rule.text) for each in (tool, tool.program))
    ids = (_reworded_id(other.rule, "", tool) for tool in tools)
    return identity_of(one.rule.id) in map(identity_of, ids)


def _is_remark(item: Item) -> bool:
    return item.outcome in ("correction", "reject", "edit") and bool(item.text)


def _words(item: Item) -> str:
    """A model may quote only a part of what names the tools."""
    return item.excerpt or item.text


def _once(items: Iterable[Item]) -> list[Item]:
    """One for each message, which may have been found both with a model and without."""
    return oldest_first({message_id(item): item for item in items}.values())
