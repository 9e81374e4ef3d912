"""Show how often a rule would have stopped the agent in past sessions, with the latest examples."""

import datetime
from collections.abc import Sequence

from prefpolicy.cli import terminal
from prefpolicy.policy.rule import Rule
from prefpolicy.policy.steps import Ban, Steps
from prefpolicy.steps.evaluator import counted, matter_of, occasions, rank
from prefpolicy.steps.step import Step
from prefpolicy.text.safe import code_span, plural, shorten
from prefpolicy.text.secrets import redact

_EXAMPLES_SHOWN = 5


def show_replay(rule: Rule, check: Steps | Ban, sessions: Sequence[Sequence[Step]]) -> str:
    """Returns the counts as a sentence. The examples are for this terminal alone."""
    terminal.echo(f"{rule.sentence}\n  Checked as: {check.in_words()}\n")
    if not sessions:
        terminal.echo(
            "There are no logs to replay. To read others, name them or add --from AGENT.\n"
        )
        return "It was not replayed over any logs."
    judged = [each for steps in sessions for each in occasions(check, steps)]
    pairs = sorted(
        zip(counted(judged), judged, strict=True), key=lambda each: rank(each[0].verdict)
    )
    found = {row.id: occasion for row, occasion in pairs}
    verdicts = [each.verdict for each in found.values()]
    broken = [each for each in found.values() if each.verdict == "broken"]
    if isinstance(check, Ban) and rule.enforced == "remind":
        firsts = {(e.step.call.log, matter_of(check, e.step)): e for e in reversed(broken)}
        broken = list(firsts.values())
    summary = (
        f"In {plural(len(sessions), 'past session')}, it would have stopped the agent at "
        f"{len(broken):,} of {plural(len(verdicts), *check.noun)}"
    )
    unknown = verdicts.count("unknown")
    summary += f", and {unknown:,} could not be judged." if unknown else "."
    terminal.echo(summary)
    for each in sorted(broken, key=lambda each: -each.step.call.time)[:_EXAMPLES_SHOWN]:
        call = each.step.call
        when = f"{datetime.datetime.fromtimestamp(call.time):%Y-%m-%d %H:%M}  " if call.time else ""
        story = ", then ".join(_in_words(step) for step in (each.cause, each.step) if step)
        terminal.echo(f"  {when}{story}\n    {call.log}:{call.line}")
    terminal.echo()
    return summary


def _in_words(step: Step) -> str:
    verb = {"run": "ran", "edit": "edited"}.get(step.kind)
    return f"{verb} {code_span(shorten(redact(step.text), 70))}" if verb else "ended its turn"
