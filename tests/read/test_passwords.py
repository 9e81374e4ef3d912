"""A password in an export goes no further than the reader."""

import json

from tests.support.agents import prompt, session, write_lines
from tests.support.feed import row

SECRET = "postgres://app:FAKEpw123@db.example.com/x"


def test_no_secret_reaches_the_store(repo, feed, no_models):
    call = json.dumps({"db": SECRET, "password": "FAKEpw123"})
    fields = dict.fromkeys(("subject", "title", "text", "run", "project", "id"), SECRET)
    kinds = ("edited", "rejected", "approved", "created", "correction", "revision")
    rows = [
        row(n, kind, tool="sql", before_json=call, after_json=call, **fields)
        for n, kind in enumerate(kinds)
    ]
    chat = write_lines(feed.folder / "chat.jsonl", session(1, prompt(f"Never use {SECRET} again.")))
    assert repo.json("propose", feed.write(rows), chat)["corrections"] == 5
    assert b"FAKEpw123" not in (repo.path / ".git/prefpolicy/evidence.sqlite3").read_bytes()
