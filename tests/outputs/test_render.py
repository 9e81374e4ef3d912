import json

import pytest

CI = "Messages from ci@example.com — the user ignores these; do not create a row for them."
DENY = {"action": "reject", "enforced": "true"}


def commit_many(repo, count):
    for n in range(1, count + 1):
        repo.write(f"policy/rules/r{n}.yaml", f"date: 2026-01-{n:02}\ntext: Keep habit {n}.\n")
    repo.git("add", "policy")
    repo.git("commit", "-qm", "Add rules")


def test_the_default_is_dated_wrapped_and_newest_first(repo):
    repo.commit_rule("ci", CI, date="2026-08-18")
    repo.commit_rule("old", "Be brief.")
    assert repo.run("render").stdout == (
        "## Observed Preferences\n\n"
        "- [2026-08-18] Messages from ci@example.com — the user ignores these; do not\n"
        "  create a row for them.\n"
        "- [2026-01-05] Be brief.\n"
    )


def test_only_the_bases_commit_is_rendered(repo):
    repo.commit_rule("merged", "Be brief.")
    repo.git("switch", "-qc", "prefpolicy/rule/open")
    repo.commit_rule("open", "Not reviewed.")
    repo.write("policy/rules/merged.yaml", "date: 2026-01-05\ntext: Not committed.\n")
    assert repo.run("render", "--format", "prompt").stdout == "## User Preferences\n\n- Be brief.\n"


def test_project_and_topic_select(repo):
    repo.commit_rule("all", "Be brief.")
    repo.commit_rule("shop", "Use cents.", scope="shop")
    repo.commit_rule("mail", "Sign off.", topics="[email]")

    def ids(*options):
        document = json.loads(repo.run("render", "--format", "json", *options).stdout)
        return {rule["id"] for rule in document["rules"]}

    assert ids() == ids("--topic", "Email") == {"all", "mail"}
    assert ids("--project", "shop", "--topic", "code") == {"all", "shop"}


def test_a_budget_reports_what_it_cut(repo):
    repo.commit_rule("stated", "Be brief.")
    repo.commit_rule("learned", "Use tabs.", date="2026-02-01", basis="observed")
    result = repo.run("render", "--format", "prompt", "--budget", 40)
    assert result.stdout == "## User Preferences\n\n- Be brief.\n"
    assert "learned: Use tabs." in result.stderr


def test_two_merges_past_the_cap_still_deliver_twenty(repo):
    commit_many(repo, 19)
    for name in ("one", "two"):
        repo.git("switch", "-qc", name, "main")
        repo.commit_rule(name, f"Branch {name} is right.", date="2026-03-01")
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "one", "two")
    rendered, synced = repo.run("render"), repo.run("sync")
    assert rendered.stdout.count("\n- ") == 20
    assert (repo.path / "policy/preferences.md").read_text("utf-8") == rendered.stdout
    assert "r1: Keep habit 1." in rendered.stderr
    assert synced.stderr.count("r1: Keep habit 1.") == 1
    assert "[cap]" in repo.run("check", code=1).output


def test_a_broken_or_secret_holding_file_is_skipped(repo):
    repo.commit_rule("good", "Be brief.")
    repo.commit_rule("leak", "Use postgres://app:FAKEpw123@db.example.com/x for reports.")
    repo.commit_rule("undated", "Use tabs.", date="soon")
    result = repo.run("render")
    assert result.stdout.endswith("\n\n- [2026-01-05] Be brief.\n")
    assert "leak.yaml" in result.stderr
    assert "undated.yaml:1" in result.stderr
    assert "FAKEpw123" not in result.output


def test_guardrails_hold_the_enforced_rules_and_report_refusals(repo):
    repo.commit_rule("push", "Do not push.", match="{tool: Bash, subject: git push}", **DENY)
    repo.commit_rule("advice", "Avoid make.", action="reject", match="{tool: Bash, subject: make}")
    repo.commit_rule("vague", "Be careful.", **DENY)
    repo.commit_rule("rm", "Keep files.", scope="shop", match="{tool: Bash, subject: rm}", **DENY)
    result = repo.run("render", "--format", "claude-permissions")
    assert json.loads(result.stdout)["permissions"]["deny"] == ["Bash(git push)"]
    assert "Left out vague" in result.stderr
    assert "--project shop" in result.stderr
    assert (
        "Bash(rm)"
        in repo.run("render", "--format", "claude-permissions", "--project", "shop").stdout
    )


@pytest.mark.parametrize("options", [("--format", "sieve", "--budget", 9), ("--budget", 0)])
def test_bad_options_exit_2(repo, options):
    assert repo.run("render", *options, code=2).stdout == ""
