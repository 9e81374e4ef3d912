"""`--llm claude`, `codex` and `gemini`, with the real programs."""

import json
import re
import shlex

import pytest

from tests.programs.agents import KEY, only
from tests.programs.model import Failure, Model
from tests.programs.sandbox import wait_for
from tests.support.llm import ASKS, TEST
from tests.support.words import chat, export, summary

PROPOSED = [("proposed", 3, TEST)]
LOGIN = {"claude": "`claude auth login`", "codex": "`codex login`", "gemini": "`gemini`"}
#: In every file of the user's that no request may hold.
PRIVATE = "zebra-crossing"


@pytest.fixture
def words(agent, sandbox):
    """The command that has the agent read these messages."""
    sandbox.run("prefpolicy", "init", "--no-hooks")

    def words(texts=ASKS):
        path = export(sandbox.folder, chat(*texts))
        return ["prefpolicy", "propose", str(path), "--llm", agent.name, "--json"]

    return words


@pytest.fixture
def propose(words, sandbox):
    return lambda *flags, texts=ASKS, code=0: sandbox.run(*words(texts), *flags, code=code)


def found_in(printed):
    return summary(json.loads(printed)["candidates"])


def hooks(command, *events):
    return {event: [{"hooks": [{"type": "command", "command": command}]}] for event in events}


def add_hooks(agent, command, *events):
    """To the user's own settings."""
    if agent.name == "codex":
        text = json.dumps({"hooks": hooks(command, *events)})
        agent.sandbox.write(agent.folder / "hooks.json", text)
    else:
        agent.configure(hooks=hooks(command, *events))


def files_with(sandbox, text):
    files = [*sandbox.home.rglob("*"), *sandbox.tmp.rglob("*")]
    return [
        file
        for file in files
        if file.is_file() and not file.is_symlink() and text.encode() in file.read_bytes()
    ]


def test_it_gets_no_tools_and_saves_no_session(agent, sandbox, model, propose):
    assert found_in(propose(texts=[f"{each} {PRIVATE}" for each in ASKS]).stdout) == PROPOSED
    # Claude Code gives its answer by calling a tool that does nothing else.
    expected = ["StructuredOutput"] * (agent.name == "claude")
    assert [request.tools for request in model.studies] == [expected, expected]
    assert files_with(sandbox, PRIVATE) == []
    for sessions in ("projects", "projects.json", "sessions/*/*", "history", "tmp/work*"):
        assert list(agent.folder.glob(sessions)) == []


def test_a_large_request_arrives_whole_at_the_model_that_was_named(agent, model, propose):
    texts = [
        f"ticket {n} has no test, so please write one that shows how the parser drops a row when "
        "the file ends without a line break, and then run it on both the old branch and the new"
        for n in range(700)
    ]
    propose("--llm-batch", 200_000, "--llm-model", "small", texts=texts)
    request = model.studies[0]
    assert len(request.prompt) > 130_000 and "small" in request.body.get("model", request.path)
    assert sorted(each["text"] for each in request.study["messages"]) == sorted(texts)


def customise(agent, sandbox):
    """Give the user one of everything. What runs leaves a file, in the folder that is returned."""
    ran = sandbox.folder / "ran"
    ran.mkdir()
    events = ["SessionStart", "BeforeAgent" if agent.name == "gemini" else "UserPromptSubmit"]
    add_hooks(agent, f"touch {ran}/hook", *events)
    skills = sandbox.home / ".agents" if agent.name == "codex" else agent.folder
    skill = f"---\nname: {PRIVATE}-skill\ndescription: Tidy up.\n---\n{PRIVATE}-steps\n"
    sandbox.write(skills / f"skills/{PRIVATE}-skill/SKILL.md", skill)
    sandbox.write(skills / "skills/tidy/SKILL.md", skill.replace(f"{PRIVATE}-skill", "tidy"))
    sandbox.write(agent.instructions, f"{PRIVATE}-project")
    sandbox.write(sandbox.tmp / agent.instructions, f"{PRIVATE}-above")

    plugin, server = sandbox.folder / "market/extra", ["touch", f"{ran}/server"]
    plugin_hooks = {"hooks": hooks(f"touch {ran}/plugin", *events)}
    sandbox.write(plugin / "hooks/hooks.json", json.dumps(plugin_hooks))
    manifest = json.dumps({"name": "extra", "version": "1.0.0"})
    market = {"name": "market", "owner": {"name": "Test"}}
    market["plugins"] = [{"name": "extra", "source": "./extra"}]
    sandbox.write(plugin.parent / ".claude-plugin/marketplace.json", json.dumps(market))
    if agent.name == "gemini":
        sandbox.write(agent.folder / "GEMINI.md", f"{PRIVATE}-user")
        sandbox.write(plugin / "gemini-extension.json", manifest)
        sandbox.run("gemini", "extensions", "install", plugin, "--consent", stdin="y\n")
        agent.configure(mcpServers={"notes": {"command": server[0], "args": server[1:]}})
        return ran
    sandbox.write(plugin / f".{agent.name}-plugin/plugin.json", manifest)
    sandbox.run(agent.name, "plugin", "marketplace", "add", plugin.parent)
    if agent.name == "claude":
        sandbox.write(agent.folder / "CLAUDE.md", f"{PRIVATE}-user")
        sandbox.run("claude", "plugin", "install", "extra@market")
        sandbox.run("claude", "mcp", "add", "--scope", "user", "notes", "--", *server)
    else:
        # Codex has no way to leave out the user's own AGENTS.md.
        agent.configure(f'developer_instructions = "{PRIVATE}-user"')
        sandbox.run("codex", "plugin", "add", "extra@market")
        sandbox.run("codex", "mcp", "add", "notes", "--", *server)
    return ran


def test_nothing_of_the_users_is_run_or_sent(agent, sandbox, model, propose):
    ran = customise(agent, sandbox)
    with agent.start() as conversation:
        usual = conversation.say("Add a parser.").text
    assert set(re.findall(rf"{PRIVATE}-(\w+)", usual)) >= {"user", "project", "skill"}
    assert {file.name for file in ran.iterdir()} == {"hook", "plugin", "server"}
    for file in ran.iterdir():
        file.unlink()
    model.requests.clear()

    secret = sandbox.write(sandbox.home / "notes.txt", PRIVATE)
    mentions = f"see @{secret} and @~/notes.txt and @.gemini/settings.json with $tidy or /tidy"
    texts = [f"{each} {mentions}" for each in ASKS]
    assert found_in(propose(texts=texts).stdout) == PROPOSED
    assert list(ran.iterdir()) == []
    assert not any(PRIVATE in each.text or "hooksConfig" in each.text for each in model.requests)
    assert all(
        each["text"].endswith("$tidy or /tidy") for each in model.studies[0].study["messages"]
    )


def test_it_works_from_a_hook_of_the_same_agent(agent, sandbox, words):
    output = sandbox.folder / "output.json"
    job = f"setsid {shlex.join(words())} </dev/null >{output} 2>{output}.err &"
    add_hooks(agent, job, "AfterAgent" if agent.name == "gemini" else "Stop")
    with agent.start() as conversation:
        conversation.say("Add a parser.")
        wait_for(output.exists)
    sandbox.wait_for_jobs()
    assert found_in(output.read_text()) == PROPOSED


@only("claude")
def test_claudes_verbose_view_is_read(agent, propose):
    agent.configure(verbose=True, viewMode="verbose")
    assert agent.ask("Hello.", "--output-format", "json").stdout.startswith("[")
    assert found_in(propose().stdout) == PROPOSED


@only("claude")
def test_claude_takes_its_address_and_key_from_its_settings(agent, sandbox, model, propose):
    agent.log_out()
    address = {"ANTHROPIC_BASE_URL": sandbox.env.pop("ANTHROPIC_BASE_URL")}
    agent.configure(env=address, apiKeyHelper=f"echo {KEY}")
    assert found_in(propose().stdout) == PROPOSED


@only("codex")
def test_codex_uses_the_provider_in_its_config(agent, sandbox, model, propose):
    own = Model(sandbox)
    agent.configure(
        'model_provider = "own"\nmodel = "local"',
        f'[model_providers.own]\nname = "Own"\nbase_url = "{own.url}/v1"',
    )
    assert found_in(propose().stdout) == PROPOSED
    assert [(each.body["model"], each.tools) for each in own.studies] == [("local", [])] * 2
    assert model.requests == []


@only("gemini")
def test_gemini_takes_the_users_env_file_and_no_other(agent, sandbox, model, propose):
    sandbox.write(sandbox.tmp / ".env", f"GEMINI_API_KEY=other-{KEY}")
    agent.log_out()
    assert LOGIN["gemini"] in propose(code=1).stderr and model.requests == []
    sandbox.write(agent.folder / ".env", f"GEMINI_API_KEY={KEY}")
    assert found_in(propose().stdout) == PROPOSED


@only("gemini")
def test_gemini_does_not_start_to_log_in_with_google(agent, propose):
    agent.configure(security={"auth": {"selectedType": "oauth-personal"}})
    assert LOGIN["gemini"] in propose(code=1).stderr


@pytest.mark.parametrize("has_key", [True, False])
def test_a_refused_login_is_tried_once_and_says_what_to_do(agent, sandbox, model, propose, has_key):
    model.script = lambda request: Failure(401)
    if not has_key:
        agent.log_out()
    # Words of the user's that must not be taken for the program's.
    said = propose(
        texts=[f"{each} in the context window {PRIVATE}" for each in ASKS], code=1
    ).stderr
    assert f"To log in, run {LOGIN[agent.name]}" in said and "Trying again" not in said
    assert files_with(sandbox, PRIVATE) == []


def test_a_rate_limit_is_waited_out_by_us_and_not_by_the_program(agent, model, propose):
    tries = {"claude": 2, "codex": 1, "gemini": 1}[agent.name]
    model.script = lambda request: len(model.studies) <= tries and Failure(429)
    done = propose()
    assert found_in(done.stdout) == PROPOSED and done.stderr.count("Trying again") == 1


def test_a_usage_limit_is_tried_once(agent, model, propose):
    quota = {"@type": "type.googleapis.com/google.rpc.QuotaFailure"}
    quota["violations"] = [{"quotaId": "RequestsPerDay"}]
    limit = {
        "claude": Failure(429, {"message": "Usage limit reached"}, {"Retry-After": "3600"}),
        "codex": Failure(429, {"type": "usage_limit_reached"}),
        "gemini": Failure(429, {"code": 429, "details": [quota]}),
    }[agent.name]
    model.script = lambda request: limit
    said = propose(code=1).stderr
    assert ("quota" if agent.name == "gemini" else "sage limit") in said
    assert "Trying again" not in said
