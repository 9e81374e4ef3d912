"""Read a person's edits to an output as changes to the rules that it showed."""

import datetime
from collections.abc import Sequence
from typing import Any

from rapidfuzz import fuzz, utils

from prefpolicy.outputs.formats.base import Contents, Entry, identities
from prefpolicy.outputs.formats.bullets import checksum_of
from prefpolicy.outputs.formats.render import format_named, shown
from prefpolicy.outputs.incoming import Incoming
from prefpolicy.policy import yamlio
from prefpolicy.policy.match import TEXT_FIELDS, fold
from prefpolicy.policy.precedence import select
from prefpolicy.policy.rule import Rule, show_value

#: Below this likeness, out of 100, a new sentence replaces an old one rather than rewording it.
REWORDING = 60
#: How many states of the policy are tried against a block's checksum.
RECENT = 25


def pair_up(gone: Sequence[Rule], new: Sequence[Incoming]) -> dict[int, Rule]:
    """By index in `new`, the deleted rule that it rewords. The most similar pair up first."""
    scores = [(_likeness(old, one), at, old) for at, one in enumerate(new) for old in gone]
    pairs: dict[int, Rule] = {}
    for score, at, old in sorted(scores, key=lambda scored: -scored[0]):
        if score >= REWORDING and at not in pairs and old not in pairs.values():
            pairs[at] = old
    return pairs


def _words(rule: Rule) -> str:
    return fold(show_value(rule.value) if rule.is_setting else rule.text)


def _likeness(old: Rule, incoming: Incoming) -> float:
    new = incoming.rule
    if incoming.whole:
        return 100 if new.id == old.id else 0
    if old.key != new.key:
        return 0
    if old.is_setting and not old.is_list_item:
        return 100 if old.topics == new.topics else REWORDING
    # A sentence that no longer names the sender is not about the items that the rule matches.
    named = (fold(getattr(old.match, name)) for name in TEXT_FIELDS)
    if any(name in _words(old) and name not in _words(new) for name in named):
        return 0
    measures = (fuzz.ratio, fuzz.token_set_ratio)
    return max(each(_words(old), _words(new), processor=utils.default_process) for each in measures)


def changed_fields(
    old: Rule, incoming: Incoming, format: str, topic: str | None, today: datetime.date
) -> dict[str, Any]:
    """The fields to set in `old`, or by None to remove. What the file did not show stays."""
    new = incoming.rule
    if incoming.whole:
        was, now = old.as_dict(), new.as_dict()
        written = yamlio.load(incoming.source) | {"date": new.date}
        differing = (name for name in was | now if was.get(name) != now.get(name))
        return {name: written.get(name) for name in differing if name != "id"}
    fields: dict[str, Any] = {}
    if new.text != old.text and (new.text or not format_named(format).is_keyed):
        fields["text"] = new.text or None
    if new.topics != old.topics and new.topics != (topic,):
        fields["topics"] = new.topics or None
    if new.paths != old.paths:
        fields["paths"] = new.paths or None
    if incoming.dated and new.date != old.date:
        fields["date"] = new.date
    if show_value(new.value) != show_value(old.value):
        fields = {"date": today, **fields, "value": new.value}
        if new.basis != old.basis:
            fields |= {"basis": new.basis if new.learned else None, "evidence": None}
    return fields


def rendered_elsewhere(
    block: Contents, past: Sequence[Sequence[Rule]], project: str | None, topic: str | None
) -> list[Entry]:
    """The entries that `block` was written with. `past` is the policy's states, newest first.

    If no state fits the checksum, deletions cannot be detected. The result is then the block's
    entries that the policy ever had, so that a dropped rule is not imported as new.
    """
    for rules in past[:RECENT]:
        entries = shown(select(rules, project, topic).entries, "agents", topic)
        if checksum_of(entries) == block.checksum:
            return entries
    ever = {id(rule): rule for rules in past for rule in rules}
    known = identities(shown(list(ever.values()), "agents", topic))
    return [entry for entry in block.entries if entry.identity in known]
