"""The calls in a Gemini CLI chat. Their folders are relative to the one that it began in."""

from collections.abc import Iterator
from heapq import merge
from operator import attrgetter
from pathlib import Path

from prefpolicy.policy.steps import REMINDER_OPENING
from prefpolicy.readers.calls.call import Call, Records, before, ends_turn, placed, records_in
from prefpolicy.readers.json_fields import Record, label, moment, parsed, part, parts, words

_EDITORS = ("write_file", "replace")
TOOLS = ("run_shell_command", *_EDITORS)
_DELEGATING = ("invoke_agent", "delegate_to_agent", "generalist")
#: These sub-agents cannot edit, so nothing is missed without their logs.
_READ_ONLY = ("codebase_investigator", "cli_help")
#: A message that opens so shows that the reply before it did not end the turn.
_GOING_ON = (REMINDER_OPENING, "Agent execution blocked", "Request cancelled", "System: Please")


def calls_of(tool: str, given: Record) -> list[Call]:
    """A tool's name and input, as a chat and a hook both give them."""
    if tool == "run_shell_command":
        folder = words(given.get("dir_path") or given.get("directory"))
        return [Call("run", words(given.get("command")), folder)]
    return [Call("edit", words(given.get("file_path")))] if tool in _EDITORS else []


def read(log: Path, records: Records) -> list[Call]:
    session, messages = _messages(records)
    others = sorted((log.parent / Path(session).name).glob("*.jsonl")) if session else []
    logged = {each.stem for each in others}
    threads = [_calls(log, messages, logged)]
    for other in others:
        calls = _calls(other, _messages(records_in(other))[1], logged)
        threads.append(call for call in calls if call.kind != "stop")
    return list(merge(*threads, key=attrgetter("time")))


def earlier_calls(log: Path, event: Record) -> list[Call]:
    """Gemini logs all of a reply's calls before the first runs. The event has no call's id."""
    current = [each[:3] for each in calls_of(label(event, "tool_name"), part(event, "tool_input"))]
    records = [(1, parsed(log.read_bytes()))] if log.suffix == ".json" else records_in(log)
    calls = before(read(log, records), lambda call: call[:3] in current)
    start = words(event.get("cwd"))
    return [placed(call, call._replace(folder=start)) for call in calls]


def _messages(records: Records) -> tuple[str, list[tuple[int, Record]]]:
    """The session's id, and the last form of each message.

    `$rewindTo` and `$patch` change only what the model remembers, so they are passed over.
    """
    session, messages = "", dict[str, tuple[int, Record]]()
    for line, record in records:
        session = session or label(record, "sessionId")
        for each in (record, *parts(part(record, "$set") or record, "messages")):
            name = label(each, "id") or str(line)
            # A list of all the messages can repeat one without its calls.
            if "type" in each and (name not in messages or each.get("toolCalls")):
                messages[name] = line, each
    return session, list(messages.values())


def _calls(log: Path, messages: list[tuple[int, Record]], logged: set[str]) -> Iterator[Call]:
    stop = None
    for line, message in messages:
        when, name = moment(message, "timestamp"), label(message, "id")
        here = Call("stop", time=when, id=name, log=str(log), line=line)
        said, used = words(message.get("content")), parts(message, "toolCalls")
        for each in used:
            yield from _outcome(each, here._replace(id=f"{name}:{label(each, 'id')}"), logged)
        if message["type"] == "gemini":
            # A reply that names no model was made up by the program.
            if used or message.get("model"):
                stop = here if ends_turn(said) and not used else None
        elif said.startswith(_GOING_ON):
            stop = None
        elif stop and said and message["type"] == "user":
            yield stop
            stop = None
    if stop:
        yield stop._replace(is_pending=True)


def _outcome(used: Record, here: Call, logged: set[str]) -> Iterator[Call]:
    """A command that fails has the status `success`. One that was stopped has shown output."""
    tool, given, status = label(used, "name"), part(used, "args"), used.get("status")
    was_stopped = tool == "run_shell_command" and "resultDisplay" in used
    if status == "error" or (status == "cancelled" and not was_stopped):
        return
    is_pending = status not in ("success", "cancelled")
    results = (part(part(each, "functionResponse"), "response") for each in parts(used, "result"))
    has_failed = any("\nExit Code: " in words(each.get("output")) for each in results)
    for call in calls_of(tool, given):
        yield placed(call, here)._replace(is_pending=is_pending, has_failed=has_failed)
    can_edit = tool in _DELEGATING and given.get("agent_name") not in _READ_ONLY
    if can_edit and not is_pending and label(used, "agentId") not in logged:
        yield here._replace(kind="unseen")
