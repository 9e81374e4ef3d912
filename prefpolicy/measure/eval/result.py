"""The results of a trial: for each case, and over all of them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import comb
from typing import Any, Literal, TypeAlias

from prefpolicy.measure.eval.case import Case, Reply
from prefpolicy.measure.eval.casefile import as_entry
from prefpolicy.measure.eval.trial import Trial
from prefpolicy.text.safe import plural

SIGNIFICANT = 0.05
CaseChange: TypeAlias = Literal["fixed", "broken", "unchanged", "error"]
TrialVerdict: TypeAlias = Literal["helps", "harms", "inconclusive", "incomplete", "untested"]


def mcnemar(fixed: int, broken: int) -> float:
    """The exact two-sided p: how often a fair coin would split the changed cases this unevenly."""
    changed = fixed + broken
    tail = sum(comb(changed, count) for count in range(min(fixed, broken) + 1))
    return min(1.0, 2 * tail / (1 << changed))


@dataclass(frozen=True)
class CaseRun:
    reply: Reply | None = None
    #: None after an error.
    passed: bool | None = None
    error: str = ""

    def as_dict(self) -> dict[str, Any]:
        reply = self.reply.as_dict() if self.reply else None
        return {"pass": self.passed, "reply": reply, "error": self.error or None}


def passes(runs: Sequence[CaseRun]) -> bool:
    """Repeats of a case are not independent, so they cast one vote: by their majority."""
    return sum(bool(run.passed) for run in runs) * 2 > len(runs)


@dataclass(frozen=True)
class CaseResult:
    """One case's runs without the change, and with it."""

    case: Case
    before: Sequence[CaseRun]
    after: Sequence[CaseRun]

    @property
    def error(self) -> str:
        return next((run.error for run in (*self.before, *self.after) if run.error), "")

    @property
    def change(self) -> CaseChange:
        if self.error:
            return "error"
        if passes(self.before) == passes(self.after):
            return "unchanged"
        return "fixed" if passes(self.after) else "broken"

    def as_dict(self) -> dict[str, Any]:
        return as_entry(self.case) | {
            "result": self.change,
            "without": [run.as_dict() for run in self.before],
            "with": [run.as_dict() for run in self.after],
        }


@dataclass(frozen=True)
class TrialResult:
    trial: Trial
    pairs: Sequence[CaseResult]

    @cached_property
    def counts(self) -> Counter[CaseChange]:
        return Counter(pair.change for pair in self.pairs)

    @property
    def p_value(self) -> float:
        return mcnemar(self.counts["fixed"], self.counts["broken"])

    @property
    def verdict(self) -> TrialVerdict:
        if not self.pairs:
            return "untested"
        if self.counts["error"]:
            return "incomplete"
        if self.p_value >= SIGNIFICANT:
            return "inconclusive"
        return "helps" if self.counts["fixed"] > self.counts["broken"] else "harms"

    def failure(self, fail_on: str | None) -> str:
        """Why the command fails, if it does."""
        fixed, broken, errors = (self.counts[name] for name in ("fixed", "broken", "error"))
        if errors:
            return f"{plural(errors, 'case')} ended in an error, so there is no verdict."
        if (fail_on == "broken" and broken) or (fail_on == "worse" and broken > fixed):
            return f"The change breaks {plural(broken, 'case')} and fixes {fixed}."
        if fail_on == "unproven" and self.pairs and self.verdict != "helps":
            return "The cases do not show that the change helps."
        return ""

    def as_dict(self) -> dict[str, Any]:
        return {
            "id": self.trial.id,
            "added": [rule.id for rule in self.trial.added],
            "removed": [rule.id for rule in self.trial.removed],
            "verdict": self.verdict,
            "fixed": self.counts["fixed"],
            "broken": self.counts["broken"],
            "unchanged": self.counts["unchanged"],
            "errors": self.counts["error"],
            "p_value": self.p_value,
            "cases": [pair.as_dict() for pair in self.pairs],
        }
