"""The calls in a Codex rollout.

A call is logged when the model asks for it. Newer releases also log an item when it is over, which
for a slow command can be much later. Each call keeps the place at which it was asked for.
"""

import os
import re
from heapq import merge
from operator import attrgetter
from pathlib import Path
from urllib.parse import unquote

from prefpolicy.readers.calls.call import Call, Records, before, ends_turn, records_in
from prefpolicy.readers.calls.codex_tools import asked_in, in_command, in_patch, was_done
from prefpolicy.readers.json_fields import Record, fingerprint, label, moment, parsed, part, words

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
    own, threads = thread.read(records), []
    parent = _rollout(log, label(thread.header, "forked_from_id"))
    if parent and parent not in seen and not part(thread.header, "source"):
        seen.add(parent)
        start = moment(thread.header, "timestamp")
        calls = _session(parent, records_in(parent), seen)
        threads.append([each._replace(is_pending=False) for each in calls if each.time <= start])
    elif "history_base" in thread.header:
        threads.append([Call("unseen", log=str(log), line=1)])
    threads.append(own)
    for child in thread.children:
        if child not in seen:
            seen.add(child)
            calls = _session(child, records_in(child), seen)
            threads.append([each for each in calls if each.kind != "stop"])
    # A fork or a sub-agent can open with a copy of its parent's lines.
    first = {call.id: call for calls in threads[::-1] for call in calls}
    return [call for call in merge(*threads, key=attrgetter("time")) if first[call.id] is call]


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
        self.children: list[Path] = []
        self._log, self._folder, self._stop = log, "", list[Call]()
        self._calls = dict[str, Call]()
        #: The ids of the calls that have no result yet, and of those that have no item.
        self._pending, self._unconfirmed = list[str](), list[str]()
        #: The name of each request's tool, and the sub-agent that a request started.
        self._tools, self._started = dict[str, str](), dict[str, str]()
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
        calls = [*self._calls.values(), *(each._replace(is_pending=True) for each in self._stop)]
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
        self._stop, self._tools[here.id] = [], label(request, "name")
        for number, call in enumerate(asked_in(request)):
            name = f"{here.id}:{number}"
            self._calls[name] = _placed(call, here)._replace(id=name, is_pending=True)
            self._pending.append(name)
            self._unconfirmed.append(name)

    def _add_result(self, output: str, here: Call) -> None:
        for name in [each for each in self._pending if each.startswith(f"{here.id}:")]:
            self._settle(name, was_done(self._calls[name], output))
        tool = self._tools.get(here.id)
        if tool == "spawn_agent" and (result := parsed(output)):
            child = _rollout(self._log, self._started.get(here.id) or label(result, "agent_id"))
            self.children += [child] if child else []
            self._lacks_child |= not child
        if self._lacks_child and tool in ("spawn_agent", "wait_agent"):
            self._calls[here.id] = here._replace(kind="unseen")

    def _add_item(self, item: Record, here: Call) -> None:
        is_done = item.get("status") != "declined"
        if item.get("type") == "CommandExecution":
            folder = re.sub(r"^file://(?:/(?=\w:))?", "", unquote(words(item.get("cwd"))))
            calls = in_command(item.get("command"), folder)
        else:
            changes, is_done = part(item, "changes"), item.get("status") == "completed"
            paths = (path for old in changes for path in (old, part(changes, old).get("move_path")))
            calls = [Call("edit", words(path)) for path in paths if path]
        for number, call in enumerate(_placed(each, here) for each in calls):
            if name := self._asked_as(call):
                self._calls[name] = self._calls[name]._replace(text=call.text, folder=call.folder)
                self._unconfirmed.remove(name)
                self._settle(name, is_done)
            elif is_done:  # A script computed it, so it came before those that are still to run.
                self._calls[f"{here.id}:{number}"] = call._replace(id=f"{here.id}:{number}")
                self._calls |= {each: self._calls.pop(each) for each in self._pending}

    def _asked_as(self, call: Call) -> str:
        """The id of the request for an item's call. The item's path is the whole one."""
        for name in (*self._pending, *self._unconfirmed[::-1]):
            asked = self._calls[name]
            ending = "/" + os.path.normpath(asked.text).replace("\\", "/").split("../")[-1]
            is_path = call.kind == "edit" and call.text.replace("\\", "/").endswith(ending)
            if asked.kind == call.kind and (asked.text == call.text or is_path):
                return name
        return ""

    def _settle(self, name: str, is_done: bool) -> None:
        self._calls[name] = self._calls[name]._replace(is_pending=False)
        self._pending = [each for each in self._pending if each != name]
        if not is_done:
            self._unconfirmed = [each for each in self._unconfirmed if each != name]
            del self._calls[name]


def _placed(call: Call, here: Call) -> Call:
    is_whole = re.match(r"/|[A-Za-z]:", call.folder)
    folder = call.folder if is_whole else f"{here.folder}/{call.folder}".rstrip("/")
    return here._replace(kind=call.kind, text=call.text, folder=folder)
