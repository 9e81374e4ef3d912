"""`dismissed/<id>.yaml` in the journal: the dismissed rule, and who dismissed it and why."""

import hashlib
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from prefpolicy.policy import yamlio
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.rule import Rule
from prefpolicy.policy.rulefile import dump_rule
from prefpolicy.text.safe import shorten
from prefpolicy.text.secrets import redact

MAX_REASON = 500
PURGED, PRIVATE = "purged-", "private-"
_FIELDS = {"when": "dismissed_at", "by": "dismissed_by", "reason": "reason", "url": "url"}


@dataclass(frozen=True)
class Dismissal:
    id: str
    #: None when the proposal added no rule, or its branch could not be read.
    rule: Rule | None = None
    when: str = ""
    by: str = ""
    reason: str = ""
    #: The pull request that was closed, if that is how it was refused.
    url: str = ""
    #: The ids of the rule's items, if the dismissal is private or purged and so has no rule.
    items: tuple[str, ...] = ()
    #: The `purged_name` of each log line that was purged with it.
    lines: tuple[str, ...] = ()


def purged_name(words: str) -> str:
    """What stands in the journal for an id or a log line that was purged."""
    return PURGED + _hash(words)


def private_name(rule_id: str) -> str:
    """What stands in the journal for the id of a rule that was never published."""
    return rule_id if is_hashed(rule_id) else PRIVATE + _hash(rule_id)


def is_hashed(name: str) -> bool:
    return bool(re.fullmatch(rf"(?:{PURGED}|{PRIVATE})[0-9a-f]{{16}}", name))


def _hash(words: str) -> str:
    return hashlib.sha256(words.encode()).hexdigest()[:16]


def dismissed_as(dismissals: Collection[str], rule_id: str) -> str | None:
    """The name under which this id is dismissed: itself, or a hash."""
    names = rule_id, private_name(rule_id), purged_name(rule_id)
    return next((name for name in names if name in dismissals), None)


def is_dismissed(
    dismissals: Mapping[str, Dismissal], rule_id: str, items: Collection[str] = ()
) -> bool:
    """A private or purged dismissal matches by its id's hash, or by most of the same items."""
    if dismissed_as(dismissals, rule_id):
        return True
    return any(
        2 * len(set(each.items) & set(items)) > len(items)
        for each in dismissals.values()
        if each.items
    )


def dump_dismissal(dismissal: Dismissal) -> str:
    said = {
        key: shorten(redact(getattr(dismissal, name)), MAX_REASON) for name, key in _FIELDS.items()
    }
    said |= {"items": " ".join(dismissal.items), "lines": " ".join(dismissal.lines)}
    refusal = yamlio.dump({key: text for key, text in said.items() if text})
    return refusal + (dump_rule(replace(dismissal.rule, extra={})) if dismissal.rule else "")


def parse_dismissal(proposal_id: str, source: str) -> Dismissal:
    """A file that cannot be read still dismisses its id."""
    try:
        document = yamlio.load(source)
    except yamlio.YamlError:
        document = None
    if not isinstance(document, dict):
        return Dismissal(proposal_id)
    said = {name: str(document.get(key) or "") for name, key in _FIELDS.items()}
    rule = Policy().parse(proposal_id, source)[0]
    items, lines = (tuple(str(document.get(key) or "").split()) for key in ("items", "lines"))
    return Dismissal(
        proposal_id, rule and replace(rule, extra={}), items=items, lines=lines, **said
    )
