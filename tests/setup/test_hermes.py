import json
import os
import re

import pytest

from tests.support.checks import commit_all, listing, write_rules
from tests.support.hermes import Chats, Ledger
from tests.support.repo import Repo
from tests.support.words import chat, export

PREFERENCES = "workspace/policy/preferences.md"


@pytest.fixture
def assistant(tmp_path):
    (tmp_path / "hermes home").mkdir()
    return Repo(tmp_path / "hermes home")


@pytest.fixture(autouse=True)
def failing_hermes(tmp_path, monkeypatch):
    """Like the real one, it exits 0 when it cannot change a job. See tests/programs for that."""
    program = Repo(tmp_path).write("bin/hermes", "#!/bin/sh\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")


def ignore_three_builds(home):
    ledger = Ledger()
    for number in range(3):
        ledger.ignore(ledger.mail("ci@example.com", f"Build {number} passed"))
    ledger.save_home(home)


def add_job(home, **fields):
    job = {"id": "j1", "name": "preference update", "skills": ["preference-update"], **fields}
    Repo(home).write("cron/jobs.json", json.dumps({"jobs": [job]}))


def wired(repo):
    return (repo.path / ".git/prefpolicy/hermes-home").read_text()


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
    ignore_three_builds(assistant.path)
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


@pytest.mark.parametrize(
    ("ledgers", "jobs", "active", "expected"),
    [
        (["profiles/a"], [], "b", "profiles/a"),
        (["profiles/a", "profiles/b"], [], "b", "profiles/b"),
        ([".", "profiles/b"], [], "b", "profiles/b"),
        ([".", "profiles/b"], [], "default", "."),
        ([], ["profiles/a"], "b", "profiles/a"),
        ([], [], "b", "profiles/b"),
        ([], [], "../..", "."),
    ],
)
def test_the_assistants_profile_is_found(repo, assistant, ledgers, jobs, active, expected):
    for name in "ab":
        assistant.write(f"profiles/{name}/SOUL.md", "")
    assistant.write("active_profile", f"{active}\n")
    for name in ledgers:
        Ledger().save_home(assistant.path / name)
    for name in jobs:
        add_job(assistant.path / name)
    repo.run("init", "--no-hooks", env={"HERMES_HOME": str(assistant.path)})
    assert wired(repo) == str(assistant.path / expected)


def test_of_several_assistants_the_person_chooses_once(repo, assistant):
    top, homes = assistant.path, [assistant.path / "profiles" / name for name in "ab"]
    for home in homes:
        Ledger().save_home(home)
    refusal = repo.run("init", "--hermes-home", top, code=2).stderr
    assert all(f"--hermes-home '{home}'" in refusal for home in homes)
    assistant.write("active_profile", "a")
    for folder in (homes[1], top):
        repo.run("init", env={"HERMES_HOME": str(folder)})
        assert wired(repo) == str(homes[1])


def test_a_clone_that_is_wired_to_the_top_folder_moves_to_the_profile(repo, assistant):
    repo.run("init", "--agent", "hermes", "--hermes-home", assistant.path)
    ignore_three_builds(home := assistant.path / "profiles/a")
    assert f"the assistant is in {home}" in repo.run("doctor", code=1).stdout
    assert "A profile has one" in repo.run("propose").stderr
    repo.run("init", "--agent", "hermes")
    repo.run("doctor")
    skills = assistant.path.rglob("SKILL.md")
    assert list(skills) == [home / "skills/prefpolicy/SKILL.md"]
    assert repo.json("propose")["opened"]


def test_where_hermes_fails_its_command_is_printed(repo, assistant):
    add_job(assistant.path)
    said = repo.run("init", "--agent", "hermes", "--hermes-home", assistant.path).stdout
    assert "hermes -p default cron edit j1 --skill prefpolicy" in said
    assert "without review" in repo.run("doctor", code=1).stdout


def test_a_result_that_was_not_delivered_is_a_problem(repo, assistant):
    add_job(assistant.path, skills=["prefpolicy"], last_delivery_error="No such chat")
    repo.run("init", "--hermes-home", assistant.path)
    assert "No such chat" in repo.run("doctor", code=1).stdout


@pytest.mark.parametrize(
    ("flags", "studies"),
    [(("--from", "hermes"), True), (("--from", "claude"), False), (("--llm", "none"), False)],
)
def test_the_jobs_model_reads_nothing_that_is_meant_for_another(repo, assistant, flags, studies):
    repo.run("init", "--agent", "hermes", "--hermes-home", assistant.path)
    repo.run("init", *flags)
    assert (" study" in (assistant.path / "skills/prefpolicy/SKILL.md").read_text()) == studies


def test_the_jobs_model_gets_no_prompt_that_was_stored_for_another(repo, assistant, tmp_path):
    Chats(assistant.path).session("a", "Never send me digests before noon.")
    repo.run("init", "--hermes-home", assistant.path)
    repo.run(
        "study", "--from", "hermes", export(tmp_path, chat("Why is the build red?", agent="codex"))
    )
    assert "build red" in repo.run("study").stdout
    request = json.loads(repo.run("study", "--nightly").stdout)
    assert [each["text"] for each in request["messages"]] == ["Never send me digests before noon."]


def test_default_answers_do_not_take_in_the_assistants_chats(repo, assistant):
    Chats(assistant.path).session("a", "Never send me digests before noon.")
    repo.run("init", "--hermes-home", assistant.path)
    repo.run("init", "--yes", "--llm", "none")
    assert "prefpolicy.from" not in repo.git("config", "--local", "--list")
    said = repo.run("init", "--yes", "--from", "hermes").stdout
    assert "Found 1 conversation with Hermes" in said


def test_a_failed_night_is_logged_once_and_its_cause_stays_out_of_the_chat(repo, assistant):
    ignore_three_builds(assistant.path)
    repo.run("init", "--hermes-home", assistant.path)
    log = assistant.path / "workspace/memory/log.md"
    said = repo.run("propose", "--nightly", env={"PREFPOLICY_LLM": "cmd:lost"}, code=1).stdout
    assert re.fullmatch(r"prefpolicy: 1 new proposal\. .* The nightly run failed\. .*\n", said)
    assert "lost" not in said
    assert "lost" in repo.run("status").stdout

    repo.git("config", "user.useConfigOnly", "true")
    for count in (2, 3):
        repo.run("propose", "--nightly", env={"GIT_CONFIG_GLOBAL": os.devnull}, code=1)
        assert log.read_text().count("- failed: ") == count
    assert "git does not know who you are" in log.read_text()
    assert repo.run("propose", "--nightly").stdout == "prefpolicy: No new proposal.\n"
    repo.run("doctor")
