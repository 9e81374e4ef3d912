"""Evidence and past rules in, candidates out: for mail, and for each tool's calls."""

import heapq
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from prefpolicy.learn.candidate import THRESHOLD, Candidate, PastRule
from prefpolicy.learn.matches.calls import RejectionGroups, call_tables
from prefpolicy.learn.matches.edits import edit_groups
from prefpolicy.learn.matches.learner import MIN_PAST_RATE, Finding, Learner, assess
from prefpolicy.learn.matches.mail import MailGroups, mail_table
from prefpolicy.learn.matches.past import PastGroups, includes, moved_limits, recover_dismissed
from prefpolicy.learn.matches.table import Feature, ItemGroup, Rows, Table
from prefpolicy.learn.matches.wording import make_candidate, rule_id
from prefpolicy.policy.match import casefold
from prefpolicy.policy.proviso import may_explain, quotes_in
from prefpolicy.policy.rule import MAX_TEXT, TRIAGE, identity_of
from prefpolicy.store.item import Evidence

_UNDER_PROVISO = "these may be the exceptions that your proviso for such mail makes"
_TOO_BROAD = (
    "too broad without other, uncorrected items to compare with; add those, or pass --broad"
)
#: Of the mail that makes no rule, so many senders are listed, and so many wider groups.
_MAX_SENDERS, _MAX_WIDER = 200, 20


def learn_mail(
    evidence: Evidence,
    past_rules: Sequence[PastRule],
    *,
    broad: bool = False,
    dismissed: Collection[str] = (),
    provisos: Mapping[str, str] | None = None,
) -> list[Candidate]:
    """Every candidate about ignoring or ranking messages.

    `dismissed` has ids and their hashes, and `provisos` what a model found in each reason.
    """
    past = [each for each in past_rules if each.rule.match and each.rule.action in TRIAGE]
    if not past and not any(item.outcome in TRIAGE for item in evidence.corrected):
        return []
    table = mail_table(evidence, _quotes(provisos, past))
    finder = MailGroups(table)
    past_groups = PastGroups(table, past, recover_dismissed(table, finder.find(), dismissed))
    candidates = list(past_groups.before_learning())

    def objection(group: ItemGroup, support: Rows) -> str:
        if group.is_broad and not broad and not _has_other_kinds(learner, table, group):
            return _TOO_BROAD
        if _is_under_a_proviso(table, group):
            return _UNDER_PROVISO
        return past_groups.objection(group, support)

    groups = [group for group in finder.find() if not past_groups.is_refused(group)]
    learner = Learner(table, groups, objection)
    chosen = list(learner.choose())
    if broad:
        chosen += learner.choose_broad()
    candidates += past_groups.after_learning()
    for found in (*_merge_contained(chosen), *_unexplained_mail(table, finder, learner)):
        candidate = make_candidate(table, found)
        reason = (
            past_groups.note(found.group, found.support)
            if candidate.status == "ready"
            else candidate.reason
        )
        candidates.append(
            replace(candidate, rule=past_groups.with_free_id(candidate.rule), reason=reason)
        )
    return candidates


def _quotes(provisos: Mapping[str, str] | None, past: Sequence[PastRule]) -> dict[str, str]:
    """With those in past rules, so that they last without the model that found them."""
    return {q: q for each in past for q in quotes_in(each.rule.text)} | dict(provisos or {})


def _is_under_a_proviso(table: Table, group: ItemGroup) -> bool:
    """Whether three of its items went another way, with a proviso that may explain the others."""
    actions = (action for action in TRIAGE if may_explain(action, group.action))
    contrary = ((group.rows & table.corrected_to[each]) - table.outdated for each in actions)
    return any(table.with_proviso(rows) and table.count(rows) >= THRESHOLD for rows in contrary)


def _merge_contained(findings: Sequence[Finding]) -> list[Finding]:
    """Give a ready rule's corrections to the next wider ready rule, if that has the same action."""
    merged = {each.group: each for each in findings}
    ready = [each.group for each in findings if not each.objection]
    ready.sort(key=lambda group: len(group.rows))
    # Most rules are about a whole sender, and no other sender's rule contains those.
    across_senders = [group for group in ready if not group.match.sender]
    for group in ready:
        for wider in across_senders if group.feature is Feature.SENDER else ready:
            is_inside = wider is not group and wider in merged and group.rows <= wider.rows
            if is_inside and includes(wider.match, group.match):
                if wider.action == group.action:
                    support = merged[wider].support | merged.pop(group).support
                    merged[wider] = merged[wider]._replace(support=support)
                break
    return list(merged.values())


def _has_other_kinds(learner: Learner, table: Table, group: ItemGroup) -> bool:
    """Whether the export shows enough items of other kinds that were left alone."""
    own = sum(table.items[row].weight for row in group.rows if row not in table.corrections)
    return learner.noise.has_rates and table.untouched - own >= THRESHOLD


def _unexplained_mail(table: Table, finder: MailGroups, learner: Learner) -> Iterator[Finding]:
    """The most corrected senders, for their commonest action, and the likeliest wider groups."""
    commonest: dict[str, tuple[list[int], str]] = {}
    for action in TRIAGE:
        free = sorted(table.corrected_to[action] - table.taken)
        for sender, rows in finder.per_sender(free, least=1).items():
            if sender not in commonest or len(rows) > len(commonest[sender][0]):
                commonest[sender] = rows, action
    for rows, action in heapq.nlargest(_MAX_SENDERS, commonest.values(), key=lambda e: len(e[0])):
        yield learner.explain(finder.sender_group(action, rows[0]))
    wider = (group for group in learner.groups if _is_worth_listing(table, group))
    yield from islice(_largest_first(table, learner, wider, THRESHOLD), _MAX_WIDER)


def _is_worth_listing(table: Table, group: ItemGroup) -> bool:
    """Whether it spans several senders, and could have been a rule."""
    if group.match.sender or group.feature is Feature.PHRASE:
        return False
    senders = table.senders_of(group.agreeing - table.taken)
    if not senders or (len(senders) == 1 and "" not in senders):
        return False
    tally = table.tally(group, group.rows)
    return tally.rate >= MIN_PAST_RATE and tally.hits > table.exceptions(group).units


def _largest_first(
    table: Table, learner: Learner, groups: Iterable[ItemGroup], least: int
) -> Iterator[Finding]:
    """Findings for groups that were not chosen, so that each correction is shown once."""
    for group in sorted(groups, key=lambda group: -len(group.agreeing - table.taken)):
        if table.count(group.agreeing - table.taken) >= least:
            yield (found := learner.explain(group))
            table.taken |= found.support


def learn_calls(
    evidence: Evidence,
    past_rules: Sequence[PastRule],
    dismissed: Collection[str] = (),
    provisos: Mapping[str, str] | None = None,
) -> list[Candidate]:
    """Every candidate about rejecting or editing tool calls."""
    found = (
        each
        for table in call_tables(evidence, _quotes(provisos, past_rules))
        for each in _learn_tool(table, past_rules, dismissed)
    )
    return [each for each in found if len(each.rule.text) <= MAX_TEXT]


def _learn_tool(
    table: Table, past_rules: Sequence[PastRule], dismissed: Collection[str]
) -> Iterator[Candidate]:
    tool = casefold(table.items[0].tool)
    past = [
        each for each in past_rules if each.rule.match and casefold(each.rule.match.tool) == tool
    ]
    moved = list(moved_limits(table, past))
    # An open proposal is learned again, so that its limit follows the evidence.
    decided = [each for each in past if each.rule.action == "reject" and not each.unedited]
    hashed = recover_dismissed(table, RejectionGroups(table).find(), dismissed)
    past_groups = PastGroups(table, decided, hashed)
    yield from past_groups.before_learning()
    for each in moved:
        table.taken |= table.matching(each.rule.match)
        yield each
    edits = list(edit_groups(table))
    # The `match` of a rule about edits does not say which edit it is about, but its id does.
    known_edits = {identity_of(each.rule.id) for each in past_rules if each.rule.action == "edit"}
    for group in edits if known_edits else ():
        support = group.agreeing - table.taken
        if support and identity_of(rule_id(group)) in known_edits:
            excused = group.excusing(table.explained(group))
            yield make_candidate(table, assess(table, excused, support))
            table.taken |= support
    rejections = RejectionGroups(table)
    groups = [*(group for group in rejections.find() if not past_groups.is_refused(group)), *edits]
    learner = Learner(table, groups, rejections.objection)
    chosen = list(learner.choose())
    yield from past_groups.after_learning()
    for found in (*chosen, *_largest_first(table, learner, groups, 2)):
        yield make_candidate(table, found)
