"""What the hooks cost a person, as ratios that are measured in one run.

    python benchmarks/hooks.py [--rounds 20]

Times are processor seconds, git's included, and the least of several rounds.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock
from speed import BARE_IMPORT, GIT_CONFIG, PREFPOLICY

PROMPTS = {
    "a correction": "No, always use pnpm here, not npm.",
    "talk about a task": "Why does the checkout page load twice? Have a look at cart.py.",
    "a pasted log of 20 kB": "This fails:\n" + "2026-09-01 08:00:00 ERROR cart is empty\n" * 500,
}


def seconds(command: Sequence[str], stdin: str = "") -> float:
    stdin = stdin.replace("SESSION", uuid.uuid4().hex)  # A session gets its notice only once.
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, input=stdin, text=True, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert "recorded nothing" not in done.stderr, done.stderr
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=20)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "gitconfig").write_text(GIT_CONFIG)
        # An installed package has its bytecode, whatever this shell's settings.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(Path(folder, "bytecode"))
        os.environ["GIT_CONFIG_GLOBAL"] = str(Path(folder, "gitconfig"))
        shop = str(Path(folder, "shop"))
        seconds([*PREFPOLICY, "-C", shop, "init", "--hermes-home", ""])
        commit = ["commit", "--allow-empty", "-m", "Work"]
        cases = {
            BARE_IMPORT: ([sys.executable, "-c", BARE_IMPORT], ""),
            "an unrelated commit": (["git", "-C", shop, *commit], ""),
            "the same without hooks": (["git", "-C", shop, "-c", "core.hooksPath=", *commit], ""),
        }
        hook = [*PREFPOLICY, "-C", shop, "capture", "--hook", "--only-here"]
        for name, prompt in PROMPTS.items():
            payload = json.dumps({"session_id": "s", "cwd": shop, "prompt": prompt})
            cases[f"capture --hook, {name}"] = (hook, payload)
        # A proposal is open and a prompt is new, so both hooks have their most to do.
        for session in "abc":
            seconds([*PREFPOLICY, "-C", shop, "capture", PROMPTS["a correction"], "--run", session])
        seconds([*PREFPOLICY, "-C", shop, "propose"])
        seconds([*PREFPOLICY, "-C", shop, "init", "--auto", "--hermes-home", ""])
        for event in ("SessionStart", "Stop"):
            payload = json.dumps({"hook_event_name": event, "session_id": "SESSION", "cwd": shop})
            cases[f"capture --hook, {event}"] = (hook, payload)
        # The runs that the stop hook starts find one queued, and end without slowing the others.
        queue = FileLock(Path(shop, ".git/prefpolicy/background-queue.lock"))
        queue.acquire()
        # Each round runs every case, so that a busy moment slows them all.
        taken = [[seconds(*case) for case in cases.values()] for _ in range(rounds + 1)]
        least = list(map(min, zip(*taken, strict=True)))
        time.sleep(2)  # For the last of those runs to end.
        queue.release()
        for name, cost in zip(cases, least, strict=True):
            print(f"{name:45} {cost:6.3f} s  {cost / least[0]:5.2f}")


if __name__ == "__main__":
    main()
