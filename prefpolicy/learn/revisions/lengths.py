"""Rules on the length of drafts and of their paragraphs."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from statistics import median
from typing import NamedTuple

from prefpolicy.learn.candidate import Candidate, scope_of
from prefpolicy.learn.revisions.diff import Revision, Text
from prefpolicy.learn.revisions.phrases import MIN_LISTED
from prefpolicy.learn.threshold import Exceptions, judge
from prefpolicy.policy.match import casefold
from prefpolicy.policy.rule import Rule, make_id
from prefpolicy.store.item import count_units
from prefpolicy.text.safe import shorten
from prefpolicy.words.length import reading_length

#: A length has changed if one version has at most this share of the other's words,
LENGTH_RATIO = 0.85
#: and at least this many fewer.
MIN_WORDS = 4
#: The same share for a typical paragraph, which moves more by chance.
PARAGRAPH_RATIO = 0.75


class _Measured(NamedTuple):
    """One habit in some drafts."""

    #: For the rule's id, with the kind of draft.
    identity: tuple[str, str]
    label: str
    text: str
    support: list[Revision]
    against: list[Revision]


#: Takes drafts, and what to call them.
_Measure = Callable[[Sequence[Revision], str], _Measured | None]


def length_candidates(
    revisions: list[Revision], explained: Counter[Revision]
) -> Iterator[Candidate]:
    """A candidate for all drafts. If exceptions hold it, those for single kinds that are ready.

    `explained` has the number of words that other rules account for cutting.
    """
    kinds: dict[str, list[Revision]] = defaultdict(list)
    for revision in revisions:
        kinds[casefold(revision.item.kind)].append(revision)
    paragraphs = {each: (_paragraphs(each.before), _paragraphs(each.after)) for each in revisions}
    for direction in ("shorter", "longer"):
        for measure in (
            partial(_of_drafts, direction, explained),
            partial(_of_paragraphs, direction, paragraphs),
        ):
            overall = _candidate(measure, revisions)
            if overall and overall.status == "held":
                narrower = (_candidate(measure, v, v[0].item.kind) for k, v in kinds.items() if k)
                yield from [e for e in narrower if e and e.status == "ready"] or [overall]
            elif overall:
                yield overall


def _candidate(measure: _Measure, drafts: Sequence[Revision], kind: str = "") -> Candidate | None:
    found = measure(drafts, f"{shorten(kind, 40)} drafts" if kind else "")
    if not found:
        return None
    support, units = [each.item for each in found.support], {each.unit for each in found.support}
    if count_units(support) < MIN_LISTED:
        return None
    rule = Rule(
        id=make_id(found.label, *found.identity, casefold(kind)),
        text=found.text,
        scope=scope_of(support),
        basis="revision",
        topics=(kind,) if kind else (),
    )
    return judge(rule, support, Exceptions(e.item for e in found.against if e.unit not in units))


def _direction(before: float, after: float, ratio: float) -> str:
    if abs(before - after) < MIN_WORDS or min(before, after) > ratio * max(before, after):
        return ""
    return "shorter" if after < before else "longer"


def _of_drafts(
    direction: str, explained: Counter[Revision], drafts: Sequence[Revision], what: str
) -> _Measured | None:
    ratios = {
        each: after / before
        for each in drafts
        for before, after in [(len(each.before.words), len(each.after.words))]
        if _direction(before - explained[each], after, LENGTH_RATIO) == direction
    }
    if not ratios:
        return None
    change, verb = (
        abs(1 - median(ratios.values())),
        "shortens" if direction == "shorter" else "lengthens",
    )
    label = f"Write {direction} {what or 'drafts'}"
    text = f"{label} — the user {verb} them by about {round(change, 1):.0%}."
    return _Measured(("length", direction), label, text, list(ratios), list(drafts))


def _of_paragraphs(
    direction: str,
    paragraphs: dict[Revision, tuple[list[int], list[int]]],
    drafts: Sequence[Revision],
    what: str,
) -> _Measured | None:
    """Cutting or adding text changes paragraphs too, so their number must go the other way."""
    sign, edited = (1 if direction == "shorter" else -1), {e: paragraphs[e][1] for e in drafts}
    support = [
        each
        for each in drafts
        for old, new in [paragraphs[each]]
        if sign * (len(new) - len(old)) > 0
        and _direction(_typical(old), _typical(new), PARAGRAPH_RATIO) == direction
    ]
    if not support:
        return None
    label, where = f"Write {direction} paragraphs", f" in {what}" if what else ""
    if direction == "shorter":
        limit = 10 * math.ceil(median(max(edited[each]) for each in support) / 10)
        text = (
            f"Keep paragraphs{where} to about {limit} words at most — the user splits longer ones."
        )
        against = [each for each in drafts if max(edited[each], default=0) > limit]
    else:
        usual = median(_typical(edited[each]) for each in support)
        words = 10 * math.ceil(usual / 10)
        text = f"{label}{where}, of about {words} words — the user joins short ones."
        against = [
            e for e in drafts if edited[e][1:] and _typical(edited[e]) < PARAGRAPH_RATIO * usual
        ]
    return _Measured(("paragraphs", direction), f"{label} {what}", text, support, against)


def _paragraphs(text: Text) -> list[int]:
    """The words in each. Without blank lines, a line that ends a sentence ends a paragraph."""
    parts = re.split(r"\n\s*\n", text.prose.strip())
    parts = parts if parts[1:] else re.split(r"""(?<=[.!?…"”。！？」])\s*\n""", parts[0])
    return list(filter(None, map(reading_length, parts)))


def _typical(paragraphs: list[int]) -> float:
    """The length of the paragraph that the average word is in, which headings hardly move."""
    return sum(each * each for each in paragraphs) / sum(paragraphs)
