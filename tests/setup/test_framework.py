"""Our hook ids and our own scripts, under the real pre-commit framework."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.checks import commit_all, listing, rule
from tests.support.repo import Repo
from tests.support.setup import refusal_by_our_hook

MANIFEST = Path(__file__).parents[2] / ".pre-commit-hooks.yaml"
SAYS_HELLO = """\
repos:
- repo: local
  hooks:
  - {id: hello, name: hello, entry: 'true', language: system}
"""


def framework(repo, *args):
    command = [sys.executable, "-m", "pre_commit", *args]
    return subprocess.run(command, cwd=repo.path, capture_output=True, text=True)


def use_our_hooks(repo, tmp_path):
    source = Repo(tmp_path / "source")
    source.write(MANIFEST.name, MANIFEST.read_text())
    source.git("init")
    commit_all(source)
    # `language: system` runs this install, where the manifest's would fetch the dependencies.
    repo.write(
        ".pre-commit-config.yaml",
        f"repos:\n- repo: {source.path}\n  rev: {source.git('rev-parse', 'HEAD')}\n  hooks:\n"
        "  - {id: prefpolicy-check, language: system}\n"
        "  - {id: prefpolicy-markdown, language: system}\n",
    )


def test_both_ids(repo, tmp_path):
    use_our_hooks(repo, tmp_path)
    repo.write("policy/rules/a.yaml", rule("Be brief.", "soon"))
    repo.write("notes/preferences.md", listing([1, 2]))
    commit_all(repo)
    everything = framework(repo, "run", "--all-files").stdout
    assert "policy/rules/a.yaml:1: error [date]" in everything
    assert "notes/preferences.md:4: error [date]" in everything

    assert framework(repo, "install").returncode == 0
    repo.git("commit", "--amend", "-m", "Only the message changes")
    repo.write("policy/rules/a.yaml", rule("Be brief."))
    commit_all(repo)
    repo.write("notes/preferences.md", listing([2, 1, 1]))
    assert "[duplicate]" in commit_all(repo, ok=False)


def test_a_deleted_rule_and_an_output_of_any_name_are_checked(repo, tmp_path):
    output = ".github/instructions/team.instructions.md"
    repo.commit_rule("brief", "Be brief.")
    repo.run("sync", "--to", output, "--commit")
    use_our_hooks(repo, tmp_path)
    commit_all(repo)
    assert framework(repo, "install").returncode == 0
    repo.git("rm", "policy/rules/brief.yaml")
    assert "[output]" in commit_all(repo, ok=False)
    repo.git("reset", "--hard")
    repo.write(output, (repo.path / output).read_text().replace("Be brief.", "Be long."))
    assert "[output]" in commit_all(repo, ok=False)


@pytest.mark.parametrize("framework_first", [True, False])
def test_both_kinds_of_hook_run_whichever_came_first(repo, framework_first):
    repo.write(".pre-commit-config.yaml", SAYS_HELLO)
    if not framework_first:
        repo.run("init")
    framework(repo, "install")
    repo.run("init")
    refusal = refusal_by_our_hook(repo)
    assert refusal.count("check --staged") == 1
    assert "Passed" in refusal
