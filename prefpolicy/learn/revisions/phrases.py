"""The words and phrases that a person keeps cutting or replacing."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

from prefpolicy.learn.candidate import THRESHOLD, Candidate, scope_of
from prefpolicy.learn.odds import Tally, clearest_part
from prefpolicy.learn.revisions.diff import (
    MARKS,
    MIN_CUT_SHARE,
    MIN_LISTED,
    Deletion,
    Phrase,
    Revision,
    Text,
    is_word,
)
from prefpolicy.learn.threshold import Exceptions, judge
from prefpolicy.policy.rule import Rule, make_id
from prefpolicy.store.item import count_units
from prefpolicy.text.safe import shorten
from prefpolicy.words.lexicon import FUNCTION_WORDS

#: With fewer revisions than this, three alike are not tested for chance.
_MANY_REVISIONS = 20

#: From this many uses in one draft on, what counts is the rate at which a phrase is cut.
_MANY_USES = 4

#: Where one phrase was removed.
Places: TypeAlias = dict[Revision, list[Deletion]]

_ARTICLES = frozenset({"a", "an", "the"})
_LINKS = frozenset({"to", "of", "that"})


def mine_phrases(
    revisions: Sequence[Revision], claimed: dict[Revision, set[int]]
) -> tuple[list[Candidate], Counter[Revision]]:
    """The candidates, and how many words those that are ready took out of each revision.

    `claimed` has the words that other candidates account for, and gains those of these.
    """
    keeping: dict[str, list[Revision]] = defaultdict(list)
    for revision in revisions:
        for token in set(revision.after.tokens):
            keeping[token].append(revision)
    candidates = []
    explained: Counter[Revision] = Counter()
    is_chance = _chance_test(revisions)
    for phrase, everywhere in _recurring(revisions):
        places = _unclaimed(everywhere, claimed)
        if _units(places) < MIN_LISTED or not _is_style(phrase, places):
            continue
        support = [each.item for each in places]
        holders = min((keeping[token] for token in phrase), key=len)
        left_in = [each for each in holders if each not in places and each.after.count(phrase)]
        candidate = judge(_rule(phrase, places), support, Exceptions(each.item for each in left_in))
        cut, left = candidate.count, len(left_in)
        if not all(_mostly_removed(phrase, each) for each in places):
            left = sum(each.after.count(phrase) for each in (*places, *left_in))
            cut = sum(each.before.count(phrase) for each in (*places, *left_in)) - left
            if cut < MIN_CUT_SHARE * (cut + left) or is_chance(Tally(cut, left)):
                continue
            rate = f"cut {cut:,} of {cut + left:,} times"
            candidate = replace(candidate, reason=candidate.reason or rate)
        if candidate.status == "watching" and left_in:
            continue
        if (
            len(revisions) >= _MANY_REVISIONS
            and is_chance(Tally(cut, left))
            and not _usual_replacement(places)
        ):
            if candidate.status != "ready":
                continue
            candidate = replace(candidate, status="held", reason="could be chance in so many edits")
        candidates.append(candidate)
        for revision, removals in places.items():
            for removal in removals:
                claimed[revision].update(removal.positions)
                if candidate.status == "ready" and phrase[0] not in MARKS:
                    explained[revision] += len(phrase) - len(Text(removal.replacement).words)
    return candidates, explained


def _units(places: Places) -> int:
    return count_units(revision.item for revision in places)


def _recurring(revisions: Sequence[Revision]) -> list[tuple[Phrase, Places]]:
    """Phrases that were cut on purpose, the commonest and then the longest first."""
    found: dict[Phrase, Places] = defaultdict(dict)
    for revision in revisions:
        for removal in revision.removals():
            found[removal.phrase].setdefault(revision, []).append(removal)
    recurring = [
        (phrase, {each: at for each, at in places.items() if _is_cut(phrase, each)})
        for phrase, places in found.items()
        if len(places) >= MIN_LISTED
    ]
    return sorted(recurring, key=lambda pair: (-_units(pair[1]), -len(pair[0]), pair[0]))


def _is_cut(phrase: Phrase, revision: Revision) -> bool:
    """Whether most uses went or, of many, a far greater share than of the draft's other words."""
    before, after = revision.before.count(phrase), revision.after.count(phrase)
    is_thinned = before >= _MANY_USES and before - after > 2 * revision.share_cut * before
    return is_thinned or _mostly_removed(phrase, revision)


def _mostly_removed(phrase: Phrase, revision: Revision) -> bool:
    return revision.before.count(phrase) > 2 * revision.after.count(phrase)


def _unclaimed(places: Places, claimed: dict[Revision, set[int]]) -> Places:
    """The removals that do not overlap a phrase which has a candidate already."""
    free = {
        revision: [each for each in removals if claimed[revision].isdisjoint(each.positions)]
        for revision, removals in places.items()
    }
    return {revision: removals for revision, removals in free.items() if removals}


def _is_style(phrase: Phrase, places: Places) -> bool:
    """Whether it is a matter of style.

    Numbers and articles never are. Function words and names are if one thing replaces them.
    """
    if any(token[0].isdigit() for token in phrase) or _ARTICLES.issuperset(phrase):
        return False
    doubtful = FUNCTION_WORDS.issuperset(phrase) or _is_corrected_name(places)
    return not doubtful or bool(_usual_replacement(places))


def _is_corrected_name(places: Places) -> bool:
    """Whether one name, such as a day, was replaced by another: that corrects a fact."""
    found = [(revision.before, each) for revision, removals in places.items() for each in removals]
    inner = any(each.start and is_word(text.tokens[each.start - 1]) for text, each in found)
    return inner and all(
        text.spelling(each.start, each.start + 1)[0].isupper() and each.replacement[:1].isupper()
        for text, each in found
    )


def _usual_replacement(places: Places) -> str:
    """What was written instead in more than two thirds of the revisions, if anything."""
    written = [removals[0].replacement for removals in places.values()]
    usual, times = Counter(map(str.casefold, written)).most_common(1)[0]
    if 3 * times <= 2 * len(written):
        return ""
    # Lower case sorts last, and shows that a capital came only from starting a sentence.
    return max(each for each in written if each.casefold() == usual)


def _link(places: Places) -> str:
    """The word that always follows the phrase and completes it: the "to" of "in order to"."""
    following = {
        "".join(revision.before.tokens[each.positions.stop : each.positions.stop + 1])
        for revision, removals in places.items()
        for each in removals
    }
    return following.pop() if len(following) == 1 and following <= _LINKS else ""


def _rule(phrase: Phrase, places: Places) -> Rule:
    name = MARKS.get(phrase[0]) or " ".join(phrase)
    return Rule(
        id=make_id(f"avoid {name}", "revision", phrase),
        text=_text(phrase, places),
        scope=scope_of(revision.item for revision in places),
        basis="revision",
    )


def _text(phrase: Phrase, places: Places) -> str:
    if phrase[0] in MARKS:
        return f"Do not use {MARKS[phrase[0]]}."
    old = max(
        revision.before.spelling(removals[0].start, removals[0].positions.stop)
        for revision, removals in places.items()
    )
    new = _usual_replacement(places)
    if len(phrase) == 2 and phrase[0] in FUNCTION_WORDS and (link := _link(places)):
        old, new = f"{old} {link}", f"{new} {link}".strip()
    if new:
        return f'Write "{shorten(new, 100)}" instead of "{shorten(old, 150)}".'
    # Worded as a person would state it, so that their own rule is recognised as the same.
    return f'Do not use the {"word" if len(phrase) == 1 else "phrase"} "{shorten(old, 200)}".'


def _chance_test(revisions: Sequence[Revision]) -> Callable[[Tally], bool]:
    """Whether a phrase's cuts could be chance: among many edits, some word is often cut."""
    drafts = Counter(word for revision in revisions for word in set(revision.before.words))
    tried = sum(count >= THRESHOLD for count in drafts.values())
    cut = sum(len(old) for revision in revisions for old, _ in revision.changes)
    left = sum(len(revision.before.tokens) for revision in revisions) - cut

    def is_chance(uses: Tally) -> bool:
        whole = Tally(max(cut, uses.hits), max(left, uses.misses))
        return not clearest_part([(True, uses)], whole, tried)

    return is_chance
