"""The hooks, run by real commits, merges and rebases."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from prefpolicy.install.hooks import HOOKS
from tests.support.checks import commit_all, rule, write_rules
from tests.support.repo import Repo
from tests.support.setup import RECORDER, calls, refusal_by_our_hook, script

RELEASED_HOOK = Path(__file__).parents[1] / "compat/format-3/hook"


def refuses_a_bad_rule(repo):
    repo.write("policy/rules/bad.yaml", "text: Be brief.\n")
    return "[date]" in commit_all(repo, ok=False)


def test_another_repositorys_hook_can_run_prefpolicy(repo, tmp_path):
    other = Repo(tmp_path / "other")
    script(other, "hook/pre-commit", f"#!/bin/sh\nprefpolicy -C '{repo.path}' add 'Be brief.'\n")
    other.git("init")
    other.git("add", ".")
    other.git("-c", "core.hooksPath=hook", "commit", "-a", "-m", "Work")
    assert other.git("ls-files") == "hook/pre-commit"
    assert (len(repo.active()), repo.git("status", "--porcelain")) == (1, "")


def test_commit_revert_and_a_deleted_output(repo):
    repo.run("init")
    output = repo.path / "policy/preferences.md"
    repo.commit_rule("a", "Be brief.")
    assert "Be brief." in output.read_text()
    repo.write("policy/rules/a.yaml", rule("Be brief.", "soon"))
    assert "[date]" in repo.git("--literal-pathspecs", "commit", "-am", "Break", ok=False)
    repo.git("restore", ".")
    repo.git("revert", "--no-edit", "HEAD")
    assert "Be brief." not in output.read_text()
    output.unlink()
    repo.write("policy/rules/b.yaml", rule("Use tabs."))
    commit_all(repo, "--no-verify")
    assert not output.exists()


def test_a_merge_delivers_and_one_past_the_cap_is_refused(repo):
    write_rules(repo, range(19))
    commit_all(repo)
    for name in ("tabs", "spaces"):
        repo.git("switch", "-c", name, "main")
        repo.commit_rule(name, f"Use {name}.")
    repo.git("switch", "main")
    repo.run("init")
    repo.git("merge", "tabs")
    assert "Use tabs." in (repo.path / "policy/preferences.md").read_text()
    assert "[cap]" in repo.git("merge", "spaces", ok=False)


def test_a_rebase_delivers_and_earlier_hooks_get_their_arguments_and_input(repo):
    repo.git("switch", "-c", "upstream")
    repo.commit_rule("a", "Be brief.")
    repo.git("switch", "main")
    repo.commit_rule("b", "Use tabs.")
    old = repo.git("rev-parse", "HEAD")
    script(repo, ".git/hooks/post-rewrite")
    repo.run("init")
    repo.run("init")
    repo.git("rebase", "upstream")
    assert calls(repo) == f"post-rewrite rebase {old} {repo.git('rev-parse', 'HEAD')}\n"
    assert "Be brief." in (repo.path / "policy/preferences.md").read_text()


def test_an_earlier_hook_behind_a_relative_link_can_still_refuse(repo):
    script(repo, "tools/lint", "#!/bin/sh\necho lint says no\nexit 3\n")
    (repo.path / ".git/hooks").mkdir()
    (repo.path / ".git/hooks/pre-commit").symlink_to("../../tools/lint")
    repo.run("init")
    assert "lint says no" in commit_all(repo, ok=False)
    assert "prefpolicy" not in (repo.path / "tools/lint").read_text()


def test_a_generated_hooks_folder_whose_scripts_dispatch_by_name(repo):
    repo.write(".husky/_/.gitignore", "*")
    repo.write(".husky/_/h", 'sh "$(dirname "$(dirname "$0")")/$(basename "$0")"\n')
    script(repo, ".husky/_/pre-commit", '#!/bin/sh\n. "$(dirname "$0")/h"\n')
    script(repo, ".husky/pre-commit")
    commit_all(repo)
    repo.git("config", "core.hooksPath", ".husky/_")
    repo.run("init")
    assert repo.git("status", "--porcelain") == ""
    assert "check --staged" in refusal_by_our_hook(repo)
    assert calls(repo).split() == ["pre-commit"]


def test_a_tracked_hook_is_not_touched(repo):
    script(repo, ".githooks/pre-commit")
    commit_all(repo)
    repo.git("config", "core.hooksPath", ".githooks")
    assert "Add: prefpolicy check --staged" in repo.run("init").stderr
    assert (repo.path / ".githooks/post-merge").exists()
    assert repo.git("status", "--porcelain") == ""


def test_a_global_hooks_folder_leaves_other_repositories_as_they_were(
    repo, tmp_path, home, monkeypatch
):
    shared = script(Repo(tmp_path), "hooks/pre-commit").parent
    settings = tmp_path / "gitconfig"
    settings.write_text(f"{(home / '.gitconfig').read_text()}[core]\nhooksPath = {shared}\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings))
    repo.run("init")
    assert "check --staged" in refusal_by_our_hook(repo)
    other = Repo(tmp_path / "other")
    other.write("policy/preferences.md", "- Undated.\n")
    other.git("init")
    commit_all(other)
    assert calls(other) == calls(repo)


def test_hooks_that_are_turned_off_stay_off(repo):
    repo.git("config", "core.hooksPath", "/dev/null")
    assert "No hooks were installed" in repo.run("init").stderr


def test_an_edit_to_our_hook_survives_and_a_replaced_one_is_chained_again(repo):
    repo.run("init")
    edited = repo.path / ".git/hooks/post-merge"
    edited.write_text(edited.read_text() + "# Mine.\n")
    for text in ("#!/bin/sh\n# First.\n", RECORDER):
        script(repo, ".git/hooks/pre-commit", text)
        repo.run("init")
    assert edited.read_text().endswith("# Mine.\n")
    assert len(list((repo.path / ".git/hooks.before-prefpolicy").iterdir())) == 2
    assert "check --staged" in refusal_by_our_hook(repo)
    assert "pre-commit" in calls(repo)


@pytest.mark.parametrize("python", ["/gone/python", "/bin/false"])
def test_a_lost_install_stops_only_commits_to_the_policy(repo, python):
    repo.run("init")
    repo.git("config", "prefpolicy.python", python)
    repo.write("notes.txt", "Hello.")
    commit_all(repo)
    repo.write("policy/rules/bad.yaml", "text: Be brief.\n")
    commit_all(repo, ok=False)


def watch_python(repo):
    """Put a recorder in Python's place. Returns a function: whether it was started since asked."""
    repo.run("init")
    repo.git("config", "prefpolicy.python", script(repo, ".git/python"))
    log = repo.path / ".git/calls"

    def was_started():
        found = log.exists()
        log.unlink(missing_ok=True)
        return found

    return was_started


def test_unrelated_work_starts_no_python_in_any_hook(repo):
    was_started = watch_python(repo)
    repo.git("switch", "-c", "side")
    names = ["src/policy/retry.go", "src/policy/rules/a.go", "docs/user-preferences.md", "main"]
    for name in [*names, "AGENTS.md"]:
        repo.write(name, name)
        commit_all(repo)
    repo.git("commit", "--amend", "-m", "Reworded")
    repo.git("switch", "-c", "picked", "main")
    repo.git("commit", "--allow-empty", "-m", "Nothing")
    repo.git("cherry-pick", "main..side")
    repo.git("switch", "main")
    repo.git("merge", "--no-ff", "--no-edit", "side")
    repo.git("rebase", "--force-rebase", "HEAD^1")
    repo.git("revert", "--no-edit", "HEAD")
    assert not was_started()
    repo.commit_rule("a", "Be brief.")
    assert was_started()


@pytest.mark.parametrize(
    "listed", ["\n  - path: my docs/AGENTS.md", ' [{path: "my docs/AGENTS.md"}]']
)
def test_a_committed_output_is_checked_and_its_namesakes_are_not(repo, listed):
    was_started = watch_python(repo)
    repo.write("policy/config.yaml", f"format: 1\noutputs:{listed}\n")
    commit_all(repo)
    assert was_started()
    for name, starts in [
        ("AGENTS.md", False),
        ("my docs/AGENTS", False),
        ("my docs/AGENTS.md", True),
    ]:
        repo.write(name, "Hello.")
        commit_all(repo)
        assert was_started() == starts


def test_an_amend_that_takes_a_rule_out_is_delivered(repo):
    repo.commit_rule("a", "Be brief.")
    repo.run("init")
    assert "Be brief." in (repo.path / "policy/preferences.md").read_text()
    repo.git("rm", "policy/rules/a.yaml")
    repo.git("commit", "--amend", "--allow-empty", "--no-edit", "--no-verify")
    assert "Be brief." not in (repo.path / "policy/preferences.md").read_text()


def test_with_the_package_removed_only_a_change_to_the_rules_is_refused(repo, monkeypatch):
    repo.run("init")
    repo.git("config", "prefpolicy.python", script(repo, ".git/python", "#!/bin/sh\nexit 1\n"))
    folders = os.environ["PATH"].split(os.pathsep)
    without = [each for each in folders if not shutil.which("prefpolicy", path=each)]
    monkeypatch.setenv("PATH", os.pathsep.join(without))
    for name in ("src/policy/retry.go", "docs/user-preferences.md", "docs/preferences.md"):
        repo.write(name, "Hello.")
    commit_all(repo)
    repo.write("policy/rules/a.yaml", rule("Be brief."))
    assert "prefpolicy was not found" in commit_all(repo, ok=False)


def test_an_earlier_releases_hooks_work_and_the_step_to_renew_them_is_given(repo, monkeypatch):
    script(repo, ".git/hooks/pre-commit")
    repo.run("init")
    for name in HOOKS:
        shutil.copyfile(RELEASED_HOOK, repo.path / ".git/hooks" / name)
    assert refuses_a_bad_rule(repo)
    monkeypatch.chdir(repo.path)
    [problem] = json.loads(repo.run("doctor", "--json", code=1).stdout)["problems"]
    assert problem["fix"] in repo.run("init").stderr
    subprocess.run(problem["fix"].split("`")[1], shell=True, check=True)
    assert "Installed 5 git hooks" in repo.run("init").stdout
    repo.run("doctor")
    assert "check --staged" in refusal_by_our_hook(repo)
    assert calls(repo).split() == ["pre-commit"] * 2


@pytest.mark.parametrize("husky_came_first", [True, False])
def test_hooks_that_husky_has_replaced_are_noticed(repo, husky_came_first):
    def husky():
        repo.write(".husky/_/.gitignore", "*")
        for name in ("pre-commit", "pre-merge-commit", "post-commit", "post-merge", "post-rewrite"):
            script(repo, f".husky/_/{name}")
        repo.git("config", "core.hooksPath", ".husky/_")

    if husky_came_first:
        husky()
    repo.run("init")
    assert "husky" not in repo.run("propose").stderr
    husky()
    assert "such as husky" in repo.run("doctor", code=1).stdout
    assert "such as husky" in repo.run("propose").stderr
    repo.run("init")
    repo.run("doctor")
    assert "check --staged" in refusal_by_our_hook(repo)
