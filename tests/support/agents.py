"""Builders for the records that agents and their platforms export."""

import io
import json

from prefpolicy.readers.names import Names
from prefpolicy.readers.options import ReadOptions
from prefpolicy.readers.source import Source

REFUSAL = "The user doesn't want to proceed with this tool use. The tool use was rejected."
NOTE = "Note: The user's next message may contain a correction or preference."


def write_lines(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def read(reader, records, name="export.jsonl", notices=None):
    """The events that a reader module makes of `records`, which it must recognise."""
    source = as_source(records, name, notices)
    assert reader.recognises(source)
    return list(reader.events(source))


def as_source(records, name, notices=None):
    content, options = "".join(json.dumps(each) + "\n" for each in records).encode(), ReadOptions()
    notify = ([] if notices is None else notices).append
    return Source(name, io.BytesIO(content), len(content), None, options, Names(options), notify)


def prompt(content, **fields):
    return {"type": "user", "message": {"role": "user", "content": content}, **fields}


def refused(feedback, tool="Bash", given=None, **fields):
    """A tool call and its refusal."""
    call = {"type": "tool_use", "id": "toolu_1", "name": tool, "input": given or {"command": "ls"}}
    said = f" To tell you how to proceed, the user said:\n{feedback}" if feedback else ""
    result = {
        "type": "tool_result",
        "tool_use_id": "toolu_1",
        "is_error": True,
        "content": f"{REFUSAL}{said}\n\n{NOTE}",
    }
    return [{"type": "assistant", "message": {"content": [call]}}, prompt([result], **fields)]


def session(day, *records, cwd="/srv/shop"):
    """A Claude Code session on one day of September 2026."""
    return [
        {
            "uuid": f"u{day}-{n}",
            "parentUuid": f"u{day}-{n - 1}" if n else None,
            "sessionId": f"s{day}",
            "timestamp": f"2026-09-{day:02}T08:{n:02}:00.250Z",
            "cwd": cwd,
            **record,
        }
        for n, record in enumerate(records)
    ]


def resumed(records, name):
    return [record | {"sessionId": name} for record in records]


def forked(records, name):
    return [
        record
        | {
            "sessionId": name,
            "uuid": f"{name}-{n}",
            "parentUuid": f"{name}-{n - 1}" if n else None,
            "forkedFrom": {"sessionId": record["sessionId"], "messageUuid": record["uuid"]},
        }
        for n, record in enumerate(records)
    ]


def codex_line(kind, **payload):
    return {"timestamp": "2026-09-01T08:00:00.000Z", "type": kind, "payload": payload}


def rollout(thread, *texts, **meta):
    """A Codex rollout, which holds each prompt twice."""
    lines = [
        codex_line("session_meta", **{"id": thread, "cwd": "/srv/shop", "source": "cli"} | meta)
    ]
    for text in texts:
        content = [{"type": "input_text", "text": text}]
        lines.append(codex_line("response_item", type="message", role="user", content=content))
        lines.append(codex_line("event_msg", type="user_message", message=text))
    return lines


def approval(number, status, arguments, action="send_email", **fields):
    return {
        "id": f"apr_{number}",
        "project_id": "proj_a",
        "status": status,
        "proposed_action": {"tool_id": "tool_1", "action": action, "arguments": arguments},
        "resolved_by": "user_1",
        "agent_id": "agent_1",
        "created_at": "2026-09-01T08:00:00.000Z",
        "updated_at": f"2026-09-01T09:{number:02}:00.000Z",
        **fields,
    }


def recurrence(*numbers):
    chain = [
        {
            "id": f"apr_{number}",
            "status": "rejected",
            "resolution_reason": f"reason {number}",
            "created_at": "2026-09-01T08:00:00.000Z",
        }
        for number in numbers
    ]
    return {"dedup_key": "ab12", "tool_id": "tool_1", "count": len(chain), "chain": chain}


def page(*entries, total=None):
    return {"data": list(entries), "total": total or len(entries), "limit": 100, "offset": 0}


def comment(number, pull, body, login="ann", standing="MEMBER", **fields):
    return {
        "id": number,
        "body": body,
        "user": {"login": login, "type": "User"},
        "author_association": standing,
        "created_at": "2026-09-01T08:00:00Z",
        "pull_request_url": f"https://api.github.com/repos/acme/shop/pulls/{pull}",
        "html_url": f"https://github.com/acme/shop/pull/{pull}#discussion_r{number}",
        **fields,
    }
