"""Report on rules that no agent ever read. None of them may be `working`.

python benchmarks/placebo.py FOLDER [NAME ...] [--list]

FOLDER is as for `real.py`. Rules are learned from the first half of each history and merged. The
second half was typed without them. It is reported on twice: before a model has read it, and after.
The model is `label_model.py`. Exits 1 if a rule is `working`.

The rules are all in words, so `report` sees no occasion that could make one `working`. The stand-in
misses no labelled repeat. A real model would miss some, and more rules would be `quiet`.
"""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from real import LIMITS
from replay import environment, read_rows, write_rows
from speed import PREFPOLICY

MODEL = Path(__file__).with_name("label_model.py").resolve()


def placebo(export, work):
    """The rules of the report, while the second half is unread and once it has been read."""
    rows = read_rows(export)
    middle = len(rows) // 2
    first, second = work / "first.csv", work / "second.csv"
    write_rows(first, rows[:middle])
    write_rows(second, rows[middle:])
    clocks = ("PREFPOLICY_NOW", "GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE")
    env = environment(work) | dict.fromkeys(clocks, f"{rows[middle - 1]['ts'][:19]}Z")
    env["PREFPOLICY_HINTS"] = "off"
    llm = ("--llm", f"cmd:{shlex.join([sys.executable, str(MODEL), str(export)])}", *LIMITS)

    def run(*words):
        command = [*PREFPOLICY, "-C", work / "repo", *words]
        return subprocess.check_output(command, env=env, stdin=subprocess.DEVNULL)

    run("init", "--no-hooks", "--no-workflows")
    run("propose", first, *llm, "--limit", "20")
    for proposal in json.loads(run("review", "--json"))["proposals"]:
        run("accept", proposal["id"])
    unread = json.loads(run("report", second, "--json"))["rules"]
    run("propose", second, *llm, "--limit", "0")
    return {"unread": unread, "read": json.loads(run("report", "--json"))["rules"]}


def line(name, stage, rules):
    counts = Counter(rule["verdict"] for rule in rules)
    verdicts = ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items()))
    return f"{name:14}{stage:8}{len(rules):3} rules  {verdicts}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--list", action="store_true", help="print every rule")
    given = parser.parse_args()
    totals = {"unread": [], "read": []}
    for name in given.names or sorted(path.stem for path in given.folder.glob("*.csv")):
        with tempfile.TemporaryDirectory() as work:
            reports = placebo(given.folder.resolve() / f"{name}.csv", Path(work))
        for stage, rules in reports.items():
            totals[stage] += rules
            print(line(name, stage, rules), flush=True)
            for rule in rules if given.list else ():
                print(f"  {rule['verdict']:10} {rule['text']} ({rule['reason']})")
    for stage, rules in totals.items():
        print(line("all", stage, rules))
    return any(rule["verdict"] == "working" for rules in totals.values() for rule in rules)


if __name__ == "__main__":
    sys.exit(main())
