"""How `scan` and `propose` show their candidates."""

from collections import Counter
from typing import Any

import click

from prefpolicy.cli.cards import limits_of
from prefpolicy.cli.terminal import echo, table, tip
from prefpolicy.learn.candidate import Candidate
from prefpolicy.proposals.plan.outcome import Outcome
from prefpolicy.proposals.plan.proposal import PREFIX
from prefpolicy.text.safe import plural

#: How many rows of each status a table shows without `--all`. Statements that are not ready are
#: counted apart, so that other rows never hide them.
_SHOWN = {"stated": 10, "watching": 10, "held": 10, "ready": 25}

broad_option = click.option(
    "--broad",
    is_flag=True,
    help="Allow a rule for a whole kind of item although FILE holds only corrections.",
)


def as_json(outcome: Outcome) -> dict[str, Any]:
    return {
        "rows": outcome.rows,
        "corrections": outcome.corrections,
        "candidates": [_candidate_json(each, outcome) for each in outcome.candidates],
        "llm": outcome.studied and outcome.studied._asdict(),
    }


def _candidate_json(candidate: Candidate, outcome: Outcome) -> dict[str, Any]:
    rule = candidate.rule
    return {
        "id": rule.id,
        "status": candidate.status,
        "reason": candidate.reason,
        "text": rule.sentence,
        "scope": rule.scope,
        "basis": rule.basis,
        "action": rule.action,
        "match": rule.match.as_dict(),
        "key": rule.key,
        "value": rule.value,
        "topics": rule.topics,
        "paths": rule.paths,
        "warnings": candidate.warnings,
        "worded_by": rule.worded_by,
        "count": candidate.count,
        "exceptions": candidate.exceptions or 0,
        "evidence": [item.row or item.id for item in candidate.support],
        "exception_examples": [item.row or item.id for item in candidate.exception_examples],
        "replaces": candidate.replaces or None,
        "branch": PREFIX + rule.id if rule.id in outcome.open else None,
        "url": outcome.urls.get(rule.id),
    }


def print_counts(outcome: Outcome) -> None:
    read = plural(outcome.rows, "row")
    # Only corrections found offline are counted, which would mislead beside a model's lessons.
    if not any(each.rule.worded_by for each in outcome.candidates):
        read += f", {plural(outcome.corrections, 'correction')}"
    statuses = Counter(each.status for each in outcome.candidates)
    found = ", ".join(f"{count:,} {status}" for status, count in statuses.items())
    echo(f"Read {read}. " * bool(outcome.rows) + f"Candidates: {found or 'none'}.")


def print_candidates(candidates: list[Candidate], *, everything: bool) -> None:
    rows, seen = [], Counter[str]()
    for each in candidates:
        part = "stated" if each.is_doubtful_statement else each.status
        seen[part] += 1
        if everything or seen[part] <= _SHOWN.get(part, len(candidates)):
            against = "?" if each.exceptions is None else each.exceptions
            rows.append((each.status, each.count, against, _described(each)))
    if rows:
        echo()
        table(("Status", "For", "Against", "Rule"), rows)
    if hidden := len(candidates) - len(rows):
        echo(f"… and {hidden:,} more. `prefpolicy scan --all` lists every one.")
    if seen["stated"]:
        tip("To make a rule of a statement that is not ready: `prefpolicy add TEXT --from ID`.")


def needing_attention(candidates: list[Candidate]) -> list[Candidate]:
    """What `propose` lists."""
    statuses = ("ready", "proposed", "held")
    return [each for each in candidates if each.status in statuses or each.is_doubtful_statement]


def _described(candidate: Candidate) -> str:
    rule = candidate.rule
    worded = "worded by a model" if rule.worded_by else ""
    notes = " · ".join(filter(None, (rule.id, *limits_of(rule), worded, candidate.reason)))
    return f"{rule.sentence}\n  {notes}"
