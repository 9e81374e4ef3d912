"""What the journal must forget on request, and what it must remember."""

import pytest

from tests.support.exports import corrections, propose, propose_one
from tests.support.repo import Repo

PRIVATE = "oncology@clinic.example"
STORE = ".git/prefpolicy/evidence.sqlite3"


def every_object(repo):
    """All that a ref or a reflog reaches."""
    return repo.git("log", "--all", "--reflog", "--patch", "--diff-merges=on", "--format=%B")


@pytest.fixture
def origin(repo, tmp_path):
    repo.git("init", "-q", "--bare", tmp_path / "origin.git")
    repo.git("remote", "add", "origin", tmp_path / "origin.git")
    repo.git("push", "-q", "-u", "origin", "main")
    return Repo(tmp_path / "origin.git")


def test_purge_takes_the_words_out_everywhere_and_keeps_the_dismissal(repo, origin, tmp_path):
    rows = corrections(PRIVATE) + corrections("ci@example.com")
    found = {
        each["match"]["sender"]: each["id"] for each in propose(repo, rows, "--push")["proposed"]
    }
    assert "first" in repo.run("purge", found[PRIVATE], code=2).stderr
    for name in found.values():
        repo.run("dismiss", name, "--reason", f"Not {name}")
    repo.git("clone", "-q", origin.path, tmp_path / "other")
    other = Repo(tmp_path / "other")
    other.run("propose")  # An entry that only this clone has, on top of the old history.
    assert "clinic" in every_object(origin)

    done = repo.json("purge", found[PRIVATE])
    assert (done["log_lines"], done["pushed"]) == (1, True)
    assert "clinic" not in every_object(repo) + every_object(origin)
    other.run("propose", "--push")
    assert "clinic" not in every_object(origin) + other.git("log", "-p", "prefpolicy/journal")
    assert len(other.json("history", "--runs")["runs"]) == 3

    assert list(propose(repo, rows, "--push")) == ["dismissed"]
    assert list(propose(other, corrections(PRIVATE, month="2026-04"), "--push")) == ["dismissed"]
    assert "clinic" not in every_object(origin)
    assert "Not ignore-ci" in every_object(origin)

    repo.run("dismiss", "--undo", done["id"])
    assert [each["id"] for each in propose(repo, rows)["proposed"]] == [found[PRIVATE]]


def test_purge_can_be_repeated_with_more_words(repo):
    name = propose_one(repo, PRIVATE)
    repo.run("dismiss", name)
    repo.run("purge", name)
    assert repo.json("purge", name, "--text", "3 USER corrections")["log_lines"] == 1
    assert "user corrections" not in every_object(repo)
    assert list(propose(repo, corrections(PRIVATE))) == ["dismissed"]


def test_a_proposal_that_erasing_withdrew_can_be_purged(repo):
    name = propose_one(repo, PRIVATE)
    repo.run("erase", "--sender", PRIVATE)
    repo.run("propose")
    assert "--text" in repo.run("purge", name, code=2).stderr
    assert repo.json("purge", name, "--text", PRIVATE)["log_lines"] == 2
    assert "clinic" not in every_object(repo)


def test_a_rule_stays_dropped_when_both_its_commits_are_squashed_away(repo):
    start, name = repo.git("rev-parse", "HEAD"), propose_one(repo)
    repo.run("accept", name)
    repo.git("revert", "--no-edit", "HEAD")
    repo.run("propose")
    repo.git("reset", "-q", "--hard", start)
    assert list(propose(repo, corrections("ci@example.com"))) == ["dropped"]


@pytest.mark.parametrize(
    ("content", "code", "said"), [("", 0, "was empty"), ("x" * 999, 1, "damaged")]
)
def test_a_run_on_an_empty_or_damaged_store_says_so_and_is_logged(repo, content, code, said):
    repo.write(STORE, content)
    assert said in repo.run("propose", code=code).stderr
    assert said in repo.run("history", "--runs").stdout
    assert str(repo.path) not in every_object(repo)
