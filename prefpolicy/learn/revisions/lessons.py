"""Weigh the habits that a language model has named against all that the drafts show."""

from dataclasses import replace

from prefpolicy.learn.candidate import Candidate
from prefpolicy.learn.revisions.passages import removed_in
from prefpolicy.learn.revisions.phrases import Drafts, has_content
from prefpolicy.learn.threshold import Exceptions, judge


def weighed(lesson: Candidate, drafts: Drafts) -> Candidate:
    """A draft that keeps the words which the quoted changes take out is an exception.

    A small word has many uses, and one that went in a single draft may only have stood near the
    real change. Of those, only the model can tell which count.
    """
    rule = lesson.rule
    if rule.basis == "observed" and not rule.evidence:
        rule = replace(rule, basis="revision")
    if lesson.status != "ready":
        return replace(lesson, rule=rule)
    quoted = dict.fromkeys(phrase for item in lesson.support for phrase in removed_in(item.text))
    phrases = (
        phrase
        for phrase in filter(has_content, quoted)
        if len({each.revision.unit for each in drafts.removals.get(phrase, ())}) > 1
    )
    cited = {item.unit for item in lesson.support}
    left = (item for item in drafts.habit(phrases).against if (item.unit or item.id) not in cited)
    candidate = judge(rule, lesson.support, Exceptions([*left, *lesson.exception_examples]))
    reason = candidate.reason or lesson.reason
    return replace(candidate, reason=reason, contradicts=lesson.contradicts)
