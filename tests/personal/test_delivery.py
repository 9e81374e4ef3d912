"""The files in which agents read the personal rules. `tests/programs` has the agents read them."""

import json
import shutil

import pytest

from tests.personal.conftest import Project
from tests.support.logs import write

TABS = "Never leave commented-out code behind."
ALL = "claude codex gemini cursor copilot cline roo"


def holders(*folders, word="pnpm"):
    files = (file for folder in folders for file in folder.rglob("*") if file.is_file())
    ours = (file for file in files if ".git" not in file.parts and file.suffix != ".jsonl")
    return sorted(file.name for file in ours if word in file.read_text())


def agents_folders(project):
    return [project.home / f".{agent}" for agent in ("claude", "codex", "gemini")]


def trust(project, top=""):
    table = f"[projects.'{project.path}']\ntrust_level = 'trusted'\n"
    write(project.home / ".codex/config.toml", top + table)


def output_problems(project):
    found = project.json("doctor", code=None)["problems"]
    messages = (each["message"] for each in found if each["check"] == "outputs")
    return [each for each in messages if "gets no rules" not in each]


def test_each_agent_gets_a_file_and_forget_takes_it_away(shop):
    shop.git("config", "prefpolicy.from", ALL)
    trust(shop)
    own = write(shop.home / ".codex/AGENTS.md", "Be kind.\n")
    before = set(shop.path.iterdir()), shop.reads(".git/info/exclude")
    names = shop.take(), shop.take("--scope", "global", said=TABS)
    assert len(holders(shop.path)) == 6 and holders(*agents_folders(shop)) == ["GEMINI.md"]
    assert len(holders(shop.path, word="commented")) == 4
    everywhere = holders(*agents_folders(shop), word="commented")
    assert everywhere == ["AGENTS.md", "GEMINI.md", "prefpolicy.md"]
    assert not shop.git("status", "--porcelain") and not output_problems(shop)
    for name in names:
        shop.run("forget", name)
    assert (set(shop.path.iterdir()), shop.reads(".git/info/exclude")) == before
    assert own.read_text() == "Be kind.\n" and not shop.reads(shop.home / ".gemini/GEMINI.md")
    assert not list(shop.home.glob(".gemini/extensions/prefpolicy*"))


def test_a_revert_reaches_the_agent(shop, mine):
    shop.take()
    mine.git("revert", "--no-edit", "HEAD")
    assert not shop.reads()
    mine.git("revert", "--no-edit", "HEAD")
    assert "pnpm" in shop.reads()


@pytest.mark.parametrize("why", ["tracked", "untrusted", "own instructions"])
def test_codex_otherwise_gets_a_line_that_names_the_project(shop, why):
    shop.git("config", "prefpolicy.from", "claude codex")
    if why != "untrusted":
        trust(shop, "developer_instructions = 'Be kind.'\n" * (why != "tracked"))
    if why == "tracked":
        shop.write(".codex/config.toml", "model = 'm'\n")
        shop.git("add", ".")
        shop.git("commit", "-m", "Configure Codex")
    name = shop.take()
    assert f"Only when you work in `{shop.path}`" in shop.reads(shop.home / ".codex/AGENTS.md")
    assert "pnpm" not in shop.reads(".codex/config.toml") and not output_problems(shop)
    assert not shop.git("status", "--porcelain")
    shop.run("forget", name)
    assert not holders(*agents_folders(shop))


def test_a_file_that_git_would_not_ignore_is_not_written(shop):
    shop.write(".gitignore", "!.claude/rules/**\n")
    shop.take()
    assert not shop.reads() and holders(*agents_folders(shop)) == ["prefpolicy.md"]


def test_claude_does_not_read_a_shared_file_and_its_own(shop):
    shop.git("config", "prefpolicy.from", "claude codex")
    write(shop.home / ".claude/CLAUDE.md", "@~/.codex/AGENTS.md\n")
    shop.take("--scope", "global")
    assert holders(*agents_folders(shop)) == ["AGENTS.md"]


def test_the_agent_of_the_evidence_is_served_or_else_a_command_is_named(shop, make, tmp_path):
    name, blog = shop.proposed(), make("acme/blog")
    for each in (shop, blog):
        each.git("config", "--unset", "prefpolicy.from")
    shop.run("accept", "--mine", name)
    assert "pnpm" in shop.reads()
    blog.run("add", TABS, "--propose")
    assert "init --from claude" in blog.run("accept", "--mine", *blog.proposals()).stderr
    assert output_problems(blog) == ["No agent gets your personal rules here."]
    blog.run("init", "--from", "claude")
    assert TABS in blog.reads() and not output_problems(blog)


def test_worktrees_and_a_moved_checkout(shop, mine, tmp_path):
    name, start = shop.take(), '{"hook_event_name": "SessionStart"}'
    shop.git("worktree", "add", tmp_path / "linked")
    linked = Project(tmp_path / "linked")
    linked.run("capture", "--hook", stdin=start)
    assert "pnpm" in linked.reads() and not linked.git("status", "--porcelain")
    shutil.rmtree(linked.path)
    moved = Project(shop.path.rename(tmp_path / "moved"))
    mine.run("forget", name)
    assert not shop.path.exists() and not linked.path.exists()
    moved.run("capture", "--hook", stdin=start)
    assert not moved.reads()


def test_another_repository_in_the_same_folder_gets_nothing(shop, make, mine):
    shop.take()
    shutil.rmtree(shop.path)
    other = make("acme/shop", "git@example.com:rival/shop.git")
    mine.run("sync")
    other.run("sync")
    assert not other.reads() and not other.active()


def test_an_edit_is_kept_and_imported_into_the_personal_policy(shop, mine):
    shop.take()
    path = shop.path / ".claude/rules/prefpolicy.local.md"
    path.write_text(shop.reads().replace("\n- ", f"\n- {TABS}\n- "))
    assert f"-C {mine.path} import" in shop.run("sync").stderr and output_problems(shop)
    mine.run("import", path)
    assert [each["scope"] for each in shop.json("show")["rules"]] == ["shop", "shop"]


def test_uninstall_takes_the_files_out_for_good(shop, mine):
    shop.take()
    shop.run("uninstall")
    mine.run("sync")
    shop.run("sync")
    assert not (shop.path / ".claude").exists() and mine.active("--project", "shop")


@pytest.fixture
def prefs(make):
    """A policy that learns from every project, and delivers to the user's own CLAUDE.md."""
    prefs = make("me/prefs")
    prefs.git("config", "prefpolicy.everywhere", "true")
    prefs.run("sync", "--to", prefs.home / ".claude/CLAUDE.md")
    return prefs


def test_such_a_policy_delivers_a_projects_rule_to_its_checkout(prefs, make):
    shop = make("Acme/Shop")
    shop.corrected()
    [name] = prefs.json("propose")["opened"]
    prefs.run("accept", name)
    prefs.run("add", TABS)
    assert "pnpm" in shop.reads() and not shop.git("status", "--porcelain")
    assert holders(shop.path, *agents_folders(shop), word="commented") == ["CLAUDE.md"]
    prefs.run("forget", name)
    assert not shop.reads()


def test_without_that_checkout_it_asks_for_the_scope(prefs, shop, request):
    shop.corrected()
    [name] = prefs.json("propose")["opened"]
    shutil.rmtree(shop.path)
    assert "--scope" in prefs.run("accept", name, code=2).stderr and prefs.proposals()
    request.getfixturevalue("terminal")
    prefs.run("accept", name, stdin="\n")
    assert holders(*agents_folders(prefs)) == ["CLAUDE.md"]


def test_a_users_file_that_imports_the_policys_list_gets_no_second_copy(shop, mine):
    write(shop.home / ".claude/CLAUDE.md", f"@{mine.path}/policy/preferences.md\n")
    shop.take("--scope", "global")
    assert holders(*agents_folders(shop), mine.path / "policy").count("preferences.md") == 1
    assert not holders(*agents_folders(shop))


@pytest.mark.parametrize("has_worktree", [False, True])
def test_the_users_own_codex_settings_are_not_hidden_or_doubled(shop, tmp_path, has_worktree):
    shop.git("config", "prefpolicy.from", "claude codex")
    trust(shop)
    if has_worktree:
        shop.git("worktree", "add", tmp_path / "linked")
    shop.take()
    own = "developer_instructions = 'Be kind.'\n"
    shop.write(".codex/config.toml", shop.reads(".codex/config.toml") + own)
    shop.run("sync")
    assert shop.reads(".codex/config.toml") == own
    assert "pnpm" in shop.reads(shop.home / ".codex/AGENTS.md")
    if has_worktree:
        linked = Project(tmp_path / "linked")
        assert "pnpm" in linked.reads(".codex/config.toml")
        assert not linked.git("status", "--porcelain")
    else:
        assert ".codex" in shop.git("status", "--porcelain")


def test_geminis_list_of_extensions_is_left_as_it_was(shop):
    shop.git("config", "prefpolicy.from", "claude gemini")
    own = {"other": {"overrides": ["!/srv/*"]}}
    path = write(shop.home / ".gemini/extensions/extension-enablement.json", own)
    name = shop.take()
    assert len(json.loads(path.read_text())) == 2
    shop.run("forget", name)
    assert json.loads(path.read_text()) == own
