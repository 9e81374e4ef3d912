"""Rules from corrections made in words: chat, review comments and reasons for a rejection."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from prefpolicy.evidence.item import Evidence, Item
from prefpolicy.language.chat.corrections import is_outright, strip_injected
from prefpolicy.language.chat.substance import says_something
from prefpolicy.language.meaning import Meaning
from prefpolicy.language.tidy import tidy
from prefpolicy.mine.candidate import Candidate, Precedent, scope_of
from prefpolicy.mine.tally import tally
from prefpolicy.mine.words.themes import Remark, Theme, find_themes, spelling
from prefpolicy.mine.words.verdicts import judge_themes
from prefpolicy.policy.rule import Rule


def mine_remarks(
    evidence: Evidence, precedents: Sequence[Precedent], meaning: Meaning
) -> list[Candidate]:
    """A candidate for everything that was said, one for all the ways of saying it."""
    useful = []
    empty: dict[str, list[Remark]] = defaultdict(list)
    for item in evidence.corrected:
        if item.outcome in ("correction", "reject", "edit") and (remark := _remark(item)):
            if says_something(remark.text):
                useful.append(remark)
            else:
                empty[spelling(remark.text)].append(remark)
    themes = find_themes(useful, precedents, meaning)
    return [
        *judge_themes(themes, precedents, meaning, partial(_rule, precedents=precedents)),
        *(_never_ready(Theme(tuple(remarks))) for remarks in empty.values()),
    ]


def _remark(item: Item) -> Remark | None:
    text = tidy(strip_injected(item.text)) if item.text else ""
    return Remark(item, text, not item.relayed and is_outright(text)) if text else None


def _rule(theme: Theme, precedents: Sequence[Precedent] = ()) -> Rule:
    return Rule(
        id=theme.new_id(precedents),
        text=theme.text,
        scope=scope_of(theme.items),
        basis="explicit" if theme.outright else "observed",
    )


def _never_ready(theme: Theme) -> Candidate:
    candidate = tally(_rule(theme), theme.items, ())
    status = "held" if candidate.status == "ready" else candidate.status
    return replace(candidate, status=status, reason="does not say what to do")
