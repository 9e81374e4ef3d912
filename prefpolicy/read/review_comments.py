"""GitHub's review comments, review summaries and pull-request conversation comments."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from prefpolicy.evidence.event import Event
from prefpolicy.read.json_fields import Record, label, moment, part, words
from prefpolicy.text.safe import plural

TOLERATES_BROKEN_LINES = False

#: Anyone can become a CONTRIBUTOR with one merged typo fix, so that is not standing.
_STANDING = ("OWNER", "MEMBER", "COLLABORATOR")
_PULL = re.compile(r"/([^/]+)/([^/]+)/(?:pulls?|issues)/(\d+)(?:[/#?]|$)")
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})\s*(\w*)")


def recognises(record: Record) -> bool:
    return (
        "event_type" not in record
        and "body" in record
        and any(key in record for key in ("pull_request_url", "issue_url", "diff_hunk"))
    )


def events(
    records: Iterable[tuple[int, Record]], name: str, notify: Callable[[str], None]
) -> Iterator[Event]:
    skipped: Counter[str] = Counter()
    for number, record in records:
        pull = _PULL.search(label(record, "pull_request_url", "html_url", "issue_url"))
        if reason := _why_not(record):
            skipped[reason] += 1
        elif not pull:
            skipped["without a pull request's address"] += 1
        elif text := _own_words(words(record.get("body"))):
            item = f"{pull[1]}/{pull[2]}#{pull[3]}".lower()
            yield Event(
                "message",
                id=label(record, "id"),
                ts=moment(record, "created_at", "submitted_at"),
                item=item,
                text=text,
                project=pull[2],
                run=item,
                person=label(part(record, "user"), "login"),
                origin=label(record, "html_url") or f"{name}:{number}",
            )
    for reason, count in skipped.items():
        notify(f"{name}: left out {plural(count, 'comment')} {reason}.")


def _why_not(record: Record) -> str:
    user = part(record, "user")
    login = label(user, "login").lower()
    if label(user, "type") == "Bot" or login.endswith("[bot]") or login == "copilot":
        return "by bots"
    if not login or label(record, "author_association").upper() not in _STANDING:
        return "by people who are not owners, members or collaborators"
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
