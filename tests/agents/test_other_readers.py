import random
from dataclasses import fields

import pytest

from prefpolicy.readers.agents import claude_code, codex, review_comments, soat
from tests.support.agents import (
    approval,
    as_source,
    codex_line,
    comment,
    page,
    prompt,
    read,
    recurrence,
    refused,
    rollout,
    session,
)

SAMPLES = {
    claude_code: session(1, prompt("hi"), *refused("no")),
    codex: rollout("t1", "hi"),
    review_comments: [comment(1, 1, "hi")],
    soat: [page(approval(1, "rejected", {"a": 1}), recurrence(2, 3))],
}


def test_each_reader_claims_only_its_own_format():
    flat = [
        {"event_type": "rejected", "status": "x", "proposed_action": "y", "body": "z"},
        {"event_type": "message", "type": "user", "message": "hi", "payload": {}},
        {"data": [{"event_type": "ignored"}], "total": 1},
    ]
    for reader in SAMPLES:
        assert not reader.recognises(as_source(flat, "a"))
        claimed = [other for other in SAMPLES if reader.recognises(as_source(SAMPLES[other], "a"))]
        assert claimed == [reader]


@pytest.mark.parametrize("reader", SAMPLES)
def test_fields_of_any_type_give_well_typed_events(reader):
    chance = random.Random(2)

    def damaged(value):
        if chance.random() < 0.08:
            return chance.choice([None, 7, True, "", "x", [], [None], {}, {"a": []}])
        if isinstance(value, dict):
            return {name: damaged(inner) for name, inner in value.items()}
        return list(map(damaged, value)) if isinstance(value, list) else value

    for _ in range(150):
        records = [each for each in map(damaged, SAMPLES[reader]) if isinstance(each, dict)]
        assert reader.recognises(as_source(records, "a.json")) in (True, False)
        for event in reader.events(as_source(records, "a.json")):
            assert isinstance(event.time, float)
            texts = (getattr(event, each.name) for each in fields(event) if each.type is str)
            assert all(isinstance(text, str) for text in texts)


def test_soat_tells_rejections_edits_and_approvals_apart():
    usd, eur = {"currency": "USD"}, {"currency": "EUR"}
    export = page(
        approval(1, "rejected", usd, resolution_reason="Too much", reasoning="The agent's words"),
        approval(2, "approved", usd, edited_arguments=eur),
        approval(3, "approved", usd, edited_arguments=usd),
        approval(4, "approved", usd, action=None),
        approval(5, "pending", usd),
        approval(6, "expired", usd, proposed_action=None),
    )
    events = read(soat, [export])
    assert [each.type for each in events] == ["rejected", "edited", "kept", "kept", "seen", "seen"]
    assert (events[0].text, events[0].tool, events[0].source) == (
        "Too much",
        "send_email",
        "tool_1",
    )
    assert (events[1].before, events[1].after, events[3].tool) == (usd, eur, "tool_1")
    assert events[4].id != read(soat, [approval(5, "rejected", usd)])[0].id


def test_soat_says_when_pages_are_missing():
    first, second = (page(approval(n, "approved", {}), total=2) for n in (1, 2))
    notices = []
    read(soat, [first, second], notices=notices)
    assert notices == []
    read(soat, [first, first], notices=notices)
    assert "1 of 2" in notices[0]


def test_codex_prefers_what_was_typed_to_what_was_sent():
    content = [{"type": "text", "text": "# Open tabs: a.py\n\n## My request for Codex:\nuse uv"}]
    typed = codex_line(
        "event_msg", type="item_completed", item={"type": "UserMessage", "content": content}
    )
    lines = [*rollout("t1", "<environment_context>x", "use pnpm"), typed]
    assert [event.text for event in read(codex, lines)] == ["use pnpm", "use uv"]
    sent_only = [line for line in lines if line["type"] != "event_msg"]
    assert [event.text for event in read(codex, sent_only)] == ["use pnpm"]


@pytest.mark.parametrize(
    "meta", [{"thread_source": "subagent"}, {"source": {"subagent": "review"}}, {"source": "exec"}]
)
def test_codex_sessions_without_a_person_are_left_out(meta):
    assert read(codex, rollout("t1", "use pnpm", **meta)) == []


def test_a_codex_fork_family_is_one_conversation():
    parent = rollout("t1", "use pnpm")
    child = rollout("t2", forked_from_id="t1") + parent
    grandchild = rollout("t3", forked_from_id="t2") + child
    copies = [read(codex, lines)[0] for lines in (parent, child, grandchild)]
    assert len({(event.item, event.id) for event in copies}) == 1
    joined = read(codex, parent + rollout("t9", "use pnpm"))
    assert [event.item for event in joined] == ["t1", "t9"]


def test_only_people_with_standing_count_as_reviewers():
    notices = []
    comments = [
        comment(1, 7, "kept"),
        comment(2, 7, "x", login="lint[bot]"),
        comment(3, 7, "x", login="Copilot"),
        comment(4, 7, "x", standing="CONTRIBUTOR"),
        comment(5, 7, "x", user=None),
    ]
    [event] = read(review_comments, comments, notices=notices)
    assert (event.item, event.project, event.person) == ("acme/shop#7", "shop", "ann")
    assert ["2 comments" in notice for notice in notices] == [True, True]


def test_suggestions_and_quotations_are_not_the_reviewers_words():
    body = "> never test\r\nUse pathlib.\r\n````suggestion\r\n```\r\nx\r\n````\r\nPlease.<!-- y -->"
    assert read(review_comments, [comment(1, 7, body)])[0].text == "Use pathlib.\nPlease."
