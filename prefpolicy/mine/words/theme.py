"""Remarks that say one thing: the words that stand for them, and their id."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from prefpolicy.evidence.item import Item
from prefpolicy.language.chat.substance import clarity, stems_of
from prefpolicy.mine.candidate import Precedent
from prefpolicy.policy.rule import make_id
from prefpolicy.text.secrets import REDACTED

#: What it adds to a wording's clarity if all the other remarks use its words.
TYPICAL = 3.0


class Remark(NamedTuple):
    item: Item
    #: The tidied words by which it is compared.
    text: str
    #: The person stated it as a lasting preference, so it needs no repeat.
    outright: bool = False


@dataclass(frozen=True)
class Theme:
    """Remarks that say one thing, oldest first."""

    remarks: tuple[Remark, ...]
    precedent: Precedent | None = None

    @cached_property
    def items(self) -> tuple[Item, ...]:
        return tuple(remark.item for remark in self.remarks)

    @cached_property
    def outright(self) -> bool:
        return any(remark.outright for remark in self.remarks)

    @cached_property
    def text(self) -> str:
        """The clearest of the typical wordings. An explicit rule is worded as it was stated."""
        repeats = Counter(remark.text for remark in self.remarks)
        if len(repeats) == 1:
            return self.remarks[0].text
        stated = {remark.text for remark in self.remarks if remark.outright}
        stems = {text: stems_of(text) for text in repeats}
        uses = Counter(stem for remark in self.remarks for stem in stems[remark.text])

        def merit(text: str) -> tuple[bool, bool, float]:
            shared = fmean([uses[stem] - 1 for stem in stems[text]] or [0]) / len(self.remarks)
            return text in stated, REDACTED not in text, clarity(text) + TYPICAL * shared

        return max(repeats, key=merit)

    def new_id(self, taken: Collection[str], topic: str = "") -> str:
        """An id from the first remark, which later ones do not change."""
        first = min(self.remarks, key=_arrival) if self.remarks[1:] else self.remarks[0]
        label, identity = f"{topic} {first.text}", ("remark", topic, spelling(first.text))
        name = make_id(label, *identity)
        # The same words can be a rule in another project.
        return make_id(label, *identity, first.item.id) if name in taken else name


def spelling(text: str) -> str:
    """The form in which two remarks count as the same words."""
    return text.casefold().rstrip(".!")


def _arrival(remark: Remark) -> tuple[str, ...]:
    """Where time does not tell, exports grow by their ids and at their ends."""
    item = remark.item
    counter = item.row if item.row != item.id else ""
    return item.ts[:-1], *(_numbers_padded(text) for text in (counter, item.origin))


def _numbers_padded(text: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), text)
