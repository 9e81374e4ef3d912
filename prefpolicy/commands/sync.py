import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.options import budget_option, json_option, project_option, topic_option
from prefpolicy.cli.refresh import refresh_personal, report_cuts, report_failures, short_path
from prefpolicy.cli.terminal import echo_json, hint, notify, table
from prefpolicy.errors import InputError
from prefpolicy.git.workspace import Workspace
from prefpolicy.outputs.files import link_path, real
from prefpolicy.outputs.formats.render import FORMATS
from prefpolicy.outputs.refresh import FAILED_STATES, OutputStatus, Refresh
from prefpolicy.outputs.registry import Output, Registry
from prefpolicy.sync import local

EXAMPLES = """\b
Examples:
  prefpolicy sync                          refresh every output
  prefpolicy sync --to AGENTS.md --commit  every rule's commit carries its line in that file
  prefpolicy sync --commit                 after rewording a rule or its line, mend the other
  prefpolicy sync --to CLAUDE.local.md     keep a block in that file, on this machine only
  prefpolicy sync --to .cursor/rules/preferences.mdc --project shop
  prefpolicy sync --fetch                  deliver what was merged on the remote
  prefpolicy sync --check                  exit 1 if an output is out of date
  prefpolicy sync --check --to rules.txt   the same for one file, without adding it
"""
_FILE = click.Path(dir_okay=False)


@click.command("sync", epilog=EXAMPLES)
@click.option("--to", metavar="PATH", type=_FILE, help="Add an output, or replace its options.")
@click.option(
    "--format",
    type=click.Choice(FORMATS),
    metavar="FORMAT",
    help=f"{', '.join(FORMATS)}. [default: by the file's name]",
)
@project_option()
@topic_option
@budget_option
@click.option("--remove", metavar="PATH", type=_FILE, help="Stop writing to an output.")
@click.option("--commit", is_flag=True, help="Add, remove or mend outputs that git tracks.")
@click.option("--fetch", is_flag=True, help="Fetch the base first. The checkout is not touched.")
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if an output is out of date.")
@click.option(
    "--existing", is_flag=True, help="For hooks: be quiet; skip absent and tracked files."
)
@json_option
@pass_app
def command(
    app: App,
    /,
    to: str | None,
    remove: str | None,
    commit: bool,
    fetch: bool,
    check: bool,
    existing: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Refresh the files that agents read, or add one.

    Only prefpolicy's own section of a file is written. If a person has edited that section, only
    dropped rules leave it until `prefpolicy import FILE` has taken the edits in.

    Your personal rules are brought to this clone's agents too.

    A committed output is listed in the config, and changes in the same commits as the rules, so
    everyone gets them with the repository. --commit works on the branch that is checked out.
    With --remove, it takes the block out of the file.
    """
    if not to and (given := [name for name, value in options.items() if value]):
        raise click.UsageError(f"--{given[0]} describes one output. Name it with --to PATH.")
    if (remove and check) or (to and existing):
        raise click.UsageError("--remove cannot go with --check, nor --to with --existing.")
    if commit and (check or existing):
        raise click.UsageError("--commit cannot go with --check or --existing.")
    # A hook outlives the policy that it was installed for.
    workspace = app.workspace_if_any() if existing else app.workspace()
    if workspace is None:
        return
    if fetch:
        from prefpolicy.proposals.remote import Remote  # Too slow to import for the git hooks.

        Remote(workspace).fetch_base()
    if commit:
        _commit(app, workspace, to, remove, options)
    elif remove:
        _remove(workspace, app.path(remove))
    if remove:
        notify(
            f"{remove} is no longer an output.{'' if commit else ' The file was left as it is.'}"
        )
    output = local.output_at(app.path(to), **options) if to and not commit else None
    if output and check:
        results = _check_one(workspace, output)
    else:
        if output:
            local.add_output(workspace, output)
        typed = not existing and (to or not remove)
        # --commit has mended these outputs, though the person may still have to commit that.
        results = [
            each for each in local.committed_status(workspace) if not (commit and each.detail)
        ]
        results += local.refresh(workspace, "all" if typed else "none", check, in_hook=existing)
        if output:
            local.mention_placement(workspace, output)
        if typed and not check:
            refresh_personal(workspace)

    if as_json:
        echo_json({"outputs": list(map(_as_dict, results))})
    elif not existing:
        table(("Status", "Output", "Format"), list(map(_as_row, results)))
    report_cuts([result for result in results if not existing or result.state == "written"])
    report_failures(results)
    # Plain `sync` does not write a file that is not an output.
    asked = {"to": to, **options} if output and check and not _is_listed(workspace, output) else {}
    flags = [f"--{name} {shlex.quote(str(value))}" for name, value in asked.items() if value]
    _finish(results, check, existing, flags)


def _remove(workspace: Workspace, path: Path) -> None:
    with Registry.editing(workspace.private) as registry:
        if registry.remove(path):
            return
    if any(link_path(own.path) == link_path(path) for own in local.own_outputs(workspace)):
        raise InputError(f"{path} is always an output. To do without it, delete the file.")
    if any(
        link_path(each.output.path) == link_path(path) for each in local.committed_status(workspace)
    ):
        raise InputError(f"{path} is a committed output. To take it out, add --commit.")
    raise InputError(f"{path} is not an output. `prefpolicy sync --check` lists them.")


def _is_listed(workspace: Workspace, output: Output) -> bool:
    listed = [*Registry(workspace.private).outputs, *local.own_outputs(workspace)]
    listed += [each.output for each in local.committed_status(workspace)]
    return any(real(each.path) == real(output.path) for each in listed)


def _check_one(workspace: Workspace, output: Output) -> list[OutputStatus]:
    """Compare one file, registered or not, with the base. A fresh clone in CI can do this."""
    if found := [
        one
        for one in local.committed_status(workspace)
        if real(one.output.path) == real(output.path)
    ]:
        return found
    entries = local.selection(
        workspace, local.project_of(workspace, output), output.topic
    ).delivered
    run = Refresh(Registry(workspace.private), "none", True, local.past_of(workspace))
    return run.run([output], lambda _: entries)


def _commit(
    app: App, workspace: Workspace, to: str | None, remove: str | None, options: dict[str, Any]
) -> None:

    from prefpolicy.sync import committed  # Too slow to import for the git hooks.

    if remove:
        committed.uncommit_output(workspace, app.path(remove))
    if to:
        committed.commit_output(workspace, app.path(to), **options)
        local.mention_placement(
            workspace, local.output_at(app.path(to), "agents"), is_committed=True
        )
    elif not remove:
        committed.mend_outputs(workspace)


def _finish(
    results: Sequence[OutputStatus], check: bool, existing: bool, flags: Sequence[str]
) -> None:
    states = {result.state for result in results}
    behind = "stale" in states or (check and not existing and "missing" in states)
    explained = [result for result in results if result.state == "stale" and result.detail]
    for result in explained:
        notify(f"{short_path(result.output.path)} is out of date. {result.detail}")
    if explained:
        behind = check or not existing
    elif behind:
        mend = " ".join(["prefpolicy sync", *flags])
        hint(f"`{mend}` brings {'it' if flags else 'them'} up to date.")
    if "failed" in states and not existing:
        hint("mend the file, or stop writing to it with `prefpolicy sync --remove PATH`.")
    if behind or states.intersection(FAILED_STATES):
        raise click.exceptions.Exit(1)


def _as_row(result: OutputStatus) -> tuple[str, str, str]:
    output = result.output
    limits = {"project": output.project, "topic": output.topic, "budget": output.budget}
    parts = [output.format, *(f"{name} {value}" for name, value in limits.items() if value)]
    return (
        result.state,
        short_path(output.path),
        ", ".join(parts + ["committed"] * result.committed),
    )


def _as_dict(result: OutputStatus) -> dict[str, Any]:
    return vars(result.output) | {
        "path": str(result.output.path),
        "status": result.state,
        "detail": result.detail,
        "committed": result.committed,
        "cut": [rule.id for rule in result.cut],
    }
