"""Fetch from the remote and push to it. The base branch is never pushed."""

import itertools
from collections.abc import Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import NamedTuple

from prefpolicy.errors import PolicyError
from prefpolicy.git.commands import GitError, Move
from prefpolicy.git.workspace import Workspace
from prefpolicy.proposals.journal.journal import JOURNAL, Journal

_OURS = "prefpolicy/*"
_JOURNAL_TRIES = 6
#: Seconds for a fetch that nobody asked for.
_PATIENCE = 10
_ONLY_AS_ASKED = ("--refmap=", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")
_FETCH = ("fetch", "--quiet", *_ONLY_AS_ASKED)
_PUSH = ("push", "--porcelain", "--no-follow-tags", "--recurse-submodules=no")


class PushFailure(NamedTuple):
    #: Someone else has changed the branch since it was fetched.
    raced: bool
    message: str


class Remote:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._git = workspace.git
        self.name = workspace.config.remote

    def exists(self) -> bool:
        return self.name in self._git.remotes()

    def url(self) -> str:
        if url := self._git.setting(f"remote.{self.name}.url"):
            return url
        raise PolicyError(
            f"There is no remote `{self.name}`. Add it with `git remote add {self.name} URL`, "
            f"or correct `remote` in {self._workspace.config_path}."
        )

    def fetch(self, seconds: float | None = None) -> None:
        """Fetch the base, the proposals and the journal, with all their history."""
        base = self._workspace.base_branch
        deepen = ["--unshallow"] if self._workspace.repository.is_shallow() else []
        specs = map(self._spec, (base, _OURS))
        try:
            self._git.call(*_FETCH, "--prune", *deepen, self.name, *specs, seconds=seconds)
        except GitError as error:
            self.url()
            if not seconds and self._lacks(base):
                raise PolicyError(
                    f"`{self.name}` has no branch `{base}`. Run `git push -u {self.name} {base}`."
                ) from None
            raise PolicyError(
                f"Could not fetch from `{self.name}`. Try again when it can be reached.\n"
                f"{error.detail}"
            ) from None
        if self._is_single_branch():
            self._git.call("config", "--add", f"remote.{self.name}.fetch", self._spec(_OURS))
            self._workspace.notify(
                "This clone had one branch. It now fetches prefpolicy's as well."
            )

    def fetch_base(self) -> None:
        """Fetch only the base. No local branch or checkout moves."""
        workspace, base = self._workspace, self._workspace.base_branch
        if not self.exists():
            raise PolicyError(
                f"There is no remote `{self.name}` to fetch from. "
                f"Add it, or correct `remote` in {workspace.config_path}."
            )
        try:
            self._git.call(*_FETCH, self.name, self._spec(base))
        except GitError as error:
            raise PolicyError(
                f"Could not fetch `{base}` from `{self.name}`:\n{error.detail}"
            ) from None
        if not self._git.is_ancestor(workspace.tracking(base), workspace.base()):
            workspace.notify(
                f"`{base}` and `{self.name}/{base}` have diverged, so the outputs follow your own "
                f"`{base}`. Run `git pull` there to get both."
            )

    def refresh(self) -> None:
        """Fetch if this clone shares its journal. An unreachable remote is no error."""
        if self._git.resolve(self._workspace.tracking(JOURNAL)):
            with suppress(PolicyError):
                self.fetch()

    def catch_up(self) -> None:
        """Fetch for a person who is waiting. If that fails, say how old this clone's view is."""
        workspace = self._workspace
        if not self._git.resolve(workspace.tracking(workspace.base_branch)):
            return
        try:
            self.fetch(_PATIENCE)
        except PolicyError:
            newest = ("--sort=-committerdate", "--count=1", "--format=%(committerdate:short)")
            day = self._git.text("for-each-ref", *newest, workspace.tracking(""))
            workspace.notify(
                f"`{self.name}` could not be reached, so teammates' latest work may be missing. "
                f"The newest that this clone has from it is of {day}. Try `git fetch {self.name}`."
            )

    def complete(self) -> None:
        """Fetch what a shallow or single-branch clone lacks."""
        if self._workspace.repository.is_shallow() or self._is_single_branch():
            self.fetch()

    def require_complete(self) -> None:
        """Refuse, rather than misread, a clone that lacks earlier decisions."""
        steps = []
        if self._is_single_branch():
            steps.append(f"git remote set-branches --add {self.name} '{_OURS}'")
        shallow = self._workspace.repository.is_shallow()
        if steps or shallow:
            steps.append(f"git fetch {'--unshallow ' * shallow}{self.name}")
            raise PolicyError(
                f"This is a {'shallow' if shallow else 'single-branch'} clone, which lacks earlier "
                f"decisions. Complete it with:\n  {' && '.join(steps)}"
            )

    def fetch_commit(self, commit: str) -> bool:
        """Fetch `commit`, and say if that worked. A forge keeps a closed pull request's commits."""
        if self._git.resolve(commit):
            return True
        return not self._git.call(*_FETCH, self.name, commit, ok=(0, 1, 128))[0]

    def push(self, updates: Mapping[str, Move]) -> dict[str, PushFailure]:
        """Push each branch with a lease. Returns those that were refused, after fetching again."""
        if not updates:
            return {}
        refs = {f"refs/heads/{branch}": update for branch, update in updates.items()}
        leases = [f"--force-with-lease={ref}:{old or ''}" for ref, (_, old) in refs.items()]
        specs = [f"{new or ''}:{ref}" for ref, (new, _) in refs.items()]
        try:
            self._git.call(*_PUSH, *leases, self.name, *specs)
        except GitError as error:
            if not (refused := _refusals(error.output)):
                raise PolicyError(f"Could not push to `{self.name}`.\n{error.detail}") from None
            self._announce({name: each for name, each in updates.items() if name not in refused})
            self.fetch()
            return {
                branch: self._failure(branch, updates[branch], why, error.detail)
                for branch, why in refused.items()
            }
        self._announce(updates)
        return {}

    def _announce(self, done: Mapping[str, Move]) -> None:
        for branch, update in done.items():
            said = f"Pushed {branch} to" if update.new else f"Deleted {branch} on"
            self._workspace.notify(f"{said} `{self.name}`.")

    def push_journal(self, journal: Journal) -> None:
        """Push the journal. If another machine pushed first, merge its entries and try again."""
        for tries in itertools.count(1):
            tip, seen = journal.catch_up(), journal.fetched
            refusal = None if tip == seen else self.push({JOURNAL: Move(tip, seen)}).get(JOURNAL)
            if not refusal:
                journal.fetched = tip
                return
            journal.reload()
            if not refusal.raced or tries == _JOURNAL_TRIES:
                raise PolicyError(f"{JOURNAL} is kept here for the next run. {refusal.message}")

    def _failure(self, branch: str, update: Move, why: str, detail: str) -> PushFailure:
        """Servers word a lost race in many ways, so look at whether the branch has moved."""
        if self._git.resolve(self._workspace.tracking(branch)) != update.old:
            return PushFailure(True, f"Others keep changing it on `{self.name}`.")
        said = [line.rstrip() for line in detail.splitlines() if line.startswith("remote: ")]
        advice = f"Allow {_OURS} to be pushed, rewritten and deleted there."
        return PushFailure(False, "\n".join([f"`{self.name}` answered {why}. {advice}", *said]))

    def _spec(self, branch: str) -> str:
        return f"+refs/heads/{branch}:{self._workspace.tracking(branch)}"

    def _lacks(self, branch: str) -> bool:
        question = ("ls-remote", "--exit-code", self.name, f"refs/heads/{branch}")
        return self._git.call(*question, ok=(0, 1, 2, 128))[0] == 2

    def _is_single_branch(self) -> bool:
        specs = self._git.settings().get(f"remote.{self.name}.fetch", [])
        sources = [spec.lstrip("+").partition(":")[0] for spec in specs]
        return bool(specs) and not any(fnmatchcase(f"refs/heads/{JOURNAL}", s) for s in sources)


def _refusals(porcelain: str) -> dict[str, str]:
    lines = (line.split("\t") for line in porcelain.splitlines() if line.startswith("!\t"))
    return {spec.partition(":refs/heads/")[2]: why for _, spec, why, *_ in lines}
