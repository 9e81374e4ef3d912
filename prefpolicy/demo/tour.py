"""The demo's two stories. Every step that is shown is a command that a user could type."""

import json
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path

from prefpolicy.demo.shell import Shell
from prefpolicy.errors import InputError
from prefpolicy.proposals.plan.proposal import PREFIX

#: What the person asked, what the agent said, and the correction.
_CONVERSATIONS = (
    ("Add a date picker to the checkout.", "I ran npm install for it.", "No, use pnpm, not npm."),
    ("The build fails. Can you look?", "npm run build passes now.", "Use pnpm instead of npm."),
    ("Upgrade the router.", "Done, with npm update.", "Again: use pnpm, not npm!"),
)
_EXPORTS = ("audit.csv", "later.csv")


def tour(folder: Path, heading: Callable[[str], None], echo: Callable[[str], None]) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not an empty folder. Name a new one, or none.")
    _coding_agent(Shell(folder.absolute() / "shop", heading, echo))
    _inbox(Shell(folder, heading, echo))


def _coding_agent(shell: Shell) -> None:
    (shell.folder / "CLAUDE.md").write_text("# Shop\n\nAn online shop.\n", encoding="utf-8")
    shell.call("git", "add", "CLAUDE.md")
    shell.call("git", "commit", "--quiet", "--message", "Describe the project")
    logs = shell.folder / ".git/demo-logs"
    shell.env["CLAUDE_CONFIG_DIR"] = str(logs)

    shell.heading("A coding agent. In three conversations, you told it the same thing.")
    for day, turns in enumerate(_CONVERSATIONS, 10):
        _write_log(logs / f"projects/shop/{day}.jsonl", shell.folder, day, turns)
        shell.echo(f"\n  agent: {turns[1]}\n  you:   {turns[2]}")

    shell.heading("One command sets up and reads them. The demo sends nothing, so it has no model.")
    shell.show("prefpolicy", "init", "--yes", "--from", "claude", "--llm", "none")

    shell.heading("When the agent next starts, it shows you this line.")
    start = json.dumps({"hook_event_name": "SessionStart"})
    notice = json.loads(shell.call("prefpolicy", "capture", "--hook", stdin=start))
    shell.echo(f"\n  {notice['systemMessage']}")

    shell.heading("You decide. The rule is one commit, with its line in the agent's file.")
    shell.show("prefpolicy", "review", "--list")
    shell.show("prefpolicy", "accept", shell.proposal("pnpm") or "")
    shell.show("git", "show", "--format=%s", "--unified=1", "--", "CLAUDE.md")

    shell.heading("git revert takes it back.")
    shell.show("git", "revert", "--no-edit", "HEAD")


def _write_log(path: Path, project: Path, day: int, turns: tuple[str, ...]) -> None:
    """A transcript as Claude Code keeps it."""
    records = (
        {
            "type": "assistant" if minute % 2 else "user",
            "sessionId": f"august-{day}",
            "cwd": str(project),
            "timestamp": f"2026-08-{day}T09:0{minute}:00Z",
            "message": {"content": text},
        }
        for minute, text in enumerate(turns)
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{json.dumps(each)}\n" for each in records), encoding="utf-8")


def _inbox(shell: Shell) -> None:
    for name in _EXPORTS:
        (shell.folder / name).write_bytes((files("prefpolicy.demo") / name).read_bytes())

    shell.heading("An inbox assistant. Its corrections come in an export.")
    shell.show("prefpolicy", "init", "--no-workflows")
    shell.show("prefpolicy", "propose", "audit.csv")

    shell.heading("A person decides, by command or by plain git.")
    shell.show("prefpolicy", "accept", "ignore-ci")
    shell.show("prefpolicy", "accept", "high-billing")
    if pnpm := shell.proposal("pnpm"):
        shell.show("prefpolicy", "show", pnpm)
        shell.show("git", "merge", "--quiet", "--no-edit", PREFIX + pnpm)
    shell.show("prefpolicy", "dismiss", "ignore-social", "--reason", "I want these in autumn")

    shell.heading("The assistant reads the merged rules, and nothing else.")
    shell.print("policy/preferences.md")

    shell.heading("Six weeks later: did the rules change anything?")
    shell.show("prefpolicy", "report", "later.csv", "--html", "report.html")
