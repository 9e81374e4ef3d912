"""Rules from what people do to an agent's proposed actions: reject them, or change them."""

from prefpolicy.evidence.item import Evidence
from prefpolicy.mine.calls.edits import mine_edits
from prefpolicy.mine.calls.rejections import mine_rejections
from prefpolicy.mine.candidate import Candidate


def mine_calls(evidence: Evidence) -> list[Candidate]:
    """The actions that are rejected again and again, and the argument changes that recur."""
    return [*mine_rejections(evidence), *mine_edits(evidence)]
