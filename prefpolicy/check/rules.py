"""Check a policy's rule files."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

from prefpolicy.check.entries import Placed, check_entries
from prefpolicy.policy import yamlio
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.precedence import pool_of
from prefpolicy.policy.problem import Problem

if TYPE_CHECKING:
    from prefpolicy.language.meaning import Meaning


def check_policy(
    policy: Policy,
    changed: Mapping[str, Collection[int]] | None = None,
    meaning: "Meaning | None" = None,
) -> list[Problem]:
    """Every problem. One that involves a `changed` path is shown there, on one of its new lines."""
    changed = changed or {}
    entries = []
    for rule in reversed(policy.rules):
        path = policy.path(rule.id)
        line = yamlio.line_of(policy.sources[rule.id], "key" if rule.is_setting else "text")
        added = changed.get(path, ())
        entries.append(Placed(rule, path, line if line in added else min(added, default=line)))
    entries.sort(key=lambda entry: entry.path in changed)
    return [*policy.file_problems, *check_entries(entries, meaning)]


def errors_from(policy: Policy, changed: Mapping[str, str | None]) -> list[Problem]:
    """The errors that writing these rule files, or removing them by None, would bring."""
    written = {policy.path(name): () for name, text in changed.items() if text is not None}
    after = policy.with_sources(changed)
    # Rewording an entry of a scope that is already too full does not make it fuller.
    grown = Counter(map(pool_of, after.rules)) - Counter(map(pool_of, policy.rules))
    return [
        problem
        for problem in check_policy(after, written)
        if problem.level == "error" and problem.path in written and (grown or problem.code != "cap")
    ]
