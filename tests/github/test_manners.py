"""Opening and updating pull requests, and leaving people's work alone."""

import pytest

from tests.support.team import file_of, id_of


def reword(text):
    return text.replace("the user ignores these", "nobody reads these")


def test_the_strongest_get_one_labelled_pull_request_each_and_a_rerun_changes_nothing(
    team, forge, api
):
    for who, times in {"ads": 3, "bot": 5, "ci": 4}.items():
        team.ignore(who, times)
    output = team.propose("--limit", 2).stdout
    bot, ci = forge.pulls("open")
    assert ("bot@bot" in bot.title, "ci@ci" in ci.title) == (True, True)
    assert bot.labels == ci.labels == ["prefpolicy"]
    assert "5 corrections from 2026-01-04 to 2026-01-08" in bot.body
    assert "/pull/1" in output
    assert forge.bare.git("diff", "--name-only", "main", bot.branch) == file_of(bot)

    before, api.requests = team.proposals(), []
    team.rows.reverse()  # The same evidence on other lines.
    team.propose("--limit", 2, at=team.clone())
    team.clone().run("propose", "--pr")
    assert (team.proposals(), api.requests) == (before, ["GET pulls", "GET .", "GET pulls"])
    assert team.journal().count("preference-update") == 3

    forge.merge(bot)
    team.propose("--limit", 2)
    assert ["ads@ads" in pull.title for pull in forge.pulls("open")] == [False, True]
    assert team.proposals()[ci.branch] == before[ci.branch], "it merges cleanly as it is"
    assert "Nearest existing rule" not in ci.body, "a rule about another sender is no twin"


def test_a_dry_run_prints_the_body_and_touches_nothing(team, forge, api):
    team.ignore("ci")
    printed = team.propose("--dry-run").stdout
    assert (api.requests, list(forge.branches()), team.repo.proposals()) == ([], ["main"], [])
    team.propose()
    assert forge.pulls()[0].body.partition("<!--")[0].strip() in printed


def test_more_evidence_updates_the_same_pull_request_and_keeps_notes_added_to_it(
    team, pull, forge, api
):
    pull.body = f"Edited. {pull.body}\n\nAsk Dana.".replace("\n", "\r\n")
    api.requests = []
    team.propose()
    assert api.writes == []
    team.ignore("ci", 1)
    team.propose(at=team.clone())
    assert forge.pulls() == [pull]
    assert "4 corrections" in pull.body and pull.body.endswith("Ask Dana.")
    assert forge.bare.git("rev-list", "--count", f"main..{pull.branch}") == "1"
    rebuilt = team.proposals()
    team.propose()
    assert team.proposals() == rebuilt, "the first clone's older commit does not come back"


@pytest.mark.parametrize("amend", [True, False])
def test_a_branch_that_a_person_changed_is_left_alone(team, pull, forge, api, amend):
    tip = forge.edit(pull.branch, file_of(pull), reword, amend=amend)
    team.ignore("ci", 1)
    api.requests = []
    team.propose()
    team.propose(at=team.clone())
    assert (team.proposals(), api.writes) == ({pull.branch: tip}, [])


def test_an_edit_that_its_author_takes_back_stays_gone(team, pull, forge):
    ours = pull.head
    forge.edit(pull.branch, file_of(pull), reword)
    team.propose()
    forge.bare.git("branch", "--force", pull.branch, ours)
    team.propose()
    assert team.proposals() == {pull.branch: ours}


def test_a_push_between_our_fetch_and_our_own_is_not_overwritten(team, pull, forge):
    ours, theirs = pull.head, forge.edit(pull.branch, file_of(pull), reword)
    forge.bare.git("branch", "--force", pull.branch, ours)
    forge.before_push(team.repo, f"git update-ref refs/heads/{pull.branch} {theirs}")
    team.ignore("ci", 1)
    assert "has just changed on the remote" in team.propose().stderr
    assert team.proposals() == {pull.branch: theirs}
    assert "3 corrections" in pull.body


def test_a_branch_is_rebuilt_when_what_it_evicts_has_gone(team, forge):
    for day in range(1, 21):
        text = f"date: 2025-01-{day:02}\ntext: Skip list {day}.\nbasis: observed\n"
        team.repo.write(f"policy/rules/r{day}.yaml", f"{text}match: {{sender: s{day}}}\n")
    team.repo.git("add", "policy")
    team.repo.git("commit", "-qm", "Fill the policy")
    team.repo.git("push", "-q")
    pull = team.first_pull()
    assert "as the policy is full: `Skip list 1.`" in pull.body
    team.repo.run("forget", "r1")
    team.repo.git("push", "-q")
    team.propose()
    assert forge.bare.git("rev-parse", f"{pull.branch}^") == forge.branches()["main"]
    assert "Evicts" not in pull.body
    forge.merge(pull)


def test_unpushed_commits_on_the_base_stay_at_home(team, forge):
    base = forge.branches()["main"]
    team.repo.commit_rule("private", "Keep this one at home.")
    team.ignore("ci")
    team.repo.run("propose", team.export())
    team.propose()
    [pull] = forge.pulls()
    assert forge.bare.git("rev-parse", f"{pull.branch}^", "main").split() == [base, base]
    assert "at home" not in pull.body


def test_settings_merged_on_github_hold_in_a_clone_that_never_pulls(team, forge):
    def tighten(config):
        return config.replace("evidence: true", "evidence: false").replace("open: 5", "open: 1")

    forge.edit("main", "policy/config.yaml", tighten)
    team.ignore("ads")
    assert "Examples" not in team.first_pull().body


def test_hostile_rows_do_nothing_in_a_workflows_log_or_a_commit(team, forge):
    subject = "fixes #1 @octocat ```\n::error::x"
    team.ignore("runner", sender="##[error]x")
    for who in ("ads", "bot", "ci"):
        team.ignore(who, 1, subject=subject)
    team.ignore("db", subject="postgres://app:FAKEpw123@db.example.com/x")
    printed = team.propose(env={"GITHUB_ACTIONS": "true"}).output
    pulls = forge.pulls()
    assert any("octocat" in pull.title for pull in pulls)
    sent = "".join(pull.title + pull.body for pull in pulls)
    commits = forge.bare.git("log", "--all", "--format=%B")
    assert "fixes #1" not in sent + commits and "@octocat" not in commits
    assert "[error]x" in printed and "##[" not in printed and "\n::" not in printed
    assert "FAKEpw" not in sent + printed + forge.bare.git("log", "--all", "--patch")


def test_a_pull_request_opened_by_hand_gets_the_case_and_keeps_its_words(team, forge):
    team.ignore("ci")
    team.propose(how="--push")
    pull = forge.open(*team.proposals(), title="Mine", body="My words.")
    team.propose()
    assert (forge.pulls(), pull.title) == ([pull], "Mine")
    assert "3 corrections" in pull.body and pull.body.endswith("My words.")


def test_a_stated_rule_is_offered_too(team, forge):
    team.repo.run("add", "--propose", "Answer in French.")
    team.repo.run("propose", "--pr")
    [pull] = forge.pulls()
    assert "Answer in French." in pull.title and "Answer in French." in pull.body
    forge.merge(pull, "squash")
    team.repo.run("propose", "--pr")
    assert (team.repo.active(), team.proposals()) == ([id_of(pull)], {})
