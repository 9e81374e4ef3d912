"""Tell a habit from what goes by chance: among many edits, some word is always cut."""

import math
from collections import Counter
from collections.abc import Sequence

from prefpolicy.mine.candidate import THRESHOLD
from prefpolicy.mine.revisions.diff import Revision

#: With fewer revisions than this, three alike are not put down to chance.
MANY = 20


class Chance:
    def __init__(self, revisions: Sequence[Revision]) -> None:
        drafts = Counter(word for revision in revisions for word in set(revision.before.words))
        recurring = sum(count >= THRESHOLD for count in drafts.values())
        self._words = recurring if len(revisions) >= MANY else 0
        removed = sum(len(old) for revision in revisions for old, _ in revision.changes)
        self._rate = (removed + 1) / (sum(len(each.before.tokens) for each in revisions) + 2)

    def explains(self, cut: int, left: int) -> bool:
        """Whether some word would as likely as not fare so if words were removed at random."""
        if not self._words:
            return False
        if cut <= self._rate * (cut + left):
            return True
        ways = math.lgamma(cut + left + 1) - math.lgamma(cut + 1) - math.lgamma(left + 1)
        odds = ways + cut * math.log(self._rate) + left * math.log1p(-self._rate)
        return self._words * math.exp(odds) > 0.5
