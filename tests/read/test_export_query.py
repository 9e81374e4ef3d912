"""The example query cuts an audit table down without changing what is found."""

import json
import os
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.feed import as_csv, row

QUERY = (Path(__file__).parents[2] / "examples" / "cut.sql").read_text(encoding="utf-8")
HABITS = {
    "ci@example.com": ["ignored"] * 4 + ["ignored restored"],
    "billing@example.org": ["priority_override"] * 3 + [""],
    "news@example.net": ["ignored"] * 3 + ["completed"] * 9,
    "ann@example.edu": ["completed", ""] * 10,
}


def audit():
    items = [(sender, story) for sender, stories in HABITS.items() for story in stories]
    steps = [
        (item, sender, step)
        for item, (sender, story) in enumerate(items)
        for step in ["created", *["reranked"] * 20, *story.split()]
    ]
    for number, (item, sender, step) in enumerate(steps, 1):
        by_agent = step in ("created", "reranked", "completed")
        yield row(number, step, sender, item_id=item, subject=chr(0x4E00 + item)) | {
            "ts": f"2026-03-01T{number // 60:02}:{number % 60:02}:00Z",
            "actor": "agent" if by_agent else "user",
            "source": "email",
            "kind": "action",
            "before_json": "",
            "after_json": json.dumps({"priority": "medium" if by_agent else "low"}),
        }


def test_the_documented_query_finds_the_same_in_far_fewer_rows(cli, feed):
    rows = list(audit())
    with closing(sqlite3.connect(":memory:")) as db:
        db.row_factory = sqlite3.Row
        db.execute(f"CREATE TABLE audit ({', '.join(rows[0])})")
        db.executemany(f"INSERT INTO audit VALUES (:{', :'.join(rows[0])})", rows)
        cut = list(map(dict, db.execute(QUERY)))
    whole, part = (
        json.loads(cli("scan", feed.write(each), "--json").stdout) for each in (rows, cut)
    )
    assert part["rows"] < whole["rows"] / 5
    assert part["candidates"] == whole["candidates"]
    assert sorted(each["status"] for each in part["candidates"]) == ["held", "ready", "ready"]


@pytest.mark.skipif("TEST_POSTGRES" not in os.environ, reason="needs .ci/with-postgres")
@pytest.mark.parametrize(
    "export",
    [
        ("--csv", "-c", QUERY),
        ("-c", f"COPY ({QUERY}) TO STDOUT WITH (HEADER)"),
        ("--tuples-only", "--no-align", "-c", f"SELECT json_agg(cut) FROM ({QUERY}) AS cut"),
    ],
    ids=["csv", "COPY", "JSON"],
)
def test_on_postgresql_with_its_own_types_and_output(cli, feed, export):
    reason = json.dumps({"reason": 'Noise: "C:\\temp"\tand\nmore'})
    rows = [r | {"after_json": reason} if r["event_type"] == "ignored" else r for r in audit()]
    types = {"id": "bigint", "ts": "timestamptz", "before_json": "jsonb", "after_json": "jsonb"}
    columns = ", ".join(f"{name} {types.get(name, 'text')}" for name in rows[0])
    setup = ("SET timezone = 'Asia/Kolkata'", f"CREATE TEMP TABLE audit ({columns})")
    steps = [*setup, "COPY audit FROM STDIN WITH (FORMAT csv, HEADER)"]
    command = [
        "psql",
        "-Xq",
        os.environ["TEST_POSTGRES"],
        *(f"--command={s}" for s in steps),
        *export,
    ]
    cut = subprocess.run(command, input=as_csv(rows).encode(), stdout=subprocess.PIPE, check=True)
    whole, part = (
        json.loads(cli("scan", feed.write(each), "--json").stdout) for each in (rows, cut.stdout)
    )
    assert 0 < part["rows"] < whole["rows"] / 5
    assert part["candidates"] == whole["candidates"]
    corrections = [
        [i for i in feed.alone(each) if i.outcome == "ignore"] for each in (rows, cut.stdout)
    ]
    assert corrections[0] == corrections[1]
