"""Each way to reach a model: an endpoint, an agent's CLI, and MCP."""

import json
import shutil
import sys
from pathlib import Path

import anyio
import pytest
from mcp import Client

import prefpolicy
from prefpolicy.api.server import build_server
from tests.support.llm import ASKS, TEST, answer
from tests.support.words import candidates, chat, export, summary

READY = [("ready", 3, TEST)]
KEY = "fake-key-for-loopback"


@pytest.fixture
def asks(tmp_path):
    return export(tmp_path, chat(*ASKS))


def test_an_endpoint_gets_the_prompt_the_schema_and_the_key(cli, asks, endpoint, monkeypatch):
    monkeypatch.setenv("PREFPOLICY_LLM", endpoint.flags[1])
    monkeypatch.setenv("PREFPOLICY_LLM_MODEL", "small")
    monkeypatch.setenv("PREFPOLICY_LLM_KEY", KEY)
    assert summary(candidates(cli, "scan", asks)) == READY
    path, authorization, body = endpoint.calls[0]
    assert (path, authorization, body["model"]) == (
        "/v1/chat/completions",
        f"Bearer {KEY}",
        "small",
    )
    assert body["response_format"]["json_schema"]["schema"]["required"] == ["lessons"]


def test_a_server_that_takes_no_schema_is_asked_without(cli, asks, endpoint):
    refusal = (400, {}, {"error": "response_format is not supported"})
    endpoint.instead = lambda body: "response_format" in body and refusal
    assert summary(candidates(cli, "scan", asks, *endpoint.flags)) == READY
    assert len(endpoint.calls) == 3


def test_a_rate_limit_is_waited_out(cli, asks, endpoint):
    endpoint.instead = lambda _: len(endpoint.calls) == 1 and (429, {"Retry-After": "1"}, {})
    assert summary(candidates(cli, "scan", asks, *endpoint.flags)) == READY


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ((401, {}, {"error": f"{KEY} is wrong"}), "Check PREFPOLICY_LLM_KEY"),
        ((429, {"Retry-After": "3600"}, {}), "rate-limited"),
        ((307, {"Location": "/elsewhere"}, {}), "status 307"),
    ],
)
def test_what_cannot_succeed_is_asked_once(cli, asks, endpoint, reply, said):
    endpoint.instead = lambda _: reply
    result = cli("scan", asks, *endpoint.flags, code=1, env={"PREFPOLICY_LLM_KEY": KEY})
    assert said in result.stderr and KEY not in result.output and len(endpoint.calls) == 1


@pytest.mark.parametrize(
    "overflow",
    [
        (400, {}, {"error": {"message": "the request exceeds the available context size"}}),
        (200, {}, {"choices": [{"message": {"content": "{"}, "finish_reason": "length"}]}),
        (
            200,
            {},
            {
                "choices": [{"message": {"content": '{"lessons": []}'}}],
                "usage": {"prompt_tokens": 1024},
            },
        ),
    ],
)
def test_requests_shrink_to_the_models_context(cli, tmp_path, endpoint, overflow):
    endpoint.instead = lambda body: len(body["messages"][0]["content"]) > 9000 and overflow
    rows = chat(*(f"ticket {number} has no test" for number in range(300)))
    found = candidates(cli, "scan", export(tmp_path, rows), *endpoint.flags)
    assert summary(found) == [("ready", 300, TEST)]


AGENT = """#!{python}
import json, os, sys
sys.path.insert(0, {top!r})
from tests.support.llm import answer, request_in
words = sys.argv[1:]
def after(flag): return words[words.index(flag) + 1]
assert os.listdir() == [] and after("--model") == "small"
reply = answer(request_in(sys.stdin.read()))
{body}
"""
AGENTS = {
    "claude": """
assert after("--tools") == "" and {"-p", "--safe-mode", "--strict-mcp-config"} <= set(words)
assert json.loads(after("--json-schema"))["required"] == list(reply)
print(json.dumps({"is_error": False, "result": "", "structured_output": reply}))
""",
    "codex": """
assert words[0] == "exec" and after("--sandbox") == "read-only" and "--ephemeral" in words
assert json.load(open(after("--output-schema")))["required"] == list(reply)
print("thinking"); json.dump(reply, open(after("--output-last-message"), "w"))
""",
    "gemini": """
assert 'decision = "deny"' in open(after("--policy")).read()
print(json.dumps({"response": "```json\\n" + json.dumps(reply) + "\\n```"}, indent=2))
""",
}


@pytest.fixture
def install(tmp_path, monkeypatch):
    """A PATH with only git on it, so that no real agent can be started."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))

    def install(name, body):
        top = str(Path(__file__).parents[2])
        (tmp_path / "bin" / name).write_text(
            AGENT.format(python=sys.executable, top=top, body=body)
        )
        (tmp_path / "bin" / name).chmod(0o755)

    return install


@pytest.mark.parametrize("name", AGENTS)
def test_an_agents_cli_runs_without_tools_in_an_empty_folder(cli, asks, install, name):
    assert "is not on PATH" in cli("scan", asks, "--llm", name, code=2).stderr
    install(name, AGENTS[name])
    assert summary(candidates(cli, "scan", asks, "--llm", name, "--llm-model", "small")) == READY


def test_an_agents_own_error_is_passed_on(cli, asks, install):
    error = {"type": "result", "padding": "x" * 300, "is_error": True, "result": "Not logged in"}
    install("claude", f"print(json.dumps({error})); sys.exit(1)")
    result = cli("scan", asks, "--llm", "claude", "--llm-model", "small", code=1)
    assert "reported an error: Not logged in" in result.stderr


def test_an_agent_can_be_the_model_over_mcp(repo, asks):
    async def talk():
        async with Client(build_server(prefpolicy.load(repo.path))) as client:
            assert (await client.call_tool("study_answer", {"answer": {}})).is_error
            for arguments in ({"files": [str(asks)]}, {}):
                request = json.loads((await client.call_tool("study", arguments)).content[0].text)
                taken = await client.call_tool("study_answer", {"answer": answer(request)})
                assert not taken.is_error
            assert (await client.call_tool("study")).structured_content == {"task": "done"}

    anyio.run(talk)
    assert summary(candidates(repo.run, "scan")) == READY and repo.proposals() == []
