"""What `Git` remembers is never stale, and its commits are those that git's index would make."""

import random

import pytest

from prefpolicy.errors import PolicyError
from prefpolicy.git.commands import Git, GitError, Move
from prefpolicy.git.location import find_repository
from tests.support.exports import corrections, propose
from tests.support.repo import Repo


@pytest.fixture
def git(repo):
    git = Git(repo.path)
    yield git
    git.reset()


def test_refs_and_the_index_are_read_afresh(repo, git):
    for number in range(3):
        repo.write("note", f"Version {number}")
        repo.git("add", "note")
        assert git.blobs([":0:note"]) == {":0:note": f"Version {number}".encode()}
        repo.git("commit", "-qm", "Note")
        assert git.tip("refs/heads/main") == repo.git("rev-parse", "HEAD")
        repo.git("gc", "-q", "--prune=now")
        assert git.regular_files("HEAD", ["note"]) == {"note": f"Version {number}".encode()}


def test_a_saved_setting_and_a_fetch_are_seen(repo, git, tmp_path):
    assert git.setting("prefpolicy.llmModel") == ""
    git.save_setting("prefpolicy.llmModel", "Small")
    assert git.setting("prefpolicy.llmModel", local=True) == "Small"

    repo.commit_rule("brief", "Be brief.")
    repo.git("clone", "-q", "--depth=1", repo.path.as_uri(), tmp_path / "clone")
    clone = find_repository(tmp_path / "clone")
    git, head = clone.git, clone.git.resolve("HEAD")
    assert (clone.is_shallow(), len(git.log(head)), git.resolve("HEAD^")) == (True, 1, None)
    git.call("fetch", "--unshallow")
    assert not clone.is_shallow() and len(git.log(head)) == 2 and git.resolve("HEAD^")


def test_an_included_file_gives_no_local_setting(repo, git):
    repo.write("tracked", "[prefpolicy]\nauto = true\n")
    config = repo.path / ".git/config"
    config.write_text("[include]\npath = ../tracked\n" + config.read_text())
    assert git.setting("prefpolicy.auto") == "true"
    assert git.setting("prefpolicy.auto", local=True) == ""
    assert git.setting("core.bare", local=True) == "false"


def test_a_branch_is_in_use_only_where_it_is_checked_out(repo, tmp_path):
    repo.git("branch", "twin")
    repo.git("worktree", "add", "-q", "-b", "linked", tmp_path / "linked")
    Repo(tmp_path / "linked").commit_rule("brief", "Be brief.")
    for start in (repo.path, tmp_path / "linked"):
        found = find_repository(start)
        assert list(filter(found.is_in_use, ("main", "twin", "linked", "no"))) == ["main", "linked"]


def test_a_tag_cannot_stand_in_for_a_missing_ref(repo, git):
    repo.git("tag", "refs/remotes/origin/main")
    assert git.tip("refs/remotes/origin/main") is None


@pytest.mark.parametrize("name", ["main@{upstream}", "main\nmain", "", "--all", "HEAD:policy"])
def test_a_bad_name_is_no_commit_and_disturbs_nothing(repo, git, name):
    assert git.resolve(name) is None
    assert git.resolve("main") == repo.git("rev-parse", "main")


def test_branches_move_together_or_not_at_all(repo, git):
    head = git.resolve("HEAD")
    with pytest.raises(GitError):
        git.move_all({"new": Move(head, None), "main": Move(head, None)})
    assert git.refs("refs/heads/") == {"main": head}


@pytest.mark.parametrize("path", [".git/hooks/pre-commit", "a/../b", "/a"])
def test_a_commit_refuses_a_path_outside_the_tree(git, path):
    with pytest.raises(PolicyError, match="cannot hold"):
        git.commit([git.resolve("HEAD")], {path: b""}, "Bad")


@pytest.mark.parametrize("hash_name", ["sha1", "sha256"])
def test_commits_have_the_tree_that_an_index_gives(tmp_path, hash_name):
    repo, git, chance = Repo(tmp_path), Git(tmp_path), random.Random(1)
    repo.git("init", "-q", f"--object-format={hash_name}")
    repo.write("a/run", "").chmod(0o755)
    (tmp_path / "a/link").symlink_to("run")
    repo.git("add", ".")
    submodule = f"160000,{'1' * len(repo.git('write-tree'))},a/sub"
    repo.git("update-index", "--add", "--cacheinfo", submodule)
    repo.git("commit", "-qm", "Start")
    tip = git.resolve("HEAD")
    paths = ["top", "a/é x", "a.b", "a/b/c/one", "a/b/t\two", 'd/"quoted"', "d/e/new\nline"]
    for number in range(12):
        files = {
            path: chance.choice([None, f"{number}\r\n".encode()])
            for path in chance.sample(paths, 3)
        }
        for path, content in files.items():
            repo.write(path, "").write_bytes(content or b"")
            repo.git("update-index", "--add" if content else "--force-remove", path)
        tip = git.commit([tip], files, "Change")
        assert repo.git("rev-parse", f"{tip}^{{tree}}") == repo.git("write-tree")
        assert {path: git.files(tip).get(path) for path in files} == files


def test_the_number_of_processes_does_not_grow_with_open_proposals(repo, tmp_path, no_models):
    def processes(senders):
        propose(repo, [row for each in senders for row in corrections(f"{each}@{each}.example")])
        trace = tmp_path / senders
        repo.run("propose", env={"GIT_TRACE": str(trace)})
        return trace.read_text().count("built-in: git")

    assert processes("a") == processes("abcde") <= 20
    assert len(repo.proposals()) == 5
