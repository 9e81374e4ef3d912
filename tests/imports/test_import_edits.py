"""Outputs that a person, or the assistant that reads them, has edited."""

import json
import re

import pytest

from tests.support.repo import Repo

CI = "Ignore the messages from ci@example.com."
OUTPUTS = [
    "out.md",
    "prompt.txt",
    "AGENTS.md",
    "out.mdc",
    "out.yaml",
    "user-preferences.json",
    "out.json",
]


def rules(repo, *options):
    document = json.loads(repo.run("render", "--format", "json", *options).stdout)
    return {rule["id"]: rule for rule in document["rules"]}


def edit(repo, name, *pairs):
    text = (repo.path / name).read_text("utf-8")
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    repo.write(name, text)


@pytest.fixture
def repo(repo):
    repo.write("policy/rules/goal.yaml", "date: 2026-01-05\nkey: words.goal\nvalue: 1500\n")
    repo.write("policy/rules/tabs.yaml", "date: 2026-01-05\ntext: Use tabs.\n")
    repo.git("add", "policy")
    repo.commit_rule("ci", CI, basis="observed", action="ignore", match="{sender: ci@example.com}")
    return repo


@pytest.mark.parametrize("name", OUTPUTS)
def test_a_rewording_keeps_the_entrys_other_fields(repo, name):
    repo.run("sync", "--to", name)
    before = rules(repo)
    edit(repo, name, ("Ignore the", "Always ignore all"), ("1500", "2500"))
    result = repo.json("import", name)
    assert (len(result["changed"]), result["added"], result["removed"]) == (2, [], [])
    after = rules(repo)
    assert after["ci"] == before["ci"] | {"text": "Always ignore all messages from ci@example.com."}
    assert after["goal"]["value"] == 2500
    repo.run("sync", "--check")


@pytest.mark.parametrize("name", OUTPUTS)
def test_a_forgotten_rule_leaves_an_edited_output_and_the_other_edits_stay(repo, name):
    repo.run("sync", "--to", name)
    edit(repo, name, ("Use tabs.", "Indent so."), ("1500", "2500"))
    assert "Indent so." in repo.run("forget", "tabs").stderr
    repo.run("forget", "ci")
    text = (repo.path / name).read_text("utf-8")
    assert "Indent" not in text and "ci@example.com" not in text and "2500" in text
    result = repo.json("import", name)
    assert (len(result["changed"]), result["added"], result["removed"]) == (1, [], [])
    repo.run("sync", "--check")


def test_an_edited_block_is_imported_before_it_is_committed(repo):
    repo.run("sync", "--to", "AGENTS.md")
    edit(repo, "AGENTS.md", ("Use tabs.", "Use hard tabs."))
    assert "import AGENTS.md" in repo.run("sync", "--to", "AGENTS.md", "--commit", code=2).stderr
    repo.run("import", "AGENTS.md")
    repo.run("sync", "--to", "AGENTS.md", "--commit")
    repo.run("forget", "tabs")
    assert "tabs" not in (repo.path / "AGENTS.md").read_text("utf-8")


def test_additions_and_deletions_are_commits_and_later_rules_stay(repo):
    repo.run("sync", "--to", "AGENTS.md", "--project", "shop")
    edit(repo, "AGENTS.md", ("- Use tabs.", "- Store money as cents."))
    repo.commit_rule("later", "Be brief.")
    repo.run("sync", code=1)
    repo.run("import", "AGENTS.md")
    assert repo.git("log", "-2", "--format=%s").split("\n") == [
        "Add rule for shop: Store money as cents.",
        "Forget: Use tabs.",
    ]
    assert set(rules(repo)) == {"goal", "ci", "later"}
    assert "- Be brief.\n" in (repo.path / "AGENTS.md").read_text("utf-8")


def test_a_rule_about_another_sender_does_not_inherit_the_match(repo):
    repo.run("sync")
    edit(repo, "policy/preferences.md", ("ci@example.com", "cd@example.com"))
    result = repo.json("import", "policy/preferences.md")
    assert [rule["id"] for rule in result["removed"]] == ["ci"]
    assert [rule["match"] for rule in result["added"]] == [{}]


def test_what_a_budget_cut_was_not_deleted(repo):
    repo.run("sync", "--to", "prompt.txt", "--budget", 55)
    edit(repo, "prompt.txt", ("Use tabs.", "Use hard tabs."))
    assert repo.json("import", "prompt.txt")["removed"] == []
    assert "ci" in rules(repo)


def test_a_stale_output_brings_nothing_back(repo):
    repo.run("sync")
    repo.git("rm", "-q", "policy/rules/tabs.yaml")
    repo.git("commit", "-qm", "Drop tabs")
    assert "Nothing new" in repo.run("import", "policy/preferences.md").stdout
    assert "tabs" not in (repo.path / "policy/preferences.md").read_text("utf-8")


def test_an_emptied_file_forgets_nothing(repo):
    repo.run("sync", "--to", "AGENTS.md")
    repo.write("AGENTS.md", "# Mine\n\n- Buy milk.\n")
    assert "Nothing new" in repo.run("import", "AGENTS.md").stdout


@pytest.mark.parametrize("options", [(), ("--budget", 140)])
def test_a_block_from_another_clone_is_read_against_history(repo, tmp_path, options):
    repo.run("sync", "--to", "AGENTS.md", *options)
    edit(repo, "AGENTS.md", ("- words.goal: 1500\n", "- Be brief.\n"))
    repo.git("add", "AGENTS.md")
    repo.git("rm", "-q", "policy/rules/tabs.yaml")
    repo.git("commit", "-qm", "Drop tabs, and edit the block")
    repo.git("clone", "-q", repo.path, tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    result = clone.json("import", "AGENTS.md")
    assert [rule["text"] for rule in result["added"]] == ["Be brief."]
    assert [rule["id"] for rule in result["removed"]] == ([] if options else ["goal"])
    clone.run("sync", "--to", "AGENTS.md")


def test_an_assistants_file_is_adopted_and_its_notes_stay(repo):
    text = "# Notes\n\n## Observed Preferences\n\n* [2026-2-1] Ping @alice.\n\nWritten by hand.\n"
    path = repo.write("../assistant/preferences.md", text)
    repo.run("sync", "--to", path, code=1)
    repo.run("import", path)
    repo.run("import", "-", stdin="- Be brief.\n")
    adopted = path.read_text("utf-8")
    assert all(words in adopted for words in ("[2026-02-01] Ping", CI, "Be brief."))
    assert adopted.startswith("# Notes\n")
    assert adopted.endswith("\n\nWritten by hand.\n")


def test_keys_that_an_assistant_adds_are_kept_and_can_be_imported(repo):
    path = repo.path / "user-preferences.json"
    repo.run("sync", "--to", path)
    document = json.loads(path.read_text("utf-8"))
    document["preferences"]["tone"] = "dry"
    document["metadata"]["tone"] = {"source": "inferred", "updatedAt": "2026-09-02T08:00:00.000Z"}
    path.write_text(json.dumps(document))
    repo.commit_rule("later", "Be brief.")
    repo.run("sync")
    [added] = repo.json("import", path)["added"]
    assert (added["key"], added["basis"], added["date"]) == ("tone", "feedback", "2026-09-02")


def test_a_rewording_beside_a_new_bullet_leaves_with_its_rule(repo):
    repo.run("sync", "--to", "AGENTS.md")
    edit(repo, "AGENTS.md", ("- Use tabs.", "- Ask Dana first.\n- Use hard tabs."))
    assert "Use hard tabs." in repo.run("forget", "tabs").stderr
    assert [rule["text"] for rule in repo.json("import", "AGENTS.md")["added"]] == [
        "Ask Dana first."
    ]


@pytest.mark.parametrize("options", [(), ("--budget", 150)])
def test_sync_keeps_a_deletion_in_a_block_that_this_clone_never_wrote(repo, options):
    repo.commit_rule("long", "Read all of a page and of its neighbours before you change it.")
    repo.write("AGENTS.md", repo.run("render", "--format", "agents", *options).stdout)
    text = (repo.path / "AGENTS.md").read_text("utf-8")
    edited = repo.write("AGENTS.md", re.sub(r"(?m)^- .*\n", "", text, count=1)).read_text("utf-8")
    assert edited != text
    assert repo.json("sync", "--to", "AGENTS.md", code=1)["outputs"][0]["status"] == "edited"
    assert (repo.path / "AGENTS.md").read_text("utf-8") == edited


def test_a_no_break_space_after_a_key_is_a_space(repo):
    repo.run("sync", "--to", "out.yaml")
    edit(repo, "out.yaml", ("goal: 1500", "goal:\xa02500"))
    assert [rule["value"] for rule in repo.json("import", "out.yaml")["changed"]] == [2500]


def test_a_similar_bullet_elsewhere_outlives_a_dropped_rule(repo):
    repo.run("sync", "--to", "AGENTS.md")
    edit(repo, "AGENTS.md", ("- Use tabs.\n", ""), ("1500\n", "1500\n- Use tabs in Makefiles.\n"))
    repo.run("forget", "tabs")
    assert [rule["text"] for rule in repo.json("import", "AGENTS.md")["added"]] == [
        "Use tabs in Makefiles."
    ]
