"""The calls in a Codex rollout.

A call is logged when the model asks for it. Newer releases also log an item when it is over, which
for a slow command can be much later. Each call keeps the place at which it was asked for.
"""

import re
from heapq import merge
from operator import attrgetter
from pathlib import Path

from prefpolicy.readers.calls.call import Call, Records, before, ends_turn, placed, records_in
from prefpolicy.readers.calls.codex_tools import (
    asked_in,
    has_failed,
    in_command,
    in_patch,
    is_same,
    reported_in,
    was_done,
)
from prefpolicy.readers.json_fields import Record, fingerprint, label, moment, parsed, part, words

TOOLS = ("Bash", "apply_patch")
#: A message that opens so shows that the reply before it did not end the turn.
_GOING_ON = ("<hook_prompt", "<turn_aborted")


def calls_of(tool: str, given: Record) -> list[Call]:
    """A command that is only a patch gives nothing, as a hook gets it again as `apply_patch`."""
    if tool == "apply_patch":
        return in_patch(words(given.get("command")))
    calls = in_command(given.get("command")) if tool == "Bash" else []
    return calls if any(call.kind == "run" for call in calls) else []


def read(log: Path, records: Records) -> list[Call]:
    return _session(log, records, {log})


def earlier_calls(log: Path, event: Record) -> list[Call]:
    """The event of a sub-agent names that agent's own rollout, and the session's id."""
    if event.get("agent_id"):
        log = _rollout(log, label(event, "session_id")) or log
    current = [each[:2] for each in calls_of(label(event, "tool_name"), part(event, "tool_input"))]
    return before(read(log, records_in(log)), lambda call: call[:2] in current)


def _session(log: Path, records: Records, seen: set[Path]) -> list[Call]:
    """A fork goes on from its parent's calls. They keep their ids and times, so they count once."""
    thread = _Thread(log)
    own, inherited, header = thread.read(records), [], thread.header
    parent = _rollout(log, label(header, "forked_from_id"))
    if parent and parent not in seen:
        seen.add(parent)
        start, calls = moment(header, "timestamp"), _session(parent, records_in(parent), seen)
        inherited = [each._replace(is_pending=False) for each in calls if each.time <= start]
    elif not parent and "history_base" in header:
        inherited = [Call("unseen", log=str(log), line=1)]
    # A fork or a sub-agent can open with a copy of its parent's lines.
    copied = {each.id for each in inherited}
    threads = [inherited, [each for each in own if each.id not in copied]]
    for child in thread.children:
        if child not in seen:
            seen.add(child)
            calls = _session(child, records_in(child), seen)
            calls = [each for each in calls if each.id.partition(":")[0] not in thread.requests]
            threads.append([each for each in calls if each.kind != "stop"])
    return list(merge(*threads, key=attrgetter("time")))


def _rollout(beside: Path, thread: str) -> Path | None:
    if not re.fullmatch(r"[\w-]+", thread):
        return None
    homes = (each.parent for each in beside.parents if each.name.endswith("sessions"))
    home, name = next(homes, beside.parent), f"rollout-*-{thread}.jsonl"
    places = (beside.parent, ""), (home, "sessions/*/*/*/"), (home, "archived_sessions/")
    return next((each for top, below in places for each in top.glob(below + name)), None)


class _Thread:
    def __init__(self, log: Path) -> None:
        self.header: Record = {}
        self.children, self.requests = list[Path](), dict[str, Record]()
        self._log, self._folder, self._stop = log, "", list[Call]()
        self._calls = dict[str, Call]()
        #: The ids of the calls that have no result yet, that have no item, and that were not done.
        self._pending, self._unconfirmed, self._undone = list[str](), list[str](), set[str]()
        #: The sub-agent that each request started, and the request of each script that goes on.
        self._started, self._cells = dict[str, str](), dict[str, str]()
        self._lacks_child = False

    def read(self, records: Records) -> list[Call]:
        for line, record in records:
            payload, when = part(record, "payload"), moment(record, "timestamp")
            kind, item = label(payload, "type") or record.get("type"), part(payload, "item")
            name = label(payload, "call_id") or label(item or payload, "id", "event_id")
            here = Call("stop", "", self._folder, "", when, name, str(self._log), line)
            if kind in ("session_meta", "turn_context"):
                self.header = self.header or payload
                self._folder = words(payload.get("cwd")) or self._folder
            elif kind in ("function_call", "custom_tool_call", "local_shell_call"):
                self._add_request(payload, here)
            elif kind in ("function_call_output", "custom_tool_call_output"):
                self._add_result(words(payload.get("output")), here)
            elif kind in ("message", "task_started", "turn_aborted"):
                self._follow_turn(payload, here)
            elif child := label(item or payload, "agent_thread_id"):
                self._started[name] = child
            elif kind == "item_completed":
                self._add_item(item, here)
        calls = [call for name, call in self._calls.items() if name not in self._undone]
        calls += (each._replace(is_pending=True) for each in self._stop)
        at_start = (each for each in calls if each.text and each.folder == self.header.get("cwd"))
        first, branch = next(at_start, None), label(part(self.header, "git"), "branch")
        return [each._replace(branch=branch) if each is first else each for each in calls]

    def _follow_turn(self, payload: Record, here: Call) -> None:
        said, role = words(payload.get("content")), payload.get("role")
        if role == "assistant":
            is_last = ends_turn(said) and payload.get("phase") != "commentary"
            name = here.id or fingerprint(next(reversed(self._calls), ""), said)
            self._stop = [here._replace(id=name)] if is_last else []
        elif said.startswith(_GOING_ON) or payload["type"] == "turn_aborted":
            self._stop = []
        elif role in ("user", None) and not said.startswith("<"):
            self._calls |= {each.id: each for each in self._stop}
            self._stop = []

    def _add_request(self, request: Record, here: Call) -> None:
        self._stop, self.requests[here.id] = [], request
        for number, call in enumerate(asked_in(request)):
            name = f"{here.id}:{number}"
            self._calls[name] = placed(call, here)._replace(id=name, is_pending=True)
            self._pending.append(name)
            self._unconfirmed.append(name)

    def _add_result(self, output: str, here: Call) -> None:
        request = self.requests.get(here.id, {})
        tool, cell = request.get("name"), label(parsed(request.get("arguments")), "cell_id")
        origin = self._cells.get(cell, here.id)
        if running := re.match(r"Script running with cell ID (\S+)", output):
            self._cells[running[1]] = origin
            return
        for name in [each for each in self._pending if each.startswith(f"{origin}:")]:
            self._settle(name, was_done(self._calls[name], output), has_failed(output))
        if tool == "spawn_agent" and (result := parsed(output)):
            child = _rollout(self._log, self._started.get(here.id) or label(result, "agent_id"))
            self.children += [child] if child else []
            self._lacks_child |= not child
        if self._lacks_child and tool in ("spawn_agent", "wait_agent"):
            self._calls[here.id] = here._replace(kind="unseen")

    def _add_item(self, item: Record, here: Call) -> None:
        for number, call in enumerate(placed(each, here) for each in reported_in(item)):
            asked = (*self._pending, *self._unconfirmed[::-1])
            if name := next((each for each in asked if is_same(self._calls[each], call)), ""):
                self._calls[name] = self._calls[name]._replace(text=call.text, folder=call.folder)
                self._unconfirmed.remove(name)
            else:  # A script computed it, so it came before those that are still to run.
                name = f"{here.id}:{number}"
                self._calls[name] = call._replace(id=name)
                self._calls |= {each: self._calls.pop(each) for each in self._pending}
            ran = ("completed", "failed") if call.kind == "run" else ("completed",)
            self._settle(name, item.get("status") in ran, item.get("status") == "failed")

    def _settle(self, name: str, is_done: bool, failed: bool) -> None:
        """An interrupted command looks like a refused one, until its item comes."""
        self._calls[name] = self._calls[name]._replace(is_pending=False, has_failed=failed)
        self._pending = [each for each in self._pending if each != name]
        (self._undone.discard if is_done else self._undone.add)(name)
