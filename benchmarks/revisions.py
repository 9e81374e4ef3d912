"""Material for measuring what is learned from revisions.

python benchmarks/revisions.py history REPOSITORY GLOB [GIT_LOG_ARGUMENT ...] > rows.jsonl
python benchmarks/revisions.py chance CHAPTER ...

`history` gives a `revision` row for each file of which a commit changed five lines or more.
`chance` cuts sentences or words from plain-text chapters at random, and counts the rules on words.

`histories.tsv` has the arguments of `history` for the 45 histories in docs/figures.md. It names
their 28 public repositories on GitHub, and says which were seen while the offline rules were
written. Three histories are fiction. A language model read 17 of the books, beside the offline
rules. A strong model graded each proposal against the edits, in one run. Where two readings graded
one rule, they did not always agree. The wrong offline rules are about content, such as a removed
banner, a renamed variable or the growth of an unfinished chapter.

`chance` should find no rule on words. It was run on The Great Gatsby and The Hound of the
Baskervilles.
"""

import json
import random
import re
import subprocess
import sys
from pathlib import Path

from prefpolicy.learn.revisions.miner import mine_revisions
from prefpolicy.store.item import Evidence, Item

SEEDS = 10
PARTS = {"sentences": r"(?<=[.!?”]) (?=[A-Z“])", "words": " "}


def history(repository, glob, *chosen):
    def git(*words):
        command = ["git", "-C", repository, "-c", "core.quotePath=false", *words]
        return subprocess.check_output(command).decode(errors="replace")

    flags = ("--no-merges", "--full-history", "--reverse", "--no-renames", "--diff-filter=M")
    log = git("log", *flags, "--numstat", "--format=@%H %aI", *chosen, "--", f":(glob){glob}")
    for line in filter(None, log.split("\n")):
        if line.startswith("@"):
            commit, time = line[1:].split()
            continue
        *counts, path = line.rstrip("\t").split("\t", 2)
        if "-" in counts or max(map(int, counts)) < 5:
            continue
        before, after = (git("show", f"{each}:{path}") for each in (f"{commit}^", commit))
        if before.split() != after.split():
            row = {"event_type": "revision", "actor": "user", "id": f"{commit}:{path}"}
            row |= {"item_id": path, "ts": time, "kind": "chapter"}
            print(json.dumps(row | {"before": before, "after": after}))


def thinned(text, edge, share, dice):
    paragraphs = (re.split(edge, each) for each in text.split("\n\n"))
    kept = (" ".join(part for part in each if dice.random() > share) for each in paragraphs)
    return "\n\n".join(filter(None, kept))


def chance(*paths):
    chapters = [Path(each).read_text("utf-8") for each in paths]
    for part, edge in PARTS.items():
        for share in (0.05, 0.3):
            found = []
            for dice in map(random.Random, range(SEEDS)):
                items = [
                    Item(str(n), "revision", before=text, after=thinned(text, edge, share, dice))
                    for n, text in enumerate(dice.sample(chapters, 6))
                ]
                found += mine_revisions(Evidence(items))
            wrong = [
                each for each in found if not each.rule.text.startswith("Write shorter drafts")
            ]
            print(f"{share:.0%} of {part}, {SEEDS} runs: {len(wrong)} candidates not on length")
            for each in wrong:
                print(f"  {each.status}: {each.rule.text}")


if __name__ == "__main__":
    {"history": history, "chance": chance}[sys.argv[1]](*sys.argv[2:])
