"""Make the personal policy, and have it deliver to a clone or stop doing so."""

import shlex
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from prefpolicy.errors import PolicyError
from prefpolicy.git.commands import Git
from prefpolicy.git.local import BASE_SETTING, PROJECTS_FILE
from prefpolicy.git.location import Repository
from prefpolicy.git.personal import MINE_SETTING, default_folder, named_folder
from prefpolicy.git.workspace import Workspace
from prefpolicy.install.first_commit import commit_policy
from prefpolicy.install.hooks import install_hooks
from prefpolicy.install.outputs import agents_served
from prefpolicy.outputs.refresh import FAILED_STATES, OutputStatus
from prefpolicy.readers.checkouts import common_folder
from prefpolicy.runs.clones import (
    CLONES_FILE,
    SERVED_FILE,
    Served,
    live_checkouts,
    served_at,
    served_by,
)
from prefpolicy.runs.notes import read_note, write_note
from prefpolicy.runs.personal import COPY_FILE, Personal, project_names, read_personal
from prefpolicy.runs.waiting import COUNT_FILE
from prefpolicy.sync import local
from prefpolicy.sync.personal.places import SERVABLE


def personal_for_writing(workspace: Workspace) -> Personal:
    """The personal policy, which is made if the user has none."""
    folder = default_folder()
    is_made = (folder / ".git/prefpolicy").is_dir() or (folder / "policy").is_dir()
    if not named_folder(workspace.git) and not is_made:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        git = Git(folder)
        git.call("init", "--quiet", "--initial-branch", "main")
        _lend_identity(workspace.git, git)
        if git.setting("core.hooksPath"):  # Leave alone the hooks that all repositories share.
            git.save_setting("core.hooksPath", ".git/hooks")
        made, _ = commit_policy(folder, workspace.notify, workflows=False, source=None)
        install_hooks(made.repository, workspace.notify)
        workspace.notify(
            f"Made your personal policy in {folder}. To use one that you have already, run "
            f"`git config --global {MINE_SETTING} DIR`."
        )
    personal = read_personal(workspace)
    if not personal:
        raise PolicyError("This is your personal policy. Accept the proposal without --mine.")
    _lend_identity(workspace.git, personal.workspace.git)
    return personal


def _lend_identity(project: Git, mine: Git) -> None:
    """Some people tell git who they are in each project alone."""
    for name in ("user.name", "user.email"):
        if not mine.setting(name):
            mine.save_setting(name, project.setting(name))


def serve(policy: Workspace, top: Path, project: str, agents: Collection[str]) -> Served:
    """Have `policy` deliver to the clone at `top`, also for the agents of the project's others."""
    own = str(policy.repository.top)
    with policy.lock():
        clones = served_by(policy.repository.top, policy.private)
        notes = (served_at(top), *clones.values())
        wanted = {*agents, *(one for e in notes if e[:2] == (own, project) for one in e.agents)}
        served = Served(own, project, [e for e in SERVABLE if e in wanted], live_checkouts(top))
        _update(common_folder(top) / "prefpolicy" / SERVED_FILE, served._asdict())
        _add_to_clones(policy, checkouts=served.checkouts, agents=served.agents)
    return served


def _update(path: Path, note: dict[str, object]) -> bool:
    """Write the note if it has changed, and say whether it had."""
    if changed := read_note(path) != note:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        write_note(path, note)
    return changed


def deliver(
    workspace: Workspace, personal: Personal, agents: Collection[str] | None
) -> list[OutputStatus]:
    """Bring the personal rules to this clone's agents, and to these `agents`."""
    mine = personal.workspace
    with mine.lock():
        project, names = project_names(mine, workspace)
        _update(mine.private / PROJECTS_FILE, dict(names))
        serve(mine, workspace.repository.top, project, {*(agents or ()), *agents_served(workspace)})
    with suppress(TypeError):  # The unknown fields of a rule file can hold YAML that JSON cannot.
        copy = msgspec.json.decode(msgspec.json.encode({"rules": personal.past_rules}))
        if _update(workspace.private / COPY_FILE, copy):
            (workspace.private / COUNT_FILE).unlink(missing_ok=True)
    return local.refresh(mine)


def is_set_up(workspace: Workspace) -> bool:
    """Whether this clone is to get personal rules: after `init`, or after `accept --mine`."""
    is_served = (workspace.private / SERVED_FILE).exists()
    return is_served or bool(workspace.git.setting(BASE_SETTING, local=True))


def stop_serving(repository: Repository) -> list[str]:
    """Take the personal rules out of this clone. Returns messages for the user."""
    served, private = served_at(repository.top), repository.common / "prefpolicy"
    if not served.policy:
        return []
    write_note(private / SERVED_FILE, served._replace(agents=[])._asdict())
    try:
        mine = Workspace.find(Path(served.policy))
        _add_to_clones(mine, checkouts=live_checkouts(repository.top))
        failures = [each for each in local.refresh(mine) if each.state in FAILED_STATES]
        messages = [f"Left {each.output.path}, which you have edited." for each in failures]
        messages.insert(
            0, f"Took your personal rules out of this clone. They stay in {served.policy}."
        )
    except (PolicyError, OSError) as error:
        messages = [f"The files with your personal rules were left. {error}"]
    for name in (SERVED_FILE, COPY_FILE):
        (private / name).unlink(missing_ok=True)
    return messages


def _add_to_clones(policy: Workspace, **more: Sequence[str]) -> None:
    """Nothing is taken off: a checkout that is not there now may be on an unmounted disk."""
    note = read_note(policy.private / CLONES_FILE)
    lists = {name: sorted({*note.get(name, ()), *values}) for name, values in more.items()}
    _update(policy.private / CLONES_FILE, note | lists)


def in_policy(mine: Workspace, advice: str) -> str:
    """`advice` with its commands pointed at `mine`, so that they work from a project."""
    return advice.replace(
        "`prefpolicy ", f"`prefpolicy -C {shlex.quote(str(mine.repository.top))} "
    )


def personal_problems(workspace: Workspace) -> Iterator[tuple[str, str]]:
    """What keeps the personal rules from this clone's agents, with the fix."""
    personal = read_personal(workspace)
    if not personal or not personal.active or not is_set_up(workspace):
        return
    mine = personal.workspace
    served = served_by(mine.repository.top, mine.private).get(workspace.repository.top.resolve())
    if not served:
        yield "Your personal rules do not reach this checkout.", "Run `prefpolicy sync`."
        return
    results = local.refresh(mine, "none", check=True)
    files = (e.output for e in results if e.output.path.name != local.PREFERENCES_FILE)
    if not served.agents and not any(each.project in (None, served.project) for each in files):
        yield (
            "No agent gets your personal rules here.",
            "Name yours, as in `prefpolicy init --from claude`.",
        )
    for each in results:
        path = each.output.path
        if each.output.project not in (None, served.project) or path.name == local.PREFERENCES_FILE:
            continue
        if each.state in FAILED_STATES:
            yield in_policy(mine, f"{path} is not refreshed: {each.detail}."), "Mend it."
        elif each.state != "current":
            yield f"{path} is {each.state}.", in_policy(mine, "Run `prefpolicy sync`.")
