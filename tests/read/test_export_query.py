"""The query in the docs cuts an audit table down without changing what is found."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

from tests.support.feed import row

DOCS = Path(__file__).parents[2] / "docs" / "speed.md"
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
    [query] = re.findall(r"(?s)```sql\n(.*?)```", DOCS.read_text(encoding="utf-8"))
    with closing(sqlite3.connect(":memory:")) as db:
        db.row_factory = sqlite3.Row
        db.execute(f"CREATE TABLE audit ({', '.join(rows[0])})")
        db.executemany(f"INSERT INTO audit VALUES (:{', :'.join(rows[0])})", rows)
        cut = list(map(dict, db.execute(query)))
    whole, part = (
        json.loads(cli("scan", feed.write(each), "--json").stdout) for each in (rows, cut)
    )
    assert part["rows"] < whole["rows"] / 5
    assert part["candidates"] == whole["candidates"]
    assert sorted(each["status"] for each in part["candidates"]) == ["held", "ready", "ready"]
