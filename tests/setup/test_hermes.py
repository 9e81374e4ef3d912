import pytest

from tests.support.checks import commit_all, listing, write_rules
from tests.support.hermes import Ledger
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
    write_rules(repo, range(30, 48))
    commit_all(repo)
    text = listing([4, 3, 2]) + "- [2026-02-31] Be brief.\n- No date.\n"
    file = assistant.write(PREFERENCES, text)
    result = repo.run("init", "--no-hooks", "--hermes-home", assistant.path)
    assert "3 entries did not fit" in result.stderr
    assert file.read_text().endswith(listing([4, 3]).partition("\n\n")[2])
    aside = file.with_name("preferences.not-adopted.md").read_text()
    assert sorted(aside.splitlines()) == sorted(
        set(text.splitlines()) - set(listing([4, 3]).splitlines()[2:])
    )
    repo.run("check")


def test_a_second_home_takes_the_place_of_the_first(repo, assistant, tmp_path):
    for home in (assistant.path, tmp_path):
        repo.run("init", "--no-hooks", "--hermes-home", home)
    repo.commit_rule("a", "Be brief.")
    repo.run("sync")
    assert "Be brief." in (tmp_path / PREFERENCES).read_text()
    assert "Be brief." not in (assistant.path / PREFERENCES).read_text()


def test_from_the_ledger_to_the_assistants_file(repo, assistant):
    ledger = Ledger()
    for number in range(3):
        ledger.ignore(ledger.mail("ci@example.com", f"Build {number} passed"))
    ledger.save_home(assistant.path)
    log = assistant.write("workspace/memory/log.md", "## Another job")
    repo.run("init", "--no-hooks", "--hermes-home", assistant.path)
    repo.run("propose")
    repo.run("propose")
    assert log.read_text().startswith("## Another job\n\n## [")
    assert log.read_text().count("\n\n") == log.read_text().count("preference-update") == 2
    assert "ci@example.com" not in (assistant.path / PREFERENCES).read_text()
    repo.run("accept", *repo.proposals())
    assert "ci@example.com" in (assistant.path / PREFERENCES).read_text()


def test_a_stale_variable_is_only_a_notice(repo):
    assert "not a folder" in repo.run("init", env={"HERMES_HOME": "/no/such/home"}).stderr
