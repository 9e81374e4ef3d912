"""A line in a slot belongs to that slot's rule, and leaves with it."""

import re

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
    merge,
    propose,
    read,
    revert_leaving_its_line,
)
from tests.support.exports import fill


def slot_of(repo, words):
    return int(re.search(rf"<!-- (\d+) -->\n- {words}", read(repo))[1])


@pytest.mark.parametrize("depth", ["same", "shallow"])
def test_forget_takes_out_a_reworded_line(shop, depth):
    for text in (TABS, "Be brief."):
        shop.run("add", text)
    for old, new in ((TABS, "Indent with tabs."), ("Indent with tabs.", REWORDED)):
        edit(shop, "AGENTS.md", old, new)
        commit(shop)
    edit(shop, "AGENTS.md", "Be brief.", "Say less.")
    commit(shop)
    clone = clone_of(shop, depth)
    clone.run("forget", "use-tabs")
    assert REWORDED not in read(clone)
    clone.run("sync", "--commit")
    assert lines(clone) == ["Say less."]
    in_step(clone)


@pytest.mark.parametrize("how", ["add", "accept", "squash"])
def test_an_eviction_takes_out_a_reworded_line(full, how):
    edit(full, "AGENTS.md", full.json("show", "old-00")["rules"][0]["text"], REWORDED)
    commit(full)
    if how == "add":
        full.run("add", TABS)
    elif how == "accept":
        full.run("accept", *propose(full, 1)[:1])
    else:
        merge(full, propose(full, 1)[0], how)
    assert REWORDED not in read(full)
    in_step(full)


@pytest.mark.parametrize("way", ["too long", "file broken"])
def test_forget_takes_out_a_rewording_that_no_rule_file_can_take(shop, way):
    shop.run("add", TABS)
    edit(shop, "AGENTS.md", TABS, REWORDED + " Mind the margin." * 20)
    if way == "file broken":
        shop.write(f"policy/rules/{shop.active()[0]}.yaml", "text: [")
    commit(shop)
    shop.run("forget", "use-tabs")
    assert "margin" not in read(shop)
    in_step(shop)


def test_a_line_can_be_given_its_earlier_words_again(shop):
    shop.run("add", TABS)
    for old, new in ((TABS, REWORDED), (REWORDED, TABS)):
        edit(shop, "AGENTS.md", old, new)
        commit(shop)
        shop.run("sync", "--commit")
        assert lines(shop) == [new]
    shop.git("revert", "--no-edit", "HEAD")  # Only the rule file goes back.
    shop.run("sync", "--commit")
    assert lines(shop) == [REWORDED]


@pytest.mark.parametrize("depth", ["same", "shallow"])
@pytest.mark.parametrize("is_reworded", [False, True])
def test_the_line_of_a_rule_that_was_reverted_is_not_hand_written(repo, depth, is_reworded):
    revert_leaving_its_line(repo, is_reworded)
    clone = clone_of(repo, depth)
    clone.run("sync", "--commit")
    assert "\n- " not in read(clone)
    in_step(clone)


@pytest.mark.parametrize("is_reverted", [False, True])
def test_the_way_back_that_add_names_works_with_a_later_output(repo, is_reverted):
    way_back = repo.run("add", TABS).stdout.partition("To undo: prefpolicy ")[2].split()
    repo.run("sync", "--to", "AGENTS.md", "--commit")
    if is_reverted:
        repo.git("revert", "--no-edit", "HEAD^")
    repo.run(*way_back)
    assert TABS not in read(repo)
    in_step(repo)
    repo.run(*way_back, code=2)


@pytest.mark.parametrize("depth", ["same", "shallow"])
def test_a_persons_own_line_is_kept_beside_a_rewording(shop, depth):
    shop.run("add", TABS)
    slot = empty_slot(shop)
    edit(shop, "AGENTS.md", slot, f"{slot}- Ask Ops.\n")
    edit(shop, "AGENTS.md", TABS, REWORDED)
    commit(shop)
    edit(shop, "AGENTS.md", "Ask Ops.", "Ask Operations.")
    commit(shop)
    clone = clone_of(shop, depth)
    clone.run("forget", "use-tabs")
    clone.run("sync", "--commit")
    assert read(clone).endswith("-->\n\n- Ask Operations.\n") and lines(clone) == []


@pytest.mark.parametrize("stray", ["reverted", "own"])
def test_a_stray_line_does_not_keep_the_last_slot_from_a_rule(shop, stray):
    fill(shop, 20 if stray == "reverted" else 19)
    shop.run("sync", "--commit")
    if stray == "own":
        slot = empty_slot(shop)
        edit(shop, "AGENTS.md", slot, f"{slot}- Ask Ops.\n")
    else:
        shop.git("rm", "-q", "policy/rules/old-05.yaml")
    commit(shop)
    shop.run("add", TABS)
    assert TABS in lines(shop) and ("Ask Ops." in read(shop)) == (stray == "own")
    in_step(shop)


@pytest.mark.parametrize("markers", [["end"], ["begin"], ["begin", "end"]])
def test_without_its_markers_an_output_stops_each_change(shop, markers):
    shop.run("add", TABS)
    shop.run("add", "Be brief.", "--propose")
    for name in markers:
        shop.write("AGENTS.md", re.sub(f"<!-- prefpolicy:{name} .*\n", "", read(shop)))
    commit(shop)
    head = shop.git("rev-parse", "HEAD")
    for command in (("add", "Use pnpm."), ("forget", "use-tabs"), ("accept", "be-brief")):
        told = shop.run(*command, code=1).stderr
        assert "AGENTS.md" in told and "<!-- prefpolicy:end -->" in told
    assert shop.git("rev-parse", "HEAD") == head


def test_a_deleted_anchor_costs_no_rewording(shop):
    shop.run("add", TABS)
    edit(shop, "AGENTS.md", empty_slot(shop), "")
    edit(shop, "AGENTS.md", TABS, REWORDED)
    commit(shop)
    shop.run("add", "Be brief.")
    shop.run("sync", "--commit")
    assert lines(shop) == ["Be brief.", REWORDED]
    in_step(shop)


def test_forget_says_when_the_hand_written_part_has_the_rule_too(shop):
    shop.run("add", TABS)
    edit(shop, "AGENTS.md", "# Shop\n", f"# Shop\n\n{TABS}\n")
    commit(shop)
    assert "hand-written part of AGENTS.md" in shop.run("forget", "use-tabs").stderr
    assert lines(shop) == []


def test_clones_spread_their_rules_over_the_slots_that_were_freed(full):
    full.git("rm", "-q", "policy/rules/old-0*")
    commit(full)
    full.run("sync", "--commit")
    start, slots = full.git("rev-parse", "HEAD"), set()
    for animal in ("ant", "bee", "cat", "dog", "eel", "fox", "gnu", "hen", "jay", "owl"):
        full.git("reset", "-q", "--hard", start)
        full.run("add", f"Name the {animal}.")
        slots.add(slot_of(full, "Name the"))
    assert len(slots) >= 5


def test_a_revert_that_passes_the_cap_is_given_a_way_out(shop):
    shop.run("init")
    shop.git("config", "core.hooksPath", "nowhere")
    fill(shop, 20)
    shop.git("config", "--unset", "core.hooksPath")
    shop.run("sync", "--commit")
    shop.run("forget", "old-03")
    shop.run("add", TABS)
    assert "CONFLICT" in shop.git("revert", "--no-edit", "HEAD^", ok=False)
    conflicted = read(shop)
    told = shop.run("sync", "--commit", code=1).stderr
    assert read(shop) == conflicted and "git revert --abort" in told
    shop.git(*re.search(r"`git (rm .*?)`", told)[1].split())
    shop.run("sync", "--commit")
    shop.git("revert", "--continue")
    assert len(lines(shop)) == 20 and {"old-03"} < set(shop.active()) and TABS in lines(shop)
    in_step(shop)


def test_a_rule_keeps_its_topics_when_its_output_is_no_longer_for_one(shop):
    shop.commit_rule("tabs", TABS, topics="[code]")
    shop.run("sync", "--to", "AGENTS.md", "--commit", "--topic", "code")
    assert lines(shop) == [TABS]
    shop.run("sync", "--to", "AGENTS.md", "--commit", "--budget", 900)
    assert lines(shop) == [f"{TABS} (only for: code)"]


def test_a_rewording_is_traced_past_later_rules(shop):
    shop.run("add", TABS)
    edit(shop, "AGENTS.md", TABS, REWORDED)
    commit(shop)
    shop.run("import", "-", stdin="- Be brief.\n- Use pnpm.\n- Name the owl.\n")
    shop.run("sync", "--commit")
    assert REWORDED in lines(shop)
    in_step(shop)


def test_a_stray_byte_garbles_no_rule(shop):
    shop.run("add", "Invoices from the café come first.")
    path = shop.path / "AGENTS.md"
    path.write_bytes(path.read_bytes() + b"\nPasted: caf\xe9\n")
    shop.git("commit", "-qam", "Paste")
    shop.run("check")
    shop.run("add", "Say naïve.")
    assert "Say naïve.".encode() in path.read_bytes() and b"caf\xe9\n" in path.read_bytes()


def windows_1252_output(repo, notes):
    path = repo.path / "AGENTS.md"
    path.write_bytes(notes.encode("cp1252"))
    repo.git("add", ".")
    repo.git("commit", "-qm", "Notes")
    repo.run("sync", "--to", "AGENTS.md", "--commit")
    return path


def test_windows_1252_that_happens_to_be_valid_utf_8_stays_as_it_is(repo):
    path = windows_1252_output(repo, "Le café est très bon.\n")
    for rule in ("Schließe mit „Gruß“ ab.", "Invoices from the café come first."):
        repo.run("add", rule)
        repo.run("check")
        assert rule in path.read_text("cp1252")


def test_a_file_that_turns_to_utf_8_around_a_rule_does_not_reword_it(repo):
    path = windows_1252_output(repo, "It’s the team’s file.\n")
    repo.run("add", "Invoices from the café come first.")
    path.write_bytes(path.read_bytes() + "\nSee — the — wiki — for — more.\n".encode())
    repo.git("commit", "-qam", "Paste")
    assert "AGENTS.md: it is only partly UTF-8" in repo.run("sync", "--commit", code=1).stderr
    assert "café" in repo.run("show").stdout


def test_a_line_that_another_encoding_has_garbled_is_no_rewording(shop):
    shop.run("add", "Пиши тесты для каждого исправления.")
    path = shop.path / "AGENTS.md"
    path.write_bytes(path.read_text("utf-8").encode("cp1251"))
    commit(shop)
    said = shop.run("sync", "--commit", code=1).stderr
    assert "AGENTS.md: its encoding" in said and "save it as UTF-8" in said
    assert "Пиши тесты" in shop.run("show").stdout
