import click

from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.sharing import stop_sharing
from prefpolicy.cli.terminal import echo, notify
from prefpolicy.errors import InputError, PolicyError
from prefpolicy.git.location import find_repository
from prefpolicy.install.agents import remove_agents
from prefpolicy.install.hermes_job import restore_job
from prefpolicy.install.hooks import remove_hooks
from prefpolicy.install.personal import stop_serving
from prefpolicy.outputs.registry import Registry
from prefpolicy.proposals.lesson_branches import SHARE_SETTING
from prefpolicy.runs.background import stopped
from prefpolicy.runs.clones import CLONES_FILE
from prefpolicy.runs.hermes import HOME_FILE


@click.command("uninstall")
@pass_app
def command(app: App) -> None:
    """Take the hooks, skills and settings out of this clone.

    Hooks that ours displaced are put back, and shared lessons are withdrawn. Your personal rules
    leave this clone; those for all your projects stay until you `forget` them. The project's
    rules and the stored evidence stay, and nothing is committed. Run this before you remove
    the program.
    """
    # The policy may be broken or deleted, so little here depends on it.
    repository = find_repository(app.directory)
    if not repository:
        raise InputError(
            f"{app.directory.resolve()} is in no git repository. Name one with -C DIR."
        )
    git, private = repository.git, repository.common / "prefpolicy"
    if git.setting(SHARE_SETTING, local=True):
        try:
            stop_sharing(app.workspace)
        except PolicyError as error:
            notify(str(error))
    messages = [*stop_serving(repository), *restore_job(private)]
    messages += [*remove_agents(repository), *remove_hooks(repository)]
    for name in (HOME_FILE, CLONES_FILE):
        (private / name).unlink(missing_ok=True)
    if private.is_dir():
        # What each output held is kept, or a later `init` would take its old lines for edits.
        with Registry.editing(private) as registry:
            registry.outputs = []
    if git.text("config", "--local", "--get-regexp", r"^prefpolicy\.", ok=(0, 1)):
        with stopped(private):
            git.call("config", "--local", "--remove-section", "prefpolicy", finish=True)
        messages.append("Removed this clone's settings and its list of outputs.")
    messages = messages or ["Nothing of prefpolicy's is installed in this clone."]
    messages.append("The rules, their branches, the workflows and the files that agents read stay.")
    if private.is_dir():
        messages.append(
            f"So does the stored evidence. To be rid of it, delete {private}, and "
            f"{private}-journal, which has the words of unpublished proposals."
        )
    echo("\n".join(messages))
