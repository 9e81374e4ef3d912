"""Give the evidence to each miner. Mail is mined apart, as nothing else bears on it.

A miner is imported only if there is evidence for it, because most runs have only chat.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import tzinfo

from prefpolicy.learn.candidate import Candidate, PastRule
from prefpolicy.learn.hours import mine_hours
from prefpolicy.learn.outsiders import with_outsiders_named
from prefpolicy.learn.remarks.lessons import lesson_groups
from prefpolicy.learn.remarks.remarks import mine_remarks
from prefpolicy.learn.remarks.rewording import with_rewordings
from prefpolicy.policy.match import Match
from prefpolicy.policy.rule import ABOUT_CALLS
from prefpolicy.store.item import Evidence, is_about_drafts
from prefpolicy.words.meaning import Meaning


def mine(
    evidence: Evidence,
    past_rules: Sequence[PastRule],
    meaning: Meaning,
    *,
    broad: bool = False,
    provisos: Mapping[str, str] | None = None,
) -> list[Candidate]:
    mail = mine_mail(evidence, past_rules, broad=broad, provisos=provisos)
    return [*mail, *mine_others(evidence, past_rules, meaning, provisos=provisos)]


def mine_mail(
    evidence: Evidence,
    past_rules: Sequence[PastRule],
    *,
    broad: bool = False,
    dismissed: Collection[str] = (),
    provisos: Mapping[str, str] | None = None,
) -> list[Candidate]:
    from prefpolicy.learn.matches.candidates import learn_mail

    found = learn_mail(evidence, past_rules, broad=broad, dismissed=dismissed, provisos=provisos)
    return list(map(with_outsiders_named, found))


def mine_others(
    evidence: Evidence,
    past_rules: Sequence[PastRule],
    meaning: Meaning,
    timezone: tzinfo | None = None,
    dismissed: Collection[str] = (),
    provisos: Mapping[str, str] | None = None,
) -> list[Candidate]:
    """The candidates from calls, remarks, feedback, revisions and hours of activity."""
    outcomes = {item.outcome for item in evidence.corrected}
    worded = [_in_words(each) for each in past_rules]
    if outcomes.intersection(ABOUT_CALLS):
        from prefpolicy.learn.matches.candidates import learn_calls
        from prefpolicy.learn.overlap import without_edits, without_overlap

        calls = learn_calls(evidence, past_rules, dismissed, provisos)
        said = without_edits(evidence, calls)
        lessons = lesson_groups(said.lessons, past_rules)
        remarks = mine_remarks(said, worded, meaning, lessons)
        found = list(without_overlap(calls, remarks, past_rules))
    else:
        lessons = lesson_groups(evidence.lessons, past_rules)
        found = mine_remarks(evidence, worded, meaning, lessons)
    found = list(map(with_outsiders_named, with_rewordings(found, evidence, past_rules)))
    if "feedback" in outcomes:
        from prefpolicy.learn.remarks.feedback import mine_feedback

        found += mine_feedback(evidence, past_rules, meaning, lessons)
    if "revision" in outcomes:
        from prefpolicy.learn.revisions.miner import mine_revisions

        of_drafts = [each for each in found if is_about_drafts(each.support)]
        found = [each for each in found if not is_about_drafts(each.support)]
        found += mine_revisions(evidence, past_rules, of_drafts)
    return [*found, *(mine_hours(evidence, timezone) if timezone else ())]


def _in_words(past_rule: PastRule) -> PastRule:
    """A rule about calls without its conditions, so that remarks are compared with its text."""
    if past_rule.rule.action not in ABOUT_CALLS:
        return past_rule
    return replace(past_rule, rule=replace(past_rule.rule, action=None, match=Match()))
