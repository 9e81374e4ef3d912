import subprocess

import pytest


def add_commits(repo, count):
    """Many commits at once, each rewriting one of twenty rules."""
    stream = ""
    for number in range(count):
        rule = f"date: 2026-01-05\ntext: Keep file {number % 20} under {number + count} lines.\n"
        stream += (
            f"commit refs/heads/main\ncommitter A <a@example.com> {1_780_000_000 + number} +0000\n"
            f"data 4\nEdit\n{'from refs/heads/main^0' + chr(10) if number == 0 else ''}"
            f"M 100644 inline policy/rules/rule-{number % 20:02}.yaml\ndata {len(rule)}\n{rule}\n"
        )
    subprocess.run(
        ["git", "fast-import", "--quiet"], input=stream.encode(), cwd=repo.path, check=True
    )


@pytest.mark.parametrize(
    "args", [("show",), ("show", "rule-01"), ("history",), ("history", "rule-01")]
)
def test_the_number_of_git_processes_does_not_grow_with_history(repo, tmp_path, args):
    def processes(trace):
        assert "Keep file 1 " in repo.run(*args, env={"GIT_TRACE": str(trace)}).stdout
        return trace.read_text().count("built-in: git")

    add_commits(repo, 22)
    few = processes(tmp_path / "few")
    add_commits(repo, 300)
    assert processes(tmp_path / "many") == few > 0
