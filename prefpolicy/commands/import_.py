import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.options import json_option, project_option
from prefpolicy.cli.refresh import refresh_outputs
from prefpolicy.cli.terminal import echo, echo_json, hint, notify, table
from prefpolicy.policy.rule import GLOBAL, Rule
from prefpolicy.text.safe import plural

if TYPE_CHECKING:
    from prefpolicy.sync.import_plan import ImportResult

EXAMPLES = """\b
FILE, or - for standard input, is one of:
  what `prefpolicy export` printed
  a preferences.md, or any Markdown list of preferences
  a YAML profile, or AuthorClaw's user-preferences.json
  an output that a person edited: additions, rewordings and deletions count

\b
Examples:
  prefpolicy import policy.yaml
  prefpolicy import user-preferences.yaml --project novel --dry-run
  prefpolicy import AGENTS.md --anyway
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
    """Take in an export, a profile or an edited output.

    Each entry gets a commit of its own on the base branch, and duplicates are skipped. If any
    entry is refused, nothing is imported.
    """
    from prefpolicy.sync.importing import import_file

    workspace = app.workspace()
    content = sys.stdin.buffer.read() if file == "-" else None
    path = Path(app.source(file) if content is None else "standard input")
    result = import_file(workspace, path, project, content=content, dry_run=dry_run, anyway=anyway)
    if not dry_run:
        refresh_outputs(workspace)
    if as_json:
        echo_json(_as_dict(result))
    else:
        _print(result, dry_run)
    if result.needless:
        notify(
            f"What is hand-written in {file} need not be imported: agents read it there, and "
            "prefpolicy counts it as known, outside the cap. To make rules of the bullets that "
            "fit, add --anyway."
        )


def _changes(result: "ImportResult") -> dict[str, list[Rule]]:
    return {"added": result.added, "changed": result.changed, "removed": result.removed}


def _as_dict(result: "ImportResult") -> dict[str, Any]:
    return {
        **{how: [rule.as_dict() for rule in rules] for how, rules in _changes(result).items()},
        "skipped": [skipped._asdict() for skipped in result.skipped],
        "config": result.config,
        "dismissed": result.dismissed,
    }


def _describe(rule: Rule) -> str:
    return rule.sentence if rule.scope == GLOBAL else f"{rule.sentence} (for {rule.scope})"


def _print(result: "ImportResult", dry_run: bool) -> None:
    changes = _changes(result)
    rows = [(how, rule.id, _describe(rule)) for how, rules in changes.items() for rule in rules]
    if rows:
        table(("Status", "ID", "Entry"), rows)
    for text, reason in result.skipped:
        notify(f'Skipped "{text}": {reason.removesuffix(".")}.')
    done = [f"{len(rules)} {how}" for how, rules in changes.items() if rules]
    if result.dismissed:
        done.append(f"{plural(len(result.dismissed), 'dismissal')} restored")
    if result.config:
        done.append("config updated")
    if not done:
        echo("Nothing new to import.")
    elif dry_run:
        echo(f"A dry run, so nothing was written. Otherwise: {', '.join(done)}.")
    else:
        echo(f"Imported: {', '.join(done)}.")
        hint("`prefpolicy show` lists the policy; `prefpolicy forget ID` drops an entry.")
