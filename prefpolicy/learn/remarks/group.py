"""A group of remarks that say one thing, with the text and the id of its rule."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from prefpolicy.learn.candidate import THRESHOLD, PastRule
from prefpolicy.learn.threshold import outweighs
from prefpolicy.policy.rule import make_id
from prefpolicy.store.item import Item, Lesson, SharedConversation, count_units
from prefpolicy.store.shared import conversation_hash, lesson_rule_id
from prefpolicy.text.secrets import REDACTED
from prefpolicy.words.chat.corrections import is_reproach, stands_alone, stands_without_its_call
from prefpolicy.words.chat.substance import clarity
from prefpolicy.words.lexicon import EMPTY, REFUSALS
from prefpolicy.words.tokens import stems_of, words_of

#: The bonus to a remark's clarity if all the other remarks use its words.
TYPICAL = 3.0
#: How many of the clearest remarks are searched for one that reads as an instruction.
_TRIED = 20


class Remark(NamedTuple):
    item: Item
    #: The tidied words by which it is compared.
    text: str
    #: The person stated it as a lasting preference, so it needs no repeat.
    outright: bool = False
    #: It was picked out of chat, so it may be nothing but talk about one task.
    is_chat: bool = False


@dataclass(frozen=True)
class Group:
    """Remarks that say one thing, oldest first."""

    remarks: tuple[Remark, ...]
    past_rule: PastRule | None = None
    #: Set if a language model gathered the remarks and worded them.
    lesson: Lesson | None = None

    @cached_property
    def items(self) -> tuple[Item, ...]:
        return tuple(remark.item for remark in self.remarks)

    @cached_property
    def outright(self) -> bool:
        return any(remark.outright for remark in self.remarks)

    @property
    def is_chat(self) -> bool:
        return all(remark.is_chat for remark in self.remarks)

    @cached_property
    def shared(self) -> tuple[SharedConversation, ...]:
        """Teammates' other conversations. They do not bear on a rule that has been decided."""
        if not self.lesson or (self.past_rule and self.past_rule.status != "proposed"):
            return ()
        own = set(map(conversation_hash, self.items))
        projects = {item.project.casefold() for item in self.items}
        others = {
            each.hash: each
            for each in reversed(self.lesson.shared)
            if each.hash not in own and projects & {"", each.project.casefold()}
        }
        return tuple(sorted(others.values()))

    @cached_property
    def count(self) -> int:
        return count_units(self.items) + len(self.shared)

    @property
    def count_to_judge(self) -> int:
        """A lesson that the model refused is judged again when this grows.

        Teammates add no more than a rule needs. Otherwise entries that were since withdrawn could
        leave a figure that the person's own conversations never pass.
        """
        return count_units(self.items) + min(len(self.shared), THRESHOLD - 1)

    @property
    def recurs(self) -> bool:
        return outweighs(self.count, exceptions=0)

    @property
    def is_enough(self) -> bool:
        """Whether it would make a rule if nothing spoke against it."""
        return outweighs(self.count, exceptions=0, needed=self.needed)

    @property
    def is_stated(self) -> bool:
        """Whether it has not recurred, and is a rule only because it was stated outright."""
        return self.outright and not self.recurs

    @property
    def needed(self) -> int:
        """How many units make it a rule."""
        return 1 if self.is_stated else THRESHOLD

    @property
    def is_instruction(self) -> bool:
        """Whether `text` can be a rule as it stands."""
        return bool(self.lesson) or self._is_instruction(self.text)

    def _is_instruction(self, text: str) -> bool:
        given = [each.item for each in self.remarks if each.text == text and not each.is_chat]
        if given and given[0].tool and given[0].outcome == "reject":
            return stands_without_its_call(text)
        if given:  # Any feedback will do, as the rule only quotes it.
            return given[0].outcome == "feedback" or not (is_reproach(text) or text.endswith("?"))
        return stands_alone(text)

    @cached_property
    def text(self) -> str:
        """The clearest of the typical remarks. One that was stated outright comes first."""
        if self.lesson:
            return self.lesson.text
        repeats = Counter(remark.text for remark in self.remarks)
        if len(repeats) == 1:
            return self.remarks[0].text
        stated = {remark.text for remark in self.remarks if remark.outright}
        stems = {text: stems_of(text) for text in repeats}
        uses = Counter(stem for remark in self.remarks for stem in stems[remark.text])

        def rank(text: str) -> tuple[bool, bool, float]:
            shared = sum(uses[stem] - 1 for stem in stems[text]) / max(1, len(stems[text]))
            shared /= len(self.remarks)
            return text in stated, REDACTED not in text, clarity(text) + TYPICAL * shared

        ranked = sorted(repeats, key=rank, reverse=True)
        return next(filter(self._is_instruction, ranked[:_TRIED]), ranked[0])

    def new_id(self, taken: Collection[str], topic: str = "") -> str:
        """An id from the first remark, unless that would publish words which the rule lacks."""
        if self.lesson:
            name = rule_id(self.lesson)
            return make_id(self.text, name, "elsewhere") if name in taken else name
        first = min(self.remarks, key=_arrival) if self.remarks[1:] else self.remarks[0]
        extra = set(words_of(first.text)) - {*words_of(self.text), *EMPTY, *REFUSALS}
        words = self.text if extra else first.text
        label, identity = f"{topic} {words}", ("remark", topic, spelling(first.text))
        name = make_id(label, *identity)
        # The same words can be a rule in another project.
        return make_id(label, *identity, first.item.id) if name in taken else name


def rule_id(lesson: Lesson) -> str:
    """The id of the rule that a lesson becomes."""
    return lesson_rule_id(lesson.id, lesson.text)


def spelling(text: str) -> str:
    """The form in which two remarks count as the same words."""
    return text.casefold().rstrip(".!")


def _arrival(remark: Remark) -> tuple[str, ...]:
    """A sort key for the first remark: its time, then its row id, then its place in the file."""
    item = remark.item
    counter = item.row if item.row != item.id else ""
    return item.ts[:-1], *(_numbers_padded(text) for text in (counter, item.origin))


def _numbers_padded(text: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), text)
