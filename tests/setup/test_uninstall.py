import pytest

from tests.support.checks import commit_all
from tests.support.setup import calls, files_in, script


@pytest.mark.parametrize("hooks", [".git/hooks", "tools/hooks"])
def test_displaced_hooks_come_back_and_the_rules_stay(repo, hooks):
    folder = script(repo, f"{hooks}/pre-commit").parent
    script(repo, f"{hooks}/helper")
    repo.git("config", "core.hooksPath", hooks)
    before, excluded = files_in(folder), (repo.path / ".git/info/exclude").read_text()
    repo.run("init", "--llm", "cmd:true", "--from", "claude")
    repo.run("add", "Be brief.")
    repo.run("capture", "Use pnpm, not npm.")
    head = repo.git("rev-parse", "HEAD")
    assert "evidence" in repo.run("uninstall").stdout
    assert files_in(folder) == before
    assert not list(folder.parent.glob("*.before-prefpolicy"))
    assert (repo.path / ".git/info/exclude").read_text() == excluded
    assert "prefpolicy" not in (repo.path / ".git/config").read_text()
    assert (repo.git("rev-parse", "HEAD"), len(repo.active())) == (head, 1)
    assert (repo.path / ".git/prefpolicy/evidence.sqlite3").exists()
    assert "Nothing of prefpolicy's" in repo.run("uninstall").stdout
    repo.write("policy/rules/bad.yaml", "text: Be brief.\n")
    commit_all(repo)
    assert "pre-commit" in calls(repo)


def test_what_a_person_or_another_tool_wrote_since_stays(repo):
    script(repo, ".git/hooks/pre-commit", "#!/bin/sh\n# First.\n")
    repo.run("init")
    newer = script(repo, ".git/hooks/pre-commit", "#!/bin/sh\n# Second.\n")
    edited = repo.path / ".git/hooks/post-merge"
    edited.write_text(edited.read_text() + "# Mine.\n")
    repo.write("policy/config.yaml", "format: 1\nbase: [\n")
    said = repo.run("uninstall").stdout
    assert "were edited: post-merge." in said and "Earlier hooks of yours" in said
    assert set(files_in(newer.parent)) == {newer, edited}
    assert "First" in (repo.path / ".git/hooks.before-prefpolicy/pre-commit").read_text()


def test_outputs_are_no_longer_written_and_init_starts_again_cleanly(repo, tmp_path):
    repo.run("add", "Be brief.")
    repo.run("sync", "--to", tmp_path / "AGENTS.md")
    repo.run("uninstall")
    repo.git("revert", "--no-edit", "HEAD")
    repo.run("init")
    assert "Be brief." in (tmp_path / "AGENTS.md").read_text()
    assert "Be brief." not in (repo.path / "policy/preferences.md").read_text()


def test_a_hooks_folder_that_other_repositories_use_is_left(repo, tmp_path):
    repo.git("config", "core.hooksPath", tmp_path / "shared")
    repo.run("init")
    assert "other repositories" in repo.run("uninstall").stdout
    assert (tmp_path / "shared/pre-commit").exists()


def test_outside_a_repository(cli):
    assert "-C DIR" in cli("uninstall", code=2).stderr
