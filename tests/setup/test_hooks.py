"""The hooks, run by real commits, merges and rebases."""

import pytest

from tests.support.checks import commit_all, rule, write_rules
from tests.support.repo import Repo

RECORDER = '#!/bin/sh\necho "$(basename "$0") $* $(cat)" >> "$(git rev-parse --git-dir)/calls"\n'


def script(repo, name, text=RECORDER):
    path = repo.write(name, text)
    path.chmod(0o755)
    return path


def calls(repo):
    return (repo.path / ".git/calls").read_text()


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
    repo.git("commit", "--allow-empty", "-m", "Nothing")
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
    assert refuses_a_bad_rule(repo)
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
    assert refuses_a_bad_rule(repo)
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
    assert refuses_a_bad_rule(repo)
    assert "pre-commit" in calls(repo)


@pytest.mark.parametrize("python", ["/gone/python", "/bin/false"])
def test_a_lost_install_stops_only_commits_to_the_policy(repo, python):
    repo.run("init")
    repo.git("config", "prefpolicy.python", python)
    repo.write("notes.txt", "Hello.")
    commit_all(repo)
    repo.write("policy/rules/bad.yaml", "text: Be brief.\n")
    commit_all(repo, ok=False)
