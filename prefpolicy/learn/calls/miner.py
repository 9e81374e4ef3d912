"""Rules from what people do to an agent's proposed actions: reject them, or change them."""

from prefpolicy.learn.calls.edits import mine_edits
from prefpolicy.learn.calls.rejections import mine_rejections
from prefpolicy.learn.candidate import Candidate
from prefpolicy.store.item import Evidence


def mine_calls(evidence: Evidence) -> list[Candidate]:
    """The actions that are rejected again and again, and the argument changes that recur."""
    return [*mine_rejections(evidence), *mine_edits(evidence)]
