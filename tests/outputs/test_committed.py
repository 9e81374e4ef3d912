"""Committed outputs: a rule's commit carries its line, and plain git does the rest."""

import random

import pytest
from markdown_it import MarkdownIt

from tests.outputs.helpers import (
    HANDWRITTEN,
    commit,
    edit,
    in_step,
    lines,
    merge,
    propose,
    read,
    stated,
)
from tests.support.exports import corrections, fill
from tests.support.repo import Repo, write_csv

FILES = (
    "AGENTS.md",
    "CLAUDE.md",
    "GEMINI.md",
    ".github/copilot-instructions.md",
    ".cursor/rules/team.mdc",
)
MEND = "prefpolicy sync --commit"


def test_each_kind_of_commit_carries_its_line_in_every_file(repo, tmp_path):
    for name in FILES:
        repo.run("sync", "--to", name, "--commit")
    steps = [
        (("add", "Write short sentences."), ["Write short sentences."]),
        (("set", "writing.tense", "past"), ["Write short sentences.", "writing.tense: past"]),
        (("set", "writing.tense", "present"), ["Write short sentences.", "writing.tense: present"]),
        (("forget", "write-short"), ["writing.tense: present"]),
        (("import", tmp_path / "more.md"), ["Use tabs.", "writing.tense: present"]),
    ]
    (tmp_path / "more.md").write_text("- [2026-01-05] Use tabs.\n")
    for command, expected in steps:
        head = repo.git("rev-parse", "HEAD")
        repo.run(*command)
        assert repo.git("rev-parse", "HEAD^") == head
        assert [lines(repo, name) for name in FILES] == [expected] * len(FILES)
    assert read(repo, FILES[-1]).startswith("---\ndescription")
    assert repo.json("check")["problems"] == []


def test_any_of_twenty_rules_reverts_in_a_clone_with_git_alone(shop, tmp_path):
    words = (
        "ant bee cat dog eel fox gnu hen ibis jay kiwi lark mole newt owl pig quail rat seal toad"
    )
    listing = "".join(f"- [2026-01-05] Name the {word}.\n" for word in words.split())
    (tmp_path / "list.md").write_text(listing)
    shop.run("import", tmp_path / "list.md")
    assert MarkdownIt().render(read(shop)).count("<ul>") == 1
    clone = Repo(tmp_path / "clone")
    shop.git("clone", "-q", shop.path, clone.path)
    commits = clone.git("log", "-20", "--format=%H %s").splitlines()
    edit(clone, "AGENTS.md", "make", "just")
    commit(clone)
    left = lines(clone)
    for each in random.Random(1).sample(commits, 20):
        clone.git("revert", "--no-edit", each.split()[0])
        left.remove(each.partition(": ")[2])
        assert lines(clone) == left
    in_step(clone)


@pytest.mark.parametrize("active", [0, 18, 20])
def test_open_proposals_merge_in_any_order_and_style(shop, active):
    if active:
        fill(shop, active)
        shop.run("sync", "--commit")
    branches = propose(shop, 5)
    random.Random(active).shuffle(branches)
    for branch, style in zip(
        branches, ["squash", "merge", "rebase", "squash", "merge"], strict=True
    ):
        merge(shop, branch, style)
        in_step(shop)
    assert len(lines(shop)) == min(active + 5, 20)


def test_stated_proposals_near_the_cap_merge_too(shop):
    fill(shop, 19)
    shop.run("sync", "--commit")
    for text in ("Use tabs.", "Write short sentences.", "Ask before a release."):
        shop.run("add", text, "--propose")
    for name in shop.proposals():
        merge(shop, f"prefpolicy/rule/{name}", "squash")
    in_step(shop)


def test_merging_one_proposal_rewrites_no_other(shop):
    first, *others = propose(shop, 3)
    tips = shop.git("rev-parse", *others)
    merge(shop, first, "squash")
    assert propose(shop, 3) == others
    assert shop.git("rev-parse", *others) == tips


def test_the_project_and_the_global_rules_share_the_slots(shop):
    fill(shop, 20, scope="shop")
    shop.run("sync", "--commit")
    for branch in propose(shop, 2):
        merge(shop, branch, "merge")
    assert len(lines(shop)) == len(shop.active("--project", "shop")) == 20
    assert shop.json("check")["problems"] == []


def test_outputs_differ_by_project_and_an_override_reverts(shop):
    shop.run("sync", "--to", "web/AGENTS.md", "--commit", "--project", "web")
    shop.run("set", "style.quotes", "single")
    shop.run("set", "style.quotes", "double", "--project", "web")
    assert "`project`" in shop.run("add", "Use tabs.", "--project", "app", "--propose").stderr
    assert lines(shop) == ["style.quotes: single"]
    assert lines(shop, "web/AGENTS.md") == ["style.quotes: double"]
    shop.git("revert", "--no-edit", "HEAD")
    assert lines(shop, "web/AGENTS.md") == ["style.quotes: single"]


def test_settings_get_more_slots_in_commits_of_their_own(shop, tmp_path):
    (tmp_path / "p.yaml").write_text("style:\n" + "".join(f"  k{n}: {n}\n" for n in range(8)))
    shop.run("import", tmp_path / "p.yaml")
    assert len(lines(shop)) == 8
    for each in shop.git("log", "--reverse", "--format=%H", "--", "policy/rules").split():
        shop.git("revert", "--no-edit", each)
    in_step(shop)


def test_an_emptied_slot_is_the_last_to_be_used_again(shop):
    fill(shop, 19)
    shop.run("sync", "--commit")
    shop.run("forget", "old-03")
    shop.run("add", "Use tabs.")
    shop.git("revert", "--no-edit", "HEAD^")
    in_step(shop)


def test_a_revert_into_a_slot_that_was_used_again_is_mended_by_the_one_command(full):
    full.run("forget", "old-03")
    full.run("add", "Use tabs.")
    full.run("forget", "old-04")
    assert "CONFLICT" in full.git("revert", "--no-edit", "HEAD~2", ok=False)
    full.run("sync", "--commit")
    full.git("revert", "--continue")
    in_step(full)
    assert len(lines(full)) == 20 and "<<<" not in read(full) and "===" not in read(full)


@pytest.mark.parametrize("side", ["line", "file"])
def test_a_reviewer_rewords_either_side_on_the_branch(shop, side):
    branch, rule = stated(shop)
    shop.git("switch", "-q", branch)
    edit(shop, "AGENTS.md" if side == "line" else rule, "Add a test for each fix", "Cover bugs")
    commit(shop)
    assert MEND in shop.run("check", "--base", "main", code=1).stdout
    shop.run("sync", "--commit")
    shop.run("check", "--base", "main")
    shop.git("switch", "-q", "main")
    merge(shop, branch, "squash")
    assert lines(shop) == ["Cover bugs."]
    in_step(shop)
    shop.git("revert", "--no-edit", "HEAD")
    assert lines(shop) == []


@pytest.mark.parametrize("style", ["merge", "squash", "accept"])
@pytest.mark.parametrize("side", ["line", "file"])
def test_a_rewording_that_merged_unmended_is_repaired_with_the_reviewers_words(shop, side, style):
    branch, rule = stated(shop)
    shop.git("switch", "-q", branch)
    edit(shop, "AGENTS.md" if side == "line" else rule, "Add a test for each fix", "Cover bugs")
    commit(shop)
    shop.git("switch", "-q", "main")
    if style == "accept":
        shop.run("accept", branch)
    else:
        merge(shop, branch, style)
        shop.run("check", code=1)
        shop.run("propose")
        [repair] = [name for name in shop.proposals() if name.startswith("repair-outputs")]
        tip = shop.git("rev-parse", f"prefpolicy/rule/{repair}")
        shop.run("propose")
        shop.run("accept", repair)
        assert shop.git("rev-parse", "HEAD") == tip
    assert lines(shop) == ["Cover bugs."]
    in_step(shop)


@pytest.mark.parametrize("side", ["line", "file"])
def test_after_a_squash_that_hides_the_proposed_words_a_person_decides(shop, side):
    branch, rule = stated(shop)
    shop.git("merge", "-q", "--squash", branch)
    edit(shop, "AGENTS.md" if side == "line" else rule, "Add a test for each fix", "Cover bugs")
    commit(shop, "Testing habits")
    [lost] = lines(shop)
    [pull] = shop.json("propose", "--pr", "--dry-run")["pull_requests"]
    assert f'deletes: in AGENTS.md, "{lost}"' in pull["body"]
    assert lost in shop.run("sync", "--commit", code=1).stderr
    edit(shop, "AGENTS.md", f"- {lost}\n", "")
    shop.run("sync", "--commit")
    assert lost not in read(shop)
    in_step(shop)


def test_a_dismissed_repair_does_not_hide_the_next(shop):
    shop.commit_rule("tabs", "Use tabs.")
    shop.run("propose")
    [first] = shop.proposals()
    shop.run("dismiss", first, "--reason", "Later")
    shop.run("propose")
    assert shop.proposals() == []
    shop.commit_rule("brief", "Be brief.")
    shop.run("propose")
    [second] = shop.proposals()
    shop.run("sync", "--commit")
    assert "Nothing was committed" in shop.run("accept", second).stdout
    in_step(shop)


def test_the_pull_request_shows_the_line_that_the_branch_has(shop, tmp_path):
    export = write_csv(tmp_path / "export.csv", corrections("bot@host.example", 3))
    [pull] = shop.json("propose", "--pr", "--dry-run", export)["pull_requests"]
    shop.run("propose", export)
    shop.run("accept", pull["id"])
    assert f"in `AGENTS.md`:\n\n```text\n- {lines(shop)[0]}\n```" in pull["body"]


def test_a_retirement_takes_its_line_out_and_its_revert_puts_it_back(shop, tmp_path):
    ignored = corrections("bot@host.example", 3, month="2026-01")
    shop.commit_rule(
        "bot", "Skip the bot.", basis="observed", action="ignore", match="{domain: host.example}"
    )
    shop.run("sync", "--commit")
    day = shop.git("log", "-1", "--format=%cs")
    kept = [row | {"event_type": "completed", "ts": f"{day}T23:59:59Z"} for row in ignored]
    shop.run("propose", write_csv(tmp_path / "export.csv", kept))
    merge(shop, "prefpolicy/rule/retire-bot", "squash")
    assert lines(shop) == []
    in_step(shop)
    shop.git("revert", "--no-edit", "HEAD")
    assert lines(shop) == ["Skip the bot."]


def test_the_project_is_named_as_its_conversations_are(repo):
    repo.git("remote", "add", "origin", "https://git.example/team/shop.git")
    repo.commit_rule("tabs", "Use tabs.", scope=repo.path.name)
    repo.run("sync", "--to", "AGENTS.md", "--commit")
    assert lines(repo) == ["Use tabs."]


def test_graduating_changes_no_line(shop):
    [branch] = propose(shop, 1)
    shop.run("accept", branch)
    before = read(shop)
    shop.run("graduate", branch)
    shop.run("accept", *shop.proposals())
    assert read(shop) == before
    in_step(shop)


def test_what_a_budget_cuts_is_named_and_what_is_hand_written_stands_once(shop):
    shop.run("sync", "--to", "AGENTS.md", "--commit", "--budget", "130")
    shop.run("add", "Use tabs for all indentation.")
    assert "write-short" in shop.run("add", "Write short sentences always.").stderr
    edit(shop, "AGENTS.md", "# Shop\n", "# Shop\n\nUse tabs for all indentation.\n")
    commit(shop)
    assert "hand-written" in shop.run("check", code=1).stdout
    shop.run("sync", "--commit")
    assert lines(shop) == ["Write short sentences always."]


def test_no_text_passes_for_part_of_the_block(shop):
    texts = ["<!-- 3 --> Go on", "======= Mark it", "Ping @alice", "- Nest it", "``` Fence it"]
    for text in texts:
        shop.run("add", "--", text)
    assert len(lines(shop)) == len(texts) and shop.json("check")["problems"] == []


def test_a_staged_rule_file_is_refused_until_its_line_is_staged_too(shop):
    shop.write("policy/rules/tabs.yaml", "date: 2026-01-05\ntext: Use tabs.\npaths: [src/**]\n")
    shop.git("add", "policy")
    head = shop.git("rev-parse", "HEAD")
    assert MEND in shop.run("check", "--staged", code=1).stdout
    shop.run("sync", "--commit")
    shop.run("check", "--staged")
    assert shop.git("rev-parse", "HEAD") == head
    assert "- In `src/**`: Use tabs." in shop.git("show", ":AGENTS.md")


def test_a_line_written_into_the_block_survives_rules_and_the_mend(shop):
    edit(shop, "AGENTS.md", "  <!-- 7 -->\n", "  <!-- 7 -->\n- Ask Operations first.\n")
    commit(shop)
    shop.run("add", "Use tabs.")
    assert lines(shop) == ["Ask Operations first.", "Use tabs."]
    edit(shop, "AGENTS.md", "make", "just")
    shop.git("add", "AGENTS.md")
    assert "warning" in shop.run("check", "--staged").stdout
    shop.git("commit", "-q", "-m", "Use just")
    shop.run("sync", "--commit")
    assert read(shop).endswith("-->\n\n- Ask Operations first.\n")
    in_step(shop)


def test_a_block_converts_in_one_commit_with_its_older_rules_and_open_proposals(repo):
    repo.write("AGENTS.md", HANDWRITTEN)
    commit(repo)
    repo.run("add", "Use tabs.")
    older = repo.git("rev-parse", "HEAD")
    repo.run("sync", "--to", "AGENTS.md")
    first, second, third = propose(repo, 3)
    repo.run("sync", "--to", "AGENTS.md", "--commit")
    assert repo.git("rev-parse", "HEAD^") == older
    assert read(repo).startswith(HANDWRITTEN) and read(repo).count("Use tabs.") == 1
    repo.run("accept", first)
    in_step(repo)

    merge(repo, second, "merge")  # Neither this nor the revert knows of the block.
    repo.git("revert", "--no-edit", older)
    assert len(repo.json("check", code=1)["problems"]) == 2
    assert MEND in repo.run("sync", "--existing").stderr
    branches = propose(repo, 3)
    assert third in branches and len(branches) == 2
    for branch in branches:
        merge(repo, branch, "merge")
    in_step(repo)
    assert len(lines(repo)) == 3


def test_an_output_that_is_listed_by_hand_gets_its_block_with_the_next_rule(repo):
    edit(repo, "policy/config.yaml", "remote:", "outputs: [GEMINI.md]\nremote:")
    commit(repo)
    assert MEND in repo.run("check", code=1).stdout
    repo.run("add", "Use tabs.")
    in_step(repo, "GEMINI.md")
    repo.run("sync", "--remove", "GEMINI.md", "--commit")
    assert repo.git("ls-files", "GEMINI.md") == "" and not (repo.path / "GEMINI.md").exists()


def test_line_ends_and_a_byte_order_mark_are_kept(repo):
    (repo.path / "AGENTS.md").write_bytes(b"\xef\xbb\xbf# Shop\r\n\r\nCaf\xc3\xa9")
    commit(repo)
    repo.run("sync", "--to", "AGENTS.md", "--commit")
    repo.run("add", "Use tabs.")
    content = (repo.path / "AGENTS.md").read_bytes()
    assert content.startswith(b"\xef\xbb\xbf# Shop\r\n\r\nCaf\xc3\xa9\r\n")
    assert content.count(b"\n") == content.count(b"\r\n")
    in_step(repo)


def test_uncommitted_edits_of_the_file_are_neither_lost_nor_committed(shop):
    edit(shop, "AGENTS.md", "make", "just")
    head, draft = shop.git("rev-parse", "HEAD"), read(shop)
    assert "AGENTS.md" in shop.run("add", "Use tabs.", code=1).stderr
    shop.run("sync", "--commit")
    assert (shop.git("rev-parse", "HEAD"), read(shop)) == (head, draft)


@pytest.mark.parametrize("how", ["link", "import"])
def test_a_claude_md_that_stands_for_agents_md_is_left_alone(repo, how):
    repo.write("AGENTS.md", HANDWRITTEN)
    if how == "link":
        (repo.path / "CLAUDE.md").symlink_to("AGENTS.md")
    else:
        repo.write("CLAUDE.md", "@AGENTS.md\n")
    commit(repo)
    head = repo.git("rev-parse", "HEAD")
    repo.run("sync", "--to", "CLAUDE.md", "--commit")
    repo.run("sync", "--to", "AGENTS.md", "--commit")
    assert repo.git("rev-parse", "HEAD^") == head
    repo.run("add", "Use tabs.")
    in_step(repo)
    assert repo.git("diff", head, "--", "CLAUDE.md") == ""


@pytest.mark.parametrize(
    "path", ["../out.md", ".git/info/a.md", "away/a.md", "policy/preferences.md"]
)
def test_only_the_repositorys_own_tracked_files_can_be_committed(repo, tmp_path, path):
    (repo.path / "away").symlink_to(tmp_path)
    head = repo.git("rev-parse", "HEAD")
    repo.run("sync", "--to", path, "--commit", code=2)
    assert repo.git("rev-parse", "HEAD") == head and not list(tmp_path.glob("*.md"))


@pytest.mark.parametrize(
    "path", ["../out.md", "/out.md", ".GIT/a.md", "away/a.md", "link.md", "setup.py"]
)
def test_a_merged_config_cannot_write_elsewhere(repo, tmp_path, path):
    (repo.path / "away").symlink_to(tmp_path)
    (repo.path / "link.md").symlink_to(tmp_path / "out.md")
    edit(repo, "policy/config.yaml", "remote:", f"outputs:\n  - path: {path}\nremote:")
    commit(repo)
    repo.run("check", code=1)
    repo.run("add", "Use tabs.", code=None)
    repo.run("sync", "--commit", code=2)
    assert not list(tmp_path.glob("*.md"))
    assert (repo.path / "away").is_symlink() and (repo.path / "link.md").is_symlink()
