"""The branches on which clones share lessons that are short of three conversations.

Each clone has its own, of one commit with no parent, so that nothing withdrawn stays in a history.
Anyone who can push can write one, so an entry is checked, and left out if it is not in order.
"""

import datetime
import re
import secrets
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from prefpolicy.git.commands import LogEntry
from prefpolicy.git.workspace import Workspace
from prefpolicy.learn.candidate import THRESHOLD
from prefpolicy.policy.fields import is_future
from prefpolicy.policy.problem import check_text
from prefpolicy.policy.rule import MAX_TEXT
from prefpolicy.store.item import SharedConversation
from prefpolicy.store.shared import LESSON_ID, SharedLesson
from prefpolicy.text.safe import printable, shorten
from prefpolicy.text.secrets import find_secrets, redact

PREFIX = "prefpolicy/lessons/"
#: In this clone's git config, since a merged change must not make anyone share.
SHARE_SETTING = "prefpolicy.share"
MOST_LESSONS = 200
_FILE = "lessons.json"
_EARLIEST = datetime.date(2000, 1, 1)
#: In the private folder.
_NAME_FILE = "lessons-branch"


class _Conversation(Struct):
    hash: Annotated[str, Meta(pattern=r"\A[0-9a-f]{10}\Z")]
    day: datetime.date | None = None


class _Entry(Struct):
    id: Annotated[str, Meta(pattern=rf"\A(?:{LESSON_ID}|[0-9a-f]{{6}})\Z")]
    text: Annotated[str, Meta(pattern=rf"\A[^\r\n]{{0,{MAX_TEXT}}}\Z")]
    conversations: Annotated[list[_Conversation], Meta(min_length=1, max_length=THRESHOLD - 1)]

    def __post_init__(self) -> None:
        if bool(self.text) != self.id.startswith("L"):
            raise ValueError("A lesson has a text, and support for a proposal has none.")


def is_sharing(workspace: Workspace) -> bool:
    return workspace.git.setting(SHARE_SETTING, local=True) == "true"


def own_branch(workspace: Workspace, *, create: bool = False) -> str:
    """This clone's branch. Empty if it has never shared."""
    file = workspace.private / _NAME_FILE
    if create and not file.is_file():
        (workspace.make_private() / _NAME_FILE).write_text(secrets.token_hex(6))
    return PREFIX + file.read_text().strip() if file.is_file() else ""


def fetched_branches(workspace: Workspace) -> dict[str, LogEntry]:
    """The commit of each branch, as last fetched."""
    tips = workspace.git.refs(workspace.tracking(PREFIX))
    log = workspace.git.log("--no-walk", *sorted(set(tips.values()))) if tips else []
    commits = {each.commit: each for each in log}
    return {PREFIX + name: commits[tip] for name, tip in tips.items() if tip in commits}


def teammates_lessons(workspace: Workspace, project: str) -> list[SharedLesson]:
    """What all the other clones share. `project` is this repository's name."""
    own = own_branch(workspace)
    others = (each for name, each in fetched_branches(workspace).items() if name != own)
    return [lesson for commit in others for lesson in lessons_in(workspace, commit, project)]


def lessons_in(workspace: Workspace, commit: LogEntry, project: str = "") -> list[SharedLesson]:
    key = ("shared lessons", commit.commit, project)
    return workspace.once(key, lambda: list(_read(workspace, commit, project)))


def _read(workspace: Workspace, commit: LogEntry, project: str) -> Iterator[SharedLesson]:
    person = "" if workspace.git.is_me(commit.author) else _plain_name(commit.author.name)
    entries: list[msgspec.Raw] = []
    with suppress(msgspec.DecodeError, RecursionError):
        content = b"".join(workspace.git.blobs([f"{commit.commit}:{_FILE}"]).values())
        entries = msgspec.json.decode(content, type=list[msgspec.Raw])
    lessons = {}
    for raw in entries[:MOST_LESSONS]:
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            entry = msgspec.json.decode(raw, type=_Entry)
            conversations = tuple(
                SharedConversation(each.hash, str(each.day or ""), person, project)
                for each in entry.conversations
                if not each.day or (each.day >= _EARLIEST and not is_future(each.day))
            )
            if conversations and not check_text(entry.text, "") and not find_secrets(entry.text):
                lessons[entry.id] = SharedLesson(entry.id, entry.text, conversations)
    yield from lessons.values()


def _plain_name(name: str) -> str:
    """It goes into a rule's file, which is refused if anything in it looks like a secret."""
    name = shorten(printable(re.sub('[:="]', " ", redact(name))), 60)
    return name if name and not find_secrets(name) else "a teammate"


def commit_lessons(workspace: Workspace, lessons: Sequence[SharedLesson]) -> str:
    """With no lessons, the commit is empty.

    That withdraws them better than deleting the branch would, since `git pull` keeps its copy of
    a deleted one.
    """
    entries = [
        {
            "id": each.id,
            "text": each.text,
            "conversations": [
                {"hash": one.hash, "day": one.day or None} for one in each.conversations
            ],
        }
        for each in lessons
    ]
    files = {_FILE: msgspec.json.format(msgspec.json.encode(entries)) + b"\n"} if lessons else {}
    return workspace.git.commit([], files, "Share lessons\n" if lessons else "Share nothing\n")
