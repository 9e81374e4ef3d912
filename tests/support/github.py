"""A stand-in for one GitHub repository: a real bare remote, its pull requests and its buttons.

`github_api.py` serves it on loopback. Nothing here was compared with github.com itself.
"""

import datetime
from dataclasses import dataclass, field

from tests.support.repo import Repo

PERSON = {"login": "reviewer", "type": "User"}
STRANGER = {"login": "passer-by", "type": "User"}
BOT = {"login": "github-actions[bot]", "type": "Bot"}
_AS_REVIEWER = ("-c", "user.name=Reviewer", "-c", "user.email=reviewer@example.com")


def now(seconds_later=0):
    moment = datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=seconds_later)
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}"


@dataclass
class Pull:
    number: int
    branch: str
    base: str
    head: str
    title: str = "A change"
    body: str | None = None
    #: The repository that the branch is in, if it is not this one.
    fork: str = ""
    state: str = "open"
    closed_at: str | None = None
    labels: list = field(default_factory=list)
    comments: list = field(default_factory=list)
    events: list = field(default_factory=list)
    created_at: str = field(default_factory=now)
    #: The base before and after merging.
    landed: tuple = ()


class Forge:
    def __init__(self, folder, name="Acme/Policy"):
        self.name = name
        self.private = True
        self.labels = set()
        self._pulls = []
        self._ahead = {}
        self._folder = folder
        self.bare = Repo(folder / "remote.git")
        as_files = ("-c", "init.defaultRefFormat=files")
        Repo(folder).git(*as_files, "init", "-q", "--bare", "--template=", self.bare.path)

    def branches(self):
        """Read from the files, which this repository never packs, to save a process a request."""
        heads = self.bare.path / "refs" / "heads"
        files = sorted(path for path in heads.rglob("*") if path.is_file())
        return {path.relative_to(heads).as_posix(): path.read_text().strip() for path in files}

    def pulls(self, state=None):
        """Oldest first, after catching up with pushes as GitHub does."""
        branches = self.branches()
        for pull in self._pulls:
            if pull.state == "open" and not pull.fork:
                self._follow(pull, branches)
        return [pull for pull in self._pulls if state in (None, pull.state)]

    def _follow(self, pull, branches):
        if pull.branch not in branches:
            self.close(pull)
            self._event(pull, "head_ref_deleted", PERSON, pull.closed_at)
            return
        pull.head = branches[pull.branch]
        if not self.is_ahead(pull.head, branches[pull.base]):
            pull.state, pull.closed_at = "merged", now()

    def is_ahead(self, commit, base):
        span = f"{base}..{commit}"
        if span not in self._ahead:
            self._ahead[span] = bool(self.bare.git("rev-list", "-1", span))
        return self._ahead[span]

    def open(self, branch, base="main", *, head=None, **fields):
        pull = Pull(len(self._pulls) + 1, branch, base, head or self.branches()[branch], **fields)
        self._pulls.append(pull)
        return pull

    def comment(self, pull, text, user=PERSON):
        role = "COLLABORATOR" if user == PERSON else "NONE"
        said = {"body": text, "user": user, "author_association": role, "created_at": now()}
        pull.comments.append({"id": len(pull.comments) + 1, **said})
        return pull.comments[-1]

    def close(self, pull, comment=None, *, delete_branch=False, by=PERSON):
        if comment:
            self.comment(pull, comment, by)
        pull.state, pull.closed_at = "closed", now()
        self._event(pull, "closed", by, pull.closed_at)
        if delete_branch:
            self.bare.git("branch", "-D", pull.branch)
            self._event(pull, "head_ref_deleted", by, now(seconds_later=2))

    def reopen(self, pull):
        assert self.branches().get(pull.branch) == pull.head, "its branch is gone or was rewritten"
        pull.state, pull.closed_at = "open", None
        self._event(pull, "reopened", PERSON, now())

    def _event(self, pull, kind, actor, when):
        pull.events.append({"event": kind, "actor": actor, "created_at": when})

    def merge(self, pull, style="merge", *, delete_branch=False):
        """Press the button: merge, squash or rebase. A conflict fails the test."""
        assert pull in self.pulls("open")
        before = self.branches()[pull.base]
        desk = self._desk(pull.head if style == "rebase" else before)
        if style == "rebase":
            desk.git(*_AS_REVIEWER, "rebase", "-q", "--force-rebase", before)
        elif style == "squash":
            desk.git("merge", "-q", "--squash", pull.head)
            message = f"{pull.title} (#{pull.number})\n\n{pull.body or ''}"
            desk.git(*_AS_REVIEWER, "commit", "-q", "-m", message)
        else:
            message = f"Merge pull request #{pull.number} from {pull.branch}\n\n{pull.title}"
            desk.git(*_AS_REVIEWER, "merge", "-q", "--no-ff", "-m", message, pull.head)
        pull.landed = (before, self._save(desk, pull.base))
        pull.state, pull.closed_at = "merged", now()
        if delete_branch:
            self.bare.git("branch", "-D", pull.branch)

    def revert(self, pull):
        """Press Revert, which opens another pull request."""
        before, after = pull.landed
        desk = self._desk(pull.base)
        for commit in desk.git("rev-list", "--first-parent", f"{before}..{after}").split():
            desk.git(*_AS_REVIEWER, "revert", "--no-edit", "-m", "1", commit)
        branch = f"revert-{pull.number}-{pull.branch}"
        self._save(desk, branch)
        return self.open(branch, pull.base, title=f'Revert "{pull.title}"')

    def edit(self, branch, path, change, *, amend=False):
        """A person commits `change(text)` to a file on a branch."""
        desk = self._desk(branch)
        file = desk.path / path
        desk.write(path, change(file.read_text("utf-8") if file.exists() else ""))
        desk.git("add", path)
        how = ("--amend", "--no-edit") if amend else ("-m", f"Update {path}")
        desk.git(*_AS_REVIEWER, "commit", "-q", *how)
        return self._save(desk, branch)

    def on_push(self, script):
        """Run a shell script on each push, as branch protection does. None removes it."""
        path = self.bare.write("hooks/pre-receive", f"#!/bin/sh\n{script or ''}\n")
        path.chmod(0o755)

    def before_push(self, clone, command):
        """Run a command in the remote once, just before that clone's next push reaches it."""
        script = f'#!/bin/sh\n(cd "$1" && {command})\nrm "$0"\nexec git receive-pack "$1"\n'
        once = self.bare.write("once", script)
        once.chmod(0o755)
        either = f'sh -c \'[ -e "{once}" ] && exec "{once}" "$0"; exec git receive-pack "$0"\''
        clone.git("config", "remote.origin.receivepack", either)

    def _desk(self, commit):
        desk = Repo(self._folder / "desk")
        if desk.path.exists():
            desk.git("checkout", "-q", "--detach", commit)
        else:
            self.bare.git("worktree", "add", "-q", "--detach", desk.path, commit)
        return desk

    def _save(self, desk, branch):
        commit = desk.git("rev-parse", "HEAD")
        self.bare.git("update-ref", f"refs/heads/{branch}", commit)
        return commit
