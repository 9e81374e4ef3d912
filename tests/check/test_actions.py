import json

import pytest

from tests.support.checks import commit_all, rule


@pytest.fixture
def summary(tmp_path, monkeypatch):
    path = tmp_path / "summary.md"
    path.write_text("An earlier note.\n")
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(path))
    return path


def test_the_summary_shows_what_agents_will_read(repo, summary):
    repo.commit_rule("old", "Use tabs.")
    repo.git("rm", "policy/rules/old.yaml")
    repo.write("policy/rules/new.yaml", rule("Fence code with ``` always."))
    repo.write("policy/rules/own.yaml", rule("Price in euros.", scope="shop"))
    commit_all(repo)
    repo.run("check", "--base", "HEAD~")
    everyone, shop = summary.read_text().split("### What an agent for `shop` reads")
    assert everyone.startswith("An earlier note.\n")
    assert "\n-- [2026-01-05] Use tabs.\n+- [2026-01-05] " in everyone
    assert "````diff" in everyone
    assert "euros" not in everyone
    assert "+- [2026-01-05] Price in euros." in shop


def test_annotations_are_escaped_and_text_issues_no_command(repo, summary):
    repo.commit_rule("a", "Give 100% ##[group]always.")
    repo.write("policy/rules/b,c:\n::notice::d.yaml", rule('"Give 100% ##[group]always."'))
    commit_all(repo)
    lines = repo.run("check", "--base", "HEAD~", code=1).stdout.splitlines()
    (command,) = [line for line in lines if line.lstrip().startswith("::")]
    assert command.startswith(
        "::error file=policy/rules/b%2Cc%3A%0A%3A%3Anotice%3A%3Ad.yaml,line=2,"
        "title=prefpolicy duplicate::This repeats"
    )
    assert "100%25" in command
    assert not any("##[" in line for line in lines if line != command)
    assert "[duplicate]" in summary.read_text()


def test_json_stays_json(repo, summary):
    repo.write("policy/rules/a.yaml", "text: Be brief.\n")
    result = repo.run("check", "--json", code=1)
    assert json.loads(result.stdout)["problems"][0]["code"] == "date"
    assert "::error file=policy/rules/a.yaml,line=1," in result.stderr
