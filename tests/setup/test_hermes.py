import pytest

from prefpolicy.apply import hermes
from prefpolicy.apply.workspace import Workspace
from tests.support.checks import listing
from tests.support.repo import Repo

PREFERENCES = "workspace/policy/preferences.md"


@pytest.fixture
def assistant(tmp_path):
    (tmp_path / "hermes home").mkdir()
    return Repo(tmp_path / "hermes home")


def test_entries_are_adopted_once_with_their_dates_and_notes(repo, assistant):
    text = f"# Mine\n\n{listing([2, 1])}\n## Notes\n\nKeep this.\n"
    file = assistant.write(PREFERENCES, text)
    result = repo.run("init", "--no-hooks", env={"HERMES_HOME": str(assistant.path)})
    assert "Adopted 2 entries" in result.stdout
    assert file.read_text() == text
    repo.git("revert", "--no-edit", "HEAD")
    repo.run("init", "--no-hooks", "--hermes-home", assistant.path)
    assert file.read_text() == text.replace(listing([2, 1]), listing([1]))
    assert "hermes home" not in repo.git("log", "--all", "--patch")


def test_what_the_policy_cannot_take_is_set_aside(repo, assistant):
    file = assistant.write(PREFERENCES, listing(range(22, 0, -1)) + "- [2026-02-31] Be brief.\n")
    result = repo.run("init", "--no-hooks", "--hermes-home", assistant.path)
    assert "3 entries did not fit" in result.stderr
    assert file.read_text() == listing(range(22, 2, -1))
    aside = file.with_name("preferences.not-adopted.md").read_text()
    assert aside == listing([2, 1]).replace("\n\n", "\n\n- [2026-02-31] Be brief.\n")
    repo.run("check")


def test_a_second_home_takes_the_place_of_the_first(repo, assistant, tmp_path):
    for home in (assistant.path, tmp_path):
        repo.run("init", "--no-hooks", "--hermes-home", home)
    repo.commit_rule("a", "Be brief.")
    repo.run("sync")
    assert "Be brief." in (tmp_path / PREFERENCES).read_text()
    assert "Be brief." not in (assistant.path / PREFERENCES).read_text()


def test_the_ledger_and_the_log_are_used_only_once_wired(repo, assistant):
    workspace = Workspace.find(repo.path)
    ledger = assistant.write("workspace/ledger/state.db", "")
    log = assistant.write("workspace/memory/log.md", "## Another job")
    hermes.append_run_log(workspace, "## Unseen\n")
    assert hermes.default_inputs(workspace) == []
    repo.run("init", "--no-hooks", "--hermes-home", assistant.path)
    for entry in ("## One\n- a\n", "## Two\n- b\n"):
        hermes.append_run_log(workspace, entry)
    assert hermes.default_inputs(workspace) == [str(ledger)]
    assert log.read_text() == "## Another job\n\n## One\n- a\n\n## Two\n- b\n"


def test_a_stale_variable_is_only_a_notice(repo):
    assert "not a folder" in repo.run("init", env={"HERMES_HOME": "/no/such/home"}).stderr
