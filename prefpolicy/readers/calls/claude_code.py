"""The calls in a Claude Code transcript."""

import time
from collections.abc import Iterator
from contextlib import suppress
from operator import attrgetter
from pathlib import Path

from prefpolicy.readers.calls.call import Call, Records, before, ends_turn, records_in
from prefpolicy.readers.json_fields import Record, label, moment, part, parts, words

_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
TOOLS = ("Bash", *_EDITORS)
#: These sub-agents cannot edit, so nothing is missed without their logs.
_READ_ONLY = ("Explore", "Plan", "claude-code-guide")
#: A sub-agent that works in the background reports in the person's name.
_REPORTS = ("<task-notification", "<agent-notification", "<teammate-message")
#: A message that opens so shows that the reply before it did not end the turn.
_GOING_ON = ("[Request interrupted", "Stop hook feedback")
#: How many seconds the hook waits for a call to be logged, and in how many last bytes it looks.
_PATIENCE, _LATELY = 1, 200_000


def calls_of(tool: str, given: Record) -> list[Call]:
    """A tool's name and input, as a transcript and a hook both give them."""
    if tool == "Bash":
        return [Call("run", words(given.get("command")))]
    path = words(given.get("file_path") or given.get("notebook_path"))
    return [Call("edit", path)] if tool in _EDITORS else []


def read(log: Path, records: Records) -> list[Call]:
    reader = _Reader(log)
    reader.read(log, records)
    for other in reader.others:
        reader.read(other, records_in(other))
    calls = list(reader.calls.values())
    return sorted(calls, key=attrgetter("time")) if reader.others else calls


def earlier_calls(log: Path, event: Record) -> list[Call]:
    """Claude Code writes its log in batches, so this waits until the event's own call is there."""
    name, deadline = label(event, "tool_use_id"), time.monotonic() + _PATIENCE
    while name and not any(_has_lately(each, name) for each in (log, *_sub_agent_logs(log))):
        if time.monotonic() > deadline:
            break
        time.sleep(0.03)
    return before(read(log, records_in(log)), lambda call: call.id == name)


def _sub_agent_logs(log: Path) -> list[Path]:
    return sorted((log.parent / log.stem).glob("subagents/**/agent-*.jsonl"))


def _has_lately(log: Path, text: str) -> bool:
    with suppress(FileNotFoundError), log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - _LATELY))
        return text.encode() in file.read()
    return False


class _Reader:
    def __init__(self, log: Path) -> None:
        self.calls, self.others, self._project = dict[str, Call](), _sub_agent_logs(log), log.parent
        #: The sub-agents whose calls we have, by their own id or that of the call that began them.
        self._logged = {each.stem.removeprefix("agent-") for each in self.others}
        #: The calls that started a sub-agent which can edit.
        self._delegations = set[str]()
        self._lacks_background_agent = False

    def read(self, log: Path, records: Records) -> None:
        stop = None
        for line, outer in records:
            for record in self._messages(outer):
                folder, branch = words(outer.get("cwd")), words(outer.get("gitBranch"))
                # A fork gives each record a new uuid, but a reply keeps its own id.
                name = label(part(record, "message"), "id") or label(record, "uuid") or str(line)
                when = moment(record, "timestamp")
                here = Call("stop", "", folder, branch, when, name, str(log), line)
                content = part(record, "message").get("content")
                blocks = parts(part(record, "message"), "content")
                for block in blocks:
                    if block.get("type") == "tool_use":
                        self._add_call(block, here)
                    elif block.get("type") == "tool_result":
                        self._add_result(block, part(record, "toolUseResult"), here)
                if record is not outer or record.get("isSidechain"):
                    continue
                said = words(content)
                if part(record, "message").get("model") == "<synthetic>":
                    continue  # The program's own words, such as an API error.
                if record["type"] == "assistant":
                    is_calling = "tool_use" in (each.get("type") for each in blocks)
                    stop = here if ends_turn(said) and not is_calling else None
                elif said.startswith(_REPORTS):
                    if self._lacks_background_agent:
                        self.calls[name] = here._replace(kind="unseen")
                elif said.startswith(_GOING_ON):
                    stop = None
                elif stop and said and not record.get("isMeta"):
                    self.calls[stop.id], stop = stop, None
        if stop:
            self.calls[stop.id] = stop._replace(is_pending=True)

    def _messages(self, record: Record) -> Iterator[Record]:
        """Some releases copy a sub-agent's messages into records of its progress."""
        if part(record, "data").get("type") == "agent_progress":
            self._logged.add(label(record, "parentToolUseID"))
            yield part(part(record, "data"), "message")
        elif record.get("type") in ("user", "assistant"):
            if record.get("isSidechain"):
                self._logged.add(label(record, "agentId"))
            yield record

    def _add_call(self, block: Record, here: Call) -> None:
        name, tool, given = label(block, "id"), label(block, "name"), part(block, "input")
        if tool in ("Task", "Agent") and given.get("subagent_type") not in _READ_ONLY:
            self._delegations.add(name)
        for call in calls_of(tool, given):
            self.calls[name] = here._replace(
                kind=call.kind, text=call.text, id=name, is_pending=True
            )

    def _add_result(self, block: Record, details: Record, here: Call) -> None:
        name, said = label(block, "tool_use_id"), words(block.get("content"))
        # A command that fails or is stopped has still run. After any other error, nothing was done.
        has_run = said.startswith("Exit code") or "was stopped while running" in said
        is_error = bool(block.get("is_error"))
        if is_error and not has_run:
            self.calls.pop(name, None)
        elif name in self.calls:
            self.calls[name] = self.calls[name]._replace(is_pending=False, has_failed=is_error)
        elif name in self._delegations and not self._has_log(name, label(details, "agentId")):
            self.calls[name] = here._replace(kind="unseen", id=name)
            self._lacks_background_agent |= details.get("status") not in (None, "completed")

    def _has_log(self, call: str, agent: str) -> bool:
        """A fork has the messages of its original, which keeps the logs of their sub-agents."""
        if agent.isalnum() and self._logged.isdisjoint((call, agent)):
            for found in self._project.glob(f"*/subagents/agent-{agent}.jsonl"):
                self.others.append(found)
                self._logged.add(agent)
        return not self._logged.isdisjoint((call, agent))
