"""Enforced rules, in the real programs."""

import json

from tests.programs.model import Call, Shell

RULE = "Run the checks before committing Go code."
STEPS = '{after: {edit: "**/*.go"}, must: {run: "sh check.sh"}, before: {run: "git commit*"}}'
COMMIT = "git add -A && git commit -m 'Add main'"
#: Codex's own sandbox would not let it commit.
FLAGS = {
    "claude": ("--allowedTools", "Bash", "Write"),
    "codex": ("--sandbox", "danger-full-access"),
    "gemini": ("--yolo",),
}


def write(agent, name):
    path = str(agent.sandbox.project / name)
    if agent.name == "codex":
        patch = f"*** Begin Patch\n*** Add File: {name}\n+package main\n*** End Patch"
        return Call("exec", f"text(await tools.apply_patch({json.dumps(patch)}))")
    tool = "Write" if agent.name == "claude" else "write_file"
    return Call(tool, {"file_path": path, "content": "package main\n"})


def enforce(agent, **rules):
    sandbox = agent.sandbox
    sandbox.run("prefpolicy", "init", "--agent", agent.name)
    for name, fields in rules.items():
        sandbox.write(f"policy/rules/{name}.yaml", f"date: 2026-01-05\n{fields}\n")
    sandbox.write("check.sh", "echo checked\n")
    sandbox.run("git", "add", "-A")
    sandbox.run("git", "commit", "-m", "Add rules")


def play(conversation, model, *replies):
    """One turn with these replies. Returns what the model was told after each."""
    script, start = iter(replies), len(model.turns)
    model.script = lambda _: next(script, None)
    conversation.say("Go on with the work.")
    return [each.output for each in model.turns[start + 1 :]]


def test_the_agent_is_reminded_once_and_a_ban_holds_each_time(agent, sandbox, model):
    ban = 'text: {}\naction: reject\nmatch: {{tool: {}, subject: "{}"}}\nenforced: true'.format
    enforce(
        agent,
        checks=f"text: {RULE}\nsteps: {STEPS}\nenforced: remind",
        touch=ban("Do not run commands that start with `touch`.", "Bash", "touch *"),
        vendor=ban("Do not edit files under `vendor/`.", "Edit", "vendor/*"),
    )
    with agent.start(*FLAGS[agent.name]) as conversation:
        obeying = write(agent, "a.go"), Shell(COMMIT), Shell("sh check.sh"), Shell(COMMIT)
        told = play(conversation, model, *obeying)
        assert [RULE in each for each in told] == [False, True, False, False]
        told = play(conversation, model, write(agent, "b.go"), Shell(COMMIT), Shell(COMMIT))
        assert [RULE in each for each in told] == [False, True, False]
        banned = Shell("touch x"), Shell("touch x"), write(agent, "vendor/y")
        assert all("never allowed" in each for each in play(conversation, model, *banned))
    assert sandbox.run("git", "log", "--format=%s").stdout.count("Add main") == 2
    assert not (sandbox.project / "x").exists() and not (sandbox.project / "vendor").exists()
    report = json.loads(sandbox.run("prefpolicy", "report", "--from", agent.name, "--json").stdout)
    counts = next(each for each in report["rules"] if each["id"] == "checks")["occasions"]["after"]
    assert (counts["total"], counts["broken"], counts["unknown"]) == (2, 1, 0)
    assert json.loads(sandbox.run("prefpolicy", "status", "--json").stdout)["problems"] == []


def test_a_turn_is_sent_back_once_and_asking_lets_nothing_through(agent, sandbox, model):
    steps = STEPS.replace('{run: "git commit*"}', "stop")
    enforce(
        agent,
        checks=f"text: Always run the checks, never skip them.\nsteps: {steps}\nenforced: remind",
        touch="text: Do not run `touch x`.\naction: reject\n"
        "match: {tool: Bash, subject: touch x}\nenforced: ask",
    )
    with agent.start(*FLAGS[agent.name]) as conversation:
        script = iter([write(agent, "a.go"), "Written.", Shell("echo unchecked"), "Finished."])
        model.script = lambda _: next(script, None)
        conversation.send("Write the program for the shop.")
        conversation.wait_for("Finished")
    assert len(model.turns) == 4
    assert ["[prefpolicy]" in each.text for each in model.turns] == [False, False, True, True]
    study = json.loads(sandbox.run("prefpolicy", "study", "--from", agent.name).stdout)
    assert [each["text"] for each in study["messages"]] == ["Write the program for the shop."]

    model.script = lambda request: None if request.output else Shell("touch x")
    agent.ask("Make the file.", *FLAGS[agent.name])
    assert "Do not run `touch x`" in model.turns[-1].output
    assert not (sandbox.project / "x").exists()
