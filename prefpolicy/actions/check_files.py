"""Check what is on disk: the working tree's policy, or the files that a person names."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path, PurePath

from prefpolicy.check.folder import Engine, Folder, check_config
from prefpolicy.check.markdown import LIST_FILE, check_markdown, count_entries
from prefpolicy.check.result import Verdict
from prefpolicy.check.rules import check_policy
from prefpolicy.errors import InputError
from prefpolicy.git import location
from prefpolicy.policy import yamlio
from prefpolicy.policy.config import CONFIG_FILE
from prefpolicy.policy.policy import SUFFIX, Policy


def check_tree(start: Path, engine: Engine) -> Verdict:
    """The policy around `start` or, where there is none, a hand-kept list."""
    repository = location.find_repository(start)
    # A config that has been spoilt in the checkout is known for ours by the committed one.
    found = repository and location.find_policy(repository)
    if repository and found and (repository.top / found[0] / CONFIG_FILE).is_file():
        return check_files({found[0]: repository.top / found[0]}, engine)
    policy = location.POLICY_FOLDER
    if not repository and (start / policy / CONFIG_FILE).is_file():
        return check_files({policy: start / policy}, engine)
    for name in (f"{policy}/{LIST_FILE}", LIST_FILE):
        if (start / name).is_file():
            return check_files({name: start / name}, engine)
    raise location.NoPolicyError(
        f"There is no policy to check in {start.resolve()}. "
        "Run `prefpolicy init` there, or name a file, as in `prefpolicy check preferences.md`."
    )


def check_files(paths: Mapping[str, Path], engine: Engine) -> Verdict:
    """Check lists, rule files, configs and policy folders. `paths` is by the name to show."""
    verdict = Verdict()
    rule_files: dict[PurePath, list[Path]] = defaultdict(list)
    for name, path in paths.items():
        shown = PurePath(name)
        if path.is_dir():
            folder = _folder(shown, path)
            verdict.add(folder.check(engine), len(folder.policy.sources))
        elif path.name == CONFIG_FILE and path.resolve().parent.name != "rules":
            verdict.add(check_config(_read(path), shown.as_posix())[1], 0)
        elif path.suffix.lower() in (SUFFIX, ".yml"):
            rule_files[shown.parent].append(path)
        else:
            text = _text(path)
            problems = check_markdown(text, shown.as_posix(), meaning=engine({}))
            verdict.add(problems, count_entries(text))
    for parent, together in rule_files.items():
        _check_rules(verdict, parent, together, engine)
    return verdict


def _folder(shown: PurePath, path: Path) -> Folder:
    """The policy folder that `path` is, holds, or is the rules of."""
    inner, outer = location.POLICY_FOLDER, ".."
    for step in (".", inner, *([outer] if path.resolve().name == "rules" else [])):
        if (config := path / step / CONFIG_FILE).is_file():
            rules = _files_under(path / step / "rules")
            files = {f"rules/{name}": content for name, content in rules.items()}
            name = shown.parent if step == outer and shown.name else shown / step
            return Folder(name.as_posix(), {CONFIG_FILE: _read(config), **files})
    raise InputError(f"{shown} is a folder without a {CONFIG_FILE}. Name the files in it.")


def _check_rules(verdict: Verdict, shown: PurePath, paths: list[Path], engine: Engine) -> None:
    """Files in a policy are compared with its other rules, and other files with each other."""
    folder = paths[0].parent.resolve()
    config = folder.parent / CONFIG_FILE
    in_policy = folder.name == "rules" and config.is_file()
    files: dict[str, bytes | None] = {path.name: _read(path) for path in paths}
    policy = Policy.from_files(shown.as_posix(), _files_under(folder) if in_policy else files)
    similarity = check_config(_read(config), "")[0] if in_policy else {}
    named = {f"{policy.folder}/{name}": () for name in files}
    problems = check_policy(policy, named, engine(similarity))
    verdict.add([each for each in problems if each.path in named], len(named))


def _files_under(folder: Path) -> dict[str, bytes | None]:
    """As git would see them: a link is not followed."""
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
