"""Score the learner on mail that it did not see, beside plain counting to three.

Run from the repository's root:

    python -m benchmarks.triage                  # simulated inboxes
    python -m benchmarks.triage REPOSITORY...    # the senders and subjects of these git logs

A simulated person has up to six tastes: senders, a domain, a tag, a template or one sort of a
sender's mail. Three in five of their random corrections are ignores. The learner's ready rules are
scored on further items, which in a git log are the last third. Precision is the share of the items
they hit that want that action, and recall is the share of such items that they hit. Rows pool 20
seeds from 1000 on, or 200 in simulated worlds of up to 500 items. Lower seeds were used in tuning.

The logs in docs/figures.md are those of pallets/click, psf/requests, BurntSushi/ripgrep,
pre-commit/pre-commit, simonw/llm, nedbat/scriv, entireio/cli, munificent/game-programming-patterns
and kvsankar/agent-history, on GitHub. One author often wrote most of a log, so one wrong rule can
cost much precision, and from corrections alone the figures vary widely with the seeds. The lowest
precision from corrections alone, 0.417, is that of the last log, which one person wrote; 200 seeds
give it 0.71.

The weak case is an export of corrections alone in which all the noise is ignores too. A sender or a
subject that fills a third of the mail then collects as many ignores as a habit would, and nothing
in the export tells the two apart.
"""

import argparse
import random
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.git_inbox import read_log, split
from benchmarks.simulated_user import (
    Inbox,
    Mail,
    Taste,
    World,
    as_item,
    export,
    plant_tastes,
    wanted,
)
from prefpolicy.learn.candidate import THRESHOLD
from prefpolicy.learn.matches.candidates import learn_mail
from prefpolicy.policy.match import Match
from prefpolicy.store.item import Evidence, Item

Rules = list[tuple[Match, str]]

STANDARD = World()
LISTS = replace(STANDARD, list_share=0.55, colleagues=0.4, skew=1.1, overlap=True)
SMALL = replace(STANDARD, items=500, senders=150, corrections=range(10, 31))
PLACES = ("channel", "channel", "source+addressing", "sender+addressing", "sender", "template")
WORLDS = {
    "standard": STANDARD,
    "all completed": replace(STANDARD, uncorrected=("kept",)),
    "all untouched": replace(STANDARD, uncorrected=("seen",)),
    "mailing lists": LISTS,
    "twelve overlapping tastes": replace(STANDARD, tastes=STANDARD.tastes * 2, overlap=True),
    "a taste for a kind": replace(STANDARD, tastes=("kind", *STANDARD.tastes), overlap=True),
    "500 items": replace(STANDARD, items=500, senders=150),
    "40,000 items": replace(STANDARD, items=40_000, senders=4000),
    "followed half the time": replace(STANDARD, follows=0.5, uncorrected=("seen",)),
    "10% noise, all ignores": replace(STANDARD, noise=0.1, noise_actions=("ignore",)),
    "no tastes": replace(STANDARD, tastes=()),
    "corrections alone": replace(STANDARD, uncorrected=()),
    "corrections alone, mailing lists": replace(LISTS, uncorrected=()),
    "corrections alone, 1,500 items": replace(STANDARD, uncorrected=(), items=1500, senders=400),
    "corrections alone, 500 items": replace(STANDARD, uncorrected=(), items=500, senders=150),
    "corrections alone, noise all ignores": replace(
        STANDARD, uncorrected=(), noise_actions=("ignore",)
    ),
    "corrections alone, no tastes": replace(STANDARD, uncorrected=(), tastes=()),
    "tastes with exceptions": replace(STANDARD, exceptions=4),
    "channels": replace(STANDARD, channels=True, tastes=PLACES, overlap=True),
    "changes of mind": replace(STANDARD, changes=3),
    "10 to 30 corrections": SMALL,
    "10 to 30 corrections, alone": replace(SMALL, uncorrected=()),
}
#: For a git log, which takes the place of the simulated inbox.
REAL = World(tastes=("sender", "sender", "domain", "tag", "template", "template"))
ALONE = replace(REAL, uncorrected=())
REAL_WORLDS = {
    "with uncorrected items": REAL,
    "corrections alone": ALONE,
    "corrections alone, noise all ignores": replace(ALONE, noise_actions=("ignore",)),
    "corrections alone, only noise": replace(ALONE, noise_actions=("ignore",), tastes=()),
}
#: A rule is right when this share of the held-out items that it hits want its action.
RIGHT = 0.8


@dataclass
class Score:
    """Totals over runs."""

    runs: int = 0
    tastes: int = 0
    rules: int = 0
    right_rules: int = 0
    hit: int = 0
    wanted: int = 0
    hit_rightly: int = 0
    recalled: int = 0

    @property
    def precision(self) -> float:
        return self.hit_rightly / self.hit

    @property
    def recall(self) -> float:
        return self.recalled / self.wanted

    def add(
        self, rules: Rules, tastes: Sequence[Taste], due: Sequence[Taste], held_out: Sequence[Mail]
    ) -> None:
        """Recall is over the tastes that are `due`.

        Where rules disagree about an item, the one that hits the fewest items decides.
        """
        truth = [wanted(tastes, mail) for mail in held_out]
        items = [as_item(mail) for mail in held_out]
        reach = [
            ([row for row, item in enumerate(items) if match.applies_to(item)], action)
            for match, action in rules
        ]
        verdicts: dict[int, str] = {}
        for rows, action in sorted(reach, key=lambda entry: -len(entry[0])):
            verdicts.update(dict.fromkeys(rows, action))
            agreeing = sum(truth[row] == action for row in rows)
            self.right_rules += bool(rows) and agreeing >= RIGHT * len(rows)
        self.runs += 1
        self.tastes += sum(taste.action is not None for taste in due)
        self.rules += len(rules)
        self.hit += len(verdicts)
        sought = [row for row, mail in enumerate(held_out) if truth[row] and wanted(due, mail)]
        self.wanted += len(sought)
        self.recalled += sum(truth[row] == verdicts.get(row) for row in sought)
        self.hit_rightly += sum(truth[row] == action for row, action in verdicts.items())

    def cells(self) -> list[str]:
        rules = f"{self.rules / self.runs:.1f}"
        if not self.tastes or not self.hit:
            return ["-", "-", rules, "-", "-"]
        shares = (self.rules / self.tastes, self.right_rules / self.rules)
        return [f"{self.precision:.3f}", f"{self.recall:.3f}", rules, *(f"{s:.2f}" for s in shares)]


def mined(evidence: Evidence) -> Rules:
    ready = (each.rule for each in learn_mail(evidence, []) if each.status == "ready")
    return [(rule.match, rule.action or "") for rule in ready]


def counted(evidence: Evidence) -> Rules:
    """Three alike by sender, then by domain, then by kind within a source; each counted once."""
    groupings: tuple[Callable[[Item], Match], ...] = (
        lambda item: Match(sender=item.sender),
        lambda item: Match(domain=item.sender.rpartition("@")[2]),
        lambda item: Match(source=item.source, kind=item.kind),
    )
    rules: Rules = []
    left = evidence.corrected
    for grouping in groupings:
        counts = Counter((grouping(item), item.outcome) for item in left)
        rules += [rule for rule, count in counts.items() if count >= THRESHOLD]
        left = [item for item in left if counts[grouping(item), item.outcome] < THRESHOLD]
    return rules


def measure(
    world: World,
    seeds: Iterable[int],
    miners: Sequence[Callable[[Evidence], Rules]],
    log: list[Mail] | None = None,
) -> list[Score]:
    scores = [Score() for _ in miners]
    for seed in seeds:
        rng = random.Random(seed)
        mail, held_out = split(log, rng) if log else _simulate(world, rng)
        tastes = plant_tastes(world, mail, rng)
        evidence = export(world, mail, tastes, rng)
        due = [t for t in tastes if not world.corrections or _is_shown(t, mail, evidence)]
        for score, miner in zip(scores, miners, strict=True):
            score.add(miner(evidence), tastes, due, held_out)
    return scores


def _simulate(world: World, rng: random.Random) -> tuple[list[Mail], list[Mail]]:
    inbox = Inbox(world, rng)
    return [inbox.draw() for _ in range(world.items)], [inbox.draw() for _ in range(world.held_out)]


def _is_shown(taste: Taste, mail: Sequence[Mail], evidence: Evidence) -> bool:
    agreeing = (item for item in evidence.corrected if item.outcome == taste.action)
    return sum(taste.applies(mail[int(item.id, 16)]) for item in agreeing) >= THRESHOLD


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="*", type=Path, metavar="REPOSITORY")
    parser.add_argument("--first-seed", type=int, default=1000, help="seeds below 1000 tuned it")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--only", default="", help="the worlds whose name holds this")
    options = parser.parse_args()
    print(
        "| World | Precision | Recall | Rules | Rules a taste | Right rules "
        "| Counting: precision | Counting: recall | Counting: rules |"
    )
    print("|---" * 9 + "|")
    logs = {path: read_log(path) for path in options.repositories}
    real = [
        (f"{path}, {name}", world, log)
        for name, world in REAL_WORLDS.items()
        for path, log in logs.items()
    ]
    for name, world, log in real or [(name, world, None) for name, world in WORLDS.items()]:
        if options.only not in name:
            continue
        count = options.seeds * (10 if world.items <= 500 else 1)  # Small worlds vary more.
        seeds = range(options.first_seed, options.first_seed + count)
        ours, plain = measure(world, seeds, (mined, counted), log)
        print("|", " | ".join([name, *ours.cells(), *plain.cells()[:3]]), "|", flush=True)


if __name__ == "__main__":
    main()
