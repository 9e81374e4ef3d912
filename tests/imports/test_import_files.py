"""Files that prefpolicy did not write."""

import codecs
import json

import pytest

from prefpolicy.policy import yamlio

HERMES = """\
## Observed Preferences

- [2026-08-18] Messages from ci@example.com — the user ignores these; do not
  create a row for them.
- [2026-07-01] Ping @alice about the café → 日本語.
"""
PROFILE = """\
writing:
  chapter_length: 4000-5000
  never:
    - start a sentence with "Suddenly"
    - use adverbs
workflow:
  break_reminders: true
  daily_word_goal: 2000
market:
  subgenres: [cozy, noir]
"""


def rules(repo, *options):
    return json.loads(repo.run("render", "--format", "json", *options).stdout)["rules"]


def authorclaw(value, source, day):
    about = {"source": source, "updatedAt": f"{day}T08:00:00.000Z"}
    return json.dumps({"preferences": {"tone": value}, "metadata": {"tone": about}})


def test_each_entry_keeps_its_words_and_date_and_can_be_reverted(repo):
    path = repo.write("../preferences.md", HERMES)
    assert "2 added" in repo.run("import", path).stdout
    newer, older = rules(repo)
    assert (newer["date"], newer["basis"]) == ("2026-08-18", "observed")
    assert older["text"] == "Ping @alice about the café → 日本語."
    assert path.read_text("utf-8") == HERMES
    repo.git("revert", "--no-edit", "HEAD~1")
    assert rules(repo) == [newer]


@pytest.mark.parametrize(
    ("mark", "encoding"), [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le")]
)
@pytest.mark.parametrize("text", [HERMES, PROFILE, authorclaw("sèche", "explicit", "2026-01-05")])
def test_a_file_saved_on_windows_reads_the_same(repo, text, mark, encoding):
    saved = mark + text.replace("\n", "\r\n").encode(encoding)
    plain, windows = (repo.json("import", "-", "--dry-run", stdin=one) for one in (text, saved))
    assert plain["added"]
    assert windows == plain


def test_a_profile_comes_back_with_its_types_and_imports_once(repo):
    path = repo.write("../profile.yaml", PROFILE)
    assert len(repo.json("import", path, "--project", "novel")["added"]) == 6
    rendered = repo.run("render", "--format", "yaml", "--project", "novel").stdout
    assert yamlio.load(rendered) == yamlio.load(PROFILE)
    assert rules(repo) == []
    head = repo.git("rev-parse", "HEAD")
    assert "Nothing new" in repo.run("import", path, "--project", "novel").stdout
    assert repo.git("rev-parse", "HEAD") == head


def test_a_setting_changes_only_by_precedence(repo):
    for value, source, day, stays in [
        ("dry", "inferred", "2026-03-01", "dry"),
        ("warm", "explicit", "2026-02-01", "warm"),
        ("cold", "inferred", "2026-04-01", "warm"),
        ("plain", "explicit", "2026-01-01", "warm"),
        ("bright", "explicit", "2026-05-01", "bright"),
    ]:
        repo.run("import", "-", stdin=authorclaw(value, source, day))
        assert [rule["value"] for rule in rules(repo)] == [stays]


def test_opposite_rules_are_settled_by_precedence(repo):
    learned = "- [2026-08-01] Never squash commits.\n- [2026-09-01] Squash commits.\n"
    for text, stays in [
        (learned, "Squash commits."),
        ("- Do not squash commits.\n", "Do not squash commits."),
        ("- [2026-10-01] Squash commits.\n", "Do not squash commits."),
    ]:
        repo.run("import", "-", stdin=text)
        shown = repo.json("show")
        assert ([rule["text"] for rule in shown["rules"]], shown["overridden"]) == ([stays], [])


def test_a_duplicate_in_other_spelling_is_skipped(repo):
    repo.commit_rule("brief", "Be brief.")
    result = repo.json("import", "-", stdin="* be BRIEF\n* Use tabs.\n* Use tabs!\n")
    assert [rule["text"] for rule in result["added"]] == ["Use tabs."]
    assert len(result["skipped"]) == 2


def test_a_list_of_things_to_avoid_keeps_its_meaning(repo):
    text = "## Never\n\n- use adverbs\n- Do not shout\n\n## Do and don't\n- Be brief\n"
    added = repo.json("import", "-", "--dry-run", stdin=text)["added"]
    assert [rule["text"] for rule in added] == ["Never: use adverbs", "Do not shout", "Be brief"]


def test_a_rule_file_is_one_rule_and_no_profile(repo):
    repo.run("import", repo.write("../tabs.yaml", "date: 2026-01-05\ntext: Use tabs.\n"))
    assert [(rule["id"], rule["text"]) for rule in rules(repo)] == [("tabs", "Use tabs.")]


def test_a_value_that_no_setting_can_hold_is_skipped(repo):
    result = repo.run("import", "-", stdin='{"preferences": {"tone": "dry", "odd": {"a": 1}}}')
    assert 'Skipped "odd"' in result.stderr
    assert [rule["key"] for rule in rules(repo)] == ["tone"]


def test_a_dry_run_writes_nothing(repo):
    before = repo.git("count-objects"), sorted(repo.path.rglob("*"))
    assert "2 added" in repo.run("import", "-", "--dry-run", stdin=HERMES).stdout
    assert (repo.git("count-objects"), sorted(repo.path.rglob("*"))) == before


@pytest.mark.parametrize(
    ("text", "code", "advice"),
    [
        ("".join(f"- Keep habit {n}.\n" for n in range(22)), 1, "Take 2 out of the file"),
        (
            "- Squash commits.\n- Do not squash commits.\n",
            1,
            'in.md:2: "Do not squash commits." contra',
        ),
        (HERMES + "- [01/02/2026] Be brief.\n", 2, "in.md:6: the date '01/02/2026' must be"),
        (HERMES + "- [2026-02-30] Be brief.\n", 2, "must be a real day"),
        (HERMES + "- [2999-01-01] Be brief.\n", 2, "in the future"),
        (HERMES + f"- {'word ' * 70}\n", 2, "Shorten it to 300"),
        (HERMES + "- Use postgres://app:FAKEpw123@db.example.com/x\n", 2, "looks like a secret"),
        ("- \x1b[32mBe brief.\x1b[0m\n", 2, "Invisible characters"),
        (HERMES + "\x1b[32m- Be brief.\x1b[0m\n", 2, "in.md:6: Invisible characters"),
        ("event_type,title\nignored,Hello\n", 2, "`prefpolicy propose`"),
        ('{"preferences": ', 2, "not valid JSON"),
        ("PK\3\4\0\0\0", 2, "not a text file"),
    ],
    ids=lambda value: ascii(value)[-24:],
)
def test_one_refusal_imports_nothing(repo, text, code, advice):
    objects = repo.git("count-objects")
    result = repo.run("import", repo.write("../in.md", text), code=code)
    assert advice in result.stderr
    assert "FAKEpw123" not in result.output
    assert repo.git("count-objects") == objects


def test_a_rule_file_is_known_whatever_the_case_of_its_suffix(repo):
    result = repo.json("import", repo.write("../r.YAML", "date: 2026-01-05\ntext: Be brief.\n"))
    assert [(each["id"], each["text"]) for each in result["added"]] == [("r", "Be brief.")]


def test_a_missing_file_exits_2(repo):
    assert "there is no such file" in repo.run("import", "gone.md", code=2).stderr


def test_an_id_that_cannot_be_encoded_is_refused(repo):
    text = json.dumps({"rules": [{"id": "\ud800", "text": "Be brief."}]})
    assert "cannot name a file" in repo.run("import", "-", stdin=text, code=2).stderr
