"""The conversations in which a repeat of a rule's correction would have been found."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from prefpolicy.evidence.conversation_times import ConversationTime
from prefpolicy.evidence.item import Item
from prefpolicy.mine.words.grouping import is_guidance
from prefpolicy.report.ledger import Ledger
from prefpolicy.report.periods import moment


class RuleChat(NamedTuple):
    """What one rule is measured on."""

    #: The conversations that were read. None if the rule's corrections are not made in chat.
    read: Sequence[ConversationTime] | None = None
    #: How many messages since the rule took effect wait for a model.
    unread: int = 0


@dataclass(frozen=True)
class Chat:
    #: Every conversation is searched offline. A model may have read only some.
    conversations: Sequence[ConversationTime]
    read_by_model: Sequence[ConversationTime]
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
        read = self.read_by_model if needs_model else self.conversations
        read = [each for each in read if covers(each.project)]
        is_chat = any(item.is_chat for item in found) if found else is_guidance(rule)
        return RuleChat(read if is_chat and (read or needs_model) else None, unread)
