"""The one module that runs git. Every call goes to the real binary.

GitPython's own readers of refs, objects and the index fail on SHA-256, reftable and index v4
repositories, so only its command runner is used.
"""

import os
import subprocess
import tempfile
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from prefpolicy.errors import PolicyError
from prefpolicy.text.secrets import redact

#: Tells our own hooks that prefpolicy is running git, and will refresh the outputs itself.
_OWN_CALL = {"PREFPOLICY_RUNNING": "1", "GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "0"}
_FILE_MODES = ("100644", "100755")
_FOLDER_MODE = "040000"
#: Options that keep a user's diff settings from changing what we parse.
PLAIN_DIFF = ("--no-color", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-relative")


class GitError(PolicyError):
    """Git refused or failed. `detail` is its complaint, and `output` its standard output."""

    def __init__(self, command: str, complaint: bytes, output: bytes) -> None:
        self.output = output.decode("utf-8", "replace")
        said = complaint.decode("utf-8", "replace") or self.output
        self.detail = redact(said.strip().expandtabs(2))
        super().__init__(f"git {command} failed: {self.detail}")


class Touch(NamedTuple):
    """One path in a diff. A side that has no file has an empty blob id."""

    path: str
    old: str
    new: str


def _decode(output: bytes) -> str:
    return output.decode("utf-8", "surrogateescape")


def parse_raw_diff(fields: Iterable[str]) -> list[Touch]:
    """The NUL-separated fields of `--raw -z --no-renames --no-abbrev`."""
    touches = []
    parts = iter(fields)
    for header in parts:
        if header.strip():
            _, _, old, new, _ = header.split()
            touches.append(
                Touch(next(parts), *(blob if blob.strip("0") else "" for blob in (old, new)))
            )
    return touches


def literal(path: str) -> str:
    """A pathspec for exactly this path from the top of the repository."""
    return f":(top,literal){path}"


class Git:
    def __init__(self, folder: Path) -> None:
        try:
            import git
        except ImportError:
            raise PolicyError("git was not found. Install it and put it on PATH.") from None
        self.folder = folder
        self._runner = git.Git(folder)
        #: Nobody is watching, so git runs no hook, and asks for no password or signing key.
        self.unattended = False

    def call(
        self,
        *args: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        ok: Collection[int] = (0,),
        finish: bool = False,
    ) -> tuple[int, bytes]:
        """Git's status and output.

        With `finish`, git runs to its end even if we are killed, so that it leaves no lock file
        and no half-updated checkout behind.
        """
        settings = ["-c", "core.quotePath=false", "-c", "i18n.commitEncoding=UTF-8"]
        if self.unattended:
            settings += ["-c", f"core.hooksPath={os.devnull}"]
            env = {"GIT_TERMINAL_PROMPT": "0", **(env or {})}
        handle: Any = self._runner.execute(
            ["git", *settings, *args],
            istream=subprocess.PIPE,
            as_process=True,
            env={**_OWN_CALL, **(env or {})},
            start_new_session=finish,
        )
        process = handle.proc
        if finish:
            handle.proc = None  # GitPython would end the process when the handle is collected.
        output, errors = process.communicate(stdin)
        if process.returncode not in ok:
            raise GitError(args[0], errors, output)
        return process.returncode, output

    def text(self, *args: str, ok: Collection[int] = (0,)) -> str:
        return _decode(self.call(*args, ok=ok)[1]).removesuffix("\n")

    def fields(self, *args: str) -> list[str]:
        """The output of a command given `-z`."""
        return _decode(self.call(*args)[1]).split("\0")[:-1]

    def setting(self, name: str, *options: str) -> str:
        return self.text("config", *options, "--get", name, ok=(0, 1))

    def resolve(self, name: str) -> str | None:
        """The commit that `name` stands for, if any."""
        args = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
        return self.text(*args, ok=(0, 1, 128)) or None

    def is_shallow(self) -> bool:
        return self.text("rev-parse", "--is-shallow-repository") == "true"

    def current_branch(self) -> str | None:
        return (
            self.text("symbolic-ref", "--quiet", "HEAD", ok=(0, 1)).removeprefix("refs/heads/")
            or None
        )

    def refs(self, prefix: str) -> dict[str, str]:
        """Commits by the rest of the name, for each ref under `prefix`, which ends in a slash."""
        return {name.removeprefix(prefix): sha for name, sha in self.tips(prefix).items()}

    def tips(self, *names: str) -> dict[str, str]:
        """Commits by full name, for these refs and any under them."""
        lines = self.text("for-each-ref", "--format=%(objectname) %(refname)", *names).splitlines()
        return {name: sha for sha, name in (line.split(" ", 1) for line in lines)}

    def merge_base(self, one: str, other: str) -> str | None:
        return self.text("merge-base", one, other, ok=(0, 1)) or None

    def is_ancestor(self, older: str, newer: str) -> bool:
        return (
            older == newer
            or not self.call("merge-base", "--is-ancestor", older, newer, ok=(0, 1))[0]
        )

    def blobs(self, names: Iterable[str]) -> dict[str, bytes]:
        """The content of each blob that exists, by the name that it was asked for."""
        wanted = list(dict.fromkeys(names))
        if not wanted:
            return {}
        request = "".join(f"{name}\n" for name in wanted).encode("utf-8", "surrogateescape")
        output = self.call("cat-file", "--batch", stdin=request)[1]
        found, at = {}, 0
        for name in wanted:
            end = output.index(b"\n", at)
            header, at = output[at:end].split(), end + 1
            if header[-1].isdigit():
                size = int(header[-1])
                if header[1] == b"blob":
                    found[name] = output[at : at + size]
                at += size + 1
        return found

    def files(self, commit: str, folder: str = "") -> dict[str, bytes | None]:
        """What is under `folder` in a commit. A link holds None."""
        spec = ["--", literal(folder)] if folder else []
        entries = {}
        for line in self.fields("ls-tree", "-r", "-z", "--full-tree", commit, *spec):
            header, path = line.split("\t", 1)
            mode, _, blob = header.split()
            name = path.removeprefix(f"{folder}/")
            entries[name] = blob if mode in _FILE_MODES else ""
        contents = self.blobs(filter(None, entries.values()))
        return {name: contents.get(blob) for name, blob in entries.items()}

    def regular_files(self, tree: str, paths: Collection[str]) -> dict[str, bytes | None]:
        """The content of each path: empty if it is absent, None if it or a parent is a link."""
        steps = {path: [str(up) for up in PurePosixPath(path).parents[:-1]] for path in paths}
        specs = [literal(step) for path in paths for step in (path, *steps[path])]
        listing = self.fields("ls-tree", "-t", "-z", "--full-tree", tree, *specs) if paths else ()
        modes = {line.split("\t", 1)[1]: line.split()[0] for line in listing}
        contents = self.blobs(f"{tree}:{path}" for path in paths)
        return {
            path: contents.get(f"{tree}:{path}", b"")
            if modes.get(path, _FILE_MODES[0]) in _FILE_MODES
            and all(modes.get(step, _FOLDER_MODE) == _FOLDER_MODE for step in steps[path])
            else None
            for path in paths
        }

    def touched(self, old: str, new: str) -> list[Touch]:
        options = ("-r", "--raw", "-z", "--no-abbrev", "--no-renames")
        return parse_raw_diff(self.fields("diff-tree", *options, old, new))

    def require_identity(self) -> None:
        for role in ("GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"):
            if self.call("var", role, ok=(0, 128))[0]:
                raise PolicyError(
                    "git does not know who you are, so nothing can be committed. Tell it:\n"
                    '  git config --global user.name "Your Name"\n'
                    "  git config --global user.email you@example.com"
                )

    def commit(self, parents: list[str], files: Mapping[str, bytes | None], message: str) -> str:
        """Make a commit of the first parent's tree with `files` written or, by None, removed.

        No ref moves, and the user's index and checkout are not involved.
        """
        with tempfile.TemporaryDirectory(prefix="prefpolicy-") as scratch:
            env = {"GIT_INDEX_FILE": str(Path(scratch, "index"))}
            # A split or sparse index would keep part of this private one in the repository.
            private = ("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false")
            self.call(*private, "read-tree", *(parents[:1] or ["--empty"]), env=env)
            entries = b""
            for path, content in files.items():
                if content is None:
                    entry = f"0 {'0' * len(parents[0])}"
                else:
                    entry = f"100644 {self._store_blob(content)}"
                entries += f"{entry}\t{path}\0".encode("utf-8", "surrogateescape")
            self.call(*private, "update-index", "-z", "--index-info", stdin=entries, env=env)
            tree = _decode(self.call(*private, "write-tree", env=env)[1]).strip()
        # Unlike `git commit`, commit-tree signs only when told to.
        options = ["-S"] if self._signs() else []
        options += [word for parent in parents for word in ("-p", parent)]
        try:
            made = self.call(
                "commit-tree", *options, tree, stdin=message.encode("utf-8", "replace")
            )
        except GitError:
            self.require_identity()
            raise
        return _decode(made[1]).strip()

    def _signs(self) -> bool:
        return not self.unattended and self.setting("commit.gpgsign", "--type=bool") == "true"

    def lacks_signature(self, commit: str) -> bool:
        """Whether it is unpublished and unsigned, though a commit made now would be signed."""
        if not self._signs() or self.text("for-each-ref", "--points-at", commit, "refs/remotes"):
            return False
        return "\ngpgsig" not in self.text("cat-file", "commit", commit).partition("\n\n")[0]

    def _store_blob(self, content: bytes) -> str:
        return _decode(self.call("hash-object", "-w", "--stdin", stdin=content)[1]).strip()

    def move(self, branch: str, new: str | None, old: str | None) -> None:
        """Create, move or delete a branch, provided that it is still at `old`."""
        ref = f"refs/heads/{branch}"
        change = [ref, new, old or ""] if new else ["-d", ref, old or ""]
        try:
            self.call("update-ref", "-m", "prefpolicy", *change, finish=True)
        except GitError:
            for above in PurePosixPath(branch).parents[:-1]:
                if self.resolve(f"refs/heads/{above}"):
                    raise PolicyError(
                        f"git cannot make `{branch}` while there is a branch `{above}`. "
                        f"Rename that one: git branch -m {above} NEW-NAME"
                    ) from None
            raise

    def fast_forward(self, commit: str) -> None:
        """Move the checked-out branch. Git keeps unrelated edits, and refuses to overwrite any."""
        safely = (
            "--no-squash",
            "--no-autostash",
            "--no-overwrite-ignore",
            "--no-verify-signatures",
        )
        self.call("merge", "--quiet", "--ff-only", *safely, commit, finish=True)

    def checkouts(self) -> dict[str, Path]:
        """The folder in which each branch is checked out."""
        found, folder = {}, Path()
        for line in self.text("worktree", "list", "--porcelain").split("\n"):
            word, _, rest = line.partition(" ")
            if word == "worktree":
                folder = Path(rest)
            elif word == "branch" and folder.is_dir():
                found[rest.removeprefix("refs/heads/")] = folder
        return found


def branches_mid_operation(common_dir: Path) -> set[str]:
    """Branches that a rebase or a bisect will return to. No git command lists them."""
    names = set()
    for folder in (common_dir, *common_dir.glob("worktrees/*")):
        for note in ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"):
            if (folder / note).is_file():
                names.add(
                    os.fsdecode((folder / note).read_bytes()).strip().removeprefix("refs/heads/")
                )
    return names
