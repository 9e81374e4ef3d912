from collections.abc import Sequence
from typing import Any

import click

from prefpolicy.cli import cards, terminal
from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.llm import adviser_for, llm_options
from prefpolicy.cli.options import Command, files_argument, from_option
from prefpolicy.cli.replay import show_replay
from prefpolicy.errors import InputError, PolicyError
from prefpolicy.git.workspace import Workspace
from prefpolicy.install.agents import agent_problems, hooked_here
from prefpolicy.llm.choice import Choice
from prefpolicy.llm.study.enforcing import draft_for
from prefpolicy.measure.matcher import overruling
from prefpolicy.outputs.guardrails.render import fit, formats_for, refusals
from prefpolicy.policy.checkable import check_of, is_worded_ban
from prefpolicy.policy.guardrail_text import text_from_match
from prefpolicy.policy.precedence import select
from prefpolicy.policy.rule import Rule
from prefpolicy.proposals.plan.proposal import PREFIX, Proposal
from prefpolicy.proposals.state import read_state, state_for_writing
from prefpolicy.proposals.stating import open_for_review
from prefpolicy.readers.options import ReadOptions
from prefpolicy.runs import graduating
from prefpolicy.runs.replay import logged_steps
from prefpolicy.runs.usage import stored_usage
from prefpolicy.steps.draft import BadDraft, Draft, drafted, unseen_patterns
from prefpolicy.steps.step import Step
from prefpolicy.text.safe import code_span

_EXAMPLES = """\b
Examples:
  prefpolicy graduate run-the-tests
  prefpolicy graduate CLAUDE.md:78
  prefpolicy graduate run-the-tests --after-edit "**/*.go" --must-run "make test*" \\
      --before "git commit*"
  prefpolicy graduate never-commit-to-main --never-run "git commit*" --branch main --deny
"""
_FLAGS = (
    'Give the steps, as in --after-edit "src/**" --must-run "make test*" --before "git commit*", '
    'or a ban, as in --never-run "npm *".'
)


def _draft_options(command: Command) -> Command:
    options = (
        ("--after-edit", "GLOB", "The rule is due once such a file is edited. Repeat as needed."),
        ("--after-run", "COMMAND", "The rule is due once this has run. Repeat as needed."),
        ("--must-run", "COMMAND", "What keeps the rule; * is any text. Of several, one is enough."),
        ("--must-edit", "GLOB", "A file whose change keeps the rule. Of several, one is enough."),
        (
            "--before",
            "COMMAND",
            "When it must have been kept: a command, or stop for a turn's end.",
        ),
        ("--never-run", "COMMAND", "Make the rule a ban on this command."),
        ("--never-edit", "GLOB", "Make the rule a ban on editing these files."),
        ("--branch", "NAME", "Limit the ban to this branch."),
    )
    for flag, name, text in reversed(options):
        check = None if flag.startswith(("--after", "--must", "--before")) else _only_one
        command = click.option(flag, metavar=name, multiple=True, callback=check, help=text)(
            command
        )
    return command


def _only_one(_ctx: click.Context, _param: click.Parameter, values: tuple[str, ...]) -> str:
    if values[1:]:
        raise click.BadParameter("a ban has one pattern. Widen it with *, or make two rules.")
    return "".join(values)


@click.command("graduate", epilog=_EXAMPLES)
@click.argument("entry", metavar="ID")
@files_argument
@_draft_options
@click.option("--remind", "how", flag_value="remind", help="Turn a call back once. The default.")
@click.option(
    "--deny",
    "how",
    flag_value="deny",
    help="Deny a banned call each time. The default for a rule that has a `match`.",
)
@click.option("--ask", "how", flag_value="ask", help="Route a banned call to approval.")
@click.option("--dry-run", is_flag=True, help="Show the replay, and propose nothing.")
@from_option
@llm_options()
@pass_app
def command(
    app: App,
    /,
    entry: str,
    files: tuple[str, ...],
    how: graduating.How | None,
    dry_run: bool,
    agents: tuple[str, ...],
    llm: Choice,
    **flags: Any,
) -> None:
    """Propose to enforce a rule that keeps being broken.

    ID is a rule, a proposal, a ready candidate, or a hand-written line such as CLAUDE.md:78. Your
    model, or your flags, say what the agent must run or edit to keep it. That is first replayed
    over the agents' logs, or over each FILE. Once the proposal is merged, the agents' hooks turn
    back a call that breaks the rule.

    A rule with a `match` of its own gets a text that is made from it, and `render` offers it as a
    guardrail for other programs.
    """
    workspace = app.workspace()
    target = graduating.find_target(workspace, read_state(workspace), entry, app.directory)
    rule, given = target.rule, {name: value for name, value in flags.items() if value}
    if not (given or rule.steps):  # Steps may state the proviso, and they only remind.
        graduating.refuse_provisos(rule)
    needs_draft = bool(given) or not (rule.match or rule.steps or rule.is_sole_value)
    sessions = []
    if needs_draft or check_of(rule):
        sessions = logged_steps(workspace, app.sources(files), ReadOptions(agents=agents))
    if needs_draft:
        rule = _drafted(app, workspace, target, given, [s for each in sessions for s in each], llm)
    rule = graduating.enforced(workspace, rule, how, is_drafted=needs_draft)
    if rule == target.rule:
        raise PolicyError(f"{rule.id} is marked as enforced already.")
    replayed = show_replay(rule, check, sessions) if (check := check_of(rule)) else ""
    if dry_run:
        terminal.echo(f"Nothing was proposed. It would be: {_heading(rule)}")
        return
    if needs_draft and terminal.is_interactive() and not click.confirm("Propose it?", True):
        return
    with workspace.lock():
        workspace.git.reset()  # The base may have moved while a model or the person was asked.
        state = state_for_writing(workspace)
        proposal = graduating.proposal_for(state, target, rule, replayed, stored_usage(workspace))
        open_for_review(workspace, state, [proposal])
    for other in overruling(rule, select(state.policy.rules, rule.scope).entries):
        workspace.notify(f"The guardrail will leave out what {other.id} is about.")
    _show_proposal(workspace, proposal, target.rule, rule)


def _drafted(
    app: App,
    workspace: Workspace,
    target: graduating.Target,
    flags: dict[str, Any],
    steps: Sequence[Step],
    llm: Choice,
) -> Rule:
    rule, project = target.rule, graduating.survey_project(workspace, steps)
    if rule.match and not check_of(rule):
        raise InputError(f"{rule.id} has a `match` of its own. Graduate it without those flags.")
    if flags:
        draft: Draft | None = Draft(**flags)
    elif adviser := adviser_for(app, workspace, llm):
        draft = draft_for(rule, target.context, project, adviser)
    else:
        raise PolicyError(
            f'"{rule.sentence}" has no `match` or `steps`, and no model is set to draft them. '
            f"{_FLAGS} "
            "A rule that needs judgement, and names no command or file, stays advice."
        )
    if not draft:
        raise PolicyError(f"Nothing was proposed. {_FLAGS}")
    try:
        rule = drafted(rule, draft)
    except BadDraft as fault:
        raise InputError(f"Nothing was proposed: {fault}.") from None
    for pattern in unseen_patterns(draft, steps, project.files) if flags and steps else ():
        why = "" if "*" in pattern else " Without a `*`, it fits only itself."
        workspace.notify(f"Nothing in the logs fits {code_span(pattern)}.{why}")
    return rule


def _heading(rule: Rule) -> str:
    return f"Enforce{cards.manner(rule)}: {rule.sentence}"


def _show_proposal(workspace: Workspace, proposal: Proposal, old: Rule, rule: Rule) -> None:
    terminal.echo(f"Proposed on {PREFIX}{proposal.id}\n  {_heading(rule)}\n")
    for gone, why in proposal.removes:
        terminal.echo(f'It {why} {gone.id}: "{gone.sentence}"\n')
    if old.match.where != rule.match.where and not is_worded_ban(rule):
        terminal.echo(
            "Its `match` takes the limit that its text states. "
            f'Until now it meant "{text_from_match(old)}"\n'
        )
    if rule.text != old.text:
        terminal.echo(
            f'That is all that the guardrail knows, so it replaces the text "{old.text}"\n'
            "If you meant something else, change `match` in the rule's file and graduate again.\n"
        )
    refused, then = refusals(rule), ""
    if rule.has_guardrail and not is_worded_ban(rule):
        rows = [(name, refused.get(name) or fit(rule, name)) for name in formats_for(rule)]
        hooks = [("agents' hooks", "enforce it once it is merged")] * bool(check_of(rule))
        terminal.table(("Format", "Guardrail"), [*hooks, *rows])
    if not check_of(rule):
        usable = next(name for name in formats_for(rule) if name not in refused)
        then = f", then `prefpolicy render --format {usable}`"
    elif not hooked_here(workspace.repository) or any(agent_problems(workspace.repository)):
        then = ". Without the plugin, `prefpolicy init --agent NAME` installs the hook"
    terminal.hint(f"`prefpolicy accept {proposal.id}`{then}.")
