"""Put the prompt hook and the skill in an agent's own settings, and take them out again."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

from prefpolicy.errors import PolicyError
from prefpolicy.git.commands import Git
from prefpolicy.git.location import Repository
from prefpolicy.install.excludes import hide, unhide
from prefpolicy.outputs.files import (
    Saved,
    cause,
    read_saved,
    refuse_escaping_links,
    write_atomically,
)
from prefpolicy.outputs.formats import jsonedit
from prefpolicy.outputs.formats.base import FormatError

_SKILL = "skills/prefpolicy/SKILL.md"
_CURSOR_VERSION = {"version": 1}


class Setup(NamedTuple):
    """What one agent is given. Paths are absolute."""

    agent: str
    skill: str
    skill_text: str
    #: The file of its hooks, and the command there. Both are empty if it has no prompt hook.
    settings: str
    command: str

    @property
    def event(self) -> str:
        return "beforeSubmitPrompt" if self.agent == "cursor" else "UserPromptSubmit"

    @property
    def entry(self) -> dict[str, Any]:
        if self.agent == "cursor":
            return {"command": self.command}
        return {"hooks": [{"type": "command", "command": self.command, "timeout": 10}]}


def setup_for(agent: str, top: Path, *, everywhere: bool, hermes_home: Path | None) -> Setup:
    """In the checkout or, with `everywhere`, in the user's own folders."""
    root = Path.home() if everywhere else top.resolve()
    variable = {"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME"}.get(agent, "")
    folder = Path((everywhere and os.environ.get(variable)) or root / f".{agent}").absolute()
    skills, settings, source = folder, str(folder / "hooks.json"), f" --from {agent}"
    if agent == "claude":
        settings = str(folder / ("settings.json" if everywhere else "settings.local.json"))
    elif agent == "codex":
        skills = root / ".agents"
    elif agent == "hermes":
        skills, settings, source = hermes_home or folder, "", ""
    # An agent's PATH is seldom that of the shell in which prefpolicy was installed.
    script = shutil.which("prefpolicy", path=Path(sys.executable).parent)
    words = [script] if script else [sys.executable, "-P", "-m", "prefpolicy"]
    command = shlex.join(word.replace(os.sep, "/") for word in [*words, "-C", str(top)])
    text = resources.files(__package__).joinpath("templates", "SKILL.md").read_text("utf-8")
    text = text.replace("%FROM%", source + (" --everywhere" if source and everywhere else ""))
    hook = settings and f"{command} capture --hook"
    return Setup(agent, str(skills / _SKILL), text.replace("%COMMAND%", command), settings, hook)


def installed(repository: Repository) -> list[Setup]:
    path = _record(repository)
    with _naming(path):
        saved = [Setup(**each) for each in json.loads(path.read_bytes())] if path.exists() else []
    return [_with_paths(each, repository.common.parent.joinpath) for each in saved]


def install_agent(repository: Repository, setup: Setup) -> list[str]:
    """Returns what there is to tell. A tracked file is left: ours hold this machine's paths."""
    told, known = [], installed(repository)
    earlier = [each for each in known if each.agent == setup.agent]
    skill = Path(setup.skill)
    hide(repository, [path for path in _files(setup) if not path.exists()])
    if setup.settings and not _is_tracked(Path(setup.settings)):
        _set_hook(setup, add=True, remove=earlier)
        told.append(f"The prompt hook for {setup.agent} is in {setup.settings}.")
        if setup.agent == "codex":
            told.append("Codex runs it once you trust the project, and the hook under /hooks.")
    elif setup.settings and not _has_hook(setup):
        shared = json.dumps(setup._replace(command="prefpolicy capture --hook").entry)
        told.append(
            f"{setup.settings} is tracked, so it was not touched. "
            f"Add this to its list hooks.{setup.event}: {shared}"
        )
    if _is_ours(skill, [setup, *earlier]):
        with _naming(skill):
            refuse_escaping_links(skill)
            write_atomically(skill, setup.skill_text.encode())
        told.append(f"The skill for {setup.agent} is {skill}.")
    else:
        told.append(f"Kept your {skill} as it is. Delete it to have it renewed.")
    others = [each for each in known if each.skill != setup.skill and Path(each.skill).exists()]
    _save(repository, [*others, setup])
    return told


def remove_agents(repository: Repository) -> list[str]:
    """Returns what there is to tell."""
    told = []
    for setup in installed(repository):
        skill, settings = Path(setup.skill), Path(setup.settings)
        if setup.settings and settings.exists() and not _is_tracked(settings):
            _set_hook(setup, add=False, remove=[setup])
        if _is_ours(skill, [setup]):
            skill.unlink(missing_ok=True)
        else:
            told.append(f"Left {skill}, which you have edited.")
        for folder in [*skill.parents[:3], *([settings.parent] if setup.settings else [])]:
            with suppress(OSError):  # It holds something else.
                folder.rmdir()
        # Claude Code's local settings are never meant for git, whatever else they hold.
        stays_hidden = setup.agent == "claude" and settings.exists()
        unhide(repository, [skill] if stays_hidden else _files(setup))
        told.append(f"Took prefpolicy out of {setup.agent}.")
    _record(repository).unlink(missing_ok=True)
    return told


def agent_problems(repository: Repository) -> Iterator[tuple[str, str]]:
    """Each with its fix."""
    for setup in installed(repository):
        flags = f"--agent {setup.agent}{' --everywhere' * ('--everywhere' in setup.skill_text)}"
        fix = f"Run `prefpolicy init {flags}`."
        if not Path(setup.skill).is_file():
            yield f"The skill {setup.skill} is gone.", fix
        if setup.settings and not _has_hook(setup):
            yield f"{setup.settings} has no prompt hook of prefpolicy's.", fix
        for word in shlex.split(setup.command):
            if Path(word).is_absolute() and not Path(word).exists():
                yield f"The prompt hook names {word}, which is gone.", fix


def _record(repository: Repository) -> Path:
    return repository.common / "prefpolicy" / "agents.json"


def _save(repository: Repository, setups: list[Setup]) -> None:
    """Paths in the checkout are kept relative, so that they follow a move or a copy of it."""
    top = repository.common.parent

    def shortened(name: str) -> Path:
        return Path(name).relative_to(top) if Path(name).is_relative_to(top) else Path(name)

    record = json.dumps([_with_paths(each, shortened)._asdict() for each in setups], indent=1)
    write_atomically(_record(repository), record.encode(), 0o600)


def _with_paths(setup: Setup, change: Callable[[str], Path]) -> Setup:
    settings = setup.settings and str(change(setup.settings))
    return setup._replace(skill=str(change(setup.skill)), settings=settings)


def _files(setup: Setup) -> list[Path]:
    return [Path(name) for name in (setup.skill, setup.settings) if name]


def _is_ours(skill: Path, setups: list[Setup]) -> bool:
    return not skill.exists() or any(skill.read_bytes() == s.skill_text.encode() for s in setups)


def _is_tracked(path: Path) -> bool:
    """By this repository, or by one of dotfiles."""
    path = path.resolve()
    return path.exists() and bool(Git(path.parent).text("ls-files", "--", path.name, ok=(0, 128)))


def _has_hook(setup: Setup) -> bool:
    """A hook that a person wrote counts too."""
    path = Path(setup.settings)
    with _naming(path):
        entries = json.dumps(_entries(_read(path).text, setup.event))
    return "prefpolicy" in entries and "capture --hook" in entries


def _read(path: Path) -> Saved:
    saved = read_saved(path) if path.exists() else Saved()
    return saved if saved.text.strip() else saved._replace(text="{}\n")


def _entries(text: str, event: str) -> list[Any]:
    hooks = jsonedit.load_object(text).get("hooks", {})
    entries = hooks.get(event, []) if isinstance(hooks, dict) else None
    if not isinstance(entries, list):
        raise FormatError(f"`hooks` must be an object, and `{event}` in it a list")
    return entries


def _set_hook(setup: Setup, *, add: bool, remove: list[Setup]) -> None:
    """Change our own entry of the event's list. The rest of the file keeps its bytes."""
    path = Path(setup.settings)
    with _naming(path):
        refuse_escaping_links(path)
        saved = _read(path)
        old = _entries(saved.text, setup.event)
        stale = {each.command for each in remove} - ({setup.command} if add else set())
        new = [each for each in (_without(entry, stale) for entry in old) if each is not None]
        if add and json.dumps(setup.command) not in json.dumps(new):
            new.append(setup.entry)
        if new == old:
            return
        text = _with_entries(saved.text, setup, new)
        if jsonedit.load_object(text) in ({}, _CURSOR_VERSION) and not path.is_symlink():
            path.unlink()
        else:
            write_atomically(path, saved.encode(text))


def _without(entry: Any, commands: set[str]) -> Any:
    """None if nothing is left of it. A person may have put a hook of their own in our entry."""
    if not isinstance(entry, dict):
        return entry
    if inner := entry.get("hooks"):
        left = [hook for hook in inner if _without(hook, commands) is not None]
        return entry | {"hooks": left} if left else None
    return None if entry.get("command") in commands else entry


def _with_entries(text: str, setup: Setup, entries: list[Any]) -> str:
    document = jsonedit.load_object(text)
    if not entries and len(document["hooks"]) == 1:
        return jsonedit.remove_member(text, [], "hooks")
    if not entries:
        return jsonedit.remove_member(text, ["hooks"], setup.event)
    if setup.agent == "cursor" and "version" not in document:
        text = jsonedit.set_member(text, [], "version", _CURSOR_VERSION["version"])
    if "hooks" not in document:
        return jsonedit.set_member(text, [], "hooks", {setup.event: entries})
    return jsonedit.set_member(text, ["hooks"], setup.event, entries)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except (PolicyError, FormatError, ValueError, TypeError) as error:
        raise PolicyError(
            f"{path} was not changed: {cause(error)}. Mend it, and run this again."
        ) from None
