"""Speed and memory of the real commands, as ratios that are measured in one run.

    python benchmarks/speed.py [--rows 1000000] [--rows-per-item 1] [--narrow | --irregular]

Times are processor seconds, git's included, and the least of several rounds.

The export is a generated CSV of 13 columns from 20,000 senders, in which a tenth of the rows are
corrections. With --irregular, an item has up to four rows, a few senders write most of the mail,
and no two subjects are alike. Each range in docs/figures.md runs from the regular export to the
irregular one, which was timed in one round. Most of the time for 1,000 new rows goes to loading and
mining all the mail that is stored.
"""

import argparse
import csv
import heapq
import os
import platform
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple
from uuid import UUID

COLUMNS = (
    *("id", "ts", "event_type", "actor", "item_id", "title", "subject", "sender", "sender_key"),
    *("source", "kind", "before_json", "after_json"),
)
#: An export without ids or times.
NARROW = ("event_type", "actor", "after_json", "title", "kind", "source", "sender_key")
SENDERS = 20_000
#: Senders whose mail is nearly always ignored, and the share of rows that they send.
DISLIKED, DISLIKED_SHARE = 1_000, 0.08
STRAY_SHARE = 0.03
WORDS = (
    "budget review launch contract invoice agenda hiring roadmap outage renewal offsite draft "
    "feedback travel quote training security audit design release schedule report customer plan "
    "update notes question access meeting forecast migration keynote survey café payroll order"
)
ODD_WORDS = "re: fwd: q3 #4711 2025-03-04 [jira] (urgent) 20% größe 会议 author login api — v2.1"
BARE_PASS = "import csv, sys\nfor _ in csv.DictReader(open(sys.argv[1], encoding='utf-8')): pass"
BARE_IMPORT = "import click, git, ruamel.yaml, unidiff"
PREFPOLICY = (sys.executable, "-c", "from prefpolicy.cli.main import main; main()")
GIT_CONFIG = "[user]\nname = Benchmark\nemail = benchmark@example.com\n[init]\ndefaultBranch = main"


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def rows(first: int, count: int, per_item: int) -> Iterator[tuple[object, ...]]:
    """An audit trail in which a tenth of the rows are corrections."""
    chance, words = random.Random(first), WORDS.split()
    for number in range(first, first + count, per_item):
        disliked = chance.random() < DISLIKED_SHARE * per_item
        who = chance.randrange(DISLIKED) if disliked else chance.randrange(DISLIKED, SENDERS)
        topic = " ".join(chance.sample(words, 3))
        subject = f"{words[who % 30]} digest {number}" if who % 2 else f"Re: {topic}"
        item = (f"{chance.getrandbits(48):012x}", f"Follow up on {topic}", subject.capitalize())
        sender = (f"Person {who}", f"person{who}@company{who % 3001}.com", "email")
        kind = chance.choice(("action", "response"))
        corrected = chance.random() < (0.9 if disliked else STRAY_SHARE * per_item)
        for step in range(per_item):
            when = datetime(2025, 1, 1) + timedelta(seconds=(number + step) * 20.003)
            event, actor, before, after = _act(chance, step, corrected and step == per_item - 1)
            stamp = when.isoformat(timespec="milliseconds") + "Z"
            yield number + step, stamp, event, actor, *item, *sender, kind, before, after


def irregular_rows(first: int, count: int) -> Iterator[tuple[object, ...]]:
    """As a real ledger: a few senders write most mail, and no two subjects are alike.

    An item has one to four rows, some of them days apart. Ids are UUIDs, times have a zone, and
    only the first row of an item describes it in full.
    """
    chance, words = random.Random(first), (WORDS + " " + ODD_WORDS).split()
    later: list[tuple[int, int, str, str, int]] = []
    for number in range(first, first + count):
        if later and later[0][0] <= number:
            _, step, item, subject, who = heapq.heappop(later)
        else:
            step, item, who = (
                0,
                str(UUID(int=chance.getrandbits(128))),
                int(SENDERS ** chance.random()),
            )
            subject = " ".join(chance.choices(words, k=chance.randrange(3, 10))).capitalize()
        is_last = step == 3 or chance.random() < 0.4
        if not is_last:
            heapq.heappush(
                later, (number + int(10_000 ** chance.random()), step + 1, item, subject, who)
            )
        corrected = bool(step) and is_last and chance.random() < (0.9 if who % 4 == 3 else 0.1)
        event, actor, before, after = _act(chance, step, corrected)
        when = datetime(2025, 1, 1) + timedelta(seconds=number * 20.003)
        sender = f'"Person {who}" <person{who}@company{who % 3001}.com>'
        about = (subject, sender, "", "email", "action") if corrected or not step else [""] * 5
        head = (UUID(int=chance.getrandbits(128)), f"{when}+02:00", event, actor, item, "")
        yield *head, *about, before, after


def _act(chance: random.Random, step: int, corrected: bool) -> tuple[str, str, str, str]:
    state = f'{{"priority": "medium", "rank": {chance.randrange(1, 60)}}}'
    if corrected and chance.random() < 0.9:
        return "ignored", "user", state, '{"status": "ignored", "reason": null}'
    if corrected:
        return "priority_override", "user", state, '{"manual_priority": "low"}'
    if chance.random() < 0.3:
        return "completed", "agent", '{"status": "open"}', '{"status": "done"}'
    return "reranked" if step else "created", "agent", "", state


def write_export(path: Path, first: int, count: int, given: argparse.Namespace) -> Path:
    picked = itemgetter(*map(COLUMNS.index, NARROW if given.narrow else COLUMNS))
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(picked(COLUMNS))
        made = (
            irregular_rows(first, count)
            if given.irregular
            else rows(first, count, given.rows_per_item)
        )
        writer.writerows(map(picked, made))
    return path


def measure(folder: Path, *command: object, env: dict[str, str] | None = None) -> Cost:
    """Where the system does not report a child's usage: wall time, and no memory."""
    with tempfile.TemporaryFile() as output:
        start, arguments = time.perf_counter(), list(map(str, command))
        streams = {"stdout": output, "stderr": output}
        process = subprocess.Popen(arguments, cwd=folder, env=os.environ | (env or {}), **streams)
        if hasattr(os, "wait4"):
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            unit = 1e6 if sys.platform == "darwin" else 1e6 / 1024
            cost = Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / unit)
        else:
            process.wait()
            cost = Cost(time.perf_counter() - start, float("nan"))
        if process.returncode:
            output.seek(0)
            sys.exit(f"{arguments} failed:\n{output.read().decode()}")
    return cost


def new_repository(folder: Path, env: dict[str, str] | None = None) -> Path:
    folder.mkdir()
    measure(folder, *PREFPOLICY, "init", env=env)
    return folder


def report(what: str, figure: str, target: str, detail: str) -> None:
    print(f"{what:<44}{figure:>8}  {target:<9} {detail}", flush=True)


def ratio(what: str, cost: Cost, baseline: Cost, most: float) -> None:
    detail = f"{cost.seconds:.2f} s against {baseline.seconds:.2f} s"
    report(what, f"{cost.seconds / baseline.seconds:.2f}x", f"<= {most}x", detail)


def proposing(top: Path, given: argparse.Namespace) -> None:
    large = write_export(top / "large.csv", 1, given.rows, given)
    more = write_export(top / "more.csv", given.rows + 1, 1_000, given)

    def one_round(number: int) -> tuple[Cost, ...]:
        repository = new_repository(top / f"large-{number}")
        return (
            measure(top, sys.executable, "-c", BARE_PASS, large),
            measure(repository, *PREFPOLICY, "propose", large),
            measure(repository, *PREFPOLICY, "propose", more),
        )

    bare, first, again = map(min, zip(*map(one_round, range(given.rounds)), strict=True))
    ratio(f"propose, {given.rows:,} rows : csv.DictReader", first, bare, 8)
    report("  its peak memory", f"{first.megabytes:.0f} MB", "<= 500 MB", "")
    ratio("1,000 new rows : csv.DictReader", again, bare, 1)


def usual_size(top: Path, given: argparse.Namespace) -> None:
    """Against another checkout, if one is given."""
    export = write_export(top / "usual.csv", 1, 20_000, given)

    def cost(name: str, env: dict[str, str]) -> Cost:
        return measure(new_repository(top / name, env), *PREFPOLICY, "propose", export, env=env)

    other = {"PYTHONPATH": str(given.against.resolve())} if given.against else {}
    turns = [(cost(f"ours-{n}", {}), cost(f"other-{n}", other)) for n in range(5)]
    ours, theirs = map(min, zip(*turns, strict=True))
    if given.against:
        ratio("propose, 20,000 rows : the other checkout", ours, theirs, 1)
    else:
        report("propose, 20,000 rows", f"{ours.seconds:.2f} s", "", "")


def rule(number: int) -> str:
    text = f"Messages from list{number}@example.com: do not create a row for them."
    return f"date: 2025-01-01\ntext: '{text}'\nmatch: {{sender: list{number}@example.com}}\n"


def checking(top: Path) -> None:
    repository = new_repository(top / "check")
    (repository / "policy/rules").mkdir(exist_ok=True)
    for number in range(20):
        (repository / f"policy/rules/list-{number}.yaml").write_text(rule(number))
    measure(repository, "git", "add", "policy")
    commands = ((*PREFPOLICY, "check", "--staged"), (sys.executable, "-c", BARE_IMPORT))
    turns = [[measure(repository, *command) for command in commands] for _ in range(9)]
    ratio("check --staged, 20 rules : the imports", *map(min, zip(*turns, strict=True)), 1.5)


def add_commits(repository: Path, count: int) -> None:
    """Each commit adds a rule and, once there are ten, drops the oldest."""
    script = []
    for number in range(count):
        script += [
            "commit refs/heads/main",
            f"committer Benchmark <benchmark@example.com> {1_750_000_000 + number} +0000",
            f"data <<END\nAdd rule {number}\nEND",
            *([] if number else ["from refs/heads/main^0"]),
            f"M 644 inline policy/rules/list-{number}.yaml\ndata <<END\n{rule(number)}END",
            f"D policy/rules/list-{number - 10}.yaml\n",
        ]
    stream = "\n".join(script).encode()
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repository, input=stream, check=True)
    measure(repository, "git", "reset", "--hard")


def git_processes(repository: Path, command: str) -> tuple[int, Cost]:
    trace = repository.parent / f"{repository.name}-{command}.trace"
    cost = measure(repository, *PREFPOLICY, command, env={"GIT_TRACE2_EVENT": str(trace)})
    return trace.read_text(encoding="utf-8").count('"event":"start"'), cost


def browsing(top: Path, commits: int) -> None:
    short, long = new_repository(top / "short"), new_repository(top / "long")
    add_commits(short, 50)
    add_commits(long, commits)
    for command in ("show", "history"):
        (few, _), (many, cost) = git_processes(short, command), git_processes(long, command)
        what = f"{command}, {commits:,} commits: git processes"
        report(what, str(many), "fixed", f"{few} with 50 commits; {cost.seconds:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rows-per-item", type=int, default=1, choices=range(1, 9))
    parser.add_argument("--narrow", action="store_true", help="7 columns, without ids or times")
    parser.add_argument("--irregular", action="store_true", help="as a real ledger")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--commits", type=int, default=5_000)
    parser.add_argument("--against", type=Path, help="another release, whose dependencies are here")
    given = parser.parse_args()
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores\n")
    with tempfile.TemporaryDirectory() as folder:
        top = Path(folder)
        (top / "gitconfig").write_text(GIT_CONFIG)
        os.environ.update(GIT_CONFIG_GLOBAL=str(top / "gitconfig"), GIT_CONFIG_NOSYSTEM="1")
        os.environ["PYTHONPYCACHEPREFIX"] = str(top / "bytecode")  # As an installed package has.
        for name in ("HERMES_HOME", "PREFPOLICY_DIR", "PYTHONDONTWRITEBYTECODE"):
            os.environ.pop(name, None)
        usual_size(top, given)
        proposing(top, given)
        checking(top)
        browsing(top, given.commits)


if __name__ == "__main__":
    main()
