"""Whatever stops a command, nothing is harmed and the next run finishes the job."""

import os
import shutil
import sys
from itertools import groupby

import pytest

from prefpolicy.install.hook_settings import EVENTS
from tests.support import faults
from tests.support.exports import corrections, propose_one
from tests.support.repo import Repo, write_csv
from tests.support.setup import script

pytestmark = [
    pytest.mark.skipif(sys.platform == "win32", reason="needs fork, signals and file size limits"),
    pytest.mark.usefixtures("no_models"),
]
MY_NOTES = "# My own notes\n"


def proposing(repo, folder):
    rows = [*corrections("ci@example.com"), *corrections("news@example.org", 4)]
    export = write_csv(folder / "export.csv", rows)

    def is_done(copy):
        counts = [each["evidence"]["corrections"] for each in copy.json("review")["proposals"]]
        return counts == [4, 3] and copy.json("history", "--runs")["runs"]

    return ("propose", export), is_done


def accepting(repo, folder):
    name = propose_one(repo)
    repo.commit_rule("later", "Answer in English.")
    return ("accept", name), lambda copy: len(copy.json("history", name)["history"]) == 1


def accepting_by_fast_forward(repo, folder):
    name = propose_one(repo)
    return ("accept", name), lambda copy: (copy.active(), copy.proposals()) == ([name], [])


def importing(repo, folder):
    source = folder / "preferences.md"
    source.write_text("- [2026-02-02] Answer in English.\n- [2026-02-01] Be brief.\n")
    return ("import", source), lambda copy: len(copy.json("history")["history"]) == 2


def syncing(repo, folder):
    repo.write("AGENTS.md", MY_NOTES)
    repo.write(".git/info/exclude", "AGENTS.md\n")
    repo.run("sync", "--to", "AGENTS.md")
    repo.commit_rule("english", "Answer in English.")
    return ("sync",), lambda copy: (copy.path / "AGENTS.md").read_text().count("English") == 1


def committing_an_output(repo, folder, args=("sync", "--to", "AGENTS.md", "--commit")):
    repo.write("AGENTS.md", MY_NOTES)
    repo.git("add", "AGENTS.md")
    repo.commit_rule("english", "Answer in English.")

    def is_done(copy):
        is_listed = "path: AGENTS.md" in copy.git("show", "HEAD:policy/config.yaml")
        return is_listed and copy.git("show", "HEAD:AGENTS.md").count("English") == 1

    return args, is_done


def setting_up_an_output(repo, folder):
    return committing_an_output(repo, folder, ("init", "--no-hooks", "--to", "AGENTS.md"))


def mending_outputs(repo, folder):
    """One line is reworded and a person has added another, so three files change."""
    repo.run(*committing_an_output(repo, folder)[0])
    repo.run("sync", "--to", "GEMINI.md", "--commit")
    text = (repo.path / "AGENTS.md").read_text().replace("English", "French")
    repo.write("AGENTS.md", text.replace("<!-- 9 -->\n", "<!-- 9 -->\n- Ask Ops.\n"))
    repo.git("commit", "-qam", "Reword")

    def is_done(copy):
        is_told = "Ask Ops." in copy.git("log", "-1", "--format=%B").replace("\n", " ")
        return is_told and len(copy.git("grep", "-l", "French", "HEAD").split()) == 3

    return ("sync", "--commit"), is_done


def test_a_refused_mend_is_finished_by_the_next(repo, tmp_path):
    args, is_done = mending_outputs(repo, tmp_path)
    repo.git("config", "gpg.program", "false")
    repo.git("config", "commit.gpgsign", "true")
    repo.run(*args, code=1)
    repo.git("config", "commit.gpgsign", "false")
    assert_recovers(repo, args, is_done)


def test_a_refused_removal_of_an_output_is_finished_by_the_next(repo, tmp_path):
    repo.run(*committing_an_output(repo, tmp_path)[0])
    args, lock = ("sync", "--remove", "AGENTS.md", "--commit"), repo.write(".git/index.lock", "")
    repo.run(*args, code=1)
    lock.unlink()
    assert_recovers(
        repo, args, lambda _: "AGENTS" not in repo.git("show", "HEAD:policy/config.yaml")
    )


def with_own_set_up(repo):
    """A person's git hook and an agent's settings. Returns whether a copy has them as they were."""
    mine = {".git/hooks/pre-commit": "#!/bin/sh\n# Mine.\n", ".codex/hooks.json": '{"mine": 1}'}
    repo.write(".git/info/exclude", ".codex\n")
    for name, text in mine.items():
        script(repo, name, text)
    return lambda copy: all((copy.path / name).read_text() == mine[name] for name in mine)


def installing(repo, folder):
    is_restored = with_own_set_up(repo)

    def is_done(copy):
        copy.run("doctor")
        count = (copy.path / ".codex/hooks.json").read_text().count("capture --hook")
        return count == len(EVENTS["codex"]) and copy.run("uninstall") and is_restored(copy)

    return ("init", "--agent", "codex"), is_done


def uninstalling(repo, folder):
    is_restored = with_own_set_up(repo)
    repo.run("init", "--agent", "codex")

    def is_done(copy):
        left = [*copy.path.glob(".git/hooks*/p*"), *copy.path.glob(".agents")]
        return (
            is_restored(copy) and len(left) == 1 and "prefpolicy." not in copy.git("config", "-l")
        )

    return ("uninstall",), is_done


def purging(repo, folder):
    repo.git("clone", "-q", "--bare", ".", ".git/origin.git")  # Each copy then has its own.
    repo.git("remote", "add", "origin", ".git/origin.git")
    name = propose_one(repo, "results@clinic.example")
    repo.run("propose", "--push")
    repo.run("dismiss", name)

    def is_done(copy):
        logs = (
            copy.git("-C", at, "log", "--all", "--reflog", "-p") for at in (".", ".git/origin.git")
        )
        return all("clinic" not in each and "purged-" in each for each in logs)

    return ("purge", name[:12]), is_done


JOBS = [proposing, accepting, importing, syncing]


def copy_of(repo, name):
    return Repo(shutil.copytree(repo.path, repo.path.with_name(name)))


def contents(folder):
    paths = folder.rglob("*")
    return {each.relative_to(folder): each.is_file() and each.read_bytes() for each in paths}


def assert_recovers(copy, args, is_done):
    copy.git("fsck", "--strict", "--no-dangling")
    agents = copy.path / "AGENTS.md"
    assert not agents.exists() or agents.read_text().startswith(MY_NOTES)
    copy.run(*args)
    assert is_done(copy)
    copy.run("sync", "--check")
    assert copy.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    "job",
    [
        *JOBS,
        committing_an_output,
        mending_outputs,
        setting_up_an_output,
        installing,
        uninstalling,
        purging,
    ],
)
def test_a_kill_at_any_point(repo, tmp_path, job):
    args, is_done = job(repo, tmp_path)
    (folder := tmp_path / "snapshots").mkdir()
    code, printed = faults.finish(faults.start(repo, *args, snapshots=folder))
    snapshots = sorted(folder.iterdir())
    assert (code, len(snapshots) > 2) == (0, True), printed
    # Several points in a row can leave the very same files.
    for _, (left, *_) in groupby(snapshots, contents):
        shutil.rmtree(repo.path)
        left.rename(repo.path)
        assert_recovers(repo, args, is_done)


@pytest.mark.parametrize("job", [*JOBS, accepting_by_fast_forward])
def test_a_full_disk(repo, tmp_path, job, monkeypatch):
    args, is_done = job(repo, tmp_path)
    folder = faults.git_that_survives_a_full_disk(tmp_path / "bin")
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    failures = 0
    for limit in (0, 100, 500, 800, 20_000):
        copy = copy_of(repo, f"full-{limit}")
        code, printed = faults.finish(faults.start(copy, *args, file_limit=limit))
        assert code in (0, 1) and printed
        if code:
            failures += 1
            assert_recovers(copy, args, is_done)
    assert failures


def test_four_at_once(repo, tmp_path):
    shared = corrections("ci@example.com")
    exports = [
        write_csv(tmp_path / f"{n}.csv", shared + corrections("news@example.org", 1, start=n + 1))
        for n in range(4)
    ]
    for batch in (
        [("propose", export) for export in exports],
        [("accept", "ignore-ci"), ("accept", "ignore-news"), ("add", "Be brief."), ("sync",)],
    ):
        results = [faults.finish(each) for each in [faults.start(repo, *args) for args in batch]]
        assert [code for code, _ in results] == [0] * 4, results
    assert len(repo.json("history", "--runs")["runs"]) == 4
    assert [each["count"] for each in repo.json("scan")["candidates"]] == [4, 3]
    assert (repo.path / "policy/preferences.md").read_text("utf-8").count("\n- [") == 3
    assert repo.git("status", "--porcelain") == repo.git("fsck", "--no-dangling") == ""
