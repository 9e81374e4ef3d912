import datetime
import subprocess
import sys

import pytest

import prefpolicy


def test_entries_follow_the_base_without_loading_again(repo):
    policy = prefpolicy.load(repo.path / "policy")
    assert policy.entries() == []
    repo.commit_rule("ci", "Skip CI mail.", action="ignore", match="{sender: ci@example.com}")
    repo.commit_rule("goal", "", key="words.goal", value="[1, 2]", scope="novel", topics="[draft]")
    goal, ci = policy.entries(project="novel")
    assert (ci.id, ci.date, ci.action) == ("ci", datetime.date(2026, 1, 5), "ignore")
    assert ci.match == {"sender": "ci@example.com"}
    assert (goal.sentence, goal.value) == ("words.goal: 1, 2", [1, 2])
    assert {*policy.entries(), *policy.entries(project="novel", topic="mail")} == {ci}
    goal.value.clear()
    assert policy.entries(project="novel")[0].value == [1, 2]


def test_render_gives_the_commands_text_and_logs_what_it_cuts(repo, caplog, capsys):
    repo.commit_rule("tabs", "Use tabs.")
    repo.commit_rule("brief", "Be brief.")
    policy = prefpolicy.load(repo.path)
    assert policy.render() == repo.run("render").stdout
    assert policy.render("prompt", budget=40) == "## User Preferences\n\n- Be brief.\n"
    assert "tabs: Use tabs." in caplog.text
    assert capsys.readouterr().out == ""


@pytest.mark.usefixtures("no_models")
def test_three_recorded_corrections_make_a_candidate_and_no_rule(repo):
    policy = prefpolicy.load(repo.path)
    assert [policy.record("Use pnpm, not npm", run=run) for run in "aabc"] == [1, 0, 1, 1]
    [candidate] = repo.json("scan")["candidates"]
    assert (candidate["status"], candidate["count"]) == ("ready", 3)
    assert policy.entries() == []


def test_bad_arguments_raise_input_errors(repo, tmp_path):
    policy = prefpolicy.load(repo.path)
    for call, advice in [
        (lambda: prefpolicy.load(tmp_path), "prefpolicy init"),
        (lambda: prefpolicy.load(tmp_path / "gone"), "no folder"),
        (lambda: policy.render("pdf"), "Use one of"),
        (lambda: policy.render(budget=0), "budget"),
        (lambda: policy.record(" "), "empty"),
    ]:
        with pytest.raises(prefpolicy.InputError, match=advice):
            call()


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, prefpolicy; print({'prefpolicy.git', 'ruamel', 'click'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_an_entry_names_its_paths(repo):
    repo.commit_rule("tense", "Write in the present tense.", paths='["docs/**", README.md]')
    [entry] = prefpolicy.load(repo.path).entries()
    assert entry.paths == ("docs/**", "README.md")
    assert entry.sentence == "In `docs/**`, `README.md`: Write in the present tense."
