"""Where each agent keeps its logs. Every system's places are tried, whichever this one is."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from prefpolicy.readers.agents.storage import text_of
from prefpolicy.readers.hermes_home import CHATS

#: The names that `--from` takes, besides `all` and `none`.
AGENTS = (
    "claude",
    "codex",
    "cursor",
    "copilot",
    "gemini",
    "opencode",
    "cline",
    "roo",
    "aider",
    "specstory",
    "hermes",
)
_EDITORS = ("Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf")
_TASK_FILES = ("tasks/*/api_conversation_history.json", "tasks/*/ui_messages.json")
_BACKUP = re.compile(r"/\.(?:claude|codex|copilot|cursor|gemini|cline)/|/projects/(?:\w-)?-")
#: An editor's settings may have comments, so they are no JSON.
_ROO_FOLDER = re.compile(r'(?m)^(?:(?!//).)*"roo-cline\.customStoragePath"\s*:\s*"([^"]+)"')


def find(
    agent: str, checkouts: Sequence[Path] = (), assistant: Path | None = None
) -> dict[Path, list[Path]]:
    """The agent's logs, by the folder that was searched.

    Two agents log into `checkouts`. Given the home of an `assistant`, no other Hermes is searched.
    """
    found = {}
    only = [(assistant, CHATS)] if assistant and agent == "hermes" else None
    for folder, *patterns in only or _places(agent, checkouts):
        files = (file for pattern in patterns for file in Path(folder).glob(str(pattern)))
        found[Path(folder)] = sorted(
            file for file in files if file.is_file() and os.access(file, os.R_OK)
        )
    return found


def is_in_an_agents_folder(file: Path) -> bool:
    """Whether it lies where an agent keeps the logs of every repository, or in a backup of that."""
    if _BACKUP.search(file.absolute().as_posix()):
        return True
    real = file.resolve()
    folders = (Path(folder) for agent in AGENTS for folder, *_ in _places(agent, ()))
    return any(
        real.is_relative_to(each.resolve()) or file.absolute().is_relative_to(each)
        for each in folders
    )


#: `$CLAUDE_CONFIG_DIR`, `$CODEX_HOME`, `$GEMINI_CLI_HOME`, `$HERMES_HOME`: Where that agent keeps
#:   its settings and logs.
def users_folder(agent: str) -> Path:
    """Where Claude Code, Codex, Gemini CLI or Hermes keeps the user's own settings and logs."""
    if agent == "gemini":
        return _folder("GEMINI_CLI_HOME", "") / ".gemini"
    variables = {"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME", "hermes": "HERMES_HOME"}
    return _folder(variables.get(agent, ""), f".{agent}")


#: `$COPILOT_HOME`, `$AIDER_CHAT_HISTORY_FILE`: Where `--from` finds that agent's logs.
#: `$CLINE_DIR`, `$CLINE_DATA_DIR`, `$CLINE_SESSION_DATA_DIR`: Where `--from` finds Cline's logs.
#: `$XDG_DATA_HOME`: Where `--from` finds OpenCode's logs.
def _places(agent: str, checkouts: Sequence[Path]) -> Iterator[tuple[Path | str, ...]]:
    """Folders, each with the patterns of its logs. The usual folder comes first."""
    if agent == "claude":
        yield users_folder(agent), "projects/*/*.jsonl", "history.jsonl"
    elif agent == "codex":
        rollouts = ("sessions/**/*.jsonl*", "archived_sessions/**/*.jsonl*")
        yield users_folder(agent), *rollouts, "history.jsonl"
    elif agent == "cursor":
        ends = ("*.jsonl", "*.txt", "*/*.jsonl", "*/*.txt")
        yield Path.home() / ".cursor", *(f"projects/*/agent-transcripts/{end}" for end in ends)
        yield from ((user, "globalStorage/state.vscdb") for user in _user_folders("Cursor"))
    elif agent == "copilot":
        events = ("session-state/*/events.jsonl", "session-state/*.jsonl")
        yield _folder("COPILOT_HOME", ".copilot"), *events
        chats = ("workspaceStorage/*/chatSessions", "globalStorage/emptyWindowChatSessions")
        for user in _user_folders(*_EDITORS[:3]):
            yield user, *(f"{each}/*.json{end}" for each in chats for end in ("", "l"))
    elif agent == "gemini":
        yield users_folder(agent), "tmp/*/chats/session-*.json*"
    elif agent == "opencode":
        data = _folder("XDG_DATA_HOME", ".local/share") / "opencode"
        yield data, "opencode*.db", "storage/session/*/*.json"
    elif agent == "cline":
        data = _folder("CLINE_DATA_DIR", _folder("CLINE_DIR", ".cline") / "data")
        yield data, *_TASK_FILES
        yield _folder("CLINE_SESSION_DATA_DIR", data / "sessions"), "*/*.messages.json"
        for user in _user_folders(*_EDITORS):
            yield user / "globalStorage/saoudrizwan.claude-dev", *_TASK_FILES
    elif agent == "roo":
        for user in _user_folders(*_EDITORS):
            yield user / "globalStorage/rooveterinaryinc.roo-cline", *_TASK_FILES
            for moved in _ROO_FOLDER.findall(text_of(user / "settings.json")):
                yield moved.replace("\\\\", "\\"), *_TASK_FILES
    elif agent == "aider":
        name = Path(os.environ.get("AIDER_CHAT_HISTORY_FILE") or ".aider.chat.history.md")
        for file in (checkout / name.expanduser() for checkout in checkouts):
            yield file.parent, file.name
    elif agent == "specstory":
        yield from ((checkout / ".specstory", "history/[!.]*.md") for checkout in checkouts)
    elif agent == "hermes":
        yield users_folder(agent), CHATS, f"profiles/*/{CHATS}"


def _folder(variable: str, otherwise: str | Path) -> Path:
    value = os.environ.get(variable)
    return Path(value).expanduser() if value else Path.home() / otherwise


#: `$VSCODE_APPDATA`, `$XDG_CONFIG_HOME`, `$APPDATA`: Where `--from` finds the chats of VS Code and
#:   its forks, such as Cursor.
def _user_folders(*editors: str) -> Iterator[Path]:
    """Where VS Code and its forks keep a user's data, on a desktop or at the far end of SSH."""
    for settings in (
        _folder("VSCODE_APPDATA", _folder("XDG_CONFIG_HOME", ".config")),
        Path.home() / "Library/Application Support",
        _folder("APPDATA", "AppData/Roaming"),
    ):
        yield from (settings / editor / "User" for editor in editors)
    if "Code" in editors:
        yield Path.home() / ".vscode-server/data/User"
