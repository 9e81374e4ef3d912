"""Not every working folder is a project."""

import json

import pytest

from tests.agents.test_from import checkout, counted
from tests.support import logs
from tests.support.repo import Repo

pytestmark = pytest.mark.usefixtures("no_models")
EVERYWHERE = ("--from", "claude", "--everywhere")


@pytest.mark.parametrize(
    "folder",
    [
        "{home}",
        "{home}/Downloads",
        "/",
        "/tmp",
        "/tmp/tmp.x81Zk",
        "/private/var/folders/ab/cd/T/tmpk3",
        "/Users/ann",
        r"C:\Users\ann\OneDrive\Desktop",
        r"C:\Users\ann\Documents\Codex\2026-09-01\new-chat-2",
        "{home}/.config/Claude/scratch-workspaces/a/b/scratch-2026-09-01-f3",
        "{home}/.local/share/opencode/worktree/9f3a/brave-otter",
        "{repo}-fix-login",
    ],
)
def test_it_is_neither_a_scope_nor_a_second_project(user, shop, folder):
    folder = folder.format(home=user, repo=shop.path)
    logs.claude(user, folder, 1)
    hook = {"prompt": logs.SAID, "session_id": "s2", "cwd": folder}
    shop.run("capture", "--hook", stdin=json.dumps(hook))
    assert counted(shop, *EVERYWHERE) == [("global", 2)]
    logs.claude(user, shop.path, 3)
    assert counted(shop, *EVERYWHERE) == [("shop", 3)]


@pytest.mark.parametrize(
    "folder",
    [
        "/Users/ann/.codex/worktrees/a1b2/blog/web",
        "/Users/ann/.cursor/worktrees/blog/xqz",
        "/Users/ann/conductor/workspaces/blog/lisbon",
        "/Users/ann/src/blog.worktrees/fix",
        "/Users/ann/src/blog/.claude/worktrees/brave-otter",
        "/Users/ann/Downloads/blog",
    ],
)
def test_a_folder_that_is_gone_has_the_name_that_its_path_gives(user, shop, folder):
    logs.claude(user, folder, 1)
    assert counted(shop, *EVERYWHERE) == [("blog", 1)]


def test_a_repository_is_a_project_wherever_it_is_if_it_has_a_remote(user, shop):
    Repo(user).git("init", "-q")
    logs.claude(user, user, 1)
    logs.claude(user, checkout(user / "Downloads", "git@example.com:acme/blog"), 2)
    assert counted(shop, *EVERYWHERE) == [("blog", 2)]
