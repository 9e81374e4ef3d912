import subprocess

import pytest

from prefpolicy.words.engine import Engine
from tests.support.checks import failures, rule

BRIEF = "Keep your answers short."
REWORDED = "Keep your replies brief."


@pytest.mark.usefixtures("models")
def test_a_reworded_rule_is_found_until_a_person_calls_it_distinct(repo):
    repo.commit_rule("short", BRIEF)
    repo.commit_rule("tabs", "Indent Makefiles with tabs.")
    repo.write("policy/rules/brief.yaml", rule(REWORDED, "2026-02-01"))
    repo.run("check")
    (problem,) = repo.json("check", "--semantic", code=1)["problems"]
    assert (problem["code"], problem["path"]) == ("duplicate", "policy/rules/brief.yaml")
    assert "distinct_from: [short]" in problem["message"]
    repo.write("policy/rules/brief.yaml", rule(REWORDED, "2026-02-01", distinct_from="[short]"))
    repo.run("check", "--semantic", "--strict")


@pytest.mark.usefixtures("models")
def test_opposites_only_warn(repo):
    repo.commit_rule("a", "Always add comments to the code you write.")
    repo.commit_rule("b", "Never put comments in your code.", "2026-02-01")
    (problem,) = repo.json("check", "--semantic")["problems"]
    assert problem["level"] == "warning"
    assert failures(repo, "--semantic", "--strict") == [("contradiction", "b.yaml", 2)]


def test_the_work_grows_with_the_number_of_scopes_and_not_its_square(repo, no_models, monkeypatch):
    pairs, relate = [], Engine.relate

    def counting(self, texts, others):
        pairs.append(len(texts) * len(others))
        return relate(self, texts, others)

    monkeypatch.setattr(Engine, "relate", counting)
    for number in range(30):
        text = rule(f"Keep habit {number}.", scope=f"p{number // 3}")
        repo.write(f"policy/rules/r{number}.yaml", text)
    repo.run("check", "--semantic")
    assert pairs == [4] * 10


def test_a_staged_check_downloads_no_model(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "models"))
    repo.commit_rule("short", BRIEF)
    repo.write("policy/rules/tabs.yaml", rule("Indent Makefiles with tabs."))
    repo.git("add", "policy")
    command = ["prefpolicy", "check", "--staged", "--semantic"]
    done = subprocess.run(command, cwd=repo.path, capture_output=True, text=True, check=True)
    assert "words only" in done.stderr
    assert not (tmp_path / "models").exists()
