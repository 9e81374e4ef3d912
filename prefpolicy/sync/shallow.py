"""Fetch the history that a shallow clone needs to tell whose the lines in its outputs are."""

from contextlib import suppress

from prefpolicy.errors import PolicyError
from prefpolicy.policy.policy import Policy
from prefpolicy.proposals.delivery import Delivery
from prefpolicy.proposals.remote import Remote


def fetch_history(delivery: Delivery, policy: Policy) -> None:
    """Only if a line has words that no rule has. If the fetch fails, its origin stays unknown."""
    workspace = delivery.workspace
    has_strays = any(file.strays(file.wanted(policy.rules)) for file in delivery.open().values())
    if has_strays and workspace.git.is_shallow():
        workspace.notify("This clone is shallow. Fetching its history, to trace the edited lines.")
        with suppress(PolicyError):
            Remote(workspace).complete()
        workspace.history.cache_clear()
