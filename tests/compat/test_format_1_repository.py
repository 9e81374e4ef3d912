"""A repository as format 1 wrote it. Every later release must open it, whole, as it is."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.exports import corrections, propose
from tests.support.repo import Repo

FROZEN = Path(__file__).with_name("format-1") / "repository"
CI = "ignore-ci-example-com-faac8d"


@pytest.fixture
def old(tmp_path, no_models):
    repo = Repo(tmp_path / "old")
    repo.write("AGENTS.md", (FROZEN / "output.md").read_text("utf-8"))
    repo.git("init", "-q")
    history = (FROZEN / "history.fast-export").read_bytes()
    subprocess.run(["git", "fast-import", "--quiet"], input=history, cwd=repo.path, check=True)
    repo.git("reset", "-q", "--hard")
    (repo.path / ".git/prefpolicy").mkdir()
    for name in ("evidence.sqlite3", "outputs.json"):
        shutil.copy(FROZEN / name, repo.path / ".git/prefpolicy")
    return repo


def test_its_rules_journal_and_proposal_are_read(old):
    assert old.json("check")["problems"] == []
    [rule] = old.json("show", CI)["rules"]
    assert (rule["match"], rule["enforced"]) == ({"sender": "ci@example.com"}, True)
    assert len(rule["items"]) == rule["evidence"]["corrections"] == 4
    [setting] = old.json("show", "writing.tense")["rules"]
    assert (setting["value"], setting["scope"], setting["topics"]) == ("past", "novel", ["prose"])
    assert old.json("history", "ignore-news")["history"][0]["reason"] == "I read these"
    assert old.json("history", "--runs")["runs"][0]["when"] == "2026-08-18T09:20:00Z"
    assert [each["edited"] for each in old.json("review")["proposals"]] == [False]


def test_its_evidence_counts_once_and_goes_on_accumulating(old):
    found = old.json("propose", FROZEN / "audit.csv")
    assert {
        each["match"]["sender"]: (each["status"], each["count"]) for each in found["candidates"]
    } == {
        "ci@example.com": ("known", 4),
        "billing@example.org": ("proposed", 3),
        "news@example.net": ("dismissed", 3),
        "ads@shop.example": ("dropped", 3),
        "slow@post.example": ("watching", 2),
    }
    assert found["opened"] == found["withdrawn"] == []
    assert len(propose(old, corrections("slow@post.example", 1, start=3))["proposed"]) == 2


def test_its_output_is_still_refreshed(old):
    old.run("forget", CI)
    text = (old.path / "AGENTS.md").read_text("utf-8")
    assert text.startswith("# Notes\n") and "ci@example.com" not in text
