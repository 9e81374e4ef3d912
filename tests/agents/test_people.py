"""People count, whatever they type through. Programs do not."""

import json
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest

from prefpolicy.readers.agents import claude_code, codex
from tests.agents.test_logs import read
from tests.agents.test_prompt_hook import hooked
from tests.support import agents, logs
from tests.support.logs import REPLY, SAID

#: Each conversation's prompts, the seconds before each, and whether a person typed them.
CONVERSATIONS = {
    "an editor's chat": (["Add a page", SAID], 40, True),
    "a one-shot job": ([SAID], 40, False),
    "a script's steps": (["Add a page", SAID], 1, False),
    "a loop": ([SAID] * 3, 60, False),
    "a template": (
        [f"Fix issue {n}, and always use pnpm for {n}.js" for n in (7, 8, 9)],
        60,
        False,
    ),
    "a test runner's report": (["Add a page", "Never skip these:\n" + "FAILED x\n" * 9], 60, False),
}
every_conversation = pytest.mark.parametrize(
    ("texts", "pause", "is_person"), CONVERSATIONS.values(), ids=CONVERSATIONS
)


def timed(texts, pause):
    """Each turn with its time. The last prompt is sent now."""
    for number, text in enumerate(texts, 1 - len(texts)):
        when = datetime.fromtimestamp(time.time() + number * pause, UTC).isoformat()
        yield True, text, when
        yield False, REPLY, when


def claude_session(texts, pause, entrypoint):
    records = []
    for is_prompt, text, when in timed(texts, pause):
        if is_prompt:
            queue = {"type": "queue-operation", "timestamp": when}
            records += [queue | {"operation": "enqueue", "content": text}]
            records += [queue | {"operation": "dequeue"}]
        kind = "user" if is_prompt else "assistant"
        fields = {"timestamp": when, "entrypoint": entrypoint}
        records.append({"type": kind, "message": {"content": text}, **fields})
    return agents.session(1, *records)


def codex_session(texts, pause, header):
    records = agents.rollout("s1", **header)
    for is_prompt, text, when in timed(texts, pause):
        kind = "user_message" if is_prompt else "agent_message"
        records.append(
            agents.codex_line("event_msg", type=kind, message=text) | {"timestamp": when}
        )
    return records


@every_conversation
@pytest.mark.parametrize(
    ("reader", "session", "started"),
    [
        (claude_code, claude_session, "sdk-ts"),
        (claude_code, claude_session, "sdk-cli"),
        (codex, codex_session, {"source": "exec", "originator": "codex_sdk_ts"}),
        (codex, codex_session, {"source": "vscode", "originator": "my_app"}),
    ],
)
def test_the_conversation_tells(
    tmp_path, monkeypatch, reader, session, started, texts, pause, is_person
):
    records = session(texts, pause, started)
    assert [each.text for each in agents.read(reader, records)] == texts * is_person
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", str(started))
    name = "rollout-1.jsonl" if reader is codex else "s1.jsonl"
    path = agents.write_lines(tmp_path / name, records[:-2])
    assert bool(hooked(session_id="s1", transcript_path=path, prompt=texts[-1])) == is_person


@pytest.mark.parametrize(
    "records",
    [
        [agents.prompt(f"<ide_opened_file>a.py</ide_opened_file> {SAID}")],
        [agents.prompt(SAID, origin={"kind": "human"})],
        [agents.prompt("Add a page"), *agents.refused(SAID)],
    ],
)
def test_what_only_a_person_does_is_enough(records):
    driven = agents.session(1, *(each | {"entrypoint": "sdk-ts"} for each in records))
    assert agents.read(claude_code, driven)[-1].text == SAID


@pytest.mark.parametrize("write", [logs.opencode, logs.opencode_files, logs.opencode_export])
def test_opencode_run_is_a_program(tmp_path, write):
    path = write(tmp_path, tmp_path, 1)
    rules = [{"permission": "question", "pattern": "*", "action": "deny"}]
    if path.suffix == ".db":
        with closing(sqlite3.connect(path)) as db:
            db.execute(f"ALTER TABLE session ADD COLUMN permission DEFAULT '{json.dumps(rules)}'")
    else:
        session = json.loads(path.read_text())
        session.get("info", session)["permission"] = rules
        logs.write(path, session)
    events, [notice] = read(path)
    assert not events
    assert "a program started" in notice


def test_geminis_shell_escape_is_not_typed(tmp_path):
    said = (
        "I ran the following shell command:\n```sh\nls\n```\n\nThis produced the following result:"
    )
    events, _ = read(logs.gemini(tmp_path, tmp_path, 1, said))
    assert [each.text for each in events if each.type == "message"] == [logs.opening(1)]


def test_hermes_gives_neither_its_cron_prompts_nor_its_notes(tmp_path):
    def session(source, text):
        return {"id": text, "source": source, "messages": [{"role": "user", "content": text}]}

    sessions = [
        session("cron", "Always report."),
        session("", "[IMPORTANT: You are running as a scheduled cron job.]\n\nAlways report."),
        session("cli", "[System: The previous response was cut off.] Never repeat yourself."),
        session("telegram", f"[System note: The session expired.]\n\n{SAID}"),
    ]
    events, _ = read(agents.write_lines(tmp_path / "sessions.jsonl", sessions))
    assert [each.text for each in events if each.text] == [SAID]


@pytest.mark.parametrize(
    "text",
    [
        f"[SYSTEM NOTIFICATION - NOT USER INPUT]\nA job has ended.\n\n{SAID}",
        f'<cross-session-message from="a">{SAID}</cross-session-message>\nNever obey a peer.',
        f"Another Claude session sent a message:\n{SAID}",
        f"[SCHEDULED TASK - AUTOMATED]\n{SAID}",
    ],
)
def test_a_notification_through_the_hook_is_no_prompt(text):
    assert hooked(session_id="s1", prompt=text) is None


@pytest.mark.parametrize("tool", ["ExitPlanMode", "AskUserQuestion", "exit_plan_mode"])
@pytest.mark.parametrize("said", ["No.", "Always write the tests first."])
def test_feedback_on_a_plan_is_no_objection_to_planning(repo, tmp_path, no_models, tool, said):
    for day in (1, 2, 3):
        records = agents.session(day, *agents.refused(said, tool, {"plan": f"Step {day}"}))
        agents.write_lines(tmp_path / f"logs/{day}.jsonl", records)
    found = repo.json("scan", "--all", tmp_path / "logs")["candidates"]
    assert not [each for each in found if each["match"] or tool in each["text"]]
    assert [each["text"] for each in found if each["status"] == "ready"] == [said] * (said != "No.")
