"""Score the learner against a simulated approver who has numeric limits and domains.

Run from the repository's root: python -m benchmarks.limits

The approver has three limits on amounts and one on the recipient's domain, and follows them as
often and with as much noise as the person in `triage.py`. Rows pool 100 seeds.
"""

import argparse
import random
from collections.abc import Iterable
from typing import Any, NamedTuple

from prefpolicy.learn.candidate import THRESHOLD
from prefpolicy.learn.matches.candidates import learn_calls
from prefpolicy.store.item import Evidence, Item

TOOLS = ("refund", "order", "send", "transfer", "search")
HELD_OUT = 3000


class World(NamedTuple):
    calls: int = 1000
    follows: float = 0.85
    noise: float = 0.03
    has_limits: bool = True
    #: The export ends at a number of corrections in this range, if one is given.
    corrections: range | None = None


WORLDS = {
    "numeric limits": World(),
    "numeric limits, 200 calls": World(calls=200),
    "numeric limits, 10 to 30 corrections": World(corrections=range(10, 31)),
    "no limits": World(has_limits=False),
}


class Approver:
    """Rejects large refunds, large orders and mail to outsiders, and cuts large transfers."""

    def __init__(self, world: World, rng: random.Random) -> None:
        self.world, self.rng = world, rng
        # Half the limits are round numbers, which the learner guesses first.
        self.limits = {
            tool: rng.choice((rng.choice((200, 250, 500)), rng.randint(150, 600)))
            for tool in ("refund", "order", "transfer")
        }

    def draw(self, number: int) -> Item:
        rng, tool = self.rng, self.rng.choice(TOOLS)
        amount = round(rng.lognormvariate(5, 1), 2)
        host = rng.choices(["acme.com", "eu.acme.com", f"firm{rng.randrange(40)}.com"], [6, 1, 2])[
            0
        ]
        given: dict[str, Any] = {"ticket": number, "retries": rng.randrange(4)}
        if tool == "send":
            given["to"] = f"user{rng.randrange(99)}@{host}"
        elif tool == "order":
            given["cart"] = {"total": amount, "currency": rng.choice(("EUR", "USD"))}
        else:
            given["amount"] = amount
        return Item(f"{number:010x}", "kept", tool=tool, before=given)

    def wanted(self, call: Item) -> str | None:
        if not self.world.has_limits or call.tool == "search":
            return None
        if call.tool == "send":
            return None if call.before["to"].endswith("acme.com") else "reject"
        amount = call.before["cart"]["total"] if call.tool == "order" else call.before["amount"]
        if amount <= self.limits[call.tool]:
            return None
        return "edit" if call.tool == "transfer" else "reject"

    def decide(self, call: Item) -> Item:
        action = self.wanted(call)
        if not action or self.rng.random() >= self.world.follows:
            return call._replace(outcome="reject") if self.rng.random() < self.world.noise else call
        if action == "edit":
            after = call.before | {"amount": self.limits[call.tool]}
            return call._replace(outcome="edit", after=after)
        return call._replace(outcome="reject")


def measure(world: World, seeds: Iterable[int]) -> tuple[float, float, float]:
    """Precision, recall over the limits that have three corrections, and rules a run."""
    hit = right = sought = recalled = rules = runs = 0
    for seed in seeds:
        approver = Approver(world, rng := random.Random(seed))
        calls = [approver.decide(approver.draw(number)) for number in range(world.calls)]
        if world.corrections:
            ends = [at for at, call in enumerate(calls, 1) if call.outcome != "kept"]
            calls = calls[: ends[rng.choice(world.corrections) - 1]]
        corrected = [call for call in calls if call.outcome != "kept"]
        found = learn_calls(
            Evidence(corrected, [call for call in calls if call.outcome == "kept"]), []
        )
        ready = [each.rule for each in found if each.status == "ready"]
        shown = [call.tool for call in corrected if call.outcome == approver.wanted(call)]
        for call in map(approver.draw, range(world.calls, world.calls + HELD_OUT)):
            action = next((rule.action for rule in ready if rule.match.applies_to(call)), None)
            wanted = approver.wanted(call)
            is_due = bool(wanted) and shown.count(call.tool) >= THRESHOLD
            hit, right = hit + bool(action), right + (bool(action) and action == wanted)
            sought, recalled = sought + is_due, recalled + (is_due and action == wanted)
        rules, runs = rules + len(ready), runs + 1
    return right / (hit or 1), recalled / (sought or 1), rules / runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=1000, help="seeds below 100 tuned it")
    parser.add_argument("--seeds", type=int, default=100)
    options = parser.parse_args()
    print("| World | Precision | Recall | Rules |\n|---|---|---|---|")
    for name, world in WORLDS.items():
        seeds = range(options.first_seed, options.first_seed + options.seeds)
        precision, recall, rules = measure(world, seeds)
        shares = f"{precision:.3f} | {recall:.3f}" if world.has_limits else "- | -"
        print(f"| {name} | {shares} | {rules:.2f} |", flush=True)


if __name__ == "__main__":
    main()
