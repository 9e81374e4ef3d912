import json

import pytest

from prefpolicy.readers.agents import claude_code
from prefpolicy.readers.agents.prompt_hook import prompt_from_hook
from tests.support.agents import (
    REFUSAL,
    forked,
    prompt,
    read,
    refused,
    resumed,
    session,
    write_lines,
)


def queued(text, **fields):
    attachment = {"type": "queued_command", "commandMode": "prompt", "prompt": text} | fields
    return [
        {"type": "queue-operation", "operation": "enqueue", "content": text},
        {"type": "queue-operation", "operation": "remove", "content": text},
        {"type": "attachment", "attachment": attachment},
    ]


def said(*records):
    return [event.text for event in read(claude_code, session(1, prompt("hi"), *records))][1:]


def test_a_prompt_carries_its_provenance():
    [event] = read(claude_code, session(1, prompt("use pnpm"), cwd=r"C:\src\shop"), "a.jsonl")
    assert (event.type, event.id, event.ts) == ("message", "u1-0", "2026-09-01T08:00:00.250Z")
    assert (event.project, event.agent, event.run) == ("shop", "claude-code", "s1")
    assert event.origin == "a.jsonl:1"


@pytest.mark.parametrize(
    "records",
    [
        [prompt("use pnpm", isMeta=True)],
        [prompt("use pnpm", isSidechain=True)],
        [prompt("use pnpm", isCompactSummary=True)],
        [prompt("use pnpm", teamName="builders")],
        [prompt("use pnpm", origin={"kind": "some-new-kind"})],
        [prompt("<command-name>/review</command-name> use pnpm")],
        [prompt([{"type": "text", "text": "[Request interrupted by user]"}])],
        [
            prompt(
                [
                    {
                        "type": "tool_result",
                        "is_error": True,
                        "content": f"> {REFUSAL} the user said:\nx",
                    }
                ]
            )
        ],
        [{"type": "assistant", "message": {"content": "use pnpm"}}],
        refused(""),
        refused("use pnpm", toolDenialKind="permission-rule"),
        refused("The user wants to clarify these questions."),
        queued("build done", commandMode="task-notification"),
        queued("use pnpm", origin={"kind": "peer"}),
    ],
)
def test_what_no_person_typed_is_left_out(records):
    assert said(*records) == []


def test_a_sub_agents_file_is_left_out():
    assert read(claude_code, session(1, prompt("use pnpm")), "s1/subagents/agent-7.jsonl") == []


def test_text_beside_editor_context_and_text_typed_while_working_count_once():
    blocks = [{"type": "text", "text": "<ide_selection>x = 1</ide_selection> use const"}]
    assert said(prompt(blocks), *queued("use pnpm")) == ["use const", "use pnpm"]
    assert said(*queued("from an older release")[:2]) == ["from an older release"]


def test_a_refusal_keeps_the_feedback_and_the_path_but_no_contents():
    given = {"file_path": "/srv/shop/vendor/a.go", "old_string": "a", "new_string": "b"}
    [event] = read(claude_code, session(1, *refused("not vendor\never", "Edit", given)))
    assert (event.type, event.text, event.tool) == ("rejected", "not vendor\never", "Edit")
    assert (event.subject, event.before) == ("vendor/a.go", {"file_path": given["file_path"]})


def test_resumes_and_forks_are_the_same_conversation():
    whole = session(1, prompt("hi"), prompt("use pnpm"), prompt("I said pnpm"))
    first = read(claude_code, whole[:2])
    for copy in (resumed(whole, "r"), forked(whole, "f"), forked(forked(whole, "f"), "g")):
        assert {event.item for event in read(claude_code, copy)} == {first[0].item}
    for copy in (resumed(whole, "r"), forked(whole, "f")):
        assert [event.id for event in read(claude_code, copy)][:2] == [event.id for event in first]


def test_sessions_joined_into_one_file_stay_apart():
    events = read(claude_code, session(1, prompt("hi")) + session(2, prompt("hi")))
    assert len({event.item for event in events}) == 2


def test_the_hook_names_the_conversation_as_its_transcript_does(tmp_path):
    records = resumed(session(1, prompt("hi"), prompt("use pnpm")), "r")
    path = write_lines(tmp_path / "r.jsonl", [{"type": "summary"}, records[0]])
    payload = {"session_id": "r", "transcript_path": str(path), "cwd": "/srv/shop/src"}
    event, folder = prompt_from_hook(json.dumps(payload | {"prompt": "use pnpm"}).encode())
    later = read(claude_code, records)[1]
    assert (event.item, event.text, folder) == (later.item, later.text, "/srv/shop")


@pytest.mark.parametrize("transcript", [None, 7, "", "/no/such/file", "a\0b", "x" * 9000])
def test_the_hook_works_without_a_transcript(transcript):
    payload = {"session_id": "s1", "prompt": "use pnpm", "transcript_path": transcript}
    event, _ = prompt_from_hook(json.dumps(payload).encode())
    assert (event.text, event.run) == ("use pnpm", "s1")


@pytest.mark.parametrize(
    "payload",
    [
        b"",
        b"\xff\xfe\x00",
        b"[1]",
        pytest.param(b"[" * 100_000, id="deep"),
        b'{"prompt": 7}',
        b'{"prompt": "<task-notification>done"}',
        b'{"prompt": "x", "hook_event_name": "PreToolUse"}',
    ],
)
def test_the_hook_ignores_anything_else(payload):
    assert prompt_from_hook(payload) is None
