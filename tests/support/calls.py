"""Invented logs of what Claude Code, Codex and Gemini CLI did, in the shapes that they write.

    write_log("codex", home, folder, [Prompt(), Edit("a.py"), Run("make test"), Reply()])

Only the last action may be `pending`: it is the call that a hook is asked about.
"""

import json
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import count

from tests.support.agents import write_lines

AGENTS = ("claude", "codex", "gemini")
START = datetime(2026, 9, 1, 8, tzinfo=UTC)


@dataclass(frozen=True)
class Run:
    command: str
    #: `done`, `failed`, `refused` or `pending`.
    outcome: str = "done"


@dataclass(frozen=True)
class Edit:
    #: From the session's folder.
    path: str
    outcome: str = "done"


@dataclass(frozen=True)
class Reply:
    text: str = "Done."


@dataclass(frozen=True)
class Prompt:
    text: str = "Go on."


@dataclass(frozen=True)
class SentBack:
    """A stop hook has answered the reply before it."""

    text: str = "[prefpolicy] Run the tests."


@dataclass(frozen=True)
class SubAgent:
    #: Runs and edits.
    actions: tuple = ()
    has_log: bool = True


def write_log(agent, home, folder, actions, session="s1", start=START, branch="main"):
    """Write one session where the agent would, and return its path. Gemini logs no branch."""
    writer = {"claude": _Claude, "codex": _Codex, "gemini": _Gemini}[agent]
    return writer(home, folder, session, start, branch).write(session, actions)


def hook_event(agent, log, folder, action, session="s1"):
    """What a hook gets for the `pending` action of a log, or at the stop after a `Reply`."""
    event = {"session_id": session, "transcript_path": str(log), "cwd": str(folder)}
    event |= {"turn_id": "t1"} if agent == "codex" else {}
    if isinstance(action, Reply):
        if agent == "gemini":
            return event | {"hook_event_name": "AfterAgent", "prompt_response": action.text}
        return event | {"hook_event_name": "Stop", "last_assistant_message": action.text}
    tool, given = _tool(agent, folder, action)
    event |= {"tool_name": tool, "tool_input": given}
    if agent == "gemini":
        return event | {"hook_event_name": "BeforeTool"}
    return event | {"hook_event_name": "PreToolUse", "tool_use_id": f"{session}-pending"}


def patch(path):
    return f"*** Begin Patch\n*** Update File: {path}\n@@\n-a\n+b\n*** End Patch"


def _tool(agent, folder, action):
    if isinstance(action, Run):
        return "run_shell_command" if agent == "gemini" else "Bash", {"command": action.command}
    if agent == "codex":
        return "apply_patch", {"command": patch(action.path)}
    return "replace" if agent == "gemini" else "Edit", {"file_path": f"{folder}/{action.path}"}


class _Writer:
    def __init__(self, home, folder, session, start, branch):
        self.home, self.folder, self.session, self.branch = home, str(folder), session, branch
        self._start, self._ticks = start, count()

    def now(self):
        when = self._start + timedelta(seconds=next(self._ticks))
        return when.isoformat().replace("+00:00", "Z")

    def name(self, action=None):
        is_pending = getattr(action, "outcome", "") == "pending"
        return f"{self.session}-{'pending' if is_pending else next(self._ticks)}"

    def write(self, thread, actions):
        records = list(self.opening(thread))
        for action in actions:
            if isinstance(action, Run | Edit):
                records += self.call(action, self.name(action))
            elif isinstance(action, SubAgent):
                records += self.delegate(action, self.name().replace("-", "x"))
            else:
                records += self.say(action)
        return write_lines(self.path(thread), self.finished(thread, records))

    def work(self, action, child):
        if action.has_log:
            self.write(child, [Prompt("Help."), *action.actions, Reply()])

    def finished(self, thread, records):
        return records


class _Claude(_Writer):
    def path(self, thread):
        name = thread if thread == self.session else f"{self.session}/subagents/agent-{thread}"
        return self.home / f".claude/projects/p/{name}.jsonl"

    def opening(self, thread):
        yield self._row("user", "Start.")

    def finished(self, thread, records):
        marks = {"isSidechain": True, "agentId": thread} if thread != self.session else {}
        return [each | marks for each in records]

    def _row(self, role, content, **more):
        place = {"cwd": self.folder, "gitBranch": self.branch, "sessionId": self.session}
        row = {"type": role, "uuid": self.name(), "timestamp": self.now(), "isSidechain": False}
        return row | place | {"message": {"role": role, "content": content}} | more

    def _use(self, name, tool, given):
        block = {"type": "tool_use", "id": name, "name": tool, "input": given}
        return self._row("assistant", [block])

    def _result(self, name, error="", **more):
        block = {"type": "tool_result", "tool_use_id": name, "content": error or "ok"}
        return self._row("user", [block | {"is_error": bool(error)}], **more)

    def say(self, action):
        if isinstance(action, Reply):
            yield self._row("assistant", [{"type": "text", "text": action.text}])
        elif isinstance(action, SentBack):
            yield self._row("user", f"Stop hook feedback:\n{action.text}", isMeta=True)
        else:
            yield self._row("user", action.text)

    def call(self, action, name):
        yield self._use(name, *_tool("claude", self.folder, action))
        failure = "Exit code 1" if isinstance(action, Run) else "<tool_use_error>No such file."
        errors = {"done": "", "failed": failure, "refused": "PreToolUse hook error: No."}
        if action.outcome != "pending":
            yield self._result(name, errors[action.outcome])

    def delegate(self, action, child):
        yield self._use(f"use-{child}", "Agent", {"subagent_type": "general-purpose"})
        self.work(action, child)
        yield self._result(f"use-{child}", toolUseResult={"agentId": child, "status": "completed"})


class _Codex(_Writer):
    def path(self, thread):
        return self.home / f".codex/sessions/2026/09/01/rollout-2026-09-01T08-00-00-{thread}.jsonl"

    def _row(self, kind, **payload):
        return {"timestamp": self.now(), "type": kind, "payload": payload}

    def _item(self, **item):
        return self._row("event_msg", type="item_completed", item=item)

    def opening(self, thread):
        is_own = thread == self.session
        source = "cli" if is_own else {"subagent": {"thread_spawn": {"depth": 1}}}
        names = {"id": thread, "session_id": self.session, "git": {"branch": self.branch}}
        yield self._row(
            "session_meta", timestamp=self.now(), cwd=self.folder, source=source, **names
        )

    def say(self, action):
        is_hook, is_reply = isinstance(action, SentBack), isinstance(action, Reply)
        text = f"<hook_prompt>{action.text}</hook_prompt>" if is_hook else action.text
        role, content = "assistant" if is_reply else "user", [{"text": text}]
        yield self._row("response_item", type="message", id=self.name(), role=role, content=content)

    def call(self, action, name):
        is_run, has_failed = isinstance(action, Run), action.outcome == "failed"
        given = json.dumps({"cmd": action.command} if is_run else patch(action.path))
        script = f"text(await tools.{'exec_command' if is_run else 'apply_patch'}({given}))"
        yield self._row(
            "response_item", type="custom_tool_call", name="exec", call_id=name, input=script
        )
        if action.outcome == "pending":
            return
        output = "Script completed\nOutput:\n"
        item = {"id": f"exec-{name}", "status": "failed" if has_failed else "completed"}
        if action.outcome == "refused" or (has_failed and not is_run):
            output = "Script failed\nOutput:\nScript error:\nNo."
        elif is_run:
            item |= {"command": ["/bin/bash", "-lc", action.command], "exit_code": int(has_failed)}
            yield self._item(type="CommandExecution", cwd=f"file://{self.folder}", **item)
        else:
            changes = {f"{self.folder}/{action.path}": {"type": "update"}}
            yield self._item(type="FileChange", changes=changes, **item)
        yield self._row(
            "response_item", type="custom_tool_call_output", call_id=name, output=[{"text": output}]
        )

    def delegate(self, action, child):
        name = f"use-{child}"
        yield self._row("response_item", type="function_call", name="spawn_agent", call_id=name)
        yield self._item(type="SubAgentActivity", id=name, agent_thread_id=child)
        output = json.dumps({"task_name": "/root/helper"})
        yield self._row("response_item", type="function_call_output", call_id=name, output=output)
        self.work(action, child)


class _Gemini(_Writer):
    def path(self, thread):
        top = self.home / f".gemini/tmp/{self.session}"
        top.mkdir(parents=True, exist_ok=True)
        (top / ".project_root").write_text(self.folder, encoding="utf-8")
        name = f"session-{thread}" if thread == self.session else f"{self.session}/{thread}"
        return top / f"chats/{name}.jsonl"

    def opening(self, thread):
        kind = "main" if thread == self.session else "subagent"
        yield {"sessionId": thread, "projectHash": "0", "kind": kind}

    def _row(self, kind, content):
        row = {"id": self.name(), "timestamp": self.now(), "type": kind, "content": content}
        return row | {"model": "gemini"} if kind == "gemini" else row

    def say(self, action):
        is_reply = isinstance(action, Reply)
        yield self._row("gemini" if is_reply else "user", [{"text": action.text}])

    def call(self, action, name):
        tool, given = _tool("gemini", self.folder, action)
        row, used = self._row("gemini", ""), {"id": name, "name": tool, "args": given}
        yield row | {"toolCalls": [used | {"status": "scheduled"}]}
        if action.outcome != "pending":
            ran = ("done", "failed") if isinstance(action, Run) else ("done",)
            status = "success" if action.outcome in ran else "error"
            output = "Output: (empty)" + "\nExit Code: 1" * (action.outcome == "failed")
            result = [{"functionResponse": {"response": {"output": output}}}]
            yield row | {"toolCalls": [used | {"status": status, "result": result}]}

    def delegate(self, action, child):
        row = self._row("gemini", "")
        self.work(action, child)
        used = {"id": f"use-{child}", "name": "invoke_agent", "args": {"agent_name": "generalist"}}
        yield row | {"toolCalls": [used | {"status": "success", "agentId": child}]}
