"""Rules from a person's edits to an agent's drafts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from prefpolicy.learn.candidate import THRESHOLD, Candidate, PastRule
from prefpolicy.learn.revisions.diff import Revision, drafts_in
from prefpolicy.learn.revisions.grouping import group_findings
from prefpolicy.learn.revisions.lengths import length_candidates
from prefpolicy.learn.revisions.lessons import weighed
from prefpolicy.learn.revisions.phrases import Drafts
from prefpolicy.learn.revisions.sure import WordFinding, find_words
from prefpolicy.learn.revisions.wording import word_candidate
from prefpolicy.store.item import Evidence, count_units

#: An editor has more habits than an agent has room for rules. So many come from one set of drafts.
MOST_HABITS = 8


def mine_revisions(
    evidence: Evidence, past_rules: Sequence[PastRule] = (), lessons: Sequence[Candidate] = ()
) -> list[Candidate]:
    """Candidates for the words that a person removes, and for the lengths that they want.

    `lessons` are the habits that a model named, which are returned weighed against the drafts.
    """
    revisions = drafts_in(evidence)
    drafts = Drafts(revisions)
    findings = find_words(drafts)
    groups = group_findings(findings, past_rules, lessons)
    counted = [
        *(word_candidate(name, group, drafts) for name, group in groups.items()),
        *length_candidates(revisions, _words_cut(findings)),
    ]
    # A model sees only some of the changes, so where both have one rule, the full count stands.
    ids = {each.rule.id for each in counted}
    named = [weighed(each, drafts) for each in lessons if each.rule.id not in ids]
    return list(_with_the_weakest_held([*counted, *named], past_rules))


def _with_the_weakest_held(
    candidates: Sequence[Candidate], past_rules: Sequence[PastRule]
) -> Iterator[Candidate]:
    """Once the agent obeys the stronger rules, a held habit that goes on will overtake them."""
    status = {each.rule.id: each.status for each in past_rules}
    stronger: list[set[str]] = []
    for each in sorted(candidates, key=lambda e: (-e.count, e.rule.id not in status, e.rule.id)):
        drafts = {item.unit or item.id for item in each.support}
        is_new = each.status == "ready" and each.rule.id not in status
        if is_new and sum(not drafts.isdisjoint(other) for other in stronger) >= MOST_HABITS:
            reason = f"behind {MOST_HABITS} stronger habits in the same drafts"
            yield replace(each, status="held", reason=reason)
            continue
        if is_new or status.get(each.rule.id) in ("proposed", "known"):
            stronger.append(drafts)
        yield each


def _words_cut(findings: Sequence[WordFinding]) -> Counter[Revision]:
    """How many words these habits took out of each revision."""
    cut = Counter[Revision]()
    for sort, habit, _ in findings:
        if sort != "mark" and count_units(habit.support) >= THRESHOLD:
            for each in habit.removals:
                cut[each.revision] += len(each.place) - len(each.replacement.split())
    return cut
