import pytest

from tests.support.checks import commit_all, failures, rule
from tests.support.repo import Repo

POLICY = ["policy/.gitignore", "policy/config.yaml"]
WORKFLOWS = [f".github/workflows/prefpolicy-{name}.yml" for name in ("check", "propose")]
SOURCE = "git+https://example.com/acme/prefpolicy@v1"


@pytest.fixture
def project(tmp_path):
    """Somebody's repository, with one commit on `trunk`."""
    repo = Repo(tmp_path / "my project")
    repo.write("app.py", "one\n")
    repo.git("init", "-b", "trunk")
    commit_all(repo)
    return repo


def last_commit(repo):
    return repo.git("show", "--name-only", "--format=").splitlines()


def clone_of(repo, path):
    repo.git("clone", repo.path, path)
    return Repo(path)


def test_a_new_folder_gets_one_commit_however_often_it_is_run(tmp_path):
    repo = Repo(tmp_path / "new" / "folder")
    assert "Next:" in repo.run("init", "--source", SOURCE).stderr
    assert "Installed" not in repo.run("init").stdout
    assert repo.git("rev-list", "--count", "main") == "1"
    assert last_commit(repo) == [*WORKFLOWS, *POLICY]
    assert SOURCE in (repo.path / WORKFLOWS[0]).read_text()
    assert (repo.path / "policy/preferences.md").read_text() == "## Observed Preferences\n"
    assert repo.git("status", "--porcelain") == ""


def test_work_in_progress_is_left_alone(project):
    project.write("app.py", "two\n")
    project.git("add", "app.py")
    project.write("app.py", "three\n")
    mine = [project.write(WORKFLOWS[0], "mine\n"), project.write("policy/preferences.md", "- A.\n")]
    project.run("init")
    assert last_commit(project) == [WORKFLOWS[1], *POLICY]
    assert project.git("show", ":app.py") == "two"
    assert (project.path / "app.py").read_text() == "three\n"
    assert mine[0].read_text() == "mine\n"
    assert "- A.\n" in mine[1].read_text()
    assert "base: trunk" in project.git("show", "HEAD:policy/config.yaml")


def test_files_staged_before_the_first_commit_stay_staged(tmp_path):
    repo = Repo(tmp_path)
    repo.git("init")
    repo.write("draft.txt", "x")
    repo.git("add", ".")
    repo.run("init", "--no-workflows", "--no-hooks")
    assert last_commit(repo) == POLICY
    assert repo.git("status", "--porcelain") == "A  draft.txt"
    assert not (tmp_path / ".git/hooks/pre-commit").exists()
    repo.run("init", "--workflows")
    assert last_commit(repo) == WORKFLOWS


def test_a_config_written_beforehand_is_the_one_committed(project):
    project.write("policy/config.yaml", "format: 1\nbase: trunk\nmax_open: 2\n")
    project.run("init")
    assert "max_open: 2" in project.git("show", "HEAD:policy/config.yaml")
    assert project.git("status", "--porcelain") == ""


def test_a_config_without_a_base_is_not_set_up_for_a_branch_that_does_not_exist(project):
    project.write("policy/config.yaml", "format: 1\n")
    assert "base: trunk" in project.run("init", code=2).stderr


def test_another_tools_policy_folder_is_refused_and_a_nested_one_works(project):
    project.write("policy/config.yaml", "format: json\n")
    project.write("policy/rules/allow.rego", "allow := true\n")
    project.git("add", "policy")
    project.run("check", "--staged")
    assert "-C agent init" in project.run("init", code=2).stderr
    Repo(project.path / "agent").run("init")
    project.write("agent/policy/rules/a.yaml", rule("Be brief.", "soon"))
    assert failures(project) == [("date", "a.yaml", 1)]
    assert "agent/policy/rules/a.yaml:1" in commit_all(project, ok=False)


def test_a_side_branch_as_the_base_and_a_tracked_list_are_pointed_out(project):
    project.git("branch", "main")
    project.write("policy/preferences.md", "- [2026-01-05] Be brief.\n")
    commit_all(project)
    said = project.run("init", "--no-hooks").stderr
    assert "base: main" in said and "git rm --cached" in said


def test_a_fresh_clone_gets_hooks_and_an_output_but_no_commit(repo, tmp_path):
    repo.git("rm", "-r", ".github")
    repo.commit_rule("a", "Be brief.")
    clone = clone_of(repo, tmp_path / "clone")
    clone.run("init")
    assert clone.git("rev-parse", "HEAD") == repo.git("rev-parse", "HEAD")
    assert clone.git("config", "prefpolicy.base") == "main"
    assert (clone.path / ".git/hooks/pre-commit").exists()
    assert "Be brief." in (clone.path / "policy/preferences.md").read_text()


def test_on_a_feature_branch_the_base_is_the_remotes_and_does_not_move(project, tmp_path):
    clone = clone_of(project, tmp_path / "clone")
    clone.git("switch", "-c", "feature")
    assert "merge this branch into `trunk`" in clone.run("init").stderr
    assert "base: trunk" in clone.git("show", "feature:policy/config.yaml")
    assert clone.git("rev-parse", "trunk") == project.git("rev-parse", "trunk")


def test_without_an_identity_nothing_is_made(tmp_path, project):
    settings = tmp_path / "gitconfig"
    settings.write_text("[user]\nuseConfigOnly = true\n")
    for repo in (Repo(tmp_path / "a" / "b"), project):
        result = repo.run("init", code=1, env={"GIT_CONFIG_GLOBAL": str(settings)})
        assert "git config --global user.name" in result.stderr
    assert not (tmp_path / "a").exists()
    assert project.git("status", "--porcelain", "--ignored") == ""
    assert not (project.path / ".git/hooks/pre-commit").exists()


@pytest.mark.parametrize("args", [("--source", "prefpolicy"), ("--hermes-home", "nowhere")])
def test_a_bad_option_makes_nothing(tmp_path, args):
    assert args[0] in Repo(tmp_path / "new").run("init", *args, code=2).stderr
    assert not (tmp_path / "new").exists()


def test_an_instruction_file_is_offered_and_changed_only_when_named(project):
    project.write("AGENTS.md", "# Ours\n")
    project.write("CLAUDE.md", "@AGENTS.md\n")
    commit_all(project)
    said = project.run("init", "--no-hooks").stderr
    assert "init --to" in said and "AGENTS.md" in said and "CLAUDE.md" not in said
    assert project.git("show", "HEAD:AGENTS.md") == "# Ours"
    for _ in range(2):
        assert "init --to" not in project.run("init", "--no-hooks", "--to", "AGENTS.md").stderr
    assert project.git("rev-list", "--count", "HEAD") == "4"
    project.run("add", "Be brief.")
    assert "Be brief." in project.git("show", "HEAD:AGENTS.md")
    assert project.git("status", "--porcelain") == ""


def test_on_a_feature_branch_the_output_comes_with_the_policy(project, tmp_path):
    clone = clone_of(project, tmp_path / "clone")
    clone.git("switch", "-c", "feature")
    clone.run("init", "--no-hooks", "--to", "AGENTS.md")
    assert "prefpolicy:begin" in clone.git("show", "feature:AGENTS.md")
    assert clone.git("rev-parse", "trunk") == project.git("rev-parse", "trunk")


def test_a_detached_head_is_refused(project):
    project.git("switch", "--detach")
    assert "No branch is checked out" in project.run("init", code=1).stderr


def test_sha256_and_a_linked_worktree(tmp_path):
    repo = Repo(tmp_path / "a b")
    repo.path.mkdir()
    repo.git("init", "--object-format=sha256", "-b", "release/1")
    repo.run("init")
    repo.git("worktree", "add", "-b", "side", tmp_path / "c d")
    linked = Repo(tmp_path / "c d")
    linked.write("policy/rules/a.yaml", "text: Be brief.\n")
    assert "[date]" in commit_all(linked, ok=False)
    linked.git("-c", "core.hooksPath=none", "commit", "-m", "Change")
    for base in ("release/1", "0" * 64):
        assert failures(linked, "--base", base) == [("date", "a.yaml", 1)]
