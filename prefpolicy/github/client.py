"""Pull requests on GitHub. Every write here is safe to repeat."""

import contextlib
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal, Self, TypeAlias

from prefpolicy.errors import PolicyError
from prefpolicy.github.locate import GitHubRepository
from prefpolicy.github.session import RefusedError, Session, UnansweredError

PullState: TypeAlias = Literal["open", "closed", "merged"]
LABEL = "prefpolicy"
_LABEL_STYLE = {"color": "5319e7", "description": "A change to the agent's preferences"}
#: How many pull requests are read whatever their age. Reading all could exhaust the rate limit.
ALWAYS_READ = 1000
#: Marks our comments, which can be posted with a person's own token.
_SIGNATURE = "<!-- prefpolicy -->"
_MAINTAINERS = ("OWNER", "MEMBER", "COLLABORATOR")


@dataclass(frozen=True)
class PullRequest:
    number: int
    url: str
    branch: str
    #: The branch's commit: its tip while open, and what it was at closing afterwards.
    #: Empty if the server does not say.
    head: str
    base: str
    #: `closed` is closed without merging.
    state: PullState
    title: str = ""
    body: str = ""
    labels: tuple[str, ...] = ()
    #: When it was closed or merged, as `Event.ts`; empty while open.
    closed_at: str = ""


class GitHub:
    def __init__(
        self,
        target: GitHubRepository,
        *,
        notify: Callable[[str], object],
        sleep: Callable[[float], object] = time.sleep,
        timeout: float = 30,
    ) -> None:
        self._name = target.name
        self._notify = notify
        self._session = Session(target, notify, sleep, timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._session.close()

    def pulls(self, branch_prefix: str, earliest: Callable[[], str] = str) -> list[PullRequest]:
        """Pull requests in any state from this repository's own branches, newest first.

        Where there are very many, those opened before the date that `earliest` gives are not read.
        """
        with self._errors_about("list the pull requests"):
            # A pull request that opens while we page makes another appear on two pages.
            found = {pull.number: pull for pull in self._list("all", branch_prefix, earliest)}
        return [found[number] for number in sorted(found, reverse=True)]

    def create(self, branch: str, base: str, title: str, body: str) -> PullRequest:
        """Open a pull request, or return the one that is open for `branch` already."""
        fields = {"head": branch, "base": base, "title": title, "body": body}

        def attempt() -> PullRequest:
            try:
                return _pull(self._session.write("POST", "pulls", fields))
            except (RefusedError, UnansweredError) as error:
                if isinstance(error, UnansweredError) or error.status == 422:
                    for pull in self._list("open", branch):
                        if (pull.branch, pull.base) == (branch, base):
                            return pull
                raise

        with self._errors_about(f"open a pull request for {branch}"):
            return self._session.retrying(attempt)

    def ensure_label(self, pull: PullRequest) -> None:
        """Label `pull`. Nothing depends on the label, so a failure is only a notice."""
        if LABEL in (label.casefold() for label in pull.labels):
            return
        try:
            with self._errors_about(f"label pull request {pull.number}"):
                self._add_label(pull)
        except PolicyError as error:
            self._notify(str(error))

    def update(self, pull: PullRequest, *, title: str, body: str) -> PullRequest:
        """Change the title and the body, where they differ."""
        texts = {"title": (pull.title, title), "body": (pull.body, body)}
        changes = {
            name: new for name, (old, new) in texts.items() if _normalised(old) != _normalised(new)
        }
        if not changes:
            return pull
        with self._errors_about(f"update pull request {pull.number}"):
            return _pull(self._write("PATCH", f"pulls/{pull.number}", changes))

    def comment(self, pull: PullRequest, text: str) -> None:
        """Add a comment in Markdown, unless it is the last one there already."""
        body = f"{_normalised(text)}\n\n{_SIGNATURE}"

        def attempt() -> None:
            comments = self._comments(pull)
            if not comments or _normalised(comments[-1]["body"]) != body:
                self._session.write("POST", f"issues/{pull.number}/comments", {"body": body})

        with self._errors_about(f"comment on pull request {pull.number}"):
            self._session.retrying(attempt)

    def close(self, pull: PullRequest) -> None:
        if pull.state == "open":
            with self._errors_about(f"close pull request {pull.number}"):
                self._write("PATCH", f"pulls/{pull.number}", {"state": "closed"})

    def is_private(self) -> bool:
        """False also if the token has no permission to ask."""
        with (
            self._errors_about("ask whether the repository is public"),
            contextlib.suppress(RefusedError),
        ):
            return self._session.repository().get("private") is True
        return False

    def refusal(self, pull: PullRequest, is_bot: Callable[[str], bool]) -> str | None:
        """A maintainer's reason for closing `pull`, or None if it closed in some other way.

        GitHub lets only the author and people with rights in the repository close one. `is_bot`
        knows the bots that have a user's account.
        """

        def is_person(user: Any) -> bool:
            return bool(user) and user.get("type") != "Bot" and not is_bot(user["login"])

        with self._errors_about(f"read who closed pull request {pull.number}"):
            events = list(self._session.pages(f"issues/{pull.number}/events"))
            closing = _last(events, "closed")
            if not closing or not is_person(closing["actor"]):
                return None
            by_people = (each for each in self._comments(pull) if is_person(each["user"]))
            said = [each for each in by_people if _by_maintainer(each, closing["actor"]["login"])]
            if _is_closed_by_deletion(events, closing) and not _has_comment(closing, said):
                return None
            return _normalised(said[-1]["body"]) if said else "Closed without a comment."

    @contextlib.contextmanager
    def _errors_about(self, task: str) -> Iterator[None]:
        """Name `task` in any failure, an answer of the wrong shape included."""
        try:
            yield
        except PolicyError as error:
            raise PolicyError(f"Could not {task}. {error}") from None
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise PolicyError(f"Could not {task}. {self._session.not_github()}") from error

    def _write(self, method: str, path: str, fields: dict[str, Any]) -> Any:
        return self._session.retrying(lambda: self._session.write(method, path, fields))

    def _list(
        self, state: str, branch_prefix: str, earliest: Callable[[], str] = str
    ) -> Iterator[PullRequest]:
        # The `head` filter takes no prefix, and finds nothing once a repository has a new owner.
        listing = self._session.pages("pulls", state=state, sort="created", direction="desc")
        cutoff = ""
        for count, data in enumerate(listing):
            if count == ALWAYS_READ:
                cutoff = earliest()
            if cutoff and data["created_at"] < cutoff:
                return
            # After a rename, the base has the repository's present name.
            home = _repository(data["base"], self._name)
            head = data["head"]
            if _repository(head, home) == home and head["ref"].startswith(branch_prefix):
                yield _pull(data)

    def _comments(self, pull: PullRequest) -> list[Any]:
        return list(self._session.pages(f"issues/{pull.number}/comments"))

    def _add_label(self, pull: PullRequest) -> None:
        """Add the label, and create it only if that fails: creating needs more permissions."""
        path, fields = f"issues/{pull.number}/labels", {"labels": [LABEL]}
        try:
            self._write("POST", path, fields)
        except RefusedError as error:
            if error.status not in (404, 422):
                raise
            self._create_label()
            self._write("POST", path, fields)

    def _create_label(self) -> None:
        try:
            self._write("POST", "labels", {"name": LABEL, **_LABEL_STYLE})
        except RefusedError as error:
            if error.status != 422:  # Another run has just created it.
                raise


def _pull(data: Any) -> PullRequest:
    state: PullState = "open"
    if data["state"] != "open":
        state = "merged" if data.get("merged_at") else "closed"
    commit = data["head"].get("sha") or ""
    return PullRequest(
        number=int(data["number"]),
        url=data["html_url"],
        branch=data["head"]["ref"],
        head=commit if re.fullmatch("[0-9a-f]{40,64}", commit) else "",
        base=data["base"]["ref"],
        state=state,
        title=data["title"],
        body=data.get("body") or "",
        labels=tuple(label["name"] for label in data.get("labels") or ()),
        closed_at=data.get("closed_at") or "",
    )


def _repository(side: Any, default: str) -> str:
    """The repository of a pull request's head or base; empty for a deleted fork."""
    repository = side.get("repo", {})
    return "" if repository is None else str(repository.get("full_name", default)).casefold()


def _last(events: list[Any], *kinds: str) -> Any:
    return next((each for each in reversed(events) if each["event"] in kinds), None)


def _is_closed_by_deletion(events: list[Any], closing: Any) -> bool:
    """Whether deleting the branch closed it. GitHub logs that as a closing, so compare times."""
    last = _last(events, "head_ref_deleted", "head_ref_restored", "reopened")
    is_deleted = last and last["event"] == "head_ref_deleted"
    return bool(is_deleted and last["created_at"] <= closing["created_at"])


def _has_comment(closing: Any, comments: list[Any]) -> bool:
    """Whether the closer has just commented. `gh pr close -c … -d` does all within a second."""
    moment = datetime.fromisoformat(closing["created_at"])
    return any(
        each["user"]["login"] == closing["actor"]["login"]
        and abs(datetime.fromisoformat(each["created_at"]) - moment) < timedelta(minutes=1)
        for each in comments
    )


def _by_maintainer(comment: Any, closer: str) -> bool:
    body = _normalised(comment["body"])
    if not body or _SIGNATURE in body.splitlines():
        return False
    # GitHub hides a private membership from some tokens.
    return comment["user"]["login"] == closer or comment.get("author_association") in _MAINTAINERS


def _normalised(text: str | None) -> str:
    """`text` without what GitHub's editor changes on saving."""
    return (text or "").replace("\r\n", "\n").strip()
