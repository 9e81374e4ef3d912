"""Each way to reach a model: an endpoint, an agent's CLI, and MCP."""

import json
import shutil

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


@pytest.mark.parametrize("name", ["claude", "codex", "gemini"])
def test_an_agent_that_is_not_installed_is_named(cli, asks, tmp_path, monkeypatch, name):
    """tests/programs has the tests with the real programs."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert f"`{name}` is not on PATH" in cli("scan", asks, "--llm", name, code=2).stderr


def test_a_program_is_told_that_it_is_our_model(cli, asks, model):
    model.behave("assert os.environ['PREFPOLICY_MODEL_CALL'] == '1'")
    assert summary(candidates(cli, "scan", asks, *model.flags)) == READY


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
