"""Someone who uses only a coding agent is not told of other people's systems."""

import re

import pytest

from tests.support import logs

pytestmark = pytest.mark.usefixtures("no_models")

FOREIGN = re.compile(r"mail|sender|soat|sieve|hermes|ledger|novel|export", re.IGNORECASE)


def test_hints_and_errors_follow_from_the_logs(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / ".claude"))
    said = [(repo.path / "policy/config.yaml").read_text()]

    def run(*args, code=0):
        result = repo.run(*args, code=code)
        said.append(result.stdout + result.stderr)
        return said[-1]

    run("init", "--no-hooks")
    run("init", "--no-hooks", "--from", "claude")
    assert "work as usual" in run("report")
    assert "`prefpolicy propose` learns" in run("show")
    for day in (1, 2, 3):
        logs.claude(tmp_path, repo.path, day)
    assert "Pull request for" in run("propose", "--pr", "--dry-run")
    repo.commit_rule("r", "Keep functions short.")
    assert "--llm claude" in run("eval", "r", "--print-cases", code=2)
    run("graduate", "r", code=1)
    assert not FOREIGN.findall("\n".join(said).replace(str(tmp_path), ""))


def test_sharing_names_its_own_next_step(repo):
    assert " propose --push` shows" in repo.run("init", "--share").stderr
    assert "Next:" not in repo.run("init", "--no-share").stderr
