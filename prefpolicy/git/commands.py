"""Named git commands. Every call goes to the real binary.

Starting a process costs more than most questions do. So one `cat-file` and one `mktree` stay
running, and answers that only a fetch or a change of config can alter are remembered. Refs and the
index are never remembered.
"""

import os
import re
import stat
import subprocess
import weakref
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from prefpolicy.errors import PolicyError
from prefpolicy.policy.change import Author
from prefpolicy.text.secrets import redact

#: Tells our own hooks that prefpolicy is running git, and will refresh the outputs itself.
_OWN_CALL = {"PREFPOLICY_RUNNING": "1", "GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "0"}
#: Some of git's messages are searched for English words.
_IN_ENGLISH = {"LANGUAGE": "C", "LC_ALL": "C"}
_FILE, _FOLDER, _SUBMODULE = 0o100644, 0o040000, 0o160000
_READ_OBJECTS, _WRITE_TREES = ("cat-file", "--batch"), ("mktree", "--batch", "-z", "--missing")
#: A message can hold anything but NUL, so these fields are counted rather than searched for.
_LOG_FIELDS = ("%H", "%P", "%ct", "%an", "%ae", "%B")
_REMOTE_URL = re.compile(r"remote\.(.+)\.url")
#: Options that keep a user's diff settings from changing what we parse.
PLAIN_DIFF = ("--no-color", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-relative")


class GitError(PolicyError):
    """Git refused or failed. `detail` is its complaint, and `output` its standard output."""

    def __init__(self, command: str, complaint: bytes, output: bytes) -> None:
        self.output = output.decode("utf-8", "replace")
        said = complaint.decode("utf-8", "replace") or self.output
        self.detail = redact(said.strip().expandtabs(2))
        super().__init__(f"git {command} failed: {self.detail}")


class FileDiff(NamedTuple):
    """One path in a diff. A side that has no file has an empty blob id."""

    path: str
    old: str
    new: str


class Move(NamedTuple):
    """Set a branch to `new`, or delete it, provided that it is still at `old`."""

    new: str | None
    old: str | None


class LogEntry(NamedTuple):
    commit: str
    parents: list[str]
    #: When it was committed, in seconds since 1970.
    time: int
    author: Author
    message: str
    #: What it changed, compared with its first parent.
    touches: list[FileDiff]


class _Object(NamedTuple):
    id: str
    type: str
    content: bytes


class _TreeEntry(NamedTuple):
    mode: int
    id: str


def _encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _decode(output: bytes) -> str:
    return output.decode("utf-8", "surrogateescape")


def parse_raw_diff(fields: Iterable[str]) -> list[FileDiff]:
    """The NUL-separated fields of `--raw -z --no-renames --no-abbrev`."""
    touches = []
    parts = iter(fields)
    for header in parts:
        if header.strip():
            _, _, old, new, _ = header.split()
            touches.append(
                FileDiff(next(parts), *(blob if blob.strip("0") else "" for blob in (old, new)))
            )
    return touches


def literal(path: str) -> str:
    """A pathspec for exactly this path from the top of the repository."""
    return f":(top,literal){path}"


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.communicate()


class Git:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        #: For a background run: git runs no hook, and asks for no password or signing key.
        self.unattended = False
        self._answers: dict[tuple[str, ...], str] = {}
        self._running: dict[tuple[str, ...], subprocess.Popen[bytes]] = {}
        weakref.finalize(self, self._stop_all, self._running)

    def reset(self) -> None:
        """Forget all answers and end the running processes. Later calls start what they need."""
        self._answers.clear()
        self._stop_all(self._running)

    @staticmethod
    def _stop_all(running: dict[tuple[str, ...], subprocess.Popen[bytes]]) -> None:
        while running:
            _stop(running.popitem()[1])

    def _start(
        self, args: Iterable[str], env: Mapping[str, str] | None = None, *, finish: bool = False
    ) -> subprocess.Popen[bytes]:
        settings = ["-c", "core.quotePath=false", "-c", "i18n.commitEncoding=UTF-8"]
        if self.unattended:
            settings += ["-c", f"core.hooksPath={os.devnull}"]
            env = {"GIT_TERMINAL_PROMPT": "0", **(env or {})}
        try:
            return subprocess.Popen(
                ["git", "-C", self.folder, *settings, *args],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env={**os.environ, **_IN_ENGLISH, **_OWN_CALL, **(env or {})},
                start_new_session=finish,
            )
        except FileNotFoundError:
            raise PolicyError("git was not found. Install it and put it on PATH.") from None

    def call(
        self,
        *args: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        ok: Collection[int] = (0,),
        finish: bool = False,
        seconds: float | None = None,
    ) -> tuple[int, bytes]:
        """Git's status and output.

        With `finish`, git runs to its end even if we are killed, so that it leaves no lock file
        and no half-updated checkout behind. With `seconds`, it fails after so long, and it has no
        terminal on which to ask for a password.
        """
        if args[0] in ("init", "fetch", "config") and not {"--list", "--get"}.intersection(args):
            self.reset()
        process = self._start(args, env, finish=finish or bool(seconds))
        try:
            output, errors = process.communicate(stdin, seconds)
        except subprocess.TimeoutExpired:
            process.terminate()
            process.wait()
            raise GitError(args[0], b"it took too long", b"") from None
        except BaseException:
            if not finish:
                process.terminate()
            raise
        if process.returncode not in ok:
            raise GitError(args[0], errors, output)
        return process.returncode, output

    @contextmanager
    def _request(self, command: tuple[str, ...], request: bytes) -> Iterator[tuple[str, IO[bytes]]]:
        """Send to a batch command that stays running. Gives the first line, then the pipe."""
        process = self._running.pop(command, None) or self._start(command)
        assert process.stdin and process.stdout
        try:
            with suppress(BrokenPipeError):  # It has failed, and says why below.
                process.stdin.write(request)
                process.stdin.flush()
            line = process.stdout.readline()
            if line:
                yield _decode(line).removesuffix("\n"), process.stdout
        except BaseException:
            _stop(process)  # Half an answer may be left in its pipe.
            raise
        if not line:
            raise GitError(command[0], process.communicate()[1], b"")
        self._running[command] = process

    def _remembered(self, *args: str, ok: Collection[int] = (0,)) -> str:
        """As `text`, but run once. Name commits by their ids, never by a ref."""
        if args not in self._answers:
            self._answers[args] = self.text(*args, ok=ok)
        return self._answers[args]

    def text(self, *args: str, ok: Collection[int] = (0,)) -> str:
        return _decode(self.call(*args, ok=ok)[1]).removesuffix("\n")

    def fields(self, *args: str) -> list[str]:
        """The output of a command given `-z`."""
        return _decode(self.call(*args)[1]).split("\0")[:-1]

    def settings(self, *, local: bool = False) -> dict[str, list[str]]:
        """All values by name. Git gives each name's first and last part in lower case.

        With `local`, only this clone's own config file counts. It could include a tracked file.
        """
        listed = self._remembered("config", "--list", "-z", "--show-scope", "--show-origin")
        fields = iter(listed.split("\0"))
        entries = list(zip(fields, fields, fields, strict=False))
        own_file = next((origin for scope, origin, _ in entries if scope == "local"), None)
        values = defaultdict(list)
        for _, origin, entry in entries:
            if not local or origin == own_file:
                name, _, value = entry.partition("\n")
                values[name].append(value)
        return dict(values)

    def setting(self, name: str, *, local: bool = False) -> str:
        key = re.sub(r"^[^.]*|[^.]*$", lambda part: part[0].lower(), name)
        return self.settings(local=local).get(key, [""])[-1]

    def save_setting(self, name: str, value: str) -> None:
        """Set it in this clone's config. An empty value removes it."""
        if value == self.setting(name, local=True):
            return
        if value:
            self.call("config", "--local", "--", name, value)
        else:
            self.call("config", "--local", "--unset-all", name, ok=(0, 5))

    def remotes(self) -> list[str]:
        return [found[1] for name in self.settings() if (found := _REMOTE_URL.fullmatch(name))]

    def resolve(self, name: str) -> str | None:
        """The id of the commit that `name` refers to, if any."""
        with suppress(GitError):  # Git exits on some names, such as `@{upstream}` without one.
            if found := self._object(f"{name}^{{commit}}"):
                return found.id
        return None

    def tip(self, ref: str) -> str | None:
        """The commit of exactly this ref, which is named in full."""
        # Where a ref is missing, `resolve` would take a tag or a branch that is named like it.
        namesakes = (f"refs/{kind}{ref}" for kind in ("", "tags/", "heads/", "remotes/"))
        commit = self.resolve(ref)
        return self.tips(ref).get(ref) if commit and any(map(self._object, namesakes)) else commit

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
        lines = self.text("for-each-ref", "--format=%(objectname) %(refname)", *names).split("\n")
        return {name: sha for sha, name in (line.split(" ", 1) for line in lines if line)}

    def merge_base(self, one: str, other: str) -> str | None:
        commits = sorted({self.resolve(name) or name for name in (one, other)})
        if len(commits) == 1:
            return commits[0]
        return self._remembered("merge-base", *commits, ok=(0, 1)) or None

    def is_ancestor(self, older: str, newer: str) -> bool:
        commit = self.resolve(older) or older
        return commit == self.resolve(f"{newer}^") or commit == self.merge_base(older, newer)

    def commits_outside(self, base: str, tips: Iterable[str]) -> set[str]:
        """The commits that `tips` have and `base` lacks. All are given by id."""
        return set(self._remembered("rev-list", *tips, "--not", base, "--").split())

    def log(self, *args: str, path: str = "") -> list[LogEntry]:
        """`git log`, limited to `path` if there is one. Name commits by their ids."""
        plain = ("--no-show-signature", "--no-notes", "--no-follow", "--encoding=UTF-8", "--root")
        raw = ("--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
        form = ("--diff-merges=first-parent", "--format=" + "%x00".join(_LOG_FIELDS))
        paths = [literal(path)] if path else []
        fields = self._remembered("log", *plain, *raw, *form, *args, "--", *paths).split("\0")[:-1]
        entries, at = [], 0
        while at < len(fields):
            commit, parents, time, name, email, message = fields[at : at + len(_LOG_FIELDS)]
            start = at = at + len(_LOG_FIELDS)
            while at < len(fields) and fields[at].lstrip().startswith(":"):
                at += 2
            author, touches = Author(name, email), parse_raw_diff(fields[start:at])
            entries.append(LogEntry(commit, parents.split(), int(time), author, message, touches))
        return entries

    def _object(self, name: str) -> _Object | None:
        if "\n" in name:
            return None
        with self._request(_READ_OBJECTS, _encode(f"{name}\n")) as (header, rest):
            if header.endswith((" missing", " ambiguous", " submodule")):
                return None
            object_id, kind, size = header.split()
            content = rest.read(int(size) + 1)
            if len(content) <= int(size):
                raise GitError("cat-file", f"object {object_id} is damaged".encode(), b"")
            return _Object(object_id, kind, content[:-1])

    def blobs(self, names: Iterable[str]) -> dict[str, bytes]:
        """The content of each blob that exists, by the name that it was asked for."""
        wanted = list(dict.fromkeys(names))
        if any(name.startswith(":") for name in wanted):
            self._stop_all(self._running)  # A process reads the index only once.
        found = {name: self._object(name) for name in wanted}
        return {name: each.content for name, each in found.items() if each and each.type == "blob"}

    def _tree(self, name: str) -> dict[str, _TreeEntry]:
        """The entries of a tree, or of a commit's top folder."""
        tree = self._object(f"{name}^{{tree}}")
        if not tree:
            raise GitError("cat-file", _encode(f"the files of {name} cannot be read"), b"")
        # Each is a mode, a space, a name, a NUL and an id in binary.
        entries = re.findall(rb"(?s)(\d+) ([^\0]*)\0(.{%d})" % (len(tree.id) // 2), tree.content)
        return {_decode(name): _TreeEntry(int(mode, 8), id.hex()) for mode, name, id in entries}

    def files(self, commit: str, folder: str = "") -> dict[str, bytes | None]:
        """The content of each file under `folder` in a commit; None for a link or submodule."""
        top = self._object(f"{commit}:{folder}")
        found: dict[str, bytes | None] = {}
        for name, entry in self._tree(top.id).items() if top and top.type == "tree" else ():
            if entry.mode == _FOLDER:
                found |= {f"{name}/{path}": each for path, each in self.files(entry.id).items()}
            else:
                found[name] = self._content(entry)
        return found

    def _content(self, entry: _TreeEntry) -> bytes | None:
        return self.blobs([entry.id]).get(entry.id) if stat.S_ISREG(entry.mode) else None

    def regular_files(self, tree: str, paths: Collection[str]) -> dict[str, bytes | None]:
        """The content of each path: empty if it is absent, None if it or a parent is a link."""

        def read(path: str) -> bytes | None:
            entry = _TreeEntry(_FOLDER, tree)
            for name in PurePosixPath(path).parts:
                if entry.mode != _FOLDER:
                    return None
                if not (inner := self._tree(entry.id).get(name)):
                    return b""
                entry = inner
            return self._content(entry)

        return {path: read(path) for path in paths}

    def touched(self, old: str, new: str) -> list[FileDiff]:
        options = ("-r", "--raw", "-z", "--no-abbrev", "--no-renames")
        return parse_raw_diff(self.fields("diff-tree", *options, old, new))

    def require_identity(self) -> None:
        if self.setting("user.name") and self.setting("user.email"):
            return
        for role in ("GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"):
            if self.call("var", role, ok=(0, 128))[0]:
                raise PolicyError(
                    "git does not know who you are, so nothing can be committed. Tell it:\n"
                    '  git config --global user.name "Your Name"\n'
                    "  git config --global user.email you@example.com"
                )

    def me(self) -> Author:
        """The author of the commits that are made here. Empty if git does not know."""
        name, _, rest = self._remembered("var", "GIT_AUTHOR_IDENT", ok=(0, 128)).partition(" <")
        return Author(name, rest.partition(">")[0])

    def is_me(self, author: Author) -> bool:
        return author.email.casefold() == self.me().email.casefold()

    def commit(
        self,
        parents: list[str],
        files: Mapping[str, bytes | None],
        message: str,
        author: Author | None = None,
    ) -> str:
        """Make a commit of the first parent's tree with `files` written. None removes one.

        No ref moves, and the user's index and checkout are not involved.
        """
        tree = self._write_tree(self._tree(parents[0]) if parents else {}, files)
        # Unlike `git commit`, commit-tree signs only when told to.
        options = ["-S"] if self._signs() else []
        options += [word for parent in parents for word in ("-p", parent)]
        env = {"GIT_AUTHOR_NAME": author.name, "GIT_AUTHOR_EMAIL": author.email} if author else {}
        try:
            made = self.call(
                "commit-tree", *options, tree, stdin=message.encode("utf-8", "replace"), env=env
            )
        except GitError:
            self.require_identity()
            raise
        return _decode(made[1]).strip()

    def _write_tree(self, entries: dict[str, _TreeEntry], files: Mapping[str, bytes | None]) -> str:
        """Apply `files` to a folder's `entries`. Only the folders that change are read."""
        folders: dict[str, dict[str, bytes | None]] = defaultdict(dict)
        for path, content in files.items():
            name, _, rest = path.partition("/")
            if name.lower() in ("", ".", "..", ".git"):  # mktree does not check.
                raise PolicyError(f"git cannot hold a file at the path {path!r}.")
            if rest:
                folders[name][rest] = content
            elif content is None:
                entries.pop(name, None)
            else:
                blob = self.call("hash-object", "-w", "--stdin", stdin=content)[1]
                entries[name] = _TreeEntry(_FILE, _decode(blob).strip())
        for name, inner_files in folders.items():
            old = entries.get(name)
            is_folder = old is not None and old.mode == _FOLDER
            inner = self._tree(old.id) if old and is_folder else {}
            tree = self._write_tree(inner, inner_files)
            if inner:
                entries[name] = _TreeEntry(_FOLDER, tree)
            elif is_folder:
                del entries[name]
        types = {_FOLDER: "tree", _SUBMODULE: "commit"}
        listing = "".join(
            f"{mode:o} {types.get(mode, 'blob')} {id}\t{name}\0"
            for name, (mode, id) in entries.items()
        )
        with self._request(_WRITE_TREES, _encode(f"{listing}\0")) as (tree, _):
            return tree

    def _signs(self) -> bool:
        if self.unattended or "commit.gpgsign" not in self.settings():
            return False
        # Git has many spellings of true.
        return self._remembered("config", "--type=bool", "--get", "commit.gpgsign") == "true"

    def lacks_signature(self, commit: str) -> bool:
        """Whether it is unpublished and unsigned, though a commit made now would be signed."""
        if not self._signs() or self.text("for-each-ref", "--points-at", commit, "refs/remotes"):
            return False
        return "\ngpgsig" not in self.text("cat-file", "commit", commit).partition("\n\n")[0]

    def move(self, branch: str, new: str | None, old: str | None) -> None:
        self.move_all({branch: Move(new, old)})

    def move_all(self, moves: Mapping[str, Move]) -> None:
        """Make all of these moves, which are by branch, or none."""
        if not moves:
            return
        # An old value of zeros means that the branch must not exist; a new one deletes it.
        steps = "".join(
            f"update refs/heads/{branch}\0{new or '0' * len(old or '')}\0"
            f"{old or '0' * len(new or '')}\0"
            for branch, (new, old) in moves.items()
        )
        script = _encode(f"start\0{steps}commit\0")  # If it is cut short, git does nothing.
        try:
            self.call("update-ref", "-m", "prefpolicy", "-z", "--stdin", stdin=script, finish=True)
        except GitError:
            for branch in moves:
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
