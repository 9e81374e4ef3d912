"""The questions of `review` before a proposal is reworded, or goes out as a pull request."""

import re
from collections.abc import Sequence
from textwrap import indent

from prefpolicy.cli import terminal
from prefpolicy.errors import PolicyError
from prefpolicy.git.workspace import Workspace
from prefpolicy.github.pulls import find_github, open_pulls
from prefpolicy.proposals.plan.examples import quoted_words
from prefpolicy.proposals.plan.proposal import Proposal
from prefpolicy.runs.send import PullRequestDraft, PullRequestSender
from prefpolicy.store.item import Item


def ask_edits(proposal: Proposal) -> dict[str, str]:
    if not proposal.rule:
        raise PolicyError("This proposal has no text to edit.")
    terminal.echo("Enter keeps what is there.")
    old = {"text": proposal.rule.text, "scope": proposal.rule.scope}
    new = {name: terminal.ask(name.capitalize(), value) for name, value in old.items()}
    return {name: value for name, value in new.items() if value != old[name]}


def send_if_agreed(workspace: Workspace, name: str) -> bool:
    """Show all that would go to the forge, and send it only if the person agrees."""
    target = find_github(workspace)
    with open_pulls(workspace, target) as pulls:
        sender, edits = PullRequestSender(workspace, pulls, name), dict[str, str]()
        place = f"{target.name}, which is {'private' if pulls.is_private else 'public'}"
        while True:
            draft = sender.draft(_ask_quotes(sender.quotes()), **edits)
            _print_draft(draft, place)
            answer = terminal.ask(
                "Push it and open the pull request? [y]es, [e]dit or [n]o (Enter)"
            )
            if answer.lower() in ("e", "edit"):
                edits |= ask_edits(draft.proposal)
            elif answer.lower() in ("y", "yes"):
                terminal.echo(f"Opened {sender.send(draft)}")
                return True
            else:
                terminal.echo(
                    "Nothing was sent" + ", and your edits were not kept" * bool(edits) + "."
                )
                return False


def _ask_quotes(quotes: Sequence[Item]) -> list[Item]:
    if not quotes:
        return []
    numbered = {str(number): item for number, item in enumerate(quotes, 1)}
    terminal.echo("\nYour own words stay here, unless you choose to send them.")
    for number, item in numbered.items():
        terminal.echo(f"  {number}. {quoted_words(item)}")
    while True:
        chosen = re.findall(r"[^\s,]+", terminal.ask("Quotes to send, by number (Enter for none)"))
        if set(chosen) <= set(numbered):
            return [numbered[each] for each in chosen]


def _print_draft(draft: PullRequestDraft, place: str) -> None:
    terminal.heading(f"This goes to {place}")
    terminal.echo(f"\nThe branch {draft.proposal.branch}:\n\n{indent(draft.commit, '  ')}")
    title, body = draft.content
    terminal.echo("\nThe pull request:\n\n" + indent(f"{title}\n\n{body}", "  "))
