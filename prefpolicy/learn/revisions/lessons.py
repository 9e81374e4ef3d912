"""Weigh the habits that a language model has named against all that the drafts show."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from prefpolicy.learn.candidate import Candidate, PastRule
from prefpolicy.learn.revisions.diff import Phrase
from prefpolicy.learn.revisions.passages import removed_in
from prefpolicy.learn.revisions.phrases import Drafts, has_content
from prefpolicy.learn.revisions.sure import Finding
from prefpolicy.learn.revisions.wording import one_quote_mark
from prefpolicy.learn.threshold import Exceptions, judge
from prefpolicy.store.item import Item


def quoted_phrases(quotes: Iterable[Item], drafts: Drafts) -> list[Phrase]:
    """What the quoted changes take out. What went in one draft only was probably just near by."""
    phrases = dict.fromkeys(phrase for item in quotes for phrase in removed_in(item.text))
    units = ({each.revision.unit for each in drafts.removals.get(p, ())} for p in phrases)
    return [phrase for phrase, found in zip(phrases, units, strict=True) if len(found) > 1]


def weighed(lesson: Candidate, drafts: Drafts) -> Candidate:
    """A draft that keeps the words which the quoted changes take out is an exception.

    A small word has many uses, so only the model can tell which of those count.
    """
    rule = lesson.rule
    if rule.basis == "observed" and not rule.evidence:
        rule = replace(rule, basis="revision")
    if lesson.status != "ready":
        return replace(lesson, rule=rule)
    phrases = filter(has_content, quoted_phrases(lesson.support, drafts))
    cited = {item.unit for item in lesson.support}
    left = (item for item in drafts.habit(phrases).against if (item.unit or item.id) not in cited)
    candidate = judge(rule, lesson.support, Exceptions([*left, *lesson.exception_examples]))
    reason = candidate.reason or lesson.reason
    return replace(candidate, reason=reason, contradicts=lesson.contradicts)


def named_by(
    lessons: Sequence[Candidate], past_rules: Sequence[PastRule], drafts: Drafts
) -> Callable[[Finding], bool]:
    """Whether a model's rule covers a finding: it quotes such a change, or names the word."""
    decided = {each.rule.id for each in past_rules}
    standing = [each for each in lessons if each.status == "ready" or each.rule.id in decided]
    phrases = set(quoted_phrases((item for each in standing for item in each.support), drafts))
    # A clone without the lessons still has the rules that they became.
    rules = [*(each.rule for each in standing), *(each.rule for each in past_rules)]
    texts = one_quote_mark(" ".join(rule.text for rule in rules if rule.worded_by))

    def is_named(finding: Finding) -> bool:
        words = {finding.detail, *(each.spelling for each in finding.habit.removals)} - {""}
        is_in_text = any(one_quote_mark(f'"{word}"') in texts for word in words)
        return is_in_text or not phrases.isdisjoint(finding.habit.phrases)

    return is_named
