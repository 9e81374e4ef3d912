"""A clone and a personal policy as release 0.3 wrote them. Every later release must open both."""

import gzip
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from prefpolicy.git.personal import default_folder
from tests.support.llm import own_home  # noqa: F401
from tests.support.repo import Repo

FROZEN = Path(__file__).with_name("format-4")
MINE = "keep-replies-brief-dd7872"


def thawed(path, history, private):
    repo = Repo(path)
    shutil.copytree(FROZEN / private, path / ".git/prefpolicy")
    repo.git("init", "-q")
    commands = (FROZEN / f"{history}.fast-export").read_bytes()
    subprocess.run(["git", "fast-import", "--quiet"], input=commands, cwd=path, check=True)
    repo.git("reset", "-q", "--hard")
    return repo


@pytest.fixture
def old(tmp_path):
    thawed(default_folder(), "personal", "personal-private")
    repo = thawed(tmp_path / "shop", "history", "private")
    repo.git("remote", "add", "origin", "https://example.com/acme/shop.git")
    shutil.copytree(FROZEN / "private-journal", repo.path / ".git/prefpolicy-journal")
    store = gzip.decompress((FROZEN / "evidence.sqlite3.gz").read_bytes())
    (repo.path / ".git/prefpolicy/evidence.sqlite3").write_bytes(store)
    return repo


def test_its_evidence_and_decisions_count_once_and_erased_rows_stay_out(old):
    found = old.json("propose", FROZEN / "audit.csv")
    assert {each["id"]: (each["status"], each["count"]) for each in found["candidates"]} == {
        "ignore-billing-example-org-bc6f27": ("proposed", 3),
        "ignore-news-example-net-39f7f6": ("proposed", 3),
        "ignore-results-clinic-example-cdd95a": ("proposed", 3),
        "no-refund-with-amount-above-a-limit-3e4394": ("proposed", 3),
        "update-the-changelog-with-each-change-07022b": ("proposed", 3),  # Two are a teammate's.
        "ignore-ci-example-com-faac8d": ("known", 8),
        "add-a-test-for-each-fix-49676f": ("known", 3),
        MINE: ("known", 3),
        "write-no-emoji-5fcb06": ("dismissed", 3),
        "ignore-ads-shop-example-96eec1": ("dropped", 3),
        "ignore-slow-post-example-de23ea": ("watching", 2),
        "indent-with-tabs-6d7256": ("watching", 1),
        "always-use-pnpm-here-not-npm-1289e4": ("watching", 1),  # In the hook's spool.
    }
    assert found["opened"] == found["withdrawn"] == found["updated"] == []


def test_its_rules_and_private_words_are_whole(old):
    assert old.json("check")["problems"] == []
    rules = {each["id"].split("-")[0]: each for each in old.json("show")["rules"]}
    assert (rules["run"]["enforced"], rules["run"]["steps"]["must"]) == (
        "remind",
        {"run": ["make test*"]},
    )
    assert (rules["keep"]["id"], rules["keep"]["policy"]) == (MINE, "mine")
    assert "They are fine" in old.run("history").output
    assert old.json("status")["shared"] == ["Indent with tabs."]


def test_its_proposals_merge_and_its_rules_can_be_dropped(old):
    old.run("accept", "update-the-changelog")
    assert old.json("show", "update-the")["rules"][0]["evidence"]["shared_by"] == ["Teammate"]
    old.git("revert", "--no-edit", old.git("log", "--format=%H", "--", "policy/rules/write-in-*"))
    old.run("forget", MINE)
    text = old.git("show", "main:AGENTS.md")
    assert "Update the changelog" in text and "present tense" not in text
    assert MINE not in old.active()
    assert old.json("check")["problems"] == []


def test_its_hook_still_refuses_a_bad_rule(old):
    Path(shutil.copy(FROZEN / "hook", old.path / ".git/hooks/pre-commit")).chmod(0o755)
    old.git("config", "prefpolicy.python", sys.executable)
    old.write("policy/rules/undated.yaml", "text: Be brief.\n")
    old.git("add", "policy")
    assert "undated.yaml" in old.git("commit", "-m", "Add a rule", ok=False)
