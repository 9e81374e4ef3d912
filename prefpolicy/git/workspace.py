"""A policy repository on this machine: where its parts are and what its base branch holds."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from prefpolicy.errors import PolicyError
from prefpolicy.git import location
from prefpolicy.git.history import History
from prefpolicy.git.local import BASE_SETTING, MODEL_LOCK, STORE_FILE
from prefpolicy.policy.config import CONFIG_FILE, Config, parse_config
from prefpolicy.policy.policy import Policy

if TYPE_CHECKING:
    from filelock import BaseFileLock

LOCK_WAIT = 300
_T = TypeVar("_T")


class Workspace:
    def __init__(
        self,
        repository: location.Repository,
        folder: str,
        config: bytes,
        notify: Callable[[str], None],
    ) -> None:
        self.repository = repository
        self.git = repository.git
        #: The policy folder and its rules folder, from the top of the repository.
        self.folder = folder
        self.rules_folder = f"{folder}/rules"
        self.config_path = f"{folder}/{CONFIG_FILE}"
        self._parse_config = cache(lambda content: parse_config(content, f"{folder}/{CONFIG_FILE}"))
        self.config = self._parse_config(config)
        self.notify = notify
        #: Never pushed: the evidence store, the locks and this machine's outputs.
        self.private = repository.common / "prefpolicy"
        self.store_path = self.private / STORE_FILE
        # A commit never changes, so each is read once. Ask by its id, never by a branch's name.
        self.history = cache(partial(History, self.git, rules_folder=self.rules_folder))
        self._files = cache(partial(self.git.files, folder=folder))
        self._results: dict[object, Any] = {}

    def once(self, key: object, compute: Callable[[], _T]) -> _T:
        """The result of `compute`, which runs once for each `key`.

        A module's own cache would keep the workspace alive, and with it git's batch processes.
        """
        if key not in self._results:
            self._results[key] = compute()
        result: _T = self._results[key]
        return result

    @classmethod
    def find(cls, start: Path, notify: Callable[[str], None] = lambda _: None) -> "Workspace":
        repository = location.find_repository(start)
        found = repository and location.find_policy(repository)
        if not repository or not found:
            raise location.NoPolicyError(
                f"There is no policy in {start.resolve()}. "
                "Run `prefpolicy init` there, or name its repository with -C DIR."
            )
        return cls(repository, *found, notify)

    @cached_property
    def base_branch(self) -> str:
        """The base's name, from its own config, so that a proposal cannot make itself the base."""
        remembered = self.git.setting(BASE_SETTING)
        if not remembered or remembered == self.config.base:
            return self.config.base
        committed = self.git.blobs([f"refs/heads/{remembered}:{self.config_path}"])
        for content in committed.values():
            return self._parse_config(content).base
        return self.config.base

    def tracking(self, branch: str) -> str:
        """The ref that holds what the remote's `branch` was when last fetched."""
        return f"refs/remotes/{self.config.remote}/{branch}"

    def base(self) -> str:
        """The base's commit: the local branch, unless the remote's is simply ahead of it."""
        names = f"refs/heads/{self.base_branch}", self.tracking(self.base_branch)
        local, fetched = map(self.git.tip, names)
        commit = (
            fetched if fetched and (not local or self.git.is_ancestor(local, fetched)) else local
        )
        if not commit:
            raise PolicyError(
                f"The base branch `{self.base_branch}` does not exist here. "
                f"Fetch it, or correct `base` in {self.config_path}."
            )
        return commit

    def base_has_policy(self) -> bool:
        """False while the commit that `init` made is on another branch."""
        refs = (f"refs/heads/{self.base_branch}", self.tracking(self.base_branch))
        return bool(self.git.blobs(f"{ref}:{self.config_path}" for ref in refs))

    def config_at(self, commit: str) -> Config:
        """The settings that a commit holds; the defaults if it has none."""
        content = self._files(commit).get(CONFIG_FILE)
        return Config() if content is None else self._parse_config(content)

    def policy(self, commit: str | None = None) -> Policy:
        """The policy that a commit holds, by default the base's."""
        commit = commit or self.base()
        return self.once(("policy", commit), lambda: self._read_policy(commit))

    def _read_policy(self, commit: str) -> Policy:
        files = self._files(commit)
        config = files.get(CONFIG_FILE)
        if config is None:
            remote, base = self.config.remote, self.base_branch
            if self.base() != commit == self.git.resolve(self.tracking(base)):
                raise PolicyError(
                    f"`{remote}/{base}` has no {self.config_path}. Run `git push {remote} {base}`."
                )
            raise PolicyError(
                f"The base branch `{self.base_branch}` has no {self.config_path}. "
                "Merge and push the commit that `prefpolicy init` made, or run `prefpolicy init`."
            )
        outputs = self._parse_config(config).outputs  # Refuses a newer format.
        project = next((each.project for each in outputs), None)
        policy = replace(Policy.in_folder(self.folder, files), project=project)
        if len({rule.date for rule in policy.rules}) == len(policy.rules):
            return policy
        position = {each.id: at for at, each in enumerate(self.history(commit).revisions)}
        newest_first = sorted(policy.sources, key=lambda name: -position.get(name, -1))
        return policy.with_sources({name: policy.sources[name] for name in newest_first})

    def make_private(self) -> Path:
        self.private.mkdir(mode=0o700, exist_ok=True)
        return self.private

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Wait for other runs. It can be nested, and the system frees it if we are killed."""
        self._acquire(self._lock)
        try:
            yield
        finally:
            self._lock.release()

    @contextmanager
    def asking_model(self) -> Iterator[None]:
        """Release `lock` while a model is asked, which can take minutes.

        Only another run that would send the same messages waits. Read the state again afterwards.
        """
        model_lock = self._file_lock(MODEL_LOCK)
        self._lock.release()
        try:
            self._acquire(model_lock)
            yield
        finally:
            model_lock.release()
            self.git.reset()
            self._acquire(self._lock)

    @cached_property
    def _lock(self) -> "BaseFileLock":
        return self._file_lock("lock")

    def _file_lock(self, name: str) -> "BaseFileLock":
        from filelock import FileLock

        return FileLock(self.make_private() / name)

    def _acquire(self, lock: "BaseFileLock") -> None:
        from filelock import Timeout

        with suppress(Timeout):
            lock.acquire(blocking=False)
            return
        try:
            try:
                lock.acquire(timeout=2)
            except Timeout:
                self.notify("Waiting for another prefpolicy run in this repository.")
                lock.acquire(timeout=LOCK_WAIT)
        except Timeout:
            raise PolicyError("Another prefpolicy run is still working. Try again later.") from None
        self.git.reset()  # The other run may have fetched, or changed the config.
