"""The client against the stand-in: paging, retries, limits and refusals."""

import time

import pytest

from prefpolicy.errors import PolicyError
from prefpolicy.github.client import GitHub
from prefpolicy.github.locate import locate
from tests.support.github import BOT, PERSON, STRANGER
from tests.support.github_api import HANG_UP, TOKEN, Api, Reply, invalid, refusal

BRANCH = "prefpolicy/rule/a"


@pytest.fixture
def waits():
    return []


@pytest.fixture
def notices():
    return []


@pytest.fixture
def connect(forge, waits, notices):
    tree = forge.bare.git("hash-object", "-w", "-t", "tree", forge.bare.write("empty", ""))
    base = forge.bare.git("commit-tree", tree, "-m", "Start")
    forge.bare.write("refs/heads/main", base)
    forge.bare.write(f"refs/heads/{BRANCH}", forge.bare.git("commit-tree", tree, "-p", base, "-mA"))
    return lambda env, **options: GitHub(
        locate("", env), notify=notices.append, sleep=waits.append, **options
    )


@pytest.fixture
def github(connect, api):
    with connect(api.env) as github:
        yield github


def create(github, branch=BRANCH, base="main"):
    return github.create(branch, base, "Title", "Body")


def test_lists_every_page_in_every_state_but_no_forks_or_other_branches(github, api, forge):
    api.page_size = 2
    forge.close(forge.open(BRANCH))
    forge.open(BRANCH, fork="Stranger/Policy")
    forge.close(forge.open("feature", head="a" * 40))
    forge.open(BRANCH, state="merged", closed_at="2026-03-01T00:00:00Z")
    forge.open(BRANCH)
    found = [(pull.number, pull.state) for pull in github.pulls("prefpolicy/")]
    assert found == [(5, "open"), (4, "merged"), (1, "closed")]
    assert api.requests == ["GET pulls"] * 3


def test_a_head_needs_only_its_branch_but_a_deleted_forks_is_not_ours(github, api):
    fields = {"html_url": "", "state": "open", "title": "", "base": {"ref": "main"}}
    heads = [{}, {"repo": None}, {"sha": "--not-a-commit"}]
    listed = [{"number": n, "head": {"ref": BRANCH, **h}, **fields} for n, h in enumerate(heads, 1)]
    api.fail("GET pulls", Reply(200, listed))
    assert [(pull.number, pull.head) for pull in github.pulls("")] == [(3, ""), (1, "")]


def test_an_enterprise_server_has_its_own_root_and_token(connect, forge):
    with Api(forge, root="/api/v3") as api:
        env = api.env | {"GH_TOKEN": "for-github-com", "GH_ENTERPRISE_TOKEN": TOKEN}
        with connect(env) as github:
            assert create(github).number == 1


def test_asking_twice_changes_nothing(github, api, forge):
    pull = create(github)
    assert create(github) == pull
    github.ensure_label(pull)
    github.comment(pull, "Withdrawn.")
    [pull], api.requests = github.pulls(""), []
    github.ensure_label(pull)
    github.comment(pull, "Withdrawn.")
    github.update(pull, title="Title", body="Body\r\n")
    assert (api.writes, pull.labels) == ([], ("prefpolicy",))
    assert github.update(pull, title="Title", body="New").body == "New"


@pytest.mark.parametrize("done", [False, True])
@pytest.mark.parametrize("failure", [Reply(502, b"<html>"), HANG_UP])
def test_a_write_of_unknown_fate_happens_once(github, api, forge, failure, done):
    api.fail("POST pulls", failure, done=done)
    api.fail("POST issues/1/comments", failure, done=done)
    github.comment(create(github), "Hello")
    assert [len(pull.comments) for pull in forge.pulls()] == [1]


def test_a_silent_server_times_out(connect, api, notices):
    api.fail("GET pulls", lambda: time.sleep(0.3) or HANG_UP)
    with connect(api.env, timeout=0.2) as github:
        assert github.pulls("") == []
    assert "timed out" in notices[0]


def test_retries_back_off_and_end(github, api, waits):
    api.fail("GET pulls", Reply(503), times=4)
    with pytest.raises(PolicyError, match=r"list the pull requests.*503.*Gave up after 4"):
        github.pulls("")
    assert waits == [0.5, 1.5, 4.5]


RESET = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1000000030"}
THEIR_CLOCK = {"Date": "Sun, 09 Sep 2001 01:46:40 GMT"}


@pytest.mark.parametrize(
    ("limit", "seconds"),
    [
        (refusal(403, "Slow down", {"retry-after": "7", **RESET}), 7),
        (refusal(429, "API rate limit exceeded", RESET | THEIR_CLOCK), 31),
        (refusal(403, "You have exceeded a secondary rate limit"), 60),
    ],
)
def test_waits_as_long_as_a_rate_limit_asks(github, api, waits, limit, seconds):
    api.fail("POST pulls", limit)
    assert create(github).number == 1
    assert waits == [seconds]


@pytest.mark.parametrize(("after", "times"), [("3000", 1), ("1", 4)])
def test_a_long_or_lasting_limit_ends_the_run(github, api, waits, after, times):
    api.fail("GET pulls", refusal(429, "Slow down", {"retry-after": after}), times=times)
    with pytest.raises(PolicyError, match=r"rate limit is reached. Run again after 2\d+-"):
        github.pulls("")
    assert waits == [1] * (times - 1)


def test_a_redirected_write_stays_a_write(github, api):
    api.fail("POST pulls", Reply(301, headers={"Location": f"{api.url}/repositories/1/pulls"}))
    assert create(github).number == 1


@pytest.mark.parametrize(("status", "header"), [(307, "Location"), (200, "Link")])
def test_the_token_follows_no_link_to_another_server(github, api, forge, status, header):
    with Api(forge) as other:
        link = f"{other.url}/repositories/1/pulls"
        value = f'<{link}>; rel="next"' if header == "Link" else link
        api.fail("GET pulls", Reply(status, [], {header: value}))
        with pytest.raises(PolicyError, match="the token goes to no other host"):
            github.pulls("")
    assert other.requests == []


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (refusal(401, f"Bad credentials {TOKEN}"), "wrong, expired or revoked"),
        (refusal(404, "Not Found"), "Acme/Policy was not found, or it is private"),
        (
            refusal(403, "GitHub Actions is not permitted to create or approve pull requests."),
            "Settings → Actions → General",
        ),
        (
            refusal(
                403,
                "Resource not accessible by integration",
                {"X-Accepted-GitHub-Permissions": "issues=write"},
            ),
            "lacks a permission on Acme/Policy (issues=write). Grant it, or in a workflow declare "
            "`issues: write`",
        ),
        (refusal(403, "Resource protected by organization SAML enforcement."), "single sign-on"),
        (refusal(403, "Repository was archived so is read-only."), "Unarchive it"),
        (invalid(message="No commits between main and saml-archived"), "Fetch, then run again"),
        (invalid(message="body is too long (maximum is 65536 characters)"), "longer than GitHub"),
        (refusal(418, "Odd\x1b[2J\n::error::x"), "GitHub answered 418: Odd[2J"),
        (Reply(200, b"<html>Sign in</html>"), "did not answer as GitHub's API does"),
        (Reply(201, {"number": "none", "state": "open"}), "did not answer as GitHub's API does"),
    ],
)
def test_each_refusal_is_explained_without_the_token(github, api, waits, reply, advice):
    api.fail("POST pulls", reply)
    with pytest.raises(PolicyError) as raised:
        create(github)
    message = str(raised.value)
    assert message.startswith(f"Could not open a pull request for {BRANCH}. ")
    assert advice in message
    assert TOKEN not in message and "\n" not in message and not waits


def test_a_missing_branch_is_named_as_the_cause(github):
    with pytest.raises(PolicyError, match="GitHub does not have the branch"):
        create(github, branch="never-pushed")
    with pytest.raises(PolicyError, match="does not have the base branch"):
        create(github, base="trunk")


def test_a_refused_label_is_only_a_notice(github, api, notices):
    api.fail("POST labels", refusal(403, "Resource not accessible by integration"))
    github.ensure_label(create(github))
    assert "Could not label pull request 1" in notices[0]


def test_a_refusals_reason_is_a_maintainers_last_comment(github, api, forge):
    api.page_size, api.user = 2, PERSON
    pull = create(github)
    forge.close(forge.pulls()[0])
    assert github.refusal(pull, lambda _: False) == "Closed without a comment."
    others = [("Coverage: 90%", BOT), ("Buy my course", STRANGER), ("Gone", None)]
    for text, user in [("Hm", PERSON), ("I read these.\r\n", PERSON), *others]:
        forge.comment(forge.pulls()[0], text, user)
    github.comment(pull, "Closing.")
    assert github.refusal(pull, lambda _: False) == "I read these."


def test_unusable_certificates_are_explained(connect, api, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
    with pytest.raises(PolicyError, match="SSL_CERT_FILE"):
        connect(api.env | {"GITHUB_API_URL": api.url.replace("http", "https")})
