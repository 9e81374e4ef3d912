"""Another repository's conversations are proposed here, or sent to a model, only on request."""

import json
import os
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from tests.agents.test_from import checkout, counted
from tests.support import logs
from tests.support.llm import study
from tests.support.repo import Repo

pytestmark = pytest.mark.usefixtures("no_models")
THEIRS = "Never mention the merger."


@pytest.fixture
def projects(user, shop, tmp_path):
    """Claude's folder, with three conversations here and three in another repository."""
    blog = checkout(tmp_path / "blog")
    for day in (1, 2, 3):
        logs.claude(user, shop.path, day)
        logs.claude(user, blog, day + 3, THEIRS)
    return user / ".claude/projects"


def proposed(repo):
    return sorted(name.split("-")[0] for name in repo.proposals())


@pytest.mark.parametrize("how", ["folder", "files", "copies", "backup"])
def test_naming_the_logs_does_not_bring_in_the_others(shop, projects, tmp_path, how):
    if how != "copies":  # In the agent's own folder, it need not be known whose they are.
        shutil.rmtree(tmp_path / "blog")
    place = {"copies": "saved", "backup": "old/.claude/projects"}.get(how)
    folder = shutil.copytree(projects, tmp_path / place) if place else projects
    named = sorted(folder.glob("*/*")) if how == "files" else [folder]
    result = shop.run("propose", *named)
    assert result.stderr.count("--everywhere takes them too") == 1
    assert proposed(shop) == ["always"]
    assert "merger" not in json.dumps(study(shop, *named))
    assert b"merger" not in (shop.path / ".git/prefpolicy/evidence.sqlite3").read_bytes()
    shop.run("propose", *named, "--everywhere")
    assert proposed(shop) == ["always", "never"]


def test_a_transcript_from_another_machine_counts_if_it_is_picked_out(user, shop, tmp_path):
    copy = shutil.copy(logs.claude(user, "/workspace", 1), tmp_path)
    assert [count for _, count in counted(shop, copy)] == [1]


def test_what_one_run_took_from_everywhere_stays_out_of_the_next(shop, projects):
    shop.run("propose", projects, "--everywhere")
    assert "merger" in shop.run("study", projects, "--everywhere").stdout
    assert "merger" not in json.dumps(study(shop))
    assert "merger" not in shop.run("scan", "--all").stdout
    shop.run("propose")
    assert proposed(shop) == ["always", "never"]  # What it proposed stays open.
    shop.git("branch", "-D", f"prefpolicy/rule/{shop.proposals()[1]}")
    shop.run("propose")
    assert proposed(shop) == ["always"]
    shutil.rmtree(projects)
    shop.run("propose", "--everywhere")
    assert proposed(shop) == ["always", "never"]


def test_a_lesson_from_elsewhere_is_neither_proposed_nor_sent_along(user, shop, projects):
    for day in (7, 8, 9):
        logs.claude(user, "/gone/blog", day, "where is the test for the merger?")
    study(shop, projects, "--everywhere")
    assert "Add a test" in shop.run("scan", "--everywhere").stdout
    logs.claude(user, shop.path, 10, "and what about the footer?")
    assert "Add a test" not in shop.run("scan", "--all").stdout + json.dumps(study(shop, projects))


def test_a_policy_in_a_repository_of_its_own_says_so_once(shop, projects):
    shop.run("init", "--from", "claude", "--everywhere")
    shop.run("propose", projects)
    shop.run("propose", "--from", "codex")
    assert proposed(shop) == ["always", "never"]


def as_format_3(repo):
    """Put what is stored into the tables of format 3."""
    private = repo.path / ".git/prefpolicy"
    (private / "everywhere.json").unlink(missing_ok=True)
    newer = (private / "evidence.sqlite3").rename(private / "newer")
    frozen = Path(__file__).parents[1] / "compat/format-3/private/evidence.sqlite3"
    with closing(sqlite3.connect(shutil.copy(frozen, private))) as db, db:
        db.execute("ATTACH ? AS newer", [str(newer)])
        for table in ("events", "sources", "messages", "studied", "lessons", "quotes"):
            names = [row[1] for row in db.execute(f"PRAGMA main.table_info({table})")]
            columns = ", ".join(f"{n}_key" if n in ("item", "thread") else n for n in names)
            db.execute(f"DELETE FROM main.{table}")
            db.execute(f"INSERT INTO main.{table} SELECT {columns} FROM newer.{table}")
    newer.unlink()


@pytest.mark.parametrize("logs_are_gone", [False, True])
def test_what_an_earlier_release_took_from_others_is_left_out_too(shop, projects, logs_are_gone):
    shop.run("propose", projects, "--everywhere")
    shop.run("study", projects, "--everywhere")
    as_format_3(shop)
    if logs_are_gone:
        shutil.rmtree(projects)
    sent = json.dumps(study(shop))
    assert "pnpm" in sent and "merger" not in sent
    assert "merger" in shop.run("scan", "--everywhere").stdout
    shop.run("propose")
    assert proposed(shop) == ["always"]


@pytest.fixture
def reused(user, tmp_path):
    """A folder whose conversations were a week ago, before any repository that is made in it."""
    folder, then = tmp_path / "work", time.time() - 7 * 86_400
    for day in (1, 2, 3):
        os.utime(logs.claude(user, folder, day), (then, then))
        logs.claude_history(user, folder, day + 3)
    return Repo(checkout(folder))


def test_a_new_repository_does_not_inherit_its_folders_conversations(user, reused):
    reused.run("init")
    assert counted(reused, "--from", "claude") == counted(reused, user / ".claude") == []
    assert counted(reused, "--from", "claude", "--everywhere") == [("work", 6)]
    reused.run("propose", "--from", "claude", "--everywhere")
    as_format_3(reused)
    logs.claude(user, reused.path, 9)
    assert counted(reused, "--from", "claude") == [("work", 1)]


@pytest.mark.parametrize("older", ["file", "commit"])
def test_a_new_clone_or_a_late_git_init_keeps_them(reused, older):
    notes = reused.write("notes.md", "Began here.")
    if older == "file":
        os.utime(notes, (0, 0))
    else:
        reused.git("add", "notes.md")
        reused.git("commit", "-qm", "Begin", "--date", "2020-01-01T00:00:00Z")
    reused.run("init")
    assert counted(reused, "--from", "claude") == [("work", 6)]
