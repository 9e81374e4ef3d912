import os
import shlex
import shutil
from pathlib import Path

import click

from prefpolicy.cli import terminal
from prefpolicy.cli.context import App, pass_app, unwinding_on_termination
from prefpolicy.cli.llm import llm_options, model_for, tell_of_model
from prefpolicy.cli.options import from_option
from prefpolicy.cli.questions import Wishes, complete, wants_review
from prefpolicy.cli.refresh import refresh_outputs, short_path
from prefpolicy.cli.terminal import echo, hint, is_interactive, notify, tip
from prefpolicy.commands import review
from prefpolicy.errors import InputError, PolicyError
from prefpolicy.git.local import AUTO_SETTING, BASE_SETTING, DECLINED_SETTING, local_settings
from prefpolicy.git.location import find_policy, find_repository
from prefpolicy.git.workspace import Workspace
from prefpolicy.install import hermes
from prefpolicy.install.agents import hooked_here, install_agent, installed, setup_for
from prefpolicy.install.first_commit import SetUp, instruction_files, repository_for, set_up
from prefpolicy.install.hermes_job import replace_job
from prefpolicy.install.hooks import HOOKS_SETTING, install_hooks
from prefpolicy.install.outputs import deliver_to
from prefpolicy.llm.choice import NONE, Choice
from prefpolicy.proposals.remote import Remote
from prefpolicy.readers.options import ReadOptions
from prefpolicy.runs import model
from prefpolicy.runs.background import stopped
from prefpolicy.runs.hermes import home_of
from prefpolicy.runs.logs import remember, remembered
from prefpolicy.runs.planning import Request, scan
from prefpolicy.runs.propose import propose_by_hand
from prefpolicy.runs.schedule import DAILY_RUNS
from prefpolicy.text.safe import plural

EXAMPLES = """\b
Examples:
  prefpolicy init                          in your project; asks a few questions
  prefpolicy init --yes                    the same, taking the default answers
  prefpolicy init --no-auto                stop learning in the background
  prefpolicy init --from claude --to AGENTS.md --llm claude
  prefpolicy -C ~/prefs init --no-workflows
  prefpolicy init --hermes-home ~/.hermes  also wire up the Hermes assistant
"""


@click.command("init", epilog=EXAMPLES)
@click.option("--yes", is_flag=True, help="Take the default answer to each question.")
@click.option(
    "--auto/--no-auto",
    default=None,
    help="Run `propose` in the background after each session with an agent.",
)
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
    type=click.Choice(["claude", "codex", "gemini", "cursor", "hermes"], case_sensitive=False),
    help="Give this agent the hooks and a skill that proposes rules. Repeat as needed.",
)
@click.option(
    "--everywhere", is_flag=True, help="With --from or --agent, learn from every repository."
)
@click.option("--hooks/--no-hooks", default=True, help="Install the git hooks. [default: yes]")
@click.option(
    "--workflows/--no-workflows",
    default=None,
    help="Write the GitHub workflows. [default: with a new policy, unless it learns from an agent]",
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
    yes: bool,
    auto: bool | None,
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
    """Set up this project, read your conversations, and keep learning.

    At a terminal, or with --yes, it finds the agents that were used here and asks what they may
    do. Otherwise it does only what its flags say. It runs `git init` if needed, commits only its
    own files and overwrites none of yours. Run it in each clone; it is safe to repeat. --auto,
    --from, --agent and --llm are for this clone alone.
    """
    home = _hermes_home(app, hermes_home)
    if "hermes" in hosts and not home:
        home = _wired_home(app)
    if everywhere and not (agents or hosts):
        raise click.UsageError("--everywhere goes with --from or --agent.")
    if llm.name and not llm.spec:
        raise click.UsageError("--llm-model is saved together with --llm. Give both.")
    if llm.spec:
        model_for(app, None, llm)  # Refuses a bad one before anything is made.
    named = [app.path(name).absolute() for name in outputs]
    given, answered = Wishes(agents, hosts, llm, auto, everywhere), None
    # Someone who only turns something off has not asked for questions, or for a run.
    turns_off = (auto is False or llm.spec == NONE) and _is_set_up(app)
    if (yes or (is_interactive() and not turns_off)) and not home:
        is_new = not (app.directory.is_dir() and find_repository(app.directory))
        repository = repository_for(app.directory)
        try:
            answered = complete(repository, given, yes=yes)
        except (click.Abort, KeyboardInterrupt):
            if is_new:
                shutil.rmtree(repository.common)
            raise
        if is_new:
            echo(f"Made a git repository in {repository.top}.")
        if answered and app.directory == Path() and not find_policy(repository):
            app = App(repository.top)  # The agents' files are at the top, wherever this was typed.
    wishes = answered or given
    if workflows is None and (answered or agents or hosts) and not source:
        workflows = False  # The logs are on this machine, and a runner has nothing to read.
    done = set_up(app.directory, notify, workflows=workflows, source=source)
    workspace = done.workspace
    if done.committed:
        echo("\n  ".join([f"Committed on {done.branch}:", *done.committed]))
    else:
        echo(f"The policy is in {short_path(workspace.repository.top / workspace.folder)} already.")
    _install_git_hooks(workspace, hooks)
    _save_settings(workspace, wishes, quietly=bool(answered))
    if home and done.live:
        _wire_hermes(workspace, home, replaces_job="hermes" in hosts)
    _install_agents(done, wishes, everywhere, home, named=hosts)
    _deliver(workspace, named if answered else named or _offer_outputs(done, yes), bool(answered))
    for result in refresh_outputs(workspace, create=True) if done.live else ():
        if result.state == "written" and not workspace.config.outputs:
            echo(f"Wrote {short_path(result.output.path)}, for your agent to read.")
    if answered and done.live:
        _read_and_review(app, workspace, yes=yes)
        return
    if answered:
        _read_and_list(app, workspace)
    hint(_next_step(app, done, home, hosts))


def _is_set_up(app: App) -> bool:
    return app.directory.is_dir() and BASE_SETTING in local_settings(app.directory)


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


def _offer_outputs(done: "SetUp", yes: bool) -> list[Path]:
    """Asked at a terminal when the policy is new. Later runs only mention it."""
    found = [] if done.workspace.config.outputs else instruction_files(done.workspace)
    if not found:
        return []
    if done.workspace.config_path not in done.committed or not (yes or is_interactive()):
        tip(
            f"This project has {', '.join(map(short_path, found))}. For merged rules to reach "
            f"everyone's agent, run `prefpolicy init --to {shlex.quote(short_path(found[0]))}`."
        )
        return []
    if yes:
        return found[:1]
    chosen: list[Path] = []
    for path in found:
        # Some agents read several of these, and would get each rule twice.
        if click.confirm(f"Commit each rule's line to {short_path(path)}?", default=not chosen):
            chosen.append(path)
    return chosen


def _wired_home(app: App) -> Path:
    workspace = app.workspace_if_any() if app.directory.is_dir() else None
    home = (workspace and home_of(workspace)) or Path.home() / ".hermes"
    if not home.is_dir():
        raise InputError(f"There is no Hermes assistant in {home}. Add --hermes-home DIR.")
    return home.resolve()


def _next_step(app: App, done: "SetUp", home: Path | None, hosts: tuple[str, ...]) -> str:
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


def _install_git_hooks(workspace: Workspace, wanted: bool) -> None:
    workspace.git.call("config", "--local", HOOKS_SETTING, str(wanted).lower())
    if not wanted:
        return
    hooks = install_hooks(workspace.repository)
    if hooks.written:
        count = plural(len(hooks.written), "git hook")
        echo(f"Installed {count} in {short_path(hooks.folder)}.")
    for notice in hooks.notices:
        notify(notice)


def _save_settings(workspace: Workspace, wishes: Wishes, *, quietly: bool) -> None:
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


def _remember_agents(workspace: Workspace, agents: tuple[str, ...], everywhere: bool) -> str:
    remember(workspace, agents, everywhere=everywhere)
    if "none" in agents:
        return "This clone reads no agent's logs unless they are named."
    whose = "every repository's" if everywhere else "this repository's"
    return f"`scan` and `propose` will read {whose} conversations from: {', '.join(agents)}."


def _wire_hermes(workspace: Workspace, home: Path, *, replaces_job: bool) -> None:
    is_new = home_of(workspace) != home
    adopted = hermes.wire(workspace, home)
    echo(f"Wired up the Hermes assistant in {short_path(home)}.")
    if adopted:
        echo(f"Adopted {plural(adopted, 'entry', 'entries')} from its preferences.md.")
    if is_new and not replaces_job:
        notify("Its `preference update` job writes the same file. `--agent hermes` replaces it.")


def _install_agents(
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


def _deliver(workspace: Workspace, named: list[Path], chooses: bool) -> None:
    agents = (*remembered(workspace)[0], *(each.agent for each in installed(workspace.repository)))
    readers = [each for each in agents if each not in ("all", "hermes")]
    if named or chooses:
        Remote(workspace).complete()
        for line in deliver_to(workspace, readers, named):
            echo(line)


def _read_and_review(app: App, workspace: Workspace, *, yes: bool) -> None:
    request = Request(model=model_for(app, workspace, Choice()), needs_model=True)
    with unwinding_on_termination(), terminal.progress() as progress:
        outcome = propose_by_hand(workspace, request, progress)
    tell_of_model(outcome, quietly=True)
    count = len(outcome.open) + outcome.queued
    if not count:
        terminal.echo("Nothing to review yet. A rule needs the same wish in three conversations.")
    elif not terminal.is_interactive():
        terminal.echo(f"{plural(count, 'proposal')}.")
    elif wants_review(count, yes=yes):
        terminal.echo()
        click.get_current_context().invoke(review.command)
        return
    terminal.hint(
        "`prefpolicy review` shows each proposal, to accept or dismiss."
        if count
        else "work as usual. `prefpolicy status` says what has been read."
    )


def _read_and_list(app: App, workspace: Workspace) -> None:
    """No proposal can be made until the base has the policy. The model's answers are kept."""
    agents, everywhere = remembered(workspace)
    reading = ReadOptions(agents=agents, everywhere=everywhere, start=workspace.repository.top)
    request = Request(reading=reading, model=model_for(app, workspace, Choice()))
    with unwinding_on_termination(), terminal.progress() as progress:
        outcome = scan(None, request, terminal.notify, progress)
    tell_of_model(outcome, quietly=True)
    if ready := [each for each in outcome.candidates if each.status == "ready"]:
        terminal.echo(f"You can review these once `{workspace.base_branch}` has the policy:")
        terminal.echo("\n".join(f"  {each.rule.sentence}" for each in ready))
