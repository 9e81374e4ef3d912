from collections.abc import Sequence
from dataclasses import replace

import click

from prefpolicy.cli.changes import state_and_report, stating_options
from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.llm import adviser_for, llm_options
from prefpolicy.cli.terminal import notify
from prefpolicy.clock import today
from prefpolicy.errors import InputError
from prefpolicy.git.workspace import Workspace
from prefpolicy.llm.choice import Choice
from prefpolicy.policy.rule import GLOBAL, Rule
from prefpolicy.proposals.plan.proposal import find_id, with_evidence
from prefpolicy.proposals.plan.stated import stated_rule
from prefpolicy.proposals.state import read_state
from prefpolicy.proposals.stating import written_warnings
from prefpolicy.runs.planning import stored_candidates


@click.command("add")
@click.argument("text", required=False)
@click.option("--from", "candidate", metavar="ID", help="Promote a candidate that `scan` lists.")
@click.option(
    "--evidence",
    metavar="FILE",
    multiple=True,
    help="With --from: the export that was scanned, if `propose` has not stored it.",
)
@click.option(
    "--path",
    "paths",
    metavar="GLOB",
    multiple=True,
    help="Only for these files, from the top of the repository. Repeat as needed.",
)
@llm_options()
@stating_options
@pass_app
def command(
    app: App,
    text: str | None,
    candidate: str | None,
    evidence: tuple[str, ...],
    paths: tuple[str, ...],
    project: str | None,
    topics: tuple[str, ...],
    reason: str,
    replacing: tuple[str, ...],
    for_review: bool,
    llm: Choice,
) -> None:
    """State a rule in your own words, as one checked commit.

    It warns if AGENTS.md or the like says the same or the opposite by hand. Where a model is set,
    it also warns of active rules that agree or clash in other words.

    \b
    Examples:
      prefpolicy add "Never start a sentence with 'Suddenly'" --topic prose
      prefpolicy add "Write in the present tense" --path 'docs/**'
      prefpolicy add --from use-pnpm --project web
    """
    if text is None and candidate is None:
        raise click.UsageError("Give the rule's TEXT, or --from ID.")
    workspace = app.workspace()
    rule = stated_rule(text or "", project or GLOBAL, topics, [_as_glob(each) for each in paths])
    if candidate:
        found = _rule_from_candidate(workspace, candidate, app.sources(evidence))
        rule = replace(
            found,
            text=rule.text or found.text,
            worded_by=None if text else found.worded_by,
            scope=project or found.scope,
            topics=topics or found.topics,
            paths=rule.paths or found.paths,
        )
    adviser = adviser_for(app, workspace, llm)
    warnings = written_warnings(workspace, rule)
    if warnings and for_review:  # The reviewer reads the commit's reason.
        reason = " ".join([reason or "Stated by a person.", *warnings])
    state_and_report(workspace, [rule], reason, replacing, for_review)
    for warning in warnings:
        notify(f"Warning: {warning}")
    for warning in adviser.warnings_on(rule, workspace.policy().rules) if adviser else ():
        notify(warning)


def _as_glob(given: str) -> str:
    """`./docs/` stands for `docs/**`."""
    glob = given.strip().replace("\\", "/").removeprefix("./")
    if glob.startswith(("/", "~")) or ".." in glob.split("/") or glob in ("", "."):
        raise click.UsageError(
            f"--path {given!r} must start at the top of the repository, as in 'docs/**'."
        )
    return f"{glob}**" if glob.endswith("/") else glob


def _rule_from_candidate(workspace: Workspace, given: str, files: Sequence[str]) -> Rule:
    """A candidate as a person's own statement, however few its corrections are."""
    candidates = stored_candidates(workspace, read_state(workspace), files)
    candidate = candidates.get(find_id(given, candidates) or "")
    if not candidate:
        raise InputError(
            f"No candidate has the id {given!r}. `prefpolicy scan --all` lists them. "
            "If it came from a file that `propose` has not stored, add --evidence FILE."
        )
    return replace(with_evidence(candidate, today()), basis="explicit")
