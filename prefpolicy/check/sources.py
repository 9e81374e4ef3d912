"""`check`: find what to check, on disk, in the index or on a branch, and check it."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path, PurePath

from prefpolicy.check.folder import CheckResult, Engine, PolicyFolder, check_config
from prefpolicy.check.lists import LIST_FILE, check_markdown, count_entries, is_list
from prefpolicy.check.outputs import check_outputs, check_unlisted
from prefpolicy.check.rules import check_policy
from prefpolicy.errors import InputError
from prefpolicy.git import location
from prefpolicy.git.commands import PLAIN_DIFF, FileDiff, Git, literal, parse_raw_diff
from prefpolicy.git.diffs import added_lines
from prefpolicy.outputs.files import regular_files
from prefpolicy.outputs.handwritten import INSTRUCTION_FILE
from prefpolicy.outputs.path_files import is_path_file, outputs_in, outputs_on_disk
from prefpolicy.outputs.unlisted import Unlisted, find_unlisted, unlisted_in
from prefpolicy.policy import yamlio
from prefpolicy.policy.config import CONFIG_FILE, CommittedOutput
from prefpolicy.policy.policy import SUFFIX, Policy
from prefpolicy.policy.problem import Problem

_IN_POLICY = re.compile(rf"((?:.*/)?{location.POLICY_FOLDER})/(?:rules/.+|{CONFIG_FILE})", re.S)
_ONLY_REMOVES = "The change only removes entries, which always passes."


def check_tree(start: Path, engine: Engine) -> CheckResult:
    """The policy around `start` or, where there is none, a hand-kept list."""
    repository = location.find_repository(start)
    # If the checkout's config is broken, the committed one still shows where the policy is.
    found = repository and location.find_policy(repository)
    if repository and found and (repository.top / found[0] / CONFIG_FILE).is_file():
        folder = folder_on_disk(repository.top, found[0])
        outputs, policy = folder.outputs, folder.policy
        problems = folder.check(engine)
        problems += check_outputs(outputs, outputs_on_disk(repository.top, outputs), policy)
        problems += check_unlisted(unlisted_on_disk(repository, outputs), policy)
        return CheckResult(problems, len(policy.sources))
    inner = location.POLICY_FOLDER
    if not repository and (start / inner / CONFIG_FILE).is_file():
        return check_files({inner: start / inner}, engine)
    for name in (f"{inner}/{LIST_FILE}", LIST_FILE):
        if (start / name).is_file():
            return check_files({name: start / name}, engine)
    raise location.NoPolicyError(
        f"There is no policy to check in {start.resolve()}. "
        "Run `prefpolicy init` there, or name a file, as in `prefpolicy check preferences.md`."
    )


def check_files(paths: Mapping[str, Path], engine: Engine) -> CheckResult:
    """Check lists, rule files, configs and policy folders. `paths` is by the name to show."""
    result = CheckResult()
    rule_files: dict[PurePath, list[Path]] = defaultdict(list)
    for name, path in paths.items():
        shown = PurePath(name)
        if path.is_dir():
            folder = _folder(shown, path)
            result.add(folder.check(engine), len(folder.policy.sources))
        elif path.name == CONFIG_FILE and path.resolve().parent.name != "rules":
            result.add(check_config(_read(path), shown.as_posix())[1], 0)
        elif path.suffix.lower() in (SUFFIX, ".yml"):
            rule_files[shown.parent].append(path)
        else:
            text = _text(path)
            problems = check_markdown(text, shown.as_posix(), meaning=engine({}))
            result.add(problems, count_entries(text))
    for parent, together in rule_files.items():
        _check_rules(result, parent, together, engine)
    return result


def folder_on_disk(top: Path, folder: str) -> PolicyFolder:
    return _folder(PurePath(folder), top / folder)


def unlisted_on_disk(
    repository: location.Repository, outputs: Collection[CommittedOutput]
) -> list[Unlisted]:
    tracked = repository.git.fields("ls-files", "-z", "--full-name", "--", ":(top)")
    return list(find_unlisted(tracked, partial(regular_files, repository.top), outputs))


def _folder(shown: PurePath, path: Path) -> PolicyFolder:
    """The policy folder that `path` is, holds, or is the rules of."""
    inner, outer = location.POLICY_FOLDER, ".."
    for step in (".", inner, *([outer] if path.resolve().name == "rules" else [])):
        if (config := path / step / CONFIG_FILE).is_file():
            rules = _files_under(path / step / "rules")
            files = {f"rules/{name}": content for name, content in rules.items()}
            name = shown.parent if step == outer and shown.name else shown / step
            return PolicyFolder(name.as_posix(), {CONFIG_FILE: _read(config), **files})
    raise InputError(f"{shown} is a folder without a {CONFIG_FILE}. Name the files in it.")


def _check_rules(result: CheckResult, shown: PurePath, paths: list[Path], engine: Engine) -> None:
    """Files in a policy are compared with its other rules, and other files with each other."""
    folder = paths[0].parent.resolve()
    config = folder.parent / CONFIG_FILE
    in_policy = folder.name == "rules" and config.is_file()
    files: dict[str, bytes | None] = {path.name: _read(path) for path in paths}
    policy = Policy.from_files(shown.as_posix(), _files_under(folder) if in_policy else files)
    similarity = check_config(_read(config), "")[0] if in_policy else {}
    named = {f"{policy.folder}/{name}": () for name in files}
    problems = check_policy(policy, named, engine(similarity))
    result.add([each for each in problems if each.path in named], len(named))


def _files_under(folder: Path) -> dict[str, bytes | None]:
    """The files under `folder`, as git sees them: a link is not followed."""
    return {
        path.relative_to(folder).as_posix(): None if path.is_symlink() else _read(path)
        for path in folder.rglob("*")
        if path.is_symlink() or path.is_file()
    }


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(yamlio.MAX_BYTES + 1)  # Enough to be refused as too large.
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def _text(path: Path) -> str:
    content = _read(path)
    text = yamlio.decode(content)
    if len(content) > yamlio.MAX_BYTES or "\0" in text:
        raise InputError(f"{path} is not a Markdown list or a rule file. Name one of those.")
    return text


@dataclass(frozen=True)
class _Diff:
    git: Git
    #: The commit that the change lands on, if any.
    onto: str | None
    #: What to give `git diff` to see the change.
    sides: tuple[str, ...]

    @cached_property
    def touches(self) -> list[FileDiff]:
        options = (*PLAIN_DIFF, "--raw", "-z", "--no-abbrev")
        return parse_raw_diff(self.git.fields("diff", *options, *self.sides, "--"))

    def added(self, touches: Sequence[FileDiff], within: str) -> dict[str, set[int]]:
        """The new lines of each file that `touches` write, all of which are `within` that path."""
        written = [touch for touch in touches if touch.new]
        lines = added_lines(self.git, *self.sides, "--", literal(within)) if written else {}
        return {touch.path: lines.get(touch.new, set()) for touch in written}


def check_staged(
    start: Path, engine: Engine, lists: Sequence[Path] = (), or_index: bool = False
) -> CheckResult:
    """Judge what a commit would hold: all of the policy or, if any are named, only `lists`.

    With `or_index`, a run with nothing staged judges the whole index.
    """
    repository = _repository(start, "--staged")
    git = repository.git
    change = _Diff(git, git.resolve("HEAD"), ("--cached",))
    if or_index and not change.touches:
        change = _Diff(git, None, ("--cached", _empty_tree(git)))
    if not lists:
        result = _check_change(change, engine)
        result.found += _check_outputs(repository, change, change.onto, None)
        return result
    result = CheckResult(waived="Nothing is staged in those files.")
    named = {path.parent.resolve() / path.name for path in lists}
    for touch in change.touches:
        if repository.top / touch.path in named:
            _check_changed_list(result, change, touch, engine, named=True)
    return result


def check_branch(start: Path, base: str, engine: Engine) -> CheckResult:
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
    change = _Diff(git, onto, (fork or _empty_tree(git), head))
    result = _check_change(change, engine, found[:1] if found else ())
    result.found += _check_outputs(repository, change, fork, head)
    return result


def _check_outputs(
    repository: location.Repository, change: _Diff, old: str | None, new: str | None
) -> list[Problem]:
    """Compare the committed outputs with the rules in `new`, which is None for the index.

    A disagreement that `old` had already is not this change's, and only warns.
    """
    git = repository.git
    folder, config = location.find_in_checkout(repository) or ("", b"")
    outputs = {each.path for each in PolicyFolder(folder, {CONFIG_FILE: config}).outputs}
    if not folder or not any(
        path in outputs
        or is_path_file(path)
        or INSTRUCTION_FILE.fullmatch(path)
        or _IN_POLICY.fullmatch(path)
        for path in (each.path for each in change.touches)
    ):
        return []

    def problems_in(tree: str | None) -> list[Problem]:
        if not tree:
            return []
        there = PolicyFolder(folder, git.files(tree, folder))
        unlisted = check_unlisted(unlisted_in(git, tree, there.outputs), there.policy)
        contents = outputs_in(git, tree, there.outputs)
        return [*check_outputs(there.outputs, contents, there.policy), *unlisted]

    problems = problems_in(new or git.text("write-tree", ok=(0, 128)))
    earlier = {(each.path, each.message) for each in problems_in(old)} if problems else set()
    return [
        replace(each, level="warning") if (each.path, each.message) in earlier else each
        for each in problems
    ]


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


def _check_change(change: _Diff, engine: Engine, also: Collection[str] = ()) -> CheckResult:
    """Each policy folder and list that the change touches, and the folders in `also`."""
    result = CheckResult(waived="The change does not touch the policy.")
    folders: dict[str, list[FileDiff]] = {folder: [] for folder in also}
    for touch in change.touches:
        if found := _IN_POLICY.fullmatch(touch.path):
            folders.setdefault(found[1], []).append(touch)
        elif touch.path.rpartition("/")[2] == LIST_FILE:
            _check_changed_list(result, change, touch, engine)
    for folder, touches in folders.items():
        _check_changed_folder(result, change, folder, touches, engine)
    return result


def _check_changed_folder(
    result: CheckResult, change: _Diff, path: str, touches: list[FileDiff], engine: Engine
) -> None:
    before = PolicyFolder(path, change.git.files(change.onto, path) if change.onto else {})
    written = change.git.blobs(touch.new for touch in touches if touch.new)
    files = dict(before.files)
    for touch in touches:
        name = touch.path.removeprefix(f"{path}/")
        files[name] = written.get(touch.new)
        if not touch.new:
            files.pop(name)
    after = PolicyFolder(path, files)
    if not any(location.is_our_config(each.files.get(CONFIG_FILE)) for each in (before, after)):
        return
    result.compared.append((before.policy, after.policy))
    whole = CONFIG_FILE in files or not after.policy.sources
    if touches and whole and not any(touch.new for touch in touches):
        result.waive(_ONLY_REMOVES)
    else:
        result.add(after.check(engine, change.added(touches, path)), len(after.policy.sources))


def _check_changed_list(
    result: CheckResult, change: _Diff, touch: FileDiff, engine: Engine, named: bool = False
) -> None:
    blobs = change.git.blobs(filter(None, (touch.old, touch.new)))
    old, new = (yamlio.decode(blobs.get(blob, b"")) for blob in (touch.old, touch.new))
    in_policy = f"/{touch.path}".endswith(f"/{location.POLICY_FOLDER}/{LIST_FILE}")
    if not (named or in_policy or is_list(old) or is_list(new)):
        return
    remaining = iter(old.splitlines())
    if all(line in remaining for line in new.splitlines()):
        result.waive(_ONLY_REMOVES)
    else:
        added = change.added([touch], touch.path)[touch.path]
        result.add(check_markdown(new, touch.path, added, engine({})), count_entries(new))
