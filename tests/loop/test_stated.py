from datetime import date

import pytest

from tests.support.exports import fill, run_on


def values(repo, *args):
    return {rule["key"]: rule["value"] for rule in repo.json("show", *args)["rules"]}


def test_add_is_one_commit_that_a_revert_drops(repo):
    repo.run(
        "add", "Never start a sentence with 'Suddenly'", "--project", "novel", "--topic", "prose"
    )
    [rule] = repo.json("show", "--project", "novel")["rules"]
    assert (rule["basis"], rule["scope"], rule["topics"]) == ("explicit", "novel", ["prose"])
    assert repo.active() == repo.active("--project", "novel", "--topic", "mail") == []
    assert "novel" in repo.run("show").stderr
    repo.git("revert", "--no-edit", "HEAD")
    assert repo.active("--project", "novel") == []


@pytest.mark.parametrize(
    ("text", "code", "word"),
    [
        ("answer in english!", 1, "duplicate"),
        ("Log in with postgres://app:FAKEpw123@db.example.com/x", 2, "secret"),
        ("word " * 70, 2, "Shorten"),
        (" ", 2, "text"),
    ],
)
def test_add_is_checked(repo, text, code, word):
    repo.run("add", "Answer in English.")
    tip = repo.git("rev-parse", "HEAD")
    message = repo.run("add", text, code=code).stderr
    assert word in message and "FAKEpw123" not in message
    assert repo.git("rev-parse", "HEAD") == tip


def test_a_stated_proposal_waits_for_review_through_later_runs(repo):
    repo.run("add", "Answer in English.", "--propose")
    repo.run("set", "writing.tense", "past", "--propose")
    repo.run("propose")
    assert (repo.active(), len(repo.proposals())) == ([], 2)
    for name in repo.proposals():
        repo.run("accept", name)
    repo.run("set", "writing.tense", "present", "--propose")
    assert values(repo)["writing.tense"] == "past"
    repo.run("accept", *repo.proposals())
    assert values(repo)["writing.tense"] == "present"


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        (["4000-5000"], "4000-5000"),
        (["2000"], 2000),
        (["0.5"], 0.5),
        (["False"], False),
        (['"true"'], "true"),
        (["1.10"], "1.10"),
        (["007"], "007"),
        (["no"], "no"),
        (["null"], "null"),
        (["2026-01-01"], "2026-01-01"),
        (["a: b # c"], "a: b # c"),
        (["[noir, 3, 1.10, '4']"], ["noir", 3, "1.10", "4"]),
        (["noir", "space opera"], ["noir", "space opera"]),
    ],
)
def test_values_keep_their_types(repo, typed, value):
    repo.run("set", "market.thing", *typed)
    assert repr(values(repo)["market.thing"]) == repr(value)


def test_a_key_has_versions_and_can_be_forgotten(repo):
    repo.run("set", "writing.tense", "past")
    told = repo.run("set", "writing.tense", "present", "--reason", "New book").stdout
    assert told.startswith("Changed writing-tense")
    assert f"git revert {repo.git('rev-parse', 'HEAD')[:10]}" in told
    assert "already" in repo.run("set", "writing.tense", "present").stdout
    history = repo.json("history", "writing.tense")["history"]
    assert [(each["value"], each["reason"]) for each in history] == [
        ("present", "New book"),
        ("past", "Stated by a person."),
    ]
    repo.run("forget", "writing.tense")
    assert values(repo) == {}


def test_always_and_never_are_lists_with_a_commit_an_item(repo):
    repo.run("set", "writing.never", "adverbs", "semicolons")
    repo.run("set", "writing.never", "adverbs", "prologues")
    repo.git("revert", "--no-edit", "HEAD~1")
    assert {rule["value"] for rule in repo.json("show")["rules"]} == {"adverbs", "prologues"}
    repo.run("forget", "writing.never")
    assert repo.active() == []


def test_show_says_what_overrides_what_and_why(repo):
    repo.run("set", "writing.tense", "past")
    repo.run("set", "writing.tense", "present", "--project", "novel")
    assert values(repo, "--project", "novel") == {"writing.tense": "present"}
    profile = repo.run("show", "--project", "novel").stdout
    assert "\nWriting\n" in profile
    assert "because a project's entry beats a global one" in profile
    repo.run("forget", "writing.tense", "--project", "novel")
    assert values(repo, "--project", "novel") == {"writing.tense": "past"}


def test_a_learned_entry_never_displaces_a_stated_one(repo):
    repo.run("set", "writing.tense", "past")
    fields = {"key": "writing.tense", "value": "present", "basis": "observed", "scope": "novel"}
    repo.commit_rule("learned", "Seen in edits.", **fields)
    assert values(repo, "--project", "novel") == {"writing.tense": "past"}
    repo.commit_rule(
        "newer", "Seen in edits.", **fields | {"scope": "global", "date": date.today()}
    )
    assert (
        "forget learned"
        in repo.run("set", "writing.tense", "x", "--replace", "learned", code=2).stderr
    )
    repo.run("set", "writing.tense", "future")
    assert values(repo) == {"writing.tense": "future"}


def test_a_statement_replaces_a_learned_opposite_and_evicts_at_the_cap(repo):
    fill(repo, 19)
    repo.commit_rule("learned", "Squash commits.", basis="observed")
    assert "Replaces learned" in repo.run("add", "Never squash commits.").stdout
    assert "Evicts old-00" in repo.run("add", "Answer in English.").stdout
    assert len(repo.active()) == 20


def test_two_stated_opposites_are_a_question_for_the_person(repo, monkeypatch):
    repo.commit_rule("squash", "Squash commits.")
    message = repo.run("add", "Never squash commits.", code=1).stderr
    assert "Never squash commits." in message and "--replace squash" in message

    monkeypatch.setattr("prefpolicy.cli.terminal.is_interactive", lambda: True)
    repo.run("add", "Never squash commits.", stdin="n\n")
    assert repo.active() == ["squash"]
    repo.run("add", "Never squash commits.", stdin="y\n")
    assert [rule["text"] for rule in repo.json("show")["rules"]] == ["Never squash commits."]


def test_a_lone_correction_can_be_promoted_early(repo):
    rows = [{"event_type": "correction", "text": "Use pnpm instead of npm.", "project": "web"}]
    [candidate] = run_on(repo, "scan", rows)["candidates"]
    assert "--evidence" in repo.run("add", "--from", candidate["id"], code=2).stderr
    repo.run("add", "--from", candidate["id"], "--evidence", repo.path.parent / "export.csv")
    [rule] = repo.json("show", "--project", "web")["rules"]
    assert (rule["text"], rule["basis"]) == ("Use pnpm instead of npm.", "explicit")
    assert run_on(repo, "propose", rows)["candidates"][0]["status"] == "known"
