import re
import shlex

import pytest

CHECK = ".github/workflows/prefpolicy-check.yml"


def problems(repo):
    return repo.json("doctor", code=1)["problems"]


def test_a_fresh_set_up_is_well_and_is_not_changed(repo):
    assert [each["check"] for each in problems(repo)] == ["hooks"]
    repo.run("init")
    before = sorted(repo.path.rglob("*"))
    assert repo.run("doctor").stdout.split()[1::2] == ["ok"] * 6
    assert sorted(repo.path.rglob("*")) == before


def test_no_hooks_can_be_a_choice(repo):
    repo.run("init", "--no-hooks")
    assert repo.json("doctor")["problems"] == []


def lose_python(repo):
    repo.git("config", "prefpolicy.python", "/gone/python")


def disable_a_hook(repo):
    (repo.path / ".git/hooks/post-merge").chmod(0o644)


def commit_behind_the_hooks(repo):
    repo.run("add", "Be brief.")
    repo.git("reset", "--hard", "HEAD^")


def lose_the_prompt_hook(repo):
    repo.run("init", "--agent", "claude")
    repo.write(".claude/settings.local.json", "{}")


def move_to_github(repo):
    repo.git("remote", "add", "origin", "https://github.example/acme/shop")
    text = (repo.path / CHECK).read_text()
    variable = "PREFPOLICY_SOURCE: ${{ vars.PREFPOLICY_SOURCE }}"
    repo.write(CHECK, re.sub("PREFPOLICY_SOURCE: .*", variable, text) + "# Mine.\n")
    repo.git("commit", "-am", "Edit the workflow")


@pytest.mark.parametrize(
    ("check", "harm"),
    [
        ("hooks", lose_python),
        ("hooks", disable_a_hook),
        ("outputs", commit_behind_the_hooks),
        ("agents", lose_the_prompt_hook),
        ("workflows", move_to_github),
    ],
)
def test_the_named_command_mends_the_problem(repo, check, harm):
    repo.run("init")
    harm(repo)
    [problem] = problems(repo)
    assert problem["check"] == check
    command = re.search("`prefpolicy (.*?)`", problem["fix"])[1]
    repo.run(*shlex.split(command.replace("URL", "https://example.com/acme/prefpolicy")))
    repo.run("doctor")
    assert repo.git("status", "--porcelain") == ""


def test_one_problem_hides_no_other(repo):
    repo.write(".git/prefpolicy/evidence.sqlite3", "not a database " * 99)
    repo.git("config", "prefpolicy.llm", "cmd:no-such-program")
    repo.write(CHECK, "on: [\n")
    found = {each["check"]: each["fix"] for each in problems(repo)}
    assert list(found) == ["hooks", "store", "model", "workflows"]
    assert "delete this file" in found["store"] and "--llm" in found["model"]
