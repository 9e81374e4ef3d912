"""In each usual layout of instruction files, a rule reaches the model exactly once."""

import json
import re

import pytest

from prefpolicy.git.workspace import Workspace
from prefpolicy.install.outputs import deliver_to
from tests.programs.agents import only
from tests.programs.model import Call

RULE, PATH_RULE = "Name each branch after its ticket.", "Write in the present tense."
SHARED, OWN = "Run the linter first.", "Plan before editing."
NAMES = json.dumps({"context": {"fileName": ["AGENTS.md", "GEMINI.md"]}})
ALL = "claude codex gemini"


def set_up(sandbox, files, agents, *named):
    for name, text in files.items():
        if text.startswith("->"):
            (sandbox.project / name).symlink_to(text[2:])
        else:
            sandbox.write(name, f"{text}\n")
    sandbox.run("git", "add", "--", ".", ":!*.local.md")
    sandbox.run("git", "commit", "--allow-empty", "-m", "Instruct the agents")
    sandbox.run("prefpolicy", "init", "--no-hooks")
    paths = [sandbox.project / name for name in named]
    deliver_to(Workspace.find(sandbox.project), agents.split(), paths)
    sandbox.run("prefpolicy", "add", RULE)
    sandbox.run("prefpolicy", "add", PATH_RULE, "--path", "docs/**")


def counts(request, *sentences):
    """Claude Code also sends the subjects of the latest commits, which quote the rules."""
    text = re.sub(r"(?m)^[0-9a-f]{7,} .*", "", request.text)
    return [text.count(each) for each in sentences]


@pytest.mark.parametrize(
    ("files", "agents", "named"),
    [
        ({}, ALL, []),
        ({"AGENTS.md": SHARED}, ALL, ["AGENTS.md"]),
        ({"AGENTS.md": SHARED, "CLAUDE.md": f"@AGENTS.md\n\n{OWN}"}, ALL, []),
        (
            {"AGENTS.md": SHARED, "CLAUDE.md": "->AGENTS.md", ".gemini/settings.json": NAMES},
            ALL,
            [],
        ),
        ({"CLAUDE.md": OWN, "GEMINI.md": OWN}, f"{ALL} copilot", []),
    ],
    ids=["empty", "named", "imported", "linked", "separate"],
)
def test_a_shared_file_gives_each_program_each_rule_once(
    agent, sandbox, model, files, agents, named
):
    set_up(sandbox, files, agents, *named)
    # Gemini CLI reads a project's settings only in a folder that it trusts.
    trust = json.dumps({str(sandbox.project): "TRUST_FOLDER"})
    sandbox.write(sandbox.home / ".gemini/trustedFolders.json", trust)
    agent.ask("Add a parser.")
    assert counts(model.turns[-1], RULE, PATH_RULE) == [1, 1]


@pytest.mark.parametrize(
    ("agent", "files"),
    [
        ("claude", {"AGENTS.md": SHARED}),
        ("claude", {".claude/AGENTS.md": SHARED}),
        ("claude", {".claude/CLAUDE.md": SHARED}),
        ("claude", {"AGENTS.md": OWN, "CLAUDE.local.md": SHARED}),
        ("codex", {"AGENTS.md": OWN, "AGENTS.override.md": SHARED}),
        ("gemini", {"GEMINI.md": SHARED}),
    ],
    indirect=["agent"],
)
def test_what_a_program_read_before_is_not_hidden(agent, sandbox, model, files):
    set_up(sandbox, files, agent.name)
    agent.ask("Add a parser.")
    assert counts(model.turns[-1], RULE, SHARED) == [1, 1]


@only("claude")
@pytest.mark.parametrize(
    ("name", "expected"),
    [("docs/guide/a.md", [1, 0]), ("src/deep/a.py", [0, 1]), ("src/a.txt", [0, 0])],
)
def test_a_path_rule_is_loaded_with_a_matching_file(agent, sandbox, model, name, expected):
    typed = "Annotate each function."
    set_up(sandbox, {name: "Hello"}, "claude")
    sandbox.run("prefpolicy", "add", typed, "--path", "*.{py,pyi}")
    read = Call("Read", {"file_path": str(sandbox.project / name)})
    model.script = lambda request: request.output is None and read
    agent.ask("Read the file.")
    first, last = model.turns[0], model.turns[-1]
    assert counts(first, RULE, PATH_RULE, typed) == [1, 0, 0]
    assert "Hello" in last.output and counts(last, RULE, PATH_RULE, typed) == [1, *expected]
