"""Replay the rules that a model drafted for four public projects, and sample their breaches.

    python benchmarks/breaches.py OWNER/NAME CLONE FOLDER [--sample 10] [--seed 0]

The sessions are on each clone's branch `entire/checkpoints/v1`. The longest copy of each is written
to FOLDER, for whoever judges the sample to read. The drafts are in `breaches.json`.

The projects are entireio/cli, obsessiondb/chkit, melagiri/code-insights and
PackmindHub/context-evaluator, on GitHub. Their rules are every theme that their people repeat in
chat, and nine lines of their CLAUDE.md files. The model declined to draft most of them, usually
because they need judgement.

For docs/figures.md, a second model, which knew neither the drafts nor the code, read the log at up
to ten breaches of each rule. Most false alarms are an equivalent command that the draft lacks. A
breach that the person allowed, such as a release from the main branch, still gets a reminder and
counts as broken in `report`.
"""

import argparse
import json
import random
import subprocess
from collections import Counter
from pathlib import Path

from prefpolicy.policy.steps import Ban, Steps
from prefpolicy.readers.calls.logs import sessions_in
from prefpolicy.readers.options import ReadOptions
from prefpolicy.steps.evaluator import counted, occasions
from prefpolicy.steps.step import steps_of

BRANCH = "entire/checkpoints/v1"


def extract(clone, folder):
    def git(*words):
        """Nothing for a file that a partial clone lacks."""
        return subprocess.run(["git", "-C", clone, *words], capture_output=True).stdout

    folder.mkdir(parents=True, exist_ok=True)
    for path in git("ls-tree", "-r", "--name-only", BRANCH).decode().splitlines():
        if path.endswith("/full.jsonl"):
            about = json.loads(git("show", f"{BRANCH}:{Path(path).with_name('metadata.json')}"))
            log, copy = (
                folder / f"{about['session_id'][-36:]}.jsonl",
                git("show", f"{BRANCH}:{path}"),
            )
            if not log.exists() or log.stat().st_size < len(copy):
                log.write_bytes(copy)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("project", "clone", "folder"):
        parser.add_argument(name)
    parser.add_argument("--sample", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    extract(given.clone, folder := Path(given.folder))
    logs = (sessions_in(str(log), ReadOptions()) for log in sorted(folder.glob("*.jsonl")))
    sessions = [list(steps_of(calls, top)) for each in logs for top, calls in each]
    print(f"{len(sessions)} sessions")
    for draft in json.loads(Path(__file__).with_suffix(".json").read_text())[given.project]:
        check = (Steps if "must" in draft else Ban).from_dict(draft)
        found = {row.id: row for steps in sessions for row in counted(occasions(check, steps))}
        print(f"\n{check.in_words()}: {dict(Counter(row.verdict for row in found.values()))}")
        places = [row.place for row in found.values() if row.place]
        print(*random.Random(given.seed).sample(places, min(given.sample, len(places))), sep="\n")


if __name__ == "__main__":
    main()
