"""A file that stops being an output keeps no rule in force."""

import re
import shlex

import pytest

from tests.outputs.helpers import (
    HANDWRITTEN,
    REWORDED,
    TABS,
    commit,
    edit,
    empty_slot,
    in_step,
    read,
)


def fixes(text):
    return [shlex.split(each) for each in re.findall(r"`prefpolicy (sync .*?)`", text)]


@pytest.mark.parametrize("fix", [0, 1])
def test_after_a_rename_each_named_fix_lets_forget_reach_the_line(shop, fix):
    shop.run("add", TABS)
    shop.git("mv", "AGENTS.md", "CLAUDE.md")
    assert "CLAUDE.md has slots" in shop.run("check", "--staged", code=1).stdout
    commit(shop)
    assert "CLAUDE.md has slots" in shop.run("check", code=1).stdout
    told = shop.run("forget", "use-tabs", code=1).stderr
    assert fixes(shop.run("sync", "--commit", code=1).stderr) == fixes(told)
    shop.run(*fixes(told)[fix])
    assert (shop.path / "AGENTS.md").exists() == bool(fix)
    shop.run("forget", "use-tabs")
    assert TABS not in read(shop, "CLAUDE.md")
    in_step(shop, "CLAUDE.md")


@pytest.mark.parametrize("lost", ["none", "end", "begin", "(begin|end)"])
def test_remove_takes_the_block_out_whichever_marker_is_lost(shop, lost):
    shop.run("add", TABS)
    shop.write("AGENTS.md", re.sub(f"<!-- prefpolicy:{lost} .*\n", "", read(shop)) + "\nLast.\n")
    commit(shop)
    shop.run("sync", "--remove", "AGENTS.md", "--commit")
    assert read(shop) == f"{HANDWRITTEN}\nLast.\n"
    shop.run("forget", "use-tabs")
    in_step(shop)


def test_remove_keeps_a_rewording_and_a_persons_own_line(shop):
    shop.run("add", TABS)
    slot = empty_slot(shop)
    edit(shop, "AGENTS.md", slot, f"{slot}- Ask Ops.\n")
    edit(shop, "AGENTS.md", TABS, REWORDED)
    shop.run("sync", "--remove", "AGENTS.md", "--commit")
    assert read(shop) == f"{HANDWRITTEN}\n- Ask Ops.\n" and shop.git("status", "-s") == ""
    assert [each["text"] for each in shop.json("show")["rules"]] == [REWORDED]


def test_remove_takes_the_path_scoped_files_along(shop):
    edit(shop, "policy/config.yaml", "path: AGENTS.md", "{path: AGENTS.md, path_rules: claude}")
    commit(shop)
    shop.run("add", TABS, "--path", "src/**")
    assert shop.git("ls-files", ".claude")
    shop.run("sync", "--remove", "AGENTS.md", "--commit")
    assert shop.git("ls-files", ".claude") == shop.git("status", "-s") == ""


def test_a_file_that_an_earlier_release_took_off_the_list_is_found(shop):
    config = read(shop, "policy/config.yaml")
    shop.run("add", TABS)
    shop.write("policy/config.yaml", re.sub(r"(?m)^outputs:\n(?:[ -].*\n)+", "", config))
    commit(shop)
    shop.run("add", "Be brief.")
    shop.run("check", code=1)
    shop.run(*fixes(shop.run("forget", "use-tabs", code=1).stderr)[1])
    assert read(shop) == HANDWRITTEN
    shop.run("forget", "use-tabs")


def test_another_projects_file_stops_nothing(shop):
    shop.run("add", TABS)
    for name in ("vendor/lib/AGENTS.md", "web/AGENTS.md"):
        shop.write(name, read(shop))
    shop.write("web/policy/config.yaml", "format: 1\noutputs: [web/AGENTS.md]\n")
    shop.write("sample/AGENTS.md", read(shop).replace(TABS, "Use spaces."))
    commit(shop)
    shop.run("forget", "use-tabs")
    [problem] = shop.json("check")["problems"]
    assert (problem["path"], problem["level"]) == ("sample/AGENTS.md", "warning")


def test_moving_an_output_after_git_mv_commits_the_whole_rename(shop):
    shop.run("add", TABS)
    shop.git("mv", "AGENTS.md", "GEMINI.md")
    shop.run("sync", "--remove", "AGENTS.md", "--to", "GEMINI.md", "--commit")
    assert shop.git("status", "--porcelain") == ""
    assert shop.git("grep", "-l", TABS, "HEAD", "--", "*.md") == "HEAD:GEMINI.md"
    in_step(shop, "GEMINI.md")
