"""How often a shorter `communication.response_length` is offered, rightly and wrongly.

    python benchmarks/pace.py [FOLDER ...] [--people 200]

Simulated people are tested after each of their 100 conversations, as daily runs would test them.
Each FOLDER holds one real person's logs. Their delays are tested as they are, shuffled, and with
a dislike of long messages planted. Exits 1 if over 1% of some people without one get an offer.

A simulated delay is a reading time and a log-normal wait of about a minute. Conversations with
longer messages are slower ones, and breaks of hours follow long messages more often.

The real logs behind docs/figures.md are on the branch `entire/checkpoints/v1` of entireio/cli,
obsessiondb/chkit, melagiri/code-insights and PackmindHub/context-evaluator, on GitHub, with a
folder for each commit author.
"""

import argparse
import random
import sys
from math import exp
from pathlib import Path
from statistics import median

from prefpolicy.learn.pace import MOST_REPLIES, mine_pace
from prefpolicy.readers.ingest import ingest
from prefpolicy.readers.options import ReadOptions
from prefpolicy.store.item import Item
from prefpolicy.store.replies import TimedConversation, TimedReply
from prefpolicy.store.store import Store

CONVERSATIONS = 100
LONG = 150

#: By name: whether an offer is right, words read a minute, and how many times longer the person
#: waits after a long message.
PEOPLE = {
    "only reads, 400 words a minute": (False, 400, 1),
    "only reads, 240": (False, 240, 1),
    "only reads, 150": (False, 150, 1),
    "only reads, 100": (False, 100, 1),
    "answers long ones sooner": (False, 240, 1 / 4),
    "waits 3 times as long after long ones": (True, 240, 3),
    "waits 6 times as long": (True, 240, 6),
    "waits 15 times as long": (True, 240, 15),
}


def simulated(rng, speed, dislike):
    """Each conversation has a usual length and delay of its own, and long ones are slow ones."""
    for day in range(CONVERSATIONS):
        weight, replies = rng.gauss(0, 0.4), []
        for number in range(rng.randint(3, 12)):
            words = round(110 * exp(weight + rng.gauss(0, 0.9))) + 1
            wait = 60 * exp(weight + rng.gauss(0, 1)) * (dislike if words > LONG else 1)
            is_break = rng.random() < (0.1 if words > LONG else 0.04)
            wait += rng.uniform(2, 14) * 3600 * is_break
            replies.append(TimedReply((day + 1) * 86400 + number, words, words * 60 / speed + wait))
        yield TimedConversation(Item(f"{day:010x}", "seen"), replies)


def with_delays(conversations, delays):
    rest = iter(delays)
    return [
        TimedConversation(item, [each._replace(delay=next(rest)) for each in replies])
        for item, replies in conversations
    ]


def shuffled(rng, conversations):
    delays = [each.delay for _, replies in conversations for each in replies]
    return with_delays(conversations, rng.sample(delays, len(delays)))


def planted(conversations, seconds):
    replies = (each for _, replies in conversations for each in replies)
    return with_delays(conversations, (e.delay + seconds * (e.words > LONG) for e in replies))


def first_offer(conversations):
    """After how many conversations it comes, if it does."""
    counts = range(1, len(conversations) + 1)
    return next((count for count in counts if mine_pace(conversations[:count], ())), None)


def share_offered(name, people):
    firsts = list(map(first_offer, people))
    offered = list(filter(None, firsts))
    when = f", after a median of {median(offered):.0f} conversations" if offered else ""
    print(f"{name:44}{len(offered):4} of {len(firsts)}{when}", flush=True)
    return len(offered) / len(firsts)


def read(folder):
    with Store.scratch() as store:
        ingest(store, [str(folder)], ReadOptions(skip_bad=True, found=True), notify=lambda _: None)
        return store.timed_conversations(MOST_REPLIES)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--people", type=int, default=200)
    given = parser.parse_args()
    rngs, wrong = [random.Random(seed) for seed in range(given.people)], []
    for name, (is_right, speed, dislike) in PEOPLE.items():
        people = [list(simulated(rng, speed, dislike)) for rng in rngs]
        share = share_offered(name, people)
        if is_right:
            share = share_offered("  shuffled", map(shuffled, rngs, people))
        wrong.append(share)
    for folder in given.folders:
        real = read(folder)
        replies = sum(len(each.replies) for each in real)
        print(f"{folder.name}: {replies} replies in {len(real)} conversations")
        share_offered("  as they are", [real])
        for minutes in (5, 20):
            share_offered(
                f"  {minutes} minutes more after long ones", [planted(real, 60 * minutes)]
            )
        wrong.append(share_offered("  shuffled", (shuffled(rng, real) for rng in rngs)))
    return max(wrong) > 0.01


if __name__ == "__main__":
    sys.exit(main())
