"""Replay a project's three busiest people month by month, each in a clone, through one remote.

python benchmarks/team.py CLONE WORK --llm SPEC

CLONE is as for `breaches.py`, and WORK is a new folder. The policy starts with the project's own
CLAUDE.md of the first day. Everyone shares. Each month, each person in turn reads that month's
conversations and pushes, and then each runs once more. What `review` then shows is printed, and
accepted. `{person}` in SPEC stands for the person's number.

The figures are for entireio/cli (MIT, Entire Inc.) from January to 15 February 2026. A proposal
needed its teammates if `show ID` in its author's clone lists fewer than three conversations. An
evicted rule still recurred if `scan` in another clone has a later correction than `review` gave.
"""

import argparse
import json
import re
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

from breaches import extract
from replay import environment
from speed import PREFPOLICY

FOLDER = re.compile(r'"cwd": ?"/Users/([^/"]+)[^"]*"')
TIME = re.compile(r'"timestamp": ?"(\d{4}-\d\d-\d\d)')


class Person:
    def __init__(self, number, work, llm):
        self.name, self.clone = f"Person {number}", work / str(number) / "cli"
        self.env = environment(work) | {"XDG_CACHE_HOME": str(work / str(number) / "cache")}
        self.flags = ("--llm", llm.replace("{person}", str(number)), "--llm-timeout", "3600")
        self.clone.mkdir(parents=True)
        self.git("clone", "-q", work / "cli.git", ".")
        self.git("config", "user.name", self.name)
        self.git("config", "user.email", f"{number}@example.com")

    def _call(self, *words):
        return subprocess.check_output(words, cwd=self.clone, env=self.env, text=True, input="")

    def git(self, *words):
        return self._call("git", *words)

    def run(self, *words):
        return self._call(*PREFPOLICY, *words)

    def propose(self, logs):
        folder = self.clone.with_name("logs")
        folder.mkdir(exist_ok=True)
        for log in logs:
            moved = FOLDER.sub(f'"cwd":"{self.clone}"', log.read_text(errors="replace"))
            (folder / log.name).write_text(moved)
        self.git("pull", "-q")
        given = [folder] if logs else []
        found = json.loads(self.run("propose", *given, "--push", "--json", *self.flags))
        statuses = Counter(each["status"] for each in found["candidates"] if each["worded_by"])
        print(
            f"{self.name}: {len(logs)} logs, {found['llm']['read']} messages in "
            f"{found['llm']['requests']} requests; lessons {dict(statuses)}; "
            f"opened {len(found['opened'])}, withdrew {len(found['withdrawn'])}",
            flush=True,
        )


def logs_by_user(folder):
    """By user and then by day."""
    logs = defaultdict(dict)
    for log in sorted(folder.glob("*.jsonl")):
        text = log.read_text(errors="replace")
        if (user := FOLDER.search(text)) and (day := TIME.search(text)):
            logs[user[1]][log] = day[1]
    return sorted(logs.values(), key=len, reverse=True)[:3]


def set_up(first, project, day):
    commit = first.git("-C", project, "rev-list", "-1", f"--before={day}T23:59", "HEAD").strip()
    (first.clone / "CLAUDE.md").write_text(first.git("-C", project, "show", f"{commit}:CLAUDE.md"))
    first.git("add", ".")
    first.git("commit", "-qm", "Instruct the agent")
    first.run("init", "--no-hooks", "--no-workflows", "--to", "CLAUDE.md")
    first.git("push", "-q", "origin", "main")


def accept_own(person):
    """One at a time, as each decision may let `review` open another."""
    person.git("pull", "-q")
    while shown := json.loads(person.run("review", "--json"))["proposals"]:
        own = next((each for each in shown if each["author"] == person.name), None)
        if not own:
            break
        evidence = own["evidence"] or {}
        support = f"{evidence.get('corrections')} conversations of {evidence.get('people')}"
        print(f"  {person.name}, {support}: {own['summary']}", flush=True)
        for name in ("near", "removes"):
            if own[name]:
                print(f"      {name}: {own[name]}", flush=True)
        person.run("accept", own["id"])
    person.git("push", "-q", "origin", "main")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--llm", required=True)
    given = parser.parse_args()
    work = given.work.resolve()
    extract(given.clone, work / "logs")
    users = logs_by_user(work / "logs")
    subprocess.run(["git", "init", "-q", "--bare", "-b", "main", work / "cli.git"], check=True)
    people = [Person(number, work, given.llm) for number in (1, 2, 3)]
    days = sorted(day for logs in users for day in logs.values())
    set_up(people[0], given.clone.resolve(), days[0])
    for person in people:
        person.git("pull", "-q", "origin", "main")
        person.run("init", "--no-hooks", "--share")
    for month in dict.fromkeys(day[:7] for day in days):
        print(f"\n{month}", flush=True)
        for person, logs in zip(people, users, strict=True):
            person.propose([log for log, day in logs.items() if day.startswith(month)])
        for person in people:
            person.propose([])
        for person in people:
            accept_own(person)


if __name__ == "__main__":
    main()
