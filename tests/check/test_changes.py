import pytest

from tests.support.checks import commit_all, failures, listing, rule, write_rules
from tests.support.repo import Repo


def test_staged_judges_the_index_not_the_working_tree(repo):
    repo.write("policy/rules/a.yaml", rule("Be brief.", "soon"))
    repo.git("add", "policy")
    repo.write("policy/rules/a.yaml", rule("Be brief."))
    assert failures(repo, "--staged") == [("date", "a.yaml", 1)]
    repo.git("add", "policy")
    repo.write("policy/rules/a.yaml", "[")
    repo.write("policy/rules/later.yaml", "[")
    repo.git("add", "--intent-to-add", "policy/rules/later.yaml")
    repo.run("check", "--staged")


@pytest.mark.parametrize("name", ["a.yaml", 'odd "name" é.yaml'])
def test_a_clash_is_shown_on_the_added_line_whatever_the_diff_settings(repo, name):
    repo.write(f"policy/rules/{name}", rule("Skip CI.", match="{kind: ci}"))
    repo.write(
        "policy/rules/b.yaml", rule("No builds.", "2026-03-01", match="{kind: ci}", action="ignore")
    )
    commit_all(repo)
    for setting in (["color.ui", "always"], ["diff.noprefix", "true"], ["diff.external", "false"]):
        repo.git("config", *setting)
    repo.write(f"policy/rules/{name}", rule("Skip CI.", match="{kind: ci}") + "action: ignore")
    repo.write("policy/rules/.gitkeep", "")
    repo.git("add", "policy")
    assert failures(repo, "--staged") == [("duplicate", name, 4)]


def test_a_broken_policy_stops_neither_other_work_nor_removals(repo):
    write_rules(repo, range(23))
    commit_all(repo)
    repo.write("notes.txt", "Hello.")
    repo.git("add", "notes.txt")
    assert "does not touch" in repo.run("check", "--staged", env={"PRE_COMMIT": "1"}).stderr
    repo.git("rm", "policy/rules/r1.yaml")
    assert "only removes" in repo.run("check", "--staged").stderr
    commit_all(repo)
    repo.run("check", "--base", "HEAD~")
    repo.run("check", "--staged")
    assert failures(repo, "--staged", env={"PRE_COMMIT": "1"})[0][0] == "cap"


def test_the_config_goes_only_with_the_rules(repo):
    repo.commit_rule("a", "Be brief.")
    repo.git("rm", "policy/config.yaml")
    assert failures(repo, "--staged") == [("format", "config.yaml", 1)]
    repo.git("rm", "-r", "policy")
    repo.run("check", "--staged")


def test_other_tools_files_are_not_judged(repo):
    repo.write("infra/policy/config.yaml", "deny: all\n")
    repo.write("infra/policy/rules/network.rego", "package network\n")
    repo.write("docs/preferences.md", "# Preferences\n\n- Dark mode\n")
    repo.git("add", ".")
    assert "does not touch" in repo.run("check", "--staged").stderr


def test_a_staged_list_needs_no_init_and_no_first_commit(tmp_path):
    repo = Repo(tmp_path)
    repo.git("init")
    repo.write("preferences.md", listing([3, 2, 1]) + "- [2026-01-01] Archive report number 3.\n")
    repo.git("add", ".")
    assert failures(repo, "--staged")[0][0] == "duplicate"
    repo.write("preferences.md", listing(range(22, 0, -1)))
    commit_all(repo)
    repo.write("preferences.md", listing(range(21, 0, -1)))
    repo.git("add", ".")
    repo.run("check", "--staged")
    repo.write(
        "preferences.md", listing(range(19, 0, -1)) + "- [2026-01-01] Archive report number 9.\n"
    )
    repo.git("add", ".")
    assert failures(repo, "--staged", "preferences.md") == [("duplicate", "preferences.md", 22)]


def test_base_judges_the_merged_result(repo):
    write_rules(repo, range(19))
    commit_all(repo)
    repo.git("branch", "late")
    repo.commit_rule("first", "Use tabs.")
    repo.git("switch", "late")
    repo.commit_rule("second", "Be brief.")
    repo.run("check")
    repo.run("check", "--base", "0" * 40)
    assert failures(repo, "--base", "main") == [("cap", "second.yaml", 2)]
    repo.git("merge", "main")
    assert failures(repo, "--base", "0" * 40)[0][0] == "cap"
    assert failures(repo, "--base", "HEAD")[0][0] == "cap"


def test_a_base_that_cannot_be_compared(repo, tmp_path):
    assert "no commit nowhere" in repo.run("check", "--base", "nowhere", code=2).stderr
    repo.git("branch", "old")
    repo.commit_rule("a", "Be brief.")
    repo.git("clone", "--depth=1", "--no-single-branch", repo.path.as_uri(), tmp_path / "shallow")
    result = Repo(tmp_path / "shallow").run("check", "--base", "origin/old", code=2)
    assert "--unshallow" in result.stderr
