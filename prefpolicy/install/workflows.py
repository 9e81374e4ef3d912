"""The two GitHub Actions workflows that `init` writes."""

import json
import re
from collections.abc import Iterator
from importlib import metadata, resources
from pathlib import Path
from urllib.parse import urlsplit, urlunsplit

from prefpolicy.errors import InputError, PolicyError
from prefpolicy.git.commands import Git
from prefpolicy.git.workspace import Workspace
from prefpolicy.policy import yamlio

_PATHS = (".github/workflows/prefpolicy-check.yml", ".github/workflows/prefpolicy-propose.yml")
_VARIABLE = "${{ vars.PREFPOLICY_SOURCE }}"
_URL = re.compile(r"(?:git\+)?(?:https?|ssh|git)://[\w.~%+@:/#=&\[\]-]+", re.ASCII)
_LOCAL_URL = re.compile(r"git\+file:///[\w.~%+@:/#=&-]+", re.ASCII)
_SCP = re.compile(r"^([\w.-]+@[\w.-]+):/?")
_ARCHIVES = (".whl", ".tar.gz", ".zip")


def workflow_files(*, base: str, source: str | None) -> dict[str, str]:
    """The text of each workflow, by its path in the repository.

    Without a `source` they install from the repository variable PREFPOLICY_SOURCE.
    """
    if "${{" in base:
        raise InputError(f"A workflow cannot name the branch {base}. Choose another base.")
    values = {
        "BASE": _quoted(base),
        "BASE_PATTERN": _quoted(re.sub(r"[+!]", r"\\\g<0>", base)),
        "SOURCE": _quoted(_requirement(source)) if source else _VARIABLE,
    }
    for part in ("install", "cache-model"):
        values[part.upper().replace("-", "_")] = _filled(f"{part}.yml", values).rstrip("\n")
    return {path: _filled(Path(path).name, values) for path in _PATHS}


def with_source(git: Git, source: str) -> dict[str, bytes]:
    """The committed workflows that read the variable, with `source` in its place."""
    literal = _quoted(_requirement(source)).encode()
    return {
        name.removeprefix("HEAD:"): content.replace(_VARIABLE.encode(), literal)
        for name, content in git.blobs(f"HEAD:{path}" for path in _PATHS).items()
        if _VARIABLE.encode() in content
    }


def workflow_problems(workspace: Workspace) -> Iterator[tuple[str, str]]:
    """What is wrong with the workflows that exist, each problem with its fix."""
    git, base = workspace.git, workspace.base_branch
    on_github = "github" in git.setting(f"remote.{workspace.config.remote}.url").lower()
    renew = "commit its removal, run `prefpolicy init --workflows`, and add your own steps again."
    for path in _PATHS:
        file = workspace.repository.top / path
        if not file.is_file():
            continue
        text = yamlio.decode(file.read_bytes())
        try:
            yamlio.load(text)
        except yamlio.YamlError as error:
            yield f"{path} is not valid YAML: {error}", f"Mend it. Or {renew}"
            continue
        # The check names the base as a pattern, with backslashes.
        if base not in text.replace("\\", ""):
            yield f"{path} does not name the base branch, `{base}`.", "Correct the branch in it."
        if on_github and _VARIABLE in text and path == _PATHS[0]:
            message = f"{path} installs from a variable, which a fork's pull request does not get."
            yield message, "Run `prefpolicy init --source URL`, with prefpolicy's git URL."


def installed_source() -> str | None:
    """The git URL and commit that this copy was installed from, without credentials."""
    try:
        record = json.loads(metadata.distribution("prefpolicy").read_text("direct_url.json") or "")
        if "dir_info" in record:
            return _origin_of(record["url"])
        if record["vcs_info"]["vcs"] != "git":
            return None
        folder = f"#subdirectory={record['subdirectory']}" if "subdirectory" in record else ""
        url = _without_login(record["url"])
        return _requirement(f"git+{url}@{record['vcs_info']['commit_id']}{folder}")
    except (metadata.PackageNotFoundError, OSError, ValueError, KeyError, TypeError, PolicyError):
        return None


def _origin_of(folder_url: str) -> str | None:
    """The URL of a local clone's origin, with the last commit that the origin also has."""
    from urllib.request import url2pathname

    folder = Path(url2pathname(urlsplit(folder_url).path))
    if not (folder / ".git").exists():
        return None
    git = Git(folder)
    url = _SCP.sub(r"ssh://\1/", git.setting("remote.origin.url"))
    pushed = git.text("rev-list", "-1", "HEAD", "--not", "--remotes=origin") == ""
    commit = git.resolve("HEAD") if pushed else git.merge_base("HEAD", "origin/HEAD")
    return _requirement(f"{_without_login(url)}@{commit}") if commit else None


def _requirement(source: str) -> str:
    """`source` as pip takes it. No message quotes it, as it may hold a password."""
    url = _SCP.sub(r"ssh://\1/", source.strip())
    if _LOCAL_URL.fullmatch(url):  # For a runner on this machine.
        return url
    try:
        usable = _URL.fullmatch(url) and urlsplit(url).hostname
    except ValueError:
        usable = None
    if not usable:
        raise InputError(
            "--source must be a URL that a runner can reach, "
            "such as git+https://HOST/OWNER/prefpolicy@COMMIT."
        )
    if url != _without_login(url):
        raise InputError("--source holds credentials, which would be committed. Leave them out.")
    is_archive = urlsplit(url).path.endswith(_ARCHIVES)
    return url if url.startswith("git+") or is_archive else f"git+{url}"


def _without_login(url: str) -> str:
    """An ssh URL keeps its user, which is no secret and is needed."""
    parts = urlsplit(url)
    user = f"{parts.username}@" if parts.username and parts.scheme.endswith("ssh") else ""
    return urlunsplit(parts._replace(netloc=user + parts.netloc.rpartition("@")[2]))


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _filled(name: str, values: dict[str, str]) -> str:
    template = resources.files(__package__).joinpath("templates", name).read_text("utf-8")
    return re.sub(r"%([A-Z_]+)%", lambda found: values[found[1]], template)
