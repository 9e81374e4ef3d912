"""Feed labelled chat to a language model in order of date, as background runs would.

python benchmarks/replay.py FOLDER WORK [NAME ...] [--llm SPEC] [--batch 50] [--list]

FOLDER is as for `real.py`. WORK keeps a repository for each person and what was ready after each
batch, so a stopped run goes on where it was, and a finished one is scored without --llm.

Beside precision and recall, it counts the rules that came in time: of a theme's messages from its
fourth conversation on, those whose rule was ready before their batch was read. Background runs read
far fewer messages at a time than a batch has.

This script does not grade whether a rule is mergeable as written. For docs/figures.md, a model
graded that from each rule and four of its messages, without the themes. Those grades also cover
rules that were stated only once or twice. Most proposals that matched no theme were graded
mergeable, so they are probably wishes that the labels lack.
"""

import argparse
import csv
import json
import os
import subprocess
from pathlib import Path

from real import figures, matches
from speed import GIT_CONFIG, PREFPOLICY


def read_rows(path):
    """Oldest first."""
    with path.open(newline="", encoding="utf-8") as file:
        return sorted(csv.DictReader(file), key=lambda row: row["ts"])


def write_rows(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def environment(work):
    """With a git identity and a cache of answers in `work`. Downloaded models are shared."""
    (work / "gitconfig").write_text(GIT_CONFIG)
    own = {"GIT_CONFIG_GLOBAL": str(work / "gitconfig"), "XDG_CACHE_HOME": str(work / "cache")}
    return {"HF_HOME": str(Path.home() / ".cache/huggingface"), **os.environ, **own}


def replay(rows, size, work, llm):
    """The candidates that were ready after each batch."""
    work.mkdir(parents=True, exist_ok=True)
    env = environment(work)

    def run(*words):
        command = [*PREFPOLICY, "-C", work / "repo", *words]
        return subprocess.check_output(command, env=env, stdin=subprocess.DEVNULL)

    for start in range(0, len(rows), size):
        batch, result = work / f"{start}.csv", work / f"{start}.json"
        if not result.exists():
            if not start:
                run("init", "--no-hooks", "--no-workflows")
            write_rows(batch, rows[start : start + size])
            # With a limit of 0 no branch is opened, so neither `max_open` nor the cap holds any.
            flags = ("--llm", llm, "--llm-timeout", "3600", "--limit", "0", "--json")
            result.write_bytes(run("propose", batch, *flags))
        found = json.loads(result.read_bytes())["candidates"]
        yield [each for each in found if each["status"] == "ready"]


def late_repeats(theme, rows):
    """The positions of a theme's messages in its fourth or a later conversation."""
    said = [(at, row["item_id"]) for at, row in enumerate(rows) if row["id"] in theme["ids"]]
    first_three = list(dict.fromkeys(conversation for _, conversation in said))[:3]
    third = next(at for at, conversation in said if conversation == first_three[-1])
    return third, [at for at, conversation in said if conversation not in first_three]


def timeliness(history, rows, size, themes):
    """Of the late repeats: those whose rule was ready, those where it could be, and all."""
    rules = [set() for _ in themes]
    for ready in history:
        for candidate, theme in matches(ready, themes):
            if theme:
                rules[themes.index(theme)].add(candidate["id"])
    before = [set(), *({each["id"] for each in ready} for ready in history)]
    in_time = possible = total = 0
    for theme, ids in zip(themes, rules, strict=True):
        third, late = late_repeats(theme, rows)
        in_time += sum(bool(ids & before[at // size]) for at in late)
        possible += sum(at // size > third // size for at in late)
        total += len(late)
    return in_time, possible, total


def line(name, right, proposed, themes, stated, in_time, possible, late):
    return (
        f"{name:14}{figures(right, proposed, themes)}  stated once or twice {stated}  "
        f"in time {in_time / late:.2f} ({in_time}/{late}; {possible} follow their third's batch)"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--llm")
    parser.add_argument("--batch", type=int, default=50)
    parser.add_argument("--list", action="store_true", help="print every candidate")
    given = parser.parse_args()
    totals = []
    for name in given.names or sorted(path.stem for path in given.folder.glob("*.csv")):
        rows = read_rows(given.folder / f"{name}.csv")
        history = list(replay(rows, given.batch, given.work.resolve() / name, given.llm))
        themes = json.loads((given.folder / f"{name}.labels.json").read_bytes())["themes"]
        pairs = list(matches([each for each in history[-1] if each["count"] >= 3], themes))
        stated = [each for each in history[-1] if each["count"] < 3]
        counts = sum(bool(theme) for _, theme in pairs), len(pairs), len(themes), len(stated)
        totals.append((*counts, *timeliness(history, rows, given.batch, themes)))
        print(line(name, *totals[-1]))
        for each, theme in pairs if given.list else ():
            print(f"  {'right' if theme else 'wrong'} {each['count']:3} {each['text']}")
        for each in stated if given.list else ():
            print(f"        {each['count']:3} {each['text']}")
    print(line("all", *map(sum, zip(*totals, strict=True))))


if __name__ == "__main__":
    main()
