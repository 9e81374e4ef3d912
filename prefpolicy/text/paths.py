"""Find and shorten paths into a home folder, which name a person and work on one machine."""

import re
from collections.abc import Iterable

#: Homes that are the same for everyone, and names that stand for any.
_SHARED = r"(?i:shared|public|runner|node|vscode|linuxbrew|(?:user|your)_?name)"
_NAME = rf"(?!{_SHARED}(?![\w.-]))\w[\w.@-]*"
#: What a path starts after. The path of a URL does not count, nor a part of a longer one.
_START = r"(?<![\w.~/\\$}*-])(?:file://|-[A-Za-z](?=/))?"
#: The folders that hold people's homes.
WINDOWS_HOMES = r"(?:/?[A-Za-z]:|(?:/mnt)?/[a-z])[\\/]+(?i:users)"
UNIX_HOMES = r"(?:/System)?(?:/Volumes/[\w.-]+)?/Users|(?:/(?:var|usr|export|nfs|mnt|data))?/home"
_HOME = (
    rf"{_START}{WINDOWS_HOMES}[\\/]+{_NAME}"
    # On Windows a name can have spaces.
    r"(?:(?: \w+){1,2}(?=[\\/]))?"
    rf"|{_START}(?:{UNIX_HOMES})/{_NAME}"
    rf"|{_START}/root(?=/)"
    # Claude Code and Cursor name a project's folder after its path.
    rf"|(?<=/projects/)-?(?:[A-Za-z]--)?(?:Users|home)-{_NAME}"
    rf"|\\\\wsl[$.\w]*\\[\w.-]+\\home\\{_NAME}"
)
_REST = r"[^\s\"'`<>|,;()]"


def names_a_home(text: str) -> bool:
    return _has_a_path(text) and re.search(_HOME, text) is not None


def without_homes(text: str) -> str:
    """`text` with only the last part of each path that leads into someone's home folder."""
    return re.sub(rf"(?:{_HOME})(?:{_REST}*[\\/])?", "", text) if _has_a_path(text) else text


def relative_to(folders: Iterable[str], text: str) -> str:
    """`text` with the paths into any of `folders` made relative to that folder."""
    if not _has_a_path(text):
        return text
    # A worktree can lie inside the main checkout.
    for folder in sorted(folders, key=len, reverse=True):
        start = r"[\\/]+".join(map(re.escape, re.split(r"[\\/]", folder)))
        flags = re.IGNORECASE if folder[1:2] == ":" else re.NOFLAG
        inside = rf"(?<![\w.~/\\$}}*-]){start}[\\/]+(?=[\w*]|\.\w)({_REST}+)"
        text = re.sub(inside, _from_the_top, text, flags=flags)
    return text


def _from_the_top(found: re.Match[str]) -> str:
    """A bare name would not read as a path, nor run as a command."""
    path = re.sub(r"\\+", "/", found[1])
    return path if "/" in path else f"./{path}"


def _has_a_path(text: str) -> bool:
    return "/" in text or "\\" in text
