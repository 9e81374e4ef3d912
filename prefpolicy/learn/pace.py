"""Offer shorter messages to a person who answers short ones sooner than long ones.

Long and short messages are compared within a conversation, and only by which was answered sooner,
so one slow answer or one slow day decides nothing. Each exchange then has one vote: a
conversation, or a part of a long one.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from math import log, sqrt
from statistics import median
from typing import NamedTuple

from prefpolicy.learn.candidate import Candidate, PastRule
from prefpolicy.learn.odds import Tally, odds_against
from prefpolicy.learn.threshold import Exceptions, judge
from prefpolicy.policy.conflict import compare
from prefpolicy.policy.match import casefold
from prefpolicy.policy.rule import GLOBAL, RESPONSE_LENGTH, Rule, make_id, show_value
from prefpolicy.store.clock import seconds, stamp
from prefpolicy.store.item import Item
from prefpolicy.store.replies import TimedConversation, TimedReply
from prefpolicy.store.tables import batched

#: Habits change, so only the latest replies count.
MOST_REPLIES = 2000
#: A slow reader's 100 words a minute. Most adults read more than twice as fast.
SECONDS_A_WORD = 0.6
#: A reply that comes later than this follows a break, and the last message of a day is often long.
LONGEST_DELAY = 2 * 3600
#: A long message has twice the words of a short one, and at least this many more.
MORE_WORDS = 40
#: If length makes no difference, the chance of ever reaching these odds is at most 1 in 100,
#: however often the test is repeated on more conversations.
ODDS = log(100)
#: The most replies in one exchange. Some people have all their chats in one conversation.
_EXCHANGE = 4
_LIMITS = (25, 50, 75, 100, 150, 200, 300, 500, 1000)
_KEEP_IT_SHORT = Rule(id="", text="Keep the response length short")


class Pair(NamedTuple):
    short: TimedReply
    long: TimedReply

    @property
    def short_was_sooner(self) -> bool:
        reading = SECONDS_A_WORD * (self.long.words - self.short.words)
        return self.long.delay - reading > self.short.delay


class Vote(NamedTuple):
    conversation: Item
    is_for: bool
    #: A typical pair that went that way.
    example: Pair


def mine_pace(
    conversations: Sequence[TimedConversation], past_rules: Sequence[PastRule]
) -> list[Candidate]:
    """The setting for the length of messages, if the person's pace clearly asks for it."""
    past = [each for each in past_rules if casefold(each.rule.key or "") == RESPONSE_LENGTH]
    past = [each for each in past if each.rule.scope == GLOBAL and not each.rule.topics]
    present = next((each.rule for each in past if each.status == "known"), None)
    # Replies from before a learned value was merged or dropped say nothing about today's.
    changes = (e.since for e in past if e.status in ("known", "dropped") and e.rule.learned)
    votes = list(_votes(conversations, seconds(max(changes, default=""))))
    support = [vote for vote in votes if vote.is_for]
    tally = Tally(len(support), len(votes) - len(support))
    odds = odds_against(tally, 0.5) if tally.rate > 0.5 else 0
    name = make_id(RESPONSE_LENGTH, "setting", RESPONSE_LENGTH, present and present.value)
    # An open proposal keeps its value, and stays until the odds are gone.
    rule = next((e.rule for e in past if e.status == "proposed" and e.rule.id == name), None)
    if not rule:
        if odds < ODDS or _is_short_enough(present, limit := _limit(support)):
            return []
        rule = Rule(id=name, basis="observed", key=RESPONSE_LENGTH, value=f"under {limit} words")
    against = Exceptions(_item(vote) for vote in votes if not vote.is_for)
    doubt = "" if odds > 0 else "short messages are no longer answered sooner"
    found = judge(rule, list(map(_item, support)), against, doubt=doubt)
    reason = (
        "short messages were answered sooner than long ones, beyond the time to read them, "
        f"in {len(support)} of {len(votes)} exchanges"
    )
    return [replace(found, reason=reason) if found.status == "ready" else found]


def _votes(conversations: Sequence[TimedConversation], since: float) -> Iterator[Vote]:
    """Exchanges that lack either a long or a short message share a vote with the next such."""
    pooled: list[TimedReply] = []
    for item, replies in _exchanges(conversations):
        replies = [each for each in replies if each.time > since and each.delay <= LONGEST_DELAY]
        pairs = list(_pairs(replies))
        if not pairs:
            pooled = pooled[-_EXCHANGE:] + replies
            pairs = list(_pairs(pooled))
            pooled = [] if pairs else pooled
        lead = sum(1 if pair.short_was_sooner else -1 for pair in pairs)
        if lead:
            alike = [each for each in pairs if each.short_was_sooner == (lead > 0)]
            yield Vote(item, lead > 0, alike[len(alike) // 2])


def _exchanges(conversations: Sequence[TimedConversation]) -> Iterator[TimedConversation]:
    for item, replies in conversations:
        for number, some in enumerate(batched(replies, _EXCHANGE)):
            part = item._replace(unit=f"{item.unit} {number}", ts=stamp(some[0].time))
            yield TimedConversation(part, some)


def _pairs(replies: Sequence[TimedReply]) -> Iterator[Pair]:
    for short, long in combinations(sorted(replies, key=lambda each: each.words), 2):
        if long.words >= max(2 * short.words, short.words + MORE_WORDS):
            yield Pair(short, long)


def _limit(support: Sequence[Vote]) -> int:
    """A round number of words between the messages that were answered soon and late."""
    middle = median(sqrt(vote.example.short.words * vote.example.long.words) for vote in support)
    return max((each for each in _LIMITS if each <= middle), default=_LIMITS[0])


def _is_short_enough(present: Rule | None, limit: int) -> bool:
    """Whether the present value asks for as little, as "concise" and "2 sentences" do."""
    if not present:
        return False
    numbers = re.findall(r"\d{1,9}", show_value(present.value).replace(",", ""))
    if numbers:
        return max(map(int, numbers)) <= limit
    return compare(present, _KEEP_IT_SHORT) == "duplicate"


def _item(vote: Vote) -> Item:
    answered = (f"{each.words:,} words after {_duration(each.delay)}" for each in vote.example)
    return vote.conversation._replace(subject=f"Answered {', and '.join(answered)}")


def _duration(delay: float) -> str:
    return f"{delay:.0f} s" if delay < 120 else f"{delay / 60:.0f} min"
