"""`capture --hook`: every event of every agent. A person waits for it, so it imports little.

`benchmarks/hooks.py` measures it.
"""

import json
import os
from pathlib import Path

from prefpolicy.git.local import AUTO_SETTING, BASE_SETTING, local_settings, private_folder
from prefpolicy.readers.json_fields import label, parsed
from prefpolicy.readers.projects import is_elsewhere
from prefpolicy.runs import schedule

#: As Claude Code and Codex, Gemini CLI and Cursor name them.
_TURN_ENDS = ("Stop", "AfterAgent", "stop")
_PROMPTS = ("UserPromptSubmit", "BeforeAgent", "beforeSubmitPrompt", "")


def handle_event(
    start: Path,
    payload: bytes,
    *,
    project: str | None = None,
    agent: str | None = None,
    only_here: bool = False,
) -> str:
    """Returns what to print for the agent, which is nothing except at a session's start."""
    if os.environ.get("PREFPOLICY_MODEL_CALL"):  # This agent is answering a request of ours.
        return ""
    settings = local_settings(start)
    # A plugin's hook runs in every project, also before `init` and after `uninstall`.
    if only_here and BASE_SETTING not in settings:
        return ""
    record, private = parsed(payload), private_folder(start)
    event = label(record, "hook_event_name")
    if event in _PROMPTS:
        from prefpolicy.runs.capture_prompt import capture_prompt

        capture_prompt(start, private, settings, payload, project, agent, only_here=only_here)
    elif not private or (only_here and is_elsewhere(str(record.get("cwd") or ""), start)):
        pass
    elif event == "SessionStart":
        from prefpolicy.runs.notice import notice_for

        notice = notice_for(start, private, record)
        return notice and json.dumps({"systemMessage": notice})
    elif event in (*_TURN_ENDS, "SessionEnd") and settings.get(AUTO_SETTING) == "true":
        session = label(record, "session_id", "conversation_id")
        transcript = str(record.get("transcript_path") or "")
        trigger = schedule.Trigger(session, transcript, is_last=event == "SessionEnd")
        if schedule.is_due(private, trigger):
            schedule.start_detached(start, trigger)
    return ""
