import click

from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.terminal import echo_document
from prefpolicy.proposals.journal.journal import Journal
from prefpolicy.sync.export_file import Export, committed_config, dump_export
from prefpolicy.sync.local import readable_rules

EXAMPLES = """\b
Examples:
  prefpolicy export > policy.yaml
  prefpolicy export | prefpolicy -C ../other import -
"""


@click.command("export", epilog=EXAMPLES)
@pass_app
def command(app: App) -> None:
    """Print the whole policy as one YAML file.

    It holds every entry with its comments, the config and the dismissals, and `import` restores
    them. Open proposals and this machine's stored evidence are not part of it.
    """
    workspace = app.workspace()
    sources = workspace.policy().sources
    rules = {rule.id: sources[rule.id] for rule in readable_rules(workspace)}
    dismissed = Journal(workspace).dismissed_files()
    echo_document(dump_export(Export(committed_config(workspace), rules, dismissed)))
