"""Rules from a person's edits to an agent's drafts."""

from collections import Counter
from collections.abc import Sequence

from prefpolicy.learn.candidate import THRESHOLD, Candidate, PastRule
from prefpolicy.learn.revisions.diff import Revision, revisions_in
from prefpolicy.learn.revisions.lengths import length_candidates
from prefpolicy.learn.revisions.lessons import named_by, weighed
from prefpolicy.learn.revisions.phrases import Drafts
from prefpolicy.learn.revisions.sure import Finding, find_words
from prefpolicy.learn.revisions.wording import word_candidates
from prefpolicy.store.item import Evidence, count_units


def mine_revisions(
    evidence: Evidence, past_rules: Sequence[PastRule] = (), lessons: Sequence[Candidate] = ()
) -> list[Candidate]:
    """Candidates for the words that a person removes, and for the lengths that they want.

    `lessons` are the habits that a model named, which are returned weighed against the drafts.
    """
    revisions = revisions_in(evidence.corrected)
    drafts = Drafts(revisions)
    findings = find_words(drafts)
    counted = [
        *word_candidates(findings, drafts, past_rules, named_by(lessons, past_rules, drafts)),
        *length_candidates(revisions, _words_cut(findings)),
    ]
    # A model sees only some of the changes, so where both have one rule, the full count stands.
    ids = {each.rule.id for each in counted}
    return [*counted, *(weighed(each, drafts) for each in lessons if each.rule.id not in ids)]


def _words_cut(findings: Sequence[Finding]) -> Counter[Revision]:
    """How many words these habits took out of each revision."""
    cut = Counter[Revision]()
    for sort, habit, _ in findings:
        if sort != "mark" and count_units(habit.support) >= THRESHOLD:
            for each in habit.removals:
                cut[each.revision] += len(each.place) - len(each.replacement.split())
    return cut
