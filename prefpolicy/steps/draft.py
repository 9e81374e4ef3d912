"""What a rule is to check, as a person's flags or a model give it, and what is wrong with that."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from prefpolicy.policy.checkable import WANTED, can_be_a_step, check_of
from prefpolicy.policy.match import Match
from prefpolicy.policy.reach import is_in
from prefpolicy.policy.rule import Rule
from prefpolicy.policy.steps import STOP, StepPattern, Steps
from prefpolicy.steps.evaluator import runs
from prefpolicy.steps.step import Step
from prefpolicy.text.safe import code_span
from prefpolicy.text.wildcards import fits

_EITHER = "a rule is either a ban or has steps; make two rules"


@dataclass
class Draft:
    """Either steps, from `must_*`, `before` and perhaps `after_*`; or a ban, from `never_*`."""

    after_edit: list[str] = field(default_factory=list)
    after_run: list[str] = field(default_factory=list)
    must_run: list[str] = field(default_factory=list)
    must_edit: list[str] = field(default_factory=list)
    before: list[str] = field(default_factory=list)
    never_run: str = ""
    never_edit: str = ""
    branch: str = ""


class BadDraft(ValueError):
    """The message says what is wrong, and how to mend it."""


def drafted(rule: Rule, draft: Draft) -> Rule:
    """`rule` with the draft in place of what it checked before."""
    if draft.never_run or draft.never_edit or draft.branch:
        rule = replace(rule, steps=None, action="reject", match=_ban_in(draft))
    elif rule.match:
        raise BadDraft(_EITHER)
    else:
        rule = replace(rule, steps=_steps_in(draft, rule.paths))
    for kind, pattern in _patterns(draft):
        if not can_be_a_step(kind, pattern) or (kind == "run" and pattern[:1] in "*"):
            raise BadDraft(f"{code_span(pattern)} is not {WANTED[kind]}")
    if not check_of(rule):
        raise BadDraft(
            "a ban would hold everywhere, and the rule has `paths`, `topics` or a proviso; "
            "state a rule without them with `prefpolicy add`, and graduate that"
        )
    return rule


def _ban_in(draft: Draft) -> Match:
    if bool(draft.never_run) == bool(draft.never_edit):
        raise BadDraft("a ban needs either --never-run or --never-edit")
    if replace(draft, never_run="", never_edit="", branch="") != Draft():
        raise BadDraft(_EITHER)
    tool = "Bash" if draft.never_run else "Edit"
    glob = draft.never_edit + "**" * draft.never_edit.endswith("/")
    return Match(tool=tool, subject=draft.never_run or glob, branch=draft.branch)


def _steps_in(draft: Draft, paths: Sequence[str]) -> Steps:
    after = StepPattern(tuple(draft.after_run), tuple(draft.after_edit))
    must = StepPattern(tuple(draft.must_run), tuple(draft.must_edit))
    if not must or not draft.before:
        raise BadDraft("steps need --must-run or --must-edit, and --before")
    if STOP in draft.before and set(draft.before) != {STOP}:
        raise BadDraft(f"--before is either {STOP} or commands")
    before = StepPattern(tuple(each for each in draft.before if each != STOP))
    for one in must.run:
        if any(fits(one, other) or fits(other, one) for other in before.run):
            raise BadDraft(f"{code_span(one)} cannot come before itself; make it narrower")
    return Steps(after or StepPattern(edit=tuple(paths)), must, before)


def _patterns(draft: Draft) -> Iterator[tuple[str, str]]:
    commands = (*draft.after_run, *draft.must_run, *draft.before, *filter(None, [draft.never_run]))
    yield from (("run", each) for each in commands if each != STOP)
    globs = (*draft.after_edit, *draft.must_edit, *filter(None, [draft.never_edit]))
    yield from (("edit", each) for each in globs)


def unseen_patterns(draft: Draft, steps: Sequence[Step], files: Sequence[str]) -> list[str]:
    """The commands that the agent never ran, and the globs that fit no file. They may be typos."""
    commands = [step for step in steps if step.kind == "run"]
    paths = {*files, *(step.text for step in steps if step.kind in ("edit", "stage"))}

    def is_seen(kind: str, pattern: str) -> bool:
        if kind == "run":
            return any(runs(pattern, step) for step in commands)
        return any(is_in(path, pattern) for path in paths)

    return [pattern for kind, pattern in _patterns(draft) if not is_seen(kind, pattern)]
