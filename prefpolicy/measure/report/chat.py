"""The conversations in which a repeat of a rule's correction would have been found."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from prefpolicy.learn.remarks.grouping import is_guidance
from prefpolicy.measure.report.ledger import Ledger
from prefpolicy.measure.report.periods import moment
from prefpolicy.store.item import Item


class RuleChat(NamedTuple):
    """What one rule is measured on."""

    #: Messages of the conversations that were read. None if its corrections are not made in chat.
    read: Sequence[Item] | None = None
    #: How many messages since the rule took effect wait for a model.
    unread: int = 0


@dataclass(frozen=True)
class Chat:
    #: The first and the last message of each conversation. All are searched for corrections.
    read_offline: Sequence[Item]
    read_by_model: Sequence[Item]
    unread: Sequence[Item]
    #: Whether a model is set, which will read the unread messages.
    has_model: bool

    def of_rule(self, ledger: Ledger) -> RuleChat:
        """Only a model knows the repeats of a wish that it took a model to find."""
        rule, found, covers = ledger.rule, ledger.corrections, ledger.past_rule.covers
        if rule.match and rule.action:
            return RuleChat()
        needs_model = bool(rule.worded_by) or any(item.excerpt for item in found)
        waiting = self.unread if needs_model or self.has_model else ()
        unread = sum(moment(item) > ledger.since and covers(item.project) for item in waiting)
        read = self.read_by_model if needs_model else self.read_offline
        read = [each for each in read if moment(each) and covers(each.project)]
        is_chat = any(item.is_chat for item in found) if found else is_guidance(rule)
        return RuleChat(read if is_chat and (read or needs_model) else None, unread)
