"""No memory outside git: other clones, other machines at the same time, and runs that fail."""

import pytest

from tests.support.github import now
from tests.support.github_api import TOKEN, Reply, refusal
from tests.support.team import JOURNAL, id_of

FORBIDDEN = refusal(403, "GitHub Actions is not permitted to create or approve pull requests")


@pytest.mark.parametrize("option", ["--depth=1", "--single-branch"])
def test_a_partial_clone_is_refused_or_completed(team, forge, option):
    for who in ("ads", "bot", "ci"):
        team.ignore(who)
    team.propose()
    ads, bot, _ = forge.pulls()
    forge.merge(ads, "squash", delete_branch=True)
    forge.merge(forge.revert(ads), "squash")
    forge.close(bot)
    clone = team.clone(option)
    assert "git fetch" in team.propose("--dry-run", at=clone, code=1).stderr
    assert team.statuses(clone) == {"ads": "dropped", "bot": "dismissed", "ci": "proposed"}
    assert len(forge.pulls()) == 4


def test_two_machines_that_write_the_journal_at_once_both_keep_their_entries(team, forge):
    other = team.clone()
    team.ignore("ads")
    other.run("propose", team.export())
    other.run("dismiss", other.proposals()[0])
    theirs = other.git("rev-parse", JOURNAL)
    other.git("push", "-q", "origin", f"{JOURNAL}:refs/on/its-way")
    forge.before_push(team.repo, f"git update-ref refs/heads/{JOURNAL} {theirs}")
    team.repo.run("propose", "--push")
    assert (team.journal().count("preference-update"), len(team.dismissed())) == (2, 1)
    other.run("propose", "--push")
    assert team.journal().count("preference-update") == 3


def test_a_busy_repository_is_read_only_back_to_the_policys_start(team, forge, api):
    for created_at in ["2001-01-01T00:00:00Z"] * 300 + [now()]:
        forge.open("feature", head="a" * 40, state="merged", created_at=created_at)
    team.ignore("ci")
    team.propose()
    forge.close(*forge.pulls("open"))
    for _ in range(1050):
        forge.open("feature", head="a" * 40, state="merged")
    api.requests = []
    assert team.statuses(team.clone("--depth=1")) == {"ci": "dismissed"}
    assert api.requests.count("GET pulls") == 11


def test_the_remotes_url_names_the_repository_when_nothing_else_does(team, forge):
    url = "https://me:FAKEpw@github.example/Acme/Policy.git"
    team.repo.git("config", f"url.{forge.bare.path}.insteadOf", url)
    team.repo.git("remote", "set-url", "origin", url)
    team.ignore("ci")
    assert "FAKEpw" not in team.propose(env={"GITHUB_REPOSITORY": None}).output
    assert len(forge.pulls("open")) == 1


def test_push_alone_needs_no_api(team, forge, api):
    team.ignore("ci")
    assert "Pushed prefpolicy/rule/ignore-ci" in team.propose(how="--push").stderr
    [branch] = team.proposals()
    forge.merge(forge.open(branch), "squash")
    team.propose(how="--push", at=team.clone())
    assert (team.proposals(), api.requests) == ({}, [])


def test_a_failed_opening_is_logged_and_the_next_run_mends_it(team, forge, api):
    team.ignore("ads")
    team.ignore("ci", 4)
    api.fail("POST pulls", FORBIDDEN)
    failed = team.propose(code=1)
    assert "Allow GitHub Actions to create" in failed.stderr and TOKEN not in failed.output
    assert "- failed: Could not" in team.repo.run("history", "--runs").stdout
    assert "- failed: private-" in team.journal() and "ci@ci.example" in team.journal()
    assert "Opened 2 pull requests" in team.propose(at=team.clone()).stderr
    strongest, _ = forge.pulls()
    assert strongest.labels == ["prefpolicy"] and "4 corrections" in strongest.body


def test_a_failed_update_is_mended_even_without_the_evidence(team, pull, forge, api):
    team.ignore("ci", 1)
    api.fail("PATCH pulls/1", Reply(403))
    team.propose(code=1)
    team.clone().run("propose", "--pr")
    assert "4 corrections" in pull.body


@pytest.mark.parametrize("patches_that_work", [0, 1])
def test_a_failed_withdrawal_is_finished_with_one_comment(
    team, pull, forge, api, patches_that_work
):
    team.restore("ci")
    api.fail("PATCH pulls/1", lambda: None, times=patches_that_work)
    api.fail("PATCH pulls/1", Reply(403))
    team.propose(code=1)
    team.propose(at=team.clone())
    assert (pull.state, len(pull.comments)) == ("closed", 1)
    assert (team.proposals(), team.dismissed()) == ({}, [])


def test_a_dismissal_made_out_of_reach_is_shared_by_the_next_run(team, pull, forge):
    team.repo.git("remote", "set-url", "origin", forge.bare.path.with_name("away.git"))
    assert "It is recorded here" in team.repo.run("dismiss", id_of(pull)).stderr
    assert "Could not fetch" in team.propose(code=1).stderr
    team.repo.git("remote", "set-url", "origin", forge.bare.path)
    team.propose()
    assert (pull.state, team.dismissed()) == ("closed", [id_of(pull)])
    assert team.journal().count("preference-update") == 3


def test_a_refused_push_is_explained_in_the_remotes_words(team, forge):
    forge.on_push("echo 'Repository rule violations found'; exit 1")
    team.ignore("ci")
    message = team.propose(code=1).stderr
    assert "rule violations" in message and "Allow prefpolicy/" in message
    forge.on_push(None)
    team.propose()
    assert len(forge.pulls("open")) == 1 and "- failed:" in team.journal()


def test_a_branch_that_may_not_be_deleted_holds_nothing_up(team, pull, forge):
    forge.merge(pull)
    forge.bare.git("config", "receive.denyDeletes", "true")
    team.ignore("ads")
    assert "was not deleted" in team.propose().stderr
    assert len(forge.pulls("open")) == 1


def test_a_missing_remote_or_base_is_named(team, forge):
    team.ignore("ci")
    forge.bare.git("update-ref", "-d", "refs/heads/main")
    assert "git push -u origin main" in team.propose(code=1).stderr
    assert forge.branches() == {}, "the first branch pushed would become GitHub's default"
    team.repo.git("remote", "remove", "origin")
    assert "git remote add origin URL" in team.propose(code=1).stderr


def test_runners_deliver_to_a_committed_output_and_repair_a_rewording(team, forge):
    team.repo.run("sync", "--to", "AGENTS.md", "--commit")
    team.repo.git("push", "-q")
    for who in ("ads", "bot"):
        team.ignore(who)
    team.propose(at=team.clone())
    ads, bot = forge.pulls()
    forge.edit(ads.branch, "AGENTS.md", lambda text: text.replace("Messages", "Letters"))
    forge.merge(ads, "squash")
    team.propose(at=team.clone())
    for pull in forge.pulls("open"):
        forge.merge(pull, "rebase")
    forge.merge(forge.revert(bot), "merge")
    clone = team.clone()
    assert clone.json("check")["problems"] == []
    [rule] = clone.json("show")["rules"]
    assert rule["text"].startswith("Letters from ads@")
