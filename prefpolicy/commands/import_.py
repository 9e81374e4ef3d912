import sys
from pathlib import Path
from typing import Any

import click

from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.options import json_option, project_option
from prefpolicy.cli.refresh import refresh_outputs
from prefpolicy.cli.terminal import echo, echo_json, hint, notify, table
from prefpolicy.policy.rule import GLOBAL, Rule
from prefpolicy.sync.import_plan import ImportPlan
from prefpolicy.sync.importing import import_file
from prefpolicy.text.safe import plural

EXAMPLES = """\b
FILE, or - for standard input, is one of:
  what `prefpolicy export` printed
  a preferences.md, or any Markdown list of preferences
  a YAML profile, or AuthorClaw's user-preferences.json
  an output that a person edited: additions, rewordings and deletions count

\b
Examples:
  prefpolicy import AGENTS.md --anyway
  prefpolicy import conventions.md --project web --dry-run
  prefpolicy import policy.yaml
"""


@click.command("import", epilog=EXAMPLES)
@click.argument("file", type=click.Path())
@project_option("Make the new entries this project's.")
@click.option("--dry-run", is_flag=True, help="Show what would change, and write nothing.")
@click.option(
    "--anyway",
    is_flag=True,
    help="Take the hand-written bullets of a file such as AGENTS.md, as far as they fit.",
)
@json_option
@pass_app
def command(
    app: App, file: str, project: str | None, dry_run: bool, anyway: bool, as_json: bool
) -> None:
    """Take in a list of rules, a whole policy or an edited output.

    Each entry gets a commit of its own on the base branch, and duplicates are skipped. If any
    entry is refused, nothing is imported.
    """
    workspace = app.workspace()
    content = sys.stdin.buffer.read() if file == "-" else None
    path = Path(app.source(file) if content is None else "standard input")
    plan = import_file(workspace, path, project, content=content, dry_run=dry_run, anyway=anyway)
    if not dry_run:
        refresh_outputs(workspace)
    if as_json:
        echo_json(_as_dict(plan))
    else:
        _print(plan, dry_run)


def _changes(plan: ImportPlan) -> dict[str, list[Rule]]:
    return {"added": plan.added, "changed": plan.changed, "removed": plan.removed}


def _as_dict(plan: ImportPlan) -> dict[str, Any]:
    return {
        **{how: [rule.as_dict() for rule in rules] for how, rules in _changes(plan).items()},
        "skipped": [skipped._asdict() for skipped in plan.skipped],
        "config": plan.config,
        "dismissed": list(plan.dismissed),
    }


def _describe(rule: Rule) -> str:
    return rule.sentence if rule.scope == GLOBAL else f"{rule.sentence} (for {rule.scope})"


def _print(plan: ImportPlan, dry_run: bool) -> None:
    changes = _changes(plan)
    rows = [(how, rule.id, _describe(rule)) for how, rules in changes.items() for rule in rules]
    if rows:
        table(("Status", "ID", "Entry"), rows)
    for text, reason in plan.skipped:
        notify(f'Skipped "{text}": {reason.removesuffix(".")}.')
    done = [f"{len(rules)} {how}" for how, rules in changes.items() if rules]
    if plan.dismissed:
        done.append(f"{plural(len(plan.dismissed), 'dismissal')} restored")
    if plan.config:
        done.append("config updated")
    if not done:
        echo("Nothing new to import.")
    elif dry_run:
        echo(f"A dry run, so nothing was written. Otherwise: {', '.join(done)}.")
    else:
        echo(f"Imported: {', '.join(done)}.")
        hint("`prefpolicy show` lists the policy; `prefpolicy forget ID` drops an entry.")
