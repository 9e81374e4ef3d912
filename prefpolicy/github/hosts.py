"""Take a git remote's URL apart, leaving its credentials behind."""

import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

GITHUB = "github.com"

_SCHEMES = ("https", "http", "ssh", "git")
_HOST = re.compile(r"[a-z0-9_][a-z0-9._-]*")
# One letter before the colon is a Windows drive.
_SCP = re.compile(r"(?:[^/]*@)?(?P<host>[^/:@\\]{2,}):(?P<path>[^:].*)")


class Address(NamedTuple):
    #: Where the web pages are: the host's name, with its port only if that is for HTTPS.
    host: str
    #: Without slashes around it.
    path: str


def parse_remote(url: str, environ: Mapping[str, str]) -> Address | None:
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
    if scheme not in _SCHEMES or not _HOST.fullmatch(host) or "@" in "".join(parts[2:]):
        return None
    host = canonical_host(host)
    if scheme == "ssh" and not is_cloud(host):
        host = _behind_alias(host, environ)
    if scheme == "https" and port not in (None, 443):
        host = f"{host}:{port}"
    return Address(host, parts.path.strip("/"))


def canonical_host(host: str) -> str:
    """The name by which `gh` knows a host."""
    host = host.lower()
    if host in (f"{prefix}.{GITHUB}" for prefix in ("www", "ssh", "api")):
        return GITHUB
    return ".".join(host.split(".")[-3:]) if host.endswith(".ghe.com") else host


def is_cloud(host: str) -> bool:
    """Whether GitHub itself runs `host`, as opposed to an Enterprise Server."""
    return host == GITHUB or host.endswith(".ghe.com")


def ask(command: Sequence[str], environ: Mapping[str, str]) -> str:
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


def _behind_alias(alias: str, environ: Mapping[str, str]) -> str:
    """People with two accounts reach GitHub by a name from their ssh configuration."""
    found = re.search(r"^hostname (\S+)", ask(["ssh", "-G", alias], environ), re.MULTILINE)
    host = canonical_host(found[1]) if found else alias
    return host if is_cloud(host) or "." not in alias else alias
