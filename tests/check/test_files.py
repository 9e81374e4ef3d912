import pytest

from tests.support.checks import commit_all, failures, listing, rule, write_rules
from tests.support.repo import Repo

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
IGNORE_CI = {"action": "ignore", "match": "{sender: ci@example.com}"}


@pytest.fixture
def plain(tmp_path):
    """A folder that is no repository."""
    return Repo(tmp_path)


def test_twenty_rules_pass_and_one_more_fails(repo):
    write_rules(repo, range(20))
    repo.write("policy/rules/own.yaml", rule("Use tabs.", scope="shop"))
    assert "No problems in 21 entries" in repo.run("check").stderr
    write_rules(repo, [20])
    assert [code for code, *_ in failures(repo)] == ["cap"]


def test_a_sign_and_the_order_within_a_date_tell_entries_apart(plain):
    texts = ("Offset by -5.", "Offset by 5.", "Pause on 01/02.", "Pause on 02/01.")
    plain.run("check", plain.write("a.md", "".join(f"- [2026-01-05] {text}\n" for text in texts)))


@pytest.mark.parametrize(
    ("one", "other", "codes"),
    [
        ("Avoid jargon, puns and emoji.", "Avoid emoji, jargon and puns.", ["duplicate"]),
        ("Avoid jargon and puns.", "Avoid puns and jargon.", ["duplicate"]),
        ("In tests, use tabs.", "Use tabs in tests.", ["duplicate"]),
        ("Titles short and bodies long.", "Titles long and bodies short.", ["contradiction"]),
        ("Copy from staging to live and tell Ops.", "Copy from live to staging and tell Ops.", []),
    ],
)
def test_the_same_words_in_another_order(repo, one, other, codes):
    repo.write("policy/rules/a.yaml", rule(one))
    repo.write("policy/rules/b.yaml", rule(other, "2026-02-01"))
    assert [each["code"] for each in repo.json("check", code=None)["problems"]] == codes


def test_a_config_that_has_lost_its_format_is_still_checked(repo):
    repo.write("policy/config.yaml", "base: main\n")
    assert failures(repo) == [("format", "config.yaml", 1)]


@pytest.mark.parametrize(
    ("source", "code", "line"),
    [
        (rule("use UV, not pip!", "2026-02-01"), "duplicate", 2),
        (rule("Use pip, not uv.", "2026-02-01"), "contradiction", 2),
        (rule("Skip the build mail.", "2026-02-01", **IGNORE_CI), "duplicate", 2),
        (rule("Be brief.", "2026-02-30"), "date", 1),
        (rule("Be brief.", "2999-01-01"), "date", 1),
        ("text: Be brief.\n", "date", 1),
        (rule("Be brief.", action="explode"), "format", 3),
        (rule("Be\u200b brief."), "format", 2),
        (rule("x" * 301), "format", 2),
        (rule("Note: be brief"), "format", 2),
        (rule(f"Log in with {TOKEN}."), "secret", 2),
    ],
)
def test_each_fault_has_its_code_and_line(repo, source, code, line):
    repo.write("policy/rules/uv.yaml", rule("Use uv, not pip."))
    repo.write("policy/rules/ci.yaml", rule("Ignore CI.", **IGNORE_CI))
    repo.write("policy/rules/new.yaml", source)
    assert failures(repo) == [(code, "new.yaml", line)]


def test_every_file_is_reported_and_no_secret_is_repeated(repo):
    repo.write("policy/rules/a.yaml", f"date: 2026-01-05\ntext: {TOKEN}\ntext: {TOKEN}\n")
    repo.write("policy/rules/b.yml", rule("Be brief."))
    repo.write("policy/config.yaml", "format: 1\nmax_open: many\n")
    output = repo.run("check", code=1).stdout
    places = {line.split(": ")[0] for line in output.splitlines()}
    assert places >= {"policy/config.yaml:2", "policy/rules/a.yaml:2", "policy/rules/b.yml:1"}
    assert TOKEN not in output


def test_similarity_settings_are_checked(repo):
    repo.write("policy/config.yaml", "format: 1\nsimilarity: {modle: none}\n")
    assert failures(repo) == [("format", "config.yaml", 2)]


def test_a_warning_fails_only_a_strict_check(repo):
    repo.write("policy/rules/a.yaml", rule("Squash commits.", basis="observed"))
    repo.write("policy/rules/b.yaml", rule("Don't squash commits.", "2026-02-01"))
    assert [each["level"] for each in repo.json("check")["problems"]] == ["warning"]
    assert failures(repo, "--strict") == [("contradiction", "b.yaml", 2)]


def test_a_named_rule_is_compared_with_its_policy(repo):
    repo.write("policy/rules/a.yaml", rule("Be brief."))
    repo.write("policy/rules/b.yaml", rule("Be brief.", "2026-02-01"))
    repo.write("policy/rules/broken.yaml", "[")
    assert failures(repo, "policy/rules/a.yaml") == [("duplicate", "a.yaml", 2)]
    assert failures(repo, "policy") == failures(repo, "policy/rules") == failures(repo)


def test_rule_files_and_folders_are_checked_outside_a_repository(plain):
    plain.write("a.yaml", rule("Be brief."))
    plain.write("b.yaml", rule("Be brief.", "2026-02-01"))
    plain.run("check", "a.yaml")
    assert failures(plain, "a.yaml", "b.yaml") == [("duplicate", "b.yaml", 2)]
    plain.write("policy/config.yaml", "format: 1\n")
    plain.write("policy/rules/c.yaml", "text: Be brief.\n")
    assert failures(plain) == [("date", "c.yaml", 1)]


@pytest.mark.parametrize(
    ("text", "code", "line"),
    [
        (listing(range(21, 0, -1)), "cap", 3),
        (listing([2, 3, 1]), "date", 4),
        (listing([2]) + "- Be brief.\n", "date", 4),
        (listing([2]) + "- [2026-13-01] Be brief.\n", "date", 4),
        (listing([2]) + "- [2026-01-01] archive report\n  number 2\n", "duplicate", 3),
    ],
)
def test_faults_in_a_list(plain, text, code, line):
    plain.write("preferences.md", text)
    assert failures(plain, "preferences.md") == [(code, "preferences.md", line)]


def test_a_full_policy_renders_a_list_that_passes(repo):
    write_rules(repo, range(18))
    repo.write("policy/rules/mail.yaml", rule("Be brief.", topics="[mail]"))
    repo.write("policy/rules/docs.yaml", rule("Don't be brief.", topics="[docs]"))
    repo.write("policy/rules/tense.yaml", "date: 2026-01-05\nkey: writing.tense\nvalue: past\n")
    commit_all(repo)
    repo.run("sync")
    assert "No problems in 21 entries" in repo.run("check", "policy/preferences.md").stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_list_saved_on_windows(plain, encoding):
    text = listing(range(20, 1, -1)) + "- [2026-01-01] Café — skip.\n\n## Notes\n\n- Undated.\n"
    (plain.path / "preferences.md").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert "No problems in 20 entries" in plain.run("check").stderr


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([], "no policy to check"),
        (["absent.md"], "Cannot read"),
        (["picture.png"], "not a Markdown list"),
        (["."], "without a config.yaml"),
        (["--staged"], "needs a git repository"),
        (["--staged", "--base", "main"], "takes no --staged"),
    ],
)
def test_bad_usage(plain, args, message):
    plain.write("picture.png", "PNG\0")
    assert message in plain.run("check", *args, code=2).stderr
