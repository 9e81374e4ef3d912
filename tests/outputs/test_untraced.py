"""A line that cannot be traced is neither deleted nor adopted until a person has decided."""

import pytest

from tests.outputs.helpers import (
    REWORDED,
    TABS,
    clone_of,
    commit,
    edit,
    empty_slot,
    in_step,
    lines,
    propose,
    read,
    revert_leaving_its_line,
    stated,
)

OWN = "Ask Dana about billing."
SYNC, FORGET = ("sync", "--commit"), ("forget", "use-tabs")


def asks(repo, command, *about, name="AGENTS.md"):
    """The command changes nothing, and names each line with its place."""
    text, head = read(repo, name), repo.git("rev-parse", "HEAD")
    told = repo.run(*command, code=1).stderr
    assert (read(repo, name), repo.git("rev-parse", "HEAD")) == (text, head)
    for words in about:
        number = text.partition(words)[0].count("\n") + 1
        assert f'{name}:{number}: "{words}' in told
    assert "move it below the block" in told


def move_below(repo, words):
    edit(repo, "AGENTS.md", f"- {words}\n", "")
    repo.write("AGENTS.md", f"{read(repo)}\n- {words}\n")


def write_in_empty_slot(repo, words):
    slot = empty_slot(repo)
    edit(repo, "AGENTS.md", slot, f"{slot}- {words}\n")


@pytest.mark.parametrize("where", ["same slot", "offline", "renamed"])
def test_forget_keeps_a_bullet_that_came_with_a_rewording(shop, where):
    shop.run("add", TABS)
    edit(shop, "AGENTS.md", TABS, f"{REWORDED}\n- {OWN}" if where == "same slot" else REWORDED)
    if where != "same slot":
        write_in_empty_slot(shop, OWN)
    commit(shop)
    repo, name = clone_of(shop, "offline" if where == "offline" else "same"), "AGENTS.md"
    if where == "renamed":
        repo.git("mv", name, name := "CLAUDE.md")
        edit(repo, "policy/config.yaml", "path: AGENTS.md", "path: CLAUDE.md")
        commit(repo)
    asks(repo, FORGET, REWORDED, OWN, name=name)
    text = read(repo, name).replace(f"- {REWORDED}\n", "").replace(f"- {OWN}\n", "")
    repo.write(name, f"{text}\n- {OWN}\n")
    commit(repo)
    repo.run(*FORGET)
    assert OWN in read(repo, name)
    in_step(repo, name)


def test_an_eviction_asks_a_person_and_warns_a_reviewer(full, tmp_path):
    edit(full, "AGENTS.md", full.json("show", "old-00")["rules"][0]["text"], f"{REWORDED}\n- {OWN}")
    commit(full)
    asks(full, ("add", TABS), REWORDED, OWN)
    asks(full, ("add", TABS, "--propose"), REWORDED, OWN)
    branches = propose(full, 1)
    tips = full.git("rev-parse", *branches)
    assert len(branches) == 2 and propose(full, 1) == branches
    assert full.git("rev-parse", *branches) == tips
    for branch in branches:
        assert OWN in " ".join(full.git("log", "-1", "--format=%B", branch).split())
        asks(full, ("accept", branch), OWN)
    pulls = full.json("propose", "--pr", "--dry-run")["pull_requests"]
    assert [OWN in each["body"] for each in pulls] == [True, True]
    move_below(full, OWN)
    edit(full, "AGENTS.md", f"- {REWORDED}\n", "")
    commit(full)
    full.run("accept", branches[0])
    assert OWN in read(full) and "Dana" not in full.git("log", "-1", "--format=%B")
    in_step(full)


def test_an_untraced_line_stops_no_change_to_another_rule(shop):
    shop.run("add", TABS)
    edit(shop, "AGENTS.md", TABS, f"{REWORDED}\n- {OWN}")
    commit(shop)
    shop.run("add", "Be brief.")
    shop.run("add", "Use pnpm.", "--project", "web")
    shop.run("forget", "be-brief")
    shop.run("forget", "use-pnpm")
    assert lines(shop) == [OWN, REWORDED]


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize("way", ["two lines", "too long", "elsewhere"])
def test_the_mend_destroys_no_edit(shop, way, is_committed):
    shop.run("add", TABS)
    if way == "elsewhere":
        write_in_empty_slot(shop, REWORDED)
        edit(shop, "AGENTS.md", f"- {TABS}\n", "")
    else:
        more = f"\n- {OWN}" if way == "two lines" else " Mind the margin." * 20
        edit(shop, "AGENTS.md", TABS, REWORDED + more)
    if is_committed:
        commit(shop)
    asks(shop, SYNC, REWORDED)
    if way == "two lines":
        move_below(shop, OWN)
    elif way == "too long":
        edit(shop, "AGENTS.md", more, "")
    edit(shop, f"policy/rules/{shop.active()[0]}.yaml", TABS, REWORDED)
    shop.run(*SYNC)
    commit(shop)
    assert lines(shop) == [REWORDED] and (OWN in read(shop)) == (way == "two lines")
    in_step(shop)


def test_a_line_in_the_slot_of_a_forgotten_rule_is_not_hand_written(shop):
    shop.run("add", TABS)
    kept = read(shop).replace(TABS, REWORDED)
    shop.run(*FORGET)
    shop.write("AGENTS.md", kept)  # What a squash or a rebase makes of a branch that reworded it.
    commit(shop)
    asks(shop, SYNC, REWORDED)
    edit(shop, "AGENTS.md", f"- {REWORDED}\n", "")
    shop.run(*SYNC)
    in_step(shop)


def test_a_rewording_in_two_commits_is_not_hand_written(shop):
    shop.run("add", TABS)
    for old, new in ((TABS, f"{TABS}\n- {REWORDED}"), (f"- {TABS}\n", "")):
        edit(shop, "AGENTS.md", old, new)
        commit(shop)
        asks(shop, FORGET, REWORDED)
        asks(shop, SYNC, REWORDED)


def test_a_sub_bullet_stays_with_its_rule(shop):
    shop.run("add", TABS)
    edit(shop, "AGENTS.md", TABS, f"{TABS}\n  - Except in benchmarks.")
    commit(shop)
    for command in (SYNC, FORGET):
        asks(shop, command, "Except in benchmarks.")
    edit(shop, f"policy/rules/{shop.active()[0]}.yaml", "tabs.", "tabs, except in benchmarks.")
    shop.run(*SYNC)
    commit(shop)
    in_step(shop)
    shop.run(*FORGET)
    assert "benchmarks" not in read(shop)


@pytest.mark.parametrize("is_reworded", [False, True])
def test_without_history_a_leftover_line_is_not_taken_for_hand_written(repo, is_reworded):
    revert_leaving_its_line(repo, is_reworded)
    asks(clone_of(repo, "offline"), SYNC, REWORDED if is_reworded else TABS)


def test_a_reviewers_words_survive_a_squash_that_hides_the_proposed_ones(shop):
    branch, rule = stated(shop, TABS)
    shop.git("merge", "-q", "--squash", branch)
    edit(shop, "AGENTS.md", TABS, REWORDED)
    commit(shop, "Indentation")
    asks(shop, SYNC, REWORDED)
    edit(shop, rule, TABS, REWORDED)
    commit(shop)
    in_step(shop)


def test_a_path_scoped_file_with_two_new_lines_asks_too(shop):
    edit(shop, "policy/config.yaml", "path: AGENTS.md", "{path: AGENTS.md, path_rules: claude}")
    commit(shop)
    shop.run("add", TABS, "--path", "src/**")
    name = shop.git("ls-files", ".claude")
    edit(shop, name, f"- In `src/**`: {TABS}", f"- {OWN}\n- {REWORDED}")
    commit(shop)
    for command in (SYNC, FORGET):
        asks(shop, command, OWN, REWORDED, name=name)


def test_a_rewording_does_not_report_the_old_words_as_taken_out(shop):
    shop.run("sync", "--to", "GEMINI.md", "--commit")
    shop.run("add", TABS)
    edit(shop, "AGENTS.md", TABS, REWORDED)
    assert "taken out" not in shop.run(*SYNC).stderr + shop.git("log", "-1")
    in_step(shop, "GEMINI.md")


def test_a_reviewers_words_survive_the_squash_of_a_change_to_a_setting(shop):
    shop.run("set", "style.quotes", "single")
    shop.run("set", "style.quotes", "double", "--propose")
    shop.git("merge", "-q", "--squash", f"prefpolicy/rule/{shop.proposals()[0]}")
    edit(shop, "AGENTS.md", "double", "curly")
    shop.git("commit", "-qa", "--no-edit")
    shop.run(*SYNC)
    assert lines(shop) == ["style.quotes: curly"]
