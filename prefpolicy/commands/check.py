import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

from prefpolicy.check.folder import CheckResult, Engine
from prefpolicy.check.sources import check_branch, check_files, check_staged, check_tree
from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.llm import adviser_for, llm_options
from prefpolicy.cli.options import files_argument, json_option
from prefpolicy.cli.terminal import echo, echo_json, notify, notify_on_summary
from prefpolicy.errors import PolicyError
from prefpolicy.llm.choice import Choice
from prefpolicy.text.safe import plural

if TYPE_CHECKING:
    from prefpolicy.git.workspace import Workspace
    from prefpolicy.llm.study.adviser import Adviser
    from prefpolicy.words.meaning import Meaning

EXAMPLES = """\b
Examples:
  prefpolicy check                    the policy in the working tree
  prefpolicy check preferences.md     a hand-kept list, also outside a repository
  prefpolicy check --staged           what is about to be committed
  prefpolicy check --base main --semantic
"""


@click.command("check", epilog=EXAMPLES)
@files_argument
@click.option("--staged", is_flag=True, help="Judge what is staged, not the working tree.")
@click.option("--base", metavar="REF", help="Judge this branch's change as if merged into REF.")
@click.option("--semantic", is_flag=True, help="Also find entries that agree or clash in meaning.")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@llm_options()
@json_option
@pass_app
def command(
    app: App,
    files: tuple[str, ...],
    staged: bool,
    base: str | None,
    semantic: bool,
    strict: bool,
    llm: Choice,
    as_json: bool,
) -> None:
    """Check the cap, dates, duplicates, contradictions and secrets.

    FILE is a Markdown list, a rule file or a policy folder. With --staged or --base, a change that
    only removes entries passes, unless it leaves their lines in a committed output. Where a model
    is set, --semantic asks it too, though not with --staged.
    """
    if base is not None and (staged or files):
        raise click.UsageError("--base judges a whole branch, so it takes no --staged or FILE.")
    paths = {name: Path(app.source(name)) for name in files}
    if staged and any(path.suffix in (".yaml", ".yml") for path in paths.values()):
        raise click.UsageError("--staged finds the rule files itself. Name only Markdown lists.")
    adviser = adviser_for(app, _workspace(app), llm) if semantic and not staged else None
    result = _run(app, paths, staged, base, _engine(semantic, not staged, adviser))
    outcome = _outcome(result, strict)
    if as_json:
        echo_json({"problems": [problem.as_dict() for problem in result.problems]})
    #: `$GITHUB_ACTIONS`, `$GITHUB_STEP_SUMMARY`: In a workflow, `check` also annotates each
    #:   problem's line and writes the step's summary.
    if os.environ.get("GITHUB_ACTIONS"):
        _tell_actions(result, outcome, as_json)
    elif not as_json:
        for problem in result.problems:
            echo(str(problem))
    notify(outcome)
    if result.fails(strict):
        raise click.exceptions.Exit(1)


def _run(
    app: App, paths: Mapping[str, Path], staged: bool, base: str | None, engine: Engine
) -> CheckResult:
    if not staged and base is None:
        return check_files(paths, engine) if paths else check_tree(app.directory, engine)

    if base is not None:
        return check_branch(app.directory, base, engine)
    # `pre-commit run --all-files` stages nothing, and would otherwise always pass. Git sets
    # GIT_INDEX_FILE for a commit's hooks: a commit that changes no file has nothing to judge.
    or_index = os.environ.get("PRE_COMMIT") == "1" and "GIT_INDEX_FILE" not in os.environ
    return check_staged(app.directory, engine, list(paths.values()), or_index)


def _workspace(app: App) -> "Workspace | None":
    """None if the config is broken, which the check itself then reports."""
    try:
        return app.workspace()
    except PolicyError:
        return None


def _engine(semantic: bool, download: bool, adviser: "Adviser | None") -> Engine:
    def engine(similarity: Mapping[str, object]) -> "Meaning | None":
        if not semantic:
            return None
        from prefpolicy.words.engine import load_meaning

        meaning = load_meaning(similarity, cache=None, notify=notify_on_summary, download=download)
        return adviser.advising(meaning) if adviser else meaning

    return engine


def _outcome(result: CheckResult, strict: bool) -> str:
    if not result.found:
        return result.waived or f"No problems in {plural(result.entries, 'entry', 'entries')}."
    levels = [problem.level for problem in result.problems]
    counts = " and ".join(plural(levels.count(level), level) for level in sorted(set(levels)))
    return f"The policy {'fails' if result.fails(strict) else 'passes'} its check: {counts}."


def _tell_actions(result: CheckResult, outcome: str, as_json: bool) -> None:
    from prefpolicy.github.annotations import annotation, append_summary
    from prefpolicy.text.forge import inert_in_code

    for problem in result.problems:
        # The log shows an annotation without its place, and a job keeps only the first few.
        if not as_json:
            echo(inert_in_code(str(problem)))
        click.echo(annotation(problem), err=as_json)
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        append_summary(Path(summary), result, outcome)
