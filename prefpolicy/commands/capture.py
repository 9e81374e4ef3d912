"""A person waits for `capture --hook` at every prompt, so each event imports only what it needs.

`benchmarks/hooks.py` measures it.
"""

import json
import os
import sys
from pathlib import Path

import click

from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.options import json_option, project_option
from prefpolicy.cli.terminal import echo, echo_json, hint, notify
from prefpolicy.git.local import AUTO_SETTING, BASE_SETTING, local_settings, private_folder
from prefpolicy.readers.json_fields import label, parsed
from prefpolicy.readers.projects import is_elsewhere
from prefpolicy.runs import schedule

#: The events' names in Claude Code and Codex, in Gemini CLI, and in Cursor.
_TURN_ENDS = ("Stop", "AfterAgent", "stop")
_PROMPTS = ("UserPromptSubmit", "BeforeAgent", "beforeSubmitPrompt", "")

_EXAMPLES = """\b
Examples:
  prefpolicy capture "Use pnpm, not npm" --project shop
  echo "Keep replies short" | prefpolicy capture --agent helpdesk --run thread-41
  prefpolicy capture --hook        as an agent's hook; `init` installs it
"""


@click.command("capture", epilog=_EXAMPLES)
@click.argument("text", required=False)
@click.option(
    "--hook",
    is_flag=True,
    help="Take an agent's event, as JSON on stdin. Never blocks a prompt or a tool.",
)
@click.option(
    "--only-here",
    is_flag=True,
    help="With --hook, act only if `init` has run here, and only on this repository's sessions.",
)
@project_option("The project that the correction was made in.")
@click.option("--agent", metavar="NAME", help="The agent that was corrected.")
@click.option("--run", metavar="ID", help="The conversation. All that is said in one counts once.")
@json_option
@pass_app
def command(
    app: App,
    text: str | None,
    hook: bool,
    only_here: bool,
    project: str | None,
    agent: str | None,
    run: str | None,
    as_json: bool,
) -> None:
    """Record one correction, from a chat or an agent's hook.

    TEXT is the person's own words; without it they are read from stdin. A correction that is
    made three times, in any wording, becomes a proposal at the next `propose`.
    """
    if hook:
        try:
            _handle_event(app.directory, sys.stdin.buffer.read(), project, agent, only_here)
        except Exception as error:  # A hook that fails could block the person's prompt.
            notify(f"prefpolicy recorded nothing: {error}")
        return
    from prefpolicy.policy.yamlio import decode
    from prefpolicy.runs.capture import capture

    if text is None and sys.stdin.isatty():
        raise click.UsageError('Give the correction, as in: prefpolicy capture "Use pnpm, not npm"')
    if text is None or text == "-":
        text = decode(sys.stdin.buffer.read())
    new = capture(app.workspace(), text, project=project, agent=agent, run=run)
    if as_json:
        echo_json({"recorded": new})
        return
    echo("Recorded." if new else "Already recorded for this run.")
    hint("`prefpolicy scan` shows what recurs.")


def _handle_event(
    start: Path, payload: bytes, project: str | None, agent: str | None, only_here: bool
) -> None:
    """Prints no plain text to stdout, because the agent's model would read it."""
    if os.environ.get("PREFPOLICY_MODEL_CALL"):  # This agent is answering a request of ours.
        return
    settings = local_settings(start)
    # A plugin's hook runs in every project, also before `init` and after `uninstall`.
    if only_here and BASE_SETTING not in settings:
        return
    record, private = parsed(payload), private_folder(start)
    event = label(record, "hook_event_name")
    if event in _PROMPTS:
        from prefpolicy.runs.capture_prompt import capture_prompt

        capture_prompt(start, private, settings, payload, project, agent, only_here=only_here)
    elif not private or (only_here and is_elsewhere(str(record.get("cwd") or ""), start)):
        pass
    elif event == "SessionStart":
        from prefpolicy.runs.notice import notice_for

        if notice := notice_for(start, private, record):
            echo(json.dumps({"systemMessage": notice}))
    elif event in (*_TURN_ENDS, "SessionEnd") and settings.get(AUTO_SETTING) == "true":
        session = label(record, "session_id", "conversation_id")
        transcript = str(record.get("transcript_path") or "")
        trigger = schedule.Trigger(session, transcript, is_last=event == "SessionEnd")
        if schedule.is_due(private, trigger):
            schedule.start_detached(start, trigger)
