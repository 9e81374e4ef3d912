"""GitHub's review comments, review summaries and pull-request conversation comments."""

import re
from collections import Counter
from collections.abc import Collection, Iterator

from prefpolicy.readers.json_fields import Record, label, moment, part, words
from prefpolicy.readers.source import Source
from prefpolicy.store.event import Event
from prefpolicy.text.safe import plural, shorten

#: Anyone can become a CONTRIBUTOR with one merged typo fix, so that is not standing.
_STANDING = ("OWNER", "MEMBER", "COLLABORATOR")
_OUTSIDERS = "by people who are not owners, members or collaborators"
_PULL = re.compile(r"/([^/]+)/([^/]+)/(?:pulls?|issues)/(\d+)(?:[/#?]|$)")
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})\s*(\w*)")


def recognises(source: Source) -> bool:
    return source.has_record(_is_comment)


def _is_comment(record: Record) -> bool:
    return (
        "event_type" not in record
        and "body" in record
        and any(key in record for key in ("pull_request_url", "issue_url", "diff_hunk"))
    )


def events(source: Source) -> Iterator[Event]:
    rows = list(source.records())
    # An export tells who opened a pull request only if it holds the pull request itself.
    authors = {_pull(each): _login(each) for _, each in rows if _is_pull(each)}
    comments = [(number, each) for number, each in rows if not _is_pull(each)]
    by_id = {label(each, "id"): each for _, each in comments if label(each, "id")}
    reviewers = {login.lower().removeprefix("@") for login in source.options.reviewers}
    skipped, outsiders = Counter[str](), Counter[str]()
    for number, record in comments:
        repository, item = _pull(record)
        parent = label(record, "in_reply_to_id")
        if reason := _why_not(record, reviewers):
            skipped[reason] += 1
            outsiders[_login(record)] += reason == _OUTSIDERS and bool(_login(record))
        elif not item:
            skipped["without a pull request's address"] += 1
        elif parent and authors.get(_pull(record)) == _login(record):
            skipped["by authors who reply on their own pull request"] += 1
        elif text := _own_words(words(record.get("body"))):
            yield Event(
                "message",
                id=label(record, "id"),
                time=moment(record, "created_at", "submitted_at"),
                item=item,
                text=text,
                project=repository,
                run=item,
                path=label(record, "path"),
                unique_id=True,
                person=label(part(record, "user"), "login"),
                origin=label(record, "html_url") or f"{source.short_name}:{number}",
                context=_context(record, by_id.get(parent, {})),
            )
    for reason, count in skipped.items():
        remedy = _remedy(+outsiders) if reason == _OUTSIDERS else ""
        source.note(f"left out {plural(count, 'comment')} {reason}.{remedy}")


def _is_pull(record: Record) -> bool:
    return "head" in record and "base" in record


def _pull(record: Record) -> tuple[str, str]:
    """The repository's name and the pull request's, if the record tells."""
    found = _PULL.search(label(record, "pull_request_url", "html_url", "issue_url"))
    return (found[2], f"{found[1]}/{found[2]}#{found[3]}".lower()) if found else ("", "")


def _login(record: Record) -> str:
    return label(part(record, "user"), "login").lower()


def _context(record: Record, parent: Record) -> str:
    path = label(record, "path")
    return f"{_own_words(words(parent.get('body')))} {f'(on {path})' if path else ''}".strip()


def _remedy(outsiders: Counter[str]) -> str:
    """A maintainer whose membership is private appears as a contributor."""
    logins = ", ".join(shorten(login, 40) for login, _ in outsiders.most_common(3))
    return (
        f" Most are by {logins}. To count a maintainer, pass --reviewer LOGIN or list them under "
        "`reviewers` in the config."
    ) * bool(logins)


def _why_not(record: Record, reviewers: Collection[str]) -> str:
    login = _login(record)
    is_bot = label(part(record, "user"), "type") == "Bot" or login.endswith("[bot]")
    if is_bot or login == "copilot":
        return "by bots"
    has_standing = label(record, "author_association").upper() in _STANDING or login in reviewers
    if not login or not has_standing:
        return _OUTSIDERS
    if "pull_request_url" not in record and re.search(r"/issues/\d+#", label(record, "html_url")):
        return "on issues"
    return "in unsubmitted reviews" if record.get("state") == "PENDING" else ""


def _own_words(body: str) -> str:
    """`body` without suggested code, quoted replies and hidden comments."""
    kept, fence, suggesting = [], "", False
    for line in re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", body).splitlines():
        found = _FENCE.match(line)
        if found and not fence:
            fence, suggesting = found[1], found[2] == "suggestion"
            found = None
        if not suggesting and (fence or not line.lstrip().startswith(">")):
            kept.append(line)
        if found and found[1].startswith(fence) and not found[2]:
            fence, suggesting = "", False
    return "\n".join(kept).strip()
