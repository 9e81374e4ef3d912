"""A rule with paths goes to its agent's path-scoped file, and plain git still does the rest."""

import json
import random
import shutil
import subprocess

import pytest
from ruamel.yaml import YAML

from tests.outputs.helpers import COPILOT, CURSOR, TENSE, commit, deliver, edit, have, merge, read
from tests.support.repo import Repo

OWN = "Run `make` first.\n"
FILE = ".claude/rules/prefpolicy-tense.md"
RULE_FILE = "policy/rules/tense.yaml"


def holders(repo, words):
    files = repo.git("ls-files", "*.md", "*.mdc").split()
    return [name for name in files for _ in range(read(repo, name).count(words))]


def in_step(repo):
    assert repo.json("check")["problems"] == [] and repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("agent", "block", "name", "header"),
    [
        (
            "claude",
            "CLAUDE.md",
            ".claude/rules/prefpolicy-{}.md",
            'paths:\n  - "docs/**"\n  - "**/*.ts"\n  - "**/*.tsx"',
        ),
        (
            "cursor",
            CURSOR,
            ".cursor/rules/prefpolicy-{}.mdc",
            "globs: docs/**,**/*.ts,**/*.tsx\nalwaysApply: false",
        ),
        (
            "copilot",
            COPILOT,
            ".github/instructions/prefpolicy-{}.instructions.md",
            'applyTo: "docs/**,**/*.ts,**/*.tsx"',
        ),
    ],
)
def test_it_comes_in_the_rules_commit_and_leaves_with_it(repo, agent, block, name, header):
    deliver(repo, agent)
    before = repo.git("rev-parse", "HEAD")
    repo.run("add", TENSE, "--path", "docs/**", "--path", "*.{ts,tsx}")
    name = name.format(*repo.active())
    assert repo.git("rev-parse", "HEAD^") == before and holders(repo, TENSE) == [name]
    assert read(repo, name).startswith(f"---\n{header}\n---\n")
    repo.run("add", "Use tabs.")
    assert holders(repo, "Use tabs.") == [block]
    in_step(repo)
    repo.run("forget", "write-in")
    assert not (repo.path / name).exists()
    repo.git("revert", "--no-edit", "HEAD")
    repo.git("revert", "--no-edit", "HEAD~3")
    assert not (repo.path / name).exists()
    in_step(repo)


@pytest.mark.parametrize(
    ("files", "agents", "expected"),
    [
        ({}, "claude codex", ["AGENTS.md"]),
        ({"AGENTS.md": OWN}, "claude", ["AGENTS.md"]),
        ({"CLAUDE.md": OWN, "AGENTS.md": "->CLAUDE.md"}, "claude", ["CLAUDE.md"]),
        ({"CLAUDE.md": OWN, "GEMINI.md": "@./CLAUDE.md\n"}, "claude", ["CLAUDE.md"]),
        ({".gitignore": ".claude/\n"}, "claude", ["CLAUDE.md"]),
        ({"shared/x": "", ".claude": "->shared"}, "claude", ["CLAUDE.md"]),
        ({"CLAUDE.md": OWN}, "claude codex", [FILE, "AGENTS.md"]),
        ({FILE: OWN}, "claude", ["CLAUDE.md"]),
    ],
)
def test_it_stays_in_a_block_that_others_read_or_if_it_has_no_place(repo, files, agents, expected):
    have(repo, files)
    deliver(repo, agents)
    repo.commit_rule("tense", TENSE, paths='["docs/**"]')
    repo.run("sync", "--commit")
    assert repo.git("grep", "-l", TENSE, "--", "*.md").split() == expected
    assert FILE not in files or read(repo, FILE) == OWN
    in_step(repo)


def test_it_returns_to_the_block_for_an_agent_that_comes_later(claude):
    claude.run("init", "--no-hooks", "--from", "opencode")
    assert "lacks the rules that have paths" in claude.run("doctor", code=1).stdout
    deliver(claude, "opencode")
    assert holders(claude, TENSE) == ["CLAUDE.md"] and "prefpolicy:see" not in read(
        claude, "CLAUDE.md"
    )
    in_step(claude)


def test_an_output_without_the_setting_keeps_its_lines_until_it_is_given_it(repo):
    repo.run("sync", "--to", "CLAUDE.md", "--commit")
    repo.run("add", TENSE, "--path", "docs/**")
    head = repo.git("rev-parse", "HEAD")
    deliver(repo, "claude", "CLAUDE.md")
    assert repo.git("rev-parse", "HEAD") == head and holders(repo, TENSE) == ["CLAUDE.md"]
    in_step(repo)
    edit(repo, "policy/config.yaml", "- path: CLAUDE.md", "- {path: CLAUDE.md, path_rules: claude}")
    repo.run("sync", "--commit")
    commit(repo)
    assert holders(repo, TENSE) == [f".claude/rules/prefpolicy-{repo.active()[0]}.md"]
    in_step(repo)


@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        ("docs", ["docs", "docs/**"]),
        ("docs/", ["docs", "docs/**"]),
        ("{a,b}/**/*.py", ["a/**/*.py", "b/**/*.py"]),
        ("café/**", ["café/**"]),
        *((each, None) for each in ('a" x: 1', "a, b/**", "[id]/**", "!a", "a #b", "{a,b}" * 20)),
    ],
)
def test_globs_and_text_stay_inert(claude, glob, expected):
    text = "--- See @notes.md --> <!-- prefpolicy:end -->"
    claude.commit_rule("tense", text, paths=json.dumps([glob]))
    claude.run("sync", "--commit")
    assert holders(claude, "`@notes.md`") == [FILE if expected else "CLAUDE.md"]
    if expected:
        assert YAML().load(read(claude, FILE).split("---\n")[1]) == {"paths": expected}
    in_step(claude)


def test_alike_rules_merge_evict_and_revert_in_any_order(repo, tmp_path, no_models):
    """Their files differ in one word, so git would take an eviction for a rename."""
    chance, animals = random.Random(0), [f"{a}{b}ot" for a in "bcdfg" for b in "aeiou"]
    text = "Before you change a page here, read the whole of it and of its neighbours; " * 3
    deliver(repo, "claude")
    for day, word in enumerate(animals[:18], 1):
        fields = {"paths": '["docs/reference/**"]', "basis": "feedback"}
        repo.commit_rule(word, f"{text}name the {word}.", f"2026-01-{day:02}", **fields)
    repo.run("sync", "--commit")
    for word in animals[18:23]:
        repo.run("add", f"{text}name the {word}.", "--path", "docs/reference/**", "--propose")
    start, merged = repo.git("rev-parse", "HEAD^{tree}"), []
    for name in chance.sample(repo.proposals(), 5):
        merge(repo, f"prefpolicy/rule/{name}", chance.choice(["squash", "merge", "rebase"]))
        merged.append(repo.git("rev-parse", "HEAD"))
        in_step(repo)
    assert len(holders(repo, text)) == 20 and "CLAUDE.md" not in holders(repo, text)
    changes = repo.git("diff", "--find-renames", "--name-status", start, "HEAD", "--", ".claude")
    assert sorted(line[0] for line in changes.splitlines()) == list("AAAAADDD")
    clone = Repo(tmp_path / "clone")
    repo.git("clone", "-q", repo.path, clone.path)
    for each in chance.sample(merged, 5):
        clone.git("revert", "--no-edit", "-m", "1", each)
        in_step(clone)
    assert clone.git("rev-parse", "HEAD^{tree}") == start


@pytest.mark.parametrize("side", [FILE, RULE_FILE])
def test_either_side_can_be_reworded(claude, side):
    edit(claude, side, "present", "past")
    claude.git("add", side)
    assert FILE in claude.run("check", "--staged", code=1).stdout
    commit(claude)
    claude.run("sync", "--check", code=1)
    claude.run("propose")
    claude.run("accept", *claude.proposals())
    assert holders(claude, "past tense") == [FILE] and "past" in read(claude, RULE_FILE)
    in_step(claude)


def test_a_reviewers_words_on_the_branch_are_accepted(repo):
    deliver(repo, "claude")
    repo.run("add", TENSE, "--path", "docs/**", "--propose")
    [name] = repo.proposals()
    repo.git("switch", "-q", f"prefpolicy/rule/{name}")
    edit(repo, FILE.replace("tense", name), "present", "past")
    commit(repo)
    repo.git("switch", "-q", "main")
    repo.run("accept", name)
    assert repo.json("show")["rules"][0]["text"] == "Write in the past tense."
    in_step(repo)


@pytest.mark.parametrize("gone", [FILE, RULE_FILE])
def test_a_deleted_file_is_mended(claude, gone):
    claude.git("rm", "-q", gone)
    commit(claude)
    claude.run("check", code=1)
    claude.run("sync", "--commit")
    assert holders(claude, TENSE) == ([FILE] if gone == FILE else [])
    in_step(claude)


def test_a_persons_lines_outlive_the_rule(claude):
    edit(claude, FILE, f"{TENSE}\n", f"{TENSE}\n- Link to the glossary.\n")
    claude.write(FILE, f"{read(claude, FILE)}\nKeep pages short.\n")
    claude.run("sync", "--commit")
    assert claude.git("status", "--porcelain") == f"M {FILE}"
    commit(claude)
    in_step(claude)
    claude.run("forget", "tense")
    assert read(claude, FILE) == (
        '---\npaths:\n  - "docs/**"\n---\n\n- Link to the glossary.\nKeep pages short.\n'
    )
    in_step(claude)


def test_a_conflict_is_resolved_from_the_rule_file(claude):
    for branch, word in (("one", "past"), ("two", "future")):
        claude.git("switch", "-q", "-c", branch, "main")
        edit(claude, FILE, "present", word)
        claude.run("sync", "--commit")
    claude.git("merge", "one", ok=False)
    claude.git("checkout", "--theirs", RULE_FILE)
    claude.run("sync", "--commit")
    commit(claude)
    assert holders(claude, "past tense") == [FILE] and not holders(claude, "future")
    in_step(claude)


def test_the_git_hook_checks_the_file(claude):
    claude.run("init")
    edit(claude, FILE, '"docs/**"', '"src/**"')
    assert "sync --commit" in claude.git("commit", "-am", "Edit", ok=False)


@pytest.mark.skipif(not shutil.which("prettier"), reason="Prettier is not installed")
@pytest.mark.parametrize("agent", ["claude", "cursor", "copilot"])
def test_prettier_changes_nothing(repo, agent):
    deliver(repo, agent)
    repo.run("add", "Keep __init__.py *empty*.", "--path", "*.py")
    files = repo.git("ls-files", "*.md").split() or ["policy/config.yaml"]
    done = subprocess.run(["prettier", "--check", *files], cwd=repo.path, capture_output=True)
    assert done.returncode == 0, done.stderr


def test_a_conflict_does_not_cost_a_line_that_no_rule_had(claude):
    for branch, word in (("one", "past"), ("two", "future")):
        claude.git("switch", "-q", "-c", branch, "main")
        edit(claude, FILE, "present", word)
        claude.run("sync", "--commit")
    edit(claude, FILE, "future tense.", "future tense.\n- Link to the glossary.")
    commit(claude)
    claude.git("merge", "one", ok=False)
    claude.git("checkout", "--theirs", RULE_FILE)
    assert "Link to the glossary." in claude.run("sync", "--commit", code=1).stderr
    assert "Link to the glossary." in read(claude, FILE)
