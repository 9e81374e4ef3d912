from collections.abc import Iterator

import click

from prefpolicy.cli import terminal
from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.options import json_option
from prefpolicy.clock import now
from prefpolicy.errors import InputError
from prefpolicy.git.workspace import Workspace
from prefpolicy.policy.dismissal import Dismissal, dismissed_as
from prefpolicy.proposals.journal.journal import JOURNAL
from prefpolicy.proposals.journal.run_log import topic_of
from prefpolicy.proposals.plan.proposal import PREFIX, find_id
from prefpolicy.proposals.remote import Remote
from prefpolicy.proposals.state import State, state_for_writing
from prefpolicy.runs.cache import delete_results
from prefpolicy.runs.notes import read_note, write_note
from prefpolicy.text.safe import plural

#: In the private folder: the id and the words of a purge that has not finished. The journal
#: loses the id early on, so an interrupted run needs this note to find it again.
_UNFINISHED = "purging.json"


@click.command("purge")
@click.argument("rule", metavar="ID")
@click.option(
    "--text", "texts", metavar="WORDS", multiple=True, help="Also the log lines with these words."
)
@json_option
@pass_app
def command(app: App, rule: str, texts: tuple[str, ...], as_json: bool) -> None:
    """Take a dismissed rule's words out of the journal.

    This rewrites the journal branch, on the remote too, and cannot be undone. The dismissal is
    kept as a hash, so the rule is not proposed again. Other clones follow at their next run.

    \b
    Examples:
      prefpolicy purge use-pnpm
      prefpolicy purge use-pnpm --text "an earlier wording"
    """
    workspace = app.workspace()
    git, remote, unfinished = workspace.git, Remote(workspace), workspace.private / _UNFINISHED
    with workspace.lock():
        if workspace.repository.is_in_use(JOURNAL):
            raise InputError(f"{JOURNAL} is checked out. Switch to another branch first.")
        if git.resolve(workspace.tracking(JOURNAL)):
            remote.fetch()
        state, earlier = state_for_writing(workspace), read_note(unfinished)
        name, dismissal = _find_refused(state, rule, earlier.get("id"), has_texts=bool(texts))
        words = [name, *texts]
        if dismissal.rule and dismissal.rule.text:
            words.append(topic_of(dismissal.rule.text).rstrip("."))
        if name == earlier.get("id"):
            words += earlier["words"]
        write_note(unfinished, {"id": name, "words": words})
        kept_as, count = state.journal.purge(dismissal, [each for each in words if each.strip()])
        pushed = bool(state.journal.fetched)
        if pushed:
            remote.push_journal(state.journal)
        # The old commits stay on this disk only until git next collects its garbage.
        for ref in filter(git.resolve, (f"refs/heads/{JOURNAL}", workspace.tracking(JOURNAL))):
            git.call("reflog", "expire", "--expire=all", ref, ok=(0, 1, 255))
        delete_results(workspace.store_path)
        unfinished.unlink()
    left = list(_remaining_copies(workspace, state, name))
    if as_json:
        terminal.echo_json({"id": kept_as, "log_lines": count, "pushed": pushed, "left": left})
        return
    where = "here and on the remote" if pushed else "here"
    terminal.echo(
        f"Purged the rule and {plural(count, 'log line')} from the journal, {where}. "
        f"It stays dismissed as {kept_as}."
    )
    for sentence in left:
        terminal.notify(sentence)


def _find_refused(
    state: State, given: str, unfinished: str | None, *, has_texts: bool
) -> tuple[str, Dismissal]:
    """The full id of a dismissed, dropped or withdrawn rule, and the record to keep as a hash."""
    refused = state.journal.dropped() | dict(state.dismissals)
    name = find_id(given, {*refused, *filter(None, [unfinished])}) or given
    key = name if name in refused else dismissed_as(refused, name)
    if not key and f"- withdrew: {given} (" in state.journal.log() and given not in state.branches:
        if not has_texts:
            raise InputError(
                f"{given} was withdrawn, so its wording is no longer known. Find it with "
                "`prefpolicy history --runs`, and give it with --text."
            )
        key, refused = given, {given: Dismissal(given, when=now())}
    if not key or name in state.policy.sources:
        raise InputError(
            f"{given!r} is not dismissed or dropped. Run `prefpolicy dismiss {given}` first."
        )
    return name, refused[key]


def _remaining_copies(workspace: Workspace, state: State, name: str) -> Iterator[str]:
    """A sentence for each place that may still have the words."""
    if name in state.branches:
        yield f"The branch {PREFIX}{name} still has the words. Delete it, here and on the remote."
    if name in workspace.history(state.base).latest():
        yield f"The history of `{workspace.base_branch}` has the words, and is never rewritten."
    if state.journal.fetched:
        yield "If it had a pull request, that keeps the words until the forge's support deletes it."
