"""The questions with which `review` sends one proposal as a pull request."""

import re
from collections.abc import Callable, Sequence
from textwrap import indent

from prefpolicy.cli import terminal
from prefpolicy.git.workspace import Workspace
from prefpolicy.github.pulls import find_github, open_pulls
from prefpolicy.proposals.plan.examples import quoted_words
from prefpolicy.proposals.plan.proposal import Proposal
from prefpolicy.runs.send import Draft, Sending
from prefpolicy.store.item import Item


def send_if_agreed(
    workspace: Workspace, name: str, ask_edits: Callable[[Proposal], dict[str, str]]
) -> bool:
    target = find_github(workspace)
    with open_pulls(workspace, target) as pulls:
        sending, edits = Sending(workspace, pulls, name), dict[str, str]()
        place = f"{target.name}, which is {'private' if pulls.is_private else 'public'}"
        while True:
            draft = sending.draft(_ask_quotes(sending.quotes()), **edits)
            _show(draft, place)
            answer = terminal.ask(
                "Push it and open the pull request? [y]es, [e]dit or [n]o (Enter)"
            )
            if answer.lower() in ("e", "edit"):
                edits |= ask_edits(draft.proposal)
            elif answer.lower() in ("y", "yes"):
                terminal.echo(f"Opened {sending.send(draft)}")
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


def _show(draft: Draft, place: str) -> None:
    terminal.heading(f"This goes to {place}")
    terminal.echo(f"\nThe branch {draft.proposal.branch}:\n\n{indent(draft.commit, '  ')}")
    title, body = draft.content
    terminal.echo("\nThe pull request:\n\n" + indent(f"{title}\n\n{body}", "  "))
