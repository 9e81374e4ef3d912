"""What GitHub's refusals mean, and what to do about each."""

from typing import Any

import httpx

from prefpolicy.errors import PolicyError
from prefpolicy.text.safe import shorten

# GitHub gives these no code of their own, so its wording is all there is to go by.
_KNOWN = {
    "not permitted to create or approve pull requests": (
        "Actions may not open pull requests in {name}. Turn on Settings → Actions → General → "
        '"Allow GitHub Actions to create and approve pull requests" (an organisation can lock '
        "it), then run again. The branch is already pushed."
    ),
    "saml enforcement": "The token is not authorised for the single sign-on of {name}. "
    "Authorise it on GitHub.",
    "was archived": "{name} is archived, so it is read-only. Unarchive it in its settings.",
    "issue is locked": "The conversation is locked. Unlock it on GitHub.",
    "a pull request already exists": "The branch has an open pull request already. Run again.",
    "no commits between": (
        "The branch has nothing that the base on GitHub lacks. Fetch, then run again."
    ),
    "head invalid": "GitHub does not have the branch. Check that the remote is {name}.",
    "base invalid": "{name} does not have the base branch. Push it, or correct `base` in "
    "policy/config.yaml.",
    "is too long": "The text is longer than GitHub allows. Shorten it.",
    "state cannot be changed": "The pull request's state can no longer change. Open a new one.",
}
_BY_STATUS = {
    401: "The token is wrong, expired or revoked. Set a new one, or run `gh auth login`.",
    404: (
        "{name} was not found, or it is private and the token cannot see it. Check the remote's "
        "URL, GITHUB_REPOSITORY and the repositories that the token is for."
    ),
}


class Refused(PolicyError):
    """GitHub understood a request and did not carry it out."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Unanswered(PolicyError):
    """A request met a timeout or a server error, so it may or may not have been carried out."""


def complaint(response: httpx.Response) -> str:
    """GitHub's own words on a failure; nothing for a proxy's page."""
    try:
        answer = response.json()
    except ValueError:
        return ""
    if not isinstance(answer, dict):
        return ""
    errors = answer.get("errors")
    details = [_detail(error) for error in errors] if isinstance(errors, list) else []
    return ": ".join(filter(None, [str(answer.get("message") or ""), *details]))


def _detail(error: Any) -> str:
    if not isinstance(error, dict):
        return str(error)
    return str(error.get("message") or f"{error.get('field', '')} {error.get('code', '')}").strip()


def explain(response: httpx.Response, name: str, token: str) -> str:
    """The cause of a refusal for the repository `name`, its fix, and GitHub's own words."""
    said = shorten(complaint(response).replace(token, "***"), 300)
    quoted = f"GitHub answered {response.status_code}" + (f": {said}" if said else "")
    if "resource not accessible" in said.lower():
        needed = response.headers.get("x-accepted-github-permissions", "pull_requests=write")
        # Semicolons part the sets of permissions of which any one would do.
        declared = shorten(needed.partition(";")[0], 100).replace("_", "-").replace("=", ": ")
        advice = (
            f"The token lacks a permission on {name} ({shorten(needed, 100)}). Grant it, "
            f"or in a workflow declare `{declared}` under `permissions`."
        )
    else:
        known = (advice for words, advice in _KNOWN.items() if words in said.lower())
        advice = next(known, _BY_STATUS.get(response.status_code, "")).format(name=name)
    return f"{advice} ({quoted})" if advice else f"{quoted}."
