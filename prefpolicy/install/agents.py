"""Put the hooks and the skill in an agent's own settings, and take them out again."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import resources
from pathlib import Path
from typing import NamedTuple

from prefpolicy.errors import PolicyError
from prefpolicy.git.location import Repository, is_tracked
from prefpolicy.install import approvals, hook_settings
from prefpolicy.outputs.excludes import hide, unhide
from prefpolicy.outputs.files import (
    TextFile,
    cause,
    read_text_file,
    refuse_escaping_links,
    write_atomically,
)
from prefpolicy.outputs.formats.base import FormatError
from prefpolicy.outputs.loading import TITLES
from prefpolicy.readers.agents.places import users_folder
from prefpolicy.readers.json_fields import fingerprint
from prefpolicy.runs.enforced import SWITCH_FILE
from prefpolicy.runs.notes import AGENTS_FILE, read_list_note, write_note

SKILL = "skills/prefpolicy/SKILL.md"
_HOOK = "capture --hook"
#: A repository's own hook checks the session's folder, since a window can hold several projects.
_OWN_HOOK = f"{_HOOK} --only-here"
#: Exit status 2 blocks a prompt, and in Gemini CLI so does a missing program.
_NEVER_FAILS = "2>/dev/null || true"
#: The file of each agent's hooks, in a checkout and in the user's own folder.
_SETTINGS = {
    "claude": ("settings.local.json", "settings.json"),
    "codex": ("hooks.json", "hooks.json"),
    "cursor": ("hooks.json", "hooks.json"),
    "gemini": ("settings.json", "settings.json"),
}


class AgentSetup(NamedTuple):
    """The files that `init` writes for one agent. Paths are absolute."""

    agent: str
    skill: str
    skill_text: str
    #: The file of its hooks, and the command there. Both are empty if it has no hooks.
    settings: str
    command: str
    everywhere: bool = False
    #: If the settings file existed: the text that was replaced, and what replaced it.
    replaced: str = ""
    added: str = ""
    #: The file that makes the agent ask before `accept` and the like, if its settings cannot.
    guard: str = ""
    guard_text: str = ""


def setup_for(agent: str, top: Path, *, everywhere: bool, has_gemini: bool) -> AgentSetup:
    """The agent's files: in the checkout or, with `everywhere`, in the user's own folders."""
    own_folder = users_folder(agent).absolute()
    folder = own_folder if everywhere else top.resolve() / f".{agent}"
    program = own_program()
    command = f"{program} -C {shlex.quote(top.as_posix())}"
    text = skill_text(command, f" --from {agent}{' --everywhere' * everywhere}")
    settings, hook = (
        folder / _SETTINGS[agent][everywhere],
        hook_command(command, everywhere=everywhere),
    )
    if not everywhere and is_tracked(settings) and _missing_events(agent, settings):
        settings = own_folder / _SETTINGS[agent][True]
    skills = folder
    # Gemini CLI reads .agents too, and would warn of a second skill with this name.
    if agent == "codex" and not has_gemini:
        skills = (Path.home() if everywhere else top.resolve()) / ".agents"
    setup = AgentSetup(agent, str(skills / SKILL), text, str(settings), hook, everywhere)
    name = f"prefpolicy-{fingerprint(str(top))[:8]}"  # Clones may share the user's folders.
    if agent == "codex":
        guard = folder / f"rules/{name}.rules"
        text = approvals.codex_rules(program, top.as_posix())
    elif agent == "gemini":  # It reads no project's policies.
        guard = own_folder / f"policies/{name}.toml"
        text = approvals.gemini_policy(program, top.as_posix())
    else:
        return setup
    return setup._replace(guard=str(guard), guard_text=text)


def own_program() -> str:
    """An agent's PATH is seldom that of the shell in which prefpolicy was installed."""
    script = shutil.which("prefpolicy", path=Path(sys.executable).parent)
    words = [script] if script else [sys.executable, "-P", "-m", "prefpolicy"]
    return shlex.join(word.replace(os.sep, "/") for word in words)


def skill_text(command: str, source: str) -> str:
    return template("SKILL.md").replace("%FROM%", source).replace("%COMMAND%", command)


def template(name: str) -> str:
    return resources.files(__package__).joinpath("templates", name).read_text("utf-8")


def hook_command(command: str, *, everywhere: bool = False) -> str:
    return f"{command} {_HOOK if everywhere else _OWN_HOOK} {_NEVER_FAILS}"


def installed(repository: Repository) -> list[AgentSetup]:
    path = _record(repository)
    with _errors_about(path):
        saved = [AgentSetup(**each) for each in read_list_note(path)]
    return [_with_paths(each, repository.common.parent.joinpath) for each in saved]


def hooked_here(repository: Repository) -> list[AgentSetup]:
    """The installed agents whose hooks run in this checkout. Another worktree has its own."""
    places = (Path.home(), repository.top.resolve())
    return [each for each in installed(repository) if each.settings and _root_of(each) in places]


def install_agent(repository: Repository, setup: AgentSetup) -> list[str]:
    """Returns messages for the user. Tracked files are not changed, as hooks hold local paths."""
    messages, others, title = [], [], TITLES.get(setup.agent, "Hermes")
    for each in installed(repository):
        if each._replace(replaced="", added="") == setup:
            setup = each
        elif each.agent == setup.agent and each.everywhere != setup.everywhere:
            _remove(repository, each)
            messages.append(f"Took the earlier hook out of {each.settings}.")
        elif each.agent == setup.agent and (
            _root_of(each) == _root_of(setup)
            or each.agent == "hermes"  # A clone has one assistant.
        ):
            _remove(repository, each)
        elif Path(each.skill).exists():
            others.append(each)
    settings, content = Path(setup.settings), b""
    if setup.settings and not is_tracked(settings):
        with _editing(settings) as saved:
            text = hook_settings.with_hooks(saved.text, setup.agent, setup.command)
            if text != saved.text:
                content = saved.encode(text)
                replaced, added = hook_settings.difference(saved.text, text)
                setup = setup._replace(replaced=replaced, added=added if settings.exists() else "")
        where = f"{title}'s hooks are in {_shown(repository, settings)}"
        if not setup.everywhere and not settings.is_relative_to(repository.top.resolve()):
            where += ", for this repository alone, as its own settings file is tracked"
        messages.append(f"{where}.")
        if setup.agent == "codex" and content:
            messages.append("Codex will ask you to trust them. Until you do, it skips them.")
    elif setup.settings and _missing_events(setup.agent, settings):
        hooks = json.dumps(hook_settings.hooks_for(setup.agent, setup.command))
        messages.append(
            f"{settings} is tracked, so it was not touched. Add to its `hooks`: {hooks}"
        )
    hide(repository, [path for path in _files(setup) if not path.exists()])
    # The record comes first, so that `uninstall` knows of whatever a killed run has written.
    _save(repository, [*others, setup])
    if content:
        write_atomically(settings, content)
    for path, text in _whole_files(setup).items():
        if not _is_ours(path, text):
            messages.append(f"Kept your {path} as it is. Delete it to have it renewed.")
            continue
        with _errors_about(path):
            refuse_escaping_links(path)
            write_atomically(path, text.encode())
        shown = _shown(repository, path)
        messages.append(
            f"{title}'s skill is {shown}."
            if path == Path(setup.skill)
            else f"{shown} makes it ask you before it changes a rule."
        )
    return messages


def remove_agents(repository: Repository) -> list[str]:
    """Returns messages for the user."""
    messages = []
    for setup in installed(repository):
        _remove(repository, setup)
        messages.append(f"Took prefpolicy out of {setup.agent}.")
        left = filter(Path.exists, _whole_files(setup))
        messages += [f"Left {path}, which you have edited." for path in left]
        if setup.settings and _hooked_events(setup.agent, Path(setup.settings)):
            messages.append(f"Left a prompt hook in {setup.settings}. Take it out by hand.")
    _record(repository).unlink(missing_ok=True)
    _record(repository).with_name(SWITCH_FILE).unlink(missing_ok=True)  # For a plugin's hook.
    return messages


def _remove(repository: Repository, setup: AgentSetup) -> None:
    skill, settings = Path(setup.skill), Path(setup.settings)
    if setup.settings and settings.exists() and not is_tracked(settings):
        with _editing(settings) as saved:
            text = hook_settings.without_hooks(
                saved.text, setup.agent, setup.command, setup.replaced, setup.added
            )
            if not setup.added and hook_settings.is_blank(text) and not settings.is_symlink():
                settings.unlink()
            elif text != saved.text:
                write_atomically(settings, saved.encode(text))
    for path, text in _whole_files(setup).items():
        if _is_ours(path, text):
            path.unlink(missing_ok=True)
    guards = Path(setup.guard).parents[:2] if setup.guard else ()
    for folder in [*guards, *skill.parents[:3], *([settings.parent] if setup.settings else [])]:
        with suppress(OSError):  # It holds something else.
            folder.rmdir()
    # Unhide the settings only if `init` made them. Claude Code's local settings stay hidden.
    settings_stay = setup.added or (setup.agent == "claude" and settings.exists())
    unhide(repository, _whole_files(setup) if settings_stay else _files(setup))


def agent_problems(repository: Repository) -> Iterator[tuple[str, str]]:
    """Each problem with an agent's hooks or skill, and its fix."""
    for setup in installed(repository):
        fix = f"Run `prefpolicy init --agent {setup.agent}{' --everywhere' * setup.everywhere}`."
        for path in _whole_files(setup):
            if not path.is_file():
                yield f"{path} is gone.", fix
        if missing := setup.settings and _missing_events(setup.agent, Path(setup.settings)):
            yield f"{setup.settings} has no hook of prefpolicy's for {', '.join(missing)}.", fix
        for word in shlex.split(setup.command):
            if Path(word).is_absolute() and not Path(word).exists():
                yield f"The hook names {word}, which is gone.", fix


def _record(repository: Repository) -> Path:
    return repository.common / "prefpolicy" / AGENTS_FILE


def _save(repository: Repository, setups: list[AgentSetup]) -> None:
    """Paths in the checkout are kept relative, so that they follow a move or a copy of it."""
    top = repository.common.parent

    def shortened(name: str) -> Path:
        return Path(name).relative_to(top) if Path(name).is_relative_to(top) else Path(name)

    write_note(_record(repository), [_with_paths(each, shortened)._asdict() for each in setups])


def _with_paths(setup: AgentSetup, change: Callable[[str], Path]) -> AgentSetup:
    skill, settings, guard = (
        name and str(change(name)) for name in (setup.skill, setup.settings, setup.guard)
    )
    return setup._replace(skill=skill, settings=settings, guard=guard)


def _root_of(setup: AgentSetup) -> Path:
    """The folder that holds the set-up: the checkout, the user's home or an assistant's home."""
    if setup.everywhere:
        return Path.home()
    return Path(setup.skill).parents[3 if setup.settings else 2]


def _whole_files(setup: AgentSetup) -> dict[Path, str]:
    """The files that hold nothing but our text."""
    texts = {setup.skill: setup.skill_text, setup.guard: setup.guard_text}
    return {Path(name): text for name, text in texts.items() if name}


def _files(setup: AgentSetup) -> list[Path]:
    return [Path(name) for name in (setup.skill, setup.settings, setup.guard) if name]


def _is_ours(path: Path, text: str) -> bool:
    return not path.exists() or path.read_bytes() == text.encode()


def _hooked_events(agent: str, settings: Path) -> list[str]:
    """The events that run prefpolicy, through our hook or one that a person wrote."""
    with _errors_about(settings):
        text = read_text_file(settings).text if settings.exists() else ""
        events = hook_settings.EVENTS[agent]
        listed = {
            each: json.dumps(hook_settings.entries_in(text, "hooks", each)) for each in events
        }
    return [
        event for event, entries in listed.items() if "prefpolicy" in entries and _HOOK in entries
    ]


def _missing_events(agent: str, settings: Path) -> list[str]:
    hooked = _hooked_events(agent, settings)
    return [event for event in hook_settings.EVENTS[agent] if event not in hooked]


def _shown(repository: Repository, path: Path) -> Path:
    top = repository.top.resolve()
    return path.relative_to(top) if path.is_relative_to(top) else path


@contextmanager
def _editing(path: Path) -> Iterator[TextFile]:
    with _errors_about(path):
        refuse_escaping_links(path)
        yield read_text_file(path) if path.exists() else TextFile()


@contextmanager
def _errors_about(path: Path) -> Iterator[None]:
    try:
        yield
    except (PolicyError, FormatError, ValueError, TypeError) as error:
        raise PolicyError(
            f"{path} was not changed: {cause(error)}. Mend it, and run this again."
        ) from None
