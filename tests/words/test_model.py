"""The real model, as `scan`, `propose` and `check` use it."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support import words
from tests.support.repo import write_csv
from tests.support.words import chat

pytestmark = pytest.mark.usefixtures("models")
COMPETITORS = [
    "Never mention competitors",
    "don't name rival products",
    "stop bringing up our competition",
]


def export(folder, texts):
    rows = [
        {"id": text, "event_type": "correction", "actor": "user", "text": text} for text in texts
    ]
    return write_csv(folder / "audit.csv", rows)


def outcomes(repo, command, texts):
    found = repo.json(command, export(repo.path.parent, texts))["candidates"]
    return sorted((each["status"], each["count"]) for each in found)


def test_only_a_model_groups_paraphrases_that_share_no_word(repo, monkeypatch):
    assert outcomes(repo, "scan", COMPETITORS) == [("ready", 3)]
    monkeypatch.setenv("PREFPOLICY_MODEL", "none")
    result = repo.run("scan", export(repo.path.parent, COMPETITORS), "--json")
    assert result.stderr.count("lexical fallback") == 1
    assert max(each["count"] for each in json.loads(result.stdout)["candidates"]) < 3


def test_rewordings_of_an_active_rule_leave_its_exception_alone(repo):
    repo.commit_rule("casts", "Avoid casts, except const assertions")
    texts = ["no casts", "don't use type casts", "stop casting values"]
    assert outcomes(repo, "propose", texts) == [("known", 3)]
    assert repo.proposals() == []


def test_two_for_and_one_against_are_no_group_of_three(repo):
    texts = ["squash commits", "please squash your commits", "don't squash commits"]
    assert outcomes(repo, "scan", texts) == [("watching", 1), ("watching", 2)]


def test_the_store_gains_only_the_vectors_of_new_texts(repo):
    def vectors_after(texts):
        repo.run("propose", export(repo.path.parent, texts))
        [store] = (repo.path / ".git" / "prefpolicy").glob("*.sqlite*")
        with closing(sqlite3.connect(store)) as database:
            return dict(database.execute("SELECT key, rowid FROM vectors"))

    first = vectors_after(COMPETITORS[:2])
    assert first
    assert vectors_after(COMPETITORS[:2]) == first
    assert vectors_after([*COMPETITORS[:2], "Indent with tabs"]).items() > first.items()


@pytest.mark.parametrize(
    ("text", "problems"),
    [
        ("A manager must approve refunds above $100.", [("duplicate", "error")]),
        ("Refund over $100 without manager approval.", [("contradiction", "warning")]),
        ("Refunds over $500 need manager approval.", [("contradiction", "warning")]),
        ("Refunds over $100 need manager approval, except for gifts.", [("similar", "warning")]),
        ("New features need a design review.", []),
    ],
)
def test_a_semantic_check_blocks_only_what_is_surely_said_already(repo, text, problems):
    repo.commit_rule("refunds", "Refunds over $100 need manager approval.")
    repo.commit_rule("new", text, "2026-02-01")
    blocked = ("duplicate", "error") in problems
    found = repo.json("check", "--semantic", code=int(blocked))["problems"]
    assert [(each["code"], each["level"]) for each in found] == problems
    assert all("refunds" in each["message"] for each in found)


def test_a_dismissed_rule_stays_away_in_other_words(repo):
    repo.run("propose", export(repo.path.parent, COMPETITORS))
    [name] = repo.proposals()
    repo.run("dismiss", name)
    shutil.rmtree(repo.path / ".git" / "prefpolicy")
    texts = ["don't bring up competitors", "no mention of our competitors", "leave competitors out"]
    assert outcomes(repo, "propose", texts) == [("dismissed", 3)]


def test_a_new_remark_in_chat_does_not_wait_for_the_model(repo):
    repo.commit_rule("lint", "Run the linter before pushing.")
    rows = chat("use pnpm, not npm") * 3
    repo.run("propose", words.export(repo.path.parent, rows))
    rows += chat("please use the linter from the repo", "use pnpm here, not npm")
    rows += chat("Never keep retries in the payment client.")
    command = [sys.executable, "-X", "importtime", "-m", "prefpolicy", "propose"]
    file = words.export(repo.path.parent, rows)
    done = subprocess.run([*command, file], cwd=repo.path, capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "prefpolicy.words.engine" in imported
    assert imported.isdisjoint({"numpy", "onnxruntime", "tokenizers", "huggingface_hub"})


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ("Don't name our competitors.", "Never mention competitors by name."),
        ("Never use sub-agents.", "From now on, never use subagents."),
        ("Never use worktrees.", "From now on, never use work trees."),
    ],
)
def test_a_statement_in_chat_that_rewords_a_rule_is_known(repo, rule, said):
    repo.commit_rule("rule", rule)
    file = words.export(repo.path.parent, chat(said))
    assert [each["status"] for each in repo.json("scan", file)["candidates"]] == ["known"]


def test_one_remark_that_repeats_a_dismissed_rule_keeps_its_group_away(repo):
    rule = "Never mention competitors"
    repo.run("propose", export(repo.path.parent, [rule, f"{rule}.", f"{rule}!"]))
    repo.run("dismiss", *repo.proposals())
    shutil.rmtree(repo.path / ".git" / "prefpolicy")
    texts = ["don't name our competitors", "stop naming competitors", "no competitor names"]
    assert outcomes(repo, "propose", texts) == [("dismissed", 3)]
