"""Find out what a marked block held before it was edited, when another clone wrote it."""

from collections.abc import Sequence

from prefpolicy.outputs.formats.base import Entry, Part, identities
from prefpolicy.outputs.formats.bullets import seal_of
from prefpolicy.outputs.formats.render import shown
from prefpolicy.policy.precedence import select
from prefpolicy.policy.rule import Rule

#: How many states of the policy are tried against a block's checksum.
RECENT = 25


def rendered_elsewhere(
    block: Part, past: Sequence[Sequence[Rule]], project: str | None, topic: str | None
) -> list[Entry]:
    """The entries that `block` was written with. `past` is the policy's states, newest first.

    If no state fits the checksum, deletions cannot be told. What the policy has dropped is then
    still not taken for an addition.
    """
    for rules in past[:RECENT]:
        entries = shown(select(rules, project, topic).entries, "agents", topic)
        if seal_of(entries) == block.seal:
            return entries
    ever = {id(rule): rule for rules in past for rule in rules}
    known = identities(shown(list(ever.values()), "agents", topic))
    return [entry for entry in block.entries if entry.identity in known]
