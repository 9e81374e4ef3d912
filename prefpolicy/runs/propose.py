"""One `propose` run: read, mine, plan, then write the branches, publish them and log it."""

import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from prefpolicy.clock import now
from prefpolicy.errors import InputError, PolicyError
from prefpolicy.git.commands import Move
from prefpolicy.git.workspace import Workspace
from prefpolicy.policy.config import parse_config
from prefpolicy.policy.dismissal import Dismissal
from prefpolicy.proposals.branches import commit_proposals
from prefpolicy.proposals.journal.journal import Journal
from prefpolicy.proposals.journal.run_log import LogLine
from prefpolicy.proposals.plan.outcome import Outcome
from prefpolicy.proposals.plan.outgoing import failure_line, log_lines
from prefpolicy.proposals.plan.proposal import PREFIX, count_own
from prefpolicy.proposals.plan.run import Plan
from prefpolicy.proposals.remote import Remote
from prefpolicy.proposals.state import State, read_state
from prefpolicy.readers.ingest import Progress
from prefpolicy.readers.options import ReadOptions
from prefpolicy.runs.cache import cache_key
from prefpolicy.runs.gather import Gathered
from prefpolicy.runs.hermes import append_run_log
from prefpolicy.runs.notes import RunRecord, end_run, read_note, write_note
from prefpolicy.runs.planning import (
    EVERYWHERE_FILE,
    RunRequest,
    gather_for,
    let_model_read,
    outcome_of,
)
from prefpolicy.runs.replay import active_checks, replay
from prefpolicy.runs.usage import usage_in
from prefpolicy.runs.waiting import QUEUE_FILE
from prefpolicy.store.store import Store

# Most runs are local, so the modules that publish are imported where they are used.
if TYPE_CHECKING:
    from prefpolicy.github.pulls import Pulls


def preview(workspace: Workspace, request: RunRequest, progress: Progress | None = None) -> Outcome:
    """What `propose` would do, going by what was last fetched. Writes and sends nothing."""
    state = read_state(workspace, publishing=request.push)
    if request.push:
        _follow_remote_settings(workspace)
    with gather_for(workspace, request, workspace.notify, progress) as found:
        studied = let_model_read(found, state, request, dry_run=True)
        return outcome_of(found, state, replace(request, model=None), studied)


def propose_by_hand(
    workspace: Workspace, request: RunRequest, progress: Progress | None = None
) -> Outcome:
    """Run `propose` and record it for `status`. A failure shows in the terminal instead."""
    run = RunRecord(time.time())
    outcome = propose(workspace, request, progress)
    end_run(workspace.private, summary_of(run, request, outcome))
    return outcome


def summary_of(run: RunRecord, request: RunRequest, outcome: Outcome) -> RunRecord:
    doubtful = sum(each.is_doubtful_statement for each in outcome.candidates)
    run = run._replace(opened=len(outcome.opened), doubtful=doubtful)
    if not (request.model and (studied := outcome.studied)):
        return run
    return run._replace(
        model=request.model.choice.recipient,
        messages=studied.read,
        requests=request.model.requests,
        left=studied.left,
        error=studied.error,
    )


def propose(workspace: Workspace, request: RunRequest, progress: Progress | None = None) -> Outcome:
    workspace.git.require_identity()
    remote = Remote(workspace)
    # Each of these refuses before anything is stored: no token, no remote or a newer format.
    github = None
    if request.pr:
        from prefpolicy.github.pulls import find_github, open_pulls

        github = find_github(workspace)
    if not request.push:
        workspace.policy()
    elif not github:
        remote.url()
    with ExitStack() as stack:
        stack.enter_context(workspace.lock())
        notes, lines, found = _note_empty_store(workspace), list[LogLine](), None
        try:
            if not workspace.git.unattended:
                remote.complete()  # Naming the evidence's projects reads earlier decisions.
            found = stack.enter_context(
                gather_for(workspace, request, workspace.notify, progress, keep=True)
            )
            pulls = stack.enter_context(open_pulls(workspace, github)) if github else None
            outcome = _run(workspace, request, found, pulls, lines)
        except PolicyError as error:
            if not found and isinstance(error, InputError):
                raise  # Bad input is no run, and leaves no trace.
            with suppress(PolicyError):
                journal = _log(
                    workspace, [*lines, *notes, failure_line(error)], found if lines else None
                )
                if request.push:
                    # This fails if the remote lacks the base. Pushing the journal there would
                    # make it the default branch.
                    remote.fetch()
                    journal.reload()
                    remote.push_journal(journal)
            raise
        journal = _log(workspace, lines + notes, found)
        if request.push:
            remote.push_journal(journal)
        return outcome


def refill(workspace: Workspace) -> State:
    """Open the proposals that `max_open` held back, if there is now room, and return the state.

    This uses the stored evidence alone: it reads no file and asks no model.
    """
    state, note = read_state(workspace), read_note(workspace.private / QUEUE_FILE)
    if not note.get("count"):
        return state
    limit = workspace.config.max_open if note["limit"] is None else note["limit"]
    if count_own(state.proposals.values()) >= limit:
        return state
    request = RunRequest(
        reading=ReadOptions(agents=("none",)),
        broad=note["broad"],
        limit=note["limit"],
    )
    with (
        workspace.lock(),
        gather_for(workspace, request, lambda _: None, None, keep=True) as found,
    ):
        lines: list[LogLine] = []
        _run(workspace, request, found, None, lines)
        _log(workspace, lines, found)
    return read_state(workspace)


def _note_empty_store(workspace: Workspace) -> list[LogLine]:
    """Warn if the store's file is empty, since it will start again. Returns lines for the log."""
    if not workspace.store_path.is_file() or workspace.store_path.stat().st_size:
        return []
    workspace.notify(
        f"{workspace.store_path} was empty, so the evidence starts again. "
        "To get earlier evidence back, give `prefpolicy propose` its logs or files again."
    )
    return [LogLine("the evidence store was empty, and was started again")]


def _run(
    workspace: Workspace,
    request: RunRequest,
    found: Gathered,
    pulls: "Pulls | None",
    lines: list[LogLine],
) -> Outcome:
    """Plan, commit and publish. Adds to `lines` as it goes, so that a failed run is logged."""
    remote = Remote(workspace)
    if request.push:
        remote.fetch()
        _follow_remote_settings(workspace)
    refusals = []
    if pulls:
        pulls.drop_withdrawn_copies()
        refusals = pulls.record_refusals(Journal(workspace))
    state = read_state(workspace, publishing=request.push)
    replay(found, active_checks(found, state).values(), keep=True)
    studied = None
    if request.model:
        with workspace.asking_model():
            studied = let_model_read(found, state, request)
        state = read_state(workspace, publishing=request.push)
    waiting = set()
    if request.push:
        from prefpolicy.proposals.rebuild import edited_in_private, squash

        if edited := edited_in_private(state):
            waiting = squash(workspace, state, edited, usage_in(workspace, state, found))
            state = read_state(workspace, publishing=True)
    is_put_off = bool(request.needs_model and studied and studied.error and not studied.read)
    if is_put_off:
        request = replace(request, limit=0)
    _remember_dropped(workspace, state)
    outcome = replace(outcome_of(found, state, request, studied), refusals=refusals)
    tips = _commit(workspace, state, outcome.plan, found.store)
    _move_local_branches(workspace, state, tips)
    if request.reading.everywhere:
        write_note(workspace.private / EVERYWHERE_FILE, dict.fromkeys(outcome.plan.proposals))
    if not is_put_off:
        queue = {"count": outcome.queued, "limit": request.limit, "broad": request.broad}
        write_note(workspace.private / QUEUE_FILE, queue)
    ready, urls = {name: tip for name, tip in tips.items() if name not in waiting}, {}
    try:
        if request.push:
            from prefpolicy.runs.publish import Publisher

            urls = Publisher(workspace, state, pulls).publish(outcome.plan, ready)
    finally:
        pushed = workspace.git.refs(workspace.tracking(PREFIX)) if request.push else {}
        outcome = replace(outcome, published={*state.published, *pushed})
        lines += log_lines(outcome, found.store.new_since_last_run())
    return replace(outcome, done=True, urls=urls)


def _remember_dropped(workspace: Workspace, state: State) -> None:
    dropped = [each for each in state.past_rules if each.status == "dropped"]
    pushed = workspace.git.resolve(workspace.tracking(workspace.base_branch)) if dropped else None
    state.journal.remember_dropped(
        (Dismissal(each.rule.id, each.rule, each.since, "", each.reason) for each in dropped),
        published=workspace.history(pushed).latest() if pushed else (),
    )


def _follow_remote_settings(workspace: Workspace) -> None:
    """Take the publishing settings from the remote's base, for a machine that never pulls."""
    git, path = workspace.git, workspace.config_path
    base, head = git.resolve(workspace.tracking(workspace.base_branch)), git.resolve("HEAD")
    fork = git.merge_base(head, base) if head and base and head != base else None
    versions = git.blobs(f"{commit}:{path}" for commit in (fork, base) if fork)
    if len(versions) == 2:
        old, new = (parse_config(content, path) for content in versions.values())
        names = ("max_open", "quote_evidence")
        theirs = {n: getattr(new, n) for n in names if getattr(new, n) != getattr(old, n)}
        workspace.config = replace(workspace.config, **theirs)


def _commit(workspace: Workspace, state: State, plan: Plan, store: Store) -> dict[str, str]:
    """The commit of every proposal that stays open. An unchanged one keeps its commit."""
    staying = [each for name, each in state.proposals.items() if name not in plan.withdrawn]
    changes = {name: proposal.change for name, proposal in plan.proposals.items()}
    tips = {each.id: each.tip for each in staying}
    # Seeing that they are unchanged takes writing each one's outputs, so the answer is cached.
    key = cache_key(state.base, changes, tips)
    if store.cached("branches", key) and not any(map(workspace.git.lacks_signature, tips.values())):
        return tips
    new_tips = tips | commit_proposals(workspace, state.base, changes, staying)
    if new_tips == tips:
        store.cache("branches", key, "unchanged")
    return new_tips


def _move_local_branches(workspace: Workspace, state: State, tips: Mapping[str, str]) -> None:
    moves = {}
    for name in {*tips, *state.branches}:
        branch, tip = state.branches.get(name), tips.get(name)
        here, there = (branch.local, branch.fetched) if branch else (None, None)
        if tip == (here and here.tip):
            continue
        if here and here.disposable:
            # Keep no local copy of someone else's edit: it would look like this person's work.
            is_theirs = there and not there.unedited and tip == there.tip
            moves[here.branch] = Move(None if is_theirs else tip, here.tip)
        elif not here and tip != (there and there.tip):
            moves[PREFIX + name] = Move(tip, None)
    is_in_use = workspace.repository.is_in_use
    workspace.git.move_all({name: move for name, move in moves.items() if not is_in_use(name)})


def _log(workspace: Workspace, lines: Sequence[LogLine], counted: Gathered | None) -> Journal:
    journal = Journal(workspace)
    entry = journal.append(now(), lines)
    if counted:
        counted.store.mark_run()
    append_run_log(workspace, entry)
    return journal
