"""What stays on the machine, and what a person can choose to send."""

import json
import os
import subprocess

import pytest

from tests.support.exports import corrections, propose, propose_one
from tests.support.feed import row
from tests.support.llm import ASKS, Program, answer, own_home, study
from tests.support.team import JOURNAL, PNPM, id_of
from tests.support.words import chat as chat_rows
from tests.support.words import export

__all__ = ["own_home"]
CLINIC = "results@clinic.example"


def test_a_private_dismissal_pushes_a_hash_that_keeps_it_away_elsewhere(team, pull, api):
    name = propose_one(team.repo, CLINIC)
    done = team.repo.run("dismiss", name, "--reason", "It is about the acquisition")
    assert f"Pushed {JOURNAL} to `origin`" in done.stderr
    assert "clinic" not in team.outside(api) and "acquisition" not in team.outside(api)
    [entry] = team.repo.json("history", name)["history"]
    assert (entry["reason"], CLINIC in entry["text"]) == ("It is about the acquisition", True)
    assert f"proposed: messages from {CLINIC}" in team.repo.run("history", "--runs").stdout

    other = team.clone()
    assert "proposed: (private)" in other.run("history", "--runs").stdout
    assert "proposed" not in propose(other, corrections(CLINIC, month="2026-04"))
    other.run("dismiss", "--undo", name)
    team.repo.git("fetch", "-q")
    assert name in team.repo.json("propose")["opened"]


def test_a_teammates_private_dismissal_closes_the_same_proposal_here(team, forge):
    team.repo.run("propose", "--push")
    other = team.clone()
    name = propose_one(other, CLINIC)
    assert propose_one(team.repo, CLINIC) == name
    other.run("dismiss", name)
    team.repo.run("propose", "--pr")
    assert (forge.pulls(), team.proposals(), team.repo.proposals()) == ([], {}, [])


def test_a_rule_that_was_dropped_and_never_pushed_stays_private_and_away(team, api):
    team.repo.run("accept", propose_one(team.repo, CLINIC))
    team.repo.git("revert", "--no-edit", "HEAD")
    team.repo.run("propose")
    team.repo.git("reset", "-q", "--hard", "origin/main")
    team.repo.run("propose", "--push")
    assert "clinic" not in team.outside(api)
    assert list(propose(team.repo, corrections(CLINIC))) == ["dropped"]
    assert list(propose(team.clone(), corrections(CLINIC))) == ["dismissed"]


def test_a_pull_request_quotes_no_conversation(team, chat, forge, api):
    team.repo.run("propose", "--pr")
    [pull] = forge.pulls()
    assert "3 corrections from 2026-09-01 to 2026-09-03" in pull.body
    assert not any(word in team.outside(api) for word in ("Elm", "Examples", "jsonl", "Source"))


@pytest.mark.parametrize("private", [True, False])
def test_an_export_is_quoted_only_in_a_private_repository(team, forge, private):
    forge.private = private
    body = team.first_pull().body
    assert ("ci aaaaa" in body, "audit.csv" in body) == (private, private)


def test_a_pull_request_quotes_no_instruction_that_is_not_committed(team, forge):
    team.repo.write("CLAUDE.md", "- Never use pnpm for the Hartwell shop.\n")
    team.chat()
    team.repo.run("propose", "--pr")
    [pull] = forge.pulls()
    assert "contradicts an instruction that is not committed" in pull.body
    assert "Never use" not in pull.body


def test_review_sends_one_proposal_with_the_quotes_that_were_chosen(
    team, chat, forge, api, terminal
):
    propose_one(team.repo, CLINIC)
    team.repo.run("add", "Keep the merger quiet.")  # Not pushed.
    first = "s\n" if "clinic" in team.repo.json("review")["proposals"][0]["id"] else ""

    assert "Nothing was sent" in team.repo.run("review", stdin=f"{first}p\n1\n\nq\n").stdout
    assert (list(forge.branches()), api.writes) == (["main"], [])

    done = team.repo.run("review", stdin=f"{first}p\n9\n2\ny\nq\n")
    [pull] = forge.pulls()
    assert list(forge.branches()) == ["main", pull.branch]
    assert f"Pushed {pull.branch}" in done.stderr and "which is private" in done.stdout
    shown = done.stdout.partition("This goes to")[2]
    body, commit = pull.body.splitlines()[:-1], forge.bare.git("show", "--format=%B", pull.branch)
    assert all(line in shown for line in (pull.title, *body, *commit.splitlines()))
    assert pull.body.count("said:    use pnpm") == 1 and "2026-09-02 · corrected" in pull.body
    assert not any(word in team.outside(api) for word in ("Elm", "clinic", "merger"))

    team.repo.run("propose", "--pr")
    assert forge.pulls()[0].body.splitlines()[:-1] == body


@pytest.mark.parametrize("how", ["accept", "review", "branch", "amend"])
def test_words_that_are_edited_out_go_nowhere_for_good(team, forge, api, terminal, chat, how):
    repo, name, text = team.repo, chat, "Install packages with the faster manager."
    assert "hartwell" in name
    if how == "accept":
        repo.run("accept", name, "--text", text)
        repo.git("push", "-q")
    elif how == "review":
        repo.run("review", stdin=f"p\n\ne\n{text}\n\n\ne\n\n\n\ny\n")
    else:
        repo.git("checkout", "-q", f"prefpolicy/rule/{name}")
        path = repo.path / f"policy/rules/{name}.yaml"
        path.write_text(path.read_text().replace(PNPM, text))
        repo.git("commit", "-qa", *(["--amend", "--no-edit"] if how == "amend" else ["-m", "Edit"]))
        assert "was not pushed" in repo.run("propose", "--pr").stderr
        repo.git("checkout", "-q", "main")
    for _ in range(2):
        found = repo.json("propose", "--pr")["candidates"]
        assert [each["text"] for each in found if each["status"] != "watching"] == [text]
    assert text in team.outside(api) and "hartwell" not in team.outside(api).lower()
    assert len(forge.pulls()) == (how != "accept")


def test_rewording_a_published_proposal_as_it_is_accepted_ends_it(team, chat, forge):
    team.repo.run("propose", "--pr")
    team.repo.run("accept", id_of(forge.pulls()[0]), "--text", "Use pnpm.")
    assert team.repo.json("review")["proposals"] == []
    team.repo.git("push", "-q")
    team.repo.run("propose", "--pr")
    assert (forge.pulls("open"), team.proposals(), team.dismissed()) == ([], {}, [])


def test_a_workflows_log_names_only_what_was_published(team):
    team.ignore("ci", 4)
    team.ignore("clinic")
    printed = team.propose("--limit", 1, env={"GITHUB_ACTIONS": "true"}).output
    printed += team.propose("--limit", 1, "--json", env={"GITHUB_ACTIONS": "true"}).output
    assert "ci@ci.example" in printed and "clinic" not in printed


@pytest.mark.parametrize("on_forge", ["true", ""])
def test_a_workflows_log_quotes_no_wording_that_was_refused(team, tmp_path, on_forge):
    model = Program(tmp_path)
    model.behave("reply = answer(request, {'test': 'Send each test to hartwell.example.'})")
    given = (*model.flags, export(tmp_path, chat_rows(*ASKS)))
    printed = team.repo.run("propose", "--pr", *given, env={"GITHUB_ACTIONS": on_forge}).output
    assert ("hartwell" in printed) == (not on_forge)


def test_an_older_description_loses_the_agents_words_on_an_edited_branch_too(team, pull, forge):
    pull.body = pull.body.replace("  from: ", "  context: Shipped to Elm Street.\n  from: ")
    forge.edit(pull.branch, "notes.md", lambda _: "Mine.\n")
    team.propose()
    assert "Elm" not in pull.body and "3 corrections" in pull.body and "Your choices" in pull.body


def test_sending_before_the_policy_is_pushed_says_to_push_it(team, chat, forge, terminal):
    empty = forge.bare.git(
        "commit-tree", forge.bare.git("hash-object", "-wt", "tree", os.devnull), "-m", "Start"
    )
    forge.bare.git("update-ref", "refs/heads/main", empty)
    assert "git push origin main" in team.repo.run("review", stdin="p\nq\n").stderr


def test_a_password_in_three_edits_reaches_no_git_object_pull_request_log_or_store(team):
    secret = "postgres://app:FAKEpw123@db.example.com/x"
    before, after = (json.dumps({"db": secret, "mode": mode}) for mode in ("write", "read"))
    team.rows = [
        row(n, "edited", tool="sql", subject=secret, before_json=before, after_json=after)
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


def test_words_edited_out_of_a_pull_request_leave_the_shared_lessons(team, forge, request):
    def says(text):
        team.repo.run("capture", text)
        study(team.repo, reply=lambda asked: answer(asked, {"pnpm": PNPM}))

    team.repo.run("init", "--share", "--no-hooks")
    says("hm, why not pnpm")
    team.repo.run("propose", "--pr")
    assert "Hartwell" in forge.bare.git("log", "--all", "--patch")
    says("that was pnpm")
    says("again, pnpm")
    team.repo.run("propose")
    request.getfixturevalue("terminal")
    team.repo.run("review", stdin="p\n\ne\nUse pnpm.\n\n\ny\n")
    assert len(forge.pulls()) == 1
    assert "hartwell" not in forge.bare.git("log", "--all", "--patch").lower()
