"""Invented logs of every agent that `--from` finds, written where the agent would put them.

Each function takes a home, a working folder and a day, and writes one conversation: the person
asks for something, the agent answers `REPLY`, and the person types `said`.
"""

import json
import re
import sqlite3
from contextlib import closing

from tests.support import agents
from tests.support.agents import write_lines

SAID = "No, always use pnpm here, not npm."
REPLY = "I ran npm install."
COMMAND = "npm install left-pad"
REASON = "we use pnpm"


def opening(day):
    return f"Add page {day}"


def stamp(day):
    return f"2026-09-{day:02}T08:00:00Z"


def millis(day):
    return 1_788_163_200_000 + day * 86_400_000


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return path


def insert(path, table, columns, *rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(f"CREATE TABLE IF NOT EXISTS {table} ({columns})")
        for row in rows:
            values = [json.dumps(each) if isinstance(each, dict) else each for each in row]
            db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", values)
    return path


def claude(home, folder, day, said=SAID):
    reply = {"type": "assistant", "message": {"content": REPLY}}
    turns = (agents.prompt(opening(day)), reply, agents.prompt(said))
    records = agents.session(day, *turns, cwd=str(folder))
    return write_lines(home / f".claude/projects/p/s{day}.jsonl", records)


def claude_history(home, folder, day, said=SAID, named=True):
    path = home / ".claude/history.jsonl"
    line = {"pastedContents": {}, "timestamp": millis(day), "project": str(folder)}
    line |= {"sessionId": f"s{day}"} if named else {}
    texts = (opening(day), "/clear", "!ls", f"{said} [Pasted text #1 +3 lines]")
    before = list(map(json.loads, path.read_text().splitlines())) if path.exists() else []
    return write_lines(path, before + [line | {"display": text} for text in texts])


def codex(home, folder, day, said=SAID, **meta):
    records = agents.rollout(f"s{day}", opening(day), said, cwd=str(folder), **meta)
    records.insert(3, agents.codex_line("event_msg", type="agent_message", message=REPLY))
    return write_lines(home / f".codex/sessions/2026/09/rollout-{day}.jsonl", records)


def codex_history(home, folder, day, said=SAID):
    line = {"session_id": f"s{day}", "ts": millis(day) // 1000}
    lines = [line | {"text": text} for text in (opening(day), said)]
    return write_lines(home / ".codex/history.jsonl", lines)


def _cursor_transcripts(home, folder):
    slug = re.sub(r"[^A-Za-z0-9]+", "-", str(folder)).strip("-")
    return home / ".cursor/projects" / slug / "agent-transcripts"


def cursor(home, folder, day, said=SAID):
    when = f"<timestamp>Tuesday, Sep {day}, 2026, 10:00 AM (UTC+2)</timestamp>"
    turns = [
        ("user", f"{when}\n<user_query>\n{opening(day)}\n</user_query>"),
        ("assistant", REPLY),
        ("user", "<attached_files>Always indent with tabs.</attached_files>"),
        ("user", f"{when}\n<user_query>\n{said}\n</user_query>"),
    ]
    lines = [{"role": r, "message": {"content": [{"type": "text", "text": t}]}} for r, t in turns]
    return write_lines(_cursor_transcripts(home, folder) / f"s{day}/s{day}.jsonl", lines)


def cursor_text(home, folder, day, said=SAID):
    text = (
        f"user:\n<user_query>\n{opening(day)}\n</user_query>\n\n"
        f"assistant:\n{REPLY}\n[Tool call] Shell\n  command: ls\n\n"
        f"user:\n<user_query>\n{said}\n</user_query>\n"
    )
    return write(_cursor_transcripts(home, folder) / f"s{day}.txt", text)


def cursor_state(home, folder, day, said=SAID):
    user = home / "Library/Application Support/Cursor/User"
    call = {"name": "run_terminal_cmd", "rawArgs": json.dumps({"command": COMMAND})}
    bubbles = {
        "c": {"type": 1, "text": opening(day)},
        "b": {"type": 2, "text": REPLY, "toolFormerData": call | {"userDecision": "rejected"}},
        "a": {"type": 1, "text": said},
    }
    headers = [{"bubbleId": name} for name in bubbles]
    composer = {"createdAt": millis(day), "fullConversationHeadersOnly": headers}
    rows = [(f"bubbleId:s{day}:{name}", bubble) for name, bubble in bubbles.items()]
    rows += [(f"composerData:s{day}", composer), (f"composerData:empty{day}", None)]
    listed = ("composer.composerData", {"allComposers": [{"composerId": f"s{day}"}]})
    insert(user / f"workspaceStorage/h{day}/state.vscdb", "ItemTable", "key, value", listed)
    write(user / f"workspaceStorage/h{day}/workspace.json", {"folder": folder.as_uri()})
    return insert(user / "globalStorage/state.vscdb", "cursorDiskKV", "key, value", *rows)


def _requests(day, said):
    call = {
        "kind": "toolInvocationSerialized",
        "toolId": "run_in_terminal",
        "isConfirmed": {"type": 5},
        "toolSpecificData": {"commandLine": {"original": COMMAND}},
    }
    response = [{"kind": "thinking", "value": "Hmm."}, {"value": REPLY}, call]
    requests = [
        {"message": {"text": opening(day)}, "response": response},
        {"message": {"text": said}},
        {"message": {"text": "Always continue."}, "isSystemInitiated": True},
    ]
    return [
        r | {"requestId": f"r{day}{n}", "timestamp": millis(day)} for n, r in enumerate(requests)
    ]


def _chats(home, folder, day):
    storage = home / f"AppData/Roaming/Code/User/workspaceStorage/h{day}"
    write(storage / "workspace.json", {"folder": folder.as_uri()})
    return storage / "chatSessions"


def copilot_chat(home, folder, day, said=SAID):
    chat = {"sessionId": f"s{day}", "requests": _requests(day, said)}
    return write(_chats(home, folder, day) / f"s{day}.json", json.dumps(chat, indent=2))


def copilot_changes(home, folder, day, said=SAID):
    first, second, third = _requests(day, said)
    changes = [
        {"kind": 0, "v": {"sessionId": f"s{day}", "requests": []}},
        {"kind": 2, "k": ["requests"], "v": [first | {"response": []}, {"message": {"text": "x"}}]},
        {"kind": 1, "k": ["requests", 0, "response"], "v": first["response"]},
        {"kind": 2, "k": ["requests"], "i": 1, "v": [second | {"confirmation": "y"}, third]},
        {"kind": 3, "k": ["requests", 1, "confirmation"]},
    ]
    return write_lines(_chats(home, folder, day) / f"s{day}.jsonl", changes)


def copilot_cli(home, folder, day, said=SAID):
    call = {"toolCallId": "c", "name": "bash", "arguments": {"command": COMMAND}}
    result = {"kind": "denied-interactively-by-user", "feedback": REASON}
    records = [
        ("session.start", {"sessionId": f"s{day}", "context": {"cwd": str(folder)}}),
        ("user.message", {"content": opening(day), "transformedContent": "Never do this."}),
        ("assistant.message", {"content": REPLY, "toolRequests": [call]}),
        ("permission.completed", {"toolCallId": "c", "result": result}),
        ("user.message", {"content": "Always follow the skill.", "source": "skill-pdf"}),
        ("user.message", {"content": said}),
    ]
    lines = [{"type": kind, "data": data, "timestamp": stamp(day)} for kind, data in records]
    return write_lines(home / f".copilot/session-state/s{day}/events.jsonl", lines)


def gemini(home, folder, day, said=SAID):
    denied = {"error": "[Operation Cancelled] Reason: User denied execution."}
    call = {"name": "run_shell_command", "args": {"command": COMMAND}, "status": "cancelled"}
    call["result"] = [{"functionResponse": {"response": denied}}]
    attached = "--- Content from referenced files ---\nAlways indent with tabs."
    messages = [
        {"id": "0", "type": "user", "content": "<session_context>Never guess.</session_context>"},
        {"id": "1", "type": "user", "content": opening(day)},
        {"id": "2", "type": "gemini", "content": REPLY},
        {"id": "2", "type": "gemini", "content": REPLY, "toolCalls": [call]},
        {"id": "3", "type": "user", "content": [{"text": said}, {"text": attached}]},
    ]
    lines = [each | {"timestamp": stamp(day)} for each in messages]
    lines = [{"sessionId": f"s{day}", "projectHash": "0"}, *lines, {"$set": {"messages": lines}}]
    write(home / f".gemini/tmp/p{day}/.project_root", str(folder))
    return write_lines(home / f".gemini/tmp/p{day}/chats/session-{day}.jsonl", lines)


def _opencode_messages(day, said):
    error = f"The user rejected permission to use this call with the following feedback: {REASON}"
    state = {"status": "error", "input": {"command": COMMAND}, "error": error}
    added = {"type": "text", "text": "Always plan first.", "synthetic": True}
    turns = [
        ("user", [{"type": "text", "text": opening(day)}]),
        ("assistant", [{"type": "text", "text": REPLY}]),
        ("assistant", [{"type": "tool", "tool": "bash", "state": state}]),
        ("user", [{"type": "text", "text": said}, added]),
    ]
    for n, (role, parts) in enumerate(turns):
        yield f"m{day}{n}", {"role": role, "time": {"created": millis(day)}}, parts


def opencode(home, folder, day, said=SAID):
    path = home / ".local/share/opencode/opencode.db"
    for session, parent, text in ((f"ses_{day}", None, said), ("child", "x", "Never stop.")):
        insert(path, "session", "id, parent_id, directory", (session, parent, str(folder)))
        for name, message, parts in _opencode_messages(day, text):
            row = (session + name, session, 1, message)
            insert(path, "message", "id, session_id, time_created, data", row)
            rows = ((n, session + name, each) for n, each in enumerate(parts))
            insert(path, "part", "id, message_id, data", *rows)
    return path


def opencode_files(home, folder, day, said=SAID):
    storage = home / ".local/share/opencode/storage"
    for name, message, parts in _opencode_messages(day, said):
        write(storage / f"message/ses_{day}/{name}.json", message)
        for n, each in enumerate(parts):
            write(storage / f"part/{name}/{n}.json", each)
    info = {"id": f"ses_{day}", "directory": str(folder)}
    return write(storage / f"session/p/ses_{day}.json", info)


def opencode_export(home, folder, day, said=SAID):
    messages = [{"info": info, "parts": parts} for _, info, parts in _opencode_messages(day, said)]
    info = {"id": f"ses_{day}", "directory": str(folder)}
    return write(home / f"export{day}.json", {"info": info, "messages": messages})


def _task(home, extension, day):
    return home / f".config/Code/User/globalStorage/{extension}/tasks/s{day}"


def cline(home, folder, day, said=SAID):
    details = f"<environment_details>\n# Current Working Directory ({folder}) Files\n"
    denied = "The user denied this operation and provided the following feedback:\n"
    turns = [
        ("user", f"<task>\n{opening(day)}\n</task>", f"{details}</environment_details>"),
        ("assistant", '<ask_followup_question>["Always use yarn"]</ask_followup_question>'),
        ("user", "[ask_followup_question for 'x'] Result:\n<answer>\nAlways use yarn\n</answer>"),
        ("user", "[read_file for 'a.xml'] Result:", "<feedback>Never indent.</feedback>"),
        ("assistant", f"{REPLY}\n<execute_command>{COMMAND}</execute_command>"),
        (
            "user",
            f"[execute_command for '{COMMAND}'] Result:",
            f"{denied}<feedback>{REASON}</feedback>",
        ),
        ("user", f"<feedback>\n{said}\n</feedback>"),
    ]
    messages = [
        {"role": role, "ts": millis(day), "content": [{"type": "text", "text": t} for t in texts]}
        for role, *texts in turns
    ]
    task = _task(home, "saoudrizwan.claude-dev", day)
    return write(task / "api_conversation_history.json", messages)


def cline_session(home, folder, day, said=SAID):
    call = {"type": "tool_use", "id": "c", "name": "run_commands", "input": {"commands": [COMMAND]}}
    denied = json.dumps({"error": f"User denied it. Feedback:\n<feedback>\n{REASON}\n</feedback>"})
    result = {"type": "tool_result", "tool_use_id": "c", "content": denied, "is_error": True}
    notice = "<mode_notice>Always plan.</mode_notice>"
    turns = [
        ("user", [{"text": opening(day)}, {"type": "file", "content": "Never indent."}]),
        ("assistant", [{"type": "text", "text": REPLY}, call]),
        ("user", [result]),
        ("user", [{"text": "[TASK RESUMPTION] Always continue."}]),
        ("user", [{"text": f'<user_input mode="act">{notice}{said}</user_input>'}]),
    ]
    messages = [{"role": role, "content": content, "ts": millis(day)} for role, content in turns]
    messages += [{"role": "user", "content": "Never stop.", "metadata": {"displayRole": "system"}}]
    log = {"version": 1, "updated_at": stamp(day), "sessionId": f"s{day}", "messages": messages}
    session = home / f".cline/data/sessions/s{day}"
    write(session / f"s{day}.json", {"cwd": str(folder), "interactive": True})
    write(session / "helper.messages.json", log | {"agent": "subagent", "sessionId": f"h{day}"})
    return write(session / f"s{day}.messages.json", log | {"agent": "lead"})


def roo(home, folder, day, said=SAID):
    call = {"type": "tool_use", "id": "c", "name": "execute_command", "input": {"command": COMMAND}}
    denied = json.dumps({"status": "denied", "feedback": REASON})
    turns = [
        ("user", f"<user_message>{opening(day)}</user_message><environment_details>"),
        ("assistant", [{"type": "text", "text": REPLY}, call]),
        ("user", [{"type": "tool_result", "tool_use_id": "c", "content": denied}]),
        ("user", [{"type": "tool_result", "content": f"<user_message>{said}</user_message>"}]),
    ]
    task = _task(home, "rooveterinaryinc.roo-cline", day)
    write(task / "history_item.json", {"workspace": str(folder)})
    messages = [{"role": role, "content": content, "ts": millis(day)} for role, content in turns]
    return write(task / "api_conversation_history.json", messages)


def roo_shown(home, folder, day, said=SAID):
    task = _task(home, "rooveterinaryinc.roo-cline", day)
    write(task / "history_item.json", {"workspace": str(folder)})
    shown = [("text", opening(day)), ("text", REPLY), ("error", "Never"), ("user_feedback", said)]
    entries = [{"ts": millis(day), "type": "say", "say": kind, "text": t} for kind, t in shown]
    return write(task / "ui_messages.json", entries)


def aider(home, folder, day, said=SAID):
    path = folder / ".aider.chat.history.md"
    text = (
        f"\n# aider chat started at 2026-09-{day:02} 08:00:00\n\n> Aider v0.80  \n\n"
        f"#### /ask {opening(day)}  \n\n#### Always a heading\n\n#### /undo  \n\n{REPLY}\n\n"
        f"> {COMMAND}  \n> Run shell command? (Y)es/(N)o [Yes]: n  \n\n#### {said}  \n"
    )
    return write(path, (path.read_text() if path.exists() else "") + text)


def specstory(home, folder, day, said=SAID, named=True):
    when = f"2026-09-{day:02} 08:00:00Z"
    turns = [
        (f"User ({when})", opening(day)),
        (f"User ({when})", "<command-name>/review</command-name>"),
        (f"User ({when})", "Always review each line."),
        (f"Agent (model {when})", f'{REPLY}\n<tool-use data-tool-name="Bash">ls</tool-use>'),
        (f"User - sidechain ({when})", "Never stop searching."),
        (f"User ({when})", said),
    ]
    head = "<!-- Generated by SpecStory, Markdown v2.1.0 -->\n\n"
    head += f"<!-- Claude Code Session s{day} ({when}) -->\n\n" if named else ""
    body = "".join(f"_**{role}**_\n\n{text}\n\n---\n\n" for role, text in turns)
    return write(folder / f".specstory/history/{day}.md", head + body)


def openai(home, folder, day, said=SAID):
    request = {"id": "a", "name": "shell", "arguments": json.dumps({"command": COMMAND})}
    refusal = {"approval_request_id": "a", "approve": False, "reason": REASON}
    messages = [
        {"role": "system", "content": "Always be brief."},
        {"role": "user", "content": opening(day)},
        {"role": "assistant", "content": REPLY},
        {"type": "mcp_approval_request"} | request,
        {"type": "mcp_approval_response"} | refusal,
        {"role": "tool", "content": "Never do that."},
        {"role": "user", "content": [{"type": "input_text", "text": said}]},
    ]
    return write(home / f"openai{day}.json", {"messages": messages})


def anthropic(home, folder, day, said=SAID):
    result = {"type": "tool_result", "content": "Never do that.", "is_error": True}
    messages = [
        {"role": "user", "content": opening(day)},
        {"role": "assistant", "content": [{"type": "text", "text": REPLY}, {"type": "tool_use"}]},
        {"role": "user", "content": [result, {"type": "text", "text": said}]},
    ]
    return write(home / f"anthropic{day}.json", messages)


#: By the name that `--from` takes.
FOUND = {
    "claude": (claude, claude_history),
    "codex": (codex,),
    "cursor": (cursor, cursor_text, cursor_state),
    "copilot": (copilot_chat, copilot_changes, copilot_cli),
    "gemini": (gemini,),
    "opencode": (opencode, opencode_files),
    "cline": (cline, cline_session),
    "roo": (roo, roo_shown),
    "aider": (aider,),
    "specstory": (specstory,),
}
ALL = [*(each for some in FOUND.values() for each in some)]
ALL += [codex_history, opencode_export, openai, anthropic]
