"""What a person is shown and asked before their lessons go to their teammates."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from prefpolicy.cli import terminal
from prefpolicy.errors import PolicyError
from prefpolicy.git.workspace import Workspace
from prefpolicy.proposals import lesson_branches
from prefpolicy.proposals.state import read_state
from prefpolicy.runs import sharing
from prefpolicy.runs.sharing import Offer
from prefpolicy.text.safe import plural

_MOST_LISTED = 20


def start_sharing(workspace: Workspace, *, has_model: bool) -> None:
    workspace.git.save_setting(lesson_branches.SHARE_SETTING, "true")
    terminal.echo(
        "`propose --push` will share your lessons about this project that are short of three "
        "conversations, and shows them first. Each is a sentence, with a day and a hash for each "
        "conversation, under your git name and address. No quotes go. "
        "`prefpolicy init --no-share` withdraws them."
    )
    if not has_model:
        terminal.notify("A language model finds the lessons: `prefpolicy init --llm claude`.")
    state = read_state(workspace) if workspace.base_has_policy() else None
    groups = sharing.stored_lessons(workspace, state) if state else []
    if waiting := [each.text for each in groups if not each.past_rule and not each.is_enough]:
        terminal.echo("So far these could go, if the model confirms them:")
        terminal.echo("\n".join(f"  {text}" for text in waiting[:_MOST_LISTED]))
        if rest := waiting[_MOST_LISTED:]:
            terminal.echo(f"  … and {len(rest):,} more.")


def stop_sharing(open_workspace: Callable[[], Workspace]) -> None:
    """A config that cannot be read leaves the lessons on the remote too, and this says so."""
    try:
        workspace = open_workspace()
        workspace.git.save_setting(lesson_branches.SHARE_SETTING, "")
        count = sharing.withdraw(workspace)
    except PolicyError as error:
        raise PolicyError(
            "Sharing is off, but what was shared is still on the remote. "
            f"Run `prefpolicy init --no-share` once this is mended:\n{error}"
        ) from None
    terminal.echo("Sharing is off." + f" Withdrew {plural(count, 'lesson')}." * bool(count))


def share_lessons(workspace: Workspace, *, dry_run: bool, may_ask: bool) -> None:
    """After `propose --push`: show what is new, and bring this clone's branch up to date."""
    offers = sharing.offers(workspace) if lesson_branches.is_sharing(workspace) else []
    if new := [each for each in offers if each.is_new]:
        verb = "Would share" if dry_run else "To share"
        terminal.notify(f"\n{verb} with everyone who can read `{workspace.config.remote}`:")
        for number, each in enumerate(new, 1):
            terminal.notify(f"  {number}. {each.sentence} ({_described(each)})")
        if may_ask and not dry_run:
            left_out = _ask_which_stay(workspace, new)
            offers = [each for each in offers if each not in left_out]
    if not dry_run:
        sharing.share(workspace, [each.lesson for each in offers])


def take_back_decided(workspace: Workspace, *, may_push: bool) -> None:
    """After a decision or an erasure: withdraw the shared sentences that it concerns, or say so."""
    sent = [each for each in sharing.on_remote(workspace) if each.text]
    kept = sharing.still_shared(workspace) if sent else []
    if not (stale := [each.text for each in sent if each not in kept]):
        return
    if may_push:
        with suppress(PolicyError):
            sharing.share(workspace, kept)
            return
    heading = f"`{workspace.config.remote}` still has these words, which you shared earlier:"
    terminal.notify("\n  ".join([heading, *stale]))
    terminal.notify("`prefpolicy review` at a terminal withdraws them, as does `propose --push`.")


def _described(offer: Offer) -> str:
    conversations = offer.lesson.conversations
    days = sorted({each.day for each in conversations} - {""})
    supports = [] if offer.lesson.text else ["for the open proposal"]
    return ", ".join([plural(len(conversations), "conversation"), *days, *supports])


def _ask_which_stay(workspace: Workspace, new: Sequence[Offer]) -> Sequence[Offer]:
    numbered = {str(number): each for number, each in enumerate(new, 1)}
    while True:
        answer = terminal.ask("Share them? [y]es, [n]ot now (Enter), or the numbers never to share")
        words = answer.lower().replace(",", " ").split()
        if words in (["y"], ["yes"]):
            return []
        if words in ([], ["n"], ["no"]):
            return new
        if set(words) <= set(numbered):
            never = [numbered[each] for each in words]
            sharing.keep_back(workspace, [each.lesson for each in never])
            rest = [each for each in new if each not in never]
            question = f"Share the {plural(len(rest), 'other')}? [y]es or [n]ot now (Enter)"
            return never if rest and terminal.ask(question).lower() in ("y", "yes") else new
