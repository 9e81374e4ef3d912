"""Rules from what a person keeps saying about one kind of work."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from prefpolicy.evidence.item import Evidence, Item
from prefpolicy.language.chat.corrections import strip_injected
from prefpolicy.language.chat.feedback import FeedbackMeaning, advice_for, is_praise
from prefpolicy.language.chat.substance import says_something
from prefpolicy.language.meaning import Meaning
from prefpolicy.language.tidy import tidy
from prefpolicy.mine.candidate import Candidate, Precedent, scope_of
from prefpolicy.mine.words.themes import Remark, Theme, find_themes
from prefpolicy.mine.words.verdicts import judge_themes
from prefpolicy.policy.match import fold
from prefpolicy.policy.rule import Rule
from prefpolicy.text.safe import shorten


def mine_feedback(
    evidence: Evidence, precedents: Sequence[Precedent], meaning: Meaning
) -> list[Candidate]:
    """A candidate for each complaint about each kind of work."""
    kinds: dict[str, list[Item]] = defaultdict(list)
    for item in evidence.corrected:
        if item.outcome == "feedback":
            kinds[fold(item.kind)].append(item)
    return [
        candidate
        for kind, items in kinds.items()
        for candidate in _mine_kind(kind, items, precedents, FeedbackMeaning(meaning))
    ]


def _mine_kind(
    kind: str, items: list[Item], precedents: Sequence[Precedent], meaning: Meaning
) -> list[Candidate]:
    praise, complaints = [], []
    for item in items:
        words = _words(item)
        if is_praise(strip_injected(item.text)):
            praise.append(item)
        elif advice := advice_for(words):
            complaints.append(Remark(item, f"{advice}."))
        elif says_something(words):
            complaints.append(Remark(item, words))
    relevant = [
        each for each in precedents if not each.rule.topics or kind in map(fold, each.rule.topics)
    ]
    themes = find_themes(complaints, relevant, meaning)
    return judge_themes(themes, relevant, meaning, partial(_rule, precedents=precedents), praise)


def _words(item: Item) -> str:
    return tidy(strip_injected(item.text))


def _rule(theme: Theme, precedents: Sequence[Precedent]) -> Rule:
    kind = theme.items[0].kind
    return Rule(
        id=theme.new_id(precedents, fold(kind)),
        text=_text(theme, f" in {shorten(kind, 40)} tasks" if kind else ""),
        scope=scope_of(theme.items),
        basis="feedback",
        topics=(kind,) if kind else (),
    )


def _text(theme: Theme, where: str) -> str:
    """What to do, with the person's own words as the reason."""
    advised = [remark for remark in theme.remarks if advice_for(_words(remark.item))]
    if not advised:
        return f'Act on this recurring feedback{where}: "{shorten(theme.text, 200)}"'
    advice = shorten(advised[0].text, 100).rstrip(".")
    words = shorten(_words(advised[0].item), 110).rstrip(".")
    if words[1:2].islower():
        words = words[0].lower() + words[1:]
    return f'{advice}{where} — the user said "{words}".'
