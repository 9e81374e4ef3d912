"""Run an agent on each case, without a change to the policy and with it."""

import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from prefpolicy.errors import InputError
from prefpolicy.llm.protocol import NoAnswer, Refused
from prefpolicy.measure.eval import protocol
from prefpolicy.measure.eval.case import Case
from prefpolicy.measure.eval.installed import Agent, InstalledAgent, agent_for
from prefpolicy.measure.eval.result import CaseResult, CaseRun, TrialResult
from prefpolicy.measure.eval.trial import Trial
from prefpolicy.readers.ingest import Progress
from prefpolicy.text.safe import plural

#: An agent that fails this often before it has once answered is not asked again.
MAX_FIRST_FAILURES = 6


class Runner:
    def __init__(
        self, agent: str, judge: str | None, folder: Path, timeout: float, repeats: int, jobs: int
    ) -> None:
        self._repeats, self._jobs, self._stop = repeats, jobs, threading.Event()
        self._agent = agent_for("--agent", agent, folder, timeout, self._stop)
        # Without --judge, an installed agent judges too.
        self._judge: Agent | None = self._agent if isinstance(self._agent, InstalledAgent) else None
        if judge is not None:
            self._judge = agent_for("--judge", judge, folder, timeout, self._stop)
        #: Why nothing more is asked, such as a missing login or a usage limit.
        self._refusal = ""
        self._errors: list[str] = []
        self._has_answered = False

    def evaluate(
        self,
        trial: Trial,
        cases: Sequence[Case],
        format: str,
        notify: Callable[[str], None],
        progress: Progress | None,
    ) -> TrialResult:
        texts = {name: trial.texts(name, format) for name in {case.project for case in cases}}
        cases = _affected_cases(cases, texts, notify)
        if not self._judge:
            cases = _needing_no_judge(cases, notify)
        # The sides alternate, so that an agent which drifts over time favours neither.
        asked = [
            (case, policy)
            for case in cases
            for _ in range(self._repeats)
            for policy in texts[case.project]
        ]
        self._announce([case for case, _ in asked], notify)
        runs = self._run_all(asked, progress or (lambda *_: None))
        step = 2 * self._repeats
        own = (runs[start : start + step] for start in range(0, len(runs), step))
        pairs = [
            CaseResult(case, each[::2], each[1::2]) for case, each in zip(cases, own, strict=True)
        ]
        return TrialResult(trial, pairs)

    def _announce(self, runs: Sequence[Case], notify: Callable[[str], None]) -> None:
        judged = sum(bool(case.expect.criterion) for case in runs)
        for who, count, purpose in (
            (self._agent, len(runs), "to try each case with the change and without"),
            (self._judge, judged, "to judge the replies"),
        ):
            if count and isinstance(who, InstalledAgent):
                notify(f"Sending {count} requests to `{who.name}` under your login, {purpose}.")

    def _run_all(self, asked: Sequence[tuple[Case, str]], progress: Progress) -> list[CaseRun]:
        pool = ThreadPoolExecutor(self._jobs)
        try:
            progress("Asking the agent", 0, len(asked))
            futures = [pool.submit(self._run, *each) for each in asked]
            for done, _ in enumerate(as_completed(futures), 1):
                progress("Asking the agent", done, len(asked))
            return [future.result() for future in futures]
        finally:
            self._stop.set()  # After Ctrl-C, this ends the programs that are still running.
            pool.shutdown(cancel_futures=True)

    def _run(self, case: Case, policy: str) -> CaseRun:
        if self._refusal:
            return CaseRun(error=self._refusal)
        if not self._has_answered and len(self._errors) >= MAX_FIRST_FAILURES:
            return CaseRun(error=f"not run, because the first {MAX_FIRST_FAILURES} runs failed")
        who, reply, judge = "agent", None, self._judge
        try:
            output = self._agent.ask(protocol.agent_request(case, policy))
            reply = protocol.read_reply(output, case)
            passed = case.expect.is_met(reply)
            if passed and judge and case.expect.criterion:
                who = "judge"
                output = judge.ask(protocol.judge_request(case, reply))
                passed = protocol.read_judgment(output)
        except NoAnswer as error:
            self._errors.append(str(error))
            if isinstance(error, Refused):
                self._refusal = f"the {who} {error}"
            return CaseRun(reply, error=f"the {who} {error}")
        self._has_answered = True
        return CaseRun(reply, passed)


def _affected_cases(
    cases: Sequence[Case], texts: Mapping[str, tuple[str, str]], notify: Callable[[str], None]
) -> list[Case]:
    """The cases whose policy text the change alters. For the others, any difference is noise."""
    reached = [case for case in cases if len(set(texts[case.project])) == 2]
    if cases and not reached:
        raise InputError("The change reaches no case's project. Give each its scope as `project`.")
    if left_out := len(cases) - len(reached):
        notify(f"Left out {plural(left_out, 'case')} of a project that the change does not reach.")
    return reached


def _needing_no_judge(cases: Sequence[Case], notify: Callable[[str], None]) -> Sequence[Case]:
    """Leave out cases that need a judge, but only if they are evidence and other evidence stays."""
    plain = [case for case in cases if not case.expect.criterion]
    worded = [case for case in cases if case.expect.criterion]
    if not worded:
        return cases
    count = plural(len(worded), "case")
    if {case.role for case in worded} == {"evidence"} <= {case.role for case in plain}:
        notify(f"Left out {count} in free text, for want of --judge COMMAND.")
        return plain
    raise InputError(
        f"Nothing can judge {count}, such as {worded[0].name!r}. Give --judge COMMAND, "
        "or say in --cases FILE what a reply `contains` or `excludes`."
    )
