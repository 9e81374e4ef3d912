"""The workflows that `init` writes. `.ci/lint-workflows` lints them."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from prefpolicy.errors import InputError
from prefpolicy.install.workflows import installed_source, workflow_files
from prefpolicy.policy import yamlio

SOURCE = "git+https://example.com/acme/prefpolicy"
CHECK = ".github/workflows/prefpolicy-check.yml"
CHECKING = "Check the policy"


def workflows(base="main", source=SOURCE):
    return [yamlio.load(text) for text in workflow_files(base=base, source=source).values()]


def job(workflow):
    [only] = workflow["jobs"].values()
    return only


def step(workflow, name):
    return next(each for each in job(workflow)["steps"] if each["name"] == name)


def test_least_privilege_pinned_actions_and_every_trigger():
    check, propose = workflows("stable/c++")
    assert set(check["on"]) == {"pull_request", "merge_group", "push"}
    assert check["on"]["push"] == {"branches": [r"stable/c\+\+"]}
    assert set(propose["on"]) == {"schedule", "workflow_dispatch"}
    assert step(propose, "Check out the policy")["with"]["ref"] == "stable/c++"
    assert job(check)["permissions"] == {"contents": "read"}
    assert job(propose)["permissions"] == {"contents": "write", "pull-requests": "write"}
    used = [each["uses"] for w in (check, propose) for each in job(w)["steps"] if "uses" in each]
    assert used and all(re.search("@[0-9a-f]{40}$", action) for action in used)


def test_this_repository_runs_the_same_check():
    ours = yamlio.load((Path(__file__).parents[2] / CHECK).read_text("utf-8"))
    written = workflows()[0]
    assert ours["on"] == written["on"]
    for name in (CHECKING, "Cache the similarity model"):
        assert step(ours, name) == step(written, name)


def run_step(clone, workflow, name, **env):
    """Run a step's script as a runner does. Returns its status, its log and the step summary."""
    summary = clone.write(".git/summary.md", "")
    runner = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(summary)}
    done = subprocess.run(
        ["bash", "-e", "-c", step(workflow, name)["run"]],
        cwd=clone.path,
        env={**os.environ, **job(workflow).get("env", {}), **runner, **env},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    return done.returncode, done.stdout, summary.read_text("utf-8")


def test_the_scripts_take_an_export_to_a_checked_pull_request(team, forge):
    check, propose = workflows()
    runner = team.clone()
    assert run_step(runner, propose, "Fetch the exports")[0] == 0
    status, log, _ = run_step(runner, propose, "Propose")
    assert (status, "::notice::No exports" in log) == (0, True), log
    team.ignore("ci")
    team.export().rename(runner.path / "exports" / "audit.csv")
    status, log, _ = run_step(runner, propose, "Propose")
    assert status == 0, log
    status, log, summary = run_step(runner, propose, "Report")
    assert status == 0 and summary.startswith("#"), log

    [pull] = forge.pulls("open")
    runner.git("checkout", "-q", "--detach", "origin/main")
    runner.git("merge", "-q", "--no-ff", "--no-edit", pull.head)
    status, log, summary = run_step(runner, check, CHECKING, GITHUB_EVENT_NAME="pull_request")
    assert status == 0 and "Messages from ci@ci.example" in summary, log

    runner.commit_rule("undated", "Answer in French.", date="soon")
    status, log, _ = run_step(runner, check, CHECKING, GITHUB_EVENT_NAME="push", BEFORE="0" * 40)
    assert status == 1 and "::error file=policy/rules/undated.yaml,line=1" in log, log


def test_a_failed_download_is_said_in_the_summary(repo):
    repo.commit_rule("brief", "Be brief.")
    repo.commit_rule("tabs", "Use tabs.")
    offline = {"HF_HUB_OFFLINE": "1", "PREFPOLICY_MODEL": "acme/absent"}
    event = {"GITHUB_EVENT_NAME": "pull_request"}
    status, log, summary = run_step(repo, workflows()[0], CHECKING, **event, **offline)
    assert status == 0 and "acme/absent could not be downloaded" in summary, log


def test_without_variables_as_in_a_fork_the_log_names_the_fix(repo):
    check = workflows(source=None)[0]
    status, log, _ = run_step(repo, check, "Install prefpolicy", PREFPOLICY_SOURCE="")
    assert status == 1 and "prefpolicy init --source" in log
    assert "vars." not in workflow_files(base="main", source=SOURCE)[CHECK]


@pytest.mark.parametrize(
    ("given", "used"),
    [
        ("https://example.com/acme/prefpolicy", SOURCE),
        (f"{SOURCE}@v1", f"{SOURCE}@v1"),
        ("git@example.com:acme/p.git", "git+ssh://git@example.com/acme/p.git"),
        ("https://example.com/prefpolicy.whl", "https://example.com/prefpolicy.whl"),
        (None, "${{ vars.PREFPOLICY_SOURCE }}"),
    ],
)
def test_the_source_is_given_as_pip_takes_it(given, used):
    for workflow in workflows(source=given):
        assert step(workflow, "Install prefpolicy")["env"] == {"PREFPOLICY_SOURCE": used}


@pytest.mark.parametrize(
    "source",
    [
        *("prefpolicy", "prefpolicy==1", "../clone", "file:///clone"),
        *("https://me:FAKEpw@example.com/p", "https://FAKEpw@example.com/p"),
        *(f"{SOURCE}/${{{{secrets.X}}}}", f"{SOURCE}\nrun: x"),
    ],
)
def test_a_name_a_path_or_a_login_is_refused(source):
    with pytest.raises(InputError, match="--source") as raised:
        workflows(source=source)
    assert "FAKEpw" not in str(raised.value)


GIT = {"vcs_info": {"vcs": "git", "commit_id": "abc123"}}


def install(folder, monkeypatch, record):
    installed = folder / "prefpolicy-1.dist-info"
    installed.mkdir()
    (installed / "METADATA").write_text("Name: prefpolicy\nVersion: 1\n")
    if record:
        (installed / "direct_url.json").write_text(json.dumps(record))
    monkeypatch.syspath_prepend(folder)


@pytest.mark.parametrize(
    ("record", "source"),
    [
        ({"url": "https://me:FAKEpw@example.com/acme/prefpolicy", **GIT}, f"{SOURCE}@abc123"),
        (
            {"url": "ssh://git@example.com/p", "subdirectory": "tool", **GIT},
            "git+ssh://git@example.com/p@abc123#subdirectory=tool",
        ),
        ({"url": "file:///clone", **GIT}, "git+file:///clone@abc123"),
        ({"url": "file:///clone", "dir_info": {}}, None),
        (None, None),
    ],
)
def test_the_installed_source_comes_from_the_installers_record(
    tmp_path, monkeypatch, record, source
):
    install(tmp_path, monkeypatch, record)
    assert installed_source() == source


def test_a_copy_installed_from_a_clone_names_its_origin_and_a_pushed_commit(
    repo, tmp_path, monkeypatch
):
    install(tmp_path, monkeypatch, {"url": repo.path.as_uri(), "dir_info": {}})
    assert installed_source() is None
    pushed = repo.git("rev-parse", "HEAD")
    repo.git("remote", "add", "origin", "https://me:FAKEpw@example.com/acme/prefpolicy")
    repo.git("update-ref", "refs/remotes/origin/HEAD", pushed)
    assert installed_source() == f"{SOURCE}@{pushed}"
    repo.git("commit", "-q", "--allow-empty", "-m", "Not pushed")
    assert installed_source() == f"{SOURCE}@{pushed}"
