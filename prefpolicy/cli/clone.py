"""What `init` gives one clone: its settings, hooks and outputs. Each step says what it did."""

from pathlib import Path

from prefpolicy.cli.questions import Wishes
from prefpolicy.cli.refresh import short_path
from prefpolicy.cli.terminal import echo, notify, tip
from prefpolicy.errors import PolicyError
from prefpolicy.git.local import AUTO_SETTING, DECLINED_SETTING
from prefpolicy.git.workspace import Workspace
from prefpolicy.install import hermes
from prefpolicy.install.agents import hooked_here, install_agent, installed, setup_for
from prefpolicy.install.first_commit import SetUp
from prefpolicy.install.hermes_job import replace_job
from prefpolicy.install.hooks import HOOKS_SETTING, install_hooks
from prefpolicy.install.outputs import deliver_to
from prefpolicy.llm.choice import NONE
from prefpolicy.proposals.remote import Remote
from prefpolicy.runs import model
from prefpolicy.runs.background import stopped
from prefpolicy.runs.hermes import home_of
from prefpolicy.runs.logs import remember, remembered
from prefpolicy.runs.schedule import DAILY_RUNS
from prefpolicy.text.safe import plural


def save_settings(workspace: Workspace, wishes: Wishes, *, quietly: bool) -> None:
    told = [_remember_agents(workspace, wishes.agents, wishes.everywhere)] if wishes.agents else []
    if wishes.declined:
        workspace.git.call("config", "--local", DECLINED_SETTING, " ".join(wishes.declined))
    if wishes.llm.spec:
        with stopped(workspace.private):
            model.save(workspace, wishes.llm)
        told.append(
            "This clone has no model, and keeps no whole prompts."
            if wishes.llm.spec == NONE
            else "In this clone, `scan` and `propose` will send what you typed to "
            f"{wishes.llm.recipient}."
        )
    for line in () if quietly else told:
        echo(line)
    if wishes.auto is not None:
        with stopped(workspace.make_private()):
            workspace.git.call("config", "--local", AUTO_SETTING, str(wishes.auto).lower())
        echo(
            f"Background runs are on: at most {DAILY_RUNS} a day, and they never push."
            if wishes.auto
            else "Nothing runs in the background. `prefpolicy propose` reads what is new."
        )


def deliver(workspace: Workspace, named: list[Path], chooses: bool) -> None:
    agents = (*remembered(workspace)[0], *(each.agent for each in installed(workspace.repository)))
    readers = [each for each in agents if each not in ("all", "hermes")]
    if named or chooses:
        Remote(workspace).complete()
        for line in deliver_to(workspace, readers, named):
            echo(line)


def _remember_agents(workspace: Workspace, agents: tuple[str, ...], everywhere: bool) -> str:
    remember(workspace, agents, everywhere=everywhere)
    if "none" in agents:
        return "This clone reads no agent's logs unless they are named."
    whose = "every repository's" if everywhere else "this repository's"
    return f"`scan` and `propose` will read {whose} conversations from: {', '.join(agents)}."


def install_agents(
    done: SetUp, wishes: Wishes, everywhere: bool, home: Path | None, *, named: tuple[str, ...]
) -> None:
    """Also renews those that this clone has. Only trouble with a `named` one is an error."""
    workspace, repository = done.workspace, done.workspace.repository
    earlier = {each.agent: each.everywhere for each in hooked_here(repository)}
    wanted = dict.fromkeys(wishes.hosts, everywhere) | earlier | dict.fromkeys(named, everywhere)
    for agent, is_everywhere in wanted.items():
        if agent == "hermes" and not done.live:
            continue
        try:
            setup = setup_for(
                agent,
                repository.top,
                everywhere=is_everywhere,
                hermes_home=home,
                has_gemini="gemini" in wanted,
            )
            with workspace.lock():
                told = install_agent(repository, setup)
                if agent == "hermes" and home:
                    told += replace_job(workspace.private, home)
            echo("\n".join(told))
        except PolicyError as error:
            if agent in named:
                raise
            notify(str(error))
    if wishes.auto and not wanted:
        tip("An agent's hook starts those runs: install the plugin, or add --agent NAME.")


def install_git_hooks(workspace: Workspace, wanted: bool) -> None:
    workspace.git.call("config", "--local", HOOKS_SETTING, str(wanted).lower())
    if not wanted:
        return
    hooks = install_hooks(workspace.repository)
    if hooks.written:
        count = plural(len(hooks.written), "git hook")
        echo(f"Installed {count} in {short_path(hooks.folder)}.")
    for notice in hooks.notices:
        notify(notice)


def wire_hermes(workspace: Workspace, home: Path, *, replaces_job: bool) -> None:
    is_new = home_of(workspace) != home
    adopted = hermes.wire(workspace, home)
    echo(f"Wired up the Hermes assistant in {short_path(home)}.")
    if adopted:
        echo(f"Adopted {plural(adopted, 'entry', 'entries')} from its preferences.md.")
    if is_new and not replaces_job:
        notify("Its `preference update` job writes the same file. `--agent hermes` replaces it.")
