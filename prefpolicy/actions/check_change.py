"""Check a change in git: what is staged, or a branch as it would merge."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from prefpolicy.check.folder import Engine, Folder
from prefpolicy.check.markdown import LIST_FILE, check_markdown, count_entries, is_list
from prefpolicy.check.result import Verdict
from prefpolicy.errors import InputError
from prefpolicy.git import location
from prefpolicy.git.commands import PLAIN_DIFF, Git, Touch, literal, parse_raw_diff
from prefpolicy.git.diffs import added_lines
from prefpolicy.policy import yamlio
from prefpolicy.policy.config import CONFIG_FILE

_IN_POLICY = re.compile(rf"((?:.*/)?{location.POLICY_FOLDER})/(?:rules/.+|{CONFIG_FILE})", re.S)
_ONLY_REMOVES = "The change only removes entries, which always passes."


@dataclass(frozen=True)
class _Change:
    git: Git
    #: The commit that the change lands on, if any.
    onto: str | None
    #: What to give `git diff` to see the change.
    sides: tuple[str, ...]

    @cached_property
    def touches(self) -> list[Touch]:
        options = (*PLAIN_DIFF, "--raw", "-z", "--no-abbrev")
        return parse_raw_diff(self.git.fields("diff", *options, *self.sides, "--"))

    def added(self, touches: Sequence[Touch], within: str) -> dict[str, set[int]]:
        """The new lines of each file that `touches` write, all of which are `within` that path."""
        written = [touch for touch in touches if touch.new]
        lines = added_lines(self.git, *self.sides, "--", literal(within)) if written else {}
        return {touch.path: lines.get(touch.new, set()) for touch in written}


def check_staged(
    start: Path, engine: Engine, lists: Sequence[Path] = (), or_index: bool = False
) -> Verdict:
    """Judge what a commit would hold: all of the policy or, if any are named, only `lists`.

    With `or_index`, a run with nothing staged judges the whole index.
    """
    repository = _repository(start, "--staged")
    git = repository.git
    change = _Change(git, git.resolve("HEAD"), ("--cached",))
    if or_index and not change.touches:
        change = _Change(git, None, ("--cached", _empty_tree(git)))
    if not lists:
        return _judge(change, engine)
    verdict = Verdict(waived="Nothing is staged in those files.")
    named = {path.parent.resolve() / path.name for path in lists}
    for touch in change.touches:
        if repository.top / touch.path in named:
            _judge_list(verdict, change, touch, engine, named=True)
    return verdict


def check_branch(start: Path, base: str, engine: Engine) -> Verdict:
    """Judge `base` with HEAD's change laid over it. All zeros stand for no commit."""
    repository = _repository(start, "--base")
    git = repository.git
    head = _commit(git, "HEAD")
    onto = None if re.fullmatch("0{7,}", base) else _commit(git, base)
    fork = onto and git.merge_base(onto, head)
    if onto and not fork:
        raise InputError(
            f"HEAD and {base} have no history in common here. In a shallow clone, run "
            "`git fetch --unshallow` or check out with `fetch-depth: 0`."
        )
    found = location.find_in_checkout(repository)
    change = _Change(git, onto, (fork or _empty_tree(git), head))
    return _judge(change, engine, found[:1] if found else ())


def _repository(start: Path, flag: str) -> location.Repository:
    if repository := location.find_repository(start):
        return repository
    raise InputError(f"{flag} needs a git repository, and {start.resolve()} is not in one.")


def _commit(git: Git, name: str) -> str:
    if commit := git.resolve(name):
        return commit
    raise InputError(f"There is no commit {name} here. Fetch it, or correct the name.")


def _empty_tree(git: Git) -> str:
    return git.text("hash-object", "-t", "tree", "--stdin")


def _judge(change: _Change, engine: Engine, also: Collection[str] = ()) -> Verdict:
    """Each policy folder and list that the change touches, and the folders in `also`."""
    verdict = Verdict(waived="The change does not touch the policy.")
    folders: dict[str, list[Touch]] = {folder: [] for folder in also}
    for touch in change.touches:
        if found := _IN_POLICY.fullmatch(touch.path):
            folders.setdefault(found[1], []).append(touch)
        elif touch.path.rpartition("/")[2] == LIST_FILE:
            _judge_list(verdict, change, touch, engine)
    for folder, touches in folders.items():
        _judge_folder(verdict, change, folder, touches, engine)
    return verdict


def _judge_folder(
    verdict: Verdict, change: _Change, path: str, touches: list[Touch], engine: Engine
) -> None:
    before = Folder(path, change.git.files(change.onto, path) if change.onto else {})
    written = change.git.blobs(touch.new for touch in touches if touch.new)
    files = dict(before.files)
    for touch in touches:
        name = touch.path.removeprefix(f"{path}/")
        files[name] = written.get(touch.new)
        if not touch.new:
            files.pop(name)
    after = Folder(path, files)
    if not any(location.is_our_config(each.files.get(CONFIG_FILE)) for each in (before, after)):
        return
    verdict.compared.append((before.policy, after.policy))
    whole = CONFIG_FILE in files or not after.policy.sources
    if touches and whole and not any(touch.new for touch in touches):
        verdict.waive(_ONLY_REMOVES)
    else:
        verdict.add(after.check(engine, change.added(touches, path)), len(after.policy.sources))


def _judge_list(
    verdict: Verdict, change: _Change, touch: Touch, engine: Engine, named: bool = False
) -> None:
    blobs = change.git.blobs(filter(None, (touch.old, touch.new)))
    old, new = (yamlio.decode(blobs.get(blob, b"")) for blob in (touch.old, touch.new))
    in_policy = f"/{touch.path}".endswith(f"/{location.POLICY_FOLDER}/{LIST_FILE}")
    if not (named or in_policy or is_list(old) or is_list(new)):
        return
    remaining = iter(old.splitlines())
    if all(line in remaining for line in new.splitlines()):
        verdict.waive(_ONLY_REMOVES)
    else:
        added = change.added([touch], touch.path)[touch.path]
        verdict.add(check_markdown(new, touch.path, added, engine({})), count_entries(new))
