"""Classes of edit that no single phrase describes: dialogue tags, serial commas and tense."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from prefpolicy.learn.candidate import Candidate, scope_of
from prefpolicy.learn.revisions.diff import MIN_CUT_SHARE, MIN_LISTED, Revision, Text
from prefpolicy.learn.threshold import Exceptions, judge
from prefpolicy.policy.rule import Rule, make_id
from prefpolicy.store.item import count_units
from prefpolicy.words.tokens import stem

_TAG_ADVERB = re.compile(
    r"\b(?:said|says|asked|asks|replied|answered|whispered|shouted|muttered|murmured),?\s+"
    r"(?:(?:s?he|[A-Z]\w+)\s+)?(?!(?:only|really|family|reply)\b)([a-z]+ly)\b"
)
# "And" after a second item, unless a subject follows it and so starts a new clause.
_LIST = r"\w,\s+(?!(?:and|or|but|so)\b)(?:[\w'’-]+\s+){0,2}[\w'’-]+%s\s+(?:and|or)\s+(?!I\b|s?he\b)"
_SERIAL, _NOT_SERIAL = re.compile(_LIST % ","), re.compile(_LIST % "")
_IRREGULAR = dict(
    re.findall(
        r"(\S+):(\S+)",
        """was:is|am were:are had:has|have did:does|do wasn't:isn't didn't:doesn't|don't could:can
        would:will said:say went:goes|go came:come saw:see took:take made:make knew:know got:get
        thought:think felt:feel stood:stand sat:sit ran:run told:tell found:find gave:give
        held:hold left:leave heard:hear began:begin kept:keep spoke:speak fell:fall""",
    )
)


class EditCounts(NamedTuple):
    """What one revision shows of a habit."""

    made: int
    #: The places where the edit could have been made too.
    left: int
    #: The words of the draft that it accounts for.
    positions: Sequence[int] = ()

    @property
    def shows_habit(self) -> bool:
        return self.made > 0 and self.made >= MIN_CUT_SHARE * (self.made + self.left)


def _tag_adverbs(revision: Revision) -> EditCounts:
    old, new = (text.find(_TAG_ADVERB) for text in (revision.before, revision.after))
    return EditCounts(len(old) - len(new), len(new), old)


def _commas(unwanted: re.Pattern[str], wanted: re.Pattern[str], revision: Revision) -> EditCounts:
    def gained(pattern: re.Pattern[str]) -> int:
        return len(revision.after.find(pattern)) - len(revision.before.find(pattern))

    return EditCounts(min(gained(wanted), -gained(unwanted)), len(revision.after.find(unwanted)))


def _is_past_of(present: str, past: str) -> bool:
    if past in _IRREGULAR:
        return bool(re.fullmatch(f"(?:{_IRREGULAR[past]})s?", present))
    is_regular = past.endswith("ed") and not present.endswith(("ed", "ing", "ly"))
    return is_regular and stem(past) == stem(present)


def _tense(to_past: bool, revision: Revision) -> EditCounts:
    changed = [
        at
        for old, new in revision.changes
        if len(old) == len(new)
        for at, to in zip(old, new, strict=True)
        for pair in [(revision.before.tokens[at], revision.after.tokens[to])]
        if _is_past_of(*(pair if to_past else reversed(pair)))
    ]
    return EditCounts(len(changed), _verbs_in(revision.after, past=not to_past), changed)


def _verbs_in(text: Text, past: bool) -> int:
    """Only verbs whose form gives their tense away: "-ed" and "-s" end other words too."""
    verbs = _IRREGULAR if past else ("is", "am", "are", "has", "does", "says", "goes", "isn't")
    return sum(word in verbs for word in text.words)


_HABITS: dict[str, Callable[[Revision], EditCounts]] = {
    'Do not put an adverb after "said" or another dialogue tag.': _tag_adverbs,
    "Use the serial comma.": partial(_commas, _NOT_SERIAL, _SERIAL),
    "Do not use the serial comma.": partial(_commas, _SERIAL, _NOT_SERIAL),
    "Write in the present tense.": partial(_tense, False),
    "Write in the past tense.": partial(_tense, True),
}


def mine_habits(
    revisions: Sequence[Revision],
) -> Iterator[tuple[Candidate, dict[Revision, Sequence[int]]]]:
    """Each candidate, with the words that it accounts for. One small edit makes none."""
    for text, edits_in in _HABITS.items():
        edits = {each: edits_in(each) for each in revisions}
        shown = {each: found.positions for each, found in edits.items() if found.shows_habit}
        support = [each.item for each in shown]
        left = [each.item for each, found in edits.items() if found.left and each not in shown]
        if count_units(support) >= MIN_LISTED and 2 * len(support) >= len(left):
            name = make_id(text, "habit", text)
            rule = Rule(id=name, text=text, scope=scope_of(support), basis="revision")
            yield judge(rule, support, Exceptions(left)), shown
