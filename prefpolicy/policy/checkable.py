"""Which rules can be checked against a coding agent's steps, and as what."""

import json
import re

from prefpolicy.policy.guardrail_text import says_its_match
from prefpolicy.policy.match import Match, casefold
from prefpolicy.policy.proviso import provisos_of
from prefpolicy.policy.rule import Rule
from prefpolicy.policy.steps import Ban, Steps

#: By the tool that a ban names: the kind of step, and the argument that holds its subject.
_TOOLS = {"bash": ("run", "command"), "edit": ("edit", "file_path")}
#: What no step has: several commands, a variable in front of one, or a path outside the worktree.
_NO_STEP = {
    "run": re.compile(r"""\A(?:\w+=|\s)|\A(?:[^'"]|'[^']*'|"[^"]*")*?[;&|<>\n]"""),
    "edit": re.compile(r"\A(?:[/~]|\.\.?/|[A-Za-z]:)"),
}
WANTED = {
    "run": 'one command that starts with its program, as in "make test*"',
    "edit": 'a glob from the top of the repository, as in "src/**"',
}


def check_of(rule: Rule) -> Steps | Ban | None:
    """The rule's `steps`, or else the ban in its `match`."""
    if rule.steps or rule.action != "reject" or rule.topics or rule.paths or provisos_of(rule):
        return rule.steps
    return ban_of(rule.match, rule.match.tool)


def is_worded_ban(rule: Rule) -> bool:
    """Whether it is a rule in a person's words, to which `graduate` has added a ban."""
    return bool(rule.enforced) and isinstance(check_of(rule), Ban) and not says_its_match(rule)


def ban_of(match: Match, tool: str) -> Ban | None:
    """None if it has a condition that no step can show, since leaving that out would widen it."""
    kind, argument = _TOOLS.get(casefold(match.tool or tool), ("", ""))
    given = json.loads(match.arguments or "{}")
    exact = given.pop(argument, "")
    if (
        not kind
        or given
        or set(match.as_dict()) - {"tool", "subject", "arguments", "branch", "unless"}
    ):
        return None
    if not isinstance(exact, str) or "*" in exact or (exact and match.subject):
        return None
    subject = (match.subject or exact or "*").removeprefix("./" if kind == "edit" else "")
    unless = [ban_of(each, tool) for each in match.unless]
    if not can_be_a_step(kind, subject) or not all(unless):
        return None
    return Ban(kind, subject, match.branch, tuple(e for e in unless if e and e.kind == kind))


def can_be_a_step(kind: str, pattern: str) -> bool:
    return not _NO_STEP[kind].search(pattern)
