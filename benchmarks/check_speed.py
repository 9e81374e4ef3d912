"""Time `check --staged` on 20 rules against importing the libraries that it is built on.

Run: python benchmarks/check_speed.py
"""

import datetime
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from prefpolicy.policy.match import Match
from prefpolicy.policy.rule import RULE_CAP, Rule, Support, make_id
from prefpolicy.policy.rulefile import dump_rule

ROUNDS = 31
PREFPOLICY = [sys.executable, "-P", "-m", "prefpolicy"]
COMMANDS = {
    "imports": [sys.executable, "-c", "import click, git, ruamel.yaml, unidiff"],
    "check --staged": [*PREFPOLICY, "check", "--staged"],
}
IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "Benchmark"), ("EMAIL", "benchmark@example.com"))
}


def run(folder: Path, *command: str) -> float:
    env = os.environ | IDENTITY | {"GIT_CONFIG_GLOBAL": os.devnull, "PYTHONDONTWRITEBYTECODE": ""}
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True)
    return time.perf_counter() - start


def stage_rule(folder: Path, number: int) -> None:
    """A rule as `propose` writes them."""
    sender, day = f"robot{number}@example.com", datetime.date(2026, 1, number + 1)
    rule = Rule(
        id=make_id(f"ignore {sender}", sender),
        date=day,
        text=f"Messages from {sender} — the user ignores these; do not create a row for them.",
        basis="observed",
        action="ignore",
        match=Match(sender=sender),
        evidence=Support(7, 0, day, day, tuple(f"{number:02}c41d07a{n}" for n in range(7))),
    )
    path = folder / "policy" / "rules" / f"{rule.id}.yaml"
    path.parent.mkdir(exist_ok=True)
    path.write_text(dump_rule(rule), encoding="utf-8")
    run(folder, "git", "add", str(path))


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        run(folder, *PREFPOLICY, "init", "--no-hooks", "--hermes-home", "")
        for number in range(RULE_CAP - 1):
            stage_rule(folder, number)
        run(folder, "git", "commit", "-m", "Add rules")
        stage_rule(folder, RULE_CAP - 1)
        # In turns, so that a busy machine slows both alike.
        rounds = [[run(folder, *command) for command in COMMANDS.values()] for _ in range(ROUNDS)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    for name, seconds in zip(COMMANDS, medians, strict=True):
        print(f"{name:16}{seconds * 1000:6.0f} ms  {seconds / medians[0]:.2f}x")


if __name__ == "__main__":
    main()
