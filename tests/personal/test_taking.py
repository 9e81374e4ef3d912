"""`accept --mine`, and what the project's commands then make of the rule."""

import shutil
import subprocess

import pytest

from tests.support.llm import ASKS, TEST, answer, study
from tests.support.repo import Repo, write_csv

SECRET = "Install with pnpm, as Zanzibar likes it."


@pytest.fixture
def remote(shop, tmp_path):
    shop.git("init", "-q", "--bare", tmp_path / "shop.git")
    shop.git("remote", "set-url", "origin", tmp_path / "shop.git")
    shop.git("push", "-q", "-u", "origin", "main")
    return Repo(tmp_path / "shop.git")


def everything_in(repo):
    objects = ["git", "cat-file", "--batch-all-objects", "--batch"]
    found = subprocess.check_output(objects, cwd=repo.path).decode(errors="replace")
    return found + repo.git("for-each-ref")


def statuses(repo, *args):
    return [each["status"] for each in repo.json("scan", *args)["candidates"]]


def test_the_rule_is_committed_to_the_personal_policy_alone(shop, mine, remote):
    head, name = shop.git("rev-parse", "HEAD"), shop.proposed()
    done = shop.run("accept", "--mine", name)
    assert str(mine.path) in done.stdout and "prefpolicy.local.md" in done.stdout
    assert mine.active("--project", "shop") == [name] and not mine.active()
    assert not (mine.path / ".github").exists()
    assert not shop.proposals() and shop.git("rev-parse", "HEAD") == head
    assert not shop.json("propose", "--push")["opened"] and statuses(shop) == ["known"]
    assert "pnpm" not in everything_in(remote) and name[-6:] not in everything_in(remote)
    assert "dismissed" not in remote.git("ls-tree", "-r", "prefpolicy/journal")
    assert "pnpm" not in shop.run("render").stdout + shop.run("export").stdout


def test_a_model_is_shown_it_and_its_words_stay_here(shop, mine, remote, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-09-03T12:00:00Z")
    for said in ASKS:
        shop.corrected(said, 1)
    study(shop)
    [name] = shop.json("propose")["opened"]
    own = "Cover each fix, as Zanzibar likes it."
    shop.run("accept", "--mine", name, "--text", own)
    for said in ASKS:
        shop.corrected(f"{said} again", 1)
    [request] = study(shop, reply=lambda request: answer(request, {"test": own}))
    assert own in [each["text"] for each in request["lessons"]]
    shop.git("config", "prefpolicy.share", "true")
    assert not shop.json("propose", "--push")["opened"] and not shop.json("report")["unruled"]
    assert TEST not in everything_in(remote)
    shop.run("forget", "cover-each-fix")
    shop.run("propose", "--push")
    assert "Zanzibar" not in everything_in(remote) + everything_in(shop)
    assert "Zanzibar" not in shop.run("report", "--json").stdout


def test_mail_that_names_no_project_is_not_proposed_again(shop, tmp_path):
    def export(count):
        row = {"event_type": "ignored", "actor": "user", "sender": "ci@ci.example"}
        rows = [row | {"item_id": n, "ts": f"2026-01-{n + 1:02}T09:00:00Z"} for n in range(count)]
        return write_csv(tmp_path / "audit.csv", rows)

    shop.run("accept", "--mine", *shop.json("propose", export(3))["opened"])
    assert not shop.json("propose", export(9))["opened"]


def test_a_published_proposal_stays_open_for_the_team(shop, remote):
    name = shop.proposed()
    shop.run("propose", "--push")
    assert "stays open" in shop.run("accept", "--mine", name, "--text", SECRET).stderr
    assert not shop.json("propose", "--push")["withdrawn"]
    assert remote.proposals() == [name] and "Zanzibar" not in everything_in(remote)
    assert not shop.json("review")["proposals"] and not shop.json("status")["proposals"]
    assert not shop.run("capture", "--hook", stdin='{"hook_event_name": "SessionStart"}').stdout


def test_a_second_clone_withdraws_its_unpublished_copy(shop, make):
    second = make("second/shop", "git@example.com:acme/shop.git")
    name = shop.proposed()
    second.run("propose")
    shop.run("accept", "--mine", name)
    assert second.json("propose")["withdrawn"] == [name] and "pnpm" in second.reads()


def test_a_forgotten_rule_stays_away_until_it_is_corrected_again(shop, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-09-03T12:00:00Z")
    shop.run("forget", shop.take())
    assert not shop.json("propose")["opened"] and statuses(shop) == ["dropped"]
    assert [shop.proposed()] == shop.json("status")["proposals"]


def test_review_asks_where(shop, mine, terminal):
    name = shop.proposed()
    shop.run("review", stdin="m\n\n")
    other = shop.proposed("Never leave commented-out code behind.")
    shop.run("review", stdin="m\na\n")
    scopes = {each["id"]: each["scope"] for each in shop.json("show")["rules"]}
    assert scopes == {name: "shop", other: "global"} and mine.active() == [other]


def test_two_projects_of_one_name_are_kept_apart(shop, make, mine):
    other = make("rival/shop")
    shop.take()
    other.run("sync")
    assert not other.active() and not other.reads()
    name = other.take()
    other.run("forget", name)
    assert "pnpm" in shop.reads() and not other.reads()


def test_a_rule_for_all_projects_replaces_the_same_for_one(shop, make, mine):
    shop.take()
    make("acme/blog").take("--scope", "global")
    assert [each["scope"] for each in shop.json("show")["rules"]] == ["global"]
    assert not shop.reads()


def test_evictions_are_from_the_personal_policy(shop, mine):
    shop.take("--scope", "global")
    for number in range(19):
        mine.commit_rule(f"r{number}", f"Prefer tool{number}x.", basis="observed")
    shop.commit_rule("ours", "Write in the present tense.")
    name = shop.proposed("Never leave commented-out code behind.")
    shop.run("accept", "--mine", name, "--scope", "global", "--evict", "ours", code=2)
    shop.run("accept", "--mine", name, "--scope", "global", "--evict", "r7")
    assert len(mine.active()) == 20 and "r7" not in mine.active() and "ours" in shop.active()


def test_what_the_team_has_is_refused(shop, mine):
    name = shop.proposed()
    shop.commit_rule("ours", shop.json("review")["proposals"][0]["text"])
    assert "known" in shop.run("accept", "--mine", name, code=1).stderr
    assert "known" in shop.run("accept", "--mine", "ours", code=1).stderr
    assert not mine.path.exists()


def test_the_personal_policy_knows_what_a_project_has_merged(make, mine):
    shop = make("Acme/Shop")
    shop.take(said="Never leave commented-out code behind.")
    shop.run("accept", shop.proposed())
    found = mine.json("propose", "--from", "claude", "--everywhere")
    assert not found["opened"] and "merged in Shop" in [e["reason"] for e in found["candidates"]]


def test_commands_say_which_is_which(shop):
    assert "personal" not in shop.json("status")
    name = shop.take()
    [text] = [each["text"] for each in shop.json("show")["rules"]]
    assert shop.json("show", name)["rules"][0]["policy"] == "mine"
    shop.commit_rule("ours", text)
    for command in ("show", "report"):
        whose = {each["id"]: each["policy"] for each in shop.json(command)["rules"]}
        assert whose == {"ours": "project", name: "mine"}
        assert "Just for you" in shop.run(command).stdout
        assert name not in shop.run(command, env={"GITHUB_ACTIONS": "true"}).output
    for command in (["show"], ["show", name], ["status"]):
        assert "The project now has" in shop.run(*command).stdout
    assert name not in shop.run("report", "--format", "markdown").stdout
    shop.run("forget", name)
    assert shop.active() == ["ours"]


def test_a_recurring_rule_gets_advice_that_works(shop, mine, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-09-04T00:00:00Z")
    name = shop.take()
    shop.corrected(times=4)
    [rule] = shop.json("report")["rules"]
    assert rule["verdict"] == "recurring" and "graduate" not in rule["next"]
    assert str(mine.path / f"policy/rules/{name}.yaml") in rule["next"]
    assert "Recurring" in (status := shop.run("status").stdout) and "graduate" not in status
    shop.run("graduate", name, "--never-run", "npm *", code=1)
    assert not shop.proposals()


def test_it_commits_with_the_projects_identity(shop, mine):
    (shop.home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    shop.git("config", "user.name", "Dana")
    shop.git("config", "user.email", "dana@example.com")
    shop.take()
    assert mine.git("log", "-1", "--format=%an") == "Dana"


def test_only_the_global_config_names_another_policy(shop, make, mine):
    prefs, other = make("me/prefs"), make("else/prefs")
    shop.git("config", "--global", "prefpolicy.mine", prefs.path)
    shop.git("config", "prefpolicy.mine", other.path)
    assert [shop.take()] == prefs.active("--project", "shop") and not mine.path.exists()


@pytest.mark.parametrize("part", [".git/objects", ".git/HEAD"])
def test_a_damaged_personal_policy_stops_nothing_and_leaks_nothing(shop, mine, part):
    shop.take()
    damaged = mine.path / part
    shutil.rmtree(damaged) if damaged.is_dir() else damaged.unlink()
    for command in ("show", "status", "report", "review", "sync"):
        shop.run(command)
    done = shop.run("propose")
    assert done.stderr.count("personal policy was left out") == 1 and not shop.proposals()
    shop.run("add", "Write in the present tense.")
    assert "no policy" in shop.run("doctor", code=1).stdout


def test_no_personal_policy_can_be_made_in_the_shared_home(shop, home, monkeypatch):
    name = shop.proposed()
    monkeypatch.setenv("HOME", str(home))
    shop.run("accept", "--mine", name, code=1)
    assert shop.proposals() == [name]


def test_another_projects_proposal_is_not_taken_for_this_one_unasked(shop, make):
    make("acme/blog").corrected()
    [name] = shop.json("propose", "--everywhere")["opened"]
    assert "is for blog" in shop.run("accept", "--mine", name, code=2).stderr and not shop.reads()
    shop.run("accept", "--mine", name, "--scope", "shop")
    assert "pnpm" in shop.reads()


def test_review_asks_before_it_evicts_a_personal_rule(shop, mine, terminal):
    shop.take("--scope", "global")
    for number in range(19):
        mine.commit_rule(f"r{number}", f"Prefer tool{number}x.", basis="observed")
    before, name = set(mine.active()), shop.proposed("Never leave commented-out code behind.")
    assert "This evicts" in shop.run("review", stdin="m\na\nb\nq\n").stdout
    assert set(mine.active()) == before
    shop.run("review", stdin="m\na\nr7\n")
    assert set(mine.active()) ^ before == {name, "r7"}


def test_nobody_is_told_to_forget_a_rule_that_their_other_projects_need(shop):
    name = shop.take("--scope", "global")
    shop.commit_rule("ours", shop.json("show")["rules"][0]["text"])
    for command in (["show"], ["show", name], ["status"]):
        said = shop.run(*command).stdout
        assert "The project now has" in said and "prefpolicy forget" not in said


def test_the_policy_is_named_also_for_someone_who_has_no_personal_one(shop):
    shop.commit_rule("ours", "Write in the present tense.")
    for command in (["show"], ["show", "ours"], ["report"]):
        assert [each["policy"] for each in shop.json(*command)["rules"]] == ["project"]


def test_history_finds_it_and_graduate_says_why_not(shop):
    shop.run("accept", "--mine", name := shop.proposed())
    assert [each["change"] for each in shop.json("history", name)["history"]] == ["added"]
    assert "just for you" in shop.run("graduate", name, code=1).stderr
