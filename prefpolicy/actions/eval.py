"""Find what `eval` is to compare, and the cases to compare it on."""

from collections.abc import Sequence
from pathlib import Path

from prefpolicy.errors import InputError
from prefpolicy.git.workspace import Workspace
from prefpolicy.llm.study.advisor import Adviser
from prefpolicy.measure.eval.build import build_cases, distinct
from prefpolicy.measure.eval.case import Case, Expectation
from prefpolicy.measure.eval.casefile import parse_cases
from prefpolicy.measure.eval.trial import Trial
from prefpolicy.policy import yamlio
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.rule import GLOBAL, Rule
from prefpolicy.proposals.plan.proposal import PREFIX, find_id
from prefpolicy.proposals.state import read_state
from prefpolicy.readers.ingest import Progress
from prefpolicy.readers.options import ReadOptions
from prefpolicy.runs.gather import gather
from prefpolicy.text.safe import shorten


def trial_of(workspace: Workspace, given: str) -> Trial:
    """An active rule against the policy without it, or the base against a proposal merged."""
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


def trial_of_branch(workspace: Workspace, base: str) -> Trial:
    """`base` against HEAD merged into it."""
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


def cases_in(path: Path, trial: Trial) -> list[Case]:
    try:
        text = yamlio.decode(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Correct --cases.") from None
    project = trial.projects[0] if len(trial.projects) == 1 else ""
    criterion = "\n".join(rule.sentence for rule in trial.added)
    return parse_cases(text, str(path), project=project, criterion=criterion)


def cases_from_evidence(
    workspace: Workspace,
    trial: Trial,
    files: Sequence[str],
    reading: ReadOptions,
    progress: Progress | None = None,
    adviser: Adviser | None = None,
) -> list[Case]:
    """From the store and `files`, writing nothing."""
    # A pull request's checkout may lack the base branch, so only an id brings the history in.
    past_rules = read_state(workspace).past_rules if trial.id else []
    dropped = [each.rule for each in past_rules if each.status == "dropped"]
    with gather(workspace, files, reading, notify=workspace.notify, progress=progress) as found:
        by_rule = build_cases(trial, found.evidence, dropped, found.meaning)
        for rule in trial.added:
            if adviser and not by_rule[rule.id]:
                quotes = [item.text for item in found.store.items(rule.cited) if item.text]
                by_rule[rule.id] = _invented(rule, adviser.tasks_for(rule.sentence, quotes))
    cases = list(distinct(case for each in by_rule.values() for case in each))
    if lacking := [rule.id for rule in trial.added if not by_rule[rule.id]]:
        raise InputError(
            f"The evidence here gives no case for {', '.join(lacking)}. Name an export with "
            "--evidence FILE, have a model write cases with --llm, or give your own with --cases "
            "FILE. A correction in words is a case only if its row also has the task (`subject`) "
            "or the draft (`before_json`)."
        )
    return cases


def _invented(rule: Rule, prompts: Sequence[str]) -> list[Case]:
    return [
        Case(
            name=shorten(prompt, 70),
            role="invented",
            input={"prompt": prompt},
            expect=Expectation(criterion=rule.sentence),
            project="" if rule.scope == GLOBAL else rule.scope,
        )
        for prompt in prompts
    ]
