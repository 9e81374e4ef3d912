"""What the hooks cost a person, as ratios that are measured in one run.

    python benchmarks/hooks.py [--rounds 20]

Times are processor seconds, git's included, and the least of several rounds.

With enforced rules, the least cost is that of an ordinary command. The most is that of a commit,
before which the hook reads a session's log of 4 MB. A real session's log has 0.4 to 0.9 MB at the
median. The figures leave out the tenth of a second that the hook waits for Claude Code to write its
log, and the first prompt from a repository, for which the hook reads the policy.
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
RULES = {
    "tests": "text: Run the tests before committing.\nenforced: remind\nsteps: "
    '{after: {edit: "**/*.go"}, must: {run: "make test*"}, before: {run: "git commit*"}}',
    "npm": "text: Use pnpm.\nenforced: remind\naction: reject\n"
    'match: {tool: Bash, subject: "npm *"}',
}


def seconds(command: Sequence[str], stdin: str = "") -> float:
    stdin = stdin.replace("SESSION", uuid.uuid4().hex)  # A session gets its notice only once.
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, input=stdin, text=True, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert "recorded nothing" not in done.stderr, done.stderr
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def transcript(path: Path, project: str, calls: int, last: str) -> Path:
    """As in real logs, a call takes 12 kB, and a third are commands. It ends as a commit begins."""
    work = [
        ("Bash", {"command": "cd api && go build ./... 2>&1 | tail -5"}),
        ("Read", {"file_path": f"{project}/main.go"}),
        ("Edit", {"file_path": f"{project}/main.go", "new_string": "x" * 1000}),
    ] * (calls // 3)
    work += [("Bash", {"command": last}), ("Bash", {"command": "git commit -m Work"})]
    rows = []
    for number, (tool, given) in enumerate(work, 1 - len(work)):
        use = {"type": "tool_use", "id": f"call{number}", "name": tool, "input": given}
        result = {"type": "tool_result", "tool_use_id": use["id"], "content": "a line\n" * 1400}
        for kind, block in [("assistant", use), ("user", result)][: 2 if number else 1]:
            row = {"type": kind, "uuid": uuid.uuid4().hex, "timestamp": "2026-09-01T08:00:00Z"}
            rows.append(json.dumps(row | {"cwd": project, "message": {"content": [block]}}))
    path.write_text("\n".join(rows) + "\n")
    return path


def tool_cases(folder: Path) -> dict[str, tuple[list[str], str]]:
    """The hook as `init` installs it, with its shell, in a project with rules and one without."""

    def installed(project: Path, rules: dict[str, str]) -> list[str]:
        seconds([*PREFPOLICY, "-C", str(project), "init", "--hermes-home", "", "--agent", "claude"])
        (project / "policy/rules").mkdir(exist_ok=True)
        for name, fields in rules.items():
            (project / f"policy/rules/{name}.yaml").write_text(f"date: 2026-01-05\n{fields}\n")
        seconds(["git", "-C", str(project), "add", "policy"])
        seconds(["git", "-C", str(project), "commit", "--allow-empty", "-m", "Add rules"])
        hooks = json.loads((project / ".claude/settings.local.json").read_text())["hooks"]
        return ["sh", "-c", hooks["PreToolUse"][0]["hooks"][0]["command"]]

    def event(command: str, calls: int = 0, last: str = "make test") -> str:
        log = transcript(folder / f"{uuid.uuid4()}.jsonl", str(project), calls, last)
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "call0"}
        place = {"session_id": "SESSION", "cwd": str(project), "transcript_path": str(log)}
        return json.dumps({"hook_event_name": "PreToolUse"} | call | place)

    hook, commit = installed(project := folder / "strict", RULES), "git commit -m Work"
    return {
        "a tool call, with no enforced rule": (installed(folder / "lax", {}), event("ls")),
        "a tool call, with two": (hook, event("go build ./... | tail")),
        "a banned call": (hook, event("npm install")),
        "a commit, after a log of 0.8 MB": (hook, event(commit, 66)),
        "the same, turned back": (hook, event(commit, 66, "ls")),
        "a commit, after a log of 4 MB": (hook, event(commit, 330)),
    }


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
        cases |= tool_cases(Path(folder))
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
