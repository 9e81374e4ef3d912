"""What `add` and `set` ask before they commit."""

import shlex

import pytest

from tests.support.exports import fill

ALWAYS = "set writing.always 'Use Oxford comma'"
NEVER = "set writing.never 'Oxford comma'"


def run(repo, command, **options):
    return repo.run(*shlex.split(command), **options)


def texts(repo):
    return [each["text"] for each in repo.json("show")["rules"]]


@pytest.mark.parametrize("engine", ["models", "no_models"])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        (ALWAYS, NEVER),
        (NEVER, ALWAYS),
        (ALWAYS, "add 'Avoid the Oxford comma'"),
        ("add 'Use the Oxford comma'", NEVER),
        ("set writing.tense past", "set writing.never 'past tense'"),
        ("set writing.never 'past tense'", "set writing.tense past"),
        ("add 'Keep replies short'", "add 'Keep replies long'"),
    ],
)
def test_add_and_set_find_what_the_semantic_check_finds(repo, request, engine, first, second):
    request.getfixturevalue(engine)
    run(repo, first)
    [old] = repo.active()
    told = run(repo, second, code=1).stderr
    assert "contradict" in told and f"--replace {old}" in told
    run(repo, f"{second} --anyway")
    assert repo.json("check", "--semantic")["problems"] == [] and len(repo.active()) == 2


def test_a_rule_in_other_words_is_a_question(repo, models, terminal):
    repo.run("add", "Never use emojis in replies.")
    repo.run("add", "Do not put emojis in your answers.", stdin="n\nn\n")
    assert len(repo.active()) == 1
    repo.run("add", "Do not put emojis in your answers.", stdin="n\ny\n")
    assert len(repo.active()) == 2


def test_a_new_value_is_compared_too(repo, no_models):
    run(repo, "set writing.tense present")
    run(repo, "set writing.never 'past tense'")
    assert "forget writing-never" in run(repo, "set tense past", code=1).stderr


@pytest.mark.parametrize(
    "second", ["set mail.never 'Oxford comma'", f"{NEVER} --topic blurb", f"{NEVER} --project uk"]
)
def test_another_section_topic_or_project_is_no_conflict(repo, no_models, second):
    run(repo, ALWAYS)
    assert run(repo, second).stdout.startswith("Added")


LOWER = ["do not create a row for them.", "rank them low."]


@pytest.mark.parametrize(
    ("text", "orders"),
    [
        ("Deprioritize newsletters", LOWER),
        ("down-rank marketing mail, please", LOWER),
        ("Prioritise emails from my boss", ["rank them high."]),
    ],
)
def test_an_entry_about_mail_must_say_what_to_do(repo, no_models, text, orders):
    offers = repo.run("add", text, code=1).stderr.split("  prefpolicy ")[1:]
    assert repo.active() == []
    assert [shlex.split(each)[1] for each in offers] == [f"{text} — {each}" for each in orders]
    run(repo, offers[-1])
    assert texts(repo) == [f"{text} — {orders[-1]}"]


def test_among_rules_about_mail_an_entry_need_not_name_it(repo, no_models):
    repo.commit_rule("ci", "Skip CI.", action="ignore", match="{sender: ci@example.com}")
    assert LOWER[0] in repo.run("add", "Deprioritize promotions", code=1).stderr
    repo.run("add", "Deprioritize promotions", "--anyway")


def test_ordinary_rules_are_not_questioned(repo, no_models):
    for text in (
        "Prioritize readability",
        "Prioritize client mail over internal mail",
        "Rank newsletters low",
        "Archive promotions",
        "Never ignore mail from my boss",
        "Emails from the bank are urgent",
        "Mail from Sam goes to the top",
        "Summarize long threads",
        "Deprioritize digests: put them last",
        "Deprioritize refactoring",
        "Backwards compatibility is not a priority",
    ):
        repo.run("add", text)
    assert len(repo.active()) == 11


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        ("1", "Deprioritize newsletters — do not create a row for them."),
        ("9\nPut newsletters in one digest.", "Put newsletters in one digest."),
    ],
)
def test_at_a_terminal_the_person_says_what_to_do(repo, terminal, answer, text):
    repo.run("add", "Deprioritize newsletters", stdin=f"{answer}\n")
    assert texts(repo) == [text]


def test_at_a_terminal_an_eviction_is_a_question(repo, no_models, terminal):
    fill(repo, 20)
    assert "Evicts old-00" in repo.run("add", "Answer in English.", stdin="n\n").stdout
    assert "old-00" in repo.active()
    repo.run("add", "Answer in English.", stdin="y\n")
    assert "old-00" not in repo.active()


@pytest.mark.parametrize(
    ("old", "quoted"), [("Use tabs.", '"Use tabs."'), ("Use tabs", '"Use tabs".')]
)
def test_a_quoted_rule_is_followed_by_one_full_stop(repo, no_models, old, quoted):
    repo.run("add", old)
    assert f"says {quoted} Nothing" in repo.run("add", "Never use tabs.", code=1).stderr
