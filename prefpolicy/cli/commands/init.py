import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.llm import llm_options, model_for
from prefpolicy.cli.options import from_option
from prefpolicy.cli.refresh import refresh_outputs, short_path
from prefpolicy.cli.terminal import echo, hint, is_interactive, notify, tip
from prefpolicy.errors import InputError
from prefpolicy.llm.choice import NONE, Choice
from prefpolicy.text.safe import plural

if TYPE_CHECKING:
    from prefpolicy.actions.init import SetUp
    from prefpolicy.git.workspace import Workspace

EXAMPLES = """\b
Examples:
  prefpolicy init                          here, in a new repository or a project's own
  prefpolicy init --from claude --to AGENTS.md
  prefpolicy init --agent cursor           record corrections as you type them
  prefpolicy init --llm claude             let your own model read chat and reviews
  prefpolicy -C ~/prefs init --no-workflows
  prefpolicy init --hermes-home ~/.hermes  also wire up the Hermes assistant
"""


@click.command("init", epilog=EXAMPLES)
@from_option
@click.option(
    "--to",
    "outputs",
    metavar="PATH",
    multiple=True,
    type=click.Path(dir_okay=False),
    help="Commit each rule's line to this file, such as AGENTS.md. Repeat as needed.",
)
@click.option(
    "--agent",
    "hosts",
    multiple=True,
    type=click.Choice(["claude", "codex", "cursor", "hermes"], case_sensitive=False),
    help="Give this agent the prompt hook and a skill that proposes rules. Repeat as needed.",
)
@click.option(
    "--everywhere", is_flag=True, help="With --from or --agent, learn from every repository."
)
@click.option("--hooks/--no-hooks", default=True, help="Install the git hooks. [default: yes]")
@click.option(
    "--workflows/--no-workflows",
    default=None,
    help="Write the GitHub workflows. [default: with a new policy, unless --from or --agent]",
)
@click.option(
    "--source",
    metavar="URL",
    help="The git URL that the workflows install prefpolicy from. [default: this copy's]",
)
@click.option(
    "--hermes-home",
    metavar="DIR",
    help="Learn from and deliver to the Hermes assistant in DIR; '' for none. [env: HERMES_HOME]",
)
@llm_options()
@pass_app
def command(
    app: App,
    agents: tuple[str, ...],
    outputs: tuple[str, ...],
    hosts: tuple[str, ...],
    everywhere: bool,
    hooks: bool,
    workflows: bool | None,
    source: str | None,
    hermes_home: str | None,
    llm: Choice,
) -> None:
    """Set up a policy in this folder, and commit it.

    Runs `git init` if needed, commits only its own files and overwrites none of yours. It is safe
    to repeat, and in a fresh clone it installs the hooks. --from, --agent and --llm are for this
    clone alone.
    """
    from prefpolicy.actions.init import set_up

    home = _hermes_home(app, hermes_home)
    if "hermes" in hosts and not home:
        home = _wired_home(app)
    if everywhere and not (agents or hosts):
        raise click.UsageError("--everywhere goes with --from or --agent.")
    if llm.name and not llm.spec:
        raise click.UsageError("--llm-model is saved together with --llm. Give both.")
    model = model_for(app, None, llm) if llm.spec else None
    if workflows is None and (agents or hosts) and not source:
        workflows = False  # The logs are on this machine, and a runner has nothing to read.
    done = set_up(app.directory, notify, workflows=workflows, source=source)
    workspace = done.workspace
    if done.committed:
        echo("\n  ".join([f"Committed on {done.branch}:", *done.committed]))
    else:
        echo(f"The policy is in {short_path(workspace.repository.top / workspace.folder)} already.")
    _install_hooks(workspace, hooks)
    if agents:
        _remember_agents(workspace, agents, everywhere)
    if llm.spec:
        _save_model(workspace, model.choice if model else Choice(NONE))
    if home and done.live:
        _wire_hermes(workspace, home, replaces_job="hermes" in hosts)
    for agent in dict.fromkeys(hosts):
        if agent != "hermes" or done.live:
            _install_agent(workspace, agent, everywhere, home)
    if named := [app.path(name) for name in outputs] or _offer_outputs(done):
        from prefpolicy.actions.deliver import deliver_to

        readers = [each for each in (*agents, *hosts) if each not in ("all", "none", "hermes")]
        for line in deliver_to(workspace, readers, named):
            echo(line)
    for result in refresh_outputs(workspace, create=True) if done.live else ():
        if result.state == "written" and not workspace.config.outputs:
            echo(f"Wrote {short_path(result.output.path)}, for your agent to read.")
    hint(_next_step(app, done, home, hosts))


def _hermes_home(app: App, given: str | None) -> Path | None:
    name = os.environ.get("HERMES_HOME") if given is None else given
    if not name:
        return None
    home = Path(app.source(str(Path(name).expanduser())))
    if home.is_dir():
        return home.resolve()
    if given:
        raise InputError(f"There is no folder {name}. Correct --hermes-home.")
    notify(f"HERMES_HOME names {name}, which is not a folder, so no assistant was wired up.")
    return None


def _offer_outputs(done: "SetUp") -> list[Path]:
    """Asked at a terminal when the policy is new. Later runs only mention it."""
    from prefpolicy.actions.init import instruction_files

    found = [] if done.workspace.config.outputs else instruction_files(done.workspace)
    if not found:
        return []
    if done.workspace.config_path not in done.committed or not is_interactive():
        tip(
            f"This project has {', '.join(map(short_path, found))}. For merged rules to reach "
            f"everyone's agent, run `prefpolicy init --to {shlex.quote(short_path(found[0]))}`."
        )
        return []
    chosen: list[Path] = []
    for path in found:
        # Some agents read several of these, and would get each rule twice.
        if click.confirm(f"Commit each rule's line to {short_path(path)}?", default=not chosen):
            chosen.append(path)
    return chosen


def _wired_home(app: App) -> Path:
    from prefpolicy.actions.hermes import home_of

    workspace = app.workspace_if_any() if app.directory.is_dir() else None
    home = (workspace and home_of(workspace)) or Path.home() / ".hermes"
    if not home.is_dir():
        raise InputError(f"There is no Hermes assistant in {home}. Add --hermes-home DIR.")
    return home.resolve()


def _remember_agents(workspace: "Workspace", agents: tuple[str, ...], everywhere: bool) -> None:
    from prefpolicy.actions.logs import remember, remembered

    if remembered(workspace)[1] and not everywhere and workspace.store_path.exists():
        notify(
            "What is stored from other repositories still counts. To remove it, run "
            "`prefpolicy erase --source` on each agent's folder, such as ~/.claude."
        )
    remember(workspace, agents, everywhere=everywhere)
    if "none" in agents:
        echo("This clone reads no agent's logs unless they are named.")
    else:
        whose = "every repository's" if everywhere else "this repository's"
        echo(f"`scan` and `propose` will read {whose} conversations from: {', '.join(agents)}.")


def _install_agent(workspace: "Workspace", agent: str, everywhere: bool, home: Path | None) -> None:
    from prefpolicy.install.agents import install_agent, setup_for
    from prefpolicy.install.hermes_job import replace_job

    setup = setup_for(agent, workspace.repository.top, everywhere=everywhere, hermes_home=home)
    with workspace.lock():
        told = install_agent(workspace.repository, setup)
        if agent == "hermes" and home:
            told += replace_job(workspace.private, home)
    echo("\n".join(told))


def _install_hooks(workspace: "Workspace", wanted: bool) -> None:
    from prefpolicy.install.hooks import HOOKS_SETTING, install_hooks

    workspace.git.call("config", "--local", HOOKS_SETTING, str(wanted).lower())
    if not wanted:
        return
    installed = install_hooks(workspace.repository)
    if installed.written:
        count = plural(len(installed.written), "git hook")
        echo(f"Installed {count} in {short_path(installed.folder)}.")
    for notice in installed.notices:
        notify(notice)


def _save_model(workspace: "Workspace", choice: Choice) -> None:
    from prefpolicy.actions.model import save

    save(workspace, choice)
    if choice.spec == NONE:
        echo("This clone has no model, and keeps no whole prompts.")
    else:
        echo(f"In this clone, `scan` and `propose` will send what you typed to {choice.recipient}.")


def _wire_hermes(workspace: "Workspace", home: Path, *, replaces_job: bool) -> None:
    from prefpolicy.actions import hermes

    is_new = hermes.home_of(workspace) != home
    adopted = hermes.wire(workspace, home)
    echo(f"Wired up the Hermes assistant in {short_path(home)}.")
    if adopted:
        echo(f"Adopted {plural(adopted, 'entry', 'entries')} from its preferences.md.")
    if is_new and not replaces_job:
        notify("Its `preference update` job writes the same file. `--agent hermes` replaces it.")


def _next_step(app: App, done: "SetUp", home: Path | None, hosts: tuple[str, ...]) -> str:
    from prefpolicy.actions.logs import remembered

    there = f" -C {shlex.quote(str(app.directory))}" if app.directory != Path() else ""
    if not done.live:
        base = done.workspace.base_branch
        again = f" --hermes-home {shlex.quote(str(home))}" if home else ""
        again += " --agent hermes" * ("hermes" in hosts)
        return f"merge this branch into `{base}`, then run `prefpolicy{there} init{again}` again."
    if home:
        return f"`prefpolicy{there} propose` reads the assistant's ledger."
    if remembered(done.workspace)[0]:
        return f"`prefpolicy{there} propose` finds the corrections that recur."
    if hosts:
        return "ask your agent to use its prefpolicy skill."
    return (
        f"`prefpolicy{there} propose EXPORT` finds rules in an export or an agent's logs, "
        f"and `prefpolicy{there} add TEXT` states one."
    )
