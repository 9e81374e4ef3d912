import os
import shlex
import shutil
from functools import partial
from pathlib import Path

import click

from prefpolicy.cli import terminal
from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.llm import llm_options, model_for, report_model_errors
from prefpolicy.cli.options import from_option
from prefpolicy.cli.refresh import refresh_outputs, short_path
from prefpolicy.cli.sharing import start_sharing, stop_sharing
from prefpolicy.cli.terminal import echo, hint, notify, tip
from prefpolicy.commands import review
from prefpolicy.errors import InputError, PolicyError
from prefpolicy.git.local import AUTO_SETTING, BASE_SETTING, DECLINED_SETTING, local_settings
from prefpolicy.git.location import find_policy, find_repository
from prefpolicy.git.workspace import Workspace
from prefpolicy.install import hermes, hermes_job
from prefpolicy.install.agents import hooked_here, install_agent, installed, setup_for
from prefpolicy.install.first_commit import commit_policy, repository_for
from prefpolicy.install.hermes_profiles import assistant_in
from prefpolicy.install.hermes_skill import setup_for_hermes
from prefpolicy.install.hooks import HOOKS_SETTING, install_hooks
from prefpolicy.install.outputs import deliver_to, instruction_files
from prefpolicy.install.questions import CloneSettings, ask_settings
from prefpolicy.llm.choice import NONE, Choice
from prefpolicy.proposals.remote import Remote
from prefpolicy.readers.options import ReadOptions
from prefpolicy.runs import model
from prefpolicy.runs.background import stopped
from prefpolicy.runs.hermes import home_of
from prefpolicy.runs.logs import remember, remembered
from prefpolicy.runs.planning import RunRequest, scan
from prefpolicy.runs.propose import propose_by_hand
from prefpolicy.runs.schedule import DAILY_RUNS
from prefpolicy.text.safe import plural

_EXAMPLES = """\b
Examples:
  prefpolicy init                          in your project; asks a few questions
  prefpolicy init --yes                    the same, taking the default answers
  prefpolicy init --no-auto                stop learning in the background
  prefpolicy init --share                  let your corrections add up with teammates'
  prefpolicy init --from claude --to AGENTS.md --llm claude
  prefpolicy init --hermes-home ~/.hermes  also wire up the Hermes assistant
"""


@click.command("init", epilog=_EXAMPLES)
@click.option("--yes", is_flag=True, help="Take the default answer to each question.")
@click.option(
    "--auto/--no-auto",
    default=None,
    help="Run `propose` in the background after each session with an agent.",
)
@click.option(
    "--share/--no-share",
    default=None,
    help="Let `propose --push` share your lessons with teammates, or withdraw them.",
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
    "hooked",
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
    share: bool | None,
    agents: tuple[str, ...],
    outputs: tuple[str, ...],
    hooked: tuple[str, ...],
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
    --share, --from, --agent and --llm are for this clone alone.
    """
    home = _hermes_home(app, hermes_home, is_needed="hermes" in hooked)
    if everywhere and not (agents or hooked):
        raise click.UsageError("--everywhere goes with --from or --agent.")
    if llm.name and not llm.spec:
        raise click.UsageError("--llm-model is saved together with --llm. Give both.")
    if llm.spec:
        model_for(app, None, llm)  # Refuses a bad one before anything is made.
    named = [app.path(name).absolute() for name in outputs]
    flags, answers = CloneSettings(agents, hooked, llm, auto, everywhere), None
    # Someone who only turns something off, or sharing on, has not asked for questions or a run.
    is_switch = (auto is False or llm.spec == NONE or share is not None) and _is_set_up(app)
    if (yes or (terminal.is_interactive() and not is_switch)) and not home:
        app, answers = _ask(app, flags, yes)
    if workflows is None and (answers or agents or hooked) and not source:
        workflows = False  # The logs are on this machine, and a runner has nothing to read.

    workspace, committed = commit_policy(app.directory, notify, workflows=workflows, source=source)
    if committed:
        echo("\n  ".join([f"Committed on {workspace.git.current_branch()}:", *committed]))
    else:
        echo(f"The policy is in {short_path(workspace.repository.top / workspace.folder)} already.")
    is_merged = workspace.base_has_policy()

    _install_git_hooks(workspace, hooks)
    _save_settings(workspace, answers or flags, quietly=bool(answers))
    _install_agents(workspace, flags, answers or flags)
    if is_merged:
        _set_up_hermes(workspace, home, replaces_job="hermes" in hooked)
    if not answers and not named:
        named = _offer_outputs(workspace, yes, is_new=workspace.config_path in committed)
    if answers or named:
        _add_outputs(workspace, named)
    for result in refresh_outputs(workspace, create=True) if is_merged else ():
        if result.state == "written" and not workspace.config.outputs:
            echo(f"Wrote {short_path(result.output.path)}, for your agent to read.")

    if share:
        start_sharing(workspace, has_model=bool(model.chosen(workspace, Choice())))
    elif share is False:
        stop_sharing(lambda: workspace)

    if answers and is_merged:
        _propose_and_review(app, workspace, yes)
        return
    if answers:
        _list_ready_rules(app, workspace)
    is_off = is_switch and not (share or auto or agents or hooked or home)
    if not (is_off and is_merged):
        hint(_next_step(app, workspace, home, hooked, is_sharing=bool(share)))


def _hermes_home(app: App, given: str | None, *, is_needed: bool) -> Path | None:
    """The assistant to wire up. A fault in HERMES_HOME alone does not stop the rest of `init`."""
    name = os.environ.get("HERMES_HOME") if given is None else given
    if not (name or is_needed):
        return None
    repository = find_repository(app.directory) if app.directory.is_dir() else None
    wired = home_of(repository) if repository else None
    folder = wired or Path.home() / ".hermes"
    if name:
        folder = Path(app.source(str(Path(name).expanduser())))
    try:
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder. Give Hermes's with --hermes-home DIR.")
        return assistant_in(folder, folder if given else wired)
    except InputError as error:
        if given or is_needed:
            raise
        notify(f"HERMES_HOME is set, but no assistant was wired up. {error}")
        return None


def _is_set_up(app: App) -> bool:
    return app.directory.is_dir() and BASE_SETTING in local_settings(app.directory)


def _confirm(question: str, *, yes: bool, default: bool = True) -> bool:
    if yes:
        echo(f"{question} {'Yes' if default else 'No'}.")
        return default
    return click.confirm(question, default=default, prompt_suffix=" ")


def _ask(app: App, flags: CloneSettings, yes: bool) -> tuple[App, CloneSettings | None]:
    """Returns the folder to set up and the answers. Ctrl-C removes a repository that this made."""
    is_new = not (app.directory.is_dir() and find_repository(app.directory))
    repository, confirm = repository_for(app.directory), partial(_confirm, yes=yes)
    try:
        answers = ask_settings(repository, flags, echo, confirm, terminal.progress)
    except (click.Abort, KeyboardInterrupt):
        if is_new:
            shutil.rmtree(repository.common)
        raise
    if is_new:
        echo(f"Made a git repository in {repository.top}.")
    if answers and app.directory == Path() and not find_policy(repository):
        app = App(repository.top)  # The agents' files are at the top, wherever this was typed.
    return app, answers


def _install_git_hooks(workspace: Workspace, wanted: bool) -> None:
    workspace.git.save_setting(HOOKS_SETTING, "" if wanted else "false")
    if wanted and (written := install_hooks(workspace.repository, notify)):
        echo(f"Installed {plural(len(written), 'git hook')} in {short_path(written[0].parent)}.")


def _save_settings(workspace: Workspace, settings: CloneSettings, *, quietly: bool) -> None:
    """`quietly` omits the messages that would repeat the questions."""
    say = (lambda _: None) if quietly else echo
    if settings.read:
        remember(workspace, settings.read, everywhere=settings.everywhere)
        whose = "every repository's" if settings.everywhere else "this repository's"
        if settings.read == ("hermes",) and home_of(workspace.repository):
            whose = "the assistant's"
        say(
            "This clone reads no agent's logs unless they are named."
            if "none" in settings.read
            else f"`scan` and `propose` will read {whose} conversations from: "
            f"{', '.join(settings.read)}."
        )
    if settings.declined:
        workspace.git.save_setting(DECLINED_SETTING, " ".join(settings.declined))
    if settings.llm.spec:
        with stopped(workspace.private):
            model.save(workspace, settings.llm)
        say(
            "This clone has no model, and keeps no whole prompts."
            if settings.llm.spec == NONE
            else "In this clone, `scan` and `propose` will send what you typed to "
            f"{settings.llm.recipient}."
        )
    if settings.auto is not None:
        with stopped(workspace.make_private()):
            workspace.git.save_setting(AUTO_SETTING, str(settings.auto).lower())
        echo(
            f"Background runs are on: at most {DAILY_RUNS} a day, and they never push."
            if settings.auto
            else "Nothing runs in the background. `prefpolicy propose` reads what is new."
        )


def _set_up_hermes(workspace: Workspace, new_home: Path | None, *, replaces_job: bool) -> None:
    """Wire up `new_home`. If the nightly job is to be ours, or is already, renew it."""
    repository = workspace.repository
    before = home_of(repository)
    replaces_job |= any(each.agent == "hermes" for each in installed(repository))
    if new_home:
        adopted = hermes.connect(workspace, new_home)
        echo(f"Wired up the Hermes assistant in {short_path(new_home)}.")
        if adopted:
            echo(f"Adopted {plural(adopted, 'entry', 'entries')} from its preferences.md.")
    home = new_home or before
    if home and home.is_dir() and replaces_job:
        with workspace.lock():
            messages = install_agent(repository, setup_for_hermes(repository, home))
            echo("\n".join(messages + hermes_job.replace_job(workspace.private, home)))
    elif home != before:
        notify("Its `preference update` job writes the same file. `--agent hermes` replaces it.")
    if home != before and not {"hermes", "all"}.intersection(remembered(workspace)[0]):
        tip("Your chats with it are not read. `prefpolicy init --from hermes` adds them.")


def _install_agents(workspace: Workspace, flags: CloneSettings, settings: CloneSettings) -> None:
    """Install or renew each agent's files. An error is fatal only for an agent named by a flag."""
    repository = workspace.repository
    # For each agent, whether its hooks are for every repository.
    wanted = dict.fromkeys(settings.hooked, flags.everywhere)
    wanted |= {each.agent: each.everywhere for each in hooked_here(repository)}
    wanted |= dict.fromkeys(flags.hooked, flags.everywhere)
    for agent, everywhere in wanted.items():
        if agent == "hermes":
            continue
        try:
            setup = setup_for(
                agent, repository.top, everywhere=everywhere, has_gemini="gemini" in wanted
            )
            with workspace.lock():
                messages = install_agent(repository, setup)
            echo("\n".join(messages))
        except PolicyError as error:
            if agent in flags.hooked:
                raise
            notify(str(error))
    if settings.auto and not wanted:
        tip("An agent's hook starts those runs: install the plugin, or add --agent NAME.")


def _offer_outputs(workspace: Workspace, yes: bool, *, is_new: bool) -> list[Path]:
    """Ask which instruction files get the rules. Unless the policy is new, only mention them."""
    found = [] if workspace.config.outputs else instruction_files(workspace)
    if not found:
        return []
    if not is_new or not (yes or terminal.is_interactive()):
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


def _add_outputs(workspace: Workspace, named: list[Path]) -> None:
    agents = (*remembered(workspace)[0], *(each.agent for each in installed(workspace.repository)))
    readers = [each for each in agents if each not in ("all", "hermes")]
    Remote(workspace).complete()
    for line in deliver_to(workspace, readers, named):
        echo(line)


def _propose_and_review(app: App, workspace: Workspace, yes: bool) -> None:
    request = RunRequest(model=model_for(app, workspace, Choice()), needs_model=True)
    with terminal.progress() as progress:
        outcome = propose_by_hand(workspace, request, progress)
    report_model_errors(outcome, quietly=True)
    count = len(outcome.open) + outcome.queued
    if not count:
        echo("Nothing to review yet. A rule needs the same wish in three conversations.")
        hint("work as usual. `prefpolicy status` says what has been read.")
        return
    found = f"{plural(count, 'proposal')}."
    if not terminal.is_interactive():
        echo(found)
    elif _confirm(f"{found} Review {'it' if count == 1 else 'them'} now?", yes=yes):
        echo()
        click.get_current_context().invoke(review.command)
        return
    hint("`prefpolicy review` shows each proposal, to accept or dismiss.")


def _list_ready_rules(app: App, workspace: Workspace) -> None:
    """No proposal can be made until the base has the policy. The model's answers are cached."""
    agents, everywhere = remembered(workspace)
    reading = ReadOptions(agents=agents, everywhere=everywhere, start=workspace.repository.top)
    request = RunRequest(reading=reading, model=model_for(app, workspace, Choice()))
    with terminal.progress() as progress:
        outcome = scan(None, request, notify, progress)
    report_model_errors(outcome, quietly=True)
    if ready := [each for each in outcome.candidates if each.status == "ready"]:
        echo(f"You can review these once `{workspace.base_branch}` has the policy:")
        echo("\n".join(f"  {each.rule.sentence}" for each in ready))


def _next_step(
    app: App, workspace: Workspace, home: Path | None, hooked: tuple[str, ...], *, is_sharing: bool
) -> str:
    there = f" -C {shlex.quote(str(app.directory))}" if app.directory != Path() else ""
    if not workspace.base_has_policy():
        base = workspace.base_branch
        again = f" --hermes-home {shlex.quote(str(home))}" if home else ""
        again += " --agent hermes" * ("hermes" in hooked)
        return f"merge this branch into `{base}`, then run `prefpolicy{there} init{again}` again."
    if is_sharing:
        return f"`prefpolicy{there} propose --push` shows your lessons, and shares them."
    if home:
        return f"`prefpolicy{there} propose` reads the assistant's ledger."
    if remembered(workspace)[0]:
        return f"`prefpolicy{there} propose` finds the corrections that recur."
    if hooked:
        return "ask your agent to use its prefpolicy skill."
    return (
        f"`prefpolicy{there} propose --from all` finds rules in your agents' logs, "
        "`propose FILE` in a file, and `add TEXT` states one."
    )
