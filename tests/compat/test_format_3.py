"""A repository as format 3 wrote it. Every later release must open it, whole, as it is."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.repo import Repo

FROZEN = Path(__file__).with_name("format-3")
CI = "ignore-ci-example-com-faac8d"


@pytest.fixture
def old(tmp_path, no_models):
    repo = Repo(tmp_path / "shop")
    shutil.copytree(FROZEN / "private", repo.path / ".git/prefpolicy")
    repo.git("init", "-q")
    history = (FROZEN / "history.fast-export").read_bytes()
    subprocess.run(["git", "fast-import", "--quiet"], input=history, cwd=repo.path, check=True)
    repo.git("reset", "-q", "--hard")
    return repo


def test_its_evidence_and_decisions_count_once_and_erased_rows_stay_out(old):
    found = old.json("propose", FROZEN / "audit.csv")
    assert {each["id"]: (each["status"], each["count"]) for each in found["candidates"]} == {
        "add-a-test-for-each-change-8453e3": ("proposed", 3),  # A model's lesson.
        "ignore-billing-example-org-bc6f27": ("proposed", 3),
        CI: ("known", 8),
        "no-refund-with-amount-above-a-limit-3e4394": ("known", 3),
        "ignore-news-example-net-39f7f6": ("dismissed", 3),
        "ignore-results-clinic-example-cdd95a": ("dismissed", 3),  # Purged.
        "ignore-ads-shop-example-96eec1": ("dropped", 3),
        "ignore-slow-post-example-de23ea": ("watching", 2),
        "always-use-pnpm-here-not-npm-1289e4": ("watching", 1),  # In the hook's spool.
    }
    assert found["opened"] == found["withdrawn"] == []


def test_its_rules_keep_their_conditions_and_its_block_follows_them(old):
    assert old.json("check")["problems"] == []
    rules = {each["id"].split("-")[0]: each for each in old.json("show")["rules"]}
    assert "FAILED" in str(rules["ignore"]["match"]["unless"])
    assert (rules["no"]["match"]["where"], rules["no"]["enforced"]) == (
        {"amount": {"above": 500}},
        "ask",
    )
    assert (rules["write"]["paths"], rules["review"]["value"]) == (["docs/**"], "thorough")
    old.run("accept", "add-a-test")
    old.run("forget", CI)
    text = old.git("show", "main:AGENTS.md")
    assert "Add a test for each change." in text and "ci@example.com" not in text


def test_its_lines_are_traced_to_their_rules_and_its_commits_still_revert(old):
    text = old.git("show", "main:AGENTS.md") + "\n"
    old.write("AGENTS.md", text.replace("Messages from ci@example.com", "Robots' mail"))
    old.git("commit", "-qam", "Reword")
    old.run("forget", CI)
    old.git("revert", "--no-edit", old.git("log", "--format=%H", "--", "policy/rules/write-*"))
    text = old.git("show", "main:AGENTS.md")
    assert "Robots" not in text and "present tense" not in text
    assert old.json("check")["problems"] == []


def test_its_hook_still_refuses_a_bad_rule(old):
    Path(shutil.copy(FROZEN / "hook", old.path / ".git/hooks/pre-commit")).chmod(0o755)
    old.git("config", "prefpolicy.python", sys.executable)
    old.write("policy/rules/undated.yaml", "text: Be brief.\n")
    old.git("add", "policy")
    assert "undated.yaml" in old.git("commit", "-m", "Add a rule", ok=False)


@pytest.mark.parametrize("command", [("propose", "--push"), ("init", "--no-hooks")])
def test_its_unpushed_journal_keeps_its_words_here(old, tmp_path, command):
    history, runs = old.json("history"), old.json("history", "--runs")["runs"]
    old.git("init", "-q", "--bare", tmp_path / "origin.git")
    old.git("remote", "add", "origin", tmp_path / "origin.git")
    old.git("push", "-q", "-u", "origin", "main")
    assert "news@example.net" in old.git("log", "-p", "prefpolicy/journal")
    old.run(*command)
    old.git("push", "-q", "origin", "prefpolicy/journal")
    assert "news" not in Repo(tmp_path / "origin.git").git("log", "-p", "prefpolicy/journal")
    assert (old.json("history"), old.json("history", "--runs")["runs"][: len(runs)]) == (
        history,
        runs,
    )
