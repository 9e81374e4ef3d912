"""Requests to one host: paging, redirects, retries, rate limits and what a refusal means."""

import datetime
import email.utils
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import httpx

from prefpolicy import __version__
from prefpolicy.errors import PolicyError
from prefpolicy.github.locate import GitHubRepository
from prefpolicy.text.safe import shorten

ATTEMPTS = 4
MAX_REDIRECTS = 5
#: Seconds. Beyond this a run fails rather than waits.
MAX_WAIT = 120
#: GitHub allows 80 writes a minute, so those after this many go a second apart.
BURST = 40

_T = TypeVar("_T")
# GitHub gives these no code of their own, so they are recognised by its wording.
_ADVICE_BY_WORDS = {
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
_ADVICE_BY_STATUS = {
    401: "The token is wrong, expired or revoked. Set a new one, or run `gh auth login`.",
    404: (
        "{name} was not found, or it is private and the token cannot see it. Check the remote's "
        "URL, GITHUB_REPOSITORY and the repositories that the token is for."
    ),
}


class Session:
    def __init__(
        self,
        target: GitHubRepository,
        notify: Callable[[str], object],
        sleep: Callable[[float], object],
        timeout: float,
    ) -> None:
        self._target = target
        self._notify = notify
        self._sleep = sleep
        self._writes = 0
        self._root = httpx.URL(f"{target.api_url}/repos/{target.name}/")
        self._http = _connection(self._root, target.token, timeout)

    def close(self) -> None:
        self._http.close()

    def retrying(self, attempt: Callable[[], _T]) -> _T:
        """Call `attempt` until GitHub answers it. It must be safe to repeat."""
        for failures in range(ATTEMPTS - 1):
            try:
                return attempt()
            except UnansweredError as error:
                self._notify(f"{error} Trying again.")
                self._sleep(0.5 * 3**failures)
        try:
            return attempt()
        except UnansweredError as error:
            raise PolicyError(
                f"{error} Gave up after {ATTEMPTS} tries; the next run picks up from here."
            ) from None

    def write(self, method: str, path: str, fields: dict[str, Any]) -> Any:
        """Send one change. Raises `UnansweredError` if it may not have arrived."""
        self._writes += 1
        if self._writes > BURST:
            self._sleep(1)
        return self._decode(self._request(method, self._root.join(path), fields))

    def repository(self) -> Any:
        return self._decode(self._get(self._root.copy_with(path=self._root.path.rstrip("/"))))

    def pages(self, path: str, **query: str) -> Iterator[Any]:
        """Every element of a list, fetching a page only when it is reached."""
        url = self._root.join(path).copy_merge_params(query | {"per_page": "100"})
        visited = set()
        while url not in visited:
            visited.add(url)
            response = self._get(url)
            page = self._decode(response)
            if not isinstance(page, list):
                raise self.not_github()
            yield from page
            if "next" not in response.links:
                return
            url = self._follow(url, response.links["next"]["url"])
        raise PolicyError(f"The pages that {self._root.host} sends lead in a circle.")

    def not_github(self) -> PolicyError:
        return PolicyError(
            f"{self._target.api_url} did not answer as GitHub's API does. "
            "Check GITHUB_API_URL, the remote's URL and any proxy."
        )

    def _get(self, url: httpx.URL) -> httpx.Response:
        return self.retrying(lambda: self._request("GET", url))

    def _decode(self, response: httpx.Response) -> Any:
        try:
            return response.json()
        except ValueError:
            raise self.not_github() from None

    def _request(self, method: str, url: httpx.URL, fields: Any = None) -> httpx.Response:
        response = self._send(method, url, fields)
        waits = 0
        while (wait := _rate_limit_wait(response, waits)) is not None:
            waits += 1
            if wait > MAX_WAIT or waits == ATTEMPTS:
                until = datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=wait + 59)
                raise PolicyError(
                    f"GitHub's rate limit is reached. Run again after {until:%Y-%m-%d %H:%M} UTC."
                )
            self._notify(f"GitHub's rate limit is reached; waiting {wait:.0f} s.")
            self._sleep(wait)
            response = self._send(method, url, fields)
        if response.is_server_error:
            raise UnansweredError(f"{self._root.host} answered {response.status_code}.")
        if not response.is_success:
            message = describe_refusal(response, self._target.name, self._target.token)
            raise RefusedError(message, response.status_code)
        return response

    def _send(self, method: str, url: httpx.URL, fields: Any) -> httpx.Response:
        """Redirects are followed here because httpx would turn a redirected POST into a GET."""
        for _ in range(MAX_REDIRECTS + 1):
            try:
                response = self._http.request(method, url, json=fields)
            except httpx.RequestError as error:
                cause = shorten(str(error).replace(self._target.token, "***"), 200).rstrip(".")
                if "CERTIFICATE_VERIFY_FAILED" in cause:
                    raise PolicyError(
                        f"The certificate of {self._root.host} is not trusted ({cause}). "
                        "For a private authority, name its PEM file in SSL_CERT_FILE."
                    ) from None
                raise UnansweredError(
                    f"No answer from {self._root.host}: {cause or type(error).__name__}."
                ) from None
            if not response.has_redirect_location:
                return response
            url = self._follow(url, response.headers["location"])
        raise PolicyError(f"{self._root.host} redirected more than {MAX_REDIRECTS} times.")

    def _follow(self, current: httpx.URL, link: str) -> httpx.URL:
        try:
            url = current.join(link)
        except (httpx.InvalidURL, ValueError):
            raise self.not_github() from None
        if (url.scheme, url.netloc) != (self._root.scheme, self._root.netloc) or url.userinfo:
            raise PolicyError(
                f"{self._target.api_url} pointed to {url.scheme}://{url.netloc.decode()}, and the "
                "token goes to no other host. If the API has moved there, set GITHUB_API_URL."
            )
        return url


def _connection(root: httpx.URL, token: str, timeout: float) -> httpx.Client:
    headers = {
        "Authorization": f"Bearer {token}",
        "Accept": "application/vnd.github+json",
        "User-Agent": f"prefpolicy/{__version__}",
        "X-GitHub-Api-Version": "2022-11-28",
    }
    try:
        # A proxy named in the environment could not reach this machine's loopback, and a client
        # that is given a transport uses none.
        local = root.host in ("localhost", "127.0.0.1", "::1")
        direct = httpx.HTTPTransport(verify=root.scheme == "https") if local else None
        #: `$HTTPS_PROXY`, `$SSL_CERT_FILE`: A proxy and a private certificate authority for GitHub.
        return httpx.Client(headers=headers, timeout=timeout, transport=direct)
    except (OSError, ValueError, ImportError, httpx.InvalidURL):
        # The cause is not quoted: a proxy's URL can hold a password.
        raise PolicyError(
            "No connection can be made with these settings. Check that SSL_CERT_FILE names a PEM "
            "file, and that HTTPS_PROXY and ALL_PROXY are http:// URLs, where they are set."
        ) from None


def _rate_limit_wait(response: httpx.Response, earlier_waits: int) -> float | None:
    """The seconds that a rate limit asks for; None if `response` is not one."""
    if response.status_code not in (403, 429):
        return None
    headers = response.headers
    if (after := _seconds(headers.get("retry-after", ""))) is not None:
        return after
    reset = _seconds(headers.get("x-ratelimit-reset", ""))
    if headers.get("x-ratelimit-remaining") == "0" and reset is not None:
        return max(reset - _server_time(response), 0) + 1
    if response.status_code == 429 or "rate limit" in error_text(response).lower():
        return 60.0 * 2.0**earlier_waits
    return None


def _seconds(header: str) -> int | None:
    return int(header) if header.isdecimal() and len(header) <= 10 else None


def _server_time(response: httpx.Response) -> float:
    """The limit resets by GitHub's clock, which this machine's may not agree with."""
    try:
        return email.utils.parsedate_to_datetime(response.headers.get("date", "")).timestamp()
    except ValueError:
        return time.time()


class RefusedError(PolicyError):
    """GitHub understood a request and did not carry it out."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class UnansweredError(PolicyError):
    """A request met a timeout or a server error, so it may or may not have been carried out."""


def error_text(response: httpx.Response) -> str:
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


def describe_refusal(response: httpx.Response, name: str, token: str) -> str:
    """The cause of a refusal for the repository `name`, its fix, and GitHub's own words."""
    said = shorten(error_text(response).replace(token, "***"), 300)
    quoted = f"GitHub answered {response.status_code}" + (f": {said}" if said else "")
    if "resource not accessible" in said.lower():
        needed = response.headers.get("x-accepted-github-permissions", "pull_requests=write")
        # Semicolons separate alternative sets of permissions. We suggest the first.
        declared = shorten(needed.partition(";")[0], 100).replace("_", "-").replace("=", ": ")
        advice = (
            f"The token lacks a permission on {name} ({shorten(needed, 100)}). Grant it, "
            f"or in a workflow declare `{declared}` under `permissions`."
        )
    else:
        known = (advice for words, advice in _ADVICE_BY_WORDS.items() if words in said.lower())
        advice = next(known, _ADVICE_BY_STATUS.get(response.status_code, "")).format(name=name)
    return f"{advice} ({quoted})" if advice else f"{quoted}."
