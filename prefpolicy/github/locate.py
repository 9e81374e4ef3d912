"""Find the GitHub host, the repository and the token, by the conventions of `gh`."""

import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import urlsplit

from prefpolicy.errors import PolicyError

#: `$GH_TOKEN`, `$GITHUB_TOKEN`: The token for github.com and ghe.com. Without one, `gh auth token`
#:   is asked.
_CLOUD_TOKENS = ("GH_TOKEN", "GITHUB_TOKEN")
#: `$GH_ENTERPRISE_TOKEN`, `$GITHUB_ENTERPRISE_TOKEN`: The token for GitHub Enterprise Server.
_SERVER_TOKENS = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
_OTHER_FORGES = ("gitlab.com", "bitbucket.org", "codeberg.org", "dev.azure.com", "sr.ht")
_OTHER_FORGE_HINT = "For another forge, use --push without --pr."

_HOST = r"[\w][\w.-]*(?::\d{1,5})?"
_REPOSITORY = re.compile(
    rf"(?:(?P<host>{_HOST})/)?(?P<owner>\w[\w.-]*)/(?P<repo>(?!\.+$)[\w.-]+)", re.ASCII
)
_API_URL = re.compile(rf"https?://(?:{_HOST}|\[[0-9a-f:]+\](?::\d+)?)(?:/[\w./-]*)?", re.ASCII)
GITHUB = "github.com"

_SCHEMES = ("https", "http", "ssh", "git")
_HOST_NAME = re.compile(r"[a-z0-9_][a-z0-9._-]*")
# One letter before the colon is a Windows drive.
_SCP = re.compile(r"(?:[^/]*@)?(?P<host>[^/:@\\]{2,}):(?P<path>[^:].*)")


@dataclass(frozen=True)
class GitHubRepository:
    #: The API's root, without a final slash.
    api_url: str
    owner: str
    repo: str
    token: str = field(repr=False)

    @property
    def name(self) -> str:
        return f"{self.owner}/{self.repo}"


def locate(remote_url: str, environ: Mapping[str, str], *, surely: bool = True) -> GitHubRepository:
    """Where the pull requests of the repository at `remote_url` are.

    Unless it is `surely` on GitHub, an unknown host gets an enterprise token only if GH_HOST
    names it.
    """
    host, owner, repo = _repository(remote_url, environ)
    variables: tuple[str, ...]
    #: `$GITHUB_API_URL`: The address of GitHub's API. By default, the repository's host decides.
    if api_url := environ.get("GITHUB_API_URL", "").strip().rstrip("/"):
        if not _API_URL.fullmatch(api_url):
            raise PolicyError(
                "GITHUB_API_URL must look like https://HOST/api/v3, with no credentials in it."
            )
        host = canonical_host(urlsplit(api_url).netloc)
        variables = _CLOUD_TOKENS if is_cloud(host) else _SERVER_TOKENS + _CLOUD_TOKENS
    elif is_cloud(host):
        api_url, variables = f"https://api.{host}", _CLOUD_TOKENS
    elif any(f".{host}".endswith(f".{forge}") for forge in _OTHER_FORGES):
        raise PolicyError(f"The remote is on {host}, which is not GitHub. {_OTHER_FORGE_HINT}")
    else:
        api_url = f"https://{host}/api/v3"
        # Where GH_HOST names a server, the enterprise token is that server's.
        named = _named_host(environ)
        variables = _SERVER_TOKENS if named == host or (surely and not named) else ()
    return GitHubRepository(api_url, owner, repo, _token(host, variables, environ))


def _named_host(environ: Mapping[str, str]) -> str:
    #: `$GH_HOST`: The host of GitHub Enterprise Server. No other host gets the enterprise token.
    host = environ.get("GH_HOST", "").strip()
    if host and not re.fullmatch(_HOST, host, re.ASCII):
        raise PolicyError("GH_HOST must be a host's name, such as github.example.com.")
    return canonical_host(host)


def _repository(remote_url: str, environ: Mapping[str, str]) -> tuple[str, str, str]:
    """The host, owner and name. No message quotes a value, which may hold a password."""
    remote = parse_remote(remote_url, environ)
    #: `$GITHUB_REPOSITORY`, `$GH_REPO`: The repository as OWNER/REPO, in place of the remote's URL.
    for variable in ("GITHUB_REPOSITORY", "GH_REPO"):
        if value := environ.get(variable, "").strip():
            named = _REPOSITORY.fullmatch(value)
            if not named:
                raise PolicyError(f"{variable} must look like OWNER/REPO.")
            host = named["host"] or _named_host(environ) or (remote.host if remote else GITHUB)
            return canonical_host(host), named["owner"], named["repo"]
    found = _REPOSITORY.fullmatch(remote.path.removesuffix(".git")) if remote else None
    if not remote or not found or found["host"]:
        raise PolicyError(
            "The remote's URL does not name a GitHub repository, as https://HOST/OWNER/REPO does. "
            f"Correct it, or set GITHUB_REPOSITORY to OWNER/REPO. {_OTHER_FORGE_HINT}"
        )
    return remote.host, found["owner"], found["repo"]


def _token(host: str, variables: tuple[str, ...], environ: Mapping[str, str]) -> str:
    for variable in variables:
        if token := environ.get(variable, "").strip():
            return _usable(token, variable)
    # gh would echo a token from its environment, whichever host that token is for.
    hidden = _CLOUD_TOKENS + _SERVER_TOKENS
    bare = {name: value for name, value in environ.items() if name not in hidden}
    if token := output_of(["gh", "auth", "token", "--hostname", host], bare):
        return _usable(token, "The output of `gh auth token`")
    setting = variables[0] if variables else f"GH_HOST to {host} and {_SERVER_TOKENS[0]}"
    if _CLOUD_TOKENS[0] in variables:
        setting = f"{_CLOUD_TOKENS[0]} (in a workflow, to ${{{{ github.token }}}})"
    raise PolicyError(
        f"No GitHub token for {host}. Set {setting}, or run `gh auth login --hostname {host}`."
        + ("" if is_cloud(host) else f" {_OTHER_FORGE_HINT}")
    )


def _usable(token: str, origin: str) -> str:
    if not re.fullmatch("[!-~]+", token):
        raise PolicyError(f"{origin} is not a token: it holds spaces or unusual characters.")
    return token


class RemoteAddress(NamedTuple):
    #: Where the web pages are: the host's name, with its port only if that is for HTTPS.
    host: str
    #: Without slashes around it.
    path: str


def parse_remote(url: str, environ: Mapping[str, str]) -> RemoteAddress | None:
    """The host and path in any form of URL that git takes; None for a local path or nonsense."""
    url = url.strip()
    if "://" not in url:
        scp = _SCP.fullmatch(url)
        if not scp:
            return None
        url = f"ssh://{scp['host']}/{scp['path']}"
    try:
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port
    except ValueError:
        return None
    scheme = parts.scheme.removeprefix("git+").removesuffix("+git")
    # An "@" after the host can be the end of a password that holds a slash.
    if scheme not in _SCHEMES or not _HOST_NAME.fullmatch(host) or "@" in "".join(parts[2:]):
        return None
    host = canonical_host(host)
    if scheme == "ssh" and not is_cloud(host):
        host = _resolve_ssh_alias(host, environ)
    if scheme == "https" and port not in (None, 443):
        host = f"{host}:{port}"
    return RemoteAddress(host, parts.path.strip("/"))


def canonical_host(host: str) -> str:
    """The name by which `gh` knows a host."""
    host = host.lower()
    if host in (f"{prefix}.{GITHUB}" for prefix in ("www", "ssh", "api")):
        return GITHUB
    return ".".join(host.split(".")[-3:]) if host.endswith(".ghe.com") else host


def is_cloud(host: str) -> bool:
    """Whether GitHub itself runs `host`, as opposed to an Enterprise Server."""
    return host == GITHUB or host.endswith(".ghe.com")


def output_of(command: Sequence[str], environ: Mapping[str, str]) -> str:
    """What an optional program prints; nothing when it is absent or fails."""
    program = shutil.which(command[0], path=environ.get("PATH", ""))
    if not program:
        return ""
    try:
        done = subprocess.run(
            [program, *command[1:]],
            env=dict(environ),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=30,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return done.stdout.decode(errors="replace").strip()


def _resolve_ssh_alias(alias: str, environ: Mapping[str, str]) -> str:
    """The host that an ssh alias stands for. People with two accounts reach GitHub by one."""
    found = re.search(r"^hostname (\S+)", output_of(["ssh", "-G", alias], environ), re.MULTILINE)
    host = canonical_host(found[1]) if found else alias
    return host if is_cloud(host) or "." not in alias else alias
