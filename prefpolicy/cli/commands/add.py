from dataclasses import replace

import click

from prefpolicy.cli.changes import state_and_report, stating_options
from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.llm import adviser_for, llm_options
from prefpolicy.cli.terminal import notify
from prefpolicy.llm.choice import Choice


@click.command("add")
@click.argument("text", required=False)
@click.option("--from", "candidate", metavar="ID", help="Promote a candidate that `scan` lists.")
@click.option(
    "--evidence",
    metavar="FILE",
    multiple=True,
    help="With --from: the export that was scanned, if `propose` has not stored it.",
)
@llm_options()
@stating_options
@pass_app
def command(
    app: App,
    text: str | None,
    candidate: str | None,
    evidence: tuple[str, ...],
    project: str | None,
    topics: tuple[str, ...],
    reason: str,
    replacing: tuple[str, ...],
    for_review: bool,
    llm: Choice,
) -> None:
    """State a rule in your own words, as one checked commit.

    Where a model is set, it warns of active rules that agree or clash in other words.

    \b
    Examples:
      prefpolicy add "Never start a sentence with 'Suddenly'" --topic prose
      prefpolicy add --from use-pnpm --project web
    """
    from prefpolicy.actions.add import rule_from_candidate
    from prefpolicy.plan.stated import stated_rule
    from prefpolicy.policy.rule import GLOBAL

    if text is None and candidate is None:
        raise click.UsageError("Give the rule's TEXT, or --from ID.")
    workspace = app.workspace()
    rule = stated_rule(text or "", project or GLOBAL, topics)
    if candidate:
        found = rule_from_candidate(workspace, candidate, app.sources(evidence))
        rule = replace(
            found,
            text=rule.text or found.text,
            worded_by=None if text else found.worded_by,
            scope=project or found.scope,
            topics=topics or found.topics,
        )
    adviser = adviser_for(app, workspace, llm)
    state_and_report(workspace, [rule], reason, replacing, for_review)
    for warning in adviser.warnings_on(rule, workspace.policy().rules) if adviser else ():
        notify(warning)
