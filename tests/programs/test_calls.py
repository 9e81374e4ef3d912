"""The programs' own logs give what they ran and edited, to a replay and to a hook alike."""

import json
import sys

from prefpolicy.readers.calls.logs import sessions_in
from prefpolicy.readers.options import ReadOptions
from prefpolicy.steps.step import steps_of
from tests.programs.model import Call, Shell

#: It refuses `false`, and notes what came before `git status`.
HOOK = """
import json, sys
from pathlib import Path
from prefpolicy.readers.calls.logs import AGENTS
from prefpolicy.steps.step import steps_of

event, reader = json.load(sys.stdin), AGENTS[sys.argv[1]].reader
commands = [each.text for each in reader.calls_of(event["tool_name"], event["tool_input"])]
if commands == ["git status"]:
    calls = reader.earlier_calls(Path(event["transcript_path"]), event)
    Path(sys.argv[2]).write_text(json.dumps([step.text for step in steps_of(calls, event["cwd"])]))
if commands == ["false"]:
    print("No.", file=sys.stderr)
    sys.exit(2)
"""
SETTINGS = {
    "claude": (".claude/settings.local.json", "PreToolUse"),
    "codex": (".codex/hooks.json", "PreToolUse"),
    "gemini": (".gemini/settings.json", "BeforeTool"),
}


def writing(agent, path):
    if agent.name == "codex":
        patch = f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch"
        return Call("exec", f"await tools.apply_patch({json.dumps(patch)})")
    tool = "Write" if agent.name == "claude" else "write_file"
    return Call(tool, {"file_path": str(path), "content": "x"})


def test_a_hook_and_a_replay_see_the_same_steps(agent, sandbox, model):
    (file, event), noted = SETTINGS[agent.name], sandbox.home / "noted.json"
    sandbox.write(sandbox.home / "hook.py", HOOK)
    command = f"{sys.executable} {sandbox.home}/hook.py {agent.name} {noted}"
    hooks = {event: [{"hooks": [{"type": "command", "command": command}]}]}
    sandbox.write(file, json.dumps({"hooks": hooks}))
    together = [writing(agent, sandbox.project / "a.py"), *map(Shell, ("ls", "git status", "pwd"))]
    replies = iter([Shell("exit 3"), Shell("false"), together])
    model.script = lambda _: next(replies, None)
    flags = ("--allowedTools", "Bash,Write") if agent.name == "claude" else agent.allow_shell
    with agent.start(*flags) as conversation:
        conversation.say("Go on.")
    logs = map(str, agent.folder.rglob("*.jsonl"))
    [(folder, calls)] = [each for log in logs for each in sessions_in(log, ReadOptions())]
    steps = [step.text or step.kind for step in steps_of(calls, folder)]
    assert steps == ["exit 3", "a.py", "ls", "git status", "pwd", "stop"]
    assert json.loads(noted.read_text()) == steps[:3]
