"""Judge a session's steps by one rule. A replay and the hook both ask `occasions`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple, TypeAlias

from prefpolicy.policy.reach import is_in
from prefpolicy.policy.steps import Ban, StepPattern, Steps
from prefpolicy.readers.json_fields import fingerprint
from prefpolicy.steps.step import Step
from prefpolicy.text.wildcards import fits

Verdict: TypeAlias = Literal["kept", "broken", "unknown"]


class Occasion(NamedTuple):
    """A step at which the rule had to have been kept."""

    verdict: Verdict
    step: Step
    #: The last `after` step before it.
    cause: Step | None = None


class Counted(NamedTuple):
    """What may be kept of an occasion."""

    #: As `Event.time`.
    time: float
    #: The same in every copy of the log.
    id: str
    verdict: Verdict
    #: `FILE:LINE` in the agent's log, if it was broken.
    place: str


def counted(found: Iterable[Occasion]) -> Iterator[Counted]:
    """One call can hold several occasions."""
    for call, group in groupby(found, lambda each: each.step.call):
        for number, each in enumerate(group):
            place = f"{call.log}:{call.line}" if each.verdict == "broken" else ""
            name = fingerprint(call.id, call.time, each.step.worktree, number)
            yield Counted(call.time, name, each.verdict, place)


def rank(verdict: Verdict) -> int:
    """Where copies of a session disagree, one lacks some steps. The highest verdict is right."""
    return ("unknown", "broken", "kept").index(verdict)


def occasions(check: Steps | Ban, steps: Sequence[Step]) -> list[Occasion]:
    """Each worktree is judged by itself, since tests that ran in one say nothing of another."""
    if isinstance(check, Ban):
        # A ban on a branch is kept or broken only by the steps that it names.
        tested = (
            s for s in steps if s.kind == check.kind and (not check.branch or _covers(check, s))
        )
        return [Occasion(_verdict_on(step, check), step) for step in tested]
    return [
        occasion
        for worktree in dict.fromkeys(step.worktree for step in steps if step.worktree)
        for occasion in _in_worktree(check, (s for s in steps if s.worktree in (worktree, "")))
    ]


def matter_of(ban: Ban, step: Step) -> str:
    """What a reminder of a ban is about. A session gets one for each."""
    return step.branch if ban.branch else step.text


def is_before(check: Steps, step: Step) -> bool:
    """Whether `step` is an occasion, if the steps that led to it make it one."""
    return _fits(check.before, step) if check.before else step.kind == "stop"


def _in_worktree(check: Steps, steps: Iterable[Step]) -> Iterator[Occasion]:
    cause, has_run, has_edited, has_gap = None, False, False, False
    for step in steps:
        if is_before(check, step) and (cause or has_gap or not check.after):
            kept: Verdict = "kept" if has_run or has_edited else "broken"
            # What was done for a failed push holds for the next try, which is counted instead.
            if kept == "broken" or not step.call.has_failed:
                yield Occasion("unknown" if has_gap else kept, step, cause)
                cause, has_run, has_edited, has_gap = None, False, False, False
            continue
        has_gap |= step.kind == "unseen"
        # Staging a file shows that it was changed, but not when.
        if step.kind != "stage" and _fits(check.after, step):
            cause, has_run = step, False
        if _fits(check.must, step):
            has_run |= step.kind == "run"
            has_edited |= step.kind != "run"


def _fits(pattern: StepPattern, step: Step) -> bool:
    if step.kind == "run":
        return any(runs(each, step) for each in pattern.run)
    return any(is_in(step.text, each) for each in pattern.edit)


def runs(pattern: str, step: Step) -> bool:
    """Only a pattern with a quotation mark sees into a quoted text. A final ` *` may be empty."""
    *wrapped, typed = step.spellings
    texts = [typed] if "'" in pattern or '"' in pattern else [step.text, *wrapped]
    return any(fits(pattern, text) or fits(pattern.removesuffix(" *"), text) for text in texts)


def _covers(ban: Ban, step: Step) -> bool:
    return runs(ban.subject, step) if ban.kind == "run" else is_in(step.text, ban.subject)


def _verdict_on(step: Step, ban: Ban) -> Verdict:
    if not _covers(ban, step) or (ban.branch and step.branch and not fits(ban.branch, step.branch)):
        return "kept"
    exceptions = {_verdict_on(step, each) for each in ban.unless}
    if "broken" in exceptions:
        return "kept"
    return "unknown" if "unknown" in exceptions or (ban.branch and not step.branch) else "broken"
