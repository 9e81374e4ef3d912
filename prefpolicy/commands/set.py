import click

from prefpolicy.cli.changes import state_and_report, stating_options
from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.terminal import asking_if_ambiguous
from prefpolicy.policy.policy import full_key
from prefpolicy.policy.rule import GLOBAL
from prefpolicy.proposals.plan.stated import stated_settings, typed_value


@click.command("set")
@click.argument("key")
@click.argument("values", metavar="VALUE...", nargs=-1, required=True)
@stating_options
@pass_app
def command(
    app: App,
    key: str,
    values: tuple[str, ...],
    project: str | None,
    topics: tuple[str, ...],
    reason: str,
    replacing: tuple[str, ...],
    for_review: bool,
) -> None:
    """State a setting, or a new value for one, as one checked commit.

    A number, true or false keeps its type; double quotes within the value make it text. Several
    values, or [a, b], make a list. A key that ends in always or never gains an item each time. Put
    -- before a value that starts with a dash. A unique ending names a key that is set already.

    \b
    Examples:
      prefpolicy set writing.chapter_length 4000-5000
      prefpolicy set writing.never "adverbs in dialogue tags" --project novel
      prefpolicy set section_topics.writing prose editing
    """
    workspace = app.workspace()
    key = asking_if_ambiguous(lambda given: full_key(given, workspace.policy().rules), key.strip())
    rules = stated_settings(key, typed_value(values), project or GLOBAL, topics)
    state_and_report(workspace, rules, reason, replacing, for_review)
