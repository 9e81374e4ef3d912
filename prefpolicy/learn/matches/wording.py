"""Write a group as a rule that a person could have written, and a finding as a candidate."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from prefpolicy.learn.candidate import Candidate, scope_of
from prefpolicy.learn.matches.edits import EditGroup, edit_sentence
from prefpolicy.learn.matches.learner import Finding
from prefpolicy.learn.matches.provisos import ROOM, unsaid, with_provisos
from prefpolicy.learn.matches.reasons import mentions, objects_to, reasons_of, typical_reason
from prefpolicy.learn.matches.stated import states_another, states_only
from prefpolicy.learn.matches.table import ItemGroup, Table
from prefpolicy.learn.threshold import ExceptionCount, Reasons, judge
from prefpolicy.policy.call_text import prohibition
from prefpolicy.policy.mail_text import ADVICE, exceptions, topic
from prefpolicy.policy.match import BOUNDS, TEXT_FIELDS, Condition, Match, casefold
from prefpolicy.policy.proviso import quotes_in
from prefpolicy.policy.rule import MAX_TEXT, TRIAGE, Rule, make_id
from prefpolicy.store.item import Item
from prefpolicy.text.safe import plural, shorten

#: How many of a domain's senders are named.
_MAX_NAMES = 3
_WHY = "; people keep rejecting it"
_MAIL_REASONS = Reasons(
    too_few="{count} of the {needed} corrections needed",
    outnumbered="only {count:,} of {total:,} corrected this way; "
    "{exceptions} kept or corrected another way",
    exception=("was", "were"),
)


def make_rule(table: Table, group: ItemGroup, support: Sequence[Item]) -> Rule:
    """Its text may be longer than `MAX_TEXT` if it is about calls."""
    provisos = table.provisos(group.agreeing)
    if isinstance(group, EditGroup):
        text = edit_sentence(group.match.tool, group.edits)
    elif group.action == "reject":
        # A proviso is quoted in place of any other reason.
        text = _rejection_text(group.match, () if provisos else support)
    else:
        limit = MAX_TEXT - ROOM * bool(provisos)
        text = _mail_text(table, group.match, group.action, support, limit)
    rule = Rule(
        id=rule_id(group),
        text=text,
        scope=scope_of(support),
        basis="observed",
        action=group.action,
        match=group.match,
    )
    return with_provisos(rule, provisos)


def rule_id(group: ItemGroup) -> str:
    match = group.match
    if isinstance(group, EditGroup):
        edit = group.edits[0]
        return make_id(f"{match.tool} {edit.phrase()}", "edit", casefold(match.tool), edit)
    if group.action == "reject":
        return rejection_id(group.identity or match)
    return mail_id(replace(match, unless=()) if match.unless else match, group.action)


def mail_id(match: Match, action: str, *scope: str) -> str:
    """A rule's id leaves out its exceptions and its scope, unless another rule has that id."""
    values = (getattr(match, name) for name in TEXT_FIELDS)
    label = " ".join([action.removeprefix("priority:"), *map(casefold, filter(None, values))])
    return make_id(label, match.folded().as_dict(), action, *scope)


def rejection_id(match: Match) -> str:
    label = re.sub(
        "^Do not (call |run )?(commands that start with )?|set to ", "", prohibition(match)
    )
    return make_id(f"no {label}", "reject", match.as_dict())


def _mail_text(table: Table, match: Match, action: str, support: Sequence[Item], limit: int) -> str:
    """Some agents are shown only display names, so the text has those too."""

    def name_of(sender: str) -> str:
        rows = table.by("sender").get(casefold(sender), ())
        return next(filter(None, (table.items[row].name for row in sorted(rows, reverse=True))), "")

    named = (each for each in support if casefold(each.name) not in ("", casefold(each.sender)))
    counts = Counter(each.name for each in named) if match.domain else Counter()
    names = [name for name, _ in counts.most_common(_MAX_NAMES)]
    about, unless = topic(match, names, name_of), exceptions(match, name_of)
    if len(text := f"{about}{unless} — {ADVICE[action]}") <= limit:
        return text
    about = shorten(topic(match, (), name_of), limit // 3)
    return f"{about}{shorten(unless, limit // 3)} — {ADVICE[action]}"


def _rejection_text(match: Match, support: Sequence[Item]) -> str:
    """A reason is quoted, unless that would give the agent two bounds."""
    text = prohibition(match) + _WHY
    reasons = [
        reason
        for reason in reasons_of(support[-200:])
        if not any(states_another(reason, each) for each in match.where)
    ]
    reason = typical_reason(reasons, MAX_TEXT - len(text) - len(' ("").'))
    return f'{text} ("{reason}").' if reason else f"{text}."


def names_the_call(reason: str, match: Match) -> bool:
    """Whether a person's `reason` names the tool or command, and every condition of `match`."""
    if _WHY in reason:  # We wrote that text, for an earlier match.
        return False
    called = match.subject or " ".join([match.tool, *(each.path for each in match.where)])
    is_named = mentions(reason, called) or objects_to(reason, called)
    return is_named and all(_names_the_values(reason, each) for each in (match, *match.unless))


def _names_the_values(reason: str, match: Match) -> bool:
    given = json.loads(match.arguments or "{}").items()
    for each in (*match.where, *(Condition(name, "is", value) for name, value in given)):
        # A flag is known by its name.
        word = each.path if isinstance(each.value, bool) else str(each.value)
        if not (states_only(reason, each) if each.test in BOUNDS else mentions(reason, word)):
            return False
    return True


def with_unless(rule: Rule, unless: Match) -> Rule | None:
    """A rule about mail with a first exception; None if its text has no room for that."""
    match = replace(rule.match, unless=(unless,))
    about, dash, advice = rule.text.rpartition(" — ")
    text = f"{about}{exceptions(match, lambda _: '')}{dash}{advice}"
    return replace(rule, match=match, text=text) if dash and len(text) <= MAX_TEXT else None


def make_candidate(table: Table, found: Finding, rule: Rule | None = None) -> Candidate:
    """`rule` is given for a past rule, which keeps its own words."""
    group, support, doubt = found.group, table.items_at(found.support), found.doubt
    rule = rule or make_rule(table, group, support)
    if doubt and (tally := table.tally(group, group.rows - table.outdated)).misses:
        doubt = f"{tally.hits:,} of {tally.hits + tally.misses:,}: {doubt}"
    candidate = judge_rule(rule, support, found.exceptions, doubt)
    if found.objection and candidate.status != "watching":
        candidate = replace(candidate, status="held", reason=found.objection)
    if group.since:
        candidate = _with_earlier_items(table, group, candidate)
    candidate = _with_proviso_noted(table, group, candidate)
    can_tell = candidate.exceptions or table.untouched or not table.is_mail
    return candidate if can_tell else replace(candidate, exceptions=None)


def _with_earlier_items(table: Table, group: ItemGroup, candidate: Candidate) -> Candidate:
    """Items kept before a change of mind do not hold a rule back, but its reviewer sees them."""
    kept = group.earlier.difference(table.corrections)
    against = table.exceptions(replace(group, rows=group.rows | kept))
    if earlier := against.units - (candidate.exceptions or 0):
        note = f"Before {group.since[:10]}, you kept {plural(earlier, 'such item')}."
        candidate = replace(candidate, warnings=(note,))
    return replace(candidate, exceptions=against.units, exception_examples=against.examples)


def _with_proviso_noted(table: Table, group: ItemGroup, candidate: Candidate) -> Candidate:
    """Nor do the items that a proviso may explain. The reviewer also hears of one left out."""
    rule, notes = candidate.rule, list(candidate.warnings)
    if group.excused:
        kept = group.excused | group.earlier.difference(table.corrections)
        against = table.exceptions(replace(group, rows=group.rows | kept))
        if excused := against.units - (candidate.exceptions or 0):
            notes.append(f"Its proviso may explain {plural(excused, 'exception')}.")
            reason = "" if candidate.status == "ready" else candidate.reason
            candidate = replace(
                candidate,
                exceptions=against.units,
                exception_examples=against.examples,
                reason=reason,
            )
    if quotes_in(rule.text) and any(unsaid(rule, table.provisos(group.agreeing))):
        notes.append(
            "The reasons have more provisos than fit in the text. Read them, and reword it."
        )
    return replace(candidate, warnings=tuple(notes))


def judge_rule(
    rule: Rule, support: Sequence[Item], against: ExceptionCount, doubt: str = ""
) -> Candidate:
    """`judge`, with reasons that speak of mail, or of rejected or changed calls."""
    share = "{count} of {total} were " + ("rejected" if rule.action == "reject" else "changed")
    reasons = (
        _MAIL_REASONS
        if rule.action in TRIAGE
        else Reasons(outnumbered=f"only {share}", ready=share)
    )
    return judge(rule, support, against, doubt=doubt, reasons=reasons)
