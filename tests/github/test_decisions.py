"""Merging, closing, reverting and withdrawing, and that each lasts."""

import pytest

from tests.support.github import BOT, PERSON, STRANGER
from tests.support.team import file_of, id_of


@pytest.mark.parametrize(
    ("style", "reworded", "deleted"),
    [("merge", False, False), ("squash", True, False), ("rebase", True, True)],
)
def test_a_merge_promotes_and_its_revert_drops(team, pull, forge, style, reworded, deleted):
    if reworded:
        forge.edit(pull.branch, file_of(pull), lambda text: text.replace("ignores", "skips"))
    forge.edit("main", "README.md", lambda _: "The base moves on.\n")
    forge.merge(pull, style, delete_branch=deleted)
    assert team.statuses() == {"ci": "known"}
    assert (team.proposals(), team.repo.proposals(), pull.comments) == ({}, [], [])
    assert ("skips" in team.repo.run("render").stdout) == reworded

    forge.merge(forge.revert(pull), style)
    team.ignore("ci", 1)
    assert team.statuses(team.clone()) == {"ci": "dropped"}
    assert (forge.pulls("open"), team.dismissed()) == ([], [])


def test_closing_dismisses_until_that_is_undone(team, forge):
    posing = "x\n<!-- prefpolicy: closed, and not to be read as a dismissal -->\n"
    team.ignore("ci", 1, subject=posing, ts="2026-02-01")
    pull = team.first_pull()
    assert posing[2:-1] in pull.body
    forge.comment(pull, "I read these on Fridays.")
    forge.comment(pull, "All checks passed.", BOT)
    forge.close(pull, delete_branch=True)
    team.ignore("ci", 1)
    other_case = {"GITHUB_REPOSITORY": "acme/policy"}
    assert team.statuses(team.clone(), env=other_case) == {"ci": "dismissed"}
    record = team.journal(f"dismissed/{id_of(pull)}.yaml")
    assert "reason: I read these on Fridays." in record and "ci@ci.example" in record
    assert (forge.pulls(), team.proposals()) == ([pull], {})

    team.repo.run("dismiss", "--undo", id_of(pull))  # This clone has not fetched since.
    assert team.statuses(team.clone()) == {"ci": "proposed"}
    assert [each.state for each in forge.pulls()] == ["closed", "open"]


def test_a_closed_branch_with_a_persons_commit_is_kept(team, pull, forge):
    tip = forge.edit(pull.branch, "notes.md", lambda _: "Mine.\n")
    forge.close(forge.pulls()[0])
    assert team.statuses() == {"ci": "dismissed"}
    assert (team.proposals(), forge.pulls("open")) == ({pull.branch: tip}, [])


def test_a_closed_change_to_an_active_setting_is_not_offered_again(team, forge):
    team.repo.run("set", "writing.tense", "past")
    team.repo.git("push", "-q")
    team.repo.run("set", "--propose", "writing.tense", "present")
    team.repo.run("propose", "--pr")
    forge.close(forge.pulls()[0])
    team.repo.run("propose", "--pr")
    assert (forge.pulls("open"), team.proposals()) == ([], {})


def test_lost_evidence_withdraws_with_a_comment_and_is_no_dismissal(team, pull, forge, api):
    api.user = PERSON
    reader = team.clone()
    reader.git("branch", pull.branch, f"origin/{pull.branch}")
    team.restore("ci")
    team.propose(at=team.clone())
    [comment] = pull.comments
    assert comment["body"].startswith("Withdrawn") and "not a dismissal" in comment["body"]
    reader.run("propose", "--pr")
    assert (forge.pulls("open"), team.proposals(), team.dismissed()) == ([], {}, [])
    team.ignore("ci", 2)
    assert team.statuses() == {"ci": "proposed"}
    assert [each.state for each in forge.pulls()] == ["closed", "open"]


def test_dismiss_closes_the_pull_request_from_any_clone(team, forge):
    team.repo.run("propose", "--push")
    early = team.clone()
    pull = team.first_pull()
    early.run("dismiss", id_of(pull), "--reason", "Ask @octocat, fixes #7")
    assert (pull.state, team.proposals(), team.dismissed()) == ("closed", {}, [id_of(pull)])
    assert "Ask @ octocat, fixes # 7" in pull.comments[0]["body"]
    assert team.statuses() == {"ci": "dismissed"}


@pytest.mark.parametrize("token", [True, False])
def test_an_undone_dismissal_is_not_read_back_from_its_closed_pull_request(
    team, pull, forge, token
):
    if token:
        forge.close(pull)
    # Without the API, deleting the branch is what closes it.
    team.repo.run("dismiss", id_of(pull), env={} if token else {"GITHUB_REPOSITORY": None})
    assert forge.pulls("open") == []
    team.repo.run("dismiss", "--undo", id_of(pull))
    team.repo.git("branch", pull.branch, pull.head)  # As another machine would still have it.
    assert team.statuses() == {"ci": "proposed"}
    forge.close(forge.pulls()[1])
    assert team.statuses() == {"ci": "dismissed"}


def test_accepting_locally_ends_the_pull_request_once_pushed(team, pull, forge):
    team.repo.run("accept", id_of(pull), "--text", "Skip all mail from ci@ci.example.")
    team.propose()
    assert forge.pulls("open") == [pull]
    team.repo.git("push", "-q")
    assert team.statuses() == {"ci": "known"}
    assert (forge.pulls("open"), team.proposals(), team.dismissed()) == ([], {}, [])


def test_a_strangers_closed_pull_request_from_a_fork_dismisses_nothing(team, pull, forge):
    forge.close(pull, delete_branch=True)
    pull.fork = "Stranger/Policy"
    assert team.statuses() == {"ci": "proposed"}


@pytest.mark.parametrize("how", ["a stale bot", "a bot with a user's account", "a deleted branch"])
def test_only_a_maintainers_refusal_dismisses(team, pull, forge, how):
    forge.comment(pull, "Never merge this.", STRANGER)
    if how == "a stale bot":
        forge.close(pull, "No activity for 60 days.", by=BOT, delete_branch=True)
    elif how == "a bot with a user's account":
        forge.close(pull, by={"login": "acme-triage-robot", "type": "User"})
    else:
        forge.bare.git("branch", "-D", pull.branch)
    assert "no dismissal" in team.propose(at=team.clone()).stderr
    assert team.dismissed() == [] and len(forge.pulls("open")) == 1


def test_a_later_refusal_counts_and_a_strangers_comment_is_not_its_reason(team, pull, forge):
    forge.close(pull, by=BOT, delete_branch=True)
    assert team.statuses() == {"ci": "proposed"}
    [again] = forge.pulls("open")
    forge.comment(again, "Buy my course.", STRANGER)
    forge.close(again)
    assert team.statuses() == {"ci": "dismissed"}
    assert "reason: Closed without a comment." in team.journal(f"dismissed/{id_of(pull)}.yaml")


def test_commenting_closing_and_deleting_in_one_second_is_a_refusal(team, pull, forge):
    forge.close(pull, "I read these.", delete_branch=True)
    pull.events[-1]["created_at"] = pull.closed_at
    assert team.statuses() == {"ci": "dismissed"}


@pytest.mark.parametrize("is_on_github", [True, False])
def test_a_dismissal_pushes_the_journal_once(team, pull, is_on_github, monkeypatch):
    if not is_on_github:
        monkeypatch.delenv("GITHUB_REPOSITORY")
    told = team.repo.run("dismiss", id_of(pull)).stderr
    assert told.count("Pushed prefpolicy/journal") == 1
    assert (team.proposals(), team.dismissed()) == ({}, [id_of(pull)])
