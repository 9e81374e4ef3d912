"""A profile's keys, as people name them."""

import json
import shlex

import pytest


def settings(repo, *args):
    return {each["key"]: each["value"] for each in repo.json("show", *args)["rules"]}


def test_a_unique_ending_names_the_key(repo):
    repo.run("set", "writing.chapter_length", "3000")
    repo.run("set", "chapter_length", "4000")
    assert settings(repo) == {"writing.chapter_length": 4000}
    repo.run("forget", "chapter_length")
    changes = [each["change"] for each in repo.json("history", "chapter_length")["history"]]
    assert changes == ["removed", "changed", "added"]


def test_several_endings_are_a_question(repo, monkeypatch):
    repo.run("set", "writing.tone", "dry")
    repo.run("set", "mail.tone", "warm")
    for command in (("set", "tone", "flat"), ("forget", "tone"), ("history", "tone")):
        assert "mail.tone or writing.tone?" in repo.run(*command, code=2).stderr
    monkeypatch.setattr("prefpolicy.cli.terminal.is_interactive", lambda: True)
    repo.run("set", "tone", "flat", stdin="mail.tone\n")
    assert settings(repo) == {"mail.tone": "flat", "writing.tone": "dry"}


def test_a_project_s_sentence_overrides_the_key_that_it_speaks_of(repo):
    repo.run("set", "writing.tense", "past")
    told = repo.run("add", "Use present tense", "--project", "lit").stderr
    assert '"Use present tense" overrides "writing.tense: past"' in told
    assert "past" not in repo.run("render", "--project", "lit").stdout
    assert "past" in repo.run("render").stdout


@pytest.mark.parametrize(
    ("key", "value", "text", "code"),
    [
        ("writing.tense", "past tense", "I prefer the present tense.", 1),
        ("writing.tense", "past", "Never write in past tense", 1),
        ("writing.pov_preference", "third person limited", "Write in first person", 1),
        ("writing.chapter_length", "4,000-5,000 words", "Keep chapters 2000 to 3000 words", 1),
        ("communication.emoji_usage", "true", "Don't use emojis", 1),
        ("writing.tense", "past", "Use present tense in commit messages", 0),
        ("writing.tense", "past", "Never use future tense", 0),
        ("communication.response_length", "long", "Keep chapters short", 0),
    ],
)
def test_a_sentence_that_gives_a_key_another_value_contradicts_it(repo, key, value, text, code):
    repo.run("set", key, value)
    assert ("contradicts" in repo.run("add", text, code=code).stderr) == bool(code)


def test_a_section_can_be_given_topics(repo):
    repo.run("set", "writing.tense", "past")
    repo.run("set", "tools.outline", "markdown")
    repo.run("set", "section_topics.writing", "prose", "editing")
    for options, count in (((), 2), (("--topic", "editing"), 2), (("--topic", "research"), 1)):
        shown = repo.run("render", "--format", "prompt", *options).stdout
        assert (shown.count("\n- "), "tools.outline" in shown) == (count, True)


def test_authorclaw_s_budget_counts_its_prompt_and_cuts_are_named(repo):
    keys = [f"writing.key_{number:02}" for number in range(42)]
    for key in keys:  # Each is a line of 60 characters in the prompt.
        repo.write(f"policy/rules/{key}.yaml", f"date: 2026-01-05\nkey: {key}\nvalue: {'x' * 38}\n")
    repo.git("add", "policy")
    repo.git("commit", "-qm", "Add a profile")
    path = repo.path.parent / "user-preferences.json"
    told = repo.run("sync", "--to", path).output
    written = list(json.loads(path.read_bytes())["preferences"])
    assert (len(written), [key for key in written if key in told]) == (42, written[20:])
    told = repo.run("sync", "--to", path, "--budget", 1200).output
    assert len(json.loads(path.read_bytes())["preferences"]) == 20
    assert "22" in told
    assert "will not see" not in told


@pytest.mark.parametrize(
    ("command", "value"),
    [
        ("set chapter_length = 3000-3500", "3000-3500"),
        ("set chapter_length=3000", 3000),
        ("set chapter_length= 3000", 3000),
        ("set chapter_length =3000", 3000),
        ("set chapter_length: 3000 words", "3000 words"),
        ("set chapter_length to 3000", 3000),
        ("set chapter length = 3000", 3000),
        ("set 'chapter_length = 3000 or so'", "3000 or so"),
        ("set 'chapter length: 3000'", 3000),
        ("set 'chapter_length 3000'", 3000),
        ("set chapter_length about 3,000 words", "about 3,000 words"),
        ("set chapter_length short, very short", ["short", "very short"]),
        ("set chapter_length = [1, 2]", [1, 2]),
        ("set chapter_length -5 --reason -x", -5),
        ("set chapter_length --anyway -5x", "-5x"),
        ("set chapter_length '- short'", "- short"),
        ("set chapter_length -- --short", "--short"),
        ("set chapter_length 9:30", "9:30"),
        ("set chapter_length a=b", "a=b"),
        ("add 'chapter_length: 3000'", 3000),
        ("add chapter_length = 3000-3500", "3000-3500"),
    ],
)
def test_the_forms_that_people_type(repo, no_models, command, value):
    repo.run(*shlex.split(command))
    assert settings(repo) == {"chapter_length": value}


@pytest.mark.parametrize(
    "command", ["set", "set tense", "set tense =", "set tense past --projct x"]
)
def test_an_incomplete_or_misspelt_command_sets_nothing(repo, command):
    repo.run(*command.split(), code=2)
    assert repo.active() == []


@pytest.mark.parametrize("text", ["Tests: run them first", "package.json: never edit it by hand"])
def test_a_rule_with_a_label_is_no_setting(repo, text):
    repo.run("add", text)
    assert [each["text"] for each in repo.json("show")["rules"]] == [text]


def test_unquoted_words_are_a_list_only_where_the_key_takes_one(repo, no_models, monkeypatch):
    repo.run("set", "genres", "noir", "crime")
    repo.run("set", "pov", "third", "person", "limited")
    monkeypatch.setattr("prefpolicy.cli.terminal.is_interactive", lambda: True)
    repo.run("set", "writing.never", "dream", "sequences", stdin="y\n")
    assert settings(repo) == {
        "genres": ["noir", "crime"],
        "pov": "third person limited",
        "writing.never": "dream sequences",
    }


@pytest.mark.parametrize(
    "command", ["set pov first", "add 'pov: first'", "set point_of_view first"]
)
def test_a_key_that_is_like_an_active_one_is_a_question(repo, monkeypatch, command):
    repo.run("set", "writing.pov_preference", "third")
    assert "writing.pov_preference" in repo.run(*shlex.split(command), code=1).stderr
    monkeypatch.setattr("prefpolicy.cli.terminal.is_interactive", lambda: True)
    repo.run(*shlex.split(command), stdin="y\n")
    assert settings(repo) == {"writing.pov_preference": "first"}
    repo.run(*shlex.split(command), "--anyway")
    assert len(settings(repo)) == 2


def test_rules_about_one_file_do_not_overwrite_each_other(repo, no_models):
    texts = [
        "CHANGELOG.md: one line per change",
        "CHANGELOG.md: newest entries at the top",
        "tsconfig.json: strict mode stays on",
        "Node.js: version 20 only",
        "main.py: entry point only",
    ]
    for text in texts:
        repo.run("add", text)
    assert {each["text"] for each in repo.json("show")["rules"]} == set(texts)


@pytest.mark.parametrize("command", ["set chapter length 5000", "add 'chapter_length: 5000'"])
def test_a_new_value_shows_the_old_one(repo, no_models, command):
    repo.run("set", "chapter_length", "3000")
    assert "Was: chapter_length: 3000" in repo.run(*shlex.split(command)).stdout
    assert settings(repo) == {"chapter_length": 5000}


@pytest.mark.parametrize(
    ("command", "values"),
    [
        ("set audience to be decided", ["to be decided"]),
        ("set ratio 16 : 9", ["16 : 9"]),
        ("set 'ratio 16 : 9'", ["16 : 9"]),
        ("add 'writing.always: when in doubt, ask me'", ["when in doubt, ask me"]),
        ("add 'communication.tone: warm and direct'", ["warm and direct"]),
        ("add 'writing.never: [adverbs, dream sequences]'", ["adverbs", "dream sequences"]),
        ("add 'writing.never: long, rambling sentences'", ["long, rambling sentences"]),
        ("add 'code.indent: 4 spaces'", ["4 spaces"]),
        ("add 'GPU_COUNT = 2 per node'", ["2 per node"]),
        ("set max h1 length = 40", [40]),
    ],
)
def test_a_value_keeps_its_words(repo, no_models, command, values):
    repo.run(*shlex.split(command))
    assert sorted(each["value"] for each in repo.json("show")["rules"]) == values
