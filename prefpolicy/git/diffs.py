"""Which lines a change adds, by git's own diff."""

import re
import tempfile
from collections import defaultdict
from pathlib import Path

from unidiff.patch import PatchSet

from prefpolicy.git.commands import PLAIN_DIFF, Git

_PATCH = (*PLAIN_DIFF, "--text", "--full-index", "--src-prefix=a/", "--dst-prefix=b/")
_BLOBS = re.compile(r"^index \w+\.\.(\w+)", re.MULTILINE)
_HEADER = re.compile(
    r"^diff --git .*\n((?:[^-@d].*\n|deleted .*\n)*)(?:--- .*\n\+\+\+ .*\n)?", re.M
)


def _parse(patch: bytes) -> PatchSet:
    """Each file is named by its new blob, because unidiff misreads some paths that git quotes."""

    def renamed(header: re.Match[str]) -> str:
        blobs = _BLOBS.search(header[1])
        has_hunks = header.end(1) < header.end()
        return f"--- {blobs[1]}\n+++ {blobs[1]}\n" if blobs and has_hunks else ""

    text = _HEADER.sub(renamed, patch.decode("utf-8", "replace"))
    return PatchSet(f"{line}\n" for line in text.split("\n")[:-1])


def added_lines(git: Git, *arguments: str) -> dict[str, set[int]]:
    """The numbers of the lines that `git diff ARGUMENTS` adds, by the id of the new blob."""
    added: dict[str, set[int]] = defaultdict(set)
    for file in _parse(git.call("diff", *_PATCH, "--submodule=short", "-U0", *arguments)[1]):
        for hunk in file:
            added[file.target_file] |= {line.target_line_no or 0 for line in hunk if line.is_added}
    return added


def difference(before: str, after: str) -> str:
    """The lines that differ between two texts, marked + and -, with a little around them."""
    with tempfile.TemporaryDirectory(prefix="prefpolicy-") as scratch:
        for name, text in (("before", before), ("after", after)):
            Path(scratch, name).write_bytes(text.encode())
        arguments = ("--no-index", *_PATCH, "-U2", "before", "after")
        patch = Git(Path(scratch)).call("diff", *arguments, ok=(0, 1))[1]
    return "...\n".join("".join(map(str, hunk)) for file in _parse(patch) for hunk in file)
