"""Each item knows where it came from, which decides whether it may be quoted in public."""

import shutil
from pathlib import Path

import pytest

from prefpolicy.store.store import Store
from tests.support import agents, logs
from tests.support.feed import as_lines, row
from tests.support.llm import study

COMPAT = Path(__file__).parents[1] / "compat"
STORE = ".git/prefpolicy/evidence.sqlite3"


def kinds(store):
    quotes = [item for lesson in store.evidence().lessons for item in lesson.items]
    return {(item.outcome, item.source_kind) for item in [*store.timeline(), *quotes]}


@pytest.mark.parametrize("log", logs.ALL)
def test_all_that_an_agents_log_gives_is_a_conversation(feed, tmp_path, log):
    feed.paths(log(tmp_path / "home", tmp_path / "shop", 1))
    assert {kind for _, kind in kinds(feed.store)} == {"conversation"}


def test_a_call_is_an_export_only_if_a_table_gave_it(feed):
    request = {"type": "mcp_approval_request", "id": "a", "name": "shell", "arguments": "{}"}
    allowed = {"type": "mcp_approval_response", "approval_request_id": "a", "approve": True}
    feed(as_lines([{"messages": [agents.prompt("Hi")["message"], request, allowed]}]))
    assert kinds(feed.store) == {("kept", "conversation")}
    assert feed.alone([row(1, "approved", "", tool="shell")])[0].source_kind == "export"


def test_a_tables_chat_is_a_conversation_and_its_other_rows_are_not(feed):
    said = {"sender": "", "text": logs.SAID}
    feed([row(1), row(2, "correction", **said), row(3, "message", **said), row(4, "created")])
    found = [item.source_kind for item in feed.store.timeline()]
    assert found == ["export", "export", "conversation", "export"]


@pytest.mark.parametrize("address", [{}, {"html_url": None}])
def test_a_review_comment_and_a_models_quote_of_it_are_reviews(repo, no_models, address):
    comments = [agents.comment(1, 1, logs.SAID), agents.comment(2, 2, "where is the test?")]
    study(repo, repo.write("comments.jsonl", as_lines(each | address for each in comments)))
    with Store.open(repo.path / STORE) as store:
        assert store.evidence().lessons and kinds(store) == {("correction", "review")}


def test_a_captured_correction_is_a_conversation(repo):
    repo.run("capture", logs.SAID)
    with Store.open(repo.path / STORE) as store:
        assert kinds(store) == {("correction", "conversation")}


@pytest.mark.parametrize("folder", ["format-1/store", "format-3/private"])
def test_older_stores_know_it_too(tmp_path, folder):
    with Store.open(shutil.copy(COMPAT / folder / "evidence.sqlite3", tmp_path)) as store:
        private = {outcome for outcome, kind in kinds(store) if kind != "export"}
    assert private == ({"reject"} if "1" in folder else {"correction"})
