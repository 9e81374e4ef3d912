"""The result of `eval`, for a terminal."""

from collections import Counter
from collections.abc import Sequence

from prefpolicy.cli.terminal import echo, table
from prefpolicy.measure.eval.result import SIGNIFICANT, Pair, Result, Run, passes
from prefpolicy.text.safe import plural, shorten

_ORDER = ("error", "broken", "fixed", "unchanged")
_MOST_ERRORS = 5
#: With fewer changed cases than this, no split of them is significant.
_FEWEST = 6


def print_result(result: Result) -> None:
    trial = result.trial
    for rule in trial.added:
        echo(f"{'~' if rule.id in trial.before.by_id else '+'} {rule.sentence}")
    for rule in trial.removed:
        echo(f"- {rule.sentence}")
    echo()
    pairs = sorted(result.pairs, key=lambda pair: _ORDER.index(pair.change))
    table(("Result", "Without", "With", "Role", "Case"), list(map(_row, pairs)))
    echo()
    errors = Counter(pair.error for pair in pairs if pair.error)
    for error, count in list(errors.items())[:_MOST_ERRORS]:
        echo(f"{plural(count, 'case')}: {error}")
    echo(_totals(result))
    if not errors:
        echo(f"{result.verdict}: {_reason(result)}")


def _row(pair: Pair) -> tuple[str, ...]:
    return pair.change, _side(pair.before), _side(pair.after), pair.case.role, pair.case.name


def _side(runs: Sequence[Run]) -> str:
    if any(run.error for run in runs):
        return "error"
    passed = passes(runs)
    votes = f" {sum(bool(run.passed) for run in runs)}/{len(runs)}" if len(runs) > 1 else ""
    typical = Counter(run.reply.action for run in runs if run.reply and run.passed == passed)
    action = shorten(typical.most_common(1)[0][0].removeprefix("priority:"), 20)
    return f"{'pass' if passed else 'fail'}{votes}{f' ({action})' if action else ''}"


def _totals(result: Result) -> str:
    counts = result.counts
    failing = sum(p.change == "unchanged" and not passes(p.after) for p in result.pairs)
    parts = (
        f"{counts['fixed']} fixed",
        f"{counts['broken']} broken",
        f"{counts['unchanged']} unchanged" + (f" ({failing} still failing)" if failing else ""),
        plural(counts["error"], "error") if counts["error"] else "",
    )
    return f"{plural(len(result.pairs), 'case')}: {', '.join(filter(None, parts))}."


def _reason(result: Result) -> str:
    changed = result.counts["fixed"] + result.counts["broken"]
    if not changed:
        return "the change fixed nothing and broke nothing here."
    p = "p < 0.001" if result.p_value < 0.001 else f"p = {result.p_value:.2g}"
    test = f"(exact McNemar test, {p})."
    if result.p_value < SIGNIFICANT:
        return f"chance is unlikely to explain this {test}"
    few = f" A verdict takes at least {_FEWEST} changed cases." if changed < _FEWEST else ""
    return f"chance could explain this {test}{few}"
