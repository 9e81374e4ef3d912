import os
import sys

import anyio
import pytest
from mcp import Client, StdioServerParameters

import prefpolicy
from prefpolicy.api.server import build_server


def test_a_client_reads_and_reports_over_stdio(repo):
    repo.commit_rule("brief", "Be brief.")
    repo.commit_rule("cents", "Use cents.", scope="shop")
    repo.commit_rule("broken", "Its notice must not reach stdout.", date="soon")
    args = ["-m", "prefpolicy", "-C", str(repo.path), "mcp", "--project", "shop"]
    server = StdioServerParameters(command=sys.executable, args=args, env=dict(os.environ))

    async def talk():
        async with Client(server) as client:
            tools = {tool.name for tool in (await client.list_tools()).tools}
            assert tools == {
                "get_preferences",
                "list_entries",
                "record_correction",
                "study",
                "study_answer",
            }
            text = (await client.call_tool("get_preferences")).content[0].text
            assert text == "## User Preferences\n\n- Use cents.\n- Be brief.\n"
            assert (await client.read_resource("prefpolicy://preferences")).contents[0].text == text

            repo.git("revert", "--no-edit", "HEAD~1")
            [entry] = (await client.call_tool("list_entries")).structured_content["entries"]
            assert (entry["id"], entry["date"]) == ("brief", "2026-01-05")

            refused = await client.call_tool("record_correction", {"text": ""})
            assert refused.is_error
            assert "the text is empty" in refused.content[0].text

    anyio.run(talk)


def report(repo, *calls):
    async def talk():
        async with Client(build_server(prefpolicy.load(repo.path))) as client:
            for arguments in calls:
                assert not (await client.call_tool("record_correction", arguments)).is_error

    anyio.run(talk)
    return [(one["status"], one["count"]) for one in repo.json("scan")["candidates"]]


@pytest.mark.usefixtures("no_models")
def test_an_agent_needs_three_conversations_even_for_an_outright_statement(repo):
    said = "I never want emojis in commit messages"
    repeats = [{"text": said + end} for end in ("", ".", "!")]
    assert report(repo, *repeats) == [("watching", 1)]
    later = [{"text": said, "conversation": name} for name in "ab"]
    assert report(repo, *later) == [("ready", 3)]


def test_a_missing_extra_is_named(repo, monkeypatch):
    monkeypatch.delitem(sys.modules, "prefpolicy.api.server")
    monkeypatch.setitem(sys.modules, "mcp.server", None)
    assert "prefpolicy[mcp]" in repo.run("mcp", code=1).stderr
