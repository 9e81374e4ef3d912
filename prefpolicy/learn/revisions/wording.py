"""Word the rule for some words that are cut or replaced."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from prefpolicy.learn.candidate import Candidate, scope_of
from prefpolicy.learn.revisions.diff import Phrase
from prefpolicy.learn.revisions.phrases import MARKS, Drafts, Habit
from prefpolicy.learn.revisions.sure import WordFinding
from prefpolicy.learn.threshold import Exceptions, judge
from prefpolicy.policy.rule import MAX_TEXT, Rule
from prefpolicy.text.safe import listed, shorten
from prefpolicy.words.lexicon import FUNCTION_WORDS

_EXAMPLES = 3
_LINKS = frozenset({"to", "of", "that"})
_UNNAMED = "part of a wider habit; --llm names it, or use `add TEXT --from ID`"


def word_candidate(name: str, findings: Sequence[WordFinding], drafts: Drafts) -> Candidate:
    habit = drafts.habit(phrase for each in findings for phrase in each.habit.phrases)
    rule = Rule(
        id=name, text=_text(findings, habit), scope=scope_of(habit.support), basis="revision"
    )
    doubt = _UNNAMED if findings[0].sort == "grammar" else ""
    candidate = judge(rule, habit.support, Exceptions(habit.against), doubt=doubt)
    changed, left = map(int, habit.uses)
    rate = f"changed {changed:,} of {changed + left:,} times" if left else ""
    return replace(candidate, reason=candidate.reason or rate)


def _text(findings: Sequence[WordFinding], habit: Habit) -> str:
    sort, _, detail = findings[0]
    if sort in ("spelling", "swap", "grammar"):
        return _longest(lambda most: _replacing(findings, most, habit.is_ban), len(habit.phrases))
    if sort == "ending":
        examples = listed(_quoted(habit, habit.phrases[:_EXAMPLES]))
        what = f'words that end in "-{detail}", such as {examples}'
        return f"Avoid {what}." if habit.is_ban else f"Use fewer {what}{_share(habit)}."
    if sort == "mark":
        what = MARKS[habit.phrases[0][0]]
        return f"Do not use {what}." if habit.is_ban else f"Use fewer {what}{_share(habit)}."
    words = _quoted(habit, habit.phrases)
    if not habit.is_ban:
        return _longest(lambda n: f"Use {listed(words[:n])} sparingly{_share(habit)}.", len(words))
    if words[1:]:
        return _longest(lambda most: f"Do not use {listed(words[:most], 'or')}.", len(words))
    if link := _link(habit, habit.phrases[0]):
        return f'Write "{link}" instead of {words[0]}.'
    # Worded as a person would state it, so that their own rule is recognised as the same.
    noun = "word" if len(habit.phrases[0]) == 1 else "phrase"
    return f"Do not use the {noun} {words[0]}{_alternatives(habit)}."


def _share(habit: Habit) -> str:
    return f" — the user cuts about {round(habit.uses.rate, 1):.0%} of them"


def _alternatives(habit: Habit) -> str:
    """What the person writes instead, if they mostly reword it."""
    written = Counter(each.replacement for each in habit.removals if each.replacement)
    if 2 * written.total() <= len(habit.removals):
        return ""
    examples = (f'"{shorten(each, 35)}"' for each, _ in written.most_common(2))
    return f" — the user writes {listed(examples, 'or')} instead"


def _replacing(findings: Sequence[WordFinding], most: int, is_ban: bool) -> str:
    """With at most so many of the replaced phrases, taken from each finding in turn."""
    ranked = sorted((n, at) for at, f in enumerate(findings) for n in range(len(f.habit.phrases)))
    parts = []
    for at, (_, habit, new) in enumerate(findings):
        if phrases := [habit.phrases[n] for n, place in ranked[:most] if place == at]:
            new = f"{new} {_link(habit, phrases[0])}".strip() if len(phrases) == 1 else new
            parts.append(
                f'"{shorten(new, 100)}" instead of {listed(_quoted(habit, phrases), "or")}'
            )
    if findings[0].sort == "spelling":
        verb = "Keep to these spellings:" if parts[1:] else "Write"
    else:
        verb = "Write" if is_ban else "Usually write"
    return f"{verb} {'; '.join(parts)}."


def _longest(text_with: Callable[[int], str], most: int) -> str:
    texts = (text_with(number) for number in range(min(most, MAX_TEXT // 10), 0, -1))
    return next(text for text in texts if len(text) <= MAX_TEXT)


def _quoted(habit: Habit, phrases: Sequence[Phrase]) -> list[str]:
    spellings = (max(e.spelling for e in habit.removals if e.phrase == each) for each in phrases)
    linked = (f"{old} {_link(habit, each)}" for old, each in zip(spellings, phrases, strict=True))
    once = {each.casefold(): each for each in reversed(list(linked))}
    return [f'"{shorten(each.strip(), 150)}"' for each in reversed(once.values())]


def _link(habit: Habit, phrase: Phrase) -> str:
    """The word that mostly follows the phrase and completes it: the "to" of "in order to"."""
    if len(phrase) != 2 or phrase[0] not in FUNCTION_WORDS:
        return ""
    following = Counter(
        "".join(each.revision.before.tokens[each.place.stop : each.place.stop + 1])
        for each in habit.removals
        if each.phrase == phrase
    )
    return next((each for each in _LINKS if 2 * following[each] > following.total()), "")
