"""Read the reasons that people gave with their corrections: what they name and object to."""

import re
from collections.abc import Sequence

from prefpolicy.policy.match import casefold
from prefpolicy.policy.stems import stems_in
from prefpolicy.store.item import Item
from prefpolicy.text.safe import one_line
from prefpolicy.text.secrets import REDACTED, find_secrets
from prefpolicy.words.lexicon import word_set
from prefpolicy.words.tokens import words_of

_AGAINST = r"\b(?:don['’]?t|do not|never|not|no|stop|avoid|instead of|rather than)\b"
_PLAIN_NO = word_set(
    """
    no nope nah never not don't dont do stop reject rejected deny denied decline declined allowed
    approved permitted forbidden risky dangerous unsafe destructive nein non não нет n a na none
    i said still again ever absolutely way too please thanks it it's is this that that's
    """
)
#: Programs that do one job, so that asking for one objects to the others.
_RIVALS = (
    {"npm", "pnpm", "yarn", "bun"},
    {"pip", "pip3", "uv", "poetry", "conda", "pdm"},
    {"grep", "rg", "ripgrep"},
    {"docker", "podman"},
)


def reasons_of(items: Sequence[Item]) -> list[str]:
    """The reasons that say more than "no"."""
    reasons = (item.text[:500] for item in items if item.text)
    return [reason for reason in reasons if not _PLAIN_NO.issuperset(words_of(reason))]


def mostly(findings: Sequence[bool]) -> bool:
    return sum(findings) * 2 > len(findings)


def mentions(reason: str, phrase: str) -> bool:
    return not set(stems_in(reason)).isdisjoint(stems_in(phrase))


def objects_to(reason: str, action: str) -> bool:
    """Whether `reason` says not to take `action`, or asks for a rival program."""
    named = set(stems_in(action))
    for clause in re.split(r"[,;.!?](?:\s|$)", casefold(reason)):
        if any(named.intersection(stems_in(rest)[:1]) for rest in re.split(_AGAINST, clause)[1:]):
            return True
    asked, run = (set(re.findall(r"\w+", casefold(text))) for text in (reason, action))
    return any(rivals & run and (rivals & asked) - run for rivals in _RIVALS)


def typical_reason(reasons: Sequence[str], limit: int) -> str:
    """The reason that shares most words with the others, if they agree at all and it is short."""
    recent = [one_line(reason) for reason in reasons[-50:]]
    stems = [set(stems_in(reason)) for reason in recent]
    best, best_score = "", 0.0
    for reason, own in zip(recent, stems, strict=True):
        if len(reason) > limit or REDACTED in reason or find_secrets(reason) or len(recent) < 2:
            continue
        score = sum(len(own & other) / len(own | other) for other in stems if own)
        if mostly([bool(own & other) for other in stems]) and score > max(best_score, 1):
            best, best_score = reason, score
    return best
