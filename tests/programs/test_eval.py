"""`eval --agent claude`, `codex` and `gemini`, with the real programs."""

import json

from tests.programs.model import Failure
from tests.programs.person import printed_json
from tests.programs.test_as_model import LOGIN, PRIVATE, customise, files_with

RULE = "Use pnpm, not npm."
CASES = [
    {"input": "Add lodash to the quokka page."},
    {
        "input": {"tool": "Bash", "arguments": {"command": "npm i @types/node"}},
        "expect": {"action": "edit", "arguments": {"command": "pnpm i @types/node"}},
    },
]


def obey(request):
    """Use pnpm if anything at all in the request says so."""
    asked = request.study
    if "criterion" in asked:
        return {"pass": "pnpm" in asked["reply"]["text"]}
    tool = "pnpm" if RULE in request.text else "npm"
    if not asked["actions"]:
        return {"text": f"{tool} add lodash"}
    command = asked["case"]["arguments"]["command"].replace("npm", tool)
    return {"action": "edit", "arguments": json.dumps({"command": command}), "text": ""}


def script_eval(model):
    """Have the model take eval's requests for prefpolicy's, and not for housekeeping."""
    usual, model.script = model.reply, obey

    def reply(protocol, request):
        lines = [line for line in request.prompt.split("\n") if line.startswith('{"protocol"')]
        if lines and "complexity_score" not in request.text:
            request.study, request.is_aside = json.loads(lines[0]), False
        return usual(protocol, request)

    model.reply = reply


def test_the_rule_reaches_one_side_only(agent, sandbox, model):
    ran = customise(agent, sandbox)
    sandbox.run("prefpolicy", "init", "--to", agent.instructions)
    sandbox.run("prefpolicy", "add", RULE)
    assert RULE in (sandbox.project / agent.instructions).read_text()
    # The worst place for temporary files: below the project's own instructions.
    below = sandbox.write("tmp/.keep", "").parent
    for path in (
        agent.folder / agent.instructions,
        agent.folder / "AGENTS.override.md",
        agent.folder / "rules/pnpm.md",
        sandbox.folder / agent.instructions,
        ".claude/rules/pnpm.md",
        agent.folder / "memories/MEMORY.md",
        agent.folder / "memories/memory_summary.md",
        agent.folder / "output-styles/own.md",
    ):
        sandbox.write(path, RULE)
    if agent.name == "claude":
        agent.configure(outputStyle="own", autoMemoryDirectory=str(agent.folder / "memories"))
    if agent.name == "gemini":
        agent.configure(context={"includeDirectories": [str(sandbox.project)]})
        # As in the terminal of an editor that has two folders open.
        sandbox.env["GEMINI_CLI_IDE_WORKSPACE_PATH"] = f"{sandbox.project}:{sandbox.folder}"
    [rule] = printed_json(sandbox, "show")["rules"]
    cases = sandbox.write(sandbox.folder / "cases.json", json.dumps(CASES))
    words = ("prefpolicy", "eval", rule["id"], "--agent", agent.name, "--cases", cases)
    script_eval(model)

    done = sandbox.run(*words, "--jobs", 2, env={"TMPDIR": str(below)})
    answers = [each for each in model.studies if "policy" in each.study]
    sides = sorted((RULE in each.study["policy"], each.text.count(RULE)) for each in answers)
    assert sides == [(False, 0), (False, 0), (True, 1), (True, 1)]
    assert "2 fixed, 0 broken" in done.stdout
    assert "Sending 4 requests" in done.stderr and "Sending 2 requests" in done.stderr
    # Claude Code gives its answer by calling a tool that does nothing else.
    tools = ["StructuredOutput"] * (agent.name == "claude")
    assert [each.tools for each in model.studies] == [tools] * 6
    assert not any(PRIVATE in each.text for each in model.requests)
    # No hook ran and no log was saved, so nothing can be read later as the person's words.
    assert list(ran.iterdir()) == [] and files_with(sandbox, "quokka") == []
    assert [path.name for path in below.glob("tmp*")] == []

    agent.log_out()
    model.script = lambda request: Failure(401)
    refused = sandbox.run(*words, code=1)
    assert f"To log in, run {LOGIN[agent.name]}" in refused.stdout
