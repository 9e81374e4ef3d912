from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click

from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.llm import adviser_for, llm_options
from prefpolicy.cli.options import json_option, reading_options
from prefpolicy.cli.terminal import echo, echo_document, echo_json, hint, notify, progress, table
from prefpolicy.errors import InputError, PolicyError
from prefpolicy.git.workspace import Workspace
from prefpolicy.llm.choice import AGENTS, Choice
from prefpolicy.llm.study.adviser import Adviser
from prefpolicy.measure.eval.case import Case
from prefpolicy.measure.eval.casefile import as_entry, parse_cases, write_cases
from prefpolicy.measure.eval.from_evidence import build_cases, distinct, invented_cases
from prefpolicy.measure.eval.result import SIGNIFICANT, CaseResult, CaseRun, TrialResult, passes
from prefpolicy.measure.eval.runner import Runner
from prefpolicy.measure.eval.trial import Trial
from prefpolicy.outputs.formats.render import FORMATS
from prefpolicy.policy import yamlio
from prefpolicy.policy.policy import Policy
from prefpolicy.proposals.plan.proposal import PREFIX, find_id
from prefpolicy.proposals.state import read_state
from prefpolicy.readers.options import ReadOptions
from prefpolicy.runs.gather import gather
from prefpolicy.runs.logs import remembered
from prefpolicy.runs.model import chosen as chosen_model
from prefpolicy.text.safe import plural, shorten

_EXAMPLES = """\b
Examples:
  prefpolicy eval use-pnpm --agent claude
  prefpolicy eval use-pnpm --agent "python agent.py" --repeats 3 --jobs 4
  prefpolicy eval use-pnpm --print-cases > cases.yaml
  prefpolicy eval --base origin/main --cases cases.yaml --agent ./agent --fail-on worse
"""
_PROTOCOL = (
    'It reads {"policy": TEXT, "case": {...}, "actions": [...]} on stdin, and prints '
    '{"action": ...} with one of the actions or, if there are none, {"text": ...}.'
)
_ORDER = ("error", "broken", "fixed", "unchanged")
_MOST_ERRORS = 5
#: With fewer changed cases than this, no split of them is significant.
_FEWEST = 6


@click.command("eval", epilog=_EXAMPLES)
@click.argument("entry", metavar="[ID]", required=False)
@click.option(
    "--agent",
    metavar="COMMAND",
    help="claude, codex, gemini or your own program. No shell is used.",
)
@click.option("--base", metavar="REF", help="Instead of ID, test this branch as merged into REF.")
@click.option("--cases", metavar="FILE", help="Use these cases instead of building any.")
@click.option("--judge", metavar="COMMAND", help="The same, to judge replies in free text.")
@click.option(
    "--evidence",
    metavar="FILE",
    multiple=True,
    help="Also build cases from this file of corrections.",
)
@click.option("--print-cases", is_flag=True, help="Print the cases as a file, and run nothing.")
@click.option(
    "--repeats",
    metavar="N",
    type=click.IntRange(min=1),
    default=1,
    help="Runs of each case on each side; the majority counts. [default: 1]",
)
@click.option(
    "--jobs", metavar="N", type=click.IntRange(min=1), default=1, help="Runs at once. [default: 1]"
)
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(min=0, min_open=True),
    default=120,
    help="The longest that one run may take. [default: 120]",
)
@click.option(
    "--format",
    type=click.Choice(FORMATS),
    metavar="FORMAT",
    help="How the agent reads the policy, as in `render`. "
    "[default: agents for claude, codex and gemini, otherwise render's]",
)
@click.option(
    "--fail-on",
    type=click.Choice(["broken", "worse", "unproven"]),
    help="Exit 1 if any case breaks, if more break than are fixed, or unless the change helps.",
)
@llm_options()
@json_option
@reading_options
@pass_app
def command(
    app: App,
    entry: str | None,
    agent: str | None,
    base: str | None,
    cases: str | None,
    judge: str | None,
    evidence: tuple[str, ...],
    print_cases: bool,
    repeats: int,
    jobs: int,
    timeout: float,
    format: str | None,
    fail_on: str | None,
    llm: Choice,
    as_json: bool,
    reading: ReadOptions,
) -> None:
    """Run your agent with a rule and without, and compare.

    ID is an active rule or an open proposal. Where a model is set, it writes the cases for a rule
    whose evidence gives none.

    claude, codex and gemini run under your login, with no tools or instruction files. They also
    judge and write cases, unless you name another for that. Any other COMMAND is started once for
    each run. It reads {"policy", "case", "actions"} as JSON on stdin, and prints {"action": ...}
    with one of the actions or, if there are none, {"text": ...}.
    """
    if (entry is None) == (base is None):
        raise click.UsageError("Give either an ID or --base REF.")
    if agent is None and not print_cases:
        raise click.UsageError(
            "Give --agent claude, codex, gemini or COMMAND, or --print-cases to see the cases."
        )
    if cases is not None and evidence:
        raise click.UsageError("--cases replaces the evidence, so it takes no --evidence.")
    workspace = app.workspace()
    format = format or ("agents" if agent in AGENTS else "hermes")
    runner = None
    if agent is not None and not print_cases:
        runner = Runner(agent, judge, app.directory, timeout, repeats, jobs)
    if entry is None:
        trial = _trial_of_branch(workspace, base or "")
    else:
        trial = _trial_of(workspace, entry)
    noticeable = trial.is_noticeable(format)
    if not noticeable:
        chosen = []
    elif cases is not None:
        chosen = _cases_in(Path(app.source(cases)), trial)
    else:
        if agent in AGENTS and (writer := chosen_model(workspace, llm, otherwise=agent)):
            llm = writer
        adviser = adviser_for(app, workspace, llm)
        chosen = _cases_from_evidence(workspace, trial, app.sources(evidence), reading, adviser)
    if not chosen:
        _explain_untested(trial, noticeable)
    if not runner:
        _print_cases(chosen, as_json)
        return
    with progress() as update:
        result = runner.evaluate(trial, chosen, format, notify, update)
    if as_json:
        echo_json(result.as_dict())
    elif result.pairs:
        _print_result(result)
        if trial.id and trial.added and not result.counts["error"]:
            hint(_next_step(result))
    if result.pairs and result.counts["error"] == len(result.pairs) and agent not in AGENTS:
        hint(f"check the agent. {_PROTOCOL}")
    if failure := result.failure(fail_on):
        raise PolicyError(failure)


def _trial_of(workspace: Workspace, given: str) -> Trial:
    """Compare the policy with and without an active rule or an open proposal."""
    state = read_state(workspace)
    active = {} if given.startswith(PREFIX) else state.policy.by_id
    name = find_id(given, {*active, *state.proposals})
    if not name:
        raise InputError(
            f"No active rule or open proposal has the id {given!r}. "
            "`prefpolicy show` lists the rules, and `review` the proposals."
        )
    if name in active:
        return Trial.of_rule(state.policy, name)
    change = state.proposals[name].change
    return Trial.of_change(name, state.policy, change.sources, change.message)


def _trial_of_branch(workspace: Workspace, base: str) -> Trial:
    """Compare `base` with the result of merging HEAD into it."""
    git = workspace.git
    onto, head = git.resolve(base), git.resolve("HEAD")
    if not onto or not head:
        raise InputError(f"There is no commit {base} here. Fetch it, or correct the name.")
    fork = git.merge_base(onto, head)
    if not fork:
        raise InputError(f"HEAD shares no history with {base}. Check out with `fetch-depth: 0`.")
    old, new = (_policy_at(workspace, commit).sources for commit in (fork, head))
    sources = {
        name: new.get(name) for name in sorted({*old, *new}) if old.get(name) != new.get(name)
    }
    messages = git.text("log", "--no-show-signature", "--format=%B", f"{fork}..{head}", "--")
    return Trial.of_change(None, _policy_at(workspace, onto), sources, messages)


def _policy_at(workspace: Workspace, commit: str) -> Policy:
    has_policy = workspace.git.blobs([f"{commit}:{workspace.config_path}"])
    return workspace.policy(commit) if has_policy else Policy(workspace.rules_folder)


def _cases_in(path: Path, trial: Trial) -> list[Case]:
    try:
        text = yamlio.decode(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Correct --cases.") from None
    project = trial.projects[0] if len(trial.projects) == 1 else ""
    criterion = "\n".join(rule.sentence for rule in trial.added)
    return parse_cases(text, str(path), project=project, criterion=criterion)


def _cases_from_evidence(
    workspace: Workspace,
    trial: Trial,
    files: Sequence[str],
    reading: ReadOptions,
    adviser: Adviser | None,
) -> list[Case]:
    """Build cases from the store and `files`. Nothing is stored."""
    # A pull request's checkout may lack the base branch, so history is read only for an id.
    past_rules = read_state(workspace).past_rules if trial.id else []
    dropped = [each.rule for each in past_rules if each.status == "dropped"]
    with (
        progress() as update,
        gather(workspace, files, reading, notify=notify, progress=update) as found,
    ):
        by_rule = build_cases(trial, found.evidence, dropped, found.meaning)
        for rule in trial.added:
            if adviser and not by_rule[rule.id]:
                quotes = [item.text for item in found.store.items(rule.cited) if item.text]
                by_rule[rule.id] = invented_cases(rule, adviser.tasks_for(rule.sentence, quotes))
    cases = list(distinct(case for each in by_rule.values() for case in each))
    if lacking := [rule.id for rule in trial.added if not by_rule[rule.id]]:
        if adviser:
            raise InputError(
                f"The evidence here gives no case for {', '.join(lacking)}, and the model wrote "
                "none. Try again, or give your own with --cases FILE."
            )
        about_rows = (
            " More rows come from --evidence FILE. A correction in words is a case only if its row "
            "also has the task (`subject`) or the draft (`before_json`)."
        )
        reads_logs = not files and (reading.agents or remembered(workspace)[0])
        raise InputError(
            f"The evidence here gives no case for {', '.join(lacking)}. Have a model write cases "
            "with --llm claude, or give your own with --cases FILE."
            + ("" if reads_logs else about_rows)
        )
    return cases


def _explain_untested(trial: Trial, noticeable: bool) -> None:
    """A branch with nothing to test passes, so that the check can run on every pull request."""
    if noticeable:
        why = "The change only removes entries, and the evidence here gives no case. See --cases."
    elif trial.id in trial.after.by_id and trial.id not in trial.before.by_id:
        why = f"No agent reads {trial.id}: it is overridden or over the cap. See `prefpolicy show`."
    else:
        why = "The change does not alter what an agent reads, so there is nothing to test."
    if trial.id:
        raise InputError(why)
    notify(why)


def _print_cases(cases: list[Case], as_json: bool) -> None:
    if as_json:
        echo_json({"cases": list(map(as_entry, cases))})
    else:
        echo_document(write_cases(cases))


def _print_result(result: TrialResult) -> None:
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


def _next_step(result: TrialResult) -> str:
    trial = result.trial
    if not all(passes(pair.after) for pair in result.pairs):
        return "read the failing replies with --json. If the rule is at fault, reword it."
    if result.verdict != "helps":
        return "add harder cases. Run this again with --print-cases for a file to give to --cases."
    if trial.is_active:
        return "keep the rule. `prefpolicy report` shows how it does in real use."
    return f"prefpolicy accept {trial.id}"


def _row(pair: CaseResult) -> tuple[str, ...]:
    return pair.change, _side(pair.before), _side(pair.after), pair.case.role, pair.case.name


def _side(runs: Sequence[CaseRun]) -> str:
    if any(run.error for run in runs):
        return "error"
    passed = passes(runs)
    votes = f" {sum(bool(run.passed) for run in runs)}/{len(runs)}" if len(runs) > 1 else ""
    typical = Counter(run.reply.action for run in runs if run.reply and run.passed == passed)
    action = shorten(typical.most_common(1)[0][0].removeprefix("priority:"), 20)
    return f"{'pass' if passed else 'fail'}{votes}{f' ({action})' if action else ''}"


def _totals(result: TrialResult) -> str:
    counts = result.counts
    failing = sum(p.change == "unchanged" and not passes(p.after) for p in result.pairs)
    parts = (
        f"{counts['fixed']} fixed",
        f"{counts['broken']} broken",
        f"{counts['unchanged']} unchanged" + (f" ({failing} still failing)" if failing else ""),
        plural(counts["error"], "error") if counts["error"] else "",
    )
    return f"{plural(len(result.pairs), 'case')}: {', '.join(filter(None, parts))}."


def _reason(result: TrialResult) -> str:
    changed = result.counts["fixed"] + result.counts["broken"]
    if not changed:
        return "the change fixed nothing and broke nothing here."
    p = "p < 0.001" if result.p_value < 0.001 else f"p = {result.p_value:.2g}"
    test = f"(exact McNemar test, {p})."
    if result.p_value < SIGNIFICANT:
        return f"chance is unlikely to explain this {test}"
    few = f" A verdict takes at least {_FEWEST} changed cases." if changed < _FEWEST else ""
    return f"chance could explain this {test}{few}"
