"""What may leave the machine. All text for the journal, a pull request or a job's log passes here.

Each function lists what goes, so a field or a message that is added later stays private.
A published proposal is one whose branch is on the remote, or has been.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from prefpolicy.learn.candidate import Candidate
from prefpolicy.policy.dismissal import Dismissal, private_name
from prefpolicy.proposals.journal.run_log import LogLine, counts_line, topic_of
from prefpolicy.proposals.plan.examples import examples_of
from prefpolicy.proposals.plan.outcome import Outcome
from prefpolicy.proposals.plan.run import Withdrawal
from prefpolicy.store.digest import short_id
from prefpolicy.store.item import Item

#: These fields of an item are used for counts and dates, and are not shown.
_COUNTED = ("id", "outcome", "unit", "ts", "person", "relayed")
#: An example's own content and its source. `context` and `excerpt` are never among them.
_EXAMPLE = (
    *("sender", "name", "subject", "channel", "addressing", "tool", "priority"),
    *("before", "after", "text", "project", "agent", "run", "origin"),
)


@dataclass(frozen=True, kw_only=True)
class Quoting:
    """Which evidence a pull request may quote. By default, none."""

    #: The config's setting, which is about exports and review comments.
    quote_evidence: bool = False
    #: The forge says that the repository is not public.
    is_private: bool = False
    #: `quote_id` of each quote that the person saw in `review` and chose to send.
    chosen: Collection[str] = ()

    def fields_of(self, item: Item) -> Sequence[str]:
        if item.source_kind == "review":
            return _EXAMPLE if self.quote_evidence else ("origin",)
        if item.source_kind == "export":
            return _EXAMPLE if self.quote_evidence and self.is_private else ()
        return ("text",) if quote_id(item) in self.chosen else ()


def quote_id(item: Item) -> str:
    """An id that depends on the text, so that consent lapses if the text changes."""
    return short_id(f"{item.id} {item.text}")


def quotes_to_choose(candidate: Candidate) -> list[Item]:
    """The person's own words from conversations, newest first."""
    said = [item for item in candidate.support if item.source_kind == "conversation" and item.text]
    return examples_of(said)


def shared_candidate(candidate: Candidate, quoting: Quoting) -> Candidate:
    """A published proposal's case, with only what `quoting` allows left in its items."""

    def shared(items: Sequence[Item]) -> tuple[Item, ...]:
        return tuple(
            Item(**{name: getattr(item, name) for name in (*_COUNTED, *quoting.fields_of(item))})
            for item in items
        )

    return Candidate(
        rule=candidate.rule,
        status=candidate.status,
        support=shared(candidate.support),
        shared=candidate.shared,
        exceptions=candidate.exceptions,
        exception_examples=shared(candidate.exception_examples),
        warnings=candidate.warnings,
    )


def shared_outcome(outcome: Outcome) -> Outcome:
    """A publishing run as a forge's job may print it."""
    plan, published = outcome.plan, outcome.published
    candidates = (each for each in plan.candidates if each.rule.id in published)
    plan = replace(
        plan,
        candidates=[shared_candidate(each, Quoting()) for each in candidates],
        proposals={name: each for name, each in plan.proposals.items() if name in published},
        withdrawn={
            n: Withdrawal(why.reason) for n, why in plan.withdrawn.items() if n in published
        },
    )
    return replace(outcome, plan=plan)


def hashed_dismissal(dismissal: Dismissal) -> Dismissal:
    """The dismissal of an unpublished rule: only the hashes by which other clones know it."""
    items = sorted(dismissal.rule.cited) if dismissal.rule else dismissal.items
    return Dismissal(private_name(dismissal.id), None, dismissal.when, items=tuple(items))


def log_lines(outcome: Outcome, new_corrections: int) -> Iterator[LogLine]:
    def line(verb: str, name: str, words: str, detail: str = "") -> LogLine:
        if name in outcome.published:
            return LogLine(f"{verb}: {words}", detail)
        return LogLine(f"{verb}:", f"{words} {detail}".rstrip())

    yield LogLine(counts_line(new_corrections, outcome.plan.candidates))
    yield from map(LogLine, outcome.studied.log_lines() if outcome.studied else ())
    for name, proposal in outcome.opened.items():
        yield line("proposed", name, topic_of(proposal.summary))
    for name in outcome.updated:
        yield line("updated", name, name)
    for name, why in outcome.plan.withdrawn.items():
        yield line("withdrew", name, name, f"({why})")
    for each in outcome.refusals:
        yield LogLine(f"dismissed: {each.id} (its pull request was closed)")


def failure_line(error: Exception) -> LogLine:
    """The error's text is private, because it can quote a path, a row or a proposal."""
    return LogLine("failed:", str(error))
