"""Word the rule for some words that are cut or replaced."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from prefpolicy.learn.candidate import Candidate, scope_of
from prefpolicy.learn.revisions.diff import Phrase
from prefpolicy.learn.revisions.phrases import MARKS, Drafts, Habit
from prefpolicy.learn.revisions.sure import Finding
from prefpolicy.learn.threshold import Exceptions, judge
from prefpolicy.policy.rule import MAX_TEXT, Rule
from prefpolicy.text.safe import listed, shorten
from prefpolicy.words.lexicon import FUNCTION_WORDS

_EXAMPLES = 3
_LINKS = frozenset({"to", "of", "that"})
_UNNAMED = "part of a wider habit; --llm names it, or use `add TEXT --from ID`"


def word_candidate(name: str, findings: Sequence[Finding], drafts: Drafts) -> Candidate:
    habit = drafts.habit(phrase for each in findings for phrase in each.habit.phrases)
    rule = Rule(
        id=name, text=_text(findings, habit), scope=scope_of(habit.support), basis="revision"
    )
    doubt = _UNNAMED if findings[0].sort == "grammar" else ""
    candidate = judge(rule, habit.support, Exceptions(habit.against), doubt=doubt)
    changed, left = map(int, habit.uses)
    rate = f"changed {changed:,} of {changed + left:,} times" if left else ""
    return replace(candidate, reason=candidate.reason or rate)


def _text(findings: Sequence[Finding], habit: Habit) -> str:
    """What is only thinned out is not banned."""
    sort, _, detail = findings[0]
    is_ban = habit.is_ban
    if sort == "mark":
        return f"{'Do not use' if is_ban else 'Use fewer'} {MARKS[habit.phrases[0][0]]}."
    if sort == "ending":
        examples = listed(_quoted(habit, habit.phrases[:_EXAMPLES]))
        verb = "Avoid" if is_ban else "Use fewer"
        return f'{verb} words that end in "-{detail}", such as {examples}.'
    if sort not in ("cut", "sentence"):
        return _longest(lambda most: _replacing(findings, most, is_ban), len(habit.phrases))
    words = _quoted(habit, habit.phrases)
    if len(words) == 1 and is_ban and (link := _link(habit, habit.phrases[0])):
        return f'Write "{link}" instead of {words[0]}.'
    if len(words) == 1 and is_ban:
        # Worded as a person would state it, so that their own rule is recognised as the same.
        return f"Do not use the {'word' if len(habit.phrases[0]) == 1 else 'phrase'} {words[0]}."
    frame = "Do not use {}." if is_ban else "Use {} sparingly."
    joint = "or" if is_ban else "and"
    return _longest(lambda most: frame.format(listed(words[:most], joint)), len(words))


def _replacing(findings: Sequence[Finding], most: int, is_ban: bool) -> str:
    """With at most so many of the replaced phrases, taken from each finding in turn."""
    ranked = sorted((n, at) for at, f in enumerate(findings) for n in range(len(f.habit.phrases)))
    parts = []
    for at, (_, habit, new) in enumerate(findings):
        if phrases := [habit.phrases[n] for n, place in ranked[:most] if place == at]:
            new = f"{new} {_link(habit, phrases[0])}".strip() if len(phrases) == 1 else new
            parts.append(
                f'"{shorten(new, 100)}" instead of {listed(_quoted(habit, phrases), "or")}'
            )
    is_word_list = findings[0].sort == "spelling" and len(parts) > 1
    verb = "Write" if is_ban else "Usually write"
    return f"{'Keep to these spellings:' if is_word_list else verb} {'; '.join(parts)}."


def _longest(text_with: Callable[[int], str], most: int) -> str:
    texts = (text_with(number) for number in range(min(most, MAX_TEXT // 10), 0, -1))
    return next(text for text in texts if len(text) <= MAX_TEXT)


def _quoted(habit: Habit, phrases: Sequence[Phrase]) -> list[str]:
    spellings = (max(e.spelling for e in habit.removals if e.phrase == each) for each in phrases)
    linked = (f"{old} {_link(habit, each)}" for old, each in zip(spellings, phrases, strict=True))
    once = {each.casefold(): each for each in reversed(list(linked))}
    return [f'"{shorten(each.strip(), 150)}"' for each in reversed(once.values())]


def _link(habit: Habit, phrase: Phrase) -> str:
    """The word that always follows the phrase and completes it: the "to" of "in order to"."""
    if len(phrase) != 2 or phrase[0] not in FUNCTION_WORDS:
        return ""
    following = {
        "".join(each.revision.before.tokens[each.place.stop : each.place.stop + 1])
        for each in habit.removals
        if each.phrase == phrase
    }
    return following.pop() if len(following) == 1 and following <= _LINKS else ""
