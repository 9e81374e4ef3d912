"""What each agent ran and edited, from invented logs."""

import json
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest

from prefpolicy.readers.calls.call import records_in
from prefpolicy.readers.calls.logs import AGENTS, sessions_in
from prefpolicy.readers.options import ReadOptions
from prefpolicy.steps.step import steps_of
from tests.support.agents import write_lines
from tests.support.calls import (
    START,
    Edit,
    Prompt,
    Reply,
    Run,
    SentBack,
    SubAgent,
    hook_event,
    patch,
    write_log,
)

FOLDER = "/srv/shop"


@pytest.fixture(params=AGENTS)
def agent(request):
    return request.param


def read(agent, log):
    return AGENTS[agent].reader.read(log, records_in(log))


def shown(calls):
    return [f"{step.kind} {step.text}".strip() for step in steps_of(calls, FOLDER)]


def test_only_what_was_carried_out_is_a_call(agent, tmp_path):
    actions = [Edit(f"{each}.py", each) for each in ("done", "failed", "refused")]
    actions += [Run(f"make {each}", each) for each in ("done", "failed", "refused")]
    log = write_log(agent, tmp_path, FOLDER, actions)
    assert shown(read(agent, log)) == ["edit done.py", "run make done", "run make failed"]


def test_a_stop_is_a_reply_that_ends_a_turn_and_is_no_question(agent, tmp_path):
    actions = [Reply("Which one?"), Prompt(), Reply("I will look."), Run("ls"), Reply(), SentBack()]
    actions += [Run("make"), Reply(), Prompt(), Reply()]
    calls = read(agent, write_log(agent, tmp_path, FOLDER, actions))
    assert shown(calls) == ["run ls", "run make", "stop", "stop"]
    assert [each.is_pending for each in calls] == [False, False, False, True]


def test_a_sub_agents_calls_are_in_its_parents_session_or_unseen(agent, tmp_path):
    actions = [Run("ls"), SubAgent((Edit("a.py"),)), Run("make"), SubAgent(has_log=False)]
    log = write_log(agent, tmp_path, FOLDER, actions)
    assert shown(read(agent, log)) == ["run ls", "edit a.py", "run make", "unseen"]


@pytest.mark.parametrize("last", [Run("make", "pending"), Edit("a.py", "pending"), Reply()])
def test_a_hook_gets_all_but_its_own_call(agent, tmp_path, last):
    log = write_log(agent, tmp_path, FOLDER, [Edit("a.py"), Run("make"), last])
    event = hook_event(agent, log, FOLDER, last)
    calls = AGENTS[agent].reader.earlier_calls(Path(event["transcript_path"]), event)
    assert shown(calls) == ["edit a.py", "run make"]


def test_a_hook_gets_the_stop_of_the_turn_before(agent, tmp_path):
    """The last reply may not have been logged yet."""
    log = write_log(agent, tmp_path, FOLDER, [Run("make"), Reply(), Prompt()])
    event = hook_event(agent, log, FOLDER, Reply())
    assert shown(AGENTS[agent].reader.earlier_calls(log, event)) == ["run make", "stop"]


def test_a_sub_agents_log_is_no_session(agent, tmp_path):
    write_log(agent, tmp_path, FOLDER, [SubAgent((Run("make"),))])
    logs = sorted(tmp_path.rglob("*.jsonl"))
    found = [each for log in logs for each in sessions_in(str(log), ReadOptions())]
    assert len(logs) == 2
    assert [(each.folder, shown(each.calls)) for each in found] == [(FOLDER, ["run make"])]


def test_the_hooks_readers_import_nothing_slow():
    names = ", ".join(
        f"prefpolicy.readers.calls.{each}" for each in ("claude_code", "codex", "gemini")
    )
    code = f"import sys, {names}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"dataclasses", "subprocess", "prefpolicy.readers.agents"}.intersection(loaded)


def extended(agent, tmp_path, *records, actions=()):
    log = write_log(agent, tmp_path, FOLDER, actions)
    return write_lines(log, [*(each for _, each in records_in(log)), *records])


def claude_row(role, content, **message):
    return {"type": role, "message": {"content": content, **message}}


@pytest.mark.parametrize(
    "records",
    [
        [claude_row("assistant", "API Error: 500", model="<synthetic>")],
        [claude_row("assistant", "I will"), claude_row("user", "[Request interrupted by user]")],
    ],
)
def test_a_turn_of_claudes_that_was_cut_short_has_no_stop(tmp_path, records):
    log = extended("claude", tmp_path, *records, claude_row("user", "Go on."), actions=[Run("ls")])
    assert shown(read("claude", log)) == ["run ls"]


def test_a_command_of_claudes_that_was_stopped_has_run(tmp_path):
    said = "The tool use was rejected. Correction: this call was stopped while running."
    result = {"type": "tool_result", "tool_use_id": "s1-pending", "is_error": True, "content": said}
    log = extended("claude", tmp_path, claude_row("user", [result]), actions=[Run("ls", "pending")])
    assert shown(read("claude", log)) == ["run ls"]


def test_a_fork_of_claudes_finds_the_sub_agents_of_its_original(tmp_path):
    log = write_log("claude", tmp_path, FOLDER, [SubAgent((Run("make"),))])
    assert shown(read("claude", log.rename(log.with_stem("fork")))) == ["run make"]


def row(kind, **payload):
    return {"timestamp": "2026-09-02T08:00:00Z", "payload": {"type": kind, **payload}}


def asked(name, tool, given):
    if isinstance(given, str):
        return row("custom_tool_call", call_id=name, name=tool, input=given)
    return row("function_call", call_id=name, name=tool, arguments=json.dumps(given))


def output(name, text):
    return row("function_call_output", call_id=name, output=text)


def script(*commands):
    return "\n".join(f"text(await tools.exec_command({{cmd: '{each}'}}));" for each in commands)


def ran(command, folder=FOLDER):
    item = {"type": "CommandExecution", "id": f"exec-{command}", "status": "completed"}
    item |= {"command": ["bash", "-lc", command], "cwd": f"file://{folder}"}
    return row("item_completed", item=item)


def codex(tmp_path, *records):
    return shown(read("codex", extended("codex", tmp_path, *records)))


PATCH = """*** Begin Patch
*** Add File: a.py
+*** Add File: text.py
*** Update File: b.py
*** Move to: c.py
*** Delete File: d.py
*** End Patch"""
EDITS = ["edit a.py", "edit b.py", "edit c.py", "edit d.py"]
PATCHED, MAKE = "Success. Updated the following files:", ["run make"]
LOCKED = "Exit code: 128\nfatal: Unable to create '.git/index.lock': Operation not permitted"


@pytest.mark.parametrize(
    ("tool", "given", "said", "steps"),
    [
        ("shell", {"command": ["bash", "-lc", "make"]}, '{"metadata":{"exit_code":2}}', MAKE),
        ("shell", {"command": ["make"]}, "exec command rejected by user", []),
        ("shell", {"command": ["apply_patch", PATCH]}, PATCHED, EDITS),
        ("shell_command", {"command": "make"}, "Exit code: 2\nOutput:", MAKE),
        ("shell_command", {"command": "git commit"}, LOCKED, []),
        ("exec_command", {"cmd": "make"}, "Chunk ID: 1\nProcess running with session ID 2", MAKE),
        ("exec_command", {"cmd": "make"}, "Command blocked by PreToolUse hook: timed out", []),
        ("exec_command", {"cmd": "make", "workdir": "/other"}, "Exit code: 0", []),
        (
            "exec_command",
            {"cmd": f"cd b && apply_patch <<'EOF'\n{patch('c.py')}\nEOF", "workdir": "a"},
            PATCHED,
            ["edit a/b/c.py"],
        ),
        ("apply_patch", PATCH, PATCHED, EDITS),
        ("apply_patch", PATCH, "apply_patch verification failed", []),
        ("exec", f"// Don't wait.\n{script('make')}", "Script completed", MAKE),
        ("exec", f"const p = `{PATCH}`; await tools.apply_patch(p)", "Script completed", EDITS),
        ("exec", script("make"), "Script completed\nCommand blocked by PreToolUse hook: No.", []),
        ("exec", script("make"), 'Script failed\n{"exit_code":0}\nScript error:\nTypeError', []),
        ("exec", script("make"), "aborted by user after 5s", []),
        ("exec", "await tools.mcp__remote__run({command: 'make'})", "Script completed", []),
    ],
)
def test_codex_without_items(tmp_path, tool, given, said, steps):
    assert codex(tmp_path, asked("1", tool, given), output("1", said)) == steps


@pytest.mark.parametrize("said", ["Script completed", "aborted by user after 5s"])
def test_a_slow_command_of_codexs_counts_once_where_it_began(tmp_path, said):
    slow = asked("1", "exec", script("make")), output("1", said)
    quick = asked("2", "exec", script("ls")), ran("ls"), output("2", "Script completed")
    assert codex(tmp_path, *slow, *quick, ran("make")) == ["run make", "run ls"]


def test_an_item_of_codexs_shows_a_command_that_a_script_computed(tmp_path):
    source = f"await tools.exec_command({{cmd}}); {script('ls')}"
    log = extended("codex", tmp_path, asked("1", "exec", source), ran("make", "/a%20b"), ran("ls"))
    assert [each[1:3] for each in read("codex", log)] == [("make", "/a b"), ("ls", FOLDER)]


def test_a_script_of_codexs_that_goes_on_is_pending_until_it_ends(tmp_path):
    records = [asked("1", "exec", script("make", "git commit", "git push"))]
    records += [
        output("1", "Script running with cell ID 7\n"),
        asked("2", "wait", {"cell_id": "7"}),
    ]
    log = extended("codex", tmp_path, *records, ran("make"))
    event = hook_event("codex", log, FOLDER, Run("git commit"))
    assert shown(AGENTS["codex"].reader.earlier_calls(log, event)) == MAKE
    assert codex(tmp_path, *records, ran("make"), output("2", "Script failed")) == MAKE


def test_codex_gives_the_branch_with_the_first_call_only(tmp_path):
    log = write_log("codex", tmp_path, FOLDER, [Run("ls", "refused"), Run("ls"), Run("make")])
    assert [each.branch for each in read("codex", log)] == ["main", ""]


def test_a_hook_in_a_sub_agent_of_codexs_gets_the_parents_calls(tmp_path):
    last = Run("git commit", "pending")
    parent = write_log("codex", tmp_path, FOLDER, [Run("make"), SubAgent((Edit("a.py"), last))])
    [child] = set(parent.parent.iterdir()) - {parent}
    event = hook_event("codex", child, FOLDER, last) | {"agent_id": "child"}
    assert shown(AGENTS["codex"].reader.earlier_calls(child, event)) == ["run make", "edit a.py"]


def test_what_a_sub_agent_of_codexs_copied_counts_once(tmp_path):
    actions = [Run("make"), SubAgent((Run("ls"),)), SubAgent((Edit("a.py"),))]
    parent = write_log("codex", tmp_path, FOLDER, actions)
    child = max(
        set(parent.parent.iterdir()) - {parent}, key=lambda each: "a.py" in each.read_text()
    )
    header, *own = (each for _, each in records_in(child))
    copy = [each for _, each in records_in(parent) if each["type"] == "response_item"]
    write_lines(child, [header, *copy, *own])
    assert shown(read("codex", parent)) == ["run make", "run ls", "edit a.py"]


@pytest.mark.parametrize("copies", [True, False])
def test_a_fork_of_codexs_repeats_its_parents_calls_exactly(tmp_path, copies):
    parent = write_log("codex", tmp_path, FOLDER, [Run("make"), Reply(), Prompt()])
    later = START + timedelta(hours=1)
    fork = write_log("codex", tmp_path, FOLDER, [Run("ls")], session="s2", start=later)
    header, *own = (each for _, each in records_in(fork))
    header["payload"] |= {"forked_from_id": "s1"} | ({} if copies else {"history_base": {}})
    copy = [each | {"timestamp": header["timestamp"]} for _, each in records_in(parent)]
    write_lines(fork, [header, *copy * copies, *own])
    assert read("codex", fork)[:-1] == read("codex", parent)
    parent.unlink()
    assert shown(read("codex", fork))[0] == ("run make" if copies else "unseen")


def gemini_reply(name, *used):
    calls = [{"id": str(at), "name": "run_shell_command", **each} for at, each in enumerate(used)]
    return {"id": name, "type": "gemini", "model": "gemini", "content": "", "toolCalls": calls}


def test_what_gemini_has_forgotten_still_happened(tmp_path):
    done = gemini_reply("1", {"args": {"command": "make"}, "status": "success"})
    records = [done, {"$patch": {"id": "1", "content": ""}}, {"$rewindTo": "1"}]
    records += [{"$set": {"messages": [done]}}, {"$set": {"messages": [done | {"toolCalls": []}]}}]
    assert shown(read("gemini", extended("gemini", tmp_path, *records))) == MAKE


def test_a_command_of_geminis_that_was_stopped_has_run_and_ends_no_turn(tmp_path):
    stopped = {"args": {"command": "make"}, "status": "cancelled", "resultDisplay": "cc a.c"}
    reply = gemini_reply("1", stopped, {"args": {"command": "ls"}, "status": "cancelled"})
    made_up = {"id": "2", "type": "gemini", "content": "[The response was interrupted.]"}
    assert shown(read("gemini", extended("gemini", tmp_path, reply, made_up))) == MAKE


def test_an_old_chat_of_geminis_is_one_object(tmp_path):
    used = {"args": {"command": "ls > list", "dir_path": "docs"}, "status": "success"}
    chat = {"sessionId": "s1", "projectHash": "0", "messages": [gemini_reply("1", used)]}
    log = write_log("gemini", tmp_path, FOLDER, []).with_suffix(".json")
    log.write_text(json.dumps(chat, indent=2))
    [session] = sessions_in(str(log), ReadOptions())
    earlier = AGENTS["gemini"].reader.earlier_calls(log, hook_event("gemini", log, FOLDER, Reply()))
    assert shown(session.calls) == shown(earlier) == ["edit docs/list", "run ls"]
