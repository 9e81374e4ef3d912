"""Which API, repository and token a remote leads to. No request is made."""

import os

import pytest

from prefpolicy.errors import PolicyError
from prefpolicy.github.locate import locate

TOKENS = {"GITHUB_TOKEN": "cloud", "GITHUB_ENTERPRISE_TOKEN": "server"}
CLOUD = ("https://api.github.com", "Acme/Policy", "cloud")
SERVER = ("https://git.example.com/api/v3", "Acme/Policy", "server")
URL = "https://github.com/Acme/Policy"
SERVER_URL = "git@git.example.com:Acme/Policy.git"
posix = pytest.mark.skipif(os.name == "nt", reason="The stand-in program is a shell script.")


@pytest.mark.parametrize(
    ("url", "env", "expected"),
    [
        (f"{URL}.git/", {}, CLOUD),
        ("git@github.com:Acme/Policy.git", {}, CLOUD),
        ("ssh://git@ssh.github.com:443/Acme/Policy", {}, CLOUD),
        ("https://me:FAKEpw@WWW.GitHub.com/Acme/Policy", {}, CLOUD),
        (URL, {"GH_TOKEN": "first"}, (*CLOUD[:2], "first")),
        (URL, {"GH_TOKEN": ""}, CLOUD),
        (URL, {"GH_HOST": "git.example.com"}, CLOUD),
        ("https://github.com/other/name", {"GITHUB_REPOSITORY": "Acme/Policy"}, CLOUD),
        ("../remote.git", {"GH_REPO": "git.example.com/Acme/Policy"}, SERVER),
        ("../remote.git", {"GH_REPO": "Acme/Policy", "GH_HOST": "git.example.com"}, SERVER),
        ("acme@acme.ghe.com:Acme/Policy.git", {}, ("https://api.acme.ghe.com", *CLOUD[1:])),
        (SERVER_URL, {}, SERVER),
        ("ssh://git@git.example.com:2222/Acme/Policy", {}, SERVER),
        (
            "https://git.example.com:8443/Acme/Policy",
            {"GH_ENTERPRISE_TOKEN": "first"},
            ("https://git.example.com:8443/api/v3", "Acme/Policy", "first"),
        ),
        (URL, {"GITHUB_API_URL": f"{SERVER[0]}/"}, SERVER),
        (SERVER_URL, {"GITHUB_API_URL": CLOUD[0]}, CLOUD),
    ],
)
def test_follows_the_conventions_of_gh(url, env, expected):
    target = locate(url, TOKENS | env)
    assert (target.api_url, target.name, target.token) == expected
    assert target.token not in repr(target)


@pytest.mark.parametrize(
    ("url", "env", "message"),
    [
        (URL, {"GH_ENTERPRISE_TOKEN": "FAKEpw"}, "No GitHub token for github.com. Set GH_TOKEN"),
        (SERVER_URL, {"GH_TOKEN": "FAKEpw"}, "Set GH_ENTERPRISE_TOKEN"),
        (SERVER_URL, TOKENS | {"GH_HOST": "other.example.com"}, "Set GH_HOST to git.example.com"),
        ("https://github.com.example.com/Acme/Policy", {"GH_TOKEN": "FAKEpw"}, "No GitHub token"),
        ("https://gitlab.com/Acme/Policy", TOKENS, "use --push without --pr"),
        ("https://me:FAKEpw@example.com/a/b/c", TOKENS, "does not name a GitHub repository"),
        ("https://me:12/FAKEpw@example.com", TOKENS, "does not name a GitHub repository"),
        ("C:\\remotes\\policy.git", TOKENS, "set GITHUB_REPOSITORY"),
        (URL, {"GITHUB_REPOSITORY": "Acme/.."}, "must look like OWNER/REPO"),
        (URL, {"GITHUB_API_URL": "https://me:FAKEpw@example.com"}, "no credentials"),
        (URL, {"GH_TOKEN": "FAKEpw\nmore"}, "GH_TOKEN is not a token"),
    ],
)
def test_refuses_with_the_fix_and_no_secret(url, env, message):
    with pytest.raises(PolicyError, match=message) as raised:
        locate(url, env)
    assert "FAKEpw" not in str(raised.value)


def test_a_host_that_may_be_another_forge_gets_no_token_unless_it_is_named():
    with pytest.raises(PolicyError, match="No GitHub token"):
        locate(SERVER_URL, TOKENS, surely=False)
    named = TOKENS | {"GH_HOST": "git.example.com"}
    assert locate(SERVER_URL, named, surely=False).token == "server"


def program(folder, name, script):
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    return {"PATH": str(folder)}


@posix
def test_gh_is_asked_for_that_hosts_token_without_seeing_another(tmp_path):
    env = program(tmp_path, "gh", 'echo "${GH_TOKEN:-$1-$2-$4}"') | {"GH_TOKEN": "cloud"}
    assert locate(SERVER_URL, env).token == "auth-token-git.example.com"


@posix
def test_an_ssh_alias_leads_to_its_host(tmp_path):
    env = program(tmp_path, "ssh", "echo user git; echo hostname github.com") | TOKENS
    assert locate("git@github-work:Acme/Policy.git", env).api_url == CLOUD[0]
