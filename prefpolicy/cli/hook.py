"""`capture --hook`. A person waits for it, so each event imports only what it needs.

`benchmarks/hooks.py` measures it.
"""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path

from prefpolicy.readers.json_fields import Record, label, parsed
from prefpolicy.text.safe import printable

#: The events' names in Claude Code and Codex, in Gemini CLI, and in Cursor.
_TOOL_CALLS = ("PreToolUse", "BeforeTool")
_TURN_ENDS = ("Stop", "AfterAgent", "stop")
_PROMPTS = ("UserPromptSubmit", "BeforeAgent", "beforeSubmitPrompt", "")


def take_event(
    start: Path, project: str | None = None, agent: str | None = None, *, only_here: bool
) -> None:
    """Prints no plain text to stdout, because the agent's model would read it."""
    try:
        payload = sys.stdin.buffer.read()
        # With this variable, the agent is answering a request of ours.
        if not os.environ.get("PREFPOLICY_MODEL_CALL") and (
            answer := _answer(start, payload, project, agent, only_here)
        ):
            print(json.dumps(answer))
    except Exception as error:  # A hook that fails could block the person's prompt.
        print(printable(f"prefpolicy recorded nothing: {error}"), file=sys.stderr)


def _answer(
    start: Path, payload: bytes, project: str | None, agent: str | None, only_here: bool
) -> Record | None:
    record = parsed(payload)
    event = label(record, "hook_event_name")
    if event in _TOOL_CALLS:
        from prefpolicy.runs.enforced import answer_to

        return answer_to(start, record)
    from prefpolicy.git.local import BASE_SETTING, local_settings, private_folder
    from prefpolicy.readers.projects import is_elsewhere

    settings = local_settings(start)
    # A plugin's hook runs in every project, also before `init` and after `uninstall`.
    if only_here and BASE_SETTING not in settings:
        return None
    private = private_folder(start)
    if event in _PROMPTS:
        from prefpolicy.runs.capture_prompt import capture_prompt

        capture_prompt(start, private, settings, payload, project, agent, only_here=only_here)
    elif not private or (only_here and is_elsewhere(str(record.get("cwd") or ""), start)):
        pass
    elif event == "SessionStart":
        return _at_start(start, private, record)
    elif event in (*_TURN_ENDS, "SessionEnd"):
        return _at_end(start, private, record, settings)
    return None


def _at_start(start: Path, private: Path, record: Record) -> Record | None:
    from prefpolicy.runs.enforced import renew
    from prefpolicy.runs.faults import noting_faults
    from prefpolicy.runs.notice import notice_for

    with noting_faults(private):
        renew(start, private)
    _serve_new_checkout(start, private)
    notice = notice_for(start, private, record)
    return {"systemMessage": notice} if notice else None


def _serve_new_checkout(start: Path, private: Path) -> None:
    """Bring the personal rules to a checkout that has moved, or to a new worktree."""
    from prefpolicy.readers.checkouts import top_of
    from prefpolicy.runs.clones import SERVED_FILE, live_checkouts, served_at

    top = top_of(start.absolute()) if (private / SERVED_FILE).exists() else None
    if top and served_at(top).checkouts != live_checkouts(top):
        from prefpolicy.errors import PolicyError
        from prefpolicy.git.workspace import Workspace
        from prefpolicy.install.personal import deliver
        from prefpolicy.runs.personal import read_personal

        with suppress(PolicyError, OSError):  # `doctor` reports it.
            if personal := read_personal(workspace := Workspace.find(start)):
                deliver(workspace, personal, None)


def _at_end(start: Path, private: Path, record: Record, settings: Record) -> Record | None:
    from prefpolicy.git.local import AUTO_SETTING
    from prefpolicy.runs import schedule
    from prefpolicy.runs.enforced import answer_to

    event = record["hook_event_name"]
    if event in ("Stop", "AfterAgent") and (reminder := answer_to(start, record)):
        return reminder  # The turn goes on.
    if settings.get(AUTO_SETTING) == "true":
        session = label(record, "session_id", "conversation_id")
        transcript = str(record.get("transcript_path") or "")
        trigger = schedule.Trigger(session, transcript, is_last=event == "SessionEnd")
        if schedule.is_due(private, trigger):
            schedule.start_detached(start, trigger)
    return None
