"""Rules from a person's edits to an agent's drafts."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import median

from prefpolicy.learn.candidate import Candidate, scope_of
from prefpolicy.learn.revisions.diff import MIN_LISTED, Revision, Text
from prefpolicy.learn.revisions.habits import mine_habits
from prefpolicy.learn.revisions.phrases import mine_phrases
from prefpolicy.learn.threshold import Exceptions, judge
from prefpolicy.policy.match import casefold
from prefpolicy.policy.rule import Rule, make_id
from prefpolicy.store.item import Evidence, count_units
from prefpolicy.text.safe import shorten

#: A draft was shortened or lengthened if one version has at most this share of the other's words,
LENGTH_RATIO = 0.85
#: and at least this many fewer.
MIN_WORDS = 4


def mine_revisions(evidence: Evidence) -> list[Candidate]:
    """Candidates for a person's habits, the phrases that they remove and the length they want."""
    revisions = [
        Revision(item, Text(item.before), Text(item.after))
        for item in evidence.corrected
        if item.outcome == "revision"
        and isinstance(item.before, str)
        and isinstance(item.after, str)
    ]
    revisions = [each for each in revisions if each.before.words and each.after.words]
    edited = [each for each in revisions if not each.is_rewrite]
    habits, claimed = [], defaultdict[Revision, set[int]](set)
    for candidate, positions in mine_habits(edited):
        habits.append(candidate)
        for revision, taken in positions.items():
            claimed[revision].update(taken)
    phrases, explained = mine_phrases(edited, claimed)
    return [*habits, *phrases, *_mine_lengths(revisions, explained)]


def _mine_lengths(revisions: list[Revision], explained: Counter[Revision]) -> Iterator[Candidate]:
    """A candidate for all drafts. If exceptions hold it, those for single kinds that are ready."""
    kinds: dict[str, list[Revision]] = defaultdict(list)
    for revision in revisions:
        kinds[casefold(revision.item.kind)].append(revision)
    for direction in ("shorter", "longer"):
        ratios = {
            each: len(each.after.words) / len(each.before.words)
            for each in revisions
            if _direction(each, explained[each]) == direction
        }
        overall = _length_candidate(direction, revisions, ratios)
        if overall and overall.status == "held":
            narrower = (
                _length_candidate(direction, drafts, ratios, drafts[0].item.kind)
                for kind, drafts in kinds.items()
                if kind
            )
            yield from [each for each in narrower if each and each.status == "ready"] or [overall]
        elif overall:
            yield overall


def _direction(revision: Revision, explained: int) -> str:
    """How the length changed, apart from the `explained` words that phrase rules account for."""
    before, after = len(revision.before.words) - explained, len(revision.after.words)
    if abs(before - after) < MIN_WORDS or min(before, after) > LENGTH_RATIO * max(before, after):
        return ""
    return "shorter" if after < before else "longer"


def _length_candidate(
    direction: str, drafts: Sequence[Revision], ratios: dict[Revision, float], kind: str = ""
) -> Candidate | None:
    support = [each.item for each in drafts if each in ratios]
    if count_units(support) < MIN_LISTED:
        return None
    change = abs(1 - median(ratios[each] for each in drafts if each in ratios))
    what = f"{shorten(kind, 40)} drafts" if kind else "drafts"
    verb = "shortens" if direction == "shorter" else "lengthens"
    rule = Rule(
        id=make_id(f"write {direction} {what}", "length", direction, casefold(kind)),
        text=f"Write {direction} {what} — the user {verb} them by about {round(change, 1):.0%}.",
        scope=scope_of(support),
        basis="revision",
        topics=(kind,) if kind else (),
    )
    return judge(rule, support, Exceptions(each.item for each in drafts if each not in ratios))
