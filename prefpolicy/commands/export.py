import click

from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.terminal import echo_document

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
    from prefpolicy.imports.bundle import dump_bundle
    from prefpolicy.sync.export import export

    echo_document(dump_bundle(export(app.workspace())))
