"""A check's result for GitHub Actions: annotations on the lines, and the step's summary."""

from collections.abc import Iterator
from pathlib import Path

from prefpolicy.check.folder import CheckResult
from prefpolicy.git.diffs import difference
from prefpolicy.outputs.formats.render import render
from prefpolicy.policy.match import casefold
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.precedence import select
from prefpolicy.policy.problem import Problem
from prefpolicy.policy.rule import GLOBAL
from prefpolicy.text.safe import code_block, code_span, printable

#: GitHub drops a summary of over 1 MiB, and a character takes up to four bytes.
_MAX_SUMMARY = 250_000
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def annotation(problem: Problem) -> str:
    """The workflow command that marks the problem's line."""
    place = f"file={problem.path.translate(_IN_PROPERTY)},line={problem.line}"
    message = problem.message.translate(_IN_MESSAGE)
    return printable(f"::{problem.level} {place},title=prefpolicy {problem.code}::{message}")


def append_summary(path: Path, result: CheckResult, outcome: str) -> None:
    text = "\n\n".join(_summary(result, outcome))
    with path.open("a", encoding="utf-8") as file:
        file.write(f"{text[:_MAX_SUMMARY]}\n")


def _summary(result: CheckResult, outcome: str) -> Iterator[str]:
    yield "## Policy check"
    yield outcome
    if result.found:
        yield code_block("\n".join(map(str, result.problems)))
    changes = [part for pair in result.compared for part in _changes(*pair)]
    yield from changes
    if result.compared and not changes:
        yield "What agents read does not change."


def _changes(before: Policy, after: Policy) -> Iterator[str]:
    """For the global scope, and for each project whose own entries change."""
    differing = [
        rule
        for one, other in ((before, after), (after, before))
        for rule in one.rules
        if other.by_id.get(rule.id) != rule
    ]
    scopes = {GLOBAL: GLOBAL} | {casefold(rule.scope): rule.scope for rule in differing}
    for scope in scopes.values():
        old, new = (
            render(select(policy.rules, scope).delivered, "hermes").text
            for policy in (before, after)
        )
        if old != new:
            whom = "every agent" if scope == GLOBAL else f"an agent for {code_span(scope)}"
            yield f"### What {whom} reads"
            yield code_block(difference(old, new), "diff")
