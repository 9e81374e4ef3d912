"""Turn changes into commits, and put them on the base without harming anyone's work."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from prefpolicy.check.rules import errors_from
from prefpolicy.errors import PolicyError
from prefpolicy.git.commands import Git, GitError, literal
from prefpolicy.git.workspace import Workspace
from prefpolicy.outputs.delivery import Delivery
from prefpolicy.outputs.files import write_atomically
from prefpolicy.policy.change import Change, commit_message
from prefpolicy.policy.policy import Policy
from prefpolicy.proposals.branches import read_branches, reserved


class BaseCommit(NamedTuple):
    commit: str
    change: Change
    #: The policy before the commit.
    before: Policy


def require_valid(policy: Policy, change: Change) -> None:
    """These commits run no hooks, so the hooks' checks are made here."""
    if errors := errors_from(policy, change.sources):
        lines = "\n".join(f"  [{each.code}] {each.message}" for each in errors)
        raise PolicyError(f"Nothing was changed, because the policy would fail its check:\n{lines}")


def advance(workspace: Workspace, branch: str, commit: str) -> None:
    """Fast-forward `branch`, along with its checkout if it has one."""
    git = workspace.git
    if workspace.repository.is_mid_operation(branch):
        raise PolicyError(f"`{branch}` is being rebased or bisected. Finish that, then try again.")
    old = git.resolve(f"refs/heads/{branch}")
    if old and not git.is_ancestor(old, commit):
        raise PolicyError(f"`{branch}` moved while prefpolicy was working. Try again.")
    here = git.current_branch() == branch
    checkout = workspace.repository.top if here else workspace.repository.checkout_of(branch)
    if checkout is None:
        git.move(branch, commit, old)
        return
    paths = [each.path for each in git.touched(old, commit)] if old else []
    before = {path: _content(checkout / path) for path in paths}
    try:
        Git(checkout).fast_forward(commit)
    except GitError as error:
        if git.resolve(f"refs/heads/{branch}") == old:
            _put_back(checkout, before, commit)
        raise PolicyError(
            f"`{branch}` was not changed, because git could not update {checkout}:\n{error.detail}"
        ) from None


def advance_base(workspace: Workspace, commit: str) -> None:
    """Fast-forward the base to `commit`, and say if that also brings in the remote's commits."""
    branch = workspace.base_branch
    behind = workspace.git.resolve(f"refs/heads/{branch}") not in (None, workspace.base())
    advance(workspace, branch, commit)
    if behind:
        workspace.notify(f"`{branch}` was behind {workspace.config.remote}'s, and has caught up.")


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _put_back(checkout: Path, before: Mapping[str, bytes | None], commit: str) -> None:
    """Restore files after a failed merge. On a full disk, git writes them but not the index."""
    changed = {path: old for path, old in before.items() if _content(checkout / path) != old}
    with suppress(OSError, GitError):
        question = ("diff", "--cached", "--quiet", commit, "--", *map(literal, changed))
        if changed and Git(checkout).call(*question, ok=(0, 1))[0]:
            for path, old in changed.items():
                (checkout / path).unlink(missing_ok=True)
                if old is not None:
                    write_atomically(checkout / path, old)


def commit_to_base(workspace: Workspace, changes: Sequence[Change]) -> list[str]:
    """Check the changes and commit each in turn. The base gets all of them or none.

    Hold `workspace.lock()` from reading the policy until this returns, then refresh the outputs.
    """
    tip = workspace.base()
    policy = workspace.policy(tip)
    commits = []
    delivery = Delivery.at(workspace, tip)
    delivery.require_listed(policy, changes)
    branches = read_branches(workspace, tip, remote_first=False) if delivery.outputs else {}
    waiting = [each.open for each in branches.values() if each.open]
    for change in (each.with_warning("") for each in changes):  # Nobody would review it.
        require_valid(policy, change)
        before, policy = policy, policy.with_sources(change.sources)
        delivery = delivery if change.mends else _prepared(delivery, before, policy)
        others = [each for each in waiting if each.main_file not in change.sources]
        files = delivery.files_of(change, reserved(workspace, others))
        commits.append(workspace.git.commit([delivery.commit], files, change.message))
        delivery = Delivery.at(workspace, commits[-1])
    if commits:
        advance_base(workspace, _prepared(delivery, policy, policy).commit)
    return commits


def _prepared(delivery: Delivery, before: Policy, after: Policy) -> Delivery:
    """Slots are made in a commit of their own, so that reverting a rule takes none away."""
    if files := delivery.preparation(before, after):
        message = commit_message("Make room for rules", ", ".join(files))
        commit = delivery.workspace.git.commit([delivery.commit], files, message)
        return Delivery.at(delivery.workspace, commit)
    return delivery
