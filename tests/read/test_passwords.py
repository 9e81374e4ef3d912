"""A password in an export goes no further than the reader."""

import json
import subprocess

from tests.github.conftest import api, forge, team  # noqa: F401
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


def test_three_edits_leave_it_in_no_git_object_branch_pull_request_log_or_store(team):  # noqa: F811
    before, after = (json.dumps({"db": SECRET, "mode": mode}) for mode in ("write", "read"))
    team.rows = [
        row(n, "edited", tool="sql", subject=SECRET, before_json=before, after_json=after)
        for n in range(3)
    ]
    printed = team.propose().output + team.repo.run("review").output
    [pull] = team.forge.pulls("open")
    assert "`mode`" in pull.body
    assert "db.example.com" in pull.body, "the evidence is quoted"

    texts = [printed, pull.title, pull.body, pull.branch, team.journal()]
    everything = ["git", "cat-file", "--batch-all-objects", "--batch"]
    objects = subprocess.check_output(everything, cwd=team.repo.path)
    files = [path.read_bytes() for path in team.repo.path.rglob("*") if path.is_file()]
    assert b"fakepw123" not in b"".join(["".join(texts).encode(), objects, *files]).lower()
