"""The README's commands for someone who works with a coding agent."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.agents import prompt, session, write_lines
from tests.support.checks import commit_all
from tests.support.repo import Repo
from tests.support.setup import at_terminal

README = Path(__file__).parents[2] / "README.md"


def quick_start():
    blocks = re.findall(r"(?ms)^```bash\n(.*?)^```", README.read_text("utf-8"))
    block = next(each for each in blocks if "init --from" in each)
    return [shlex.split(line, comments=True) for line in block.splitlines()]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_three_commands_lead_from_nothing_to_a_rule(home, tmp_path, monkeypatch, no_models):
    shutil.copy(home / ".gitconfig", tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    shop = Repo(tmp_path / "shop")
    shop.write("app.py", "")
    shop.git("init")
    commit_all(shop)
    said = [(shop.path, "No, always use pnpm here, not npm."), (tmp_path, "Never use semicolons.")]
    for day, (folder, words) in enumerate(said * 3, 1):
        records = session(day, prompt(f"Fix bug {day}."), prompt(words), cwd=str(folder))
        write_lines(tmp_path / f".claude/projects/{folder.name}/{day}.jsonl", records)

    commands = quick_start()
    assert [words[0] for words in commands] == ["prefpolicy"] * 3
    for _, *args in commands:
        at_terminal(shop, args, *([("[a]ccept", "a\r")] if args == ["review"] else []))

    delivered = shop.git("show", "main:AGENTS.md")
    assert "pnpm" in delivered and "semicolons" not in delivered
    assert not (shop.path / ".github").exists()
    assert shop.git("status", "--porcelain") == ""
    shop.run("doctor")
    shop.git("revert", "--no-edit", "HEAD")
    assert "pnpm" not in (shop.path / "AGENTS.md").read_text()
